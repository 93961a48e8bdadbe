#include "distill/prove/prove.h"
#include "replay/opencl/context.h"

thneed_status open_app_device(const struct target *target, struct context **context)
{
    const thneed_model wish = {.targets = {(struct target *)target, 1, 1}};
    TRY(context_create(NULL, &wish, context));
    if (target_equal(&(*context)->device.target, target))
        return THNEED_OK;
    return FAIL(THNEED_ERROR_DEVICE, "the app's device, %s (driver %s), is not available to the distiller",
                target->device, target->driver);
}

uint8_t **new_output_buffers(struct arena *arena, const struct candidates *candidates)
{
    uint8_t **buffers = NEW(arena, uint8_t *, candidates->outputs.count);
    for (size_t i = 0; i < candidates->outputs.count; i++)
        buffers[i] = NEW(arena, uint8_t, candidates->outputs.items[i].size);
    return buffers;
}

void feed_frame(const struct assembly *assembly, thneed_session *session, size_t frame,
                uint8_t *const *buffers)
{
    const struct candidates *candidates = assembly->plan.candidates;
    const struct frames *frames = candidates->layout->frames;
    const struct port_plan *plan = &assembly->plan;
    /* The session has not counted the frames that were only watched. */
    bool follows_gap = frame_number(frames, frame) != frames->skipped + frame;
    for (size_t i = 0; i < candidates->inputs.count; i++) {
        bool is_counter = plan->inputs[i].formula.kind == FORMULA_COUNTER;
        if (plan->inputs[i].use == PORT_REQUIRED || is_counter)
            session->inputs[assembly->input_ports[i]] =
                is_counter && !follows_gap ? NULL : candidates->inputs.items[i].values[frame].data;
    }
    ENUMERATE (i, output, candidates->outputs)
        if (assembly->output_ports[i] != NONE && session->selection & ENTRY_FLAG(output->recorded->entry))
            session->outputs[assembly->output_ports[i]] = buffers[i];
}
