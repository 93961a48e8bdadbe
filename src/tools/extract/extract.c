#include "tools/extract/extract.h"

#include "replay/opencl/session.h"
#include "tools/frames/input_frames.h"
#include "tools/loading.h"
#include "tools/tensors/tensors.h"
#include "trial/launch_hashes.h"

#include <string.h>

struct job {
    struct arena *arena;
    const thneed_model *model;
    const struct extract_request *request;
    struct extraction *to;

    struct analysis analysis;
    struct input_frames inputs;
    bool *is_wanted; /* for each tensor */
    struct span launches;
    thneed_session *session;
    struct tensor_reader *reader;
};

#define TEXT(...) arena_format(job->arena, __VA_ARGS__)

static thneed_status extract_options(struct job *job, const char *name, const char *options)
{
    return options && *options
               ? extract_bytes(job->to, name, ".options", bytes_of_text(options), "its options")
               : THNEED_OK;
}

static thneed_status extract_program(struct job *job, size_t index)
{
    static const char *const suffixes[UNIT_KIND_COUNT] = {".cl", ".spv", ".o"};
    static const char *const kinds[UNIT_KIND_COUNT] = {"source", "intermediate language", "compiled object"};
    const thneed_model *model = job->model;
    const struct program *program = &model->programs.items[index];
    const char *name = TEXT("program%zu", index);
    for (size_t i = 0; job->request->sources && i < program->units.count; i++) {
        const struct unit *unit = &program->units.items[i];
        const char *unit_name = program->linked ? TEXT("%s_unit%zu", name, i) : name;
        TRY(extract_bytes(job->to, unit_name, suffixes[unit->kind], unit->code, kinds[unit->kind]));
        TRY(extract_options(job, unit_name, program->linked ? unit->options : NULL));
    }
    TRY(extract_options(job, name, job->request->sources ? program->options : NULL));
    for (size_t i = 0; job->request->binaries && i < program->binaries.count; i++) {
        const struct binary *binary = &program->binaries.items[i];
        const struct target *target = &model->targets.items[binary->target];
        TRY(extract_bytes(job->to, TEXT("%s_binary%zu", name, i), ".bin", binary->code,
                          TEXT("binary for %s", target_is_unknown(target)
                                                    ? "an unnamed driver"
                                                    : target_text(job->arena, target))));
    }
    return THNEED_OK;
}

static struct npy_shape shape_of_port(const thneed_port *port)
{
    struct npy_shape shape = {.rank = port->rank};
    for (size_t axis = 0; axis < port->rank; axis++)
        shape.sizes[axis] = port->shape[axis];
    return shape;
}

static thneed_status extract_weights(struct job *job)
{
    struct arena *arena = job->arena;
    const thneed_model *model = job->model;
    weight_list weights = list_weights(arena, &job->analysis);
    EACH (weight, weights) {
        bool is_input = weight->input != NONE;
        const char *content = is_input ? TEXT("default of %s", weight->name) : "weights";
        if (weight->command != NONE)
            content = TEXT("weights at %zu:%zu (%s)", job->analysis.launch_numbers[weight->command],
                           weight->argument, model->commands.items[weight->command].launch.kernel);
        TRY(extract_array(
            job->to, is_input ? TEXT("default%zu_%s", weight->input, weight->name) : weight->name,
            weight_bytes(arena, model, weight), weight->type,
            is_input ? shape_of_port(&model->inputs.items[weight->input].info) : (struct npy_shape){0},
            content));
    }
    if (model->is_optimized && weights.count)
        report("the model is optimized, so its weights may be laid out otherwise than the app's");
    return THNEED_OK;
}

static thneed_status extract_values(struct job *job, const char *prefix, const port_list *ports,
                                    const bytes_list *values)
{
    ENUMERATE (index, port, *ports)
        TRY(extract_array(job->to, TEXT("%s%zu_%s", prefix, index, port->info.name), values->items[index],
                          port->info.type, shape_of_port(&port->info), TEXT("recorded %s", port->info.name)));
    return THNEED_OK;
}

static thneed_status extract_stored(struct job *job)
{
    const thneed_model *model = job->model;
    for (size_t i = 0; i < model->programs.count; i++)
        TRY(extract_program(job, i));
    if (job->request->weights)
        TRY(extract_weights(job));
    for (size_t i = 0; job->request->recorded && i < model->frames.count; i++) {
        TRY(extract_values(job, TEXT("frame%zu_in", i), &model->inputs, &model->frames.items[i].inputs));
        TRY(extract_values(job, TEXT("frame%zu_out", i), &model->outputs, &model->frames.items[i].outputs));
    }
    return THNEED_OK;
}

static thneed_status choose_launches(struct job *job)
{
    char *last = TEXT("%s", job->request->range);
    const char *first = strsep(&last, "-");
    struct launch_place ends[2];
    TRY(find_place(job->arena, job->model, first, &ends[0]));
    TRY(find_place(job->arena, job->model, last ? last : first, &ends[1]));
    job->launches = (struct span){ends[0].launch, ends[1].launch + 1};
    if (ends[1].launch < ends[0].launch || strchr(job->request->range, ':'))
        return FAIL(THNEED_ERROR_USAGE, "expected FIRST-LAST, such as 3-5");
    return THNEED_OK;
}

