/* A call-dense Lua workload that makes the same calls on every run. Usage: lua-driver SCALE
 *
 * Lua hashes addresses and seeds itself from the time. So link this without PIE: its stack and
 * heap are static, and its clocks stand still. */
#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>

static const char script[] =
    "local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end\n"
    "local sum = 0\n"
    "for round = 1, scale do\n"
    "  local words, seen = {}, {}\n"
    "  for i = 1, 2000 do words[i] = ('w%d'):format(i * 7919 % 1009) end\n"
    "  table.sort(words, function(a, b) return a > b end)\n"
    "  for word in table.concat(words, ' '):gmatch('%w+') do\n"
    "    seen[word] = (seen[word] or 0) + 1\n"
    "  end\n"
    "  local each = coroutine.wrap(function()\n"
    "    for _, count in pairs(seen) do coroutine.yield(count) end\n"
    "  end)\n"
    "  for count in each do sum = sum + count end\n"
    "  sum = sum + fib(18) + #select(2, pcall(error, 'expected'))\n"
    "end\n"
    "print(sum)\n";

time_t time(time_t *timer)
{
    return timer ? *timer = 0 : 0;
}

clock_t clock(void)
{
    return 0;
}

/* Blocks are powers of two, with a free list for each. */
static void **free_list(size_t size, size_t *rounded)
{
    static void *lists[64];
    int bits = size <= 16 ? 4 : 64 - __builtin_clzl(size - 1);
    *rounded = 1UL << bits;
    return &lists[bits];
}

static void *take(size_t size)
{
    static _Alignas(16) char heap[64 << 20];
    static size_t used;
    void **list = free_list(size, &size), **block = *list;
    if (block) {
        *list = *block;
        return block;
    }
    used += size;
    return used <= sizeof heap ? heap + used - size : NULL;
}

static void *reallocate(void *unused, void *old, size_t old_size, size_t size)
{
    (void)unused;
    void *block = size ? take(size) : NULL;
    if (old && block)
        memcpy(block, old, old_size < size ? old_size : size);
    if (old && (block || !size)) {
        void **list = free_list(old_size, &old_size);
        *(void **)old = *list;
        *list = old;
    }
    return block;
}

static long scale;

static void run_script(void)
{
#ifdef USE_MALLOC
    lua_State *lua = luaL_newstate();
#else
    lua_State *lua = lua_newstate(reallocate, NULL);
#endif
    luaL_openlibs(lua);
    lua_pushinteger(lua, scale);
    lua_setglobal(lua, "scale");
    if (luaL_dostring(lua, script)) {
        fprintf(stderr, "%s\n", lua_tostring(lua, -1));
        exit(1);
    }
    lua_close(lua);
}

int main(int argc, char **argv)
{
    static char stack[1 << 20];
    ucontext_t caller, callee;
    scale = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    getcontext(&callee);
    callee.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof stack };
    callee.uc_link = &caller;
    makecontext(&callee, run_script, 0);
    return swapcontext(&caller, &callee);
}
