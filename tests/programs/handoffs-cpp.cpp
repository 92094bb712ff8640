// Usage: handoffs-cpp WAY
//
// As handoffs.c, for the ways of waiting in the C++ library.
#include <array>
#include <atomic>
#include <cstring>
#include <future>
#include <latch>
#include <memory>
#include <semaphore>
#include <thread>
#include <unistd.h>

constexpr int items = 20;

extern "C" __attribute__((noinline)) void slow_step()
{
    usleep(25000);
    asm volatile("");
}

extern "C" __attribute__((noinline)) void other_step()
{
    usleep(15000);
    asm volatile("");
}

// The producer is never joined, so the path can reach it only through `take`.
template <typename Give, typename Take> static void pass_items(Give give, Take take)
{
    std::thread([give] {
        for (int i = 0; i < items; i++) {
            slow_step();
            give(i);
        }
    }).detach();
    for (int i = 0; i < items; i++) {
        take(i);
        other_step();
    }
}

static std::array<std::unique_ptr<std::latch>, items> latches;
static std::counting_semaphore<> semaphore(0);
static std::atomic<int> given;

int main(int argc, char **argv)
{
    static std::array<std::promise<void>, items> promises;
    const char *way = argv[argc - 1];
    for (auto &latch : latches)
        latch = std::make_unique<std::latch>(1);
    if (std::strcmp(way, "future") == 0)
        pass_items([](int i) { promises[i].set_value(); },
                   [](int i) { promises[i].get_future().get(); });
    else if (std::strcmp(way, "latch") == 0)
        pass_items([](int i) { latches[i]->count_down(); }, [](int i) { latches[i]->wait(); });
    else if (std::strcmp(way, "counting-semaphore") == 0)
        pass_items([](int) { semaphore.release(); }, [](int) { semaphore.acquire(); });
    else
        pass_items([](int) { given++, given.notify_one(); }, [](int i) { given.wait(i); });
    _exit(0);
}
