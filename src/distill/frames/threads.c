/* Threads that work side by side interleave differently in every frame. Each frame still holds the same
 * operations, so frames are found by their contents alone, and all are given the order of the last. That
 * order did run, and the replay of the other frames shows whether it serves them too. */
#include "distill/frames/frames.h"

#include <string.h>

struct blocks {
    size_t start, end, length;
};

static bool has_threads(const struct trace *trace)
{
    EACH (operation, trace->operations)
        if ((*operation)->thread != trace->operations.items[0]->thread)
            return true;
    return false;
}

/* sums[i] adds up the signatures before operation i, so that a block's sum does not depend on its order. */
static struct blocks find_blocks(const uint64_t *sums, size_t count, size_t end)
{
    struct blocks best = {0};
    for (size_t length = 2; 2 * length <= end; length++) {
        uint64_t contents = sums[end] - sums[end - length];
        struct blocks blocks = {end - length, end, length};
        while (blocks.start >= length && sums[blocks.start] - sums[blocks.start - length] == contents)
            blocks.start -= length;
        while (blocks.end + length <= count && sums[blocks.end + length] - sums[blocks.end] == contents)
            blocks.end += length;
        if (blocks.end - blocks.start >= 2 * length && blocks.end - blocks.start > best.end - best.start)
            best = blocks;
    }
    return best;
}

/* Operations with one signature are told apart by their objects and scalars, as far as those persist. */
static size_t likeness(const struct event *a, const struct event *b)
{
    size_t score = 1 + (a->thread == b->thread) + 2 * (size_t)(hash_scalars(a) == hash_scalars(b)),
           cursor = 0;
    EACH_VIEW (view, &a->command)
        score += 4 * (size_t)(view == command_next_view(&b->command, &cursor));
    return score;
}

static void put_in_order(struct event **block, struct event *const *pattern, size_t length)
{
    enum { LOOK_AHEAD = 1024 };
    for (size_t place = 0; place < length; place++) {
        size_t best = place, best_score = 0;
        for (size_t i = place; i < length && (best_score == 0 || i < place + LOOK_AHEAD); i++) {
            size_t score =
                block[i]->signature == pattern[place]->signature ? likeness(block[i], pattern[place]) : 0;
            if (score > best_score) {
                best = i;
                best_score = score;
            }
        }
        struct event *chosen = block[best];
        memmove(&block[place + 1], &block[place], (best - place) * sizeof(struct event *));
        block[place] = chosen;
    }
}

static bool names_bytes_of(const struct trace *trace, const struct event *operation,
                           const struct event *transfer)
{
    const struct region *region = transfer_region(transfer);
    return names_bytes(&trace->objects, &operation->command, trace_view(trace, region->view)->allocation,
                       region_span(&trace->objects, region));
}

/* Which thread was the first to use an upload, or the last before a read, was chance as well. */
static void reattach(struct trace *trace, struct event **block, size_t length, size_t place, bool after)
{
    event_list *transfers = after ? &block[place]->after : &block[place]->before;
    size_t kept = 0;
    EACH (transfer, *transfers) {
        size_t home = place;
        for (size_t i = place; i < length; i += after ? 1 : NONE)
            if ((block[i]->issued < (*transfer)->issued) == after &&
                names_bytes_of(trace, block[i], *transfer))
                home = i;
        event_list *list = after ? &block[home]->after : &block[home]->before;
        if (home == place)
            transfers->items[kept++] = *transfer;
        else
            *APPEND(trace->arena, *list) = *transfer;
    }
    transfers->count = kept;
}

bool untangle_threads(struct trace *trace, const struct period *strict)
{
    if (!has_threads(trace))
        return false;
    size_t count = trace->operations.count;
    struct event **operations = trace->operations.items;
    uint64_t *sums = NEW(trace->arena, uint64_t, count + 1);
    for (size_t i = 0; i < count; i++)
        sums[i + 1] = sums[i] + operations[i]->signature + reads_back(operations[i], CROSSING_WRITE_MAP);
    struct blocks best = {0};
    index_list ends = sample_read_backs(trace, CROSSING_SHARED);
    EACH (last, ends) {
        struct blocks blocks = find_blocks(sums, count, *last + 1);
        if (blocks.end - blocks.start > best.end - best.start)
            best = blocks;
    }
    if (best.end - best.start + best.length <= strict->end - strict->start || best.end <= strict->start)
        return false;
    bool interleaved = false;
    for (size_t i = best.start; i < best.end; i++)
        interleaved |= operations[i]->thread != operations[i - (i - best.start) % best.length]->thread;
    for (size_t first = best.start; interleaved && first + best.length < best.end; first += best.length) {
        put_in_order(&operations[first], &operations[best.end - best.length], best.length);
        for (size_t place = 0; place < best.length; place++) {
            reattach(trace, &operations[first], best.length, place, false);
            reattach(trace, &operations[first], best.length, place, true);
        }
    }
    return interleaved;
}
