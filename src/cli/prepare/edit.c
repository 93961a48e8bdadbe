#include "cli/common/subcommand.h"
#include "cli/common/text_table.h"
#include "cli/toolbox/subcommands.h"
#include "replay/core/session.h"
#include "replay/opencl/backend.h"
#include "serialize/model/format.h"
#include "tools/edit/changes.h"
#include "tools/frames/frames.h"
#include "tools/inspect/inspect.h"
#include "tools/tensors/tensors.h"
#include "trial/feed.h"
#include "trial/launch_hashes.h"

#include <string.h>

static const struct usage usage = {
    "Usage: thneed edit MODEL -o FILE [options]\n"
    "\n"
    "Changes a model, and lists its ports. FILE may be MODEL itself. Each change may be repeated.\n"
    "A PLACE is LAUNCH:ARGUMENT, where LAUNCH is a number or a kernel's name.\n"
    "\n"
    "  -o, --output FILE          the model to write\n"
    "      --name OLD=NEW         name an input or an output\n"
    "      --type PORT=TYPE       int8 to int64, uint8 to uint64, float16, float32 or float64\n"
    "      --type PLACE=TYPE      the same for a tensor, where its kernel's signature does not tell\n"
    "      --shape PORT=SHAPE     such as 1x3x224x224\n"
    "      --expose [NAME=]PLACE  a tensor as a further output. LAUNCH alone will do if it writes one\n"
    "      --weight WEIGHT=FILE   raw bytes or a .npy array, for a PLACE or a name from thneed extract\n"
    "  -d, --device DEVICE        where the last two run the model, to record its frames again\n"
    "      --json                 print the ports as JSON\n"
    "  -h, --help                 show this help\n"
    "\n"
    "Example: thneed edit model.thneed --name input0=image --expose features=4 -o named.thneed\n",
    "MODEL", 1, 1};

static const char REPLACED_WARNING[] = "a weight was replaced, so its outputs are no longer the app's";

struct job {
    struct tool tool;
    const char *output;
    assignment_list names, types, shapes, exposures, weights;
    struct analysis analysis;
    struct frame_source source;
    struct context *context;
    struct pending_file file;
};

