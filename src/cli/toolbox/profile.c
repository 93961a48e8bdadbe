#include "cli/toolbox/tool.h"
#include "serialize/model/format.h"
#include "tools/measure/measure.h"

#include <math.h>
#include <stdlib.h>

static struct timing_request request = {.inputs = &tool.inputs, .frames = 10, .warm_up_frames = 2};
static size_t shown = 20;
static bool shows_all;
static struct timeline timeline;

/* To the nanosecond, as the device counts. */
static double microseconds(double seconds)
{
    return round(seconds * 1e9) / 1e3;
}

struct rank {
    double duration;
    size_t index;
};

static int slowest_first(const void *one, const void *other)
{
    const struct rank *a = one, *b = other;
    int order = compare_doubles(&b->duration, &a->duration);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

/* Of the timeline's costs, or else of its commands. */
static const struct rank *rank(bool of_costs)
{
    size_t count = of_costs ? timeline.costs.count : tool.model->commands.count;
    struct rank *ranks = NEW(&tool.arena, struct rank, count);
    for (size_t i = 0; i < count; i++)
        ranks[i] = (struct rank){(of_costs ? timeline.costs.items[i].time : timeline.timings[i]).duration, i};
    qsort(ranks, count, sizeof *ranks, slowest_first);
    return ranks;
}

static void add_times(struct grid *grid, const struct command_time *time)
{
    CELLS(grid, TEXT("%.1f", microseconds(time->duration)), TEXT("%.1f%%", 100 * time->share),
          TEXT("%.1f", microseconds(time->gap)));
}

/* 0 if it is not known. */
static double gigaflops(size_t command)
{
    double duration = timeline.timings[command].duration;
    return duration > 0 ? (double)timeline.compiled[command].operations / duration / 1e9 : 0;
}

static const char *describe_compilation(size_t command)
{
    const struct compiled_command *compiled = &timeline.compiled[command];
    if (compiled->done_in == command)
        return compiled->note ? compiled->note : "-";
    return TEXT("%s%sdone in launch %zu", compiled->note ? compiled->note : "", compiled->note ? ", " : "",
                timeline.outline.launch_numbers[compiled->done_in]);
}

static void add_command(struct grid *grid, size_t index)
{
    const struct command *command = &tool.model->commands.items[index];
    const struct launch *launch = &command->launch;
    const char *name = command_name(&tool.arena, tool.model, command);
    if (command->phase)
        name = TEXT("%s, phase %zu", name, command->phase - 1);
    add_times(grid, &timeline.timings[index]);
    if (command->operation == OP_LAUNCH)
        CELLS(grid, NUMBER(timeline.outline.launch_numbers[index]),
              sizes_text(&tool.arena, launch->global, launch->dimensions),
              local_size_text(&tool.arena, launch), name);
    else
        CELLS(grid, "-", SIZE(transfer_size(tool.model, command)), "-", TEXT("(%s)", name));
    if (timeline.compiled)
        CELLS(grid, gigaflops(index) > 0 ? TEXT("%.1f", gigaflops(index)) : "-", describe_compilation(index));
}

static void print_commands(void)
{
    size_t count = tool.model->commands.count;
    const struct rank *ranks = rank(false);
    struct grid grid = grid_start(TEXT(">time (us),>share,>gap (us),>launch,global,local,command%s",
                                       timeline.compiled ? ",>GFLOP/s,compiled as" : ""));
    for (size_t i = 0; i < count && (shows_all || i < shown); i++)
        add_command(&grid, shows_all ? i : ranks[i].index);
    grid_print_apart(&grid);
    if (!shows_all && count > shown) {
        print_blank_line();
        print_line("These are the slowest %zu of %zu commands. --all lists them all.", shown, count);
    }
}

static void print_tables(void)
{
    print_line("device   %s", target_text(&tool.arena, &timeline.device));
    print_line("frames   %zu, on %s", timeline.frames.count, input_frames_describe(&tool.inputs));
    print_line("a frame  %.3f ms: %.3f ms in commands, and %.3f ms in the gaps before them",
               1e3 * timeline.span, 1e3 * timeline.busy, 1e3 * fmax(timeline.span - timeline.busy, 0));
    if (timeline.emulates_images)
        print_line("note     a command's time includes the copies of its emulated images");
    if (tool.model->stage_count > 1)
        print_line(
            "note     the app's host steps are not run: between stages the device only waits for the host");
    struct grid grid = grid_start(">time (us),>share,>gaps (us),>count,kernel");
    const struct rank *ranks = rank(true);
    for (size_t i = 0; i < timeline.costs.count; i++) {
        const struct cost *cost = &timeline.costs.items[ranks[i].index];
        add_times(&grid, &cost->time);
        CELLS(&grid, NUMBER(cost->count), cost->is_transfer ? TEXT("(%s)", cost->name) : cost->name);
    }
    grid_print_apart(&grid);
    print_commands();
}

static void put_times(cJSON *json, const struct command_time *time)
{
    PUT_NUMBER(json, "time_us", microseconds(time->duration));
    PUT_NUMBER(json, "share", time->share);
    PUT_NUMBER(json, "gap_us", microseconds(time->gap));
}

static void put_costs(cJSON *root)
{
    cJSON *kernels = PUT_ARRAY(root, "kernels"), *transfers = PUT_ARRAY(root, "transfers");
    const struct rank *ranks = rank(true);
    for (size_t i = 0; i < timeline.costs.count; i++) {
        const struct cost *cost = &timeline.costs.items[ranks[i].index];
        cJSON *json = PUT_OBJECT(cost->is_transfer ? transfers : kernels, NULL);
        PUT_TEXT(json, cost->is_transfer ? "op" : "kernel", cost->name);
        PUT_SIZE(json, "count", cost->count);
        put_times(json, &cost->time);
    }
    cJSON *commands = PUT_ARRAY(root, "commands");
    for (size_t i = 0; i < tool.model->commands.count; i++) {
        cJSON *json = PUT_OBJECT(commands, NULL);
        put_command_facts(writer, json, &tool.arena, tool.model, &timeline.outline, i);
        PUT_SIZE(json, "runs", timeline.timings[i].runs);
        put_times(json, &timeline.timings[i]);
        if (timeline.compiled && tool.model->commands.items[i].operation == OP_LAUNCH) {
            PUT_TEXT(json, "compiled_as", describe_compilation(i));
            PUT_SIZE(json, "operations", timeline.compiled[i].operations);
            PUT_NUMBER(json, "gigaflops", gigaflops(i));
        }
    }
}

static void put_profile(void)
{
    cJSON *root = json_results();
    put_target_names(writer, PUT_OBJECT(root, "device"), &timeline.device);
    PUT_TEXT(root, "input", input_frames_describe(&tool.inputs));
    PUT_SIZE(root, "frames", timeline.frames.count);
    PUT_TEXT(root, "submission", submission_names[timeline.submission]);
    PUT_TEXT(root, "stored_submission", submission_names[timeline.stored_submission]);
    PUT_FLAG(root, "emulates_images", timeline.emulates_images);
    PUT_NUMBER(root, "frame_us", microseconds(timeline.span));
    PUT_NUMBER(root, "busy_us", microseconds(timeline.busy));
    PUT_NUMBER(root, "gaps_us", microseconds(fmax(timeline.span - timeline.busy, 0)));
    put_costs(root);
}

static thneed_status profile(void)
{
    TRY(tool_load_model());
    TRY(tool_open_inputs());
    TRY(tool_open_output("trace"));
    TRY(timeline_measure(&tool.arena, tool.model, &request, &timeline));
    if (tool.output) {
        TRY(timeline_write_trace(&tool.arena, &timeline, &tool.file));
        TRY(pending_file_commit(&tool.file));
        report("wrote %s: %zu frame%s, for ui.perfetto.dev", tool.output, timeline.frames.count,
               plural(timeline.frames.count));
    }
    (tool.as_json ? put_profile : print_tables)();
    return THNEED_OK;
}

const struct subcommand profile_command = {
    "profile",
    "time each launch on the device",
    profile,
    RUNS_KERNELS,
    {INPUTS_FORM " [options]",
     "Times each launch and transfer by the device's clock, with the gaps between them, and sums them up "
     "for\n"
     "each kernel. Times are medians over the frames.\n" INPUTS_HELP "\n"
     "Profiling slows a frame a little: thneed bench gives its real latency.",
     FLAGS({"-o, --trace FILE", "write every profiled frame as a Chrome trace, which Perfetto opens",
            .text = &tool.output},
           {"-n, --frames N",
            "profile this many frames (default 10), rounded up to whole turns of the phases",
            .count = &request.frames},
           {"-w, --warm-up N", "frames before those, in which the driver may still compile (default 2)",
            .count = &request.warm_up_frames},
           {"--top N", "list this many of the slowest commands (default 20)", .count = &shown},
           {"-a, --all", "list every command, in the frame's order", .is_set = &shows_all},
           {DEVICE_OPTION, .text = &request.device}, {JSON_FLAG("all of it")}),
     "model.thneed --trace trace.json", "MODEL", 1, .max_operands = NONE}};
