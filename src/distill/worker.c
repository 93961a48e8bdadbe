/* Tries ways of cutting the trace into frames until one reproduces the app's outputs. */
#include "distill/worker.h"

#include "base/messages.h"
#include "replay/opencl/backend.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_ATTEMPTS = 8,
    MAX_UNEXPLAINED_WARM_UP = 2,
    EXPERIMENT_BASE_SECONDS = 20,
    EXPERIMENT_FRAMES = 2000
};
/* An experiment reads all memory again and again, however short the frame is. */
static const double EXPERIMENT_SECONDS_PER_OBJECT = 2e-3, EXPERIMENT_SECONDS_PER_BYTE = 1e-7;

thneed_status open_app_device(const struct target *target, struct context **context)
{
    const thneed_model wish = {.targets = {(struct target *)target, 1, 1}};
    TRY(context_create(NULL, &wish, context));
    if (target_equal(&(*context)->device.target, target))
        return THNEED_OK;
    return FAIL(THNEED_ERROR_DEVICE, "the app's device, %s (driver %s), is not available to the distiller",
                target->device, target->driver);
}

thneed_status fail_mismatch(const struct draft *draft, struct mismatch mismatch)
{
    return FAIL(
        THNEED_ERROR_UNSUPPORTED,
        "replaying frame %zu gives other bytes after %s than the app got. Its frames do not repeat in all "
        "that "
        "matters: it may branch on its data, race, use memory that it never wrote, or change memory unseen",
        draft->frames.skipped + mismatch.frame,
        describe_column(draft, draft->outputs.items[mismatch.output].column));
}

static thneed_status find_device(const struct trace *trace, const struct frames *frames, size_t *device)
{
    *device = frame_operation(trace, frames, frames->places.count - 1, 0)->device;
    for (size_t frame = frames->places.count / 2; frame < frames->places.count; frame++)
        for (size_t part = 0; part < frames->length; part++) {
            size_t other = frame_operation(trace, frames, frame, part)->device;
            if (other != *device)
                return FAIL(THNEED_ERROR_UNSUPPORTED, "the app's frames span two devices, %s and %s",
                            trace->objects.targets.items[*device].device,
                            trace->objects.targets.items[other].device);
        }
    return THNEED_OK;
}

/* How many frames at the start had the very same data, of those inputs that vary later. */
static size_t count_still_frames(const struct draft *draft, bool *is_blank)
{
    size_t count = draft->frame_count;
    *is_blank = true;
    EACH (input, draft->inputs) {
        if (input->argument != NONE || !input->varies)
            continue;
        size_t same = 1;
        while (same < count && bytes_equal(input->values[same], input->values[0]))
            same++;
        count = same;
        *is_blank &= bytes_all_equal(input->values[0], input->values[0].data[0]);
    }
    return count < draft->frame_count ? count : 0;
}

/* Scalars that change only while the data stands still were being tuned. Blank frames that come before real
 * ones warm up, and their effect on state is part of the set-up. */
static size_t count_warm_up(const struct draft *draft, bool has_state)
{
    bool is_blank;
    size_t still = count_still_frames(draft, &is_blank);
    if (still < 2 || still + 2 > draft->frame_count)
        return 0;
    EACH (input, draft->inputs) {
        size_t settled = draft->frame_count - 1;
        while (settled > 0 && bytes_equal(input->values[settled - 1], input->values[settled]))
            settled--;
        if (input->argument != NONE && settled > 0 && settled <= still)
            return is_blank ? still : settled;
    }
    return is_blank && has_state ? still : 0;
}

/* After a mismatch, the frames before it may have been a warm-up that ended in a reset. */
static thneed_status plan_restart(struct draft *draft, struct mismatch mismatch)
{
    bool is_blank;
    size_t skip = max_size(mismatch.frame, 1), left = draft->frame_count - skip;
    bool is_warm_up = mismatch.frame > 0 || draft->frames.skipped < MAX_UNEXPLAINED_WARM_UP ||
                      count_still_frames(draft, &is_blank) > 1;
    draft->frames_to_skip = is_warm_up && left >= 2 ? skip : 0;
    return fail_mismatch(draft, mismatch);
}

