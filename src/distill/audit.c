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
    size_t end = frame_start(&draft->frames, draft->frame_count), place = end;
    while (place < trace->operations.count &&
           trace->operations.items[place]->token ==
               frame_operation(trace, &draft->frames, 0, (place - end) % draft->frames.length)->token)
        place++;
    if (trace->ending == ENDING_EXIT && place - end >= draft->frames.length)
        draft_note(
            draft,
            "warning: the app's last frame differs from the others in what it transfers, and is left out");
    struct extras extras = {0};
    add_extras(trace, place, trace->operations.count, &extras);
    if (extras.reads > 0)
        draft_warn(draft,
                   "after frame %zu the app ran other commands and read their results, beginning with a %s. "
                   "They are not in the model",
                   draft->frames.skipped + draft->frame_count - 1,
                   describe_operation(draft->arena, extras.first));
}

/* What goes to a visitor never reaches its host in the model, though a later frame may look for it there. */
static bool visits_what_lasts(const struct draft *draft, const struct allocation_facts *facts)
{
    if (facts->is_visitor)
        EACH (range, draft->model.allocations.items[facts->host].ranges)
            if (facts->offset_in_host < range->offset + range->size)
                return range->role != ROLE_SCRATCH;
    return false;
}

static thneed_status check_pools(const struct draft *draft)
{
    bool *matters = NEW(draft->arena, bool, draft->model.allocations.count);
    EACH (allocation, draft->model.allocations)
        matters[INDEX_IN(draft->model.allocations, allocation)] =
            allocation_role_size(allocation, ROLE_SCRATCH) < allocation->size;
    size_t began = frame_operation(draft->trace, &draft->frames, 0, 0)->issued;
    EACH (input, draft->inputs)
        if (input->argument == NONE && input->fate != FATE_DROPPED)
            matters[channel_view(draft, input)->allocation] =
                !input->varies && channel_sample(draft, input)->issued < began;
    EACH (facts, draft->facts) {
        if ((facts->is_unlapped && matters[INDEX_IN(draft->facts, facts)]) || visits_what_lasts(draft, facts))
            return FAIL(THNEED_ERROR_UNSUPPORTED,
                        "the app takes another buffer from a ring in each frame, and did not come round in "
                        "%zu frames, so "
                        "the ring's length is unknown. Record more frames (THNEED_FRAMES)",
                        draft->frame_count);
    }
    return THNEED_OK;
}

static bool was_read_prematurely(const struct draft *draft, const struct column *column)
{
    const struct event *first = column->events[0];
    EACH (read, draft->trace->premature_reads)
        if (first &&
            memcmp(&(*read)->command.source, &first->command.source, sizeof first->command.source) == 0)
            return true;
    return false;
}

/* A recording that was cut short may lack the last frame's reads, and a map to write to looks like a read. */
static void check_outputs(struct draft *draft)
{
    EACH (output, draft->outputs) {
        const struct column *column = column_of(draft, output);
        size_t reads = count_events(draft, column);
        bool was_cut = draft->trace->ending != ENDING_EXIT && reads == column->sample + 1;
        if (output->fate == FATE_REQUIRED && reads < draft->frame_count && !was_cut &&
            column_sample(column)->crossing == CROSSING_CALL)
            draft_warn(draft,
                       "the app reads %s in only %zu of %zu frames. Replay gives it in every frame, as it is "
                       "after %s",
                       draft->model.outputs.items[output->port].info.name, reads, draft->frame_count,
                       describe_column(draft, output->column));
        /* Only the app's last frame would have told which frame each read belongs to. */
        if (output->fate == FATE_REQUIRED && was_cut && was_read_prematurely(draft, column))
            draft_warn(draft,
                       "the app also read %s before its first launch. If it begins each frame with that "
                       "read, replay gives those bytes one frame ahead",
                       draft->model.outputs.items[output->port].info.name);
    }
}

static void check_inputs(struct draft *draft)
{
    bool any = false, any_varies = false, any_upload = false, any_optional = false;
    EACH (input, draft->inputs) {
        size_t uploads = count_events(draft, column_of(draft, input));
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
    check_outputs(draft);
    check_phases(draft);
    if (draft->frame_count == 2)
        draft_note(draft, "warning: two frames are too few to be sure what is set-up and what is input, "
                          "output or state. Record three or more");
    return check_seeding(draft);
}
