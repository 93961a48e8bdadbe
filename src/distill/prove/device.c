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
    for (size_t i = 0; i < candidates->inputs.count; i++)
        if (assembly->plan.inputs[i].use == PORT_REQUIRED)
            session->inputs[assembly->input_ports[i]] = candidates->inputs.items[i].values[frame].data;
    for (size_t i = 0; i < candidates->outputs.count; i++)
        if (assembly->output_ports[i] != NONE)
            session->outputs[assembly->output_ports[i]] = buffers[i];
}
