/* Small OpenCL apps that know nothing of the capture. Each stands for a way in which frameworks use a driver.
 */
#pragma once

#include "base/arena.h"

enum {
    APP_SIDE = 128,
    APP_FRAME_SIZE = APP_SIDE * APP_SIDE * 4, /* in and out */
    EXIT_APP_UNSUITED = 77                    /* the device lacks what it needs */
};

struct app_state;

struct built_in_app {
    const char *name, *covers;
    void (*set_up)(struct app_state *);
    void (*run_frame)(struct app_state *, const void *in, void *out);
};

/* Ends in one without a name. */
extern const struct built_in_app built_in_apps[];

/* From the frames on standard input to those on standard output. Then it prints APP_TIME and the milliseconds
 * of its median frame on standard error, and APP_WAY_IN if the shim is there. A failed call ends the process.
 */
THNEED_CHECKED thneed_status app_run(struct arena *arena, const struct built_in_app *app, const char *device,
                                     FILE *out);

#define APP_TIME "median frame in ms: "
#define APP_WAY_IN "the shim gets in "
