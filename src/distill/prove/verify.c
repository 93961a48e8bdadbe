#include "base/clock.h"
#include "base/messages.h"
#include "base/number.h"
#include "distill/prove/prove.h"
#include "replay/core/memory.h"

#include <math.h>
#include <string.h>

enum { MIN_REPEATS = 3, MAX_REPEATS = 200 };
static const double REPEAT_SECONDS = 3;
static const uint8_t undefined_fills[2] = {0x5a, 0xa5};

/* For each frame and output candidate, the bytes that a run gave. */
typedef uint8_t ***results;

struct verifier {
    struct arena *arena;
    struct subject subject;
    const struct layout *layout;
    size_t frame_count;
    struct notes *notes;
    struct verification *found;
    bool *has_stand_ins; /* for each frame */
};

static thneed_status fill_fresh_memory(const struct layout *layout, thneed_session *session, uint8_t fill)
{
    struct arena arena = {.exhausted = exit_out_of_memory};
    thneed_status status = THNEED_OK;
    for (size_t i = 0; i < layout->origins.count && status == THNEED_OK; i++) {
        size_t size = allocation_size(layout, i);
        if (layout->origins.items[i].is_fresh)
            status = session_write_allocation(session, i, memset(NEW(&arena, uint8_t, size), fill, size));
        arena_free(&arena);
    }
    return status;
}

static thneed_status set_up_with_fill(const struct layout *layout, struct subject subject, uint8_t fill)
{
    struct arena arena = {.exhausted = exit_out_of_memory};
    struct initial_bytes *initial;
    thneed_status status = find_initial_bytes(&arena, subject.setup_context, layout, fill, &initial);
    for (size_t i = 0; i < layout->objects.allocations.count && status == THNEED_OK; i++)
        status = session_write_allocation(subject.session, i, initial[i].data);
    arena_free(&arena);
    return status;
}

/* With a fill, memory that the app left undefined holds that byte. */
static thneed_status run_frames(const struct verifier *verifier, uint8_t fill, results *outputs)
{
    thneed_session *session = verifier->subject.session;
    if (session->frame > 0)
        TRY(thneed_session_reset(session));
    if (fill)
        TRY(set_up_with_fill(verifier->layout, verifier->subject, fill));
    if (!*outputs)
        *outputs = NEW(verifier->arena, uint8_t **, verifier->frame_count);
    for (size_t frame = 0; frame < verifier->frame_count; frame++) {
        if (!(*outputs)[frame])
            (*outputs)[frame] = new_output_buffers(verifier->arena, &verifier->found->candidates);
        if (fill && frame > 0)
            TRY(fill_fresh_memory(verifier->layout, session, fill));
        session->selection = frame_entries(verifier->layout->frames, frame);
        feed_frame(verifier->subject.assembly, session, frame, (*outputs)[frame]);
        TRY_WITHIN(session_run_all_stages(session), "replaying frame %zu", frame);
    }
    return THNEED_OK;
}

static bool differs(const struct verifier *verifier, results outputs, size_t frame, size_t index)
{
    const struct candidate *output = &verifier->found->candidates.outputs.items[index];
    return verifier->subject.assembly->output_ports[index] != NONE && output->values[frame].data &&
           !verifier->has_stand_ins[frame] && runs_in_frame(verifier->layout->frames, output, frame) &&
           memcmp(outputs[frame][index], output->values[frame].data, output->size) != 0;
}

static struct mismatch first_mismatch(const struct verifier *verifier, results outputs)
{
    for (size_t frame = 0; frame < verifier->frame_count; frame++)
        for (size_t index = 0; index < verifier->found->candidates.outputs.count; index++)
            if (!verifier->found->is_erratic[index] && differs(verifier, outputs, frame, index))
                return (struct mismatch){frame, index};
    return (struct mismatch){NONE, NONE};
}

static void note_erratic(const struct verifier *verifier, results outputs, size_t index)
{
    const struct candidates *candidates = &verifier->found->candidates;
    const struct candidate *output = &candidates->outputs.items[index];
    thneed_type type = output_port(verifier->subject.assembly, index)->type;
    size_t unit = thneed_type_size(type), count = output->size / unit, most_different = 0;
    double largest = 0;
    for (size_t frame = 0; frame < verifier->frame_count; frame++) {
        const uint8_t *ours = outputs[frame][index], *theirs = output->values[frame].data;
        size_t different = 0;
        for (size_t i = 0; theirs && i < count; i++) {
            different += memcmp(ours + i * unit, theirs + i * unit, unit) != 0;
            largest = fmax(largest, fabs(element_value(type, ours, i) - element_value(type, theirs, i)));
        }
        most_different = max_size(most_different, different);
    }
    add_difference(
        verifier->notes, DIFFERENCE_NONDETERMINISM,
        "the kernels are not deterministic: the output of %s differs from run to run, and from the "
        "app's by up to %.3g, in up to %zu of %zu %s",
        describe_candidate(candidates, output).text, largest, most_different, count,
        type == THNEED_TYPE_UNKNOWN ? "bytes" : "values");
}

