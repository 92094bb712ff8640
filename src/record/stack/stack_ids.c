#include "record/stack/stack_ids.h"

#include "channel/stack_id.h"
#include "unwind/abi.h"

enum { MAX_PLACES = 1 << 20 };

struct reading {
    struct ring *ring;
    GArray *words; /* Of place_return: all that the unwinder has read. */
};

static bool read_and_keep(void *context, uint64_t addr, uint64_t *word)
{
    struct reading *reading = context;
    if (!ring_read_word(reading->ring, addr, word))
        return false;
    g_array_append_val(reading->words, ((struct place_return){ addr, *word }));
    return true;
}

static bool returns_into(const struct stack_source *source, uint64_t word,
                         const struct unwind_frame *frame)
{
    struct unwind_code code;
    uint64_t return_addr = space_skip_stub(source->space, abi_strip(word));
    return space_find_code(source->space, source->layout, return_addr - 1, &code) &&
           code.owner == frame->owner && frame->addr - code.addr <= 1;
}

/* Saved registers have been read too, and differ from one call to the next. */
static void list_returns(const struct stack_source *source, const GArray *words,
                         const GArray *frames, struct place *place)
{
    uint32_t count = 0;
    for (guint depth = 1, next = 0; depth < frames->len && count < PLACE_MAX_RETURNS; depth++) {
        for (guint i = next; i < words->len; i++) {
            struct place_return word = g_array_index(words, struct place_return, i);
            if (returns_into(source, word.addr,
                             &g_array_index(frames, struct unwind_frame, depth))) {
                place->returns[count++] = word;
                next = i + 1;
                break;
            }
        }
    }
    place->return_count = count;
}

static bool is_vendors(const GArray *frames, guint depth)
{
    const struct image *image = g_array_index(frames, struct unwind_frame, depth).owner;
    return image->is_runtime || image_is_gpu_library(image);
}

/* The way from the function that was called to the collector says nothing. */
static void drop_inner_frames(GArray *frames)
{
    guint count = 0;
    while (count + 1 < frames->len && is_vendors(frames, count) &&
           (is_vendors(frames, count + 1) ||
            ((const struct image *)g_array_index(frames, struct unwind_frame, count).owner)
                ->is_runtime))
        count++;
    g_array_remove_range(frames, 0, count);
}

void places_answer(struct watch *watch, const struct sample *sample)
{
    struct watchers *watchers = watch->watchers;
    g_autoptr(GArray) words = g_array_new(false, false, sizeof(struct place_return));
    struct stack_source source = { watch->space, sample->layout,
                                   stacks_registers(sample->registers),
                                   &(struct reading){ watch->ring, words }, read_and_keep };
    bool is_whole = stacks_unwind(&source, watchers->frames);
    ring_advise(watch->ring, is_whole);

    struct place *place = place_of(watch->page);
    list_returns(&source, words, watchers->frames, place);
    drop_inner_frames(watchers->frames);
    place->number = PLACE_UNKNOWN;
    if (watchers->places.count < MAX_PLACES) {
        uint32_t node = calltree_add(&watchers->tree, watchers->frames, is_whole);
        place->number =
            1 + index_add(&watchers->places, index_pair((uint32_t)watch->task.tid, node));
    }
    place->question = sample->question;
}

struct known_place places_at(struct watchers *watchers, uint32_t number)
{
    if (number - 1 >= watchers->places.count)
        return (struct known_place){ 0, calltree_child(&watchers->tree, NO_NODE, SITE_CUT) };
    uint64_t key = watchers->places.keys[number - 1];
    return (struct known_place){ (pid_t)(key >> 32), (uint32_t)key };
}
