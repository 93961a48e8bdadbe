#include "tools/edit/edit.h"

#include "tools/frames/frames.h"
#include "tools/loading.h"
#include "trial/feed.h"
#include "trial/launch_hashes.h"

#include <string.h>

static const char REPLACED_WARNING[] = "a weight was replaced, so its outputs are no longer the app's";

struct job {
    thneed_model *model;
    const struct edits *edits;
    struct analysis analysis;
    struct frame_source source;
    struct context *context;
    struct feed feed;
};

static thneed_status read_weight(struct job *job, const struct weight *weight, const char *path,
                                 uint8_t **bytes)
{
    struct arena *arena = &job->model->arena;
    thneed_port *port = NEW(arena, thneed_port, 1);
    *port = (thneed_port){weight->name, span_size(weight->span), .type = weight->type};
    struct port_file *file = NEW(arena, struct port_file, 1);
    *file =
        (struct port_file){path, .frame_size = port->size, .frame = *bytes = NEW(arena, uint8_t, port->size)};
    *APPEND(arena, file->ports) = port;
    struct frame_source *source = &job->source;
    frame_source_close(source);
    TRY(frame_source_open(file, source));
    thneed_status status = frame_source_start(source);
    bool is_raw_file = !source->array.stream && S_ISREG(source->facts.st_mode), ended = false;
    if (is_raw_file && (size_t)source->facts.st_size != port->size && status != THNEED_ERROR_FORMAT)
        return FAIL(THNEED_ERROR_USAGE, "%s has %zu bytes, expected %zu", path, (size_t)source->facts.st_size,
                    port->size);
    TRY(status);
    TRY(frame_source_read(source, 0, &ended));
    TRY(frame_source_read(source, 1, &ended));
    return ended ? THNEED_OK
                 : FAIL(THNEED_ERROR_USAGE, "%s holds more than the weight's %zu bytes", path, port->size);
}

static thneed_status replace_weights(struct job *job)
{
    thneed_model *model = job->model;
    TRY(require_app_weights(model));
    bool has_packed_weights = false;
    EACH (code, model->machine_code)
        has_packed_weights |= code->constants.size > 0;
    if (has_packed_weights) {
        report("the machine code has the old weights in it, and is left out: compile the new model again");
        model->machine_code.count = 0;
    }
    EACH (request, job->edits->weights) {
        struct weight weight;
        uint8_t *bytes;
        TRY_WITHIN(find_weight(&model->arena, &job->analysis, request->target, &weight), "--weight %s",
                   request->target);
        TRY_WITHIN(read_weight(job, &weight, request->value, &bytes), "--weight %s", request->target);
        replace_weight(&model->arena, model, &weight, bytes);
    }
    bool has_warning = false;
    EACH (warning, model->warnings)
        has_warning |= strcmp(*warning, REPLACED_WARNING) == 0;
    if (!has_warning)
        *APPEND(&model->arena, model->warnings) = REPLACED_WARNING;
    if (model->is_optimized)
        report("warning: the optimizer may have laid a weight out again, or computed others from it. It is "
               "safer to edit the original and optimize that");
    return THNEED_OK;
}

/* The app's own outputs stay, unless the weights have changed. Gives whether any has changed with them. */
static thneed_status record_outputs(struct job *job, bool *has_changed)
{
    thneed_model *model = job->model;
    TRY(context_create(job->edits->device, model, &job->context));
    job->context->arena.exhausted = exit_out_of_memory;
    TRY(feed_open(job->context, model, NONE, PERTURB_NOTHING, &job->feed));
    ENUMERATE (index, frame, model->frames) {
        TRY(feed_run(&job->feed, index, NULL));
        for (size_t port = 0; port < model->outputs.count; port++) {
            struct bytes value = session_output(job->feed.session, port);
            value.data = arena_copy(&model->arena, value.data, value.size);
            if (port == frame->outputs.count)
                *APPEND(&model->arena, frame->outputs) = value;
            *has_changed |= !bytes_equal(frame->outputs.items[port], value);
            frame->outputs.items[port] = job->edits->weights.count ? value : frame->outputs.items[port];
        }
    }
    thneed_session_destroy(job->feed.session);
    job->feed.session = NULL;
    return THNEED_OK;
}

static thneed_status record_again(struct job *job)
{
    thneed_model *model = job->model;
    bool has_changed = false;
    if (!model->frames.count)
        return THNEED_OK;
    TRY_WITHIN(record_outputs(job, &has_changed), "recording the frames again");
    if (job->edits->weights.count && !has_changed)
        report("warning: the new weights change no output of the recorded frames");
    if (!job->edits->weights.count && has_changed)
        report("warning: this device does not give the app's outputs, and the new ones are recorded on it");
    return record_launch_hashes(&model->arena, job->context, model);
}

static thneed_status edit(struct job *job)
{
    thneed_model *model = job->model;
    const struct edits *edits = job->edits;
    struct exposure *exposures = NEW(&model->arena, struct exposure, edits->exposures.count);
    ENUMERATE (i, request, edits->exposures) {
        exposures[i].name = request->target;
        TRY_WITHIN(find_place(&model->arena, model, request->value, &exposures[i].place), "--expose %s",
                   request->value);
    }
    TRY(edit_argument_types(model, edits->types));
    if (edits->exposures.count)
        TRY(analyze_with_notes(&model->arena, model, edits->device, &job->analysis));
    else if (edits->weights.count)
        analyze_arguments(&model->arena, model, &job->analysis);
    if (edits->weights.count)
        TRY(replace_weights(job));
    if (edits->exposures.count)
        TRY(expose_tensors(model, &job->analysis, exposures, edits->exposures.count));
    TRY(edit_ports(model, edits));
    thneed_model without_frames = *model;
    without_frames.frames.count = 0;
    TRY(model_validate(&without_frames));
    return edits->weights.count || edits->exposures.count ? record_again(job) : THNEED_OK;
}

thneed_status edit_model(thneed_model *model, const struct edits *edits)
{
    struct job job = {model, .edits = edits};
    thneed_status status = edit(&job);
    frame_source_close(&job.source);
    thneed_session_destroy(job.feed.session);
    context_destroy(job.context);
    return status;
}
