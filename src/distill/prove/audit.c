#include "base/number.h"
#include "distill/prove/prove.h"

#include <string.h>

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

static struct extras extras_in_frame(const struct frames *frames, size_t frame)
{
    struct extras extras = {0};
    const size_t *places = frames->places[frame];
    for (size_t position = 0; position < frames->length; position++)
        add_extras(frames->trace, position ? places[position - 1] + 1 : frame_start(frames, frame),
                   places[position], &extras);
    return extras;
}

/* Set-up may reach into a second frame, as a JIT's does. Later work is a branch that the model lacks. */
static thneed_status check_between_frames(const struct frames *frames, struct notes *notes)
{
    size_t first_odd = NONE, reading = 0;
    for (size_t frame = frames->count; frame-- > 1;) {
        struct extras extras = extras_in_frame(frames, frame);
        reading += extras.reads > 0;
        if (extras.reads > 0 || (extras.first && (frame > 1 || !extras_in_frame(frames, 0).first)))
            first_odd = frame;
    }
    if (first_odd == NONE)
        return THNEED_OK;
    struct description what = describe_operation(extras_in_frame(frames, first_odd).first);
    if (reading >= 2 && 4 * reading >= frames->count)
        return FAIL(THNEED_ERROR_UNSUPPORTED,
                    "the app's frames never repeat for long: between %zu of %zu, it runs other "
                    "commands and reads their results, beginning with a %s",
                    reading, frames->count, what.text);
    add_warning(
        notes,
        "in frame %zu the app did more than in the others, beginning with a %s. The model never takes "
        "that branch",
        frames->skipped + first_odd, what.text);
    return THNEED_OK;
}

static void check_before_first_frame(const struct frames *frames, bool has_state, struct notes *notes)
{
    struct extras extras = {0};
    add_extras(frames->trace, 0, frames->places[0][0], &extras);
    if (frames->skipped > 0 && has_state)
        add_warning(notes,
                    "the app's first %zu frame%s count as warm-up, so state starts as it was after them",
                    frames->skipped, plural(frames->skipped));
    else if (frames->skipped > 0)
        add_remark(notes,
                   "warning: the app's first %zu frame%s count as warm-up: they differ from the steady frame",
                   frames->skipped, plural(frames->skipped));
    else if (extras.reads > 0 && has_state)
        add_warning(notes,
                    "the app read back other results before its first steady frame; state starts as it "
                    "was after them");
    else if (extras.reads > 0)
        add_remark(notes,
                   "warning: %zu launches with %zu read-back%s before the first steady frame count as set-up",
                   extras.launches, extras.reads, plural(extras.reads));
}

static void check_after_last_frame(const struct frames *frames, struct notes *notes)
{
    const struct trace *trace = frames->trace;
    size_t end = frame_start(frames, frames->count), place = end;
    while (place < trace->operations.count &&
           trace->operations.items[place]->signature ==
               frame_operation(frames, 0, (place - end) % frames->length)->signature)
        place++;
    if (trace->ending == ENDING_EXIT && place - end >= frames->length)
        add_remark(
            notes,
            "warning: the app's last frame differs from the others in what it transfers, and is left out");
    struct extras extras = {0};
    add_extras(trace, place, trace->operations.count, &extras);
    if (extras.reads > 0)
        add_warning(notes,
                    "after frame %zu the app ran other commands and read their results, beginning with a %s. "
                    "They are not in the model",
                    frames->skipped + frames->count - 1, describe_operation(extras.first).text);
}

/* What goes to a variable never reaches the one that encloses it, where a later frame may look for it. */
static bool moves_within_what_lasts(const thneed_model *model, const struct origin *origin)
{
    if (origin->enclosing != NONE)
        EACH (range, model->allocations.items[origin->enclosing].ranges)
            if (origin->offset_in_enclosing < range_span(range).end)
                return range->role != ROLE_SCRATCH;
    return false;
}

static thneed_status check_pools(struct arena *arena, const struct assembly *assembly)
{
    const thneed_model *model = &assembly->model;
    const struct candidates *candidates = assembly->plan.candidates;
    const struct layout *layout = candidates->layout;
    bool *matters = NEW(arena, bool, model->allocations.count);
    ENUMERATE (index, allocation, model->allocations)
        matters[index] = allocation_role_size(allocation, ROLE_SCRATCH) < allocation->size;
    size_t began = frame_operation(layout->frames, 0, 0)->issued;
    EACH (input, candidates->inputs)
        if (!is_scalar(input) && input_decision(&assembly->plan, input)->use != PORT_DROPPED)
            matters[input->view.allocation] = !input->varies && candidate_sample(input)->issued < began;
    ENUMERATE (i, origin, layout->origins)
        if ((origin->is_in_open_ring && matters[i]) || moves_within_what_lasts(model, origin))
            return FAIL(THNEED_ERROR_UNSUPPORTED,
                        "the app takes another buffer from a ring in each frame, and did not come round in "
                        "%zu frames, so the ring's length is unknown. Record more frames (THNEED_FRAMES)",
                        layout->frames->count);
    return THNEED_OK;
}

static bool was_read_prematurely(const struct trace *trace, const struct event *first)
{
    EACH (read, trace->premature_reads)
        if (first &&
            memcmp(&(*read)->command.source, &first->command.source, sizeof first->command.source) == 0)
            return true;
    return false;
}

