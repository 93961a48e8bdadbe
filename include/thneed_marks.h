/* For an app that wants to help its capture: it says where its frames are, and what its data is called.
 *
 *     thneed_begin_frame("detector");
 *     thneed_mark_input("image", pixels, sizeof pixels, THNEED_TYPE_UINT8, 3, (size_t[]){480, 640, 3});
 *     run_the_net(pixels, boxes);
 *     thneed_mark_output("boxes", boxes, sizeof boxes, THNEED_TYPE_FLOAT32, 0, NULL);
 *     thneed_end_frame();
 *
 * Nothing of thneed's is linked, and without the capture each call only looks at one environment variable.
 * Before glibc 2.34, link with -ldl. A model is checked against the app all the same. */
#ifndef THNEED_MARKS_H
#define THNEED_MARKS_H

#include "thneed.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* How the functions below reach the capture. */
typedef enum thneed_mark_kind {
    THNEED_MARK_BEGIN,
    THNEED_MARK_END,
    THNEED_MARK_INPUT,
    THNEED_MARK_OUTPUT
} thneed_mark_kind;
typedef void thneed_marker(thneed_mark_kind kind, const char *name, const void *data, size_t size,
                           thneed_type type, size_t rank, const size_t *shape);

static inline void thneed_send_mark(thneed_mark_kind kind, const char *name, const void *data, size_t size,
                                    thneed_type type, size_t rank, const size_t *shape)
{
    const char *path = getenv("THNEED_SHIM");
    void *shim = path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *address = shim ? dlsym(shim, "thneed_capture_mark") : NULL;
    thneed_marker *mark;
    memcpy(&mark, &address, sizeof mark);
    if (address)
        mark(kind, name, data, size, type, rank, shape);
    if (shim)
        dlclose(shim);
}

/* What this thread enqueues from now on is one frame, and so is what threads without marks of their own do.
 * Frames with different names become different entry points. The name may be NULL. */
static inline void thneed_begin_frame(const char *name)
{
    thneed_send_mark(THNEED_MARK_BEGIN, name, NULL, 0, THNEED_TYPE_UNKNOWN, 0, NULL);
}

/* After the frame's results have been read. */
static inline void thneed_end_frame(void)
{
    thneed_send_mark(THNEED_MARK_END, NULL, NULL, 0, THNEED_TYPE_UNKNOWN, 0, NULL);
}

/* Names the input that gets exactly these bytes next, as an upload or as a kernel's scalar. With an unknown
 * type or a rank of 0, the capture finds those by itself. */
static inline void thneed_mark_input(const char *name, const void *data, size_t size, thneed_type type,
                                     size_t rank, const size_t *shape)
{
    thneed_send_mark(THNEED_MARK_INPUT, name, data, size, type, rank, shape);
}

/* Likewise, the output that has just given these bytes. */
static inline void thneed_mark_output(const char *name, const void *data, size_t size, thneed_type type,
                                      size_t rank, const size_t *shape)
{
    thneed_send_mark(THNEED_MARK_OUTPUT, name, data, size, type, rank, shape);
}

#endif
