/* Kernels' names come last in a row, since frameworks make very long ones. */
#include "cli/toolbox/info_json.h"
#include "cli/toolbox/tool.h"
#include "graph/words.h"
#include "serialize/model/format.h"

#include <string.h>

/* Frameworks pass whole screens of macros as options. */
enum { MAX_OBJECTS_SHOWN = 32, MAX_OPTIONS_SHOWN = 60 };

static bool shows_memory, shows_all;
static struct outline outline;

/* A table without rows is left out. */
static void print_table(const struct grid *grid)
{
    if (grid->cells.count > grid->is_right_aligned.count)
        grid_print_apart(grid);
}

static void print_frame_line(const thneed_model *model)
{
    static const char *const plurals[OPERATION_COUNT] = {"launches", "writes", "reads", "copies", "fills"};
    const char *text = "";
    for (enum operation operation = 0; operation < OPERATION_COUNT; operation++) {
        size_t count = outline.counts[operation];
        if (count || operation == OP_LAUNCH)
            text = TEXT("%s%s%zu %s", text, *text ? ", " : "", count,
                        count == 1 ? operation_names[operation] : plurals[operation]);
    }
    print_line("frame     %s%s%s", text,
               model->stage_count > 1 ? TEXT(", in %zu stages", model->stage_count) : "",
               model->phase_count > 1 ? TEXT("; frames go through %zu phases", model->phase_count) : "");
}

static void print_summary(const thneed_model *model)
{
    bool has_device = model->targets.count && !target_is_unknown(model->targets.items);
    print_line("file      %s, %s", tool.operands.items[0], SIZE(model->file.bytes.size));
    print_line("app       %s", *model->app ? model->app : "not recorded");
    print_line("device    %s", has_device ? target_text(&tool.arena, model->targets.items) : "not recorded");
    if (has_device)
        print_line("          This first target is the capture's, unless its binaries were stripped.");
    print_frame_line(model);
    if (model->entries.count) {
        print_line("entries   %s", list_text(&tool.arena, model->entries, MAX_ENTRIES));
        print_line("schedule  %s", schedule_text(&tool.arena, model));
    }
    const char *roles = "";
    for (enum role role = 0; role < ROLE_COUNT; role++)
        roles = TEXT("%s%s of %s, ", roles, SIZE(model_role_size(model, role)), role_names[role]);
    print_line("memory    %sin %zu object%s", roles, model->allocations.count,
               plural(model->allocations.count));
    print_line("recorded  %zu frame%s%s", model->frames.count, plural(model->frames.count),
               !model->frames.count          ? ""
               : model->has_generated_frames ? " of generated inputs"
                                             : " of the app's own inputs");
    static const char *const origins[] = {"not recorded where they came from",
                                          "from the app's set-up, not from its inputs",
                                          "may hold what the app made of its first inputs"};
    print_line("initial   weights and state: %s", origins[model->state_origin]);
    for (size_t stage = 1; stage < model->stage_count; stage++)
        print_line("stage %-3zu follows a %s", stage, thneed_model_host_step(model, stage));
    EACH (warning, model->warnings)
        print_line("warning   %s", *warning);
}

static void add_ports(struct grid *grid, const char *direction, port_list ports)
{
    EACH (port, ports) {
        const thneed_port *info = &port->info;
        CELLS(grid, direction, info->name, thneed_type_name(info->type),
              info->rank ? sizes_text(&tool.arena, info->shape, info->rank) : "-", NUMBER(info->size),
              NUMBER(info->stage), port_remarks(&tool.arena, tool.model, port));
    }
}

static void print_ports(const thneed_model *model)
{
    struct grid grid = grid_start("port,name,type,shape,>bytes,>stage,");
    add_ports(&grid, "input", model->inputs);
    add_ports(&grid, "output", model->outputs);
    print_table(&grid);
}

static const char *objects_text(index_list objects)
{
    const char *text = "";
    for (size_t i = 0; i < min_size(objects.count, MAX_OBJECTS_SHOWN); i++)
        text = TEXT("%s%s%zu", text, i ? " " : "", objects.items[i]);
    return objects.count > MAX_OBJECTS_SHOWN ? TEXT("%s ...", text) : text;
}

static void print_state(const thneed_model *model)
{
    struct grid grid = grid_start(">state in object,kind,>bytes,>of,");
    ENUMERATE (index, allocation, model->allocations) {
        size_t rotation = outline.rotation_of[index];
        size_t size = allocation_role_size(allocation, ROLE_STATE);
        if (size)
            CELLS(&grid, NUMBER(index), allocation->image.type ? "image" : "buffer", NUMBER(size),
                  NUMBER(allocation->size),
                  rotation == NONE
                      ? ""
                      : TEXT("rotates among objects %s", objects_text(model->rotations.items[rotation])));
    }
    print_table(&grid);
}

static void print_targets(const thneed_model *model)
{
    struct grid grid = grid_start(">target,device,platform,driver,>binaries,submission");
    ENUMERATE (index, target, model->targets)
        CELLS(&grid, NUMBER(index), target_is_unknown(target) ? "not named, so any is tried" : target->device,
              target->platform, target->driver,
              TEXT("%zu of %zu", outline.binary_counts[index], model->programs.count),
              submission_names[target->submission]);
    print_table(&grid);
    if (model->machine_code.count)
        print_blank_line();
    EACH (code, model->machine_code)
        print_line("It has %s of machine code for %s.", SIZE(code->code.size),
                   instruction_set_names[code->set]);
    if (model->targets.count == 0 && model->programs.count && !model->machine_code.count) {
        print_blank_line();
        print_line("It has no binaries, so every device builds it from source.");
    }
}

