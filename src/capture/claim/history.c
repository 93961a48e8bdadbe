#include "capture/claim/claim.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 64 << 10, MAX_CAPACITY = 64 << 20 };

static void drop_older_half(struct history *history)
{
    size_t kept = history->start;
    while (kept - history->start < (history->end - history->start) / 2)
        kept += step_size(history_at(history, kept));
    memmove(history->bytes, history->bytes + kept - history->start, history->end - kept);
    history->start = kept;
}

struct step *history_reserve(struct history *history, size_t word_count)
{
    size_t size = sizeof(struct step) + word_count * sizeof(uint64_t);
    while (history->end - history->start + size > history->capacity) {
        if (history->capacity >= MAX_CAPACITY) {
            drop_older_half(history);
            continue;
        }
        size_t capacity = max_size(FIRST_CAPACITY, 2 * history->capacity);
        uint8_t *bytes = realloc(history->bytes, capacity);
        if (!bytes)
            return NULL;
        history->bytes = bytes;
        history->capacity = capacity;
    }
    return (struct step *)(history->bytes + history->end - history->start);
}
