#include "runtime/arguments.h"

#include "runtime/runtime.h"

/* *known_page caches the last page that was checked, to save system calls. */
static bool can_read_byte(const char *byte, uint64_t *known_page)
{
    uint64_t page = (uint64_t)byte & -runtime.page_bytes;
    if (page == *known_page)
        return true;
    *known_page = page;
    return runtime_can_read(byte, 1);
}

static bool can_read_string(const char *text, uint64_t *known_page)
{
    for (; can_read_byte(text, known_page); text++)
        if (!*text)
            return true;
    return false;
}

bool arguments_can_read_string(const char *text)
{
    return can_read_string(text, &(uint64_t){ UINT64_MAX });
}

bool arguments_can_read_list(char *const *list)
{
    uint64_t list_page = UINT64_MAX, string_page = UINT64_MAX;
    for (; list; list++) {
        if (!can_read_byte((const char *)list, &list_page) ||
            !can_read_byte((const char *)(list + 1) - 1, &list_page))
            return false;
        if (!*list)
            break;
        if (!can_read_string(*list, &string_page))
            return false;
    }
    return true;
}
