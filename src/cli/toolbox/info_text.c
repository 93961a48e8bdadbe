/* thneed info, for people. Kernels' names come last in a row, since frameworks make very long ones. */
#include "base/number.h"
#include "cli/common/text_table.h"
#include "cli/describe/info.h"
#include "serialize/model/format.h"
#include "tools/inspect/inspect.h"

#include <string.h>

enum { MAX_OBJECTS_SHOWN = 32 };

/* A table without rows is left out. */
static void print_table(const struct info *info, const struct grid *grid)
{
    if (grid->cells.count == grid->is_right_aligned.count)
        return;
    fputc('\n', info->tool->out);
    grid_print(grid, info->tool->out);
}

static void print_frame_line(const struct info *info)
{
    static const char *const plurals[OPERATION_COUNT] = {"launches", "writes", "reads", "copies", "fills"};
    FILE *out = info->tool->out;
    const size_t *counts = info->outline.counts;
    fputs("frame     ", out);
    for (enum operation operation = 0; operation < OPERATION_COUNT; operation++)
        if (counts[operation] || operation == OP_LAUNCH)
            fprintf(out, "%s%zu %s", operation == OP_LAUNCH ? "" : ", ", counts[operation],
                    counts[operation] == 1 ? operation_names[operation] : plurals[operation]);
    if (info->model->stage_count > 1)
        fprintf(out, ", in %zu stages", info->model->stage_count);
    if (info->model->phase_count > 1)
        fprintf(out, "; frames go through %zu phases", info->model->phase_count);
    fputc('\n', out);
}

static void print_summary(const struct info *info)
{
    const thneed_model *model = info->model;
    FILE *out = info->tool->out;
    fprintf(out, "file      %s, %s\n", printable_text(info->arena, info->tool->operands.items[0]),
            format_size(model->file.bytes.size).text);
    fprintf(out, "app       %s\n", *model->app ? printable_text(info->arena, model->app) : "not recorded");
    if (info->first_device)
        fprintf(out,
                "device    %s\n          This first target is the capture's, unless its binaries were "
                "stripped.\n",
                target_text(info->arena, info->first_device));
    else
        fputs("device    not recorded\n", out);
    print_frame_line(info);
    fputs("memory    ", out);
    for (enum role role = 0; role < ROLE_COUNT; role++)
        fprintf(out, "%s of %s, ", format_size(model_role_size(model, role)).text, role_names[role]);
    fprintf(out, "in %zu object%s\n", model->allocations.count, plural(model->allocations.count));
    fprintf(out, "recorded  %zu frame%s\n", model->frames.count, plural(model->frames.count));
    for (size_t stage = 1; stage < model->stage_count; stage++)
        fprintf(out, "stage %-3zu follows a %s\n", stage, thneed_model_host_step(model, stage));
    EACH (warning, model->warnings)
        fprintf(out, "warning   %s\n", printable_text(info->arena, *warning));
}

static const char *port_notes(const struct info *info, const struct port *port)
{
    const char *optional = port->info.optional ? "optional" : "";
    if (!port->info.fed_back)
        return optional;
    return arena_format(info->arena, "%s%sfed back from %s at byte %zu", optional, *optional ? ", " : "",
                        info->model->outputs.items[port->feedback_output].info.name, port->feedback_offset);
}

static void add_ports(const struct info *info, struct grid *grid, const char *direction,
                      const port_list *ports)
{
    EACH (port, *ports) {
        grid_add(grid, "%s", direction);
        grid_add(grid, "%s", port->info.name);
        grid_add(grid, "%s", thneed_type_name(port->info.type));
        grid_add(grid, "%s",
                 port->info.rank ? sizes_text(info->arena, port->info.shape, port->info.rank) : "-");
        grid_add(grid, "%zu", port->info.size);
        grid_add(grid, "%zu", port->info.stage);
        grid_add(grid, "%s", port_notes(info, port));
    }
}

static void print_ports(const struct info *info)
{
    struct grid grid = grid_start(info->arena, "port,name,type,shape,>bytes,>stage,");
    add_ports(info, &grid, "input", &info->model->inputs);
    add_ports(info, &grid, "output", &info->model->outputs);
    print_table(info, &grid);
}

static const char *objects_text(const struct info *info, index_list objects)
{
    const char *text = "";
    for (size_t i = 0; i < min_size(objects.count, MAX_OBJECTS_SHOWN); i++)
        text = arena_format(info->arena, "%s%s%zu", text, i ? " " : "", objects.items[i]);
    return objects.count > MAX_OBJECTS_SHOWN ? arena_format(info->arena, "%s ...", text) : text;
}

static void print_state(const struct info *info)
{
    const thneed_model *model = info->model;
    struct grid grid = grid_start(info->arena, ">state in object,kind,>bytes,>of,");
    EACH (allocation, model->allocations) {
        size_t index = INDEX_IN(model->allocations, allocation), rotation = info->rotation_of[index];
        size_t size = allocation_role_size(allocation, ROLE_STATE);
        if (size == 0)
            continue;
        grid_add(&grid, "%zu", index);
        grid_add(&grid, "%s", allocation->image.type ? "image" : "buffer");
        grid_add(&grid, "%zu", size);
        grid_add(&grid, "%zu", allocation->size);
        grid_add(&grid, "%s%s", rotation == NONE ? "" : "rotates among objects ",
                 rotation == NONE ? "" : objects_text(info, model->rotations.items[rotation]));
    }
    print_table(info, &grid);
}

