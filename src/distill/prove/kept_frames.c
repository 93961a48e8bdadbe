#include "distill/prove/generated_values.h"
#include "distill/prove/prove.h"
#include "replay/core/ports.h"
#include "replay/opencl/backend.h"

enum { MAX_KEPT_FRAMES = 3, KEPT_FRAMES_BUDGET = 4 << 20 };

static size_t count_affordable_frames(const thneed_model *model)
{
    size_t size = 0;
    EACH (port, model->inputs)
        size = add_sizes(size, port->info.size);
    EACH (port, model->outputs)
        size = add_sizes(size, port->info.size);
    return min_size(max_size(KEPT_FRAMES_BUDGET / max_size(size, 1), 1), MAX_KEPT_FRAMES);
}

/* Zeros for a port that the frame does not have. False if the recording lacks one that it has. */
static bool take_values(struct arena *arena, const struct port_plan *plan, bool are_inputs,
                        const size_t *ports, size_t frame, bytes_list *values)
{
    const candidate_list *candidates = are_inputs ? &plan->candidates->inputs : &plan->candidates->outputs;
    const struct port_decision *decisions = are_inputs ? plan->inputs : plan->outputs;
    bool is_whole = true;
    for (size_t index = 0; index < candidates->count; index++)
        if (has_own_port(&decisions[index]))
            APPEND(arena, *values);
    ENUMERATE (index, candidate, *candidates) {
        if (!has_own_port(&decisions[index]))
            continue;
        struct bytes value = candidate->values[frame];
        is_whole &= value.data || !is_present(plan, &decisions[index], frame);
        values->items[ports[index]] =
            value.data ? value : (struct bytes){NEW(arena, uint8_t, candidate->size), candidate->size};
    }
    return is_whole;
}

static bool take_frame(struct arena *arena, const struct assembly *assembly, size_t frame,
                       struct recorded_frame *taken)
{
    bool has_inputs = take_values(arena, &assembly->plan, true, assembly->input_ports, frame, &taken->inputs);
    return take_values(arena, &assembly->plan, false, assembly->output_ports, frame, &taken->outputs) &&
           has_inputs;
}

step_sample_list sample_host_steps(struct arena *arena, const struct assembly *assembly)
{
    const struct frames *frames = assembly->plan.candidates->layout->frames;
    step_sample_list samples = {0};
    size_t counts[MAX_ENTRIES] = {0};
    for (size_t frame = 0, end = count_unbroken_frames(frames); frame < end; frame++) {
        struct step_sample sample = {.entries = frame_entries(frames, frame)};
        bool is_wanted = false;
        for (size_t entry = 0; entry < MAX_ENTRIES; entry++)
            is_wanted |= sample.entries & ENTRY_FLAG(entry) && counts[entry]++ < MAX_KEPT_FRAMES;
        if (is_wanted && take_frame(arena, assembly, frame, &sample.frame))
            *APPEND(arena, samples) = sample;
    }
    return samples;
}

static void generate_inputs(struct arena *arena, const struct assembly *assembly, size_t number,
                            bytes_list *values)
{
    ENUMERATE (index, input, assembly->plan.candidates->inputs) {
        if (assembly->plan.inputs[index].use != PORT_REQUIRED)
            continue;
        size_t port = assembly->input_ports[index];
        values->items[port] = generate_value(arena, input, assembly->model.inputs.items[port].info.type,
                                             hash_number(port, number));
    }
}

static thneed_status run_frame(struct arena *arena, thneed_session *session, struct recorded_frame *frame)
{
    const thneed_model *model = session->model;
    ENUMERATE (port, input, model->inputs)
        session->inputs[port] = input->info.optional ? NULL : frame->inputs.items[port].data;
    ENUMERATE (port, output, model->outputs)
        frame->outputs.items[port].data = session->outputs[port] = NEW(arena, uint8_t, output->info.size);
    TRY(session_run_all_stages(session));
    ENUMERATE (port, input, model->inputs)
        if (input->info.optional)
            frame->inputs.items[port].data =
                arena_copy(arena, session_input(session, port), input->info.size);
    return THNEED_OK;
}

thneed_status keep_frames(struct arena *arena, struct context *context, struct assembly *assembly,
                          bool are_generated)
{
    const struct frames *frames = assembly->plan.candidates->layout->frames;
    thneed_session *session = NULL;
    __typeof__(assembly->model.frames) kept = {0};
    if (are_generated || frames->timeline)
        TRY(session_create(context, &assembly->model, SUBMIT_PLAIN, &session));
    thneed_status status = THNEED_OK;
    size_t count = min_size(count_affordable_frames(&assembly->model),
                            are_generated ? NONE : count_unbroken_frames(frames));
    while (status == THNEED_OK && kept.count < count) {
        struct recorded_frame frame = {0};
        if (!take_frame(arena, assembly, are_generated ? 0 : kept.count, &frame) && !are_generated)
            break;
        if (are_generated)
            generate_inputs(arena, assembly, kept.count, &frame.inputs);
        status = session ? run_frame(arena, session, &frame) : THNEED_OK;
        *APPEND(arena, kept) = frame;
    }
    thneed_session_destroy(session);
    assembly->model.frames = kept;
    assembly->model.has_generated_frames = are_generated;
    return status;
}
