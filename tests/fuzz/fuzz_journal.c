/* A journal is mostly zeros, so an input is its short form: for each record a byte for the type, a byte for
 * the number of words, and the words. A blob's two words are its size and the byte that fills it. An input
 * that begins as a journal does is one instead. Either way, its checksums are put right.
 *
 * It goes through the distiller up to the first model, with zeros for what the set-up would have left. */
#include "distill/frames/frames.h"
#include "distill/memory/memory.h"
#include "distill/ports/ports.h"
#include "distill/prove/prove.h"
#include "distill/trace/trace.h"
#include "fuzz.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_JOURNAL_SIZE = 1 << 18, MAX_BLOB_SIZE = 8192, MAX_MEMORY = 1 << 20, SMALL_WORDS = 248 };

static uint8_t take_byte(struct bytes *input)
{
    if (input->size == 0)
        return 0;
    input->size--;
    return *input->data++;
}

/* A byte from SMALL_WORDS on announces from 1 to 8 bytes. */
static uint64_t take_word(struct bytes *input)
{
    uint64_t first = take_byte(input), word = 0;
    for (size_t i = 0; i + SMALL_WORDS <= first; i++)
        word |= (uint64_t)take_byte(input) << 8 * i;
    return first < SMALL_WORDS ? first : word;
}

static struct bytes expand(struct bytes input)
{
    static uint64_t journal[MAX_JOURNAL_SIZE / sizeof(uint64_t)];
    uint8_t *start = memcpy(journal, JOURNAL_MAGIC, JOURNAL_MAGIC_SIZE);
    size_t size = JOURNAL_MAGIC_SIZE;
    while (input.size && size + sizeof(struct record_header) + MAX_BLOB_SIZE <= sizeof journal) {
        struct record_header *header = (struct record_header *)(start + size);
        uint64_t *words = (uint64_t *)(header + 1);
        header->type = take_byte(&input);
        header->size = take_byte(&input) * sizeof *words;
        words[0] = words[1] = 0;
        for (size_t i = 0; i < header->size / sizeof *words; i++)
            words[i] = take_word(&input);
        if (header->type == RECORD_BLOB) {
            header->size = min_size(words[0], MAX_BLOB_SIZE);
            memset(words, (uint8_t)words[1], header->size);
        }
        size += sizeof *header + round_up(header->size, JOURNAL_ALIGNMENT);
    }
    return (struct bytes){start, size};
}

static void repair_checksums(uint8_t *journal, size_t size)
{
    for (size_t at = JOURNAL_MAGIC_SIZE; at + sizeof(struct record_header) <= size;) {
        struct record_header *header = (struct record_header *)(journal + at);
        at += sizeof *header;
        if (header->size > size - at)
            return;
        header->checksum = digest_of((struct bytes){journal + at, header->size}).low ^ header->type;
        at += round_up(header->size, JOURNAL_ALIGNMENT);
    }
}

static thneed_status give_zeros(struct arena *arena, const struct layout *layout,
                                struct initial_bytes *initial)
{
    /* The set-up copies these without looking. */
    EACH (snapshot, layout->snapshots) {
        CHECK(snapshot->span.start <= snapshot->span.end);
        CHECK(add_sizes(snapshot->offset, span_size(snapshot->span)) <=
              allocation_size(layout, snapshot->allocation));
    }
    for (size_t i = 0, total = 0; i < layout->objects.allocations.count; i++) {
        if ((total = add_sizes(total, allocation_size(layout, i))) > MAX_MEMORY)
            return FAIL(THNEED_ERROR_MEMORY, "it needs more memory than the fuzzer gives");
        initial[i].data = NEW(arena, uint8_t, allocation_size(layout, i));
    }
    return THNEED_OK;
}

static thneed_status distill_without_device(struct arena *arena, struct bytes journal)
{
    struct trace trace;
    TRY(trace_read(arena, journal, &trace));
    if (trace.refusal)
        return FAIL(THNEED_ERROR_UNSUPPORTED, "the shim refused: %s", trace.refusal);
    struct period period = reorder_into_period(&trace);
    struct frames frames;
    TRY(find_frames(&trace, &period, &frames));
    frame_command_list commands = find_frame_commands(arena, &frames, NULL, &(struct notes){.arena = arena});
    if (recut_is_needed(recut_by_uploads(&frames, &commands)))
        return THNEED_OK;
    struct layout layout;
    TRY(lay_out_memory(arena, &frames, &commands, &layout));
    layout = move_late_writes(arena, &layout);
    struct initial_bytes *initial = NEW(arena, struct initial_bytes, layout.objects.allocations.count);
    TRY(give_zeros(arena, &layout, initial));
    struct candidates candidates;
    TRY(find_candidates(arena, &layout, initial, &candidates));
    struct port_types unknown = {NEW(arena, thneed_type, candidates.inputs.count),
                                 NEW(arena, thneed_type, candidates.outputs.count)};
    struct assembly assembly = assemble_model(arena, require_all(arena, &candidates), unknown,
                                              assign_state(arena, &layout, initial));
    return model_validate(&assembly.model);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes input = {data, size};
    if (size == 0 || data[0] != JOURNAL_MAGIC[0])
        input = expand(input);
    uint8_t *journal = malloc(input.size);
    CHECK(journal);
    repair_checksums(memcpy(journal, input.data, input.size), input.size);
    struct arena arena = {.exhausted = abort};
    conclude(distill_without_device(&arena, (struct bytes){journal, input.size}));
    arena_free(&arena);
    free(journal);
    return 0;
}
