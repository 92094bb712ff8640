/* Built twice into one program, with and without SECOND, so that static names collide. */
#include <stdio.h>
#include <stdlib.h>

__attribute__((cold, noinline)) static void complain(int value)
{
    printf("%d\n", value);
}

static inline __attribute__((always_inline)) int innermost(int value)
{
    return printf("%d %d\n", value, rand());
}

static inline __attribute__((always_inline)) int middle(int value)
{
    return innermost(value + 1) * 3;
}

__attribute__((noinline)) static int twin(int value)
{
    if (value > 1000) {
        complain(value);
        abort();
    }
    return middle(value) + 1;
}

#ifdef SECOND
int second(int value)
{
    return twin(value) + 1;
}
#else
int second(int value);

int known(int value)
{
    return twin(value) + 2;
}
int __libc_known(int value) __attribute__((alias("known")));
int known64(int value) __attribute__((weak, alias("known")));

static int (*choose(void))(int)
{
    /* Clang calls the function directly if it can tell what the resolver returns. */
    int (*volatile choice)(int) = known;
    return choice;
}
int chosen(int value) __attribute__((ifunc("choose")));

__asm__(".text\n"
        ".type outer, %function; .type inner, %function\n"
        "outer: .skip 8\n"
        "inner: .skip 4\n"
        ".size inner, 4; .skip 16; .size outer, 28\n"
        ".type sizeless, %function; .type described, %function\n"
        "sizeless: .skip 8\n"
        "described: .cfi_startproc; .skip 12; .cfi_endproc\n");

int main(int argc, char **argv)
{
    return chosen(argc) + second((int)strtol(argv[0], NULL, 10));
}
#endif
