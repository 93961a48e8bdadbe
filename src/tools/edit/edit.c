#include "tools/edit/edit.h"

#include "replay/opencl/backend.h"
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
};

static thneed_status read_weight(struct job *job, const struct weight *weight, const char *path,
                                 uint8_t **bytes)
{
    struct arena *arena = &job->model->arena;
    thneed_port *port = NEW(arena, thneed_port, 1);
    *port = (thneed_port){weight->name, weight->span.end - weight->span.start, .type = weight->type};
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
    EACH (request, job->edits->weights) {
        struct weight weight;
        uint8_t *bytes;
        TRY_WITHIN(find_weight(&model->arena, &job->analysis, request->target, &weight), "--weight %s",
                   request->target);
        TRY_WITHIN(read_weight(job, &weight, request->value, &bytes), "--weight %s", request->target);
        replace_weight(&model->arena, model, &weight, bytes);
    }
    if (model->is_optimized)
        report("warning: the optimizer may have laid a weight out again, or computed others from it. It is "
               "safer to edit the original and optimize that");
    return THNEED_OK;
}

static thneed_status find_exposures(struct job *job, struct exposure *exposures)
{
    thneed_model *model = job->model;
    EACH (request, job->edits->exposures) {
        struct exposure *exposure = &exposures[INDEX_IN(job->edits->exposures, request)];
        exposure->name = request->target;
        TRY_WITHIN(find_place(&model->arena, model, request->value, &exposure->place), "--expose %s",
                   request->value);
    }
    return THNEED_OK;
}

static thneed_status expose(struct job *job, struct exposure *exposures)
{
    thneed_model *model = job->model;
    TRY(expose_tensors(model, &job->analysis, exposures, job->edits->exposures.count));
    for (const struct exposure *exposure = exposures; exposure < exposures + job->edits->exposures.count;
         exposure++) {
        size_t own = model->outputs.count - job->edits->exposures.count + (size_t)(exposure - exposures);
        if (port_find(&model->inputs, exposure->name) != NONE ||
            port_find(&model->outputs, exposure->name) != own)
            return FAIL(THNEED_ERROR_USAGE, "the name %s is taken", exposure->name);
        if (exposure->holds_more)
            report("%s also holds bytes that its launch need not write", exposure->name);
    }
    return THNEED_OK;
}

/* The app's own outputs stay, unless the weights have changed. Gives whether any has changed with them. */
static thneed_status record_outputs(struct job *job, bool *has_changed)
{
    thneed_model *model = job->model;
    TRY(context_create(job->edits->device, model, &job->context));
    thneed_session *session;
    TRY(session_create(job->context, model, SUBMIT_PLAIN, &session));
    thneed_status status = session_keep_outputs(session);
    for (size_t i = 0; status == THNEED_OK && i < model->frames.count; i++) {
        bytes_list *outputs = &model->frames.items[i].outputs;
        session_set_recorded_inputs(session, &model->frames.items[i]);
        status = session_run_all_stages(session);
        for (size_t port = 0; port < model->outputs.count; port++) {
            size_t size = model->outputs.items[port].info.size;
            struct bytes value = {arena_copy(&model->arena, session->outputs[port], size), size};
            if (port == outputs->count)
                *APPEND(&model->arena, *outputs) = value;
            *has_changed |= !bytes_equal(outputs->items[port], value);
            outputs->items[port] = job->edits->weights.count ? value : outputs->items[port];
        }
    }
    thneed_session_destroy(session);
    return status;
}

static void warn_once(thneed_model *model, const char *warning)
{
    EACH (known, model->warnings)
        if (strcmp(*known, warning) == 0)
            return;
    *APPEND(&model->arena, model->warnings) = warning;
}

static thneed_status record_again(struct job *job)
{
    thneed_model *model = job->model;
    bool has_changed = false;
    if (job->edits->weights.count)
        warn_once(model, REPLACED_WARNING);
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
    TRY(find_exposures(job, exposures));
    TRY(edit_argument_types(model, edits->types));
    if (edits->exposures.count)
        TRY(analyze_with_notes(&model->arena, model, edits->device, &job->analysis));
    else if (edits->weights.count)
        analyze_arguments(&model->arena, model, &job->analysis);
    if (edits->weights.count)
        TRY(replace_weights(job));
    if (edits->exposures.count)
        TRY(expose(job, exposures));
    TRY(edit_ports(model, edits->names, edits->types, edits->shapes));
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
    context_destroy(job.context);
    return status;
}