static void compare_runs(const struct verifier *verifier, results first, results again, size_t index)
{
    struct verification *found = verifier->found;
    const struct candidate *output = &found->candidates.outputs.items[index];
    for (size_t frame = 0; frame < verifier->frame_count && !found->is_erratic[index] && !is_preview(output);
         frame++) {
        if (memcmp(first[frame][index], again[frame][index], output->size) == 0)
            continue;
        found->is_erratic[index] = true;
        found->is_deterministic = false;
        bool first_is_off =
            first_mismatch(verifier, again).frame == NONE || differs(verifier, first, frame, index);
        note_erratic(verifier, first_is_off ? first : again, index);
    }
}

static thneed_status excuse_erratic_outputs(const struct verifier *verifier, results first)
{
    results again = NULL;
    double start = clock_seconds();
    for (size_t repeat = 0; repeat < MAX_REPEATS && first_mismatch(verifier, first).frame != NONE; repeat++) {
        if (repeat >= MIN_REPEATS && clock_seconds() - start > REPEAT_SECONDS)
            break;
        TRY(run_frames(verifier, 0, &again));
        for (size_t index = 0; index < verifier->found->candidates.outputs.count; index++)
            compare_runs(verifier, first, again, index);
    }
    return THNEED_OK;
}

static void adopt_undefined_bytes(const struct verifier *verifier, results ours, const results filled[2],
                                  size_t index)
{
    struct candidates *candidates = &verifier->found->candidates;
    struct candidate *output = &candidates->outputs.items[index];
    output->values =
        arena_copy(verifier->arena, output->values, verifier->layout->frames->count * sizeof *output->values);
    size_t most = 0;
    for (size_t frame = 0; frame < verifier->frame_count; frame++) {
        if (!differs(verifier, ours, frame, index))
            continue;
        uint8_t *expected = arena_copy(verifier->arena, output->values[frame].data, output->size);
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
    verifier->found->has_unwritten_bytes |= most > 0;
    if (most && candidate_sample(output)->crossing == CROSSING_CALL)
        add_difference(
            verifier->notes, DIFFERENCE_UNWRITTEN_BYTES,
            "the app reads up to %zu byte%s after %s that nothing has written; replay's may differ there",
            most, plural(most), describe_candidate(candidates, output).text);
}

/* An app may read back padding that nothing ever wrote. Replay's bytes are as good as its own there. */
static thneed_status excuse_undefined_bytes(const struct verifier *verifier, results ours)
{
    results filled[2] = {NULL, NULL};
    for (size_t i = 0; i < 2; i++)
        TRY(run_frames(verifier, undefined_fills[i], &filled[i]));
    DETACH(verifier->arena, verifier->found->candidates.outputs);
    for (size_t index = 0; index < verifier->found->candidates.outputs.count; index++)
        adopt_undefined_bytes(verifier, ours, filled, index);
    return run_frames(verifier, 0, &ours);
}

/* A host pointer that never changed, although kernels wrote its object, is on a device that only caches it.
 * So the app cannot have looked there. */
static void excuse_stale_host_pointers(const struct verifier *verifier, results ours)
{
    struct verification *found = verifier->found;
    DETACH(verifier->arena, found->candidates.outputs);
    ENUMERATE (index, output, found->candidates.outputs) {
        bool never_changed = candidate_sample(output)->crossing == CROSSING_SHARED && !is_preview(output),
             is_stale = false;
        for (size_t frame = 0; never_changed && frame < verifier->frame_count; frame++) {
            never_changed = !output->recorded->events[frame] || is_unchanged(output->recorded->events[frame]);
            is_stale |= differs(verifier, ours, frame, index);
        }
        if (!never_changed || !is_stale)
            continue;
        found->is_passed_on[index] = true;
        output->values = NEW(verifier->arena, struct bytes, verifier->layout->frames->count);
        for (size_t frame = 0; frame < verifier->frame_count; frame++)
            output->values[frame] =
                (struct bytes){arena_copy(verifier->arena, ours[frame][index], output->size), output->size};
    }
}

static void compare_previews(const struct verifier *verifier, results outputs)
{
    const candidate_list *list = &verifier->found->candidates.outputs;
    ENUMERATE (index, preview, *list) {
        if (!is_preview(preview) || verifier->subject.assembly->output_ports[index] == NONE)
            continue;
        bool same = true;
        for (size_t frame = 0; frame < verifier->frame_count; frame++)
            same &= memcmp(outputs[frame][index], outputs[frame][preview->preview_of], preview->size) == 0;
        verifier->found->is_passed_on[preview->preview_of] = same;
    }
}

thneed_status verify_frames(struct arena *arena, struct subject subject, const struct verification *earlier,
                            struct notes *notes, struct verification *verification)
{
    const struct candidates *candidates = earlier ? &earlier->candidates : subject.assembly->plan.candidates;
    const struct frames *frames = candidates->layout->frames;
    size_t count = candidates->outputs.count;
    struct verification found = {
        *candidates,
        earlier ? arena_copy(arena, earlier->is_erratic, count * sizeof(bool)) : NEW(arena, bool, count),
        NEW(arena, bool, count),
        !earlier || earlier->is_deterministic,
        earlier && earlier->has_unwritten_bytes,
        .frame_count = earlier ? earlier->frame_count : count_unbroken_frames(frames)};
    /* Frames that begin with stand-ins have nothing before a gap. */
    found.frame_count = found.frame_count ? found.frame_count : frames->count;
    struct verifier verifier = {arena,
                                subject,
                                candidates->layout,
                                found.frame_count,
                                notes,
                                &found,
                                NEW(arena, bool, frames->count)};
    for (size_t frame = 0; frame < frames->count; frame++)
        verifier.has_stand_ins[frame] = has_stand_ins(frames, frame);
    results outputs = NULL;
    double start = clock_seconds();
    TRY(run_frames(&verifier, 0, &outputs));
    found.frame_seconds = (clock_seconds() - start) / (double)verifier.frame_count;
    if (!earlier)
        excuse_stale_host_pointers(&verifier, outputs);
    if (first_mismatch(&verifier, outputs).frame != NONE)
        TRY(excuse_undefined_bytes(&verifier, outputs));
    TRY(excuse_erratic_outputs(&verifier, outputs));
    compare_previews(&verifier, outputs);
    found.mismatch = first_mismatch(&verifier, outputs);
    *verification = found;
    return THNEED_OK;
}

thneed_status fail_mismatch(const struct verification *verification)
{
    const struct candidates *candidates = &verification->candidates;
    return FAIL(
        THNEED_ERROR_UNSUPPORTED,
        "replaying frame %zu gives other bytes after %s than the app got. Its frames do not repeat in all "
        "that matters: it may branch on its data, race, use memory that it never wrote, or change memory "
        "unseen. Try the app under Oclgrind, which finds races and unwritten memory",
        frame_number(candidates->layout->frames, verification->mismatch.frame),
        describe_candidate(candidates, &candidates->outputs.items[verification->mismatch.output]).text);
}

thneed_status verify_second_run(struct arena *arena, struct subject subject,
                                const struct verification *verification)
{
    const struct port_plan *plan = &subject.assembly->plan;
    const struct candidates *candidates = plan->candidates;
    const struct frames *frames = candidates->layout->frames;
    if (frames->count > 1 || !frame_operation(frames, 0, 0)->counterpart)
        return THNEED_OK;
    uint8_t **buffers = new_output_buffers(arena, candidates);
    TRY(thneed_session_reset(subject.session));
    feed_frame(subject.assembly, subject.session, 0, buffers);
    EACH (input, candidates->inputs) {
        const struct event *other = candidate_sample(input)->counterpart;
        if (input_decision(plan, input)->use == PORT_REQUIRED && other)
            subject.session->inputs[subject.assembly->input_ports[INDEX_IN(candidates->inputs, input)]] =
                (is_scalar(input) ? scalar_of(other, input->argument) : other->data).data + input->offset;
    }
    TRY(session_run_all_stages(subject.session));
    ENUMERATE (index, output, candidates->outputs) {
        const struct event *other = candidate_sample(output)->counterpart;
        if (output_use(plan, output) == PORT_REQUIRED && other && !verification->is_erratic[index] &&
            memcmp(other->data.data + output->offset, buffers[index], output->size) != 0)
            return FAIL(
                THNEED_ERROR_UNSUPPORTED,
                "with the second run's inputs, the output of %s differs from the app's. Try one run of "
                "three frames or more",
                describe_candidate(candidates, output).text);
    }
    return THNEED_OK;
}
