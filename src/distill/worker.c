#include "analysis/launches/launches.h"
#include "base/messages.h"
#include "distill/job.h"
#include "replay/opencl/context.h"

enum { MAX_ATTEMPTS = 8 };

struct resources {
    struct arena arena;
    struct mapped_file journals[2];
    struct context *context;
};

static thneed_status load_trace(struct arena *arena, const char *path, struct mapped_file *file,
                                struct trace *trace, struct period *period)
{
    TRY_WITHIN(file_map(path, file), "reading %s", path);
    TRY_WITHIN(trace_read(arena, file->bytes, trace), "reading %s", path);
    if (trace->refusal)
        return FAIL(THNEED_ERROR_UNSUPPORTED, "the app uses what cannot be recorded: %s", trace->refusal);
    *period = reorder_into_period(trace);
    return THNEED_OK;
}

static thneed_status load_corrected_trace(const struct distill_options *options, struct resources *resources,
                                          struct trace *trace, struct period *period)
{
    TRY(load_trace(&resources->arena, options->journal, &resources->journals[0], trace, period));
    if (options->second_journal) {
        struct trace second;
        TRY(load_trace(&resources->arena, options->second_journal, &resources->journals[1], &second,
                       &(struct period){0}));
        TRY(pair_runs(trace, &second));
    }
    TRY(state_uploads(trace, &options->inputs, STATED_INPUT));
    TRY(state_uploads(trace, &options->weights, STATED_WEIGHT));
    trace->ending = options->cut_short ? ENDING_FAILURE : trace->ending;
    return THNEED_OK;
}

static thneed_status open_device_of(const struct frames *frames, struct context **context)
{
    const struct target *targets = frames->trace->objects.targets.items;
    size_t device = frame_operation(frames, frames->count - 1, 0)->device;
    for (size_t frame = frames->count / 2; frame < frames->count; frame++)
        for (size_t position = 0; position < frames->length; position++) {
            size_t other = frame_operation(frames, frame, position)->device;
            if (other != device)
                return FAIL(THNEED_ERROR_UNSUPPORTED, "the app's frames span two devices, %s and %s",
                            targets[device].device, targets[other].device);
        }
    return open_app_device(&targets[device], context);
}

static thneed_status try_cuts(const struct job *job, struct context *context, struct frames frames)
{
    char first_failure[1024] = "";
    struct kernel_cache kernels = {frames.trace->arena, .reporter = &(struct reporter){0}};
    for (size_t attempts = 0; attempts < MAX_ATTEMPTS; attempts++) {
        struct arena arena = {.exhausted = exit_out_of_memory};
        struct recut recut = {0};
        thneed_status status = attempt_model(&arena, job, context, &kernels, &frames, &recut);
        arena_free(&arena);
        if (status != THNEED_OK && !*first_failure)
            snprintf(first_failure, sizeof first_failure, "%s", thneed_last_error());
        /* Of a misfit, the first attempt tells best. A full disk or a failing driver speaks for itself. */
        if (!recut_is_needed(recut))
            return status == THNEED_ERROR_UNSUPPORTED ? FAIL(status, "%s", first_failure) : status;
        frames = frames_recut(&frames, recut);
    }
    return FAIL(THNEED_ERROR_UNSUPPORTED, "%s",
                *first_failure ? first_failure : "the app's frames never repeat");
}

static thneed_status work_with(const struct job *job, struct resources *resources)
{
    struct trace trace;
    struct period period;
    struct frames frames;
    TRY(load_corrected_trace(job->options, resources, &trace, &period));
    TRY(find_frames(&trace, &period, &frames));

    TRY(open_device_of(&frames, &resources->context));
    return try_cuts(job, resources->context, frames);
}

thneed_status work(const struct job *job)
{
    struct resources resources = {.arena = {.exhausted = exit_out_of_memory}};
    thneed_status status = work_with(job, &resources);
    context_destroy(resources.context);
    for (size_t i = 0; i < COUNT_OF(resources.journals); i++)
        file_unmap(&resources.journals[i]);
    arena_free(&resources.arena);
    return status;
}
