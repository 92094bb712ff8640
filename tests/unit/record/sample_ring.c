#include "record/collect/samples/sample_ring.h"

#include <glib.h>
#include <string.h>

enum { STACK_ADDR = 0x70000000, BLOCK_WORDS = 1 + STACK_BLOCK_WORDS };

/* Writes a sample with one block, which holds one word over and over. */
static void push(struct thread_page *page, uint64_t word)
{
    uint64_t words[SAMPLE_WORDS + BLOCK_WORDS];
    struct sample sample = { .stack_start = STACK_ADDR,
                             .stack_end = STACK_ADDR + STACK_BLOCK_BYTES,
                             .block_count = 1 };
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        words[i] = i == SAMPLE_WORDS ? STACK_ADDR : word;
    memcpy(words, &sample, sizeof sample);
    uint64_t *ring = (void *)((char *)page + MEMORY_PAGE_BYTES);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        ring[page->head++ % RING_WORDS] = words[i];
}

static struct thread_page *new_slot(void)
{
    return memset(aligned_alloc(MEMORY_PAGE_BYTES, COUNTERS_OFFSET), 0, COUNTERS_OFFSET);
}

static void test_samples_survive_wrapping(void)
{
    struct thread_page *page = new_slot();
    struct sample_ring *ring = sample_ring_new(page);
    for (uint64_t i = 0; i < 3 * RING_WORDS / SAMPLE_WORDS; i++) {
        push(page, i);
        uint64_t word = 0;
        g_assert_nonnull(sample_ring_next(ring));
        g_assert_true(
            sample_ring_read_word(ring, STACK_ADDR + STACK_BLOCK_BYTES - sizeof word, &word));
        g_assert_cmpuint(word, ==, i);
        g_assert_false(sample_ring_read_word(ring, STACK_ADDR + STACK_BLOCK_BYTES, &word));
        g_assert_null(sample_ring_next(ring));
    }
    g_assert_false(sample_ring_is_damaged(ring));
    sample_ring_free(ring);
    free(page);
}

static void test_scribbles_stay_within_bounds(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    struct thread_page *page = new_slot();
    int damaged = 0;
    for (int round = 0; round < 2000; round++) {
        page->head = page->tail = 0;
        push(page, 1);
        uint8_t *bytes = round % 8 ? (uint8_t *)page + MEMORY_PAGE_BYTES : (uint8_t *)&page->head;
        bytes[g_rand_int_range(random, 0, round % 8 ? (SAMPLE_WORDS + 1) * 8 : 8)] =
            g_rand_int(random);
        struct sample_ring *ring = sample_ring_new(page);
        for (const struct sample *sample; (sample = sample_ring_next(ring));) {
            uint64_t word = 0;
            g_assert_cmpuint(sample->stack_end - sample->stack_start, <=, STACK_MAX_BYTES);
            sample_ring_read_word(ring, sample->stack_end - sizeof word, &word);
            g_assert_cmpuint(page->tail, <=, page->head);
        }
        damaged += sample_ring_is_damaged(ring);
        sample_ring_free(ring);
    }
    g_assert_cmpint(damaged, >, 200);
    free(page);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/ring/samples-survive-wrapping", test_samples_survive_wrapping);
    g_test_add_func("/ring/scribbles-stay-within-bounds", test_scribbles_stay_within_bounds);
    return g_test_run();
}
