# Prints "NAME CALLS" for each function of a program that callgrind saw called.
# Input: the program's `objdump -d`, then callgrind's file, uncompressed and with --dump-instr.
#
# Callgrind takes any jump to a function's first byte for a call, and a .cold part for a function.
# Such an entry is left out where the disassembly shows a jump from within the same function,
# unless that byte opens a stack frame: the function has then left its own, and calls itself.

function whole(name) {
    sub(/\.cold$/, "", name)
    return name
}

FNR == NR {
    if (begun)
        opens_frame[begun] = $2 == "push" || $2 == "endbr64" || ($2 == "sub" && $3 ~ /,%rsp$/)
    begun = $2 ~ /^<.*>:$/ ? substr($2, 2, length($2) - 3) : ""
    if ($2 ~ /^j/ || $3 == "jmp")
        is_jump["0x" substr($1, 1, length($1) - 1)] = 1
    next
}

/^ob=/ { object = substr($0, 4) }
/^fn=/ { caller = substr($0, 4) }
/^cob=/ { callee_object = substr($0, 5) }
/^cfn=/ { callee = substr($0, 5) }

/^calls=/ {
    count = substr($1, 7)
    getline
    stays_inside = whole(caller) == whole(callee) && $1 in is_jump && !opens_frame[callee]
    if ((callee_object ? callee_object : object) ~ /-driver$/ && !stays_inside)
        calls[callee] += count
    callee_object = ""
}

END {
    for (name in calls)
        print name, calls[name]
}
