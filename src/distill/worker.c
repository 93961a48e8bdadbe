/* A journal can be read in several ways: as one frame or as entry points, with fixed sizes or with ones that
 * vary. The simplest that gives a model counts. */
#include "analysis/launches/launches.h"
#include "base/messages.h"
#include "distill/entries/entries.h"
#include "distill/job.h"
#include "replay/opencl/context.h"

#include <stdlib.h>

enum { MAX_ATTEMPTS = 8 };

struct worker {
    const struct job *job;
    struct arena arena;
    struct mapped_file journals[2];
    struct context *context;
    struct kernel_cache kernels;
    struct table tried;         /* fingerprints of frames */
    difference_set differences; /* of all attempts */
    struct refusal refusal;     /* the first */
};

struct reading {
    struct trace trace;
    struct period period;
};

static thneed_status load_trace(struct arena *arena, const char *path, struct mapped_file *file,
                                struct trace *trace)
{
    if (!file->bytes.data)
        TRY_WITHIN(file_map(path, file), "reading %s", path);
    TRY_WITHIN(trace_read(arena, file->bytes, trace), "reading %s", path);
    if (trace->refusal)
        return FAIL(THNEED_ERROR_UNSUPPORTED, "the app uses what cannot be recorded: %s", trace->refusal);
    return THNEED_OK;
}

