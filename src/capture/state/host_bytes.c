#include "capture/state/held.h"
#include "capture/state/in_flight.h"
#include "capture/state/recording.h"

#include <stdlib.h>
#include <string.h>

/* A model copies on the device what the app reads and uploads again. Where that is a part of the read, the
 * digests do not tell, so the latest reads are kept. */
enum { KEPT_READS = 4 };
static struct bytes kept_reads[KEPT_READS];

static void keep_read(struct bytes copy)
{
    free((void *)kept_reads[KEPT_READS - 1].data);
    memmove(&kept_reads[1], kept_reads, sizeof kept_reads - sizeof *kept_reads);
    kept_reads[0] = copy;
}

static uint64_t find_part(struct bytes upload)
{
    for (const struct bytes *read = kept_reads; read < kept_reads + KEPT_READS; read++) {
        const uint8_t *found =
            read->size > upload.size ? memmem(read->data, read->size, upload.data, upload.size) : NULL;
        if (found)
            return hash_number(read->size, (uint64_t)(found - read->data));
    }
    return NO_PART;
}

static void set_words(struct host_bytes *taken, uint64_t digest, struct bytes bytes, const struct look *look,
                      bool wants_part)
{
    uint64_t before = look->previous ? look->previous->words[DATA_DIGEST] : 0;
    taken->words[DATA_DIGEST] = digest;
    taken->words[DATA_CHANGE] = !before || !digest ? 0 : before == digest ? UNCHANGED : CHANGED;
    taken->words[DATA_PART] = wants_part && !look->is_read ? find_part(bytes) : 0;
}

/* Always through a copy: the checksum must hold even if another thread writes to the memory meanwhile. */
static struct host_bytes keep(const struct look *look, struct expectation *expected)
{
    struct host_bytes taken = {0};
    struct bytes bytes = look->stands_still ? host_in_place(&look->memory) : (struct bytes){0};
    struct bytes copy = bytes.data ? (struct bytes){0} : host_pack(&look->memory);
    bytes = bytes.data ? bytes : copy;
    taken.blob = bytes.data ? journal_add_blob(&journal, bytes) : 0;
    if (taken.blob)
        set_words(&taken, journal.blobs.items[taken.blob - 1].low, bytes, look, true);
    if (look->is_read && look->is_asked_for && copy.data)
        keep_read(copy);
    else
        free((void *)copy.data);
    if (expected)
        watch_takes(expected, taken.words);
    return taken;
}

/* Looks at no more than the claim needs. False if the bytes break it. */
static bool compare(const struct look *look, struct expectation *expected, struct host_bytes *taken)
{
    struct data_needs needs = watch_needs(expected);
    bool keeps_read = look->is_read && look->is_asked_for && watch_wants_parts();
    if (look->root && look->is_read)
        needs.digest |= look->root->changes_matter != CHANGES_DO_NOT_MATTER;
    else if (look->root && look->root->changes_matter != CHANGES_MATTER)
        look->root->changes_matter = needs.change ? CHANGES_MATTER : CHANGES_DO_NOT_MATTER;
    struct bytes bytes = keeps_read ? (struct bytes){0} : host_in_place(&look->memory), copy = {0};
    if (!bytes.data && (needs.digest || needs.part || keeps_read))
        bytes = copy = host_pack(&look->memory);
    set_words(taken, needs.digest && bytes.data ? digest_of(bytes).low : 0, bytes, look,
              needs.part && bytes.data);
    if (keeps_read)
        keep_read(copy);
    else
        free((void *)copy.data);
    taken->blob = expected->blob;
    taken->is_stand_in = taken->words[DATA_DIGEST] != expected->blob_digest;
    return watch_takes(expected, taken->words);
}

struct host_bytes look_at_host(const struct look *look, struct expectation *expected)
{
    struct host_bytes taken = {0};
    /* What ended the recording may be that this is not memory as we know it. */
    if (recorder_is_over())
        return taken;
    if (!expected || !is_holding_back)
        return keep(look, expected);
    return compare(look, expected, &taken) ? taken : keep(look, NULL);
}

void record_bytes(uint64_t serial, const struct host_bytes *bytes, const struct host_bytes *previous)
{
    uint64_t before = !previous ? 0 : bytes->words[DATA_CHANGE] == UNCHANGED ? bytes->blob : previous->blob;
    struct record_data record = {command_id(serial), bytes->blob, before};
    watch_note_bytes(serial, bytes);
    if (bytes->blob)
        append_about(serial, bytes->is_stand_in ? RECORD_STAND_IN : RECORD_DATA, &record, sizeof record);
}

struct host_bytes take_bytes(uint64_t serial, const struct look *look)
{
    struct expectation *expected = watch_expectation(serial);
    if (!expected && !command_id(serial))
        return look->previous ? (struct host_bytes){look->previous->blob, .is_stand_in = true}
                              : (struct host_bytes){0};
    bool was_holding_back = is_holding_back;
    struct host_bytes taken = command_is_in_journal(serial) && !recorder_is_over()
                                  ? keep(look, expected)
                                  : look_at_host(look, expected);
    if (was_holding_back && !is_holding_back && !command_id(serial))
        recorder_refuse("an upload with other bytes than before, which came after its frame had ended");
    record_bytes(serial, &taken, look->previous);
    return taken;
}

void renew_digest(const struct host_memory *memory, struct host_bytes *known)
{
    if (!is_holding_back) {
        *known = look_at_host(&(struct look){.memory = *memory}, NULL);
        return;
    }
    struct bytes bytes = host_in_place(memory), copy = bytes.data ? (struct bytes){0} : host_pack(memory);
    known->words[DATA_DIGEST] = digest_of(bytes.data ? bytes : copy).low;
    known->is_stand_in = true;
    free((void *)copy.data);
}
