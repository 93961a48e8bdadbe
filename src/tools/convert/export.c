#include "base/messages.h"
#include "serialize/openpilot/openpilot.h"
#include "tools/convert/convert.h"
#include "tools/convert/lowering.h"
#include "trial/binaries.h"
#include "trial/child.h"
#include "trial/feed.h"

enum { PERTURBED_FRAMES = 5 };

static thneed_status keep_only_binaries(struct lowering *lowering, const char *device)
{
    thneed_model *model = &lowering->model, running = *model;
    running.frames.count = min_size(lowering->original->frames.count, 1);
    running.frames.items = NEW(lowering->arena, struct recorded_frame, 1);
    EACH (port, lowering->original->inputs)
        if (running.frames.count && !port->info.optional)
            *APPEND(lowering->arena, running.frames.items->inputs) =
                lowering->original->frames.items->inputs.items[INDEX_IN(lowering->original->inputs, port)];
    size_t target = model->targets.count;
    TRY_WITHIN(run_and_take_binaries(lowering->arena, (struct binary_workers){device, 1, LONGEST_TIMEOUT},
                                     &running, target),
               "taking the binaries");
    TRY(require_binaries(model, target, "this device"));
    *APPEND(lowering->arena, model->targets) = (struct target){"", "", .driver = ""};
    EACH (program, model->programs)
        *program = (struct program){.binaries = {.items = program_find_binary(program, target), .count = 1}};
    return THNEED_OK;
}

struct comparison {
    const thneed_model *original, *written;
    enum perturbation perturbation;
};

/* Of the required outputs. */
static thneed_status run_for_digest(const struct feed *feed, thneed_session *session, size_t frame,
                                    uint64_t *digest)
{
    feed_set_frame(feed, frame);
    TRY(session_run_all_stages(session));
    EACH (port, session->model->outputs)
        if (!port->info.optional)
            *digest = hash_bytes(*digest, session_output(session, INDEX_IN(session->model->outputs, port)));
    return THNEED_OK;
}

/* Replies once when the original has run all frames, so that its own failures can be told apart. */
static thneed_status compare_in_child(struct context *context, const void *data, FILE *reply)
{
    const struct comparison *comparison = data;
    const thneed_model *original = comparison->original;
    size_t frames = original->frames.count + PERTURBED_FRAMES;
    uint64_t *digests = NEW(&context->arena, uint64_t, frames);
    struct feed old, new;
    TRY(feed_open(context, original, NONE, comparison->perturbation, &old));
    EACH (port, original->inputs)
        if (port->info.optional)
            old.session->inputs[INDEX_IN(original->inputs, port)] = NULL;
    for (size_t frame = 0; frame < frames; frame++)
        TRY(run_for_digest(&old, old.session, frame, &digests[frame]));
    REPLY_PUT(reply, frames);
    TRY(feed_open(context, comparison->written, NONE, PERTURB_NOTHING, &new));
    size_t count = 0;
    EACH (port, original->inputs)
        if (!port->info.optional)
            new.session->inputs[count++] = old.inputs[INDEX_IN(original->inputs, port)];
    for (size_t frame = 0; frame < frames; frame++) {
        uint64_t digest = 0;
        TRY(run_for_digest(&old, new.session, frame, &digest));
        if (digest != digests[frame])
            return FAIL(THNEED_ERROR_UNSUPPORTED, "it gives other bytes than the model in frame %zu", frame);
    }
    return THNEED_OK;
}

/* Leaves *frames at 0 if the model itself does not run here. */
static thneed_status compare(thneed_model *model, const char *device, const char *path, size_t *frames)
{
    thneed_model *written;
    TRY(thneed_model_load(path, &written));
    thneed_status status = THNEED_OK;
    static const enum perturbation kinds[] = {PERTURB_VALUES, PERTURB_NOTHING};
    for (size_t i = 0; i < COUNT_OF(kinds) && !*frames; i++) {
        struct bytes reply;
        status = child_run(device, LONGEST_TIMEOUT, compare_in_child,
                           &(struct comparison){model, written, kinds[i]}, &model->arena, &reply);
        REPLY_TAKE(&reply, *frames);
    }
    thneed_model_destroy(written);
    return status;
}

static void report_differences(const struct lowering *lowering)
{
    const thneed_model *model = &lowering->model, *original = lowering->original;
    size_t optional =
        original->inputs.count - model->inputs.count + original->outputs.count - model->outputs.count;
    if (optional)
        report("%zu optional port%s left out: an input keeps its default", optional,
               optional == 1 ? " is" : "s are");
    if (model->outputs.count > 1)
        report("warning: it has %zu outputs, and openpilot's own loader keeps only the last",
               model->outputs.count);
    if (model_has_images_over_buffers(model))
        report("warning: its binaries need images that share a buffer, which openpilot's loader cannot make "
               "on a PC");
}

thneed_status export_to_openpilot(thneed_model *model, const struct export_options *options,
                                  struct pending_file *file)
{
    struct lowering lowering = {&model->arena, model, .model = {.stage_count = 1}};
    const char *loss = NULL;
    TRY(lower_model(&lowering));
    TRY(options->takes_binaries ? keep_only_binaries(&lowering, options->device)
                                : flatten_programs(&lowering, &loss));
    TRY(pending_file_open_regular(options->output, file));
    TRY(openpilot_write(&lowering.model, file));
    size_t frames = 0;
    thneed_status status = compare(model, options->device, file->temporary_path, &frames);
    if (status != THNEED_OK && loss)
        return FAIL_WITHIN(status, "%s. --binaries keeps them. Without it", loss);
    if (status != THNEED_OK && (frames || status == THNEED_ERROR_USAGE))
        return FAIL_WITHIN(status, "checking the result");
    if (status != THNEED_OK)
        report("warning: the result is not checked, since the model does not run here: %s",
               thneed_last_error());
    else
        report("the result gives the model's bytes on %zu frames", frames);
    if (loss)
        report("warning: %s. Other inputs or drivers may round differently. --binaries keeps them", loss);
    report_differences(&lowering);
    return THNEED_OK;
}
