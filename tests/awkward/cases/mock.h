/* What mocking libraries and hot patchers do: write a jump over a function's first bytes. */
#pragma once

#include "case.h"

#include <stdint.h>

enum { MOCK_BYTES = 12, PAGE_BYTES = 4096, RX = PROT_READ | PROT_EXEC, RWX = RX | PROT_WRITE };

/* It goes through memory, so that no analysis of the code sees which function is changed. */
struct mock {
    unsigned char *volatile real;
    unsigned char bytes[MOCK_BYTES]; /* The jump, or while that is in place what it replaced. */
};

/* Gives the next function room for a mock. */
#define ROOMY __attribute__((aligned(16)))

static inline void *page_of(const void *addr)
{
    return (void *)((uintptr_t)addr & -(uintptr_t)PAGE_BYTES);
}

KEEP void mock_prepare(struct mock *mock, void *real, void *fake)
{
    mock->real = real;
    memcpy(mock->bytes, "\x48\xb8........\xff\xe0", MOCK_BYTES); /* movabs to rax, and jmp */
    memcpy(mock->bytes + 2, &fake, sizeof fake);
}

/* Puts the mock in, or takes it out again. protect is mprotect or something like it. */
KEEP void mock_toggle(struct mock *mock, int (*protect)(void *, size_t, int))
{
    void *page = page_of(mock->real);
    size_t size = (size_t)(mock->real + MOCK_BYTES - (unsigned char *)page);
    CHECK(protect(page, size, RWX) == 0);
    for (int i = 0; i < MOCK_BYTES; i++) {
        unsigned char old = mock->real[i];
        mock->real[i] = mock->bytes[i];
        mock->bytes[i] = old;
    }
    CHECK(protect(page, size, RX) == 0);
}

ROOMY KEEP int charge(int cents)
{
    return printf("real charge of %d\n", cents);
}

ROOMY KEEP int fake_charge(int cents)
{
    return printf("fake charge of %d\n", cents);
}

/* Calls charge() once before, once during and once after a mock. */
static inline void try_mock(int (*protect)(void *, size_t, int))
{
    static struct mock mock;
    mock_prepare(&mock, (void *)charge, (void *)fake_charge);
    for (int i = 0; i < 3; i++) {
        if (i > 0)
            mock_toggle(&mock, protect);
        charge(i);
    }
    fflush(stdout);
}
