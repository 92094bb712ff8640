/* Every kind of NVTX range, through NVIDIA's own header. */
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static void *end_range(void *id)
{
    nvtxRangeEnd(*(nvtxRangeId_t *)id);
    return NULL;
}

int main(void)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");
    nvtxEventAttributes_t event = { NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                    .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
                                    .message.registered =
                                        nvtxDomainRegisterStringA(domain, "step") };
    printf("%d\n", nvtxRangePushA("epoch"));
    for (int i = 0; i < 3; i++) {
        nvtxDomainRangePushEx(domain, &event);
        nvtxRangePushW(L"wide é日𝄞");
        usleep(10000);
        nvtxRangePop();
        nvtxDomainRangePop(domain);
    }
    nvtxRangePop();
    nvtxRangePop();
    nvtxMarkA("mark");

    pthread_t thread;
    nvtxRangeId_t id = nvtxRangeStartA("request");
    pthread_create(&thread, NULL, end_range, &id);
    pthread_join(thread, NULL);
    nvtxRangeEnd(id);
}
