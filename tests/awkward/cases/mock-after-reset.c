// What: Saves a function's first bytes before any mprotect, as cpp-stub does, mocks it and puts the
//       bytes back. A mock of its callee must then run, also if the code was left writable.
// Needs: x86_64
// Exit: 0
// Calls: fake_charge=17?
#include "mock.h"

int tail_call(int), first_call(int), later_call(int), cut_call(int), short_entry(int), callee(int);

ASM_FUNCTION(callee, "endbr64; mov $7, %eax; .skip 7, 0x90; ret");
ASM_FUNCTION(tail_call, "add $1, %edi; add $1, %edi; jmp callee");
ASM_FUNCTION(first_call, "push %rbx; call callee; pop %rbx; ret");
ASM_FUNCTION(later_call, "push %rbx; .skip 5, 0x90; call callee; pop %rbx; ret");
/* The saved bytes end in the middle of the call's distance. */
ASM_FUNCTION(cut_call, "push %rbx; .skip 8, 0x90; call callee; pop %rbx; ret");
/* The address that is taken leaves room only for a short jump. */
ASM_FUNCTION(short_entry, "xor %eax, %eax; 0: lea 0b(%rip), %rax; .skip 3, 0x90; jmp callee");

static int leave_writable(void *page, size_t size, int protection)
{
    return protection == RX ? 0 : mprotect(page, size, protection);
}

static void try_in_child(int (*caller)(int), int (*protect)(void *, size_t, int))
{
    fflush(stdout);
    pid_t child = fork();
    if (child > 0) {
        CHECK(await_child(child) == 0);
        return;
    }
    static struct mock first, second;
    unsigned char saved[MOCK_BYTES];
    mock_prepare(&first, (void *)caller, (void *)fake_charge);
    mock_prepare(&second, (void *)callee, (void *)fake_charge);
    for (int i = 0; i < MOCK_BYTES; i++)
        saved[i] = first.real[i];
    CHECK(mprotect(page_of(second.real), PAGE_BYTES, RWX) == 0);
    mock_toggle(&first, protect);
    caller(1);
    memcpy(first.bytes, saved, MOCK_BYTES);
    if (protect == mprotect) {
        mock_toggle(&first, protect);
        CHECK(caller(2) == 7);
        mock_toggle(&second, protect);
    } else {
        memcpy(first.real, saved, MOCK_BYTES);
        CHECK(caller(2) == 7);
        memcpy(second.real, second.bytes, MOCK_BYTES);
    }
    caller(3);
    exit(0);
}

int main(void)
{
    int (*const callers[])(int) = { tail_call, first_call, short_entry, later_call, cut_call };
    for (int i = 0; i < 5; i++)
        try_in_child(callers[i], mprotect);
    for (int i = 0; i < 3; i++)
        try_in_child(callers[i], leave_writable);
    fake_charge(4);
}
