#include "base/number.h"
#include "base/messages.h"
#include "cli/toolbox/subcommands.h"
#include "replay/core/session.h"
#include "replay/opencl/session.h"
#include "tools/extract/parts.h"
#include "tools/frames/input_frames.h"
#include "tools/inspect/inspect.h"
#include "tools/tensors/tensors.h"
#include "trial/launch_hashes.h"

#include <string.h>

static const struct usage usage = {
    "Usage: thneed extract MODEL [INPUT] [NAME=FILE]... -o FOLDER [options]\n"
    "\n"
    "Writes parts of a model into a folder, and lists them. By default: its sources, binaries and weights.\n"
    "Only --tensor and --launches run the model.\n" SUPPLY_HELP "\n"
    "  -o, --output FOLDER    where to write; it is made if need be\n"
    "      --sources          each program's source or intermediate language, and its options\n"
    "      --binaries         each program's binaries\n"
    "      --weights          the weights, under the names that thneed edit --weight takes\n"
    "      --recorded         the inputs and outputs of the recorded frames\n"
    "      --tensor PLACE     what LAUNCH or LAUNCH:ARGUMENT writes, or \"all\". Repeat it\n"
    "      --launches RANGE   FIRST-LAST, or one launch, as a small model that thneed verify can check\n"
    "      --frame N          the frame for those two (default 0)\n"
    "      --npy              arrays as .npy files, not as raw bytes\n"
    "  -d, --device DEVICE    a device's number, or a part of its own or its platform's name\n"
    "      --json             print the list as JSON\n"
    "  -h, --help             show this help\n"
    "\n"
    "Example: thneed extract model.thneed input.bin --tensor 3 --npy -o parts\n"
    "         thneed extract model.thneed --launches 12-14 -o bug\n",
    "MODEL", 1, NONE};

struct job {
    struct extraction to;
    bool sources, binaries, weights, recorded;
    word_list tensors;
    const char *range;
    size_t frame;

    struct analysis analysis;
    struct supply supply;
    bool *is_wanted; /* for each tensor */
    struct span launches;
    struct tensor_reader *reader;
};

#define TEXT(...) arena_format(&job->to.tool.arena, __VA_ARGS__)

static thneed_status extract_options(struct job *job, const char *name, const char *options)
{
    return options && *options
               ? extract_bytes(&job->to, name, ".options", bytes_of_text(options), "its options")
               : THNEED_OK;
}

