#include "base/clock.h"
#include "base/number.h"
#include "replay/cpu/backend.h"
#include "replay/opencl/session.h"
#include "serialize/model/format.h"
#include "tools/loading.h"
#include "tools/measure/measure.h"
#include "trial/stepping.h"

#include <math.h>
#include <stdlib.h>

/* A command has several of these if it names emulated images. */
struct enqueued {
    size_t command;
    cl_event event;
};

struct profiler {
    struct arena *arena;
    const struct timing_request *request;
    struct timeline *timeline;
    struct context *context;
    cl_command_queue queue;
    thneed_session *session;
    LIST(struct enqueued) enqueued; /* in the present frame */
    cl_ulong origin;                /* the start of the first profiled frame */
    double host_origin;             /* likewise, for machine code */
};

static cl_event *make_event(void *data)
{
    struct profiler *profiler = data;
    struct enqueued *enqueued = APPEND(profiler->arena, profiler->enqueued);
    *enqueued = (struct enqueued){profiler->session->next_command, NULL};
    return &enqueued->event;
}

static void release_events(struct profiler *profiler)
{
    EACH (enqueued, profiler->enqueued)
        if (enqueued->event)
            clReleaseEvent(enqueued->event);
    profiler->enqueued.count = 0;
}

static thneed_status open_profiled_session(struct profiler *profiler)
{
    const thneed_model *model = profiler->timeline->model;
    TRY(context_create(profiler->request->device, model, &profiler->context));
    cl_device_id id = profiler->context->device.id;
    cl_int code;
    profiler->queue = clCreateCommandQueue(profiler->context->handle, id, CL_QUEUE_PROFILING_ENABLE, &code);
    TRY_OPENCL(code, "create a profiling queue");
    TRY(open_session(model, (thneed_session_options){.queue = profiler->queue}, &profiler->session));
    opencl_session(profiler->session)->make_event = make_event;
    opencl_session(profiler->session)->event_data = profiler;
    input_frames_attach(profiler->request->inputs, profiler->session);
    return THNEED_OK;
}

static thneed_status describe_session(const struct profiler *profiler)
{
    const struct opencl_session *session = opencl_session(profiler->session);
    struct timeline *timeline = profiler->timeline;
    struct device device;
    TRY(device_describe(profiler->arena, session->context->device.id, &device));
    timeline->device = device.target;
    timeline->emulates_images = session->emulates;
    timeline->stored_submission = session->submission;
    timeline->submission = session->emulates ? SUBMIT_PLAIN : session->submission;
    return THNEED_OK;
}

static thneed_status read_clock(cl_event event, cl_profiling_info moment, cl_ulong *nanoseconds)
{
    TRY_OPENCL(clGetEventProfilingInfo(event, moment, sizeof *nanoseconds, nanoseconds, NULL),
               "read a command's times");
    return THNEED_OK;
}

static double seconds_between(cl_ulong from, cl_ulong to)
{
    return to > from ? (double)(to - from) / 1e9 : 0;
}

static thneed_status keep_frame(struct profiler *profiler)
{
    struct timeline *timeline = profiler->timeline;
    struct timed_frame *frame = APPEND(profiler->arena, timeline->frames);
    frame->intervals = NEW(profiler->arena, struct command_run, timeline->model->commands.count);
    cl_ulong first = profiler->origin;
    if (profiler->enqueued.count)
        TRY(read_clock(profiler->enqueued.items[0].event, CL_PROFILING_COMMAND_START, &first));
    if (timeline->frames.count == 1)
        profiler->origin = first;
    frame->start = seconds_between(profiler->origin, first);
    EACH (enqueued, profiler->enqueued) {
        cl_ulong start, end;
        TRY(read_clock(enqueued->event, CL_PROFILING_COMMAND_START, &start));
        TRY(read_clock(enqueued->event, CL_PROFILING_COMMAND_END, &end));
        /* Where a driver lets neighbours overlap, the time that they share counts for the earlier one. */
        struct command_run *interval = &frame->intervals[enqueued->command];
        if (!interval->has_run)
            interval->start = fmax(seconds_between(first, start), frame->span);
        frame->span = interval->end = fmax(seconds_between(first, end), fmax(interval->start, frame->span));
        interval->has_run = true;
    }
    for (size_t i = 0; i < timeline->model->commands.count; i++)
        frame->busy += frame->intervals[i].end - frame->intervals[i].start;
    return THNEED_OK;
}

static thneed_status time_command(thneed_session *session, size_t command, void *data)
{
    struct timed_frame *frame = data;
    double start = clock_seconds() - frame->start;
    TRY(session_enqueue_command(session, command));
    frame->span = clock_seconds() - frame->start;
    frame->busy += frame->span - start;
    frame->intervals[command] = (struct command_run){.start = start, .end = frame->span, .has_run = true};
    return THNEED_OK;
}

/* Machine code is done when its call returns. */
static thneed_status time_frame_on_host(struct profiler *profiler)
{
    struct timeline *timeline = profiler->timeline;
    struct timed_frame *frame = APPEND(profiler->arena, timeline->frames);
    frame->intervals = NEW(profiler->arena, struct command_run, timeline->model->commands.count);
    frame->start = clock_seconds();
    profiler->host_origin = timeline->frames.count == 1 ? frame->start : profiler->host_origin;
    TRY(walk_frame_blindly(profiler->session, time_command, frame));
    frame->start -= profiler->host_origin;
    return THNEED_OK;
}