static thneed_status read_weight(struct job *job, const struct weight *weight, const char *path,
                                 uint8_t **bytes)
{
    struct arena *arena = &job->tool.model->arena;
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
    thneed_model *model = job->tool.model;
    EACH (request, job->weights) {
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
    thneed_model *model = job->tool.model;
    EACH (request, job->exposures) {
        struct exposure *exposure = &exposures[INDEX_IN(job->exposures, request)];
        exposure->name = request->target;
        TRY_WITHIN(find_place(&model->arena, model, request->value, &exposure->place), "--expose %s",
                   request->value);
    }
    return THNEED_OK;
}

static thneed_status expose(struct job *job, struct exposure *exposures)
{
    thneed_model *model = job->tool.model;
    TRY(expose_tensors(model, &job->analysis, exposures, job->exposures.count));
    for (const struct exposure *exposure = exposures; exposure < exposures + job->exposures.count;
         exposure++) {
        size_t own = model->outputs.count - job->exposures.count + (size_t)(exposure - exposures);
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
    thneed_model *model = job->tool.model;
    TRY(context_create(job->tool.device, model, &job->context));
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
            outputs->items[port] = job->weights.count ? value : outputs->items[port];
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
    thneed_model *model = job->tool.model;
    bool has_changed = false;
    if (job->weights.count)
        warn_once(model, REPLACED_WARNING);
    if (!model->frames.count)
        return THNEED_OK;
    TRY_WITHIN(record_outputs(job, &has_changed), "recording the frames again");
    if (job->weights.count && !has_changed)
        report("warning: the new weights change no output of the recorded frames");
    if (!job->weights.count && has_changed)
        report("warning: this device does not give the app's outputs, and the new ones are recorded on it");
    return record_launch_hashes(&model->arena, job->context, model);
}

static void list_ports(struct grid *grid, struct json_writer *writer, cJSON *root, const port_list *ports,
                       const char *kind)
{
    cJSON *array = PUT_ARRAY(root, arena_format(grid->arena, "%ss", kind));
    EACH (port, *ports) {
        const thneed_port *info = &port->info;
        grid_add(grid, "%s%s", info->optional ? "optional " : "", kind);
        grid_add(grid, "%s", info->name);
        grid_add(grid, "%zu", info->size);
        grid_add(grid, "%s", thneed_type_name(info->type));
        grid_add(grid, "%s", sizes_text(grid->arena, info->shape, info->rank));
        cJSON *json = PUT_OBJECT(array, NULL);
        PUT_TEXT(json, "name", info->name);
        PUT_SIZE(json, "size", info->size);
        PUT_TEXT(json, "type", thneed_type_name(info->type));
        PUT_SIZES(json, "shape", info->shape, info->rank);
    }
}

static thneed_status print_ports(struct tool *tool)
{
    struct grid grid = grid_start(&tool->arena, "port,name,>bytes,type,shape");
    struct json_writer writer = {0};
    cJSON *root = cJSON_CreateObject();
    list_ports(&grid, &writer, root, &tool->model->inputs, "input");
    list_ports(&grid, &writer, root, &tool->model->outputs, "output");
    if (tool->as_json)
        return tool_print_json(tool, &writer, root);
    cJSON_Delete(root);
    grid_print(&grid, tool->out);
    return THNEED_OK;
}

static thneed_status edit(struct job *job)
{
    struct tool *tool = &job->tool;
    TRY(tool_load_model(tool));
    thneed_model *model = tool->model;
    struct exposure *exposures = NEW(&tool->arena, struct exposure, job->exposures.count);
    TRY(find_exposures(job, exposures));
    TRY(edit_argument_types(model, job->types));
    if (job->exposures.count)
        TRY(tool_analyze(tool, model, tool->device, &job->analysis));
    else if (job->weights.count)
        analyze_arguments(&tool->arena, model, &job->analysis);
    if (job->weights.count)
        TRY(replace_weights(job));
    if (job->exposures.count)
        TRY(expose(job, exposures));
    TRY(edit_ports(model, job->names, job->types, job->shapes));
    thneed_model without_frames = *model;
    without_frames.frames.count = 0;
    TRY(model_validate(&without_frames));
    if (job->weights.count || job->exposures.count)
        TRY(record_again(job));
    TRY(pending_file_open_regular(job->output, &job->file));
    TRY(model_write(model, &job->file));
    TRY(pending_file_commit(&job->file));
    report("wrote %s", job->output);
    return print_ports(tool);
}

/* A value that is a path may hold a =, and so may a name from a foreign file. */
static assignment_list split(struct tool *tool, word_list words, const char *option, const char *form)
{
    assignment_list assignments = {0};
    bool is_path = strstr(form, "FILE"), is_optional = *form == '[';
    EACH (word, words) {
        const char *sign = is_path ? strchr(*word, '=') : strrchr(*word, '=');
        if ((!sign && !is_optional) || sign == *word || (sign && !sign[1]))
            tool_fail_usage(tool, "--%s is \"%s\", expected %s", option, *word, form);
        *APPEND(&tool->arena, assignments) = (struct assignment){
            sign ? arena_copy(&tool->arena, *word, (size_t)(sign - *word)) : NULL, sign ? sign + 1 : *word};
    }
    return assignments;
}

static void check_values(struct job *job)
{
    struct tool *tool = &job->tool;
    EACH (name, job->names)
        if (fault_of_name(name->value))
            tool_fail_usage(tool, "--name %s: %s", name->target, fault_of_name(name->value));
    EACH (exposure, job->exposures)
        if (exposure->target && fault_of_name(exposure->target))
            tool_fail_usage(tool, "--expose %s: %s", exposure->value, fault_of_name(exposure->target));
    EACH (type, job->types) {
        bool is_type;
        parse_type(type->value, &is_type);
        if (!is_type)
            tool_fail_usage(tool, "there is no type \"%s\", expected one such as uint8 or float32",
                            type->value);
    }
    size_t rank;
    EACH (shape, job->shapes)
        if (!parse_shape(&tool->arena, shape->value, &rank))
            tool_fail_usage(tool, "the shape is \"%s\", expected up to %d sizes, as in 3x224x224",
                            shape->value, MAX_RANK);
}

int run_edit(int count, char **words)
{
    struct job job = {0};
    struct tool *tool = &job.tool;
    word_list names = {0}, types = {0}, shapes = {0}, exposures = {0}, weights = {0};
    const struct flag flags[] = {{"output", 'o', .text = &job.output},
                                 {"name", .texts = &names},
                                 {"type", .texts = &types},
                                 {"shape", .texts = &shapes},
                                 {"expose", .texts = &exposures},
                                 {"weight", .texts = &weights},
                                 DEVICE_FLAG(tool),
                                 JSON_FLAG(tool),
                                 {0}};
    tool_start(tool, &usage, flags, count, words);
    if (!job.output || names.count + types.count + shapes.count + exposures.count + weights.count == 0)
        tool_fail_usage(tool, "expected -o FILE, and something to change");
    job.names = split(tool, names, "name", "OLD=NEW");
    job.types = split(tool, types, "type", "PORT=TYPE or PLACE=TYPE");
    job.shapes = split(tool, shapes, "shape", "PORT=SHAPE");
    job.exposures = split(tool, exposures, "expose", "[NAME=]PLACE");
    job.weights = split(tool, weights, "weight", "WEIGHT=FILE");
    check_values(&job);
    thneed_status status = edit(&job);
    pending_file_close(&job.file);
    frame_source_close(&job.source);
    context_destroy(job.context);
    return tool_finish(tool, status);
}
