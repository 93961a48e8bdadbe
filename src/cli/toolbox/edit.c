#include "tools/edit/edit.h"
#include "cli/toolbox/tool.h"

#include <string.h>

static word_list names, types, shapes, exposures, weights;
static const char *like;

static void list_ports(struct grid *grid, cJSON *array, const port_list *ports, const char *kind)
{
    EACH (port, *ports) {
        const thneed_port *info = &port->info;
        CELLS(grid, TEXT("%s%s", info->optional ? "optional " : "", kind), info->name, NUMBER(info->size),
              thneed_type_name(info->type), sizes_text(&tool.arena, info->shape, info->rank));
        cJSON *json = PUT_OBJECT(array, NULL);
        PUT_TEXT(json, "name", info->name);
        PUT_SIZE(json, "size", info->size);
        PUT_TEXT(json, "type", thneed_type_name(info->type));
        PUT_SIZES(json, "shape", info->shape, info->rank);
    }
}

/* A value that is a path may hold a =, and so may a name from a foreign file. */
static assignment_list split(word_list words, const char *option, const char *form)
{
    assignment_list assignments = {0};
    bool is_path = strstr(form, "FILE"), is_optional = *form == '[';
    EACH (word, words) {
        const char *sign = is_path ? strchr(*word, '=') : strrchr(*word, '=');
        if ((!sign && !is_optional) || sign == *word || (sign && !sign[1]))
            fail_usage("--%s is \"%s\", expected %s", option, *word, form);
        *APPEND(&tool.arena, assignments) = (struct assignment){
            sign ? arena_copy(&tool.arena, *word, (size_t)(sign - *word)) : NULL, sign ? sign + 1 : *word};
    }
    return assignments;
}

static void check_values(const struct edits *edits)
{
    EACH (name, edits->names)
        if (fault_of_name(name->value))
            fail_usage("--name %s: %s", name->target, fault_of_name(name->value));
    EACH (exposure, edits->exposures)
        if (exposure->target && fault_of_name(exposure->target))
            fail_usage("--expose %s: %s", exposure->value, fault_of_name(exposure->target));
    EACH (type, edits->types)
        if (parse_type(type->value) == NONE)
            fail_usage("there is no type \"%s\", expected one such as uint8 or float32", type->value);
    size_t rank;
    EACH (shape, edits->shapes)
        if (!parse_shape(&tool.arena, shape->value, &rank))
            fail_usage("the shape is \"%s\", expected up to %d sizes, as in 3x224x224", shape->value,
                       MAX_RANK);
}

static thneed_status edit(void)
{
    if (!tool.output ||
        (!like && names.count + types.count + shapes.count + exposures.count + weights.count == 0))
        fail_usage("expected -o FILE, and something to change");
    struct edits edits = {split(names, "name", "OLD=NEW"),
                          split(types, "type", "PORT=TYPE or PLACE=TYPE"),
                          split(shapes, "shape", "PORT=SHAPE"),
                          split(exposures, "expose", "[NAME=]PLACE"),
                          split(weights, "weight", "WEIGHT=FILE"),
                          like,
                          tool.device};
    check_values(&edits);
    TRY(tool_load_model());
    TRY(edit_model(tool.model, &edits));
    TRY(tool_save_model());
    report("wrote %s", tool.output);
    struct grid grid = grid_start("port,name,>bytes,type,shape");
    cJSON *root = json_results();
    list_ports(&grid, PUT_ARRAY(root, "inputs"), &tool.model->inputs, "input");
    list_ports(&grid, PUT_ARRAY(root, "outputs"), &tool.model->outputs, "output");
    if (!tool.as_json)
        grid_print(&grid);
    return THNEED_OK;
}

const struct subcommand edit_command = {
    "edit",
    "name and type ports, expose a tensor, replace a weight",
    edit,
    RUNS_KERNELS,
    {"MODEL -o FILE [options]",
     "Changes a model, and lists its ports. FILE may be MODEL itself. Each change may be repeated.\n"
     "A PLACE is LAUNCH:ARGUMENT, where LAUNCH is a number or a kernel's name.",
     FLAGS({"-o, --output FILE", "the model to write", .text = &tool.output},
           {"--like FILE", "take the ports' names, types and shapes from the ONNX net that the app ran",
            .text = &like},
           {"--name OLD=NEW", "name an input, an output or an entry point. Its numbered name keeps working",
            .texts = &names},
           {"--type PORT=TYPE",
            "int8 to int64, uint8 to uint64, float16, float32 or float64. PLACE=TYPE does the same for a "
            "tensor, where its kernel's signature does not tell",
            .texts = &types},
           {"--shape PORT=SHAPE", "such as 1x3x224x224", .texts = &shapes},
           {"--expose [NAME=]PLACE", "a tensor as a further output. LAUNCH alone will do if it writes one",
            .texts = &exposures},
           {"--weight WEIGHT=FILE", "raw bytes or a .npy array, for a PLACE or a name from thneed extract",
            .texts = &weights},
           {"-d, --device DEVICE", "where the last two run the model, to record its frames again",
            .text = &tool.device},
           {JSON_FLAG("the ports")}),
     "model.thneed --like net.onnx -o named.thneed\n"
     "         thneed edit model.thneed --name input0=image --expose features=4 -o named.thneed",
     "MODEL", 1, .max_operands = 1}};
