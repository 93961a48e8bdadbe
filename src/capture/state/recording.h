/* The life of a recording, and the one lock around everything that the shim knows. The lock is never held
 * across a call to the driver, which may hold locks of its own while it runs a callback that needs ours. What
 * does input or output under it must be UNCANCELLABLE. */
#pragma once

#include "capture/claim/claim.h"
#include "serialize/journal/journal.h"
#include "serialize/journal/output_stamp.h"

#include <CL/cl_icd.h>
#include <limits.h>

/* Starts the recording if need be. False, with no lock taken, once it is over. */
bool recorder_enter(void);
/* For cleaning up. False only in a forked child. */
bool recorder_enter_even_if_over(void);
void recorder_leave(void);
bool recorder_is_over(void);
/* Makes what was recorded survive a crash, and stops if the distiller wants no more. */
void recorder_checkpoint(void);
/* Without the lock. */
bool recorder_needs_checkpoint(void);
/* Ends the recording over something that it cannot hold. The advice follows "Try". Takes the lock itself. */
void recorder_refuse(const char *advice, const char *format, ...) PRINTF_LIKE(2);
#define AVOID_FEATURE "a setting or a build of the app that does without it"
#define AVOID_IMPORT "having the app upload those bytes, or import a plain dma-buf"
#define AVOID_POINTERS "having the app use buffers, or pass each allocation as an argument of its own"
#define START_EARLIER                                                                                        \
    "starting the app with the shim in place, and with THNEED_LAYER=0 if it has layers of its own"
#define WAIT_FIRST "having the app wait for the earlier transfer first"
#define MEND_FAILURE "finding out why that fails without the capture, too"
/* Ends the recording if the pointer is NULL. With or without the lock. */
void *recorder_check(void *allocated);
/* Likewise, for another failure. */
void recorder_fail(const char *format, ...) PRINTF_LIKE(1);

/* With the lock held: */

extern struct journal_writer journal;
extern bool is_holding_back; /* see held.h */

#define RECORD(type, ...) journal_append(&journal, type, &(__VA_ARGS__), sizeof(__VA_ARGS__))
uint64_t record_text(const char *text);

#define RECORDER_APPEND(list) ((__typeof__((list).items))recorder_check(APPEND(&journal.arena, list)))
#define RECORDER_NEW(type, count) ((type *)recorder_check(NEW(&journal.arena, type, count)))

/* What lies below the shim: the next layer, the loader or the vendor's library. */
extern cl_icd_dispatch driver;
/* Its file, where no loader's layer leads to it. A vendor's may have any name, such as libGLES_mali.so. */
extern const char *driver_library;

/* A call of the shim's own, without the recorder's lock. If it fails, the recording ends with what it has.
 * Once the recording is over the call is not made, and gives false too. */
#define ASK(function, ...) (!recorder_is_over() && driver_succeeded(driver.function(__VA_ARGS__), #function))
bool driver_succeeded(cl_int code, const char *function);

/* What the shim takes from the environment, and what it puts there. */
struct settings {
    bool passive; /* forward only: this is one of our own processes */
    bool use_layer;
    bool is_first_process; /* of those that share this capture */
    int error;             /* an errno value, if the capture cannot be set up */
    const char *driver_path;
    char shim_path[PATH_MAX];
    char output[PATH_MAX];
    struct output_stamp stamp; /* of the output, when the first process began */
};

const struct settings *settings(void);
/* Whether any process has written the output since this capture began. */
bool output_has_changed(void);

/* The shim's end of the distiller, which runs as a process of its own. */

/* Says why on stderr, if it fails. */
bool distiller_start(const char *journal_path);
/* Of several apps with one output path, the first to call this gets it. */
void distiller_claim_output(void);
/* Reads its messages, and never blocks. Also true once the distiller is gone. */
bool distiller_wants_no_more(void);
/* True once for each time that it has asked for the app to be compared with these frames. */
bool distiller_take_window(struct frame_window *window);
void distiller_tell_watching(void);
void distiller_tell_difference(void);
/* Tells it that the journal is complete, and how it ended. */
void distiller_notify_end(enum ending ending);
void distiller_wait(void);
/* In a forked child, whose copy of the connection would keep the distiller waiting. */
void distiller_disconnect(void);
