/* The life of a recording, and the one lock around everything that the shim knows. The lock is never held
 * across a call to the driver, which may hold locks of its own while it runs a callback that needs ours. */
#pragma once

#include "serialize/journal/journal.h"

/* Starts the recording if need be. False, with no lock taken, once it is over. */
bool recorder_enter(void);
/* For cleaning up. False only in a forked child. */
bool recorder_enter_even_if_over(void);
void recorder_leave(void);
bool recorder_is_over(void);
/* Makes what was recorded survive a crash, and stops if the distiller has seen enough. */
void recorder_checkpoint(void);
/* Ends the recording over something that it cannot hold. Takes the lock itself. */
void recorder_refuse(const char *format, ...) PRINTF_LIKE(1);
/* Ends the recording if the pointer is NULL. With or without the lock. */
void *recorder_check(void *allocated);
/* Likewise, for another failure. */
void recorder_fail(const char *format, ...) PRINTF_LIKE(1);

/* With the lock held: */

extern struct journal_writer journal;

#define RECORD(type, ...) journal_append(&journal, type, &(__VA_ARGS__), sizeof(__VA_ARGS__))
uint64_t record_text(const char *text);

#define RECORDER_APPEND(list) ((__typeof__((list).items))recorder_check(APPEND(&journal.arena, list)))
#define RECORDER_NEW(type, count) ((type *)recorder_check(NEW(&journal.arena, type, count)))
