#include "tools/edit/machine_code_check.h"

#include "kernel/options.h"
#include "replay/cpu/backend.h"
#include "trial/child.h"
#include "trial/comparison.h"
#include "trial/devices.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { PERTURBED_FRAMES = 4, FRAMES_WITH_STATE = 12 };

struct run {
    const thneed_model *model;
    const struct expectation *frames;
};

static thneed_status run_in_child(struct context *context, const void *data, FILE *reply)
{
    const struct run *run = data;
    struct feed feed;
    TRY(feed_open(context, run->model, NONE, run->frames->perturbation, &feed));
    for (size_t frame = 0; frame < run->frames->frame_count; frame++)
        TRY(feed_run(&feed, frame, reply));
    return THNEED_OK;
}

static thneed_status take_outputs(struct arena *arena, const thneed_model *model, const char *device,
                                  const struct expectation *frames, bytes_list *outputs)
{
    struct bytes reply;
    *outputs = (bytes_list){0};
    TRY(child_run(device, LONGEST_TIMEOUT, run_in_child, &(struct run){model, frames}, arena, &reply));
    while (outputs->count < frames->frame_count * model->outputs.count)
        *APPEND(arena, *outputs) = reply_take(&reply);
    return THNEED_OK;
}

/* A driver counts as the app's if it gives the recorded outputs. */
thneed_status expect_outputs(struct arena *arena, const thneed_model *model, const char *choice,
                             struct expectation *expected)
{
    *expected = (struct expectation){.frame_count = model->frames.count};
    EACH (frame, model->frames)
        EACH (output, frame->outputs)
            *APPEND(arena, expected->outputs) = *output;
    struct chosen_device device;
    thneed_status status = choose_device(arena, choice, model, &device);
    if (status != THNEED_OK && choice)
        return status;
    struct expectation more = {.frame_count = model->frames.count + (model_role_size(model, ROLE_STATE)
                                                                         ? FRAMES_WITH_STATE
                                                                         : PERTURBED_FRAMES)};
    for (more.perturbation = PERTURB_VALUES; status == THNEED_OK && more.perturbation > PERTURB_NOTHING;
         more.perturbation--) {
        if (take_outputs(arena, model, device.choice, &more, &more.outputs) != THNEED_OK)
            continue;
        bool is_apps = true;
        ENUMERATE (index, output, expected->outputs)
            is_apps &= bytes_equal(*output, more.outputs.items[index]);
        *expected = is_apps ? more : *expected;
        break;
    }
    return expected->frame_count
               ? THNEED_OK
               : FAIL(THNEED_ERROR_UNSUPPORTED, "machine code could not be checked: the model has no "
                                                "recorded frames, and does not run on OpenCL here");
}

static double tolerance_for(thneed_type type, struct bytes actual, struct bytes expected)
{
    static const double steps[] = {1, 2, 5};
    if (bytes_equal(actual, expected))
        return 0;
    for (int power = -9; power < 0; power++)
        for (size_t i = 0; i < COUNT_OF(steps); i++)
            if (!compare_elements(type, actual, expected, steps[i] * pow(10, power)).beyond)
                return steps[i] * pow(10, power);
    return INFINITY;
}

thneed_status measure_deviation(struct arena *arena, const thneed_model *model,
                                const struct expectation *expected, struct deviation *deviation)
{
    bytes_list actual;
    *deviation = (struct deviation){0};
    TRY_WITHIN(take_outputs(arena, model, NATIVE_DEVICE, expected, &actual), "running the machine code");
    ENUMERATE (index, output, actual) {
        const thneed_port *port = &model->outputs.items[index % model->outputs.count].info;
        deviation->tolerance =
            fmax(deviation->tolerance, tolerance_for(port->type, *output, expected->outputs.items[index]));
        if (deviation->tolerance > 0 && !deviation->first)
            deviation->first =
                arena_format(arena, "%s of frame %zu", port->name, index / model->outputs.count);
    }
    return THNEED_OK;
}

static bool calls(struct bytes source, const char *name)
{
    const char *start = (const char *)source.data, *end = start + source.size;
    size_t length = strlen(name);
    for (const char *at = start; (at = memmem(at, (size_t)(end - at), name, length)); at++)
        if ((at == start || !(isalnum((unsigned char)at[-1]) || at[-1] == '_')) && at + length < end &&
            (at[length] == '(' || name[length - 1] == '_'))
            return true;
    return false;
}

const char *name_freedoms(struct arena *arena, const thneed_model *model)
{
    word_list inexact = split_options(
        arena,
        "acos acosh asin asinh atan atan2 atanh cbrt cos cosh cospi distance dot erf erfc exp exp10 exp2 "
        "expm1 fast_ half_ hypot length lgamma log log10 log1p log2 mad mix native_ normalize pow pown powr "
        "read_imagef read_imageh rootn rsqrt sin sincos sinh sinpi smoothstep sqrt tan tanh tgamma");
    const char *list = "the fusing of products with sums";
    bool is_relaxed = false;
    EACH (program, model->programs)
        is_relaxed |= relaxes_arithmetic(program_source_options(program));
    list = is_relaxed ? arena_format(arena, "%s, options for relaxed arithmetic", list) : list;
    EACH (name, inexact) {
        bool is_called = false;
        EACH (program, model->programs)
            EACH (unit, program->units)
                is_called = is_called || calls(unit->code, *name);
        list = is_called ? arena_format(arena, "%s, %s", list, *name) : list;
    }
    return list;
}
