/* What the app did before, between and after the frames that the model stands for. */
#include "base/number.h"
#include "distill/prove/prove.h"

/* Before the first frame */

/* An upload, the operations from there to the next read-back, and how often that came again. */
struct early_run {
    const struct event *upload, *first, *reader;
    uint64_t shape;
    size_t repeats;
};
typedef LIST(struct early_run) early_run_list;

static const struct candidate *largest_input(const struct port_plan *plan)
{
    const struct candidate *largest = NULL;
    EACH (input, plan->candidates->inputs)
        if (!is_scalar(input) && input_decision(plan, input)->use == PORT_REQUIRED &&
            (!largest || input->size > largest->size))
            largest = input;
    return largest;
}

static early_run_list find_early_runs(struct arena *arena, const struct frames *frames,
                                      const struct event *input)
{
    early_run_list runs = {0};
    struct early_run run = {0};
    for (size_t place = 0; place < frame_places(frames, 0).start; place++) {
        const struct event *operation = operation_at(frames->trace, place);
        EACH (write, operation->before)
            if (may_be_input(*write, input) && (!run.upload || run.upload->data.size != input->data.size ||
                                                (*write)->data.size == input->data.size))
                run = (struct early_run){*write, operation, .shape = (*write)->data.size};
        run.shape = hash_number(run.shape, operation->signature);
        if (!gives_results(operation))
            continue;
        run.reader = operation;
        if (run.upload && (runs.count == 0 || LAST(runs).upload->data.data != run.upload->data.data))
            *APPEND(arena, runs) = run;
        else if (runs.count)
            LAST(runs).repeats += LAST(runs).reader->signature == operation->signature;
        run = (struct early_run){0};
    }
    return runs;
}

static bool reads_an_output(const struct port_plan *plan, const struct event *operation)
{
    EACH (transfer, operation->after)
        EACH (output, plan->candidates->outputs)
            if (output_use(plan, output) == PORT_REQUIRED &&
                candidate_sample(output)->data.size == (*transfer)->data.size)
                return true;
    return false;
}

/* Loading and tuning also launch kernels and read results. Frames differ from them in that they take what
 * the model takes and give what it gives, or do the same with one datum after another. */
static void check_early_runs(struct arena *arena, const struct port_plan *plan, struct notes *notes)
{
    enum { REPEATS_OF_A_FRAME = 3 };
    const struct candidate *largest = largest_input(plan);
    if (!largest)
        return;
    const struct event *input = candidate_sample(largest);
    early_run_list runs = find_early_runs(arena, plan->candidates->layout->frames, input);
    const struct early_run *first = NULL;
    size_t count = 0, alike = 0;
    ENUMERATE (index, run, runs) {
        alike = index > 0 && run->shape == run[-1].shape ? alike + 1 : 1;
        bool is_like_the_model =
            run->upload->data.size == input->data.size && reads_an_output(plan, run->reader);
        if (!is_like_the_model &&
            (alike < REPEATS_OF_A_FRAME || run->upload->data.size <= MIN_DISTINCTIVE_SIZE))
            continue;
        first = first ? first : run;
        count++;
    }
    if (count > 1 || (first && first->repeats == 0))
        add_difference(notes, DIFFERENCE_FIRST_FRAMES,
                       "the app's first frames are not like the later ones, for which the model stands: one "
                       "gave %zu bytes to a %s, and read results",
                       first->upload->data.size, describe_operation(first->first).text);
}

/* A prompt is no more like the tokens that follow it than loading is. But its run reads what the frames read,
 * just before them, and leaves their state. */
