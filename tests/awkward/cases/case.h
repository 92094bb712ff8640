/* What every case shares. See ../awkward.c for the lines that a case begins with. */
#pragma once

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* Older versions of glibc lack these. */
#if !__GLIBC_PREREQ(2, 34)
#ifndef SYS_clone3
#define SYS_clone3 435
#endif
#ifndef SYS_close_range
#define SYS_close_range 436
#endif
#define closefrom(first) syscall(SYS_close_range, first, ~0U, 0)
#define execveat(...) (int)syscall(SYS_execveat, __VA_ARGS__)
#endif

/* Every call of a KEEP function in the source is one in the binary. Clang has no noipa, but assumes
 * nothing about a weak function. That cannot be static, so a LOCAL one needs a side effect. */
#ifdef __clang__
#define KEEP __attribute__((noinline, weak))
#define LOCAL __attribute__((noinline, used)) static
#else
#define KEEP __attribute__((noipa))
#define LOCAL __attribute__((noipa, unused)) static
#endif

#define CHECK(c) ((c) ? (void)0 : (printf("line %d failed: %s\n", __LINE__, #c), exit(1)))

/* A function in x86-64 assembly, for when its exact bytes matter. */
#define ASM_FUNCTION(name, body)                                                                   \
    __asm__(".pushsection .text\n.p2align 4\n.globl " #name "\n.type " #name ", @function\n" #name \
            ":\n.cfi_startproc\n" body "\n.cfi_endproc\n.size " #name ", . - " #name               \
            "\n.popsection")

/* A round takes a nanosecond or two. */
LOCAL void burn(long rounds)
{
    for (unsigned long x = 1; rounds--; x = x * 6364136223846793005 + 1)
        __asm__ volatile("" : "+r"(x));
}

/* A thousand of these draw about ten samples. */
LOCAL void tick(void)
{
    burn(30000);
}

static inline void work(int ticks)
{
    for (int i = 0; i < ticks; i++)
        tick();
}

/* Calls a function too short to hide a lost update: two threads on one counter would show. */
LOCAL void race(void)
{
    __asm__ volatile("");
}

static inline void *race_a_million(void *result)
{
    for (int i = 0; i < 1000000; i++)
        race();
    return result;
}

static inline pthread_t start_thread(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, body, argument) == 0);
    return thread;
}

static inline void *join_thread(pthread_t thread)
{
    void *result;
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

static inline void run_threads(int count, void *(*body)(void *))
{
    pthread_t threads[count];
    for (int i = 0; i < count; i++)
        threads[i] = start_thread(body, NULL);
    for (int i = 0; i < count; i++)
        join_thread(threads[i]);
}

/* The child's status as a shell gives it. */
static inline int await_child(pid_t pid)
{
    int status;
    CHECK(pid > 0 && waitpid(pid, &status, 0) == pid);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static inline void set_handler(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    struct sigaction action;
    memset(&action, 0, sizeof action);
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO | flags;
    CHECK(sigaction(number, &action, NULL) == 0);
}

static inline void *open_library(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    CHECK(library);
    return library;
}

/* Calls the library's int plugin_run(void). */
static inline int run_plugin(void *library)
{
    int (*run)(void) = (int (*)(void))dlsym(library, "plugin_run");
    CHECK(run);
    return run();
}
