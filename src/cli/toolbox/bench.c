#include "base/clock.h"
#include "cli/toolbox/tool.h"
#include "replay/cpu/backend.h"
#include "serialize/model/format.h"
#include "tools/measure/measure.h"

#include <math.h>

/* Of fewer frames, the 99th percentile is just the slowest. */
enum { FRAMES_FOR_P99 = 100, DEFAULT_SECONDS = 3 };

static struct timing_request request = {.inputs = &tool.inputs, .warm_up_frames = 3, .seconds = -1};
static struct benchmark result;

static double sum(const double *values, size_t count)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += values[i];
    return total;
}

/* The least latency that so many percent of them do not exceed. */
static double percentile(size_t percent)
{
    return result.latencies.items[(result.latencies.count * percent + 99) / 100 - 1];
}

/* To both forms of the results. It is NAN if it is not known. */
static void add_time(struct grid *grid, cJSON *json, const char *key, const char *label, double seconds,
                     const char *note)
{
    CELLS(grid, label, isnan(seconds) ? "-" : TEXT("%.3f", 1e3 * seconds), note);
    PUT_NUMBER(json, key, 1e3 * seconds);
}

static struct grid list_start(cJSON *root)
{
    const double *load = result.load, loading = sum(load, LOAD_PHASE_COUNT);
    struct grid grid = grid_start("start,>ms,");
    cJSON *json = PUT_OBJECT(root, "load_ms");
    const char *programs = TEXT("%zu, of which %zu had no binary for this driver", result.programs,
                                result.programs_without_binary);
    add_time(&grid, json, "file", "reading and checking the file", load[LOAD_FILE], "");
    add_time(&grid, json, "driver", "starting the driver and context", load[LOAD_DRIVER], "");
    add_time(&grid, json, "programs", "programs", load[LOAD_PROGRAMS],
             result.programs_without_binary ? programs : "");
    add_time(&grid, json, "memory_and_kernels", "memory and kernels", load[LOAD_SESSION], "");
    add_time(&grid, json, "total", "loading in all", loading, "");
    add_time(&grid, root, "first_frame_ms", "first frame", result.first_frame, "");
    add_time(&grid, root, "first_output_ms", "to the first output", loading + result.first_frame, "");
    return grid;
}

static struct grid list_latency(cJSON *json, double mean)
{
    bool has_p99 = result.latencies.count >= FRAMES_FOR_P99;
    struct grid grid = grid_start("latency,>ms,");
    add_time(&grid, json, "min", "fastest", result.latencies.items[0], "");
    add_time(&grid, json, "p50", "p50", percentile(50), "");
    add_time(&grid, json, "mean", "mean", mean, "");
    add_time(&grid, json, "p99", "p99", has_p99 ? percentile(99) : NAN,
             has_p99 ? "" : TEXT("too few frames: try --frames %d", FRAMES_FOR_P99));
    add_time(&grid, json, "max", "slowest", LAST(result.latencies), "");
    return grid;
}

static void print_text(const struct grid *start, const struct grid *latency, double rate)
{
    print_line("device      %s", target_text(&tool.arena, &result.device));
    print_line("frames      %zu, after the first and %zu of warm-up, on %s", result.latencies.count,
               request.warm_up_frames, input_frames_describe(&tool.inputs));
    print_line("submission  %s", submission_names[result.device.submission]);
    if (tool.model->stage_count > 1)
        print_line("stages      %zu; the app's host steps between them are not run or timed",
                   tool.model->stage_count);
    grid_print_apart(start);
    grid_print_apart(latency);
    print_blank_line();
    print_line("throughput     %.*f frames a second, one at a time", rate < 10 ? 3 : 1, rate);
    print_line("peak resident  %s%s", SIZE(result.peak_resident),
               is_native_device(result.device.device) ? "" : ", with the driver");
    print_line("device memory  %s for the model's objects%s", SIZE(result.device_memory),
               result.shares_host_memory ? ", which lie in host memory here" : "");
}

static void show_results(cJSON *root)
{
    double mean = sum(result.latencies.items, result.latencies.count) / (double)result.latencies.count;
    put_target_names(writer, PUT_OBJECT(root, "device"), &result.device);
    PUT_TEXT(root, "input", input_frames_describe(&tool.inputs));
    PUT_TEXT(root, "submission", submission_names[result.device.submission]);
    PUT_SIZE(root, "stages", tool.model->stage_count);
    PUT_SIZE(root, "programs", result.programs);
    PUT_SIZE(root, "programs_without_binary", result.programs_without_binary);
    struct grid start = list_start(root);
    PUT_SIZE(root, "warm_up_frames", request.warm_up_frames);
    PUT_SIZE(root, "frames", result.latencies.count);
    struct grid latency = list_latency(PUT_OBJECT(root, "latency_ms"), mean);
    PUT_NUMBER(root, "frames_per_second", 1 / mean);
    cJSON *memory = PUT_OBJECT(root, "memory");
    PUT_SIZE(memory, "peak_resident", result.peak_resident);
    PUT_SIZE(memory, "device", result.device_memory);
    PUT_FLAG(memory, "shares_host_memory", result.shares_host_memory);
    if (!tool.as_json)
        print_text(&start, &latency, 1 / mean);
}

static thneed_status bench(void)
{
    if (request.frames == 0 && request.seconds < 0)
        request.seconds = DEFAULT_SECONDS;
    double start = clock_seconds();
    TRY(tool_load_model());
    result.load[LOAD_FILE] = clock_seconds() - start;
    TRY(tool_open_inputs());
    TRY(bench_model(&tool.arena, tool.model, &request, &result));
    show_results(json_results());
    return THNEED_OK;
}

const struct subcommand bench_command = {
    "bench",
    "measure a model's start, latency and memory",
    bench,
    RUNS_KERNELS,
    {INPUTS_FORM " [options]",
     "Measures a model as the library runs it: the load time by phase, the first frame, the latency and\n"
     "throughput of the frames that follow, one at a time, and the peak memory.\n" INPUTS_HELP "\n"
     "Recorded frames come round again, and a file's last frame repeats. Reading them is not timed.",
     FLAGS(
         {"-n, --frames N", "time this many frames. A p99 needs 100", .count = &request.frames},
         {"-t, --seconds S", "time frames for this long (default 3). With --frames, whichever ends first",
          .number = &request.seconds},
         {"-w, --warm-up N", "untimed frames after the first (default 3)", .index = &request.warm_up_frames},
         {DEVICE_OPTION, .text = &request.device}, {JSON_FLAG("the results")}),
     "model.thneed input.bin --frames 1000", "MODEL", 1, .max_operands = NONE}};
