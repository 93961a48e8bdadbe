#include "cli/describe/info.h"

#include "cli/toolbox/subcommands.h"
#include "serialize/model/format.h"
#include "tools/inspect/inspect.h"

static const struct usage usage = {
    "Usage: thneed info MODEL [options]\n"
    "\n"
    "Shows what a model holds: its inputs, outputs and state, its launches and programs, where it was\n"
    "captured, and which devices it has binaries for. It needs no OpenCL device.\n"
    "\n"
    "  -a, --all     a row for every command, with its arguments' numbers and objects. Otherwise like\n"
    "                launches that follow each other share a row\n"
    "  -m, --memory  print the memory report instead\n"
    "      --json    print all of it as JSON\n"
    "  -h, --help    show this help\n"
    "\n"
    "Example: thneed info model.thneed\n",
    "one MODEL", 1, 1};

const char *program_form(const struct program *program)
{
    return program->units.count == 0 ? "binary"
           : program->linked         ? "linked"
                                     : unit_kind_names[program->units.items[0].kind];
}

size_t program_units_size(const struct program *program)
{
    size_t size = 0;
    EACH (unit, program->units)
        size += unit->code.size;
    return size;
}

index_list command_objects(const struct info *info, const struct command *command)
{
    index_list objects = {0};
    for (size_t cursor = 0, view; (view = command_next_view(command, &cursor)) != NONE;)
        *APPEND(info->arena, objects) = info->model->views.items[view].allocation;
    return objects;
}

static struct info gather(struct tool *tool)
{
    const thneed_model *model = tool->model;
    struct arena *arena = &tool->arena;
    struct info info = {tool,
                        arena,
                        model,
                        outline_model(arena, model),
                        .rotation_of = NEW(arena, size_t, model->allocations.count),
                        .binary_counts = NEW(arena, size_t, model->targets.count),
                        .binary_sizes = NEW(arena, size_t, model->targets.count)};
    for (size_t i = 0; i < model->allocations.count; i++)
        info.rotation_of[i] = NONE;
    EACH (rotation, model->rotations)
        EACH (member, *rotation)
            info.rotation_of[*member] = INDEX_IN(model->rotations, rotation);
    EACH (program, model->programs)
        EACH (binary, program->binaries) {
            info.binary_counts[binary->target]++;
            info.binary_sizes[binary->target] += binary->code.size;
        }
    if (model->targets.count && !target_is_unknown(model->targets.items))
        info.first_device = model->targets.items;
    return info;
}

static thneed_status print_memory_report(struct tool *tool)
{
    char *text;
    TRY(thneed_model_memory_report(tool->model, tool->as_json ? THNEED_REPORT_JSON : THNEED_REPORT_TEXT,
                                   &text));
    fprintf(tool->out, "%s%s", text, tool->as_json ? "\n" : "");
    thneed_free(text);
    return THNEED_OK;
}

static thneed_status show(struct tool *tool, bool shows_memory, bool shows_all)
{
    TRY(tool_load_model(tool));
    if (shows_memory)
        return print_memory_report(tool);
    struct info info = gather(tool);
    if (tool->as_json)
        return info_print_json(&info);
    info_print_text(&info, shows_all);
    return THNEED_OK;
}

int run_info(int count, char **words)
{
    struct tool tool = {0};
    bool shows_memory = false, shows_all = false;
    const struct flag flags[] = {
        {"all", 'a', .is_set = &shows_all}, {"memory", 'm', .is_set = &shows_memory}, JSON_FLAG(&tool), {0}};
    tool_start(&tool, &usage, flags, count, words);
    return tool_finish(&tool, show(&tool, shows_memory, shows_all));
}
