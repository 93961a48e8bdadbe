/* The results of thneed profile, as tables or as JSON. */
#include "base/number.h"
#include "cli/common/text_table.h"
#include "cli/measure/profile.h"
#include "serialize/model/format.h"
#include "tools/inspect/inspect.h"

#include <math.h>
#include <stdlib.h>

/* What a command, a kernel or a kind of transfer takes of an average frame. */
struct cost {
    size_t index; /* of the command, or else of the row before sorting */
    const char *name;
    bool is_transfer;
    size_t count;
    double duration, gap;
};
typedef LIST(struct cost) cost_list;

/* To the nanosecond, as the device counts. */
static double microseconds(double seconds)
{
    return round(seconds * 1e9) / 1e3;
}

static int slowest_first(const void *one, const void *other)
{
    const struct cost *a = one, *b = other;
    int order = compare_doubles(&b->duration, &a->duration);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

static void sort_costs(cost_list costs)
{
    if (costs.count)
        qsort(costs.items, costs.count, sizeof *costs.items, slowest_first);
}

/* A command of one phase runs in only some of the frames. */
static double frequency(const struct timeline *timeline, size_t command)
{
    return (double)timeline->timings[command].runs / (double)timeline->frames.count;
}

static double share(double duration, double total)
{
    return total > 0 ? duration / total : 0;
}

static double total_duration(const struct timeline *timeline)
{
    double total = 0;
    for (size_t i = 0; i < timeline->model->commands.count; i++)
        total += timeline->timings[i].duration * frequency(timeline, i);
    return total;
}

static cost_list sum_by_kernel(const struct profile *profile)
{
    const struct outline *outline = &profile->outline;
    const struct timeline *timeline = &profile->timeline;
    struct arena *arena = &profile->tool->arena;
    cost_list costs = {0};
    EACH (kernel, outline->kernels)
        *APPEND(arena, costs) =
            (struct cost){INDEX_IN(outline->kernels, kernel), kernel->name, .count = kernel->launches};
    size_t places[OPERATION_COUNT] = {0};
    bool is_listed[OPERATION_COUNT] = {0};
    EACH (command, timeline->model->commands) {
        size_t index = INDEX_IN(timeline->model->commands, command);
        enum operation operation = command->operation;
        if (operation == OP_LAUNCH) {
            places[operation] = outline->kernel_of[index];
        } else if (!is_listed[operation]) {
            is_listed[operation] = true;
            places[operation] = costs.count;
            *APPEND(arena, costs) = (struct cost){places[operation], operation_names[operation], true,
                                                  .count = outline->counts[operation]};
        }
        struct cost *cost = &costs.items[places[operation]];
        cost->duration += timeline->timings[index].duration * frequency(timeline, index);
        cost->gap += timeline->timings[index].gap * frequency(timeline, index);
    }
    sort_costs(costs);
    return costs;
}

static void print_summary(const struct profile *profile)
{
    const struct timeline *timeline = &profile->timeline;
    FILE *out = profile->tool->out;
    fprintf(out, "device   %s\n", target_text(&profile->tool->arena, &timeline->device));
    fprintf(out, "frames   %zu, on %s\n", timeline->frames.count, profile->input);
    fprintf(out, "a frame  %.3f ms: %.3f ms in commands, and %.3f ms in the gaps before them\n",
            1e3 * timeline->span, 1e3 * timeline->busy, 1e3 * fmax(timeline->span - timeline->busy, 0));
    if (timeline->emulates_images)
        fputs("note     a command's time includes the copies of its emulated images\n", out);
    if (timeline->model->stage_count > 1)
        fputs(
            "note     the app's host steps are not run: between stages the device only waits for the host\n",
            out);
}

static void add_times(struct grid *grid, double duration, double part, double gap)
{
    grid_add(grid, "%.1f", microseconds(duration));
    grid_add(grid, "%.1f%%", 100 * part);
    grid_add(grid, "%.1f", microseconds(gap));
}

static void print_kernels(const struct profile *profile)
{
    struct grid grid = grid_start(&profile->tool->arena, ">time (us),>share,>gaps (us),>count,kernel");
    double total = total_duration(&profile->timeline);
    cost_list costs = sum_by_kernel(profile);
    EACH (cost, costs) {
        add_times(&grid, cost->duration, share(cost->duration, total), cost->gap);
        grid_add(&grid, "%zu", cost->count);
        grid_add(&grid, cost->is_transfer ? "(%s)" : "%s", cost->name);
    }
    fputc('\n', profile->tool->out);
    grid_print(&grid, profile->tool->out);
}

static void add_command(const struct profile *profile, struct grid *grid, size_t index, double total)
{
    struct arena *arena = &profile->tool->arena;
    const struct timeline *timeline = &profile->timeline;
    const struct command *command = &timeline->model->commands.items[index];
    const struct launch *launch = command->operation == OP_LAUNCH ? &command->launch : NULL;
    const char *name = command_name(arena, timeline->model, command);
    if (command->phase)
        name = arena_format(arena, "%s, phase %zu", name, command->phase - 1);
    const struct command_time *timing = &timeline->timings[index];
    add_times(grid, timing->duration, share(timing->duration * frequency(timeline, index), total),
              timing->gap);
    grid_add(grid, launch ? "%zu" : "-", profile->outline.launch_numbers[index]);
    grid_add(grid, "%s",
             launch ? sizes_text(arena, launch->global, launch->dimensions)
                    : format_size(transfer_size(timeline->model, command)).text);
    grid_add(grid, "%s", launch ? local_size_text(arena, launch) : "-");
    grid_add(grid, launch ? "%s" : "(%s)", name);
}

static void print_commands(const struct profile *profile, size_t shown)
{
    struct arena *arena = &profile->tool->arena;
    cost_list costs = {0};
    for (size_t i = 0; i < profile->timeline.model->commands.count; i++)
        *APPEND(arena, costs) = (struct cost){i, .duration = profile->timeline.timings[i].duration};
    if (shown != NONE)
        sort_costs(costs);
    struct grid grid = grid_start(arena, ">time (us),>share,>gap (us),>launch,global,local,command");
    double total = total_duration(&profile->timeline);
    for (size_t i = 0; i < min_size(costs.count, shown); i++)
        add_command(profile, &grid, costs.items[i].index, total);
    fputc('\n', profile->tool->out);
    grid_print(&grid, profile->tool->out);
    if (costs.count > shown)
        fprintf(profile->tool->out, "\nThese are the slowest %zu of %zu commands. --all lists them all.\n",
                shown, costs.count);
}

void profile_put_command(struct json_writer *writer, cJSON *json, const struct profile *profile, size_t index)
{
    const thneed_model *model = profile->timeline.model;
    const struct command *command = &model->commands.items[index];
    PUT_SIZE(json, "command", index);
    PUT_TEXT(json, "op", operation_names[command->operation]);
    PUT_TEXT(json, "name", command_name(&profile->tool->arena, model, command));
    if (command->operation == OP_LAUNCH)
        put_launch_facts(writer, json, &command->launch, profile->outline.launch_numbers[index]);
    else
        PUT_SIZE(json, "size", transfer_size(model, command));
    PUT_SIZE(json, "stage", command->stage);
    PUT_INDEX(json, "phase", command->phase ? command->phase - 1 : NONE);
}

static void put_times(struct json_writer *writer, cJSON *json, double duration, double part, double gap)
{
    PUT_NUMBER(json, "time_us", microseconds(duration));
    PUT_NUMBER(json, "share", part);
    PUT_NUMBER(json, "gap_us", microseconds(gap));
}

static void put_costs(struct json_writer *writer, cJSON *root, const struct profile *profile)
{
    const struct timeline *timeline = &profile->timeline;
    double total = total_duration(timeline);
    cost_list costs = sum_by_kernel(profile);
    cJSON *kernels = PUT_ARRAY(root, "kernels"), *transfers = PUT_ARRAY(root, "transfers");
    EACH (cost, costs) {
        cJSON *json = PUT_OBJECT(cost->is_transfer ? transfers : kernels, NULL);
        PUT_TEXT(json, cost->is_transfer ? "op" : "kernel", cost->name);
        PUT_SIZE(json, "count", cost->count);
        put_times(writer, json, cost->duration, share(cost->duration, total), cost->gap);
    }
    cJSON *commands = PUT_ARRAY(root, "commands");
    for (size_t i = 0; i < timeline->model->commands.count; i++) {
        const struct command_time *timing = &timeline->timings[i];
        cJSON *json = PUT_OBJECT(commands, NULL);
        profile_put_command(writer, json, profile, i);
        PUT_SIZE(json, "runs", timing->runs);
        put_times(writer, json, timing->duration, share(timing->duration * frequency(timeline, i), total),
                  timing->gap);
    }
}

static thneed_status print_json(const struct profile *profile)
{
    const struct timeline *timeline = &profile->timeline;
    struct json_writer *writer = &(struct json_writer){0};
    cJSON *root = cJSON_CreateObject();
    put_target_names(writer, PUT_OBJECT(root, "device"), &timeline->device);
    PUT_TEXT(root, "input", profile->input);
    PUT_SIZE(root, "frames", timeline->frames.count);
    PUT_TEXT(root, "submission", submission_names[timeline->submission]);
    PUT_TEXT(root, "stored_submission", submission_names[timeline->stored_submission]);
    PUT_FLAG(root, "emulates_images", timeline->emulates_images);
    PUT_NUMBER(root, "frame_us", microseconds(timeline->span));
    PUT_NUMBER(root, "busy_us", microseconds(timeline->busy));
    PUT_NUMBER(root, "gaps_us", microseconds(fmax(timeline->span - timeline->busy, 0)));
    put_costs(writer, root, profile);
    return tool_print_json(profile->tool, writer, root);
}

thneed_status profile_print(const struct profile *profile, size_t shown)
{
    if (profile->tool->as_json)
        return print_json(profile);
    print_summary(profile);
    print_kernels(profile);
    print_commands(profile, shown);
    return THNEED_OK;
}