static void print_programs(const thneed_model *model)
{
    struct grid grid = grid_start(">program,form,>bytes,>launches,targets,options");
    ENUMERATE (index, program, model->programs) {
        index_list targets = {0};
        EACH (binary, program->binaries)
            *APPEND(&tool.arena, targets) = binary->target;
        CELLS(&grid, NUMBER(index), program_form(program),
              program->units.count ? NUMBER(program_units_size(program)) : "-",
              NUMBER(outline.program_launches[index]), targets.count ? objects_text(targets) : "-",
              TEXT("%.*s%s", MAX_OPTIONS_SHOWN, program->options,
                   strlen(program->options) > MAX_OPTIONS_SHOWN ? "..." : ""));
    }
    print_table(&grid);
}

static void print_kernels(void)
{
    struct grid grid = grid_start(">launches,kernel");
    EACH (kernel, outline.kernels)
        CELLS(&grid, NUMBER(kernel->launches), kernel->name);
    /* Otherwise it would only repeat the launches. */
    if (outline.kernels.count < outline.counts[OP_LAUNCH])
        print_table(&grid);
}

static bool look_alike(const struct command *one, const struct command *other)
{
    const struct launch *a = &one->launch, *b = &other->launch;
    return other->operation == OP_LAUNCH && one->stage == other->stage && one->entry == other->entry &&
           a->program == b->program && strcmp(a->kernel, b->kernel) == 0 && a->dimensions == b->dimensions &&
           memcmp(a->global, b->global, a->dimensions * sizeof(size_t)) == 0 &&
           memcmp(a->local, b->local, a->dimensions * sizeof(size_t)) == 0;
}

static void add_launch_cells(struct grid *grid, const char *numbers, const struct launch *launch)
{
    CELLS(grid, numbers, NUMBER(launch->program), sizes_text(&tool.arena, launch->global, launch->dimensions),
          local_size_text(&tool.arena, launch));
}

static void print_folded_launches(const thneed_model *model)
{
    const struct command *commands = model->commands.items;
    const size_t *numbers = outline.launch_numbers, count = model->commands.count;
    struct grid grid = grid_start(">launch,>program,global,local,kernel");
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        if (commands[first].operation != OP_LAUNCH)
            continue;
        while (last + 1 < count && look_alike(&commands[first], &commands[last + 1]))
            last++;
        size_t from = numbers[first], to = numbers[last];
        add_launch_cells(&grid, from == to ? NUMBER(from) : TEXT("%zu-%zu", from, to),
                         &commands[first].launch);
        CELLS(&grid, commands[first].launch.kernel);
    }
    print_table(&grid);
}

/* Each with its argument's number, which is half of a tensor's name. */
static const char *arguments_text(const struct launch *launch)
{
    const char *text = "";
    size_t shown = 0;
    EACH (argument, launch->arguments) {
        if (argument->kind != ARGUMENT_VIEW)
            continue;
        if (shown++ == MAX_OBJECTS_SHOWN)
            return TEXT("%s ...", text);
        text = TEXT("%s%s%zu=%zu", text, *text ? " " : "", INDEX_IN(launch->arguments, argument),
                    tool.model->views.items[argument->view].allocation);
    }
    return text;
}

static void print_commands(const thneed_model *model)
{
    struct grid grid = grid_start(">launch,>program,global,local,>stage,>phase,argument=object,command");
    ENUMERATE (index, command, model->commands) {
        bool is_launch = command->operation == OP_LAUNCH;
        if (is_launch)
            add_launch_cells(&grid, NUMBER(outline.launch_numbers[index]), &command->launch);
        else
            CELLS(&grid, "-", "-", SIZE(transfer_size(model, command)), "-");
        CELLS(&grid, NUMBER(command->stage), command->phase ? NUMBER(command->phase - 1) : "all",
              is_launch ? arguments_text(&command->launch)
                        : objects_text(command_objects(&tool.arena, model, command)),
              model->entries.count ? TEXT("%s: %s", model->entries.items[command->entry],
                                          command_name(&tool.arena, model, command))
                                   : command_name(&tool.arena, model, command));
    }
    print_table(&grid);
}

static thneed_status print_memory_report(void)
{
    char *text;
    TRY(thneed_model_memory_report(tool.model, tool.as_json ? THNEED_REPORT_JSON : THNEED_REPORT_TEXT,
                                   &text));
    fprintf(tool.out, "%s%s", text, tool.as_json ? "\n" : "");
    thneed_free(text);
    return THNEED_OK;
}

static thneed_status show(void)
{
    TRY(tool_load_model());
    if (shows_memory)
        return print_memory_report();
    outline = outline_model(&tool.arena, tool.model);
    if (tool.as_json) {
        put_info(&outline);
        return THNEED_OK;
    }
    print_summary(tool.model);
    print_ports(tool.model);
    print_state(tool.model);
    print_targets(tool.model);
    print_programs(tool.model);
    print_kernels();
    (shows_all ? print_commands : print_folded_launches)(tool.model);
    return THNEED_OK;
}

const struct subcommand info_command = {
    "info",
    "show what a model holds, without a device",
    show,
    PRINTS_RESULTS,
    {"MODEL [options]",
     "Shows what a model holds: its inputs, outputs and state, its launches and programs, where it was\n"
     "captured, and which devices it has binaries for. It needs no OpenCL device.",
     FLAGS({"-a, --all",
            "a row for every command, with its arguments' numbers and objects. Otherwise like launches that "
            "follow each other share a row",
            .is_set = &shows_all},
           {"-m, --memory", "print the memory report instead", .is_set = &shows_memory},
           {JSON_FLAG("all of it")}),
     "model.thneed", "one MODEL", 1, .max_operands = 1}};
