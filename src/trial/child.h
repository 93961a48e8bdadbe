/* Runs a job in a child process, so that a kernel or a compiler that crashes or hangs costs only that job.
 * The parent must not have used OpenCL. A child sees the parent's memory as it was at the start, and answers
 * through a stream. */
#pragma once

#include "base/process.h"
#include "base/spans.h"
#include "replay/opencl/context.h"

typedef thneed_status child_job(struct context *context, const void *data, FILE *reply);

/* For a first run, of whose duration nothing is known. */
#define LONGEST_TIMEOUT 1800.0

struct child {
    struct process process;
    int reply, failure; /* files in memory */
    double timeout;
};

/* device is as for a session. For machine code, the job's context has an arena and nothing else. */
struct child child_start(const char *device, double timeout, child_job *job, const void *data);
/* Gives what the job has written, also when it failed, crashed or ran out of time. */
THNEED_CHECKED thneed_status child_finish(struct child *child, struct arena *arena, struct bytes *reply);
THNEED_CHECKED thneed_status child_run(const char *device, double timeout, child_job *job, const void *data,
                                       struct arena *arena, struct bytes *reply);

/* The same, in the child and in the parent. A reply that ends early gives zeros, and no bytes. */
void reply_put(FILE *reply, struct bytes bytes);
struct bytes reply_take(struct bytes *reply);
#define REPLY_PUT(reply, object) reply_put(reply, (struct bytes){(const uint8_t *)&(object), sizeof(object)})
#define REPLY_TAKE(reply, object) reply_take_into(reply, &(object), sizeof(object))
bool reply_take_into(struct bytes *reply, void *object, size_t size);
void reply_put_spans(FILE *reply, span_set spans);
span_set reply_take_spans(struct bytes *reply);
