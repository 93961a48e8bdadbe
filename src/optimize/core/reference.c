#include "optimize/core/optimizer.h"
#include "replay/core/memory.h"
#include "trial/child.h"
#include "trial/comparison.h"

#include <math.h>

enum {
    MIN_PERTURBED_FRAMES = 2,
    PERTURBED_FRAMES = 12,
    FRAMES_WITH_STATE = 96,
    MAX_RESULT_BYTES = 256 << 20
};
static const double SHARE_OF_BUDGET = 0.01, MIN_SECONDS = 0.5, SHARE_TO_REPEAT = 0.03, MIN_REPEAT_SECONDS = 2;

struct job {
    const struct reference *reference;
    const thneed_model *model;
};

static thneed_status digest_state(thneed_session *session, uint8_t *buffer, uint64_t *digest)
{
    *digest = 0;
    ENUMERATE (index, allocation, session->model->allocations) {
        if (!allocation_role_size(allocation, ROLE_STATE))
            continue;
        TRY(session_read_allocation(session, index, buffer));
        EACH (range, allocation->ranges)
            if (range->role == ROLE_STATE)
                *digest = hash_bytes(*digest, (struct bytes){buffer + range->offset, range->size});
    }
    return THNEED_OK;
}

static thneed_status run_frames(struct context *context, const void *data, FILE *reply)
{
    const struct job *job = data;
    const struct reference *reference = job->reference;
    struct feed feed;
    TRY(feed_open(context, job->model, reference->testbed->target, reference->perturbation, &feed));
    size_t largest = 0;
    EACH (allocation, job->model->allocations)
        largest =
            allocation_role_size(allocation, ROLE_STATE) ? max_size(largest, allocation->size) : largest;
    uint8_t *buffer = NEW(&context->arena, uint8_t, largest);
    for (size_t frame = 0; frame < reference->frame_count; frame++) {
        TRY(feed_run(&feed, frame, reply));
        uint64_t state;
        TRY(digest_state(feed.session, buffer, &state));
        REPLY_PUT(reply, state);
    }
    return THNEED_OK;
}

static thneed_status run_model(const struct reference *reference, const thneed_model *model,
                               struct arena *arena, struct bytes *results)
{
    double seconds = testbed_timeout(reference->testbed, model) +
                     4 * reference->testbed->frame_seconds * (double)reference->frame_count;
    return child_run(reference->testbed->device.choice, seconds, run_frames, &(struct job){reference, model},
                     arena, results);
}

static thneed_status compare(const struct reference *reference, const thneed_model *model,
                             struct bytes actual)
{
    struct bytes expected = reference->results;
    double tolerance = reference->tolerance;
    for (size_t frame = 0; frame < reference->frame_count; frame++) {
        EACH (port, model->outputs)
            if (compare_elements(port->info.type, reply_take(&actual), reply_take(&expected), tolerance)
                    .beyond)
                return FAIL(THNEED_ERROR_DEVICE, "it gives other bytes in %s of frame %zu%s", port->info.name,
                            frame, tolerance > 0 ? ", beyond the tolerance" : "");
        /* State has no type to measure an error by. With a tolerance it shows in the outputs that follow. */
        if (!bytes_equal(reply_take(&actual), reply_take(&expected)) && tolerance == 0)
            return FAIL(THNEED_ERROR_DEVICE, "it leaves other bytes in the state after frame %zu", frame);
    }
    return THNEED_OK;
}

thneed_status reference_check(const struct arena *arena, const struct reference *reference,
                              const thneed_model *model)
{
    struct arena scratch = {.exhausted = arena->exhausted};
    struct bytes results;
    thneed_status status = run_model(reference, model, &scratch, &results);
    if (status == THNEED_OK)
        status = compare(reference, model, results);
    arena_free(&scratch);
    return status;
}

static size_t count_frames(const struct reference *reference, const thneed_model *model, double budget)
{
    size_t cycle = model->phase_count, frame_size = 1;
    EACH (rotation, model->rotations)
        cycle = max_size(cycle, rotation->count);
    EACH (port, model->outputs)
        frame_size += port->info.size;
    size_t wanted =
        max_size(2 * cycle, model_role_size(model, ROLE_STATE) ? FRAMES_WITH_STATE : PERTURBED_FRAMES);
    double affordable = fmax(budget * SHARE_OF_BUDGET, MIN_SECONDS) / reference->testbed->frame_seconds;
    wanted = min_size((size_t)fmin((double)wanted, affordable), MAX_RESULT_BYTES / frame_size);
    return model->frames.count + max_size(wanted, MIN_PERTURBED_FRAMES);
}

thneed_status reference_take(struct arena *arena, const thneed_model *model, double budget,
                             struct reference *reference)
{
    reference->frame_count = count_frames(reference, model, budget);
    for (reference->perturbation = PERTURB_VALUES;; reference->perturbation--) {
        thneed_status status = run_model(reference, model, arena, &reference->results);
        /* A model that differs from itself would fail every check. For a slow one, that is the cheaper way to
         * find out. */
        bool repeats = reference->testbed->frame_seconds * (double)reference->frame_count <
                       fmax(budget * SHARE_TO_REPEAT, MIN_REPEAT_SECONDS);
        if (status == THNEED_OK && repeats &&
            (status = reference_check(arena, reference, model)) != THNEED_OK)
            error_prefix("two runs differ, so only --tolerance could let a change pass");
        if (status == THNEED_OK || reference->perturbation == PERTURB_NOTHING)
            return status;
        report("on perturbed inputs the model itself fails (%s), so the checks use %s", thneed_last_error(),
               reference->perturbation == PERTURB_VALUES ? "only recorded values"
                                                         : "only the recorded frames");
    }
}
