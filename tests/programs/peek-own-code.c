/* Prints the bytes of the call that main makes, which show whether main has been patched. It goes
 * by the return address, since code that a program reads by name is left alone. */
#include <stdio.h>

void peek(void)
{
    printf("%x\n", ((unsigned *)__builtin_return_address(0))[-1]);
}

int main(void)
{
    peek();
    return 0;
}
