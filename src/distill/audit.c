/* A model can reproduce every recorded frame and still be wrong for others. These are the signs of that. */
#include "base/number.h"
#include "distill/fates.h"

#include <string.h>

static bool has_state(const struct draft *draft)
{
    bool any = model_role_size(&draft->model, ROLE_STATE) > 0;
    EACH (input, draft->inputs)
        any |= input->fed_back;
    return any;
}

/* What the app did besides the frame. */
struct extras {
    const struct event *first;
    size_t launches, reads;
};

static void add_extras(const struct trace *trace, size_t place, size_t end, struct extras *extras)
{
    for (; place < end; place++) {
        const struct event *operation = trace->operations.items[place];
        extras->first = extras->first ? extras->first : operation;
        extras->launches += operation->command.operation == OP_LAUNCH;
        extras->reads += reads_back(operation, CROSSING_CALL);
    }
}

static struct extras extras_in_frame(const struct draft *draft, size_t frame)
{
    struct extras extras = {0};
    const size_t *places = draft->frames.places.items[frame];
    for (size_t part = 0; part < draft->frames.length; part++)
        add_extras(draft->trace, part ? places[part - 1] + 1 : frame_start(&draft->frames, frame),
                   places[part], &extras);
    return extras;
}

/* Set-up may reach into a second frame, as a JIT's does. Later, other work is a branch that the model lacks.
 */
static thneed_status check_between_frames(struct draft *draft)
{
    size_t first_odd = NONE, reading = 0;
    for (size_t frame = draft->frame_count; frame-- > 1;) {
        struct extras extras = extras_in_frame(draft, frame);
        reading += extras.reads > 0;
        if (extras.reads > 0 || (extras.first && (frame > 1 || !extras_in_frame(draft, 0).first)))
            first_odd = frame;
    }
    if (first_odd == NONE)
        return THNEED_OK;
    const char *what = describe_operation(draft->arena, extras_in_frame(draft, first_odd).first);
    if (reading >= 2 && 4 * reading >= draft->frame_count)
        return FAIL(THNEED_ERROR_UNSUPPORTED,
                    "the app's frames never repeat for long: between %zu of %zu, it runs other "
                    "commands and reads their results, beginning with a %s",
                    reading, draft->frame_count, what);
    draft_warn(draft,
               "in frame %zu the app did more than in the others, beginning with a %s. The model never takes "
               "that branch",
               draft->frames.skipped + first_odd, what);
    return THNEED_OK;
}

static void check_before_first_frame(struct draft *draft)
{
    struct extras extras = {0};
    add_extras(draft->trace, 0, draft->frames.places.items[0][0], &extras);
    if (draft->frames.skipped > 0 && has_state(draft))
        draft_warn(draft,
                   "the app's first %zu frame%s count as warm-up, so state starts as it was after them",
                   draft->frames.skipped, plural(draft->frames.skipped));
    else if (draft->frames.skipped > 0)
        draft_note(draft,
                   "warning: the app's first %zu frame%s count as warm-up: they differ from the steady frame",
                   draft->frames.skipped, plural(draft->frames.skipped));
    else if (extras.reads > 0 && has_state(draft))
        draft_warn(draft, "the app read back other results before its first steady frame; state starts as it "
                          "was after them");
    else if (extras.reads > 0)
        draft_note(draft,
                   "warning: %zu launches with %zu read-back%s before the first steady frame count as set-up",
                   extras.launches, extras.reads, plural(extras.reads));
}

static void check_after_last_frame(struct draft *draft)
{
    const struct trace *trace = draft->trace;
    size_t place = frame_start(&draft->frames, draft->frame_count);
    while (
        place < trace->operations.count &&
        trace->operations.items[place]->token ==
            frame_operation(trace, &draft->frames, 0,
                            (place - frame_start(&draft->frames, draft->frame_count)) % draft->frames.length)
                ->token)
        place++;
    struct extras extras = {0};
    add_extras(trace, place, trace->operations.count, &extras);
    if (extras.reads > 0)
        draft_warn(draft,
                   "after frame %zu the app ran other commands and read their results, beginning with a %s. "
                   "They are not in the model",
                   draft->frames.skipped + draft->frame_count - 1,
                   describe_operation(draft->arena, extras.first));
}