/* A driver's dying words would only alarm the user, so stderr is put aside. Gives its descriptor. */
static int begin_experiment(const struct worker *worker, const struct draft *draft,
                            enum experiment experiment)
{
    if (worker->banned & experiment)
        return -1;
    worker->board->experiment = experiment;
    double seconds = EXPERIMENT_BASE_SECONDS + draft->frame_seconds * EXPERIMENT_FRAMES;
    EACH (allocation, draft->model.allocations)
        seconds += EXPERIMENT_SECONDS_PER_OBJECT + EXPERIMENT_SECONDS_PER_BYTE * (double)allocation->size;
    alarm((unsigned)seconds);
    int saved = dup(STDERR_FILENO), null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(null, STDERR_FILENO);
    close(null);
    return saved;
}

static thneed_status end_experiment(const struct worker *worker, int saved_stderr, thneed_status status)
{
    alarm(0);
    if (saved_stderr >= 0) {
        dup2(saved_stderr, STDERR_FILENO);
        close(saved_stderr);
    }
    if (status == THNEED_OK)
        worker->board->experiment = NO_EXPERIMENT;
    return status;
}

static thneed_status examine(const struct worker *worker, struct draft *draft, thneed_session *session)
{
    struct mismatch mismatch;
    TRY(verify_frames(draft, session, &mismatch));
    if (mismatch.frame != NONE)
        return plan_restart(draft, mismatch);
    int saved = begin_experiment(worker, draft, EXPERIMENT_POISON);
    TRY(end_experiment(worker, saved, find_roles(draft, session, !(worker->banned & EXPERIMENT_POISON))));
    if (!draft->frames_to_join)
        draft->frames_to_skip = count_warm_up(draft, model_role_size(&draft->model, ROLE_STATE) > 0);
    return THNEED_OK;
}

static bool wants_other_frames(const struct draft *draft)
{
    return draft->frames_to_join || draft->frames_to_skip;
}

static thneed_status attempt(const struct worker *worker, struct draft *draft)
{
    find_columns(draft);
    if (wants_other_frames(draft))
        return THNEED_OK;
    TRY(place_objects(draft));
    move_late_writes(draft);
    TRY(take_initial_bytes(draft));
    find_channels(draft);
    if (draft->outputs.count == 0)
        return FAIL(THNEED_ERROR_UNSUPPORTED, "the app reads nothing back that its kernels wrote");
    find_types(draft);
    assemble_model(draft);
    TRY(model_validate(&draft->model));
    thneed_session *session;
    TRY(session_create(draft->context, &draft->model, SUBMIT_PLAIN, &session));
    thneed_status status = examine(worker, draft, session);
    thneed_session_destroy(session);
    if (status != THNEED_OK || wants_other_frames(draft))
        return status;
    decide_fates(draft);
    find_repeated_steps(draft);
    if (wants_other_frames(draft))
        return THNEED_OK;
    find_stages(draft);
    assemble_model(draft);
    TRY(audit_draft(draft));
    TRY(take_programs(draft));
    if (worker->banned & EXPERIMENT_POISON)
        draft_note(draft, "the kernels do not bear poisoned memory, so all that changes counts as state");
    return publish(worker, draft);
}

