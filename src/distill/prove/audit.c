
#include "distill/prove/prove.h"

#include <string.h>

/* What goes to a variable never reaches the one that encloses it, where a later frame may look for it. */
static bool moves_within_what_lasts(const struct allocation *observed, const struct origin *origin)
{
    if (origin->enclosing != NONE)
        EACH (range, observed[origin->enclosing].ranges)
            if (origin->offset_in_enclosing < range_span(range).end)
                return range->role != ROLE_SCRATCH;
    return false;
}

static thneed_status check_pools(struct arena *arena, const struct assembly *assembly,
                                 const struct allocation *observed)
{
    const struct candidates *candidates = assembly->plan.candidates;
    const struct layout *layout = candidates->layout;
    bool *matters = NEW(arena, bool, layout->objects.allocations.count);
    for (size_t i = 0; i < layout->objects.allocations.count; i++)
        matters[i] = allocation_role_size(&observed[i], ROLE_SCRATCH) < observed[i].size;
    size_t began = first_operation(layout->frames)->issued;
    EACH (input, candidates->inputs)
        if (!is_scalar(input) && input_decision(&assembly->plan, input)->use != PORT_DROPPED)
            matters[input->view.allocation] = !input->varies && candidate_sample(input)->issued < began;
    ENUMERATE (i, origin, layout->origins)
        if ((origin->is_in_open_ring && matters[i]) || moves_within_what_lasts(observed, origin))
            return FAIL(
                THNEED_ERROR_UNSUPPORTED,
                "the app takes another buffer from a ring in each frame, and did not come round in "
                "%zu frames, so the ring's length is unknown. Try a longer run, and a larger THNEED_FRAMES",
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
    enum { MAX_FRAMES_IN_FLIGHT = 8 };
    const struct candidates *candidates = assembly->plan.candidates;
    EACH (output, candidates->outputs) {
        const struct frames *frames = own_frames(candidates->layout->frames, output->recorded);
        const struct frame_command *read = own_command(output->recorded);
        enum port_use use = output_use(&assembly->plan, output);
        if ((use != PORT_REQUIRED && use != PORT_DUPLICATE) || output->has_length)
            continue;
        const char *name = output_port(assembly, INDEX_IN(candidates->outputs, output))->name;
        size_t reads = count_events(read);
        bool only_last_are_missing = reads == read->sample + 1;
        bool was_cut =
            only_last_are_missing && (frames->trace->ending != ENDING_EXIT || reads < frames->count);
        if (candidate_sample(output)->crossing != CROSSING_CALL)
            continue;
        if (was_cut && was_read_prematurely(frames->trace, read->events[0]))
            add_difference(notes, DIFFERENCE_SOME_READS,
                           "the app also read %s before its first launch. If it begins each frame with that "
                           "read, replay gives those bytes one frame ahead",
                           name);
        else if (reads + (only_last_are_missing
                              ? MAX_FRAMES_IN_FLIGHT * (frames->trace->ending != ENDING_EXIT)
                              : 0) <
                 frames->count)
            add_difference(
                notes, DIFFERENCE_SOME_READS,
                "the app reads %s in only %zu of %zu frames. Replay gives it in every frame, as it "
                "is after %s",
                name, reads, frames->count, describe_candidate(candidates, output).text);
    }
}

static const char *input_name(const struct assembly *assembly, const struct candidate *input)
{
    size_t port = assembly->input_ports[INDEX_IN(assembly->plan.candidates->inputs, input)];
    return assembly->model.inputs.items[port].info.name;
}

/* Replay takes it in every frame, which is the same if the caller gives the last value again. */
static void check_rare_upload(const struct assembly *assembly, const struct candidate *input,
                              struct notes *notes)
{
    const struct candidates *candidates = assembly->plan.candidates;
    const struct frames *frames = own_frames(candidates->layout->frames, input->recorded);
    const struct frame_command *write = own_command(input->recorded);
    const char *name = input_name(assembly, input);
    const struct port_decision *decision = input_decision(&assembly->plan, input);
    size_t uploads = count_events(write), again = 1;
    while (again < write->sample && !write->events[again])
        again++;
    bool has_other_input = false;
    EACH (other, candidates->inputs)
        has_other_input |= other->varies && count_events(other->recorded) == frames->count;
    bool is_modelled = decision->use == PORT_REQUIRED && decision->effect == INPUT_PRESERVED &&
                       (write->events[0] || has_other_input);
    /* A constant that the first frame finds in place, or that nothing changes, need not come each time. */
    if (decision->use == PORT_OPTIONAL &&
        (decision->effect == INPUT_PRESERVED || (uploads + 1 == frames->count && !write->events[0])))
        return;
    if (is_modelled)
        add_remark(notes,
                   "the app uploads %s in only %zu of %zu frames, again in frame %zu. Replay takes it in "
                   "every frame",
                   name, uploads, frames->count, frame_number(frames, again));
    else
        add_difference(notes, DIFFERENCE_SOME_UPLOADS,
                       "the app uploads %s in only %zu of %zu frames. Replay does in every frame", name,
                       uploads, frames->count);
}

static void note_late_change(const struct assembly *assembly, const struct candidate *input,
                             struct notes *notes)
{
    enum { STEADY_FRAMES = 3 };
    const struct candidates *candidates = assembly->plan.candidates;
    size_t frame = 1;
    while (frame < input->recorded->sample && bytes_equal(input->values[frame], input->values[0]))
        frame++;
    if (frame >= STEADY_FRAMES && !candidates->layout->frames->timeline)
        add_remark(notes, "%s is an input because the app changed it in frame %zu",
                   input_name(assembly, input), frame_number(candidates->layout->frames, frame));
}

static void check_inputs(const struct assembly *assembly, struct notes *notes)
{
    const struct candidates *candidates = assembly->plan.candidates;
    size_t frame_count = candidates->layout->frames->count;
    bool any = false, any_varies = false, any_upload = false, any_optional = false;
    EACH (input, candidates->inputs) {
        const struct port_decision *decision = input_decision(&assembly->plan, input);
        if (has_own_port(decision) && !decision->fed_back && !input->is_late && !is_field(input) &&
            count_events(input->recorded) < own_frames(candidates->layout->frames, input->recorded)->count &&
            (decision->use == PORT_REQUIRED || candidate_sample(input)->crossing == CROSSING_CALL))
            check_rare_upload(assembly, input, notes);
        else if (decision->use == PORT_REQUIRED && input->varies)
            note_late_change(assembly, input, notes);
        any |= decision->use == PORT_REQUIRED;
        any_upload |= decision->use == PORT_REQUIRED && !is_scalar(input);
        any_optional |= decision->use == PORT_OPTIONAL && !decision->formula.kind;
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
    EACH (command, layout->commands)
        for (size_t operand = 0; 2 * phases > own_frames(layout->frames, &command->recorded)->count &&
                                 operand < operand_count(command->variants.items);
             operand++)
            if (!walks_evenly(&layout->objects, &command->variants, operand)) {
                add_difference(
                    notes, DIFFERENCE_UNEVEN_OFFSETS,
                    "an offset or a buffer at %s changes unevenly. Replay repeats those of the first "
                    "%zu frames, which is wrong if the app picks them by its data",
                    describe_position(layout->frames, command->recorded.position).text, phases);
                return;
            }
    if (phases > 1)
        add_remark(notes, "offsets or buffers walk through a ring, and repeat after %zu frames", phases);
}

/* The user can say what a single frame leaves open, or show it with a second run. */
static void check_recording(const struct frames *frames, struct notes *notes)
{
    bool is_stated = false;
    EACH (upload, frames->trace->uploads)
        is_stated |= (*upload)->stated != STATED_NOTHING;
    if (frames->count <= 2 && !is_stated && !first_operation(frames)->counterpart)
        add_difference(notes, DIFFERENCE_FEW_FRAMES, "%s",
                       frames->count == 2
                           ? "two frames are too few to be sure what is set-up and what is input, output or "
                             "state. Record three or more"
                           : "the app ran one frame only, so the model is a guess: data given at creation is "
                             "weights, later writes are inputs, and the final reads are outputs");
    if (frames->trace->ending == ENDING_LIMIT || frames->trace->ending == ENDING_FAILURE)
        add_difference(notes, DIFFERENCE_UNWATCHED,
                       "the recording stopped after frame %zu, %s, and the app went on unwatched",
                       frame_number(frames, frames->count - 1),
                       frames->trace->ending == ENDING_LIMIT ? "at the journal's size limit"
                                                             : "by a failure");
}

thneed_status audit_model(struct arena *arena, const struct assembly *assembly,
                          const struct allocation *observed, struct notes *notes)
{
    const struct layout *layout = assembly->plan.candidates->layout;
    TRY(check_pools(arena, assembly, observed));
    check_recording(layout->frames, notes);
    check_inputs(assembly, notes);
    check_outputs(assembly, notes);
    check_phases(layout, notes);
    return THNEED_OK;
}
