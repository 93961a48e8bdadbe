/* Once the distiller has enough frames, the app is compared with them for as long as it runs. What repeats
 * them stays out of the journal, and a difference has the app recorded again. All of this needs the
 * recorder's lock. */
#pragma once

#include "capture/claim/claim.h"
#include "capture/state/handles.h"

/* What the host had in some memory. */
struct host_bytes {
    uint64_t blob;
    uint64_t words[DATA_WORDS];
    uint8_t small_size; /* unless it is 0, the words have all the bytes */
    bool is_stand_in;   /* the bytes were not kept, and the blob has an earlier frame's */
};

/* Room for the next step, or NULL if memory ran out. */
struct step *watch_begin_step(size_t word_count);
/* Comes before the command's record, and after it watch_name_step. */
void watch_step(struct step *step);
void watch_name_step(uint64_t serial);

/* For a transfer's bytes. Both give NULL unless the app is being compared. A step that is peeked at is not
 * taken. */
struct expectation *watch_expectation(uint64_t serial);
struct expectation *watch_peek(const struct step *step);

/* Which data words the claim needs of the transfer. */
struct data_needs {
    bool digest, change, part;
};
struct data_needs watch_needs(const struct expectation *transfer);
/* Whether later uploads must be compared with the bytes of reads, or with those of uploads. */
bool watch_wants_bytes(bool of_reads);
/* False, and the app is recorded again, if the bytes break the claim. */
bool watch_takes(struct expectation *transfer, const uint64_t *words);
/* Adds a transfer's bytes to its step, for a later claim to be learned from. */
void watch_note_bytes(uint64_t serial, const struct host_bytes *bytes);
