#include "compile/frame/frame.h"
#include "compile/frame/passes.h"

/* A single launch that shares no tensor, and is this far from the ideal, is likely faster as it was written.
 */
enum { WORST_SLOWDOWN = 5, FEW_CYCLES = 50000 };

static double *lay_out(struct frame *frame, const struct lifted *lifted)
{
    *frame = (struct frame){frame->plan, frame->processor, frame->may_round_otherwise,
                            .is_for_opencl = frame->is_for_opencl};
    trace_tensors(frame, lifted);
    fuse_statements(frame);
    hoist_terms(frame);
    skip_padding(frame);
    if (frame->may_round_otherwise)
        transform_convolutions(frame);
    find_dimensions(frame);
    return choose_layouts(frame);
}

static bool give_up_slow_batches(const struct frame *frame, const double *cycles, struct lifted *lifted)
{
    const struct span *lives = find_lives(frame);
    const struct task *tasks = frame->tasks.items;
    struct verdict {
        double cycles, ideal;
        bool shares;
    } *verdicts = NEW(&memory, struct verdict, frame->plan->model->commands.count);
    ENUMERATE (index, task, frame->tasks) {
        if (!task->statement)
            continue;
        struct verdict *verdict = &verdicts[task->command];
        verdict->cycles += cycles[index];
        verdict->ideal += ideal_cycles(task->statement, frame->processor);
        EACH_ACCESS(access, task->statement)
        verdict->shares |=
            is_private(frame, access->memory) &&
            tasks[lives[access->memory].start].command != tasks[lives[access->memory].end - 1].command;
    }
    bool has_given_up = false;
    ENUMERATE (index, batch, frame->plan->batches) {
        struct verdict verdict = verdicts[batch->commands.end - 1];
        if (verdict.shares || span_size(batch->commands) > 1 || verdict.cycles < FEW_CYCLES ||
            verdict.cycles < WORST_SLOWDOWN * verdict.ideal)
            continue;
        lifted[index].statements.count = 0;
        lifted[index].obstacle = "none of its indexes suits the lanes of a vector";
        has_given_up = true;
    }
    return has_given_up;
}

void plan_frame(struct frame *frame, const struct lifted *lifted)
{
    struct lifted *kept = NEW(&memory, struct lifted, frame->plan->batches.count + 1);
    for (size_t i = 0; lifted && i < frame->plan->batches.count; i++)
        kept[i] = lifted[i];
    while (give_up_slow_batches(frame, lay_out(frame, kept), kept))
        ;
    make_nests(frame);
    place_tensors(frame);
}
