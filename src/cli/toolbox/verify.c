#include "tools/compare/compare.h"
#include "base/number.h"
#include "base/messages.h"
#include "cli/toolbox/differences.h"
#include "cli/toolbox/subcommands.h"

static const struct usage usage = {
    "Usage: thneed verify MODEL [options]\n"
    "\n"
    "Replays the recorded frames on a device and compares the outputs with the app's. On a mismatch it\n"
    "names the first launch that differs. It also changes each input, to see that the outputs respond.\n"
    "The exit status is 1 on a mismatch, if no output responds, and if there is no recorded frame.\n"
    "\n"
    "  -d, --device DEVICE  a device's number, or a part of its own or its platform's name\n" TOLERANCE_HELP
    "      --json           print the findings as JSON\n"
    "  -h, --help           show this help\n"
    "\n"
    "Example: thneed verify model.thneed --device gpu --tolerance 1e-4\n",
    "MODEL", 1, 1};

static const char *const response_names[] = {"not tried", "no", "yes", "not deterministic"};

/* Outputs that differ from run to run show nothing either way. */
static bool ignores_inputs(const thneed_model *model, const struct verification *verification)
{
    bool was_tried = false;
    for (size_t i = 0; i < model->outputs.count; i++) {
        if (verification->of_outputs[i] >= RESPONSE_SEEN)
            return false;
        was_tried |= verification->of_outputs[i] == RESPONSE_NONE;
    }
    return was_tried;
}

static const struct difference *
difference_at(const thneed_model *model, const struct verification *verification, size_t frame, size_t output)
{
    return &verification->differences[frame * model->outputs.count + output];
}

static const char *explain_mismatch(struct tool *tool, const struct culprit *culprit)
{
    const thneed_model *model = tool->model;
    if (!culprit->has_hashes)
        return "The model has no record of its launches. thneed diff compares them on two devices, and "
               "thneed compile adds the record on a device that gives the recorded outputs.";
    if (culprit->command == NONE)
        return "Each launch by itself leaves the recorded bytes, so the cause lies in a transfer, or in how "
               "the driver orders the commands.";
    return arena_format(&tool->arena, "The first launch that differs is launch %zu (%s), in frame %zu.%s",
                        model_launch_number(model, culprit->command),
                        model->commands.items[culprit->command].launch.kernel, culprit->frame,
                        culprit->is_erratic ? " It also differs from run to run." : "");
}

static const char *find_verdict(struct tool *tool, const struct verification *verification, double tolerance)
{
    const thneed_model *model = tool->model;
    size_t frames = model->frames.count;
    tool->differs = true;
    if (verification->first_wrong_frame != NONE)
        return arena_format(&tool->arena, "Failed: frame %zu differs from the recording. %s",
                            verification->first_wrong_frame, explain_mismatch(tool, &verification->culprit));
    if (verification->response_failure)
        return arena_format(&tool->arena, "Failed: with other inputs than the recorded ones, %s.",
                            verification->response_failure);
    if (ignores_inputs(model, verification))
        return "Failed: no output responds to the inputs.";
    if (frames == 0 || model->outputs.count == 0)
        return "Not verified: the model has no recorded outputs to compare with.";
    tool->differs = false;
    return arena_format(&tool->arena, "Verified: %zu recorded frame%s, %s.", frames, plural(frames),
                        tolerance > 0 ? arena_format(&tool->arena, "within %g", tolerance) : "byte for byte");
}

static void print_responses(struct grid *grid, const port_list *ports, const enum response *responses,
                            const char *question)
{
    EACH (port, *ports)
        if (!port->info.optional) {
            grid_add(grid, "%s", port->info.name);
            grid_add(grid, "%s", question);
            grid_add(grid, "%s", response_names[responses[INDEX_IN(*ports, port)]]);
        }
}

static void print_tables(struct tool *tool, const struct verification *verification, const char *verdict)
{
    const thneed_model *model = tool->model;
    const struct target *target = &verification->device.target;
    print_line(tool->out, "On %s (driver %s)", target->device, target->driver);
    struct grid grid = grid_start(&tool->arena, ">frame,output," DIFFERENCE_HEADINGS);
    for (size_t frame = 0; frame < model->frames.count; frame++)
        EACH (port, model->outputs) {
            grid_add(&grid, "%zu", frame);
            grid_add(&grid, "%s", port->info.name);
            grid_add_difference(&grid, port->info.type,
                                difference_at(model, verification, frame, INDEX_IN(model->outputs, port)));
        }
    fputc('\n', tool->out);
    if (model->frames.count) {
        grid_print(&grid, tool->out);
        fputc('\n', tool->out);
    }
    grid = grid_start(&tool->arena, "port,check,seen");
    print_responses(&grid, &model->inputs, verification->of_inputs, "changes an output");
    print_responses(&grid, &model->outputs, verification->of_outputs, "responds to an input");
    grid_print(&grid, tool->out);
    fputc('\n', tool->out);
    print_line(tool->out, "%s", verdict);
}