/* A recording that was cut short may lack the last frame's reads, and a map to write to looks like a read. */
static void check_outputs(const struct assembly *assembly, struct notes *notes)
{
    const struct candidates *candidates = assembly->plan.candidates;
    const struct frames *frames = candidates->layout->frames;
    EACH (output, candidates->outputs) {
        if (output_use(&assembly->plan, output) != PORT_REQUIRED)
            continue;
        const char *name = output_port(assembly, INDEX_IN(candidates->outputs, output))->name;
        size_t reads = count_events(output->recorded);
        bool was_cut = frames->trace->ending != ENDING_EXIT && reads == output->recorded->sample + 1;
        if (reads < frames->count && !was_cut && candidate_sample(output)->crossing == CROSSING_CALL)
            add_warning(notes,
                        "the app reads %s in only %zu of %zu frames. Replay gives it in every frame, as it "
                        "is after %s",
                        name, reads, frames->count, describe_candidate(candidates, output).text);
        /* Only the app's last frame would have told which frame each read belongs to. */
        if (was_cut && was_read_prematurely(frames->trace, output->recorded->events[0]))
            add_warning(notes,
                        "the app also read %s before its first launch. If it begins each frame with that "
                        "read, replay gives those bytes one frame ahead",
                        name);
    }
}

static void check_inputs(const struct assembly *assembly, struct notes *notes)
{
    const struct candidates *candidates = assembly->plan.candidates;
    size_t frame_count = candidates->layout->frames->count;
    bool any = false, any_varies = false, any_upload = false, any_optional = false;
    ENUMERATE (index, input, candidates->inputs) {
        const struct port_decision *decision = input_decision(&assembly->plan, input);
        size_t uploads = count_events(input->recorded), port = assembly->input_ports[index];
        if (brings_new_data(decision) && uploads < frame_count && !input->is_late)
            add_remark(
                notes,
                "warning: the app uploads %s in only %zu of %zu frames. Replay takes it in every frame",
                assembly->model.inputs.items[port].info.name, uploads, frame_count);
        any |= decision->use == PORT_REQUIRED;
        any_upload |= decision->use == PORT_REQUIRED && !is_scalar(input);
        any_optional |= decision->use == PORT_OPTIONAL;
        any_varies |= decision->use == PORT_REQUIRED && input->varies;
    }
    if (!any)
        add_remark(notes, "warning: no input was found: the app uploads nothing from frame to frame, so "
                          "replay needs --frames N");
    else if (any_optional && !any_upload)
        add_remark(notes, "warning: only scalars changed from frame to frame, so every upload defaults to "
                          "its recorded bytes");
    else if (!any_varies && frame_count > 1)
        add_remark(
            notes,
            "warning: the app's data was the same in every frame, so all that it uploads counts as input");
}

/* As one number, so that equal moves give equal differences. */
static size_t operand_offset(const thneed_model *model, const struct command *command, size_t operand)
{
    enum { AXIS_WEIGHT = 1000003 };
    const size_t *origin = command->launch.offset;
    size_t view = operand_view(command, operand);
    if (command->operation != OP_LAUNCH) {
        const struct region *region =
            operand || command->operation == OP_READ ? &command->source : &command->target;
        origin = region->box.origin;
        view = region->view;
    }
    struct view place = view == NONE ? (struct view){0} : model->views.items[view];
    return place.offset + origin[0] +
           AXIS_WEIGHT * (origin[1] + AXIS_WEIGHT * (origin[2] + AXIS_WEIGHT * place.allocation));
}

/* An offset in a ring takes the same step in every frame, less the ring's length where it wraps. */
static bool walks_evenly(const thneed_model *model, const command_list *variants, size_t operand)
{
    size_t steps[2] = {0}, kinds = 0, phases = variants->count;
    for (size_t phase = 0; phase < phases; phase++) {
        size_t step = operand_offset(model, &variants->items[(phase + 1) % phases], operand) -
                      operand_offset(model, &variants->items[phase], operand);
        if ((kinds > 0 && step == steps[0]) || (kinds > 1 && step == steps[1]))
            continue;
        if (kinds == COUNT_OF(steps))
            return false;
        steps[kinds++] = step;
    }
    return kinds == 1 || (steps[0] && steps[1]);
}

/* Offsets that the CPU picks by the data can look like a lap and the start of the next. */
static void check_phases(const struct layout *layout, struct notes *notes)
{
    size_t phases = layout->objects.phase_count;
    bool has_two_laps = 2 * phases <= layout->frames->count;
    EACH (command, layout->commands)
        for (size_t operand = 0; !has_two_laps && operand < operand_count(command->variants.items); operand++)
            if (!walks_evenly(&layout->objects, &command->variants, operand)) {
                add_warning(notes,
                            "an offset or a buffer at %s changes unevenly. Replay repeats those of the first "
                            "%zu frames, which is wrong if the app picks them by its data",
                            describe_position(layout->frames, command->recorded.position).text, phases);
                return;
            }
    if (phases > 1)
        add_remark(notes, "offsets or buffers walk through a ring, and repeat after %zu frames", phases);
}

static bool has_state(const thneed_model *model)
{
    bool any = model_role_size(model, ROLE_STATE) > 0;
    EACH (input, model->inputs)
        any |= input->info.fed_back;
    return any;
}

thneed_status audit_model(struct arena *arena, const struct assembly *assembly, struct notes *notes)
{
    const struct layout *layout = assembly->plan.candidates->layout;
    TRY(check_pools(arena, assembly));
    TRY(check_between_frames(layout->frames, notes));
    check_before_first_frame(layout->frames, has_state(&assembly->model), notes);
    check_after_last_frame(layout->frames, notes);
    check_inputs(assembly, notes);
    check_outputs(assembly, notes);
    check_phases(layout, notes);
    if (layout->frames->count == 2)
        add_remark(notes, "warning: two frames are too few to be sure what is set-up and what is input, "
                          "output or state. Record three or more");
    return THNEED_OK;
}