static thneed_status run_frames(struct profiler *profiler, size_t wanted, bool keeps)
{
    size_t count = round_up(wanted, profiler->timeline->model->phase_count);
    for (size_t frame = 0; frame < count; frame++) {
        progress_show_step(keeps ? "profiling" : "warming up", frame, count);
        TRY(input_frames_next_without_end(profiler->request->inputs));
        TRY(keeps && !profiler->queue ? time_frame_on_host(profiler)
                                      : session_run_all_stages(profiler->session));
        if (keeps && profiler->queue)
            TRY(keep_frame(profiler));
        release_events(profiler);
    }
    return THNEED_OK;
}

static double sort_for_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static void find_medians(struct arena *arena, struct timeline *timeline)
{
    size_t count = timeline->frames.count;
    double *durations = NEW(arena, double, count), *gaps = NEW(arena, double, count);
    double *latest_ends = NEW(arena, double, count);
    timeline->timings = NEW(arena, struct command_time, timeline->model->commands.count);
    for (size_t command = 0; command < timeline->model->commands.count; command++) {
        size_t runs = 0;
        for (size_t frame = 0; frame < count; frame++) {
            const struct command_run *interval = &timeline->frames.items[frame].intervals[command];
            if (!interval->has_run)
                continue;
            durations[runs] = interval->end - interval->start;
            gaps[runs++] = interval->start - latest_ends[frame];
            latest_ends[frame] = interval->end;
        }
        if (runs)
            timeline->timings[command] = (struct command_time){sort_for_median(durations, runs),
                                                               sort_for_median(gaps, runs), .runs = runs};
    }
    double *spans = NEW(arena, double, count), *busy_times = NEW(arena, double, count);
    for (size_t frame = 0; frame < count; frame++) {
        spans[frame] = timeline->frames.items[frame].span;
        busy_times[frame] = timeline->frames.items[frame].busy;
    }
    timeline->span = sort_for_median(spans, count);
    timeline->busy = sort_for_median(busy_times, count);
}

static void sum_costs(struct arena *arena, struct timeline *timeline)
{
    const struct outline *outline = &timeline->outline;
    EACH (kernel, outline->kernels)
        *APPEND(arena, timeline->costs) = (struct cost){kernel->name, .count = kernel->launches};
    double total = 0;
    for (size_t i = 0; i < timeline->model->commands.count; i++)
        total += timeline->timings[i].duration * (double)timeline->timings[i].runs;
    size_t after_cost[OPERATION_COUNT] = {0};
    for (size_t i = 0; i < timeline->model->commands.count; i++) {
        enum operation operation = timeline->model->commands.items[i].operation;
        if (operation == OP_LAUNCH) {
            after_cost[operation] = outline->kernel_of[i] + 1;
        } else if (!after_cost[operation]) {
            *APPEND(arena, timeline->costs) =
                (struct cost){operation_names[operation], true, .count = outline->counts[operation]};
            after_cost[operation] = timeline->costs.count;
        }
        struct command_time *own = &timeline->timings[i],
                            *sum = &timeline->costs.items[after_cost[operation] - 1].time;
        /* A command of one phase runs in only some of the frames. */
        double frequency = (double)own->runs / (double)timeline->frames.count;
        own->share = total > 0 ? own->duration * (double)own->runs / total : 0;
        sum->duration += own->duration * frequency;
        sum->gap += own->gap * frequency;
        sum->share += own->share;
    }
}

static void note_compilation(const struct profiler *profiler)
{
    struct timeline *timeline = profiler->timeline;
    size_t count = timeline->model->commands.count;
    timeline->compiled = arena_copy(profiler->arena, cpu_compiled_commands(profiler->session),
                                    count * sizeof *timeline->compiled);
    for (struct compiled_command *command = timeline->compiled; command < timeline->compiled + count;
         command++) {
        command->note = command->note ? arena_format(profiler->arena, "%s", command->note) : NULL;
        if (&timeline->compiled[command->done_in] != command) {
            timeline->compiled[command->done_in].operations += command->operations;
            command->operations = 0;
        }
    }
}

static thneed_status measure(struct profiler *profiler)
{
    const struct timing_request *request = profiler->request;
    progress_show_step("loading", 0, 0);
    if (cpu_is_chosen(profiler->timeline->model, request->device)) {
        TRY(open_session(profiler->timeline->model, (thneed_session_options){.device = NATIVE_DEVICE},
                         &profiler->session));
        input_frames_attach(request->inputs, profiler->session);
        profiler->timeline->device = *profiler->session->device;
        note_compilation(profiler);
    } else {
        TRY(open_profiled_session(profiler));
        TRY(describe_session(profiler));
    }
    TRY(run_frames(profiler, request->warm_up_frames, false));
    TRY(run_frames(profiler, request->frames, true));
    find_medians(profiler->arena, profiler->timeline);
    sum_costs(profiler->arena, profiler->timeline);
    return THNEED_OK;
}

thneed_status timeline_measure(struct arena *arena, const thneed_model *model,
                               const struct timing_request *request, struct timeline *timeline)
{
    *timeline = (struct timeline){model, .outline = outline_model(arena, model)};
    struct profiler profiler = {arena, request, .timeline = timeline};
    thneed_status status = measure(&profiler);
    release_events(&profiler);
    thneed_session_destroy(profiler.session);
    if (profiler.queue)
        clReleaseCommandQueue(profiler.queue);
    context_destroy(profiler.context);
    return status;
}
