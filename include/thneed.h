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

/* OpenCL's handles, so that this header needs none of OpenCL's. */
struct _cl_context;
struct _cl_device_id;
struct _cl_command_queue;
struct _cl_mem;
struct _cl_event;

/* Frees what the library has handed over: reports and saved states. Takes NULL. */
THNEED_API void thneed_free(void *memory);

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
/* After a session's THNEED_ERROR_MEMORY, the memory report as text, valid until the thread's next such
 * failure. NULL if there was none, or no memory even for that. */
THNEED_API const char *thneed_last_memory_report(void);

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
    size_t stage;    /* the first stage that needs this input, or the one that produces this output */
    bool optional;   /* an input that defaults to its recorded bytes, or an output the app only passed on */
    bool fed_back;   /* an input that the app took from the previous frame's output: see close_loops */
    bool prompted;   /* a fed_back input whose first values come from the caller, as a language model's tokens
                        do */
    bool has_length; /* an output that may have fewer bytes than size: see thneed_session_output_length */
    const char *alias; /* the name that it had first, such as "input0", which still works; else NULL */
} thneed_port;

/* Reads the file into memory and checks all of it, so nothing done to the file afterwards matters. Needs no
 * OpenCL device. */
THNEED_API THNEED_CHECKED thneed_status thneed_model_load(const char *path, thneed_model **model);
/* The same. */
THNEED_API THNEED_CHECKED thneed_status thneed_model_load_copy(const char *path, thneed_model **model);
/* Likewise, from a copy of the bytes, so the caller may free them. */
THNEED_API THNEED_CHECKED thneed_status thneed_model_load_memory(const void *data, size_t size,
                                                                 thneed_model **model);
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
/* The names of the entry points, if the app had several kinds of work, such as two nets or a reset. NULL past
 * the last. A frame runs some of them, in this order. */
THNEED_API const char *thneed_model_entry(const thneed_model *model, size_t index);
/* What the capture warned of, such as kernels that are not deterministic; NULL past the last. */
THNEED_API const char *thneed_model_warning(const thneed_model *model, size_t index);

/* "float32" and 4, for instance. An unknown type is "unknown", of size 1. */
THNEED_API const char *thneed_type_name(thneed_type type);
THNEED_API size_t thneed_type_size(thneed_type type);

/* Sessions: a model on a device, with its own state.
 *
 * Sessions run in parallel threads, but each in one at a time: a call to a session that is already in a call,
 * from another thread or from its own observer, fails with THNEED_ERROR_USAGE. A model's sessions on one
 * context share its programs and weights. Those that are given no context share one for each device. */

typedef struct thneed_session thneed_session;

/* It must not create, reset or destroy a session. */
typedef void thneed_log_callback(void *user_data, const char *message);

/* Zero is the default of every field but the first. */
typedef struct thneed_session_options {
    size_t struct_size; /* sizeof(thneed_session_options) */
    /* A device's number, counted across platforms from 0, or a part of its own or its platform's name.
     * "native" is the model's machine code, without OpenCL. By default: that, if it suits this CPU and no
     * OpenCL object is given; else a device that the model has binaries for; else the first. */
    const char *device;
    bool close_loops;         /* take each fed_back input from the previous frame's output */
    thneed_log_callback *log; /* told of slow paths, such as a rebuild from source */
    void *log_data;

    /* To work inside the caller's OpenCL objects, which the session retains. A queue implies the other two,
     * and a context its first device. */
    struct _cl_command_queue *queue;
    struct _cl_context *context;
    struct _cl_device_id *device_id;

    /* Weights that the app did not create as read-only could be written by a kernel on some rare input. So
     * they are shared copy-on-write where the device uses host memory, and copied elsewhere. This shares them
     * outright. */
    bool trust_weights;

    /* When memory runs out, the memory report goes to a time-stamped file: in this folder, else in
     * $THNEED_DUMP_DIR, else in $TMPDIR or /tmp. no_dump or THNEED_DUMP=0 switches that off. */
    const char *dump_folder;
    bool no_dump;

    /* For machine code: the caller's thread and those of the session. By default, the cores that the process
     * may use. */
    size_t threads;
} thneed_session_options;

/* options may be NULL. What the device lacks for this model is named here, not at the first run. */
THNEED_API THNEED_CHECKED thneed_status thneed_session_create(const thneed_model *model,
                                                              const thneed_session_options *options,
                                                              thneed_session **session);
/* Waits for its frames. Takes NULL. From the session's own observer, it does nothing. */
THNEED_API void thneed_session_destroy(thneed_session *session);

/* Borrowed from the session: for making buffers to bind, and for enqueueing work around its frames. */
THNEED_API struct _cl_context *thneed_session_context(const thneed_session *session);
THNEED_API struct _cl_command_queue *thneed_session_queue(const thneed_session *session);

/* Ports. Each is given either host memory or a memory object, and keeps it until the next of these calls.
 * NULL undoes both: an optional input returns to its default, and an output is no longer delivered. */

/* Each later run reads or writes this memory. size must be the port's. */
THNEED_API THNEED_CHECKED thneed_status thneed_session_set_input(thneed_session *session, const char *name,
                                                                 const void *data, size_t size);
THNEED_API THNEED_CHECKED thneed_status thneed_session_set_output(thneed_session *session, const char *name,
                                                                  void *data, size_t size);
/* A buffer of at least the port's size or, for a port that is an image, an image like it, in the session's
 * context. The session retains it. Swapping it between frames is cheap, also while earlier frames still run.
 * Kernels use the object itself. Only where the port's memory also holds other data, or serves several
 * stages, it is copied on the device, and the log says so. */
