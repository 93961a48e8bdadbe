#include "cli/toolbox/tool.h"
#include "replay/cpu/backend.h"
#include "tools/compare/compare.h"

static const char *const response_names[] = {"not tried", "no", "yes", "not deterministic"};

static double tolerance;
static struct verification found;

static const struct difference *difference_at(size_t frame, const struct port *output)
{
    return &found.differences[frame * tool.model->outputs.count + INDEX_IN(tool.model->outputs, output)];
}

static const char *explain_mismatch(const struct culprit *culprit)
{
    const thneed_model *model = tool.model;
    if (is_native_device(found.device.choice))
        return "Machine code that was compiled with a tolerance needs that here too.";
    if (!culprit->has_hashes)
        return "The model has no record of its launches. thneed diff compares them on two devices, and "
               "thneed compile adds the record on a device that gives the recorded outputs.";
    if (culprit->command == NONE)
        return "Each launch by itself leaves the recorded bytes, so the cause lies in a transfer, or in how "
               "the driver orders the commands.";
    return TEXT("The first launch that differs is launch %zu (%s), in frame %zu.%s",
                model_launch_number(model, culprit->command),
                model->commands.items[culprit->command].launch.kernel, culprit->frame,
                culprit->is_erratic ? " It also differs from run to run." : "");
}

/* NULL if there is none. */
static const char *describe_failure(void)
{
    if (found.first_wrong_frame != NONE)
        return TEXT("Failed: frame %zu differs from the recording. %s", found.first_wrong_frame,
                    explain_mismatch(&found.culprit));
    if (found.response_failure)
        return TEXT("Failed: with other inputs than the recorded ones, %s.", found.response_failure);
    if (found.ignores_inputs)
        return "Failed: no output responds to the inputs.";
    if (tool.model->frames.count == 0 || tool.model->outputs.count == 0)
        return "Not verified: the model has no recorded outputs to compare with.";
    return NULL;
}

static void add_responses(struct grid *grid, port_list ports, const enum response *responses,
                          const char *question)
{
    EACH (port, ports)
        if (!port->info.optional)
            CELLS(grid, port->info.name, question, response_names[responses[INDEX_IN(ports, port)]]);
}

static void print_tables(const char *verdict)
{
    const thneed_model *model = tool.model;
    print_line("On %s (driver %s)", found.device.target.device, found.device.target.driver);
    struct grid grid = grid_start(">frame,output," DIFFERENCE_HEADINGS);
    for (size_t frame = 0; frame < model->frames.count; frame++)
        EACH (port, model->outputs) {
            CELLS(&grid, NUMBER(frame), port->info.name);
            grid_add_difference(&grid, port->info.type, difference_at(frame, port));
        }
    if (model->frames.count)
        grid_print_apart(&grid);
    grid = grid_start("port,check,seen");
    add_responses(&grid, model->inputs, found.of_inputs, "changes an output");
    add_responses(&grid, model->outputs, found.of_outputs, "responds to an input");
    grid_print_apart(&grid);
    print_blank_line();
    print_line("%s", verdict);
}

static void put_responses(cJSON *array, const port_list *ports, const enum response *responses)
{
    EACH (port, *ports) {
        cJSON *json = PUT_OBJECT(array, NULL);
        PUT_TEXT(json, "name", port->info.name);
        PUT_TEXT(json, "responds", response_names[responses[INDEX_IN(*ports, port)]]);
    }
}

static void put_culprit(cJSON *root, const thneed_model *model, const struct culprit *culprit)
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

static void put_findings(const char *verdict)
{
    const thneed_model *model = tool.model;
    cJSON *root = json_results();
    PUT_FLAG(root, "verified", !tool.exit_status);
    PUT_TEXT(root, "verdict", verdict);
    PUT_TEXT(root, "device", found.device.target.device);
    PUT_TEXT(root, "driver", found.device.target.driver);
    put_culprit(root, model, &found.culprit);
    cJSON *frames = PUT_ARRAY(root, "frames");
    for (size_t frame = 0; frame < model->frames.count; frame++) {
        cJSON *outputs = PUT_ARRAY(frames, NULL);
        EACH (port, model->outputs) {
            cJSON *json = PUT_OBJECT(outputs, NULL);
            PUT_TEXT(json, "output", port->info.name);
            put_difference(json, port->info.type, difference_at(frame, port));
        }
    }
    put_responses(PUT_ARRAY(root, "inputs"), &model->inputs, found.of_inputs);
    put_responses(PUT_ARRAY(root, "outputs"), &model->outputs, found.of_outputs);
}

static void warn_of_ports(const port_list *ports, const enum response *responses, const char *finding)
{
    EACH (port, *ports)
        if (!port->info.optional && responses[INDEX_IN(*ports, port)] == RESPONSE_NONE)
            report("warning: %s %s", port->info.name, finding);
}

static thneed_status verify(void)
{
    TRY(tool_load_model());
    const thneed_model *model = tool.model;
    TRY(verify_model(&tool.arena, model, tool.device, tolerance, &found));
    repeat_warnings(model);
    warn_of_ports(&model->inputs, found.of_inputs, "was not seen to change any output");
    warn_of_ports(&model->outputs, found.of_outputs, "was not seen to respond to any input");
    EACH (port, model->outputs)
        if (found.first_wrong_frame != NONE)
            warn_of_unused_tolerance(port->info.name, port->info.type,
                                     difference_at(found.first_wrong_frame, port), tolerance);
    const char *verdict = describe_failure();
    tool.exit_status = verdict != NULL;
    if (!verdict)
        verdict = TEXT("Verified: %zu %s frame%s, %s.", model->frames.count,
                       model->has_generated_frames ? "generated" : "recorded", plural(model->frames.count),
                       tolerance > 0 ? TEXT("within %g", tolerance) : "byte for byte");
    (tool.as_json ? put_findings : print_tables)(verdict);
    return THNEED_OK;
}

const struct subcommand verify_command = {
    "verify",
    "check a model against its recorded frames on this device",
    verify,
    PRINTS_RESULTS,
    {"MODEL [options]",
     "Replays the recorded frames on a device and compares the outputs with the file's. On a mismatch it\n"
     "names the first launch that differs. It also changes each input, to see that the outputs respond.\n"
     "The exit status is 1 on a mismatch, if no output responds, and if there is no recorded frame.",
     FLAGS({DEVICE_FLAG}, {TOLERANCE_OPTION, .number = &tolerance}, {JSON_FLAG("the findings")}),
     "model.thneed --device gpu --tolerance 1e-4", "MODEL", 1, .max_operands = 1}};
