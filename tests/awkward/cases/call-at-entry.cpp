// What: Throws through a function whose first five bytes hold a call, reached directly and by
//       pointer; its return address must be the original one.
// Needs: x86_64
// Exit: 0
// Calls: call_early=2000 call_pointer_early=1000 thrower=3000
#include "case.h"

extern "C" void call_early(), call_pointer_early(void (*)());

#define FRAMED(call)                                                                               \
    "push %rax; .cfi_adjust_cfa_offset 8; " call "; pop %rax; .cfi_adjust_cfa_offset -8; ret"
ASM_FUNCTION(call_early, FRAMED("call thrower"));
ASM_FUNCTION(call_pointer_early, FRAMED("call *%rdi"));

extern "C" KEEP void thrower()
{
    burn(10000);
    throw 1;
}

int main()
{
    void (*volatile pointer)() = call_early;
    int caught = 0;
    for (int i = 0; i < 3000; i++) {
        try {
            if (i % 3 == 0)
                call_early();
            else if (i % 3 == 1)
                pointer();
            else
                call_pointer_early(thrower);
        } catch (int one) {
            caught += one;
        }
    }
    printf("caught %d\n", caught);
}
