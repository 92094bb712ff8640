// What: Overflows a thread's stack three times and recovers in a handler on its own sigaltstack;
//       the handler must run on that stack each time.
// Exit: 0
// Calls: attempt=3 on_overflow=3
#include "case.h"

#include <setjmp.h>

static char alternate[64 * 1024];
static sigjmp_buf recover;
static volatile int forever = 1;

KEEP void on_overflow(int number)
{
    char here;
    CHECK((unsigned long)&here - (unsigned long)alternate < sizeof alternate);
    burn(20000000);
    siglongjmp(recover, number);
}

KEEP int descend(void)
{
    volatile char frame[400];
    frame[0] = 1;
    burn(30000);
    return forever ? descend() + frame[0] : 0;
}

KEEP int attempt(void)
{
    if (sigsetjmp(recover, 1))
        return 1;
    descend();
    return 0;
}

static void *worker(void *unused)
{
    stack_t old;
    CHECK(sigaltstack(&(stack_t){ .ss_sp = alternate, .ss_size = sizeof alternate }, &old) == 0);
    CHECK(old.ss_flags == SS_DISABLE); // Language runtimes install theirs only if there is none.
    for (int i = 0; i < 3; i++)
        CHECK(attempt() == 1);
    return unused;
}

int main(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = on_overflow, .sa_flags = SA_ONSTACK },
              NULL);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 * 1024);
    CHECK(pthread_create(&thread, &attributes, worker, NULL) == 0 &&
          pthread_join(thread, NULL) == 0);
    puts("recovered 3 times");
}