static void check_prompt(const struct port_plan *plan, const struct allocation *observed, struct notes *notes)
{
    const struct layout *layout = plan->candidates->layout;
    const struct trace *trace = layout->frames->trace;
    size_t end = frame_places(layout->frames, 0).start;
    while (end > 0 && !gives_results(operation_at(trace, end - 1)))
        end--;
    bool leaves_state = false, is_fed = false;
    if (!end || !reads_an_output(plan, operation_at(trace, end - 1)) ||
        (largest_input(plan) && largest_input(plan)->size > FEW_NUMBERS_SIZE))
        return;
    for (size_t place = end;
         place-- > 0 && (place + 1 == end || !gives_results(operation_at(trace, place)));) {
        is_fed |= takes_upload(operation_at(trace, place)) || hash_scalars(operation_at(trace, place));
        EACH (snapshot, layout->snapshots)
            leaves_state |= allocation_role_size(&observed[snapshot->allocation], ROLE_STATE) &&
                            names_bytes(&trace->objects, &operation_at(trace, place)->command, snapshot->root,
                                        snapshot->span);
    }
    if (is_fed && leaves_state)
        add_difference(notes, DIFFERENCE_FIRST_FRAMES,
                       "the app's first frame is not like the later ones, for which the model stands: it "
                       "ends with a %s, and leaves their state",
                       describe_operation(operation_at(trace, end - 1)).text);
}

static void check_before_first_frame(struct arena *arena, const struct port_plan *plan, struct notes *notes)
{
    const struct frames *frames = plan->candidates->layout->frames;
    size_t launches = 0, reads = 0;
    for (size_t place = 0; place < frame_places(frames, 0).start; place++) {
        launches += operation_at(frames->trace, place)->command.operation == OP_LAUNCH;
        reads += reads_back(operation_at(frames->trace, place), CROSSING_CALL);
    }
    if (reads > 0)
        add_remark(notes, "%zu launches with %zu read-back%s before the first frame count as set-up",
                   launches, reads, plural(reads));
    if (frames->was_warmed_up)
        add_difference(notes, DIFFERENCE_WARM_UP,
                       "the app has state, and began with %zu blank frame%s. Replay starts with the state "
                       "after that, which is wrong unless the app always warms up so",
                       frames->skipped, plural(frames->skipped));
    check_early_runs(arena, plan, notes);
}

/* Between the frames */

struct extras {
    const struct event *first;
    size_t reads;
};

static struct extras extras_in_frame(const struct frames *frames, size_t frame)
{
    struct extras extras = {0};
    for (size_t place = frame_start(frames, frame), position = 0; position < frames->length; place++) {
        const struct event *operation = operation_at(frames->trace, place);
        if (place == frames->places[frame][position]) {
            position++;
            continue;
        }
        extras.first = extras.first ? extras.first : operation;
        extras.reads += reads_back(operation, CROSSING_CALL);
    }
    return extras;
}

/* Set-up may reach into a second frame, as a JIT's does. Later work is a branch that the model lacks. */
static void check_between_frames(const struct frames *frames, struct notes *notes)
{
    for (size_t frame = 1; frame < frames->count; frame++) {
        struct extras extras = extras_in_frame(frames, frame);
        if (extras.reads == 0 && (!extras.first || (frame == 1 && extras_in_frame(frames, 0).first)))
            continue;
        add_difference(notes, DIFFERENCE_OTHER_WORK,
                       "in frame %zu the app did more than in the others, beginning with a %s. The model "
                       "never takes that branch",
                       frame_number(frames, frame), describe_operation(extras.first).text);
        return;
    }
}

/* After how many frames an operand has the same memory again, or 0 if it is scratch, where any will do. */
static size_t count_turns(const struct layout *layout, const struct allocation *observed,
                          const struct placed_command *command, size_t operand)
{
    size_t view = operand_view(&command->variants.items[0], operand);
    size_t allocation = view == NONE ? NONE : layout->objects.views.items[view].allocation;
    if (view == NONE ||
        allocation_role_size(&observed[allocation], ROLE_SCRATCH) == observed[allocation].size ||
        (!layout->rotates[allocation] && layout->origins.items[allocation].is_fresh))
        return 0;
    EACH (rotation, layout->objects.rotations)
        EACH (member, *rotation)
            if (*member == allocation)
                return rotation->count * command->variants.count;
    return command->variants.count;
}

