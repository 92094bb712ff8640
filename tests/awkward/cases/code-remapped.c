// What: Moves a page of a library's code to anonymous memory in the two ways that programs do for
//       huge pages, and then mocks a function there; the copy must work, and the fake must run.
// Library: -DLIBRARY
// Build: -L. -Wl,--no-as-needed -lcode-remapped -Wl,-rpath,'$ORIGIN'
// Needs: x86_64
// Exit: 0
// Calls: plugin_run=3?
#include "mock.h"

#ifdef LIBRARY
ROOMY KEEP int plugin_run(int cents)
{
    return printf("plugin's charge of %d\n", cents);
}

KEEP int plugin_call(int cents)
{
    return plugin_run(cents) + 1;
}
#else
int plugin_call(int cents);

static void *copy_of(const void *page)
{
    void *copy = mmap(NULL, PAGE_BYTES, RWX, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(copy != MAP_FAILED);
    return memcpy(copy, page, PAGE_BYTES);
}

int main(void)
{
    static struct mock mock;
    mock_prepare(&mock, dlsym(RTLD_NEXT, "plugin_run"), (void *)fake_charge);
    void *page = page_of(mock.real), *copy = copy_of(page);
    plugin_call(1);

    CHECK(mmap(page, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
               -1, 0) == page);
    memcpy(page, copy, PAGE_BYTES);
    CHECK(mprotect(page, PAGE_BYTES, RX) == 0);
    plugin_call(2);

    CHECK(mremap(copy_of(page), PAGE_BYTES, PAGE_BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, page) ==
          page);
    plugin_call(3);
    mock_toggle(&mock, mprotect);
    plugin_call(4);
}
#endif
