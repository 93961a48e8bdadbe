#include "capture/state/held.h"
#include "capture/state/in_flight.h"
#include "capture/state/recording.h"

#include <stdlib.h>
#include <string.h>

/* A model copies on the device what the app reads and uploads again. Where that is a part of the read, or is
 * pieced together, the digests do not tell, so the latest reads and uploads are kept. */
enum { KEPT = 4, LARGEST_KEPT_UPLOAD = 16 << 20, SHORTEST_PIECE = 16 };
static struct bytes kept[2 * KEPT]; /* reads, then uploads */
static bool follows_a_read;

static void keep_copy(struct bytes copy, bool is_read)
{
    struct bytes *own = is_read ? kept : kept + KEPT;
    free((void *)own[KEPT - 1].data);
    memmove(own + 1, own, (KEPT - 1) * sizeof *own);
    own[0] = copy;
    follows_a_read |= is_read;
}

/* How far the bytes go on in any that are kept. */
static size_t measure_piece(struct bytes rest)
{
    enum { PLACES_TRIED = 64 };
    size_t longest = 0, needle = min_size(rest.size, SHORTEST_PIECE);
    for (const struct bytes *other = kept; other < kept + COUNT_OF(kept); other++) {
        const uint8_t *at = other->data, *end = at + other->size;
        for (size_t tried = 0; at && longest < rest.size && tried < PLACES_TRIED &&
                               (at = memmem(at, (size_t)(end - at), rest.data, needle));
             tried++, at++) {
            size_t size = needle;
            while (size < rest.size && at + size < end && at[size] == rest.data[size])
                size++;
            longest = max_size(longest, size < rest.size ? size - size % sizeof(uint32_t) : size);
        }
    }
    return longest;
}

static uint64_t find_part(struct bytes upload)
{
    enum { MOST_PIECES = 512 };
    for (const struct bytes *read = kept; read < kept + KEPT; read++) {
        const uint8_t *found =
            read->size > upload.size ? memmem(read->data, read->size, upload.data, upload.size) : NULL;
        if (found)
            return hash_number(read->size, (uint64_t)(found - read->data));
    }
    size_t pieces = 0;
    for (size_t size;
         follows_a_read && upload.size && pieces < MOST_PIECES && (size = measure_piece(upload)) > 0;
         pieces++)
        upload = (struct bytes){upload.data + size, upload.size - size};
    return upload.size == 0 && pieces > 1 ? PIECED_TOGETHER : NO_PART;
}

static void set_words(struct host_bytes *taken, uint64_t digest, struct bytes bytes, const struct look *look,
                      bool wants_part)
{
    uint64_t before = look->previous ? look->previous->words[DATA_DIGEST] : 0;
    taken->words[DATA_DIGEST] = digest;
    taken->words[DATA_CHANGE] = !before || !digest ? 0 : before == digest ? UNCHANGED : CHANGED;
    taken->words[DATA_PART] = wants_part && !look->is_read ? find_part(bytes) : 0;
    taken->small_size = bytes.size <= SMALL_TRANSFER_SIZE ? (uint8_t)bytes.size : 0;
    for (size_t at = 0; at < taken->small_size; at += sizeof(uint32_t))
        taken->words[DATA_NUMBERS + at / sizeof(uint32_t)] =
            NUMBER_MARK | number_in(bytes.data + at, min_size(bytes.size - at, sizeof(uint32_t)));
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
    if (copy.data && (look->is_read ? look->is_asked_for : copy.size <= LARGEST_KEPT_UPLOAD))
        keep_copy(copy, look->is_read);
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
    bool keeps = (look->is_asked_for || !look->is_read) && watch_wants_bytes(look->is_read);
    if (look->root && look->is_read)
        needs.digest |= look->root->changes_matter != CHANGES_DO_NOT_MATTER;
    else if (look->root && look->root->changes_matter != CHANGES_MATTER)
        look->root->changes_matter = needs.change ? CHANGES_MATTER : CHANGES_DO_NOT_MATTER;
    struct bytes bytes = keeps ? (struct bytes){0} : host_in_place(&look->memory), copy = {0};
    if (!bytes.data && (needs.digest || needs.part || keeps))
        bytes = copy = host_pack(&look->memory);
    set_words(taken, needs.digest && bytes.data ? digest_of(bytes).low : 0, bytes, look,
              needs.part && bytes.data);
    if (keeps)
        keep_copy(copy, look->is_read);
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
    uint32_t numbers[DATA_WORDS - DATA_NUMBERS];
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        numbers[i] = (uint32_t)bytes->words[DATA_NUMBERS + i];
    if (bytes->is_stand_in && bytes->small_size && !previous)
        append_small_data(serial, (struct bytes){(const uint8_t *)numbers, bytes->small_size});
    else if (bytes->blob)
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
        recorder_refuse("a larger THNEED_FRAMES, so that the change is recorded",
                        "an upload with other bytes than before, which came after its frame had ended");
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