static void print_targets(const struct info *info)
{
    const thneed_model *model = info->model;
    struct grid grid = grid_start(info->arena, ">target,device,platform,driver,>binaries,submission");
    EACH (target, model->targets) {
        size_t index = INDEX_IN(model->targets, target);
        grid_add(&grid, "%zu", index);
        grid_add(&grid, "%s", target_is_unknown(target) ? "not named, so any is tried" : target->device);
        grid_add(&grid, "%s", target->platform);
        grid_add(&grid, "%s", target->driver);
        grid_add(&grid, "%zu of %zu", info->binary_counts[index], model->programs.count);
        grid_add(&grid, "%s", submission_names[target->submission]);
    }
    print_table(info, &grid);
    if (model->targets.count == 0 && model->programs.count)
        fputs("\nIt has no binaries, so every device builds it from source.\n", info->tool->out);
}

static void print_programs(const struct info *info)
{
    struct grid grid = grid_start(info->arena, ">program,form,>bytes,>launches,targets,options");
    EACH (program, info->model->programs) {
        size_t index = INDEX_IN(info->model->programs, program);
        index_list targets = {0};
        EACH (binary, program->binaries)
            *APPEND(info->arena, targets) = binary->target;
        grid_add(&grid, "%zu", index);
        grid_add(&grid, "%s", program_form(program));
        grid_add(&grid, program->units.count ? "%zu" : "-", program_units_size(program));
        grid_add(&grid, "%zu", info->outline.program_launches[index]);
        grid_add(&grid, "%s", targets.count ? objects_text(info, targets) : "-");
        /* Frameworks pass whole screens of macros. */
        enum { SHOWN = 60 };
        const char *start = arena_format(info->arena, "%.*s", SHOWN, program->options);
        grid_add(&grid, "%s%s", start, strlen(program->options) > SHOWN ? "..." : "");
    }
    print_table(info, &grid);
}

static void print_kernels(const struct info *info)
{
    struct grid grid = grid_start(info->arena, ">launches,kernel");
    EACH (kernel, info->outline.kernels) {
        grid_add(&grid, "%zu", kernel->launches);
        grid_add(&grid, "%s", kernel->name);
    }
    /* Otherwise it would only repeat the launches. */
    if (info->outline.kernels.count < info->outline.counts[OP_LAUNCH])
        print_table(info, &grid);
}

static bool look_alike(const struct command *one, const struct command *other)
{
    const struct launch *a = &one->launch, *b = &other->launch;
    return other->operation == OP_LAUNCH && one->stage == other->stage && a->program == b->program &&
           strcmp(a->kernel, b->kernel) == 0 && a->dimensions == b->dimensions &&
           memcmp(a->global, b->global, a->dimensions * sizeof(size_t)) == 0 &&
           memcmp(a->local, b->local, a->dimensions * sizeof(size_t)) == 0;
}

static void add_launch_cells(const struct info *info, struct grid *grid, const struct launch *launch)
{
    grid_add(grid, "%zu", launch->program);
    grid_add(grid, "%s", sizes_text(info->arena, launch->global, launch->dimensions));
    grid_add(grid, "%s", local_size_text(info->arena, launch));
}

static void print_folded_launches(const struct info *info)
{
    const struct command *commands = info->model->commands.items;
    const size_t *numbers = info->outline.launch_numbers, count = info->model->commands.count;
    struct grid grid = grid_start(info->arena, ">launch,>program,global,local,kernel");
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        if (commands[first].operation != OP_LAUNCH)
            continue;
        while (last + 1 < count && look_alike(&commands[first], &commands[last + 1]))
            last++;
        if (numbers[first] == numbers[last])
            grid_add(&grid, "%zu", numbers[first]);
        else
            grid_add(&grid, "%zu-%zu", numbers[first], numbers[last]);
        add_launch_cells(info, &grid, &commands[first].launch);
        grid_add(&grid, "%s", commands[first].launch.kernel);
    }
    print_table(info, &grid);
}

/* Each with its argument's number, which is half of a tensor's name. */
static const char *arguments_text(const struct info *info, const struct launch *launch)
{
    const char *text = "";
    size_t shown = 0;
    EACH (argument, launch->arguments) {
        if (argument->kind != ARGUMENT_VIEW)
            continue;
        if (shown++ == MAX_OBJECTS_SHOWN)
            return arena_format(info->arena, "%s ...", text);
        text = arena_format(info->arena, "%s%s%zu=%zu", text, *text ? " " : "",
                            INDEX_IN(launch->arguments, argument),
                            info->model->views.items[argument->view].allocation);
    }
    return text;
}

static void print_commands(const struct info *info)
{
    const thneed_model *model = info->model;
    struct grid grid =
        grid_start(info->arena, ">launch,>program,global,local,>stage,>phase,argument=object,command");
    EACH (command, model->commands) {
        if (command->operation == OP_LAUNCH) {
            grid_add(&grid, "%zu", info->outline.launch_numbers[INDEX_IN(model->commands, command)]);
            add_launch_cells(info, &grid, &command->launch);
        } else {
            grid_add(&grid, "-");
            grid_add(&grid, "-");
            grid_add(&grid, "%s", format_size(transfer_size(model, command)).text);
            grid_add(&grid, "-");
        }
        grid_add(&grid, "%zu", command->stage);
        grid_add(&grid, command->phase ? "%zu" : "all", command->phase - 1);
        grid_add(&grid, "%s",
                 command->operation == OP_LAUNCH ? arguments_text(info, &command->launch)
                                                 : objects_text(info, command_objects(info, command)));
        grid_add(&grid, "%s", command_name(info->arena, model, command));
    }
    print_table(info, &grid);
}

void info_print_text(const struct info *info, bool shows_all)
{
    print_summary(info);
    print_ports(info);
    print_state(info);
    print_targets(info);
    print_programs(info);
    print_kernels(info);
    if (shows_all)
        print_commands(info);
    else
        print_folded_launches(info);
}
