/* A habit is a small OpenCL app that does one thing the way some real app does it. */
#ifndef APPS_HABIT_H
#define APPS_HABIT_H

#include "transfer.h"

typedef struct {
    const char *name;
    void (*run)(void);
    /* What the app's author would call its inputs and outputs. */
    Layout layout;
} Habit;

/* clang-format off */
#define HABIT_WITH(run, ...) {#run, run, {.inputs = __VA_ARGS__}}
#define HABIT(run) HABIT_WITH(run, {BLOCK}, {BLOCK})
#define HABIT_UP_TO(run, size) HABIT_WITH(run, {BLOCK}, {size}, true)
#define END_OF_HABITS {0}
/* clang-format on */

extern const Habit memory_habits[], image_habits[], image_view_habits[], transfer_habits[],
    host_memory_habits[], decoy_habits[], command_habits[], ordering_habits[], argument_habits[],
    program_habits[], state_habits[], startup_habits[], feedback_habits[], host_step_habits[],
    unrecordable_habits[], irregular_habits[], ring_habits[], late_upload_habits[], workload_habits[],
    misleading_habits[], fine_print_habits[], late_change_habits[], conditional_habits[], entry_habits[],
    number_habits[], pointer_habits[], embedded_habits[];

/* The smallest model: one input, one layer with weights, one output. */
typedef struct {
    cl_mem in, weights, out;
} Net;

Net new_net(void);
void infer(Net net);
/* One frame, with blocking transfers. */
void run_frame(Net net);
/* Every frame: feeds a new net, runs the layer on it, and collects. */
void run_each_frame(void (*layer)(Net));
/* Every frame: feeds `in`, launches a kernel whose arguments are set, and collects `out`. */
void run_frames(cl_kernel bound, cl_mem out, cl_mem in);

/* Launches over one block after `after` (or NULL), which it releases. The caller owns the new event. */
cl_event launch_after(cl_command_queue target, cl_kernel bound, cl_event after);
void wait_and_release(cl_event event);
/* Of the event's completion. One at a time. */
void request_callback(cl_event event);
void await_callback(void);
/* A user event with two references: one for the command that waits, and one for open_gate. */
cl_event new_gate(void);
void open_gate(cl_event gate);
/* Holds back all that follows on the queue, until open_gate. */
cl_event close_gate(cl_command_queue target);
void write_file(const char *path, const void *bytes, size_t size);
void write_header(const char *directory, const char *name, const char *text);
/* Like the rare kernels, apps branch on a frame of all ones. */
bool is_rare(const void *bytes);
bool device_lists(cl_device_info query, const char *word);
/* Skips the app if the platform lacks it. */
void *find_extension(const char *name);
#define EXTENSION(type, name) (__extension__(type *) find_extension(name))

#endif
