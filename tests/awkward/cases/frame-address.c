// What: Asks the unwinder for the address of a frame, as LuaJIT's personality routine does to find
//       its own data on the stack. The answer must be exact, also above a timed function.
// Needs: x86_64
// Exit: 0
// Calls: outer=1 inner=1
#include "case.h"

#include <stdint.h>
#include <unwind.h>

static uintptr_t expected, found;

KEEP int outer(void);

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *unused)
{
    if (_Unwind_GetRegionStart(context) == (uintptr_t)outer)
        found = _Unwind_GetCFA(context);
    return _URC_NO_REASON;
}

KEEP int inner(void)
{
    expected = (uintptr_t)__builtin_dwarf_cfa();
    _Unwind_Backtrace(visit, NULL);
    return found == expected;
}

KEEP int outer(void)
{
    return inner() + 1;
}

int main(void)
{
    CHECK(outer() == 2);
    work(100);
}
