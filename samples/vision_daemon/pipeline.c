#include "pipeline.h"

#include "events.h"

#include <inttypes.h>
#include <sys/eventfd.h>
#include <time.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* Runs on a thread of the driver's. */
static void CL_CALLBACK announce_completion(cl_event event, cl_int status, void *descriptor)
{
    (void)event;
    (void)status;
    eventfd_write(*(const int *)descriptor, 1);
}

static void enqueue(struct pipeline *pipeline, size_t index)
{
    struct slot *slot = &pipeline->slots[index];
    cl_event ready = preprocessor_enqueue(&pipeline->preprocessor, index, slot->pixels);
    if (network_enqueue(&pipeline->network, index, pipeline->preprocessor.inputs[index], ready,
                        &slot->done) != THNEED_OK)
        errx(EXIT_FAILURE, "frame %" PRIu64 ": %s", pipeline->started, thneed_last_error());
    clReleaseEvent(ready);
}

/* Drivers compile on a kernel's first launch, which the first real frame should not wait for. */
static void warm_up(struct pipeline *pipeline)
{
    enqueue(pipeline, 0);
    thneed_session *session = pipeline->network.session;
    if (thneed_session_finish(session) != THNEED_OK || thneed_session_reset(session) != THNEED_OK)
        errx(EXIT_FAILURE, "%s: %s", pipeline->options->model_path, thneed_last_error());
    clReleaseEvent(pipeline->slots[0].done);
}

void pipeline_open(struct pipeline *pipeline, const struct options *options)
{
    *pipeline = (struct pipeline){.options = options, .completions = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    if (pipeline->completions < 0)
        err(EXIT_FAILURE, "cannot make an eventfd");
    struct problem problem;
    if (!network_open(&pipeline->network, options->model_path, options->device, NULL, &problem))
        errx(EXIT_FAILURE, "%s: %s", options->model_path, problem.text);
    pipeline->preprocessor = preprocessor_open(options, &pipeline->network);
    for (size_t i = 0; i < RING_SIZE; i++) {
        pipeline->slots[i].pixels = calloc(1, pipeline->preprocessor.frame_bytes);
        if (!pipeline->slots[i].pixels)
            errx(EXIT_FAILURE, "out of memory");
    }
    warm_up(pipeline);
    print_ready(pipeline->network.input, pipeline->preprocessor.size, pipeline->preprocessor.frame_bytes);
}

uint8_t *pipeline_next_pixels(const struct pipeline *pipeline)
{
    bool is_full = pipeline->started - pipeline->finished == RING_SIZE;
    return is_full ? NULL : pipeline->slots[pipeline->started % RING_SIZE].pixels;
}

void pipeline_start_frame(struct pipeline *pipeline)
{
    size_t index = pipeline->started % RING_SIZE;
    struct slot *slot = &pipeline->slots[index];
    slot->arrival = now();
    enqueue(pipeline, index);
    check_opencl(clSetEventCallback(slot->done, CL_COMPLETE, announce_completion, &pipeline->completions),
                 "watching a frame");
    pipeline->started++;
}

static void finish_oldest_frame(struct pipeline *pipeline)
{
    size_t index = pipeline->finished % RING_SIZE;
    struct slot *slot = &pipeline->slots[index];
    check_opencl(clWaitForEvents(1, &slot->done), "running a frame");
    clReleaseEvent(slot->done);
    double latency = now() - slot->arrival;
    latencies_add(&pipeline->latencies, latency);
    print_frame(pipeline->finished++, latency, &pipeline->network, index, pipeline->options->top_count);
}

void pipeline_collect(struct pipeline *pipeline)
{
    eventfd_read(pipeline->completions, &(eventfd_t){0});
    while (pipeline->finished < pipeline->started) {
        cl_int state;
        check_opencl(clGetEventInfo(pipeline->slots[pipeline->finished % RING_SIZE].done,
                                    CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL),
                     "asking after a frame");
        if (state > CL_COMPLETE)
            return;
        finish_oldest_frame(pipeline);
    }
}

void pipeline_drain(struct pipeline *pipeline)
{
    while (pipeline->finished < pipeline->started)
        finish_oldest_frame(pipeline);
}

void pipeline_reload(struct pipeline *pipeline)
{
    pipeline_drain(pipeline);
    const struct preprocessor *preprocessor = &pipeline->preprocessor;
    struct network spare;
    struct problem problem;
    bool is_good =
        network_open(&spare, pipeline->options->model_path, NULL, preprocessor->context, &problem) &&
        network_can_replace(&spare, &pipeline->network, preprocessor->inputs[0], &problem);
    if (is_good) {
        network_close(&pipeline->network);
        pipeline->network = spare;
    } else {
        network_close(&spare);
        warnx("keeping the old model: %s: %s", pipeline->options->model_path, problem.text);
    }
    print_reload(is_good ? NULL : problem.text);
}

/* The eventfd stays open, because the driver may still owe a callback. */
void pipeline_close(struct pipeline *pipeline)
{
    network_close(&pipeline->network);
    preprocessor_close(&pipeline->preprocessor);
    for (size_t i = 0; i < RING_SIZE; i++)
        free(pipeline->slots[i].pixels);
}
