#include "base/clock.h"
#include "base/messages.h"
#include "base/number.h"
#include "distill/draft.h"
#include "replay/core/memory.h"
#include "replay/core/run.h"

#include <math.h>
#include <string.h>

enum { MIN_REPEATS = 3, MAX_REPEATS = 200 };
static const double REPEAT_SECONDS = 3;
static const uint8_t undefined_fills[2] = {0x5a, 0xa5};

/* For each frame and output channel, the bytes that a run gave. */
typedef uint8_t ***results;

static thneed_status fill_fresh_memory(const struct draft *draft, thneed_session *session, uint8_t fill)
{
    struct arena arena = {.exhausted = exit_out_of_memory};
    thneed_status status = THNEED_OK;
    for (size_t i = 0; i < draft->facts.count && status == THNEED_OK; i++) {
        size_t size = draft->model.allocations.items[i].size;
        if (draft->facts.items[i].is_fresh)
            status = session_write_allocation(session, i, memset(NEW(&arena, uint8_t, size), fill, size));
        arena_free(&arena);
    }
    return status;
}

static thneed_status set_up_with_fill(const struct draft *draft, thneed_session *session, uint8_t fill)
{
    struct arena arena = {.exhausted = exit_out_of_memory};
    struct initial_bytes *initial;
    thneed_status status = collect_setup(draft, &arena, fill, &initial);
    for (size_t i = 0; i < draft->facts.count && status == THNEED_OK; i++)
        status = session_write_allocation(session, i, initial[i].data);
    arena_free(&arena);
    return status;
}

/* With a fill, memory that the app left undefined holds that byte. */
static thneed_status run_frames(const struct draft *draft, thneed_session *session, uint8_t fill,
                                results *outputs)
{
    if (session->frame > 0)
        TRY(thneed_session_reset(session));
    if (fill)
        TRY(set_up_with_fill(draft, session, fill));
    if (!*outputs)
        *outputs = NEW(draft->arena, uint8_t **, draft->frame_count);
    for (size_t frame = 0; frame < draft->frame_count; frame++) {
        if (!(*outputs)[frame])
            (*outputs)[frame] = new_output_buffers(draft);
        if (fill && frame > 0)
            TRY(fill_fresh_memory(draft, session, fill));
        feed_frame(draft, session, frame, (*outputs)[frame]);
        TRY_WITHIN(session_run_all_stages(session), "replaying frame %zu", frame);
    }
    return THNEED_OK;
}

static bool differs(const struct draft *draft, results outputs, size_t frame, size_t index)
{
    const struct channel *output = &draft->outputs.items[index];
    return output->fate != FATE_DROPPED && output->values[frame].data &&
           memcmp(outputs[frame][index], output->values[frame].data, output->size) != 0;
}

static struct mismatch first_mismatch(const struct draft *draft, results outputs)
{
    for (size_t frame = 0; frame < draft->frame_count; frame++)
        for (size_t index = 0; index < draft->outputs.count; index++)
            if (!draft->outputs.items[index].is_erratic && differs(draft, outputs, frame, index))
                return (struct mismatch){frame, index};
    return (struct mismatch){NONE, NONE};
}

static void warn_erratic(struct draft *draft, results outputs, size_t index)
{
    const struct channel *output = &draft->outputs.items[index];
    size_t unit = thneed_type_size(output->type), count = output->size / unit, most_different = 0;
    double largest = 0;
    for (size_t frame = 0; frame < draft->frame_count; frame++) {
        const uint8_t *ours = outputs[frame][index], *theirs = output->values[frame].data;
        size_t different = 0;
        for (size_t i = 0; theirs && i < count; i++) {
            different += memcmp(ours + i * unit, theirs + i * unit, unit) != 0;
            largest = fmax(
                largest, fabs(element_value(output->type, ours, i) - element_value(output->type, theirs, i)));
        }
        most_different = max_size(most_different, different);
    }
    draft_warn(
        draft,
        "the kernels are not deterministic: the output of %s differs from run to run, and from the app's "
        "by up to %.3g, in up to %zu of %zu %s",
        describe_column(draft, output->column), largest, most_different, count,
        output->type == THNEED_TYPE_UNKNOWN ? "bytes" : "values");
}

