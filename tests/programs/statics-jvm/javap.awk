# From `javap -p -c -l`: "field NAME final|variable TYPE" for each static field, and "store METHOD
# LINE FIELD" for each putstatic outside a class initialiser, where FIELD has no class.
function flush(    pc, start, best) {
    for (pc in stores) {
        best = -1
        for (start in lines)
            if (start + 0 <= pc + 0 && start + 0 > best)
                best = start + 0
        print "store", class "." method, best < 0 ? 0 : lines[best], stores[pc]
    }
    split("", stores)
    split("", lines)
}

/^[^ ].*[{]$/ {
    match($0, /(class|interface) [^ <]+/)
    class = substr($0, RSTART, RLENGTH)
    sub(/.* /, "", class)
}
/^(  [^ ]|})/ { flush() }
/^  static [{]/ { method = "<clinit>"; next }
/^  [^ ].*[(]/ {
    method = $0
    sub(/[(].*/, "", method)
    sub(/.* /, "", method)
    if (method == class)
        method = "<init>"
    next
}
/^  ([a-z]+ )?static / {
    type = $0
    sub(/^  ((public|protected|private|static|final|volatile|transient) )+/, "", type)
    sub(/ [^ ]+$/, "", type)
    print "field", class "." substr($NF, 1, length($NF) - 1), / final / ? "final" : "variable", type
}
$2 == "putstatic" && method != "<clinit>" {
    field = $6
    sub(/:.*/, "", field)
    sub(/.*[.]/, "", field)
    stores[$1 + 0] = field
}
$1 == "line" { lines[$3] = $2 + 0 }
