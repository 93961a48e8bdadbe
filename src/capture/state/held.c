#include "capture/state/held.h"

#include "capture/state/recording.h"

#include <stdlib.h>
#include <string.h>

struct buffer {
    uint8_t *bytes;
    size_t size, capacity;
};

/* Each record follows its header. Scalars become blobs only on release, or each new value would stay for
 * good. */
static struct buffer records, scalars;
static uint64_t dropped_operations;

/* Those between two drops are a batch. */
static uint64_t batch;
static LIST(uint64_t) released_batches;

static uint64_t command_count, object_count, objects_before_batch;

/* Commands with serial numbers after the first, up to the last, whose ids are lower by so many. */
static struct numbering {
    uint64_t after, last, dropped;
} latest = {0, UINT64_MAX, 0}, earlier;

static uint8_t *extend(struct buffer *buffer, size_t size)
{
    if (buffer->size + size > buffer->capacity) {
        uint8_t *bytes = recorder_check(realloc(buffer->bytes, 2 * (buffer->size + size)));
        if (!bytes)
            return NULL;
        *buffer = (struct buffer){bytes, buffer->size, 2 * (buffer->size + size)};
    }
    buffer->size += size;
    return buffer->bytes + buffer->size - size;
}

static void append(bool holds, enum record_type type, const void *payload, size_t size)
{
    struct record_header *header =
        holds ? (struct record_header *)extend(&records, sizeof *header + size) : NULL;
    if (header) {
        *header = (struct record_header){type, size, 0};
        memcpy(header + 1, payload, size);
    } else if (!holds) {
        journal_append(&journal, type, payload, size);
    }
}

static void begin_batch(void)
{
    records.size = scalars.size = 0;
    objects_before_batch = object_count;
    latest.after = command_count;
    batch++;
}

void held_start(void)
{
    earlier = (struct numbering){latest.after, command_count, latest.dropped};
    is_holding_back = true;
    begin_batch();
    journal_flush(&journal);
}

void held_drop(uint64_t operations)
{
    dropped_operations += operations;
    latest.dropped += command_count - latest.after;
    object_count = objects_before_batch;
    begin_batch();
}

static void add_scalars(struct record_command *record, size_t size)
{
    struct record_argument *argument =
        (struct record_argument *)((uint64_t *)(record + 1) + record->wait_count);
    for (; (uint8_t *)argument < (uint8_t *)record + size; argument++)
        if (argument->kind == RECORDED_BYTES)
            *argument =
                scalar_argument((struct bytes){scalars.bytes + argument->values[0], argument->values[1]});
}

void held_release(void)
{
    if (!is_holding_back)
        return;
    is_holding_back = false;
    if (RECORDER_APPEND(released_batches))
        LAST(released_batches) = batch;
    RECORD(RECORD_GAP, (struct record_gap){dropped_operations});
    dropped_operations = 0;
    for (size_t at = 0; at < records.size;) {
        struct record_header *header = (struct record_header *)(records.bytes + at);
        if (header->type == RECORD_COMMAND)
            add_scalars((struct record_command *)(header + 1), header->size);
        journal_append(&journal, header->type, header + 1, header->size);
        at += sizeof *header + header->size;
    }
}

uint64_t append_command(const struct record_command *record, size_t size)
{
    append(is_holding_back, RECORD_COMMAND, record, size);
    return ++command_count;
}

uint64_t command_id(uint64_t serial)
{
    const struct numbering *own = serial > latest.after ? &latest : &earlier;
    return serial > own->after && serial <= own->last ? serial - own->dropped : 0;
}

bool command_is_in_journal(uint64_t serial)
{
    return command_id(serial) && (!is_holding_back || serial <= latest.after);
}

void append_about(uint64_t serial, enum record_type type, const void *payload, size_t size)
{
    if (command_id(serial))
        append(!command_is_in_journal(serial), type, payload, size);
}

struct record_argument scalar_argument(struct bytes value)
{
    if (!is_holding_back)
        return (struct record_argument){RECORDED_BYTES, {journal_add_blob(&journal, value)}};
    uint8_t *copy = extend(&scalars, value.size);
    if (copy && value.data)
        memcpy(copy, value.data, value.size);
    return (struct record_argument){RECORDED_BYTES, {scalars.size - value.size, value.size}};
}

struct declaration append_memory(const struct record_memory *record)
{
    append(is_holding_back, RECORD_MEMORY, record, sizeof *record);
    return (struct declaration){++object_count, is_holding_back ? batch : 0};
}

bool declaration_holds(struct declaration *declaration)
{
    for (size_t i = released_batches.count; declaration->batch && i-- > 0;)
        declaration->batch = released_batches.items[i] == declaration->batch ? 0 : declaration->batch;
    return declaration->batch == 0 || (is_holding_back && declaration->batch == batch);
}