static thneed_status distill_frames(const struct worker *worker, const struct trace *trace,
                                    struct context *context, struct frames frames)
{
    char first_failure[1024] = "";
    thneed_status status = THNEED_OK;
    for (size_t attempts = 0; attempts < MAX_ATTEMPTS; attempts++) {
        struct arena arena = {.exhausted = exit_out_of_memory};
        struct draft draft = {&arena,
                              trace,
                              context,
                              frames,
                              frames.places.count,
                              .model = {.app = trace->objects.app,
                                        .targets = trace->objects.targets,
                                        .programs = trace->objects.programs}};
        status = attempt(worker, &draft);
        arena_free(&arena);
        if (status != THNEED_OK && !*first_failure)
            snprintf(first_failure, sizeof first_failure, "%s", thneed_last_error());
        /* Of a misfit, the first attempt tells best. A full disk or a failing driver speaks for itself. */
        if (!wants_other_frames(&draft))
            return status == THNEED_ERROR_UNSUPPORTED ? FAIL(status, "%s", first_failure) : status;
        frames = frames_skip(frames, draft.frames_to_skip);
        if (draft.frames_to_join)
            frames = frames_join(trace->arena, frames, draft.frames_to_join);
    }
    return FAIL(THNEED_ERROR_UNSUPPORTED, "%s",
                *first_failure ? first_failure : "the app's frames never repeat");
}

static thneed_status load_trace(struct arena *arena, const char *path, struct mapped_file *file,
                                struct trace *trace, struct period *period)
{
    TRY_WITHIN(file_map(path, file), "reading %s", path);
    TRY_WITHIN(trace_read(arena, file->bytes, trace), "reading %s", path);
    if (trace->refusal)
        return FAIL(THNEED_ERROR_UNSUPPORTED, "the app uses what cannot be recorded: %s", trace->refusal);
    *period = find_period(trace);
    return THNEED_OK;
}

/* The recording stops a little after it is asked to. What it got beyond the frames that the user asked for is
 * left out. */
static void apply_frame_limit(struct trace *trace, struct frames *frames, size_t limit)
{
    uint64_t previous = 0;
    for (size_t frame = 0, changes = 0; limit && frame + 1 < frames->places.count; frame++) {
        uint64_t data = 0;
        for (size_t part = 0; part < frames->length; part++)
            data += hash_uploads(frame_operation(trace, frames, frame, part));
        changes += data != previous;
        previous = data;
        if (changes >= max_size(limit, 2) && frames->places.items[frame][0] >= frame_start(frames, frame) &&
            frame_start(frames, frames->places.count) - frame_start(frames, frame) ==
                (frames->places.count - frame) * frames->length) {
            frames->places.count = frame + 1;
            trace->operations.count = frame_start(frames, frame + 1);
        }
    }
}

struct resources {
    struct arena arena;
    struct mapped_file journals[2];
    struct context *context;
};

static thneed_status work_with(const struct worker *worker, struct resources *resources)
{
    const struct distill_options *options = worker->options;
    struct trace trace, second_run;
    struct period period, second_period;
    TRY(load_trace(&resources->arena, options->journal, &resources->journals[0], &trace, &period));
    if (options->second_journal)
        TRY(load_trace(&resources->arena, options->second_journal, &resources->journals[1], &second_run,
                       &second_period));
    TRY(apply_corrections(options, &trace, options->second_journal ? &second_run : NULL));
    trace.ending = options->cut_short ? ENDING_FAILURE : trace.ending;
    struct frames frames;
    TRY(find_frames(&trace, &period, &frames));
    apply_frame_limit(&trace, &frames, options->frame_limit);
    if (trace.ending == ENDING_LIMIT)
        report("the journal reached its size limit, so the recording stopped there");
    size_t device;
    TRY(find_device(&trace, &frames, &device));
    TRY(open_app_device(&trace.objects.targets.items[device], &resources->context));
    return distill_frames(worker, &trace, resources->context, frames);
}

thneed_status work(const struct worker *worker)
{
    struct resources resources = {.arena = {.exhausted = exit_out_of_memory}};
    thneed_status status = work_with(worker, &resources);
    context_destroy(resources.context);
    for (size_t i = 0; i < COUNT_OF(resources.journals); i++)
        file_unmap(&resources.journals[i]);
    arena_free(&resources.arena);
    return status;
}