static void put_responses(struct json_writer *writer, cJSON *array, const port_list *ports,
                          const enum response *responses)
{
    EACH (port, *ports) {
        cJSON *json = PUT_OBJECT(array, NULL);
        PUT_TEXT(json, "name", port->info.name);
        PUT_TEXT(json, "responds", response_names[responses[INDEX_IN(*ports, port)]]);
    }
}

static void put_culprit(struct json_writer *writer, cJSON *root, const thneed_model *model,
                        const struct culprit *culprit)
{
    if (culprit->command == NONE) {
        PUT(root, "first_launch", cJSON_CreateNull());
        return;
    }
    cJSON *json = PUT_OBJECT(root, "first_launch");
    PUT_SIZE(json, "launch", model_launch_number(model, culprit->command));
    PUT_TEXT(json, "kernel", model->commands.items[culprit->command].launch.kernel);
    PUT_SIZE(json, "frame", culprit->frame);
    PUT_FLAG(json, "deterministic", !culprit->is_erratic);
}

static thneed_status print_json(struct tool *tool, const struct verification *verification,
                                const char *verdict)
{
    const thneed_model *model = tool->model;
    struct json_writer *writer = &(struct json_writer){0};
    cJSON *root = cJSON_CreateObject();
    PUT_FLAG(root, "verified", !tool->differs);
    PUT_TEXT(root, "verdict", verdict);
    PUT_TEXT(root, "device", verification->device.target.device);
    PUT_TEXT(root, "driver", verification->device.target.driver);
    put_culprit(writer, root, model, &verification->culprit);
    cJSON *frames = PUT_ARRAY(root, "frames");
    for (size_t frame = 0; frame < model->frames.count; frame++) {
        cJSON *outputs = PUT_ARRAY(frames, NULL);
        EACH (port, model->outputs) {
            cJSON *json = PUT_OBJECT(outputs, NULL);
            PUT_TEXT(json, "output", port->info.name);
            put_difference(writer, json, port->info.type,
                           difference_at(model, verification, frame, INDEX_IN(model->outputs, port)));
        }
    }
    put_responses(writer, PUT_ARRAY(root, "inputs"), &model->inputs, verification->of_inputs);
    put_responses(writer, PUT_ARRAY(root, "outputs"), &model->outputs, verification->of_outputs);
    return tool_print_json(tool, writer, root);
}

static void warn_of_ports(const port_list *ports, const enum response *responses, const char *finding)
{
    EACH (port, *ports)
        if (!port->info.optional && responses[INDEX_IN(*ports, port)] == RESPONSE_NONE)
            report("warning: %s %s", port->info.name, finding);
}

static thneed_status verify(struct tool *tool, double tolerance)
{
    TRY(tool_load_model(tool));
    const thneed_model *model = tool->model;
    struct verification verification;
    thneed_status status =
        verify_model(&tool->arena, model, tool->device, tolerance, progress_show_step, &verification);
    progress_show_step(NULL, 0, 0);
    TRY(status);
    repeat_warnings(model);
    warn_of_ports(&model->inputs, verification.of_inputs, "was not seen to change any output");
    warn_of_ports(&model->outputs, verification.of_outputs, "was not seen to respond to any input");
    for (size_t i = 0; verification.first_wrong_frame != NONE && i < model->outputs.count; i++)
        warn_of_unused_tolerance(model->outputs.items[i].info.name, model->outputs.items[i].info.type,
                                 difference_at(model, &verification, verification.first_wrong_frame, i),
                                 tolerance);
    const char *verdict = find_verdict(tool, &verification, tolerance);
    if (tool->as_json)
        return print_json(tool, &verification, verdict);
    print_tables(tool, &verification, verdict);
    return THNEED_OK;
}

int run_verify(int count, char **words)
{
    struct tool tool = {0};
    double tolerance = 0;
    const struct flag flags[] = {
        DEVICE_FLAG(&tool), JSON_FLAG(&tool), {"tolerance", .number = &tolerance}, {0}};
    tool_start(&tool, &usage, flags, count, words);
    return tool_finish(&tool, verify(&tool, tolerance));
}