static thneed_status excuse_erratic_outputs(struct draft *draft, thneed_session *session, results first)
{
    results again = NULL;
    double start = clock_seconds();
    for (size_t repeat = 0; repeat < MAX_REPEATS && first_mismatch(draft, first).frame != NONE; repeat++) {
        if (repeat >= MIN_REPEATS && clock_seconds() - start > REPEAT_SECONDS)
            break;
        TRY(run_frames(draft, session, 0, &again));
        EACH (output, draft->outputs) {
            size_t index = INDEX_IN(draft->outputs, output);
            for (size_t frame = 0; frame < draft->frame_count && !output->is_erratic && !output->is_witness;
                 frame++) {
                output->is_erratic = memcmp(first[frame][index], again[frame][index], output->size) != 0;
                if (output->is_erratic)
                    warn_erratic(draft,
                                 first_mismatch(draft, again).frame == NONE ||
                                         differs(draft, first, frame, index)
                                     ? first
                                     : again,
                                 index);
            }
        }
    }
    return THNEED_OK;
}

/* An app may read back padding that nothing ever wrote. Replay's bytes are as good as its own there. */
static thneed_status excuse_undefined_bytes(struct draft *draft, thneed_session *session, results ours)
{
    results filled[2] = {NULL, NULL};
    for (size_t i = 0; i < 2; i++)
        TRY(run_frames(draft, session, undefined_fills[i], &filled[i]));
    EACH (output, draft->outputs) {
        size_t index = INDEX_IN(draft->outputs, output), most = 0;
        for (size_t frame = 0; frame < draft->frame_count; frame++) {
            if (!differs(draft, ours, frame, index))
                continue;
            uint8_t *expected = arena_copy(draft->arena, output->values[frame].data, output->size);
            size_t count = 0;
            for (size_t i = 0; i < output->size; i++)
                if (filled[0][frame][index][i] == undefined_fills[0] &&
                    filled[1][frame][index][i] == undefined_fills[1]) {
                    expected[i] = ours[frame][index][i];
                    count++;
                }
            output->values[frame].data = expected;
            most = max_size(most, count);
        }
        if (most && channel_sample(draft, output)->crossing == CROSSING_CALL)
            draft_warn(
                draft,
                "the app reads up to %zu byte%s after %s that nothing has written; replay's may differ there",
                most, plural(most), describe_column(draft, output->column));
    }
    return run_frames(draft, session, 0, &ours);
}

static void hear_witnesses(struct draft *draft, results outputs)
{
    EACH (witness, draft->outputs) {
        if (!witness->is_witness || witness->fate == FATE_DROPPED)
            continue;
        bool same = true;
        for (size_t frame = 0; frame < draft->frame_count; frame++)
            same &= memcmp(outputs[frame][INDEX_IN(draft->outputs, witness)], outputs[frame][witness->source],
                           witness->size) == 0;
        draft->outputs.items[witness->source].is_passed_on = same;
    }
}

thneed_status verify_frames(struct draft *draft, thneed_session *session, struct mismatch *mismatch)
{
    results outputs = NULL;
    double start = clock_seconds();
    TRY(run_frames(draft, session, 0, &outputs));
    draft->frame_seconds = (clock_seconds() - start) / (double)draft->frame_count;
    if (first_mismatch(draft, outputs).frame != NONE)
        TRY(excuse_undefined_bytes(draft, session, outputs));
    TRY(excuse_erratic_outputs(draft, session, outputs));
    hear_witnesses(draft, outputs);
    *mismatch = first_mismatch(draft, outputs);
    return THNEED_OK;
}

thneed_status verify_second_run(struct draft *draft, thneed_session *session)
{
    if (draft->frame_count > 1 || !frame_operation(draft->trace, &draft->frames, 0, 0)->twin)
        return THNEED_OK;
    uint8_t **buffers = new_output_buffers(draft);
    TRY(thneed_session_reset(session));
    feed_frame(draft, session, 0, buffers);
    EACH (input, draft->inputs) {
        const struct event *twin = channel_sample(draft, input)->twin;
        if (input->fate == FATE_REQUIRED && twin)
            session->inputs[input->port] =
                (input->argument == NONE ? twin->data : scalar_of(twin, input->argument)).data +
                input->offset;
    }
    TRY(session_run_all_stages(session));
    EACH (output, draft->outputs) {
        const struct event *twin = channel_sample(draft, output)->twin;
        if (output->fate == FATE_REQUIRED && twin && !output->is_erratic &&
            memcmp(twin->data.data + output->offset, buffers[INDEX_IN(draft->outputs, output)],
                   output->size) != 0)
            return FAIL(THNEED_ERROR_UNSUPPORTED,
                        "with the second run's inputs, the output of %s differs from the app's",
                        describe_column(draft, output->column));
    }
    return THNEED_OK;
}
