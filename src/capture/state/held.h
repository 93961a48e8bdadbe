/* While the app is only watched, its records are held back, and dropped whenever it has repeated whole
 * frames. At a difference the held ones go into the journal, which then reads as if the dropped frames had
 * never run. All of this needs the recorder's lock. */
#pragma once

#include "serialize/journal/journal.h"

void held_start(void);
/* What is held has so many launches, copies and fills, and that period. */
void held_drop(struct record_gap gap);
/* Puts what is held into the journal, and stops holding. */
void held_release(void);

/* A command has a serial number for good, and an id only as long as its record is not dropped. */

/* Most commands are dropped unread, so their arguments take their form in the journal only on the way there.
 */
struct brief_argument {
    uint32_t kind, size;
    uint64_t word; /* as in struct kernel_argument, or an object's id, or what hold_scalar gave */
};

static inline uint64_t pack_sampler(uint32_t normalized, uint32_t addressing, uint32_t filter)
{
    return (normalized != 0) | (uint64_t)addressing << 1 | (uint64_t)filter << 32;
}

/* Room for a command's record, its waits and its brief arguments, or NULL if memory ran out. No other record
 * may come before end_command, which gives the serial number. */
struct record_command *begin_command(size_t wait_count, size_t argument_count);
/* For one that is longer than a word. */
uint64_t hold_scalar(struct bytes value);
uint64_t end_command(void);
/* 0 if its record was dropped. */
uint64_t command_id(uint64_t serial);
bool command_is_in_journal(uint64_t serial);
/* A record that tells more about a command goes where that is. */
void append_about(uint64_t serial, enum record_type type, const void *payload, size_t size);

/* One that goes wherever the commands around it do. */
void append_in_turn(enum record_type type, const void *payload, size_t size);

/* For a small transfer's bytes, which become a blob only if they reach the journal. */
void append_small_data(uint64_t serial, struct bytes bytes);

/* Where an object's record is. */
struct declaration {
    uint64_t id, batch; /* the latter is 0 in the journal */
};

struct declaration append_memory(const struct record_memory *record);
bool declaration_holds(struct declaration *declaration);
