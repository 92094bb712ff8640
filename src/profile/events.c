#include "profile/events.h"

#include "base/exhaustion.h"
#include "base/fail.h"
#include "base/varint.h"

#include <string.h>
#include <zstd.h>

double events_value_of(uint64_t amount)
{
    uint64_t bits = __builtin_bswap64(amount);
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

void packer_add(struct packer *packer, struct event event)
{
    if (packer->room_bytes - packer->size_bytes < LONGEST_EVENT_BYTES) {
        packer->room_bytes = 2 * packer->room_bytes + LONGEST_EVENT_BYTES;
        packer->bytes = g_realloc(packer->bytes, packer->room_bytes);
    }
    uint64_t step = (uint64_t)event.end - (uint64_t)packer->last_end;
    uint8_t *at = varint_put(packer->bytes + packer->size_bytes, varint_zigzag(step));
    packer->size_bytes = (uint32_t)(varint_put(at, event.amount) - packer->bytes);
    packer->last_end = event.end;
    packer->count++;
}

struct blob packer_compress(const struct packer *packer, GStringChunk *owner)
{
    char bytes[ZSTD_COMPRESSBOUND(CHUNK_BYTES)];
    size_t size = ZSTD_compress(bytes, sizeof bytes, packer->bytes, packer->size_bytes, 1);
    if (ZSTD_isError(size))
        exhaustion_give_up(); /* Compressing fails only for want of memory. */
    return (struct blob){ g_string_chunk_insert_len(owner, bytes, (gssize)size), size };
}

void packer_clear(struct packer *packer)
{
    g_free(packer->bytes);
    *packer = (struct packer){ 0 };
}

bool events_unpack(const struct chunk *chunk, GArray *events, GError **err)
{
    uint8_t bytes[CHUNK_BYTES];
    size_t size =
        ZSTD_decompress(bytes, sizeof bytes, chunk->events.bytes, chunk->events.size_bytes);
    if (ZSTD_isError(size))
        return fail(err, "its timeline is damaged (%s)", ZSTD_getErrorName(size));
    const uint8_t *at = bytes, *end = bytes + size;
    struct event event = { 0 };
    int64_t left = chunk->n;
    for (uint64_t step = 0; at < end; left--) {
        if (!varint_take(&at, end, &step) || !varint_take(&at, end, &event.amount))
            return fail(err, "its timeline is damaged (an event is cut short)");
        event.end = (int64_t)((uint64_t)event.end + varint_unzigzag(step));
        g_array_append_val(events, event);
    }
    return left == 0 || fail(err, "its timeline is damaged (a chunk miscounts its events)");
}
