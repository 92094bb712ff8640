#include "runtime/rpc.h"

#include "channel/wire.h"
#include "runtime/arch.h"
#include "runtime/gpu_loader.h"
#include "runtime/hooks.h"
#include "runtime/modules.h"
#include "runtime/patching/code_guard.h"
#include "runtime/patching/patches.h"
#include "runtime/runtime.h"
#include "runtime/slots.h"
#include "runtime/threads.h"
#include "runtime/timing.h"
#include "runtime/zones/header_api.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>

void conversation_name(struct hello *hello, const char *program_path)
{
    const char *slash = strrchr(program_path, '/'), *name = slash ? slash + 1 : program_path;
    size_t length = strlen(name);
    memcpy(hello->name, name, length < sizeof hello->name ? length : sizeof hello->name);
}

static bool greet(int socket, struct hello *hello)
{
    const struct ticket *ticket = &runtime.preload.ticket;
    memcpy(hello->password, ticket->password, sizeof hello->password);
    hello->pid = (int32_t)raw(SYS_getpid);
    hello->process = runtime.settings.process;
    hello->layout = runtime.layout;
    hello->withdrawal = runtime.withdrawal;
    arch_describe(hello);

    struct sockaddr_un address;
    socklen_t address_bytes = ticket_address(ticket, &address);
    char countersign[sizeof ticket->countersign];
    return raw(SYS_connect, socket, &address, address_bytes) == 0 &&
           wire_send(socket, hello, sizeof *hello) &&
           wire_receive(socket, countersign, sizeof countersign) &&
           memcmp(countersign, ticket->countersign, sizeof countersign) == 0;
}

static void stop_sampling(void)
{
    runtime.avoids_signal = true;
    runtime.settings.sampling.period_ns = 0;
    threads_stop_sampling();
}

static bool join(int socket, const struct settings *settings)
{
    runtime.settings = *settings;
    if (runtime.avoids_signal)
        runtime.settings.sampling.period_ns = 0;
    runtime.pid = (int32_t)raw(SYS_getpid);
    /* Under Yama, only ancestors may read a blocked thread's stack, and a daemon has none. */
    raw(SYS_prctl, PR_SET_PTRACER, settings->recorder_pid);
    return slots_attach(socket) && timing_start() && threads_adopt_first();
}

static bool answer(int socket, int64_t result)
{
    return result != -EPIPE && wire_send(socket, &result, sizeof result);
}

static bool obey(int socket, const struct order *order)
{
    switch (order->kind) {
    case ORDER_JOIN:
        return join(socket, &order->join);
    case ORDER_LIST:
        return modules_send_list(socket);
    case ORDER_OPEN:
        return modules_send_file(socket, &order->open);
    case ORDER_RESERVE:
        return answer(socket, patches_reserve(order));
    case ORDER_LIBC:
        return hooks_receive_originals(socket);
    case ORDER_PATCH:
        return answer(socket, patches_apply(socket, &order->patch));
    case ORDER_RELEASE:
        patches_release(order->release.area, order->release.size_bytes);
        return true;
    case ORDER_LAYOUT:
        runtime.layout = order->layout.id;
        runtime.counts_libc = order->layout.counts_libc;
        runtime.has_unloaded |= order->layout.has_unloaded;
        timing_expect(order->layout.unwinder);
        return true;
    case ORDER_BOOKS:
        return answer(socket, marks_start(socket, &order->books));
    case ORDER_GPU:
        return answer(socket, collectors_attach(socket));
    case ORDER_WITHDRAW:
        runtime.has_strangers = true; /* The instruction that we cannot see may be a clone. */
        code_guard_stop_counting(WITHDRAWAL_UNSEEN_INSTRUCTION);
        if (order->withdraw.stops_sampling)
            stop_sampling();
        return true;
    case ORDER_ARM:
        marks_arm(order->arm.addr, order->arm.is_semaphore);
        return true;
    default:
        return false;
    }
}

static bool serve(int socket)
{
    struct order order;
    while (wire_receive(socket, &order, sizeof order)) {
        if (order.kind == ORDER_DONE)
            return true;
        if (!obey(socket, &order))
            break;
    }
    return false;
}

bool conversation_hold(struct hello *hello)
{
    uint64_t mask = runtime_block_signals();
    int socket = (int)raw(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool complete = socket >= 0 && greet(socket, hello) && serve(socket);
    if (socket >= 0)
        raw(SYS_close, socket);
    runtime_restore_signals(mask);
    return complete;
}
