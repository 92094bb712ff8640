// What: Mocks a function while other threads run functions whose entries are short jumps to spare
//       bytes in their neighbours; no thread may see code that is half restored.
// Needs: x86_64
// Exit: 0
// Calls: fake_charge=20?
#include "mock.h"

/* With no padding, the short function's long jump goes into the bytes that the first leaves dead.
 */
__asm__(".pushsection .text\n"
        ".globl add_five, same, add_one\n"
        ".type add_five, @function\n.type same, @function\n.type add_one, @function\n"
        "add_five: mov %edi, %eax\n.rept 5\ninc %eax\n.endr\nret\n.size add_five, . - add_five\n"
        "same: mov %edi, %eax\nret\n.size same, . - same\n"
        "add_one: lea 1(%rdi), %eax\nret\n.size add_one, . - add_one\n"
        ".fill 16, 1, 0xcc\n.popsection");
int add_five(int), same(int), add_one(int);

static int (*volatile const functions[])(int) = { add_five, same, add_one };
static _Atomic int started, is_done;

static void *spin(void *unused)
{
    started++;
    for (int i = 0; !is_done; i = (i + 1) % 1000)
        CHECK(functions[0](i) == i + 5 && functions[1](i) == i && functions[2](i) == i + 1);
    return unused;
}

static void mock_among_threads(void)
{
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        threads[i] = start_thread(spin, NULL);
    while (started < 3)
        usleep(1000);
    try_mock(mprotect);
    is_done = 1;
    for (int i = 0; i < 3; i++)
        join_thread(threads[i]);
}

int main(void)
{
    for (int i = 0; i < 20; i++) {
        pid_t child = fork();
        if (child == 0) {
            mock_among_threads();
            return 0;
        }
        CHECK(await_child(child) == 0);
    }
}