static thneed_status read_journal(struct worker *worker, bool sizes_vary, struct reading *reading)
{
    struct arena *arena = &worker->arena;
    struct trace *trace = &reading->trace;
    const struct distill_options *options = worker->job->options;
    TRY(load_trace(arena, options->journal, &worker->journals[0], trace));
    if (sizes_vary)
        let_sizes_vary(trace);
    reading->period = reorder_into_period(trace);
    if (options->second_journal) {
        struct trace second;
        TRY(load_trace(arena, options->second_journal, &worker->journals[1], &second));
        reorder_into_period(&second);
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
    size_t device = operation_at(frames->trace, frame_places(frames, frames->count - 1).start)->device;
    for (size_t frame = frames->count / 2; frame < frames->count; frame++)
        for (size_t position = 0; position < frames->length; position++) {
            const struct event *operation = frame_operation(frames, frame, position);
            if (operation && operation->device != device)
                return FAIL(THNEED_ERROR_UNSUPPORTED,
                            "the app's frames span two devices, %s and %s. Try showing "
                            "the app only one",
                            targets[device].device, targets[operation->device].device);
        }
    if (*context && target_equal(&(*context)->device.target, &targets[device]))
        return THNEED_OK;
    context_destroy(*context);
    return open_app_device(&targets[device], context);
}

static thneed_status try_cuts(struct worker *worker, struct frames frames)
{
    char first_failure[1024] = "";
    TRY(open_device_of(&frames, &worker->context));
    for (size_t attempts = 0; attempts < MAX_ATTEMPTS; attempts++) {
        struct arena arena = {.exhausted = exit_out_of_memory};
        struct recut recut = {0};
        struct refusal refusal = {.arena = &worker->arena};
        thneed_status status =
            attempt_model(&arena, worker->job, worker->context, &worker->kernels, &frames, &recut, &refusal);
        arena_free(&arena);
        if (status != THNEED_OK && getenv("THNEED_DEBUG"))
            report("as %zu frames of %zu entry points%s: %s", frames.count,
                   frames.timeline ? frames.timeline->entries.count : 1,
                   frames.trace->sizes_vary ? " whose sizes vary" : "",
                   refusal.found ? refusal.lines.items[0] : thneed_last_error());
        worker->differences |= refusal.found;
        worker->refusal = worker->refusal.found ? worker->refusal : refusal;
        if (status != THNEED_OK && !*first_failure)
            snprintf(first_failure, sizeof first_failure, "%s", thneed_last_error());
        /* Of a misfit, the first attempt tells best. A full disk or a failing driver speaks for itself. */
        if (!recut_is_needed(recut))
            return status == THNEED_ERROR_UNSUPPORTED ? FAIL(status, "%s", first_failure) : status;
        frames = frames_recut(&frames, recut);
    }
    return FAIL(THNEED_ERROR_UNSUPPORTED, "%s",
                *first_failure ? first_failure
                               : "the app's frames never repeat. Try more of them, or "
                                 "marking them with thneed_marks.h");
}

/* THNEED_ERROR_UNSUPPORTED means that another reading may do. */
static thneed_status try_frames(struct worker *worker, const struct frames *frames)
{
    uint64_t fingerprint = fingerprint_frames(frames);
    if (table_get(&worker->tried, fingerprint) != NONE || (frames->trace->sizes_vary && frames->count < 3))
        return FAIL(THNEED_ERROR_UNSUPPORTED, "the frames are the same as before");
    table_set(&worker->tried, &worker->arena, fingerprint, 0);
    return try_cuts(worker, *frames);
}

static thneed_status try_one_frame(struct worker *worker, const struct reading *reading)
{
    struct frames frames;
    TRY(find_frames(&reading->trace, &reading->period, &frames));
    return try_frames(worker, &frames);
}

static thneed_status try_entry_points(struct worker *worker, const struct reading *reading,
                                      struct entry_search search)
{
    struct frames frames;
    search.reads = choose_reads(&reading->trace, &reading->period);
    return find_entries(&reading->trace, search, &frames)
               ? try_frames(worker, &frames)
               : FAIL(THNEED_ERROR_UNSUPPORTED, "the app has no entry points");
}

static bool may_try_another(const struct worker *worker, thneed_status status)
{
    return status == THNEED_ERROR_UNSUPPORTED && !worker->job->state->risk;
}

static thneed_status try_all_entry_points(struct worker *worker, const struct reading readings[2])
{
    static const difference_set hints[] = {
        [FIRST_BEFORE] = 1U << DIFFERENCE_FIRST_FRAMES, [FIRST_ITSELF] = 1U << DIFFERENCE_FIRST_INPUT};
    thneed_status status = THNEED_ERROR_UNSUPPORTED;
    for (unsigned first = 0; first < COUNT_OF(hints); first++)
        for (unsigned way = 0;
             way < 4 && may_try_another(worker, status) && (!first || worker->differences & hints[first]);
             way++)
            status = try_entry_points(worker, &readings[way & 1],
                                      (struct entry_search){.by_objects = way & 2, first});
    return status;
}

/* As one frame, that would be several pictures with false host steps between them. Sizes that follow the data
 * may have made the period by chance. */
static thneed_status try_unfolding(struct worker *worker, const struct reading readings[2])
{
    struct frames frames;
    struct entry_search search = {.reads = readings[0].period.reads};
    thneed_status status = THNEED_ERROR_UNSUPPORTED;
    if (find_entries(&readings[0].trace, search, &frames) && !frames.timeline->schedule.frames.count &&
        !find_entries(&readings[1].trace, search, &frames))
        status = try_one_frame(worker, &readings[1]);
    for (int by_objects = 0; by_objects <= 1 && may_try_another(worker, status); by_objects++)
        status = try_entry_points(worker, &readings[0], (struct entry_search){.by_objects = by_objects});
    return status;
}

static thneed_status try_marks(struct worker *worker, const struct reading readings[2])
{
    thneed_status status = THNEED_ERROR_UNSUPPORTED;

    for (unsigned way = 0; way < 4 && may_try_another(worker, status); way++)
        status = try_entry_points(
            worker, &readings[way & 1],
            (struct entry_search){.first = way & 2 ? FIRST_BEFORE : FIRST_AS_OTHERS, .by_marks = true});
    return status;
}

static bool is_marked_frame(const struct reading *reading)
{
    return operation_at(&reading->trace, find_cut(&reading->trace, &reading->period))->begins_frame;
}

static thneed_status try_readings(struct worker *worker)
{
    struct reading readings[2]; /* with fixed sizes, and with ones that vary */
    TRY(read_journal(worker, false, &readings[0]));
    bool is_folded = folds_frames(&readings[0].trace, &readings[0].period);
    bool is_marked = marks_tell_frames_apart(&readings[0].trace, &readings[0].period);
    if (is_folded || is_marked)
        TRY(read_journal(worker, true, &readings[1]));
    thneed_status status = is_marked ? try_marks(worker, readings) : THNEED_ERROR_UNSUPPORTED;
    /* A period that is one marked frame is not to be taken apart. */
    if (is_folded && may_try_another(worker, status) && (is_marked || !is_marked_frame(&readings[0])))
        status = try_unfolding(worker, readings);
    if (may_try_another(worker, status))
        status = try_one_frame(worker, &readings[0]);
    if (!may_try_another(worker, status) || worker->job->options->second_journal)
        return status;
    const char *failure = arena_format(&worker->arena, "%s", thneed_last_error());
    if (!is_folded && !is_marked)
        TRY(read_journal(worker, true, &readings[1]));
    status = try_one_frame(worker, &readings[1]);
    if (may_try_another(worker, status))
        status = try_all_entry_points(worker, readings);
    return may_try_another(worker, status) ? FAIL(status, "%s", failure) : status;
}

thneed_status work(const struct job *job)
{
    struct worker worker = {job, .arena = {.exhausted = exit_out_of_memory}};
    worker.kernels = (struct kernel_cache){&worker.arena, .reporter = &(struct reporter){0}};
    thneed_status status = try_readings(&worker);
    job->state->has_told_why = may_try_another(&worker, status) && worker.refusal.found;
    for (size_t i = 0; job->state->has_told_why && i < worker.refusal.lines.count; i++)
        report("%s", worker.refusal.lines.items[i]);
    context_destroy(worker.context);
    for (size_t i = 0; i < COUNT_OF(worker.journals); i++)
        file_unmap(&worker.journals[i]);
    arena_free(&worker.arena);
    return status;
}
