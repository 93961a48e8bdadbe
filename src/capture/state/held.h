/* While the app is only watched, its records are held back, and dropped whenever it has repeated whole
 * frames. At a difference the held ones go into the journal, which then reads as if the dropped frames had
 * never run. All of this needs the recorder's lock. */
#pragma once

#include "serialize/journal/journal.h"

void held_start(void);
/* What is held has so many launches, copies and fills. */
void held_drop(uint64_t operations);
/* Puts what is held into the journal, and stops holding. */
void held_release(void);

/* A command has a serial number for good, and an id only as long as its record is not dropped. */

/* The size includes what follows the record. Gives the serial number. */
uint64_t append_command(const struct record_command *record, size_t size);
/* 0 if its record was dropped. */
uint64_t command_id(uint64_t serial);
bool command_is_in_journal(uint64_t serial);
/* A record that tells more about a command goes where that is. */
void append_about(uint64_t serial, enum record_type type, const void *payload, size_t size);
/* A scalar's value for a launch's record. */
struct record_argument scalar_argument(struct bytes value);

/* Where an object's record is. */
struct declaration {
    uint64_t id, batch; /* the latter is 0 in the journal */
};

struct declaration append_memory(const struct record_memory *record);
bool declaration_holds(struct declaration *declaration);
