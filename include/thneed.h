/* libthneed runs captured OpenCL models without the app that they came from.
 *
 *     thneed_model_load("model.thneed", &model);
 *     thneed_session_create(model, NULL, &session);
 *     thneed_session_set_input(session, "input0", pixels, sizeof pixels);
 *     thneed_session_set_output(session, "output0", scores, sizeof scores);
 *     while (next_picture(pixels))
 *         thneed_session_run(session);
 *
 * The library never prints, exits or aborts. A model holds kernels that will run: trust it as you would a
 * program. */
#ifndef THNEED_H
#define THNEED_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define THNEED_VERSION "0.1.0"
#define THNEED_API __attribute__((visibility("default")))
#define THNEED_CHECKED __attribute__((warn_unused_result))

/* Errors */

typedef enum thneed_status {
    THNEED_OK = 0,
    THNEED_ERROR_USAGE,       /* a wrong argument, or a call out of turn */
    THNEED_ERROR_IO,          /* a file cannot be read or written */
    THNEED_ERROR_FORMAT,      /* not a model, or a damaged one */
    THNEED_ERROR_UNSUPPORTED, /* a sound model that this device or this version cannot run */
    THNEED_ERROR_MEMORY,      /* the host or the device is out of memory */
    THNEED_ERROR_DEVICE       /* any other OpenCL failure */
} thneed_status;

/* One line on the calling thread's latest failure, valid until its next call to the library. */
THNEED_API const char *thneed_last_error(void);

/* Models: immutable, and safe to share between threads */

typedef struct thneed_model thneed_model;

typedef enum thneed_type {
    THNEED_TYPE_UNKNOWN = 0,
    THNEED_TYPE_INT8,
    THNEED_TYPE_UINT8,
    THNEED_TYPE_INT16,
    THNEED_TYPE_UINT16,
    THNEED_TYPE_INT32,
    THNEED_TYPE_UINT32,
    THNEED_TYPE_INT64,
    THNEED_TYPE_UINT64,
    THNEED_TYPE_FLOAT16,
    THNEED_TYPE_FLOAT32,
    THNEED_TYPE_FLOAT64
} thneed_type;

/* An input or an output. The model owns it, and later versions may add fields at its end. */
typedef struct thneed_port {
    const char *name;
    size_t size; /* bytes in each frame, tightly packed */
    thneed_type type;
    size_t rank; /* 0 when the shape is unknown */
    const size_t *shape;
    size_t stage; /* the first stage that needs this input, or the one that produces this output */
    bool
        optional; /* an input that defaults to its recorded bytes, or an output that the app only passed on */
    bool fed_back; /* an input that the app took from the previous frame's output: see close_loops */
} thneed_port;

/* Maps the file and checks all of it. Needs no OpenCL device. */
THNEED_API THNEED_CHECKED thneed_status thneed_model_load(const char *path, thneed_model **model);
/* Destroy its sessions first. Takes NULL. */
THNEED_API void thneed_model_destroy(thneed_model *model);

/* Ports in the app's order; NULL past the last. */
THNEED_API const thneed_port *thneed_model_input(const thneed_model *model, size_t index);
THNEED_API const thneed_port *thneed_model_output(const thneed_model *model, size_t index);
/* 1, unless the app's CPU code computed in the middle of a frame: each such host step starts a stage. */
THNEED_API size_t thneed_model_stage_count(const thneed_model *model);
/* Says where the host step before this stage lies, by launch number and kernel name. NULL for stage 0 and
 * past the last. The text is valid until the thread's next call to this function. */
THNEED_API const char *thneed_model_host_step(const thneed_model *model, size_t stage);
/* What the capture warned of, such as kernels that are not deterministic; NULL past the last. */
THNEED_API const char *thneed_model_warning(const thneed_model *model, size_t index);

/* "float32" and 4, for instance. An unknown type is "unknown", of size 1. */
THNEED_API const char *thneed_type_name(thneed_type type);
THNEED_API size_t thneed_type_size(thneed_type type);

/* Sessions: a model on a device, with its own state. One thread at a time may use a session. */

typedef struct thneed_session thneed_session;

typedef void thneed_log_callback(void *user_data, const char *message);

/* Zero is the default of every field but the first. */
typedef struct thneed_session_options {
    size_t struct_size; /* sizeof(thneed_session_options) */
    /* A device's number, counted across platforms from 0, or a part of its own or its platform's name.
     * By default: one that the model has binaries for, else the first. */
    const char *device;
    bool close_loops;         /* take each fed_back input from the previous frame's output */
    thneed_log_callback *log; /* told of slow paths, such as a rebuild from source */
    void *log_data;
} thneed_session_options;

/* options may be NULL. */
THNEED_API THNEED_CHECKED thneed_status thneed_session_create(const thneed_model *model,
                                                              const thneed_session_options *options,
                                                              thneed_session **session);
/* Takes NULL. */
THNEED_API void thneed_session_destroy(thneed_session *session);

/* Points a port at the caller's memory, which each later run reads or writes; size must be the port's.
 * NULL undoes it: an optional input returns to its default, and an output is no longer read back. */
THNEED_API THNEED_CHECKED thneed_status thneed_session_set_input(thneed_session *session, const char *name,
                                                                 const void *data, size_t size);
THNEED_API THNEED_CHECKED thneed_status thneed_session_set_output(thneed_session *session, const char *name,
                                                                  void *data, size_t size);

/* Runs one frame and waits for it. Refuses a model with host steps. */
THNEED_API THNEED_CHECKED thneed_status thneed_session_run(thneed_session *session);
/* Runs one stage and waits for it. Stages run in order, from 0; between two, compute the next one's inputs
 * from the outputs so far. */
THNEED_API THNEED_CHECKED thneed_status thneed_session_run_stage(thneed_session *session, size_t stage);
/* Returns to the state before the first frame, also after a failed run. Ports stay set. */
THNEED_API THNEED_CHECKED thneed_status thneed_session_reset(thneed_session *session);

#ifdef __cplusplus
}
#endif

#endif