static thneed_status extract_program(struct job *job, size_t index)
{
    static const char *const suffixes[UNIT_KIND_COUNT] = {".cl", ".spv", ".o"};
    static const char *const kinds[UNIT_KIND_COUNT] = {"source", "intermediate language", "compiled object"};
    const thneed_model *model = job->to.tool.model;
    const struct program *program = &model->programs.items[index];
    const char *name = TEXT("program%zu", index);
    for (size_t i = 0; job->sources && i < program->units.count; i++) {
        const struct unit *unit = &program->units.items[i];
        const char *unit_name = program->linked ? TEXT("%s_unit%zu", name, i) : name;
        TRY(extract_bytes(&job->to, unit_name, suffixes[unit->kind], unit->code, kinds[unit->kind]));
        TRY(extract_options(job, unit_name, program->linked ? unit->options : NULL));
    }
    TRY(extract_options(job, name, job->sources ? program->options : NULL));
    for (size_t i = 0; job->binaries && i < program->binaries.count; i++) {
        const struct binary *binary = &program->binaries.items[i];
        const struct target *target = &model->targets.items[binary->target];
        TRY(extract_bytes(&job->to, TEXT("%s_binary%zu", name, i), ".bin", binary->code,
                          TEXT("binary for %s", target_is_unknown(target)
                                                    ? "an unnamed driver"
                                                    : target_text(&job->to.tool.arena, target))));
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
    struct arena *arena = &job->to.tool.arena;
    const thneed_model *model = job->to.tool.model;
    weight_list weights = list_weights(arena, &job->analysis);
    EACH (weight, weights) {
        bool is_input = weight->input != NONE;
        const char *content = is_input ? TEXT("default of %s", weight->name) : "weights";
        if (weight->command != NONE)
            content = TEXT("weights at %zu:%zu (%s)", job->analysis.launch_numbers[weight->command],
                           weight->argument, model->commands.items[weight->command].launch.kernel);
        TRY(extract_array(
            &job->to, is_input ? TEXT("default%zu_%s", weight->input, weight->name) : weight->name,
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
    EACH (port, *ports) {
        size_t index = INDEX_IN(*ports, port);
        TRY(extract_array(&job->to, TEXT("%s%zu_%s", prefix, index, port->info.name), values->items[index],
                          port->info.type, shape_of_port(&port->info), TEXT("recorded %s", port->info.name)));
    }
    return THNEED_OK;
}

static thneed_status extract_stored(struct job *job)
{
    const thneed_model *model = job->to.tool.model;
    for (size_t i = 0; i < model->programs.count; i++)
        TRY(extract_program(job, i));
    if (job->weights)
        TRY(extract_weights(job));
    for (size_t i = 0; job->recorded && i < model->frames.count; i++) {
        TRY(extract_values(job, TEXT("frame%zu_in", i), &model->inputs, &model->frames.items[i].inputs));
        TRY(extract_values(job, TEXT("frame%zu_out", i), &model->outputs, &model->frames.items[i].outputs));
    }
    return THNEED_OK;
}

static thneed_status choose_launches(struct job *job)
{
    char *last = TEXT("%s", job->range);
    const char *first = strsep(&last, "-");
    struct launch_place ends[2];
    TRY(find_place(&job->to.tool.arena, job->to.tool.model, first, &ends[0]));
    TRY(find_place(&job->to.tool.arena, job->to.tool.model, last ? last : first, &ends[1]));
    job->launches = (struct span){ends[0].launch, ends[1].launch + 1};
    if (ends[1].launch < ends[0].launch || strchr(job->range, ':'))
        return FAIL(THNEED_ERROR_USAGE, "expected FIRST-LAST, such as 3-5");
    return THNEED_OK;
}

/* Before the analysis, it only checks the names. */
static thneed_status choose_tensors(struct job *job)
{
    struct arena *arena = &job->to.tool.arena;
    job->is_wanted = NEW(arena, bool, job->analysis.tensors.count);
    EACH (text, job->tensors) {
        struct launch_place place;
        index_list chosen = {0};
        if (strcmp(*text, "all") == 0) {
            memset(job->is_wanted, true, job->analysis.tensors.count);
            continue;
        }
        TRY_WITHIN(find_place(arena, job->to.tool.model, *text, &place), "--tensor %s", *text);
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
    return extract_array(&job->to, TEXT("launch%zu_%zu_%s", tensor->launch, tensor->argument, kernel),
                         value->bytes, tensor->type, shape,
                         TEXT("written at %zu:%zu", tensor->launch, tensor->argument));
}

/* From the start, since state makes each frame depend on those before it. */
static thneed_status run_up_to_frame(struct job *job)
{
    struct tool *tool = &job->to.tool;
    TRY(tool_open_session(tool));
    supply_attach(&job->supply, tool->session);
    for (size_t frame = 0;; frame++) {
        bool ended;
        TRY(supply_next(&job->supply, &ended));
        if (ended)
            return FAIL(THNEED_ERROR_USAGE, "there is no frame %zu in %s, expected --frame below %zu",
                        job->frame, supply_describe(&job->supply), frame);
        if (frame == job->frame)
            return THNEED_OK;
        progress_show_step("running up to the frame", frame, job->frame);
        TRY(session_run_all_stages(tool->session));
    }
}

static thneed_status extract_slice(struct job *job)
{
    struct tool *tool = &job->to.tool;
    thneed_model slice;
    TRY(cut_slice(&tool->arena, &job->analysis, tool->session, job->launches, &slice));
    TRY(model_validate(&slice));
    struct context *context;
    TRY(context_open(opencl_session(tool->session)->context->device.id, NULL, &context));
    thneed_status status = record_launch_hashes(&tool->arena, context, &slice);
    context_destroy(context);
    TRY_WITHIN(status, "running the launches by themselves");
    if (!slice.frames.items[0].hashes.size)
        report("warning: by themselves the launches were not seen to give the same bytes as in the model. "
               "They may not be deterministic, or reach outside their memory");
    size_t last = job->launches.end - 1;
    return extract_model(
        &job->to, TEXT("launches%zu-%zu", job->launches.start, last), &slice,
        TEXT("a model of launches %zu to %zu, with frame %zu", job->launches.start, last, job->frame));
}

static thneed_status extract_running(struct job *job)
{
    struct tool *tool = &job->to.tool;
    TRY(run_up_to_frame(job));
    if (!job->tensors.count)
        return extract_slice(job);
    void *state = NULL;
    size_t size = 0;
    TRY(tensor_reader_create(&job->analysis, tool->session, &job->reader));
    if (job->range)
        TRY(thneed_session_save_state(tool->session, &state, &size));
    thneed_status status = tensor_reader_run(job->reader, extract_tensor, job);
    if (status == THNEED_OK && job->range)
        status = thneed_session_restore_state(tool->session, state, size);
    thneed_free(state);
    return status == THNEED_OK && job->range ? extract_slice(job) : status;
}

static thneed_status extract(struct job *job)
{
    struct tool *tool = &job->to.tool;
    bool runs = job->tensors.count || job->range;
    TRY(tool_load_model(tool));
    repeat_warnings(tool->model);
    if (runs) {
        TRY(choose_tensors(job));
        if (job->range)
            TRY_WITHIN(choose_launches(job), "--launches %s", job->range);
        TRY(supply_open(&tool->arena, tool->model, tool->operands, 1, &job->supply));
        TRY(tool_analyze(tool, tool->model, tool->device, &job->analysis));
        TRY(choose_tensors(job));
        thneed_status status = extract_running(job);
        progress_show_step(NULL, 0, 0);
        TRY(status);
    } else if (job->weights) {
        analyze_arguments(&tool->arena, tool->model, &job->analysis);
    }
    TRY(extract_stored(job));
    if (job->to.files.count == 0)
        return FAIL(THNEED_ERROR_USAGE, "%s holds nothing of that kind", tool->operands.items[0]);
    return print_extraction(&job->to);
}

int run_extract(int count, char **words)
{
    struct job job = {0};
    struct tool *tool = &job.to.tool;
    const struct flag flags[] = {{"output", 'o', .text = &job.to.folder},
                                 {"sources", .is_set = &job.sources},
                                 {"binaries", .is_set = &job.binaries},
                                 {"weights", .is_set = &job.weights},
                                 {"recorded", .is_set = &job.recorded},
                                 {"tensor", .texts = &job.tensors},
                                 {"launches", .text = &job.range},
                                 {"frame", .index = &job.frame},
                                 {"npy", .is_set = &job.to.as_arrays},
                                 DEVICE_FLAG(tool),
                                 JSON_FLAG(tool),
                                 {0}};
    tool_start(tool, &usage, flags, count, words);
    bool runs = job.tensors.count || job.range;
    if (!job.to.folder || !*job.to.folder)
        tool_fail_usage(tool, "expected -o FOLDER");
    if (!runs && (tool->operands.count > 1 || job.frame))
        tool_fail_usage(tool, "INPUT and --frame are for --tensor and --launches");
    if (!runs && !job.sources && !job.binaries && !job.weights && !job.recorded)
        job.sources = job.binaries = job.weights = true;
    thneed_status status = extract(&job);
    tensor_reader_destroy(job.reader);
    supply_close(&job.supply);
    return tool_finish(tool, status);
}
