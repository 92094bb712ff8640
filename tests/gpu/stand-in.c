/* Built as libcupti.so.13. The real one still names the callbacks and walks the buffers.
 * STAND_IN=old, taken or driverless makes it fail in those ways. */
#include "stand-in.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(dlopen(CUPTI_PATH, RTLD_NOW), #function))

enum { MAX_ENABLED = 1024 };

static CUpti_CallbackFunc on_call;
static CUpti_TimestampCallbackFunc now_ns;
static CUpti_BuffersCallbackRequestFunc lend;
static CUpti_BuffersCallbackCompleteFunc give_back;
static bool kinds[CUPTI_ACTIVITY_KIND_COUNT];
static struct callback {
    CUpti_CallbackDomain domain;
    CUpti_CallbackId id;
    const char *name;
} enabled[MAX_ENABLED];
static size_t enabled_count, size_bytes, used_bytes;
static _Atomic size_t drops;
static uint8_t *lent;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool plays(const char *part)
{
    const char *asked = getenv("STAND_IN");
    return asked && strcmp(asked, part) == 0;
}

static void require(bool holds)
{
    if (!holds)
        abort();
}

CUptiResult cuptiGetVersion(uint32_t *version)
{
    *version = 26; /* That of CUDA 12.8. */
    return plays("old") ? CUPTI_SUCCESS : REAL(cuptiGetVersion)(version);
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **str)
{
    return REAL(cuptiGetResultString)(result, str);
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t cbid, const char **name)
{
    static __typeof__(&cuptiGetCallbackName) real;
    real = real ? real : REAL(cuptiGetCallbackName);
    return real(domain, cbid, name);
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity **record)
{
    static __typeof__(&cuptiActivityGetNextRecord) real;
    real = real ? real : REAL(cuptiActivityGetNextRecord);
    return real(buffer, validBufferSizeBytes, record);
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc funcTimestamp)
{
    require(!now_ns && !on_call);
    now_ns = funcTimestamp;
    return plays("driverless") ? CUPTI_ERROR_UNKNOWN : CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *userdata)
{
    *subscriber = userdata;
    on_call = callback;
    return plays("taken") ? CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED : CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber)
{
    (void)subscriber;
    enabled_count = 0;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId cbid)
{
    (void)subscriber;
    require(enable && enabled_count < MAX_ENABLED);
    enabled[enabled_count] = (struct callback){ domain, cbid, NULL };
    return cuptiGetCallbackName(domain, cbid, &enabled[enabled_count++].name);
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted)
{
    lend = funcBufferRequested;
    give_back = funcBufferCompleted;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    require(kind != CUPTI_ACTIVITY_KIND_KERNEL && now_ns && lend); /* It would serialise them. */
    kinds[kind] = true;
    return CUPTI_SUCCESS;
}

static void flush_while_locked(void)
{
    if (lent)
        give_back(NULL, 0, lent, size_bytes, used_bytes);
    lent = NULL;
    used_bytes = 0;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    (void)flag;
    pthread_mutex_lock(&lock);
    flush_while_locked();
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t streamId, size_t *dropped)
{
    require(!context && !streamId);
    *dropped = atomic_exchange(&drops, 0);
    return CUPTI_SUCCESS;
}

void stand_in_inject(void)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    if (library)
        require(((int (*)(void))dlsym(library, "InitializeInjection"))() == 1);
}

static void call_back(const char *name, CUpti_CallbackData data)
{
    for (const struct callback *callback = enabled; callback < enabled + enabled_count;
         callback++) {
        if (strcmp(callback->name, name) != 0)
            continue;
        char function[64] = "";
        memcpy(function, name, strcspn(name, "_"));
        data.functionName = function;
        on_call(NULL, callback->domain, callback->id, &data);
    }
}

uint32_t stand_in_enter(const char *name)
{
    static _Atomic uint32_t last;
    uint32_t correlation = ++last;
    call_back(name, (CUpti_CallbackData){ CUPTI_API_ENTER, .correlationId = correlation });
    return correlation;
}

void stand_in_leave(const char *name, uint32_t correlation, int result)
{
    call_back(name, (CUpti_CallbackData){ CUPTI_API_EXIT, .functionReturnValue = &result,
                                          .correlationId = correlation });
}

uint64_t stand_in_now_ns(void)
{
    return now_ns ? now_ns() : 0;
}

void stand_in_record(const void *record, size_t record_bytes)
{
    if (!kinds[((const CUpti_Activity *)record)->kind])
        return;
    pthread_mutex_lock(&lock);
    if (lent && used_bytes + record_bytes > size_bytes)
        flush_while_locked();
    if (!lent)
        lend(&lent, &size_bytes, &(size_t){ 0 });
    memcpy(lent + used_bytes, record, record_bytes);
    used_bytes += record_bytes;
    pthread_mutex_unlock(&lock);
}

void stand_in_drop(size_t records)
{
    drops += records;
}