/* In a frame that is verified, other weights or state show in its results. */
static void check_unverified_objects(const struct layout *layout, const struct frames *frames,
                                     const struct allocation *observed, size_t verified, struct notes *notes)
{
    for (size_t frame = count_unbroken_frames(frames); frame < frames->count; frame++) {
        if (frame < verified && !has_stand_ins(frames, frame))
            continue;
        EACH (command, layout->commands)
            for (size_t i = 0; command->recorded.operand == NONE &&
                               own_frames(layout->frames, &command->recorded) == frames &&
                               i < operand_count(command->variants.items);
                 i++) {
                size_t position = own_command(&command->recorded)->position,
                       turns = count_turns(layout, observed, command, i);
                if (turns == 0 || turns > frame)
                    continue;
                const struct view *now = view_in_frame(frames, frame, position, i),
                                  *then = view_in_frame(frames, frame - turns, position, i);
                if (now->allocation == then->allocation && now->offset == then->offset)
                    continue;
                add_difference(notes, DIFFERENCE_OTHER_WORK,
                               "in frame %zu the app gave %s other weights or state than before",
                               frame_number(frames, frame), describe_position(frames, position).text);
                return;
            }
    }
}

/* After the last frame */

static bool has_transfer(const candidate_list *candidates, size_t position, const struct event *transfer)
{
    EACH (candidate, *candidates) {
        const struct event *sample = candidate_sample(candidate);
        if (!is_scalar(candidate) && candidate->recorded->position == position &&
            (sample->data.size == transfer->data.size || candidate->has_length) &&
            (candidate->varies || transfer->command.operation == OP_READ ||
             sample->data.data == transfer->data.data))
            return true;
    }
    return is_unchanged(transfer);
}

static bool takes_scalar(const struct candidates *candidates, size_t position, size_t argument)
{
    EACH (input, candidates->inputs)
        if (input->argument == argument && input->recorded->position == position)
            return true;
    return false;
}

/* Whether the model could do that at this position of a frame. */
static bool fits_frame(const struct candidates *candidates, size_t position, const struct event *operation)
{
    const struct frames *frames = candidates->layout->frames;
    const struct event *sample = frame_operation(frames, frames->count - 1, position);
    bool fits = operation->signature == sample->signature;
    for (size_t i = 0; fits && sample->command.operation == OP_LAUNCH && i < operand_count(&sample->command);
         i++)
        fits = scalar_of(operation, i).data == scalar_of(sample, i).data ||
               takes_scalar(candidates, position, i);
    EACH (write, operation->before)
        fits = fits && has_transfer(&candidates->inputs, position, *write);
    EACH (read, operation->after)
        fits = fits && has_transfer(&candidates->outputs, position, *read);
    return fits;
}

/* An app may end in mid-frame, and may tidy up before it exits. */
static void check_after_last_frame(const struct candidates *candidates, struct notes *notes)
{
    const struct frames *frames = candidates->layout->frames;
    const struct trace *trace = frames->trace;
    size_t end = frame_start(frames, frames->count), odd = end;
    while (odd < trace->operations.count &&
           fits_frame(candidates, (odd - end) % frames->length, operation_at(trace, odd)))
        odd++;
    bool matters = odd < trace->operations.count && trace->ending != ENDING_EXIT;
    for (size_t place = odd; place < trace->operations.count; place++)
        matters |= gives_results(operation_at(trace, place));
    if (matters)
        add_difference(notes, DIFFERENCE_OTHER_WORK,
                       "after frame %zu the app did what the model never does, beginning with a %s or its "
                       "transfers",
                       frame_number(frames, frames->count - 1) + (odd - end) / frames->length,
                       describe_operation(operation_at(trace, odd)).text);
}

void check_other_work(struct arena *arena, const struct port_plan *plan, const struct allocation *observed,
                      size_t verified, struct notes *notes)
{
    const struct layout *layout = plan->candidates->layout;
    const struct timeline *timeline = layout->frames->timeline;
    check_before_first_frame(arena, plan, notes);
    check_prompt(plan, observed, notes);
    if (!timeline) {
        check_between_frames(layout->frames, notes);
        check_unverified_objects(layout, layout->frames, observed, verified, notes);
        check_after_last_frame(plan->candidates, notes);
        return;
    }
    EACH (entry, timeline->entries)
        check_unverified_objects(layout, &entry->runs, observed, 0, notes);
    if (timeline->odd_place != NONE)
        add_difference(notes, DIFFERENCE_OTHER_WORK,
                       "the app once did what none of its entry points does, beginning with a %s",
                       describe_operation(operation_at(layout->frames->trace, timeline->odd_place)).text);
}