static thneed_status check_pools(const struct draft *draft)
{
    EACH (facts, draft->facts) {
        size_t index = INDEX_IN(draft->facts, facts);
        bool matters = false;
        EACH (range, draft->model.allocations.items[index].ranges)
            matters |= range->role != ROLE_SCRATCH;
        EACH (input, draft->inputs)
            if (input->argument == NONE && input->fate != FATE_DROPPED &&
                channel_view(draft, input)->allocation == index)
                matters = !input->varies && channel_sample(draft, input)->issued <
                                                frame_operation(draft->trace, &draft->frames, 0, 0)->issued;
        if (facts->is_unlapped && matters)
            return FAIL(THNEED_ERROR_UNSUPPORTED,
                        "the app takes another buffer from a ring in each frame, and did not come round in "
                        "%zu frames, so "
                        "the ring's length is unknown. Record more frames (THNEED_FRAMES)",
                        draft->frame_count);
    }
    return THNEED_OK;
}

/* Gives whatever looks like an input of the first frame, or of one before it, other bytes that the app has
 * used. */
static struct bytes swap_first_input(const struct draft *draft, const struct event *write)
{
    EACH (input, draft->inputs) {
        const struct event *first = column_of(draft, input)->events[0];
        if (!input->varies || input->argument != NONE || input->fed_back || !first ||
            write->data.size != input->size || write->issued > first->issued ||
            bytes_all_equal(write->data, write->data.data[0]))
            continue;
        bool same_place = write->crossing != CROSSING_CREATION &&
                          write->command.target.view == first->command.target.view &&
                          write->command.target.box.origin[0] == first->command.target.box.origin[0];
        for (size_t frame = 1;
             (same_place || write->data.data == first->data.data) && frame < draft->frame_count; frame++)
            if (!bytes_equal(input->values[frame], write->data))
                return input->values[frame];
    }
    return write->data;
}

static bool is_input_target(const struct draft *draft, size_t allocation, size_t byte)
{
    EACH (input, draft->inputs)
        if (input->argument == NONE && channel_view(draft, input)->allocation == allocation &&
            span_contains(region_span(&draft->model, channel_region(draft, input)),
                          (struct span){byte, byte + 1}))
            return true;
    return false;
}

static thneed_status check_seeded_state(struct draft *draft)
{
    if (draft->frame_count < 2 || draft->frames.skipped > 0 ||
        frame_start(&draft->frames, 1) == draft->frames.length)
        return THNEED_OK;
    uint8_t **swapped;
    TRY(run_setup(draft, 0, swap_first_input, &swapped));
    EACH (facts, draft->facts) {
        size_t index = INDEX_IN(draft->facts, facts);
        EACH (range, draft->model.allocations.items[index].ranges)
            for (size_t i = 0; range->role != ROLE_SCRATCH && i < range->size; i++) {
                if (swapped[index][range->offset + i] == (range->data.size ? range->data.data[i] : 0) ||
                    is_input_target(draft, index, range->offset + i))
                    continue;
                draft_warn(
                    draft,
                    "the app computed some of its state or weights from its first input. Replay starts "
                    "from the recorded result, whatever its own first input is");
                return THNEED_OK;
            }
    }
    return THNEED_OK;
}

static void check_inputs(struct draft *draft)
{
    bool any = false, any_varies = false, any_upload = false, any_optional = false;
    EACH (input, draft->inputs) {
        size_t uploads = 0;
        for (size_t frame = 0; frame < draft->frame_count; frame++)
            uploads += column_of(draft, input)->events[frame] != NULL;
        if (input->fate == FATE_REQUIRED && uploads < draft->frame_count && !input->fed_back &&
            !column_of(draft, input)->is_late)
            draft_note(
                draft,
                "warning: the app uploads %s in only %zu of %zu frames. Replay takes it in every frame",
                draft->model.inputs.items[input->port].info.name, uploads, draft->frame_count);
        any |= input->fate == FATE_REQUIRED;
        any_upload |= input->fate == FATE_REQUIRED && input->argument == NONE;
        any_optional |= input->fate == FATE_OPTIONAL;
        any_varies |= input->fate == FATE_REQUIRED && input->varies;
    }
    if (!any)
        draft_note(draft, "warning: no input was found: the app uploads nothing from frame to frame, so "
                          "replay needs --frames N");
    else if (any_optional && !any_upload)
        draft_note(draft, "warning: only scalars changed from frame to frame, so every upload defaults to "
                          "its recorded bytes");
    else if (!any_varies && draft->frame_count > 1)
        draft_note(
            draft,
            "warning: the app's data was the same in every frame, so all that it uploads counts as input");
}

thneed_status audit_draft(struct draft *draft)
{
    TRY(check_pools(draft));
    TRY(check_between_frames(draft));
    check_before_first_frame(draft);
    check_after_last_frame(draft);
    check_inputs(draft);
    return check_seeded_state(draft);
}
