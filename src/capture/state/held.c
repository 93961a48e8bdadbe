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
static struct record_gap dropped;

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
        uint8_t *bytes = realloc(buffer->bytes, 2 * (buffer->size + size));
        if (!bytes)
            return recorder_check(NULL);
        *buffer = (struct buffer){bytes, buffer->size, 2 * (buffer->size + size)};
    }
    buffer->size += size;
    return buffer->bytes + buffer->size - size;
}

/* Room for the payload, or NULL. */
static void *hold(enum record_type type, size_t size)
{
    struct record_header *header = (struct record_header *)extend(&records, sizeof *header + size);
    if (header)
        *header = (struct record_header){type, size, 0};
    return header ? header + 1 : NULL;
}

static void append(bool holds, enum record_type type, const void *payload, size_t size)
{
    void *room = holds ? hold(type, size) : NULL;
    if (room)
        memcpy(room, payload, size);
    else if (!holds)
        journal_append(&journal, type, payload, size);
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

void held_drop(struct record_gap gap)
{
    dropped = (struct record_gap){dropped.operations + gap.operations, gap.period};
    latest.dropped += command_count - latest.after;
    object_count = objects_before_batch;
    begin_batch();
}

static struct record_argument spell_out(struct brief_argument brief)
{
    uint64_t word = brief.word;
    if (brief.kind == RECORDED_SAMPLER)
        return (struct record_argument){brief.kind, {word & 1, (uint32_t)word >> 1, word >> 32}};
    if (brief.kind == RECORDED_BYTES)
        word = journal_add_blob(
            &journal,
            (struct bytes){brief.size > sizeof word ? scalars.bytes + word : (uint8_t *)&word, brief.size});
    return (struct record_argument){brief.kind, {word}};
}

static void write_command(const struct record_command *record, size_t size)
{
    static struct buffer whole;
    size_t start = sizeof *record + record->wait_count * sizeof(uint64_t),
           count = (size - start) / sizeof(struct brief_argument);
    whole.size = 0;
    if (!extend(&whole, start + count * sizeof(struct record_argument)))
        return;
    memcpy(whole.bytes, record, start);
    const struct brief_argument *briefs = (const struct brief_argument *)((const uint8_t *)record + start);
    for (size_t i = 0; i < count; i++)
        ((struct record_argument *)(whole.bytes + start))[i] = spell_out(briefs[i]);
    journal_append(&journal, RECORD_COMMAND, whole.bytes, whole.size);
}

/* It is held with the type RECORD_BLOB, which no other held record has. */
struct small_data {
    uint64_t command, size;
    uint8_t bytes[SMALL_TRANSFER_SIZE];
};

static void write_small_data(const struct small_data *data)
{
    struct record_data record = {data->command,
                                 .blob = journal_add_blob(&journal, (struct bytes){data->bytes, data->size})};
    RECORD(RECORD_DATA, record);
}

static void write_records(void)
{
    for (size_t at = 0; at < records.size;) {
        const struct record_header *header = (const struct record_header *)(records.bytes + at);
        if (header->type == RECORD_COMMAND)
            write_command((const struct record_command *)(header + 1), header->size);
        else if (header->type == RECORD_BLOB)
            write_small_data((const struct small_data *)(header + 1));
        else
            journal_append(&journal, header->type, header + 1, header->size);
        at += sizeof *header + header->size;
    }
    records.size = scalars.size = 0;
}

void held_release(void)
{
    if (!is_holding_back)
        return;
    is_holding_back = false;
    if (RECORDER_APPEND(released_batches))
        LAST(released_batches) = batch;
    RECORD(RECORD_GAP, dropped);
    dropped = (struct record_gap){0};
    write_records();
}

struct record_command *begin_command(size_t wait_count, size_t argument_count)
{
    return hold(RECORD_COMMAND, sizeof(struct record_command) + wait_count * sizeof(uint64_t) +
                                    argument_count * sizeof(struct brief_argument));
}

uint64_t hold_scalar(struct bytes value)
{
    uint8_t *copy = extend(&scalars, value.size);
    if (copy)
        memcpy(copy, value.data, value.size);
    return scalars.size - value.size;
}

uint64_t end_command(void)
{
    if (!is_holding_back && !recorder_is_over())
        write_records();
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

void append_in_turn(enum record_type type, const void *payload, size_t size)
{
    append(is_holding_back, type, payload, size);
}

void append_small_data(uint64_t serial, struct bytes bytes)
{
    struct small_data data = {command_id(serial), .size = bytes.size};
    memcpy(data.bytes, bytes.data, bytes.size);
    if (command_is_in_journal(serial))
        write_small_data(&data);
    else if (data.command)
        append(true, RECORD_BLOB, &data, sizeof data);
}

struct declaration append_memory(const struct record_memory *record)
{
    append_in_turn(RECORD_MEMORY, record, sizeof *record);
    return (struct declaration){++object_count, is_holding_back ? batch : 0};
}

bool declaration_holds(struct declaration *declaration)
{
    for (size_t i = released_batches.count; declaration->batch && i-- > 0;)
        declaration->batch = released_batches.items[i] == declaration->batch ? 0 : declaration->batch;
    return declaration->batch == 0 || (is_holding_back && declaration->batch == batch);
}