THNEED_API THNEED_CHECKED thneed_status thneed_session_bind_input(thneed_session *session, const char *name,
                                                                  struct _cl_mem *object);
THNEED_API THNEED_CHECKED thneed_status thneed_session_bind_output(thneed_session *session, const char *name,
                                                                   struct _cl_mem *object);

/* Running. After THNEED_ERROR_USAGE nothing has run. Neither has it if released working memory could not be
 * taken again: the state is whole, and the call can be repeated later. After any other failure, reset the
 * session or restore a state; until then, runs fail with a message that says so. */

/* Chooses the entry points of the frames to come, by names that commas separate. NULL returns to the default,
 * the app's own schedule, which a model has only if that was regular. */
THNEED_API THNEED_CHECKED thneed_status thneed_session_select(thneed_session *session, const char *entries);
/* The bytes that the next frame takes from an input, and that the latest gave an output. 0 for a port that
 * the frame's entry points do not use, and for an unknown name. */
THNEED_API size_t thneed_session_input_length(const thneed_session *session, const char *name);
THNEED_API size_t thneed_session_output_length(const thneed_session *session, const char *name);

/* Runs one frame and waits for it. Refuses a model with host steps. */
THNEED_API THNEED_CHECKED thneed_status thneed_session_run(thneed_session *session);
/* Runs one stage and waits for it. Stages run in order, from 0; between two, compute the next one's inputs
 * from the outputs so far. */
THNEED_API THNEED_CHECKED thneed_status thneed_session_run_stage(thneed_session *session, size_t stage);
/* Starts one frame after the given events, and returns. If done is not NULL, it gets an event for the frame's
 * end, which the caller releases. Until then the ports' memory belongs to the frame. With close_loops, an
 * observer or a model that computes sizes or uploads, this waits for the frame all the same. As OpenCL asks,
 * flush the queues of the given events, and set any user event among them before a port is bound again, which
 * releases its old object. */
THNEED_API THNEED_CHECKED thneed_status thneed_session_enqueue(thneed_session *session, size_t wait_count,
                                                               struct _cl_event *const *wait_list,
                                                               struct _cl_event **done);
/* Waits for the enqueued frames, and fails if they did. */
THNEED_API THNEED_CHECKED thneed_status thneed_session_finish(thneed_session *session);

/* State and memory. All of these first wait for enqueued frames, and leave the ports as they are. */

/* Returns to the state before the first frame. */
THNEED_API THNEED_CHECKED thneed_status thneed_session_reset(thneed_session *session);
/* Between frames. The bytes suit any session of this model, on any device. Free them with thneed_free. */
THNEED_API THNEED_CHECKED thneed_status thneed_session_save_state(thneed_session *session, void **state,
                                                                  size_t *size);
/* A damaged state, or another model's, is refused and changes nothing. */
THNEED_API THNEED_CHECKED thneed_status thneed_session_restore_state(thneed_session *session,
                                                                     const void *state, size_t size);
/* Between frames, gives the working memory back. Weights, programs and state stay. */
THNEED_API THNEED_CHECKED thneed_status thneed_session_release_memory(thneed_session *session);
/* Takes it again. The next run would, too. */
THNEED_API THNEED_CHECKED thneed_status thneed_session_allocate_memory(thneed_session *session);

/* Observing */

/* Valid during the callback. Later versions may add fields at its end. */
typedef struct thneed_launch {
    size_t number; /* in the frame, from 0 */
    size_t frame;
    const char *kernel;
    size_t dimensions;
    const size_t *global_size, *local_size; /* the latter is zeros when the driver chooses */
    size_t argument_count;
    const size_t *tensor_sizes;   /* for each argument, its bytes if it is a buffer or an image, else 0 */
    const char *const *arguments; /* each described for people, such as "buffer 3, 384 bytes" */
} thneed_launch;

/* Called when a launch has finished, on the thread that runs the frame. It may read the launch's tensors and
 * run other sessions. It must return: no exception can pass through the library. */
typedef void thneed_observer(void *user_data, thneed_session *session, const thneed_launch *launch);

/* NULL removes it. While there is one, the session waits after every launch. */
THNEED_API THNEED_CHECKED thneed_status thneed_session_set_observer(thneed_session *session,
                                                                    thneed_observer *observer,
                                                                    void *user_data);
/* From the observer only. An image comes tightly packed; size must be the tensor's. It fails for a bound
 * object that the host may not read. */
THNEED_API THNEED_CHECKED thneed_status thneed_session_read_tensor(thneed_session *session, size_t argument,
                                                                   void *data, size_t size);

/* Host steps for replay --step: a shared object exports this function, and needs no linking. */

typedef struct thneed_step_port {
    const char *name;
    void *data;
    size_t size;
} thneed_step_port;

/* Computes the inputs of a stage, from 1, out of the frame's inputs and outputs so far. Both lists end with a
 * NULL name, and the second of them begins with the outputs of the stage before. Gives 0 on success. */
THNEED_API int thneed_host_step(size_t stage, const thneed_step_port *wanted, const thneed_step_port *known);

/* Memory reports: totals, and a row for each object and launch. Free them with thneed_free. */

typedef enum thneed_report_format { THNEED_REPORT_TEXT = 0, THNEED_REPORT_JSON } thneed_report_format;

/* Needs no device. */
THNEED_API THNEED_CHECKED thneed_status thneed_model_memory_report(const thneed_model *model,
                                                                   thneed_report_format format,
                                                                   char **report);
/* Adds the device's limits, its driver, and the host's memory. */
THNEED_API THNEED_CHECKED thneed_status thneed_session_memory_report(const thneed_session *session,
                                                                     thneed_report_format format,
                                                                     char **report);

#ifdef __cplusplus
}
#endif

#endif
