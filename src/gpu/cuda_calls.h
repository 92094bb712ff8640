/* cuda_calls: times the program's CUDA calls, and remembers where each launch came from. */
#pragma once

#include "gpu/cupti_api.h"
#include "gpu/gpu_writer.h"

/* Enables the subscriber's callback for the functions of the driver and runtime that we follow. */
void cuda_calls_follow(CUpti_SubscriberHandle subscriber);
/* That callback. CUPTI calls it on the program's own thread, before and after each function. */
void cuda_calls_on_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                        const void *data);
/* Fills in the stack id and launch time of *work from the call with this correlation id, if that is
 * still remembered, and flags it as synchronous if the call was a wait. Marks the launch as
 * reported. Any thread may call it. */
void cuda_calls_match(uint32_t correlation, struct gpu_message *work);