/* Before the analysis, it only checks the names. */
static thneed_status choose_tensors(struct job *job)
{
    struct arena *arena = job->arena;
    job->is_wanted = NEW(arena, bool, job->analysis.tensors.count);
    EACH (text, job->request->tensors) {
        struct launch_place place;
        index_list chosen = {0};
        if (strcmp(*text, "all") == 0) {
            memset(job->is_wanted, true, job->analysis.tensors.count);
            continue;
        }
        TRY_WITHIN(find_place(arena, job->model, *text, &place), "--tensor %s", *text);
        if (job->analysis.model)
            TRY_WITHIN(find_tensors_at(arena, &job->analysis, &place, &chosen), "--tensor %s", *text);
        EACH (tensor, chosen)
            job->is_wanted[*tensor] = true;
    }
    return THNEED_OK;
}

static thneed_status extract_tensor(void *data, const struct tensor_value *value)
{
    struct job *job = data;
    const struct tensor *tensor = value->tensor;
    if (!job->is_wanted[INDEX_IN(job->analysis.tensors, tensor)])
        return THNEED_OK;
    progress_show_step("writing tensors", INDEX_IN(job->analysis.tensors, tensor),
                       job->analysis.tensors.count);
    struct npy_shape shape = {0};
    shape.rank =
        tensor->uncertain.count ? 0 : tensor_shape(job->analysis.model, tensor, value->written, shape.sizes);
    const char *kernel = tensor_kernel(&job->analysis, tensor);
    return extract_array(job->to, TEXT("launch%zu_%zu_%s", tensor->launch, tensor->argument, kernel),
                         value->bytes, tensor->type, shape,
                         TEXT("written at %zu:%zu", tensor->launch, tensor->argument));
}

/* From the start, since state makes each frame depend on those before it. */
static thneed_status run_up_to_frame(struct job *job)
{
    TRY(open_session(job->model, (thneed_session_options){.device = job->request->device}, &job->session));
    input_frames_attach(&job->inputs, job->session);
    for (size_t frame = 0;; frame++) {
        bool ended;
        TRY(input_frames_next(&job->inputs, &ended));
        if (ended)
            return FAIL(THNEED_ERROR_USAGE, "there is no frame %zu in %s, expected --frame below %zu",
                        job->request->frame, input_frames_describe(&job->inputs), frame);
        if (frame == job->request->frame)
            return THNEED_OK;
        progress_show_step("running up to the frame", frame, job->request->frame);
        TRY(session_run_all_stages(job->session));
    }
}

static thneed_status extract_slice(struct job *job)
{
    thneed_model slice;
    TRY(cut_slice(job->arena, &job->analysis, job->session, job->launches, &slice));
    TRY(model_validate(&slice));
    struct context *context;
    TRY(context_create(is_on_opencl(job->session) ? job->request->device : NULL, job->model, &context));
    thneed_status status = record_launch_hashes(job->arena, context, &slice);
    context_destroy(context);
    TRY_WITHIN(status, "running the launches by themselves");
    if (!slice.frames.items[0].hashes.size)
        report("warning: by themselves the launches were not seen to give the same bytes as in the model. "
               "They may not be deterministic, or reach outside their memory");
    size_t last = job->launches.end - 1;
    return extract_model(job->to, TEXT("launches%zu-%zu", job->launches.start, last), &slice,
                         TEXT("a model of launches %zu to %zu, with frame %zu", job->launches.start, last,
                              job->request->frame));
}

static thneed_status extract_running(struct job *job)
{
    TRY(run_up_to_frame(job));
    if (!job->request->tensors.count)
        return extract_slice(job);
    void *state = NULL;
    size_t size = 0;
    TRY(tensor_reader_create(&job->analysis, job->session, &job->reader));
    if (job->request->range)
        TRY(thneed_session_save_state(job->session, &state, &size));
    thneed_status status = tensor_reader_run(job->reader, extract_tensor, job);
    if (status == THNEED_OK && job->request->range)
        status = thneed_session_restore_state(job->session, state, size);
    thneed_free(state);
    return status == THNEED_OK && job->request->range ? extract_slice(job) : status;
}

static thneed_status analyze_and_run(struct job *job)
{
    TRY(choose_tensors(job));
    if (job->request->range)
        TRY_WITHIN(choose_launches(job), "--launches %s", job->request->range);
    TRY(input_frames_open(job->arena, job->model, job->request->inputs, &job->inputs));
    TRY(analyze_with_notes(job->arena, job->model, job->request->device, &job->analysis));
    TRY(choose_tensors(job));
    return extract_running(job);
}

thneed_status extract_parts(const thneed_model *model, const struct extract_request *request,
                            struct extraction *to)
{
    struct job job = {to->arena, model, request, .to = to};
    thneed_status status = THNEED_OK;
    if (request->weights || request->range)
        TRY(require_app_weights(model));
    if (request->tensors.count || request->range)
        status = analyze_and_run(&job);
    else if (request->weights)
        analyze_arguments(job.arena, model, &job.analysis);
    tensor_reader_destroy(job.reader);
    thneed_session_destroy(job.session);
    input_frames_close(&job.inputs);
    return status == THNEED_OK ? extract_stored(&job) : status;
}
