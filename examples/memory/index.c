/* Builds an index of made-up documents, and then answers queries. It has three faults that
 * docs/memory.md finds: a peak in load_documents, a leak in log_query, and churn in normalize. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEEP __attribute__((noinline))

enum { DOCUMENTS = 1500, DOCUMENT_BYTES = 100000, BUCKETS = 4096 };
enum { QUERIES = 400000, WORDS_PER_QUERY = 100, LOG_ENTRY_BYTES = 200 };

static unsigned counts[BUCKETS];
static char *documents[DOCUMENTS];
static char *volatile last_query;

static void *checked(void *block)
{
    if (!block)
        abort();
    return block;
}

/* It needs only one document at a time, but loads them all first. */
KEEP static void load_documents(void)
{
    for (int i = 0; i < DOCUMENTS; i++) {
        documents[i] = checked(malloc(DOCUMENT_BYTES));
        memset(documents[i], 'a' + i % 26, DOCUMENT_BYTES);
    }
}

KEEP static void build_index(void)
{
    load_documents();
    for (int i = 0; i < DOCUMENTS; i++) {
        for (int at = 0; at < DOCUMENT_BYTES; at += 8)
            counts[(documents[i][at] * 31 + at) % BUCKETS]++;
        free(documents[i]);
    }
}

/* It makes a copy of each word, where a buffer on the stack would do. */
KEEP static char *normalize(const char *word)
{
    char *copy = checked(strdup(word));
    for (char *letter = copy; *letter; letter++)
        *letter = (char)tolower(*letter);
    return copy;
}

/* It never frees the entry before. */
KEEP static void log_query(int number)
{
    char *entry = checked(malloc(LOG_ENTRY_BYTES));
    snprintf(entry, LOG_ENTRY_BYTES, "query %d", number);
    last_query = entry;
}

KEEP static unsigned answer(int number)
{
    static const char *const words[] = { "Peak", "Leak", "Churn", "Heap", "Allocator" };
    unsigned hits = 0;
    log_query(number);
    for (int i = 0; i < WORDS_PER_QUERY; i++) {
        char *word = normalize(words[(number + i) % 5]);
        hits += counts[(word[0] * 31 + word[1]) % BUCKETS];
        free(word);
    }
    return hits;
}

int main(void)
{
    build_index();
    unsigned hits = 0;
    for (int number = 0; number < QUERIES; number++)
        hits += answer(number);
    printf("%u hits\n", hits);
}
