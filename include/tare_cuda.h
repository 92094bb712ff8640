/* tare_cuda.h: timers for work on a CUDA device. It is C and CUDA C++, and needs no profiler.
 *
 * A launch returns before its kernel has run, so a timer on the host sees almost none of it. This
 * one is a pair of events, which the device stamps as it reaches them in a stream.
 *
 *     struct tare_cuda_timer g;
 *     tare_cuda_timer_init(&g);              for the current device
 *     tare_cuda_timer_start(&g, stream);     0 is the default stream
 *     kernel<<<grid, block, 0, stream>>>();
 *     tare_cuda_timer_stop(&g, stream);      does not wait
 *     tare_cuda_timer_ms(&g), tare_cuda_timer_s(&g)      doubles; these wait for the stop
 *     tare_cuda_timer_destroy(&g);
 *
 * All functions but the two readings return a cudaError_t. A reading is NAN unless the timer has
 * been started and then stopped without an error; g.error then says why.
 *
 * To time host and device together, end one of tare.h's timers with tare_timer_stop_cuda(&t), which
 * first waits for all the work of the current device. */
#ifndef TARE_CUDA_H
#define TARE_CUDA_H

#include "tare.h"

#include <cuda_runtime_api.h>
#include <math.h>

struct tare_cuda_timer {
    cudaError_t error;
    cudaEvent_t start_, stop_;
    int marks_; /* 1 once the timer has been started, and 2 once it has been stopped. */
};

static inline cudaError_t tare_cuda_timer_destroy(struct tare_cuda_timer *timer)
{
    cudaError_t first = timer->start_ ? cudaEventDestroy(timer->start_) : cudaSuccess;
    cudaError_t second = timer->stop_ ? cudaEventDestroy(timer->stop_) : cudaSuccess;
    timer->start_ = timer->stop_ = NULL;
    timer->marks_ = 0;
    return first != cudaSuccess ? first : second;
}

static inline cudaError_t tare_cuda_timer_init(struct tare_cuda_timer *timer)
{
    timer->start_ = timer->stop_ = NULL;
    timer->marks_ = 0;
    timer->error = cudaEventCreate(&timer->start_);
    if (timer->error == cudaSuccess)
        timer->error = cudaEventCreate(&timer->stop_);
    if (timer->error != cudaSuccess)
        tare_cuda_timer_destroy(timer);
    return timer->error;
}

static inline cudaError_t tare_cuda_timer_start(struct tare_cuda_timer *timer, cudaStream_t stream)
{
    timer->marks_ = 1;
    return timer->error = cudaEventRecord(timer->start_, stream);
}

static inline cudaError_t tare_cuda_timer_stop(struct tare_cuda_timer *timer, cudaStream_t stream)
{
    if (timer->error == cudaSuccess)
        timer->error =
            timer->marks_ ? cudaEventRecord(timer->stop_, stream) : cudaErrorIllegalState;
    timer->marks_ = 2;
    return timer->error;
}

static inline double tare_cuda_timer_ms(struct tare_cuda_timer *timer)
{
    float ms = 0;
    if (timer->error == cudaSuccess)
        timer->error =
            timer->marks_ == 2 ? cudaEventSynchronize(timer->stop_) : cudaErrorIllegalState;
    if (timer->error == cudaSuccess)
        timer->error = cudaEventElapsedTime(&ms, timer->start_, timer->stop_);
    return TARE_CAST_(double, timer->error == cudaSuccess ? ms : NAN);
}

static inline double tare_cuda_timer_s(struct tare_cuda_timer *timer)
{
    return tare_cuda_timer_ms(timer) / 1e3;
}

static inline cudaError_t tare_timer_stop_cuda(struct tare_timer *timer)
{
    cudaError_t error = cudaDeviceSynchronize();
    tare_timer_stop(timer);
    return error;
}

#endif /* TARE_CUDA_H */
