/* The results of thneed bench, as tables or as JSON. */
#include "base/number.h"
#include "cli/common/text_table.h"
#include "cli/measure/bench.h"
#include "replay/opencl/session.h"
#include "serialize/model/format.h"
#include "tools/inspect/inspect.h"
#include "tools/measure/statistics.h"

#include <math.h>

/* Of fewer frames, the 99th percentile is just the slowest. */
enum { FRAMES_FOR_P99 = 100 };

/* In milliseconds. NAN if it is not known. */
struct figure {
    const char *key, *label;
    double value;
};

enum { START_FIGURES = LOAD_PHASE_COUNT + 1, LATENCY_FIGURES = 5 };

struct figures {
    struct figure load[START_FIGURES], latency[LATENCY_FIGURES];
    double first_frame, first_output, frames_per_second;
    const char *submission;
};

static double sum(const double *values, size_t count)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += values[i];
    return total;
}

static struct figures work_out(const thneed_session *session, const struct measurement *measurement)
{
    const double *load = measurement->load, *sorted = measurement->latencies.items;
    size_t count = measurement->latencies.count;
    double loading = sum(load, LOAD_PHASE_COUNT), running = sum(sorted, count);
    return (struct figures){
        .load = {{"file", "reading and checking the file", 1e3 * load[LOAD_FILE]},
                 {"driver", "starting the driver and context", 1e3 * load[LOAD_DRIVER]},
                 {"programs", "programs", 1e3 * load[LOAD_PROGRAMS]},
                 {"memory_and_kernels", "memory and kernels", 1e3 * load[LOAD_SESSION]},
                 {"total", "loading in all", 1e3 * loading}},
        .latency = {{"min", "fastest", 1e3 * sorted[0]},
                    {"p50", "p50", 1e3 * nearest_rank(sorted, count, 50)},
                    {"mean", "mean", 1e3 * running / (double)count},
                    {"p99", "p99", count < FRAMES_FOR_P99 ? NAN : 1e3 * nearest_rank(sorted, count, 99)},
                    {"max", "slowest", 1e3 * sorted[count - 1]}},
        .first_frame = 1e3 * measurement->first_frame,
        .first_output = 1e3 * (loading + measurement->first_frame),
        .frames_per_second = (double)count / running,
        .submission =
            submission_names[opencl_session(session)->emulates ? SUBMIT_PLAIN
                                                               : opencl_session(session)->submission]};
}

static void add_time(struct grid *grid, const char *label, double milliseconds, const char *note)
{
    grid_add(grid, "%s", label);
    grid_add(grid, isnan(milliseconds) ? "-" : "%.3f", milliseconds);
    grid_add(grid, "%s", note);
}

static void print_start(struct tool *tool, const struct measurement *measurement,
                        const struct figures *figures)
{
    const char *programs = arena_format(&tool->arena, "%zu, of which %zu had no binary for this driver",
                                        measurement->programs, measurement->programs_without_binary);
    struct grid grid = grid_start(&tool->arena, "start,>ms,");
    for (size_t i = 0; i < START_FIGURES; i++)
        add_time(&grid, figures->load[i].label, figures->load[i].value,
                 i == LOAD_PROGRAMS && measurement->programs_without_binary ? programs : "");
    add_time(&grid, "first frame", figures->first_frame, "");
    add_time(&grid, "to the first output", figures->first_output, "");
    grid_print(&grid, tool->out);
}

static void print_latency(struct tool *tool, const struct figures *figures)
{
    const char *too_few = arena_format(&tool->arena, "too few frames: try --frames %d", FRAMES_FOR_P99);
    struct grid grid = grid_start(&tool->arena, "latency,>ms,");
    for (const struct figure *figure = figures->latency; figure < figures->latency + LATENCY_FIGURES;
         figure++)
        add_time(&grid, figure->label, figure->value, isnan(figure->value) ? too_few : "");
    grid_print(&grid, tool->out);
}

static void print_text(struct tool *tool, const struct measurement *measurement,
                       const struct figures *figures)
{
    FILE *out = tool->out;
    fprintf(out, "device      %s\n", target_text(&tool->arena, tool->session->device));
    fprintf(out, "frames      %zu, after the first and %zu of warm-up, on %s\n", measurement->latencies.count,
            measurement->warm_up_frames, measurement->input);
    fprintf(out, "submission  %s\n", figures->submission);
    if (tool->model->stage_count > 1)
        fprintf(out, "stages      %zu; the app's host steps between them are not run or timed\n",
                tool->model->stage_count);
    fputc('\n', out);
    print_start(tool, measurement, figures);
    fputc('\n', out);
    print_latency(tool, figures);
    fprintf(out, "\nthroughput     %.*f frames a second, one at a time\n",
            figures->frames_per_second < 10 ? 3 : 1, figures->frames_per_second);
    fprintf(out, "peak resident  %s, with the driver\n", format_size(measurement->peak_resident).text);
    fprintf(
        out, "device memory  %s for the model's objects%s\n", format_size(measurement->device_memory).text,
        opencl_session(tool->session)->context->shares_host_memory ? ", which lie in host memory here" : "");
}

static void put_figures(struct json_writer *writer, cJSON *json, const struct figure *figures, size_t count)
{
    for (size_t i = 0; i < count; i++)
        PUT_NUMBER(json, figures[i].key, figures[i].value);
}

static thneed_status print_json(struct tool *tool, const struct measurement *measurement,
                                const struct figures *figures)
{
    struct json_writer *writer = &(struct json_writer){0};
    const struct context *context = opencl_session(tool->session)->context;
    cJSON *root = cJSON_CreateObject();
    put_target_names(writer, PUT_OBJECT(root, "device"), &context->device.target);
    PUT_TEXT(root, "input", measurement->input);
    PUT_TEXT(root, "submission", figures->submission);
    PUT_SIZE(root, "stages", tool->model->stage_count);
    PUT_SIZE(root, "programs", measurement->programs);
    PUT_SIZE(root, "programs_without_binary", measurement->programs_without_binary);
    put_figures(writer, PUT_OBJECT(root, "load_ms"), figures->load, START_FIGURES);
    PUT_NUMBER(root, "first_frame_ms", figures->first_frame);
    PUT_NUMBER(root, "first_output_ms", figures->first_output);
    PUT_SIZE(root, "warm_up_frames", measurement->warm_up_frames);
    PUT_SIZE(root, "frames", measurement->latencies.count);
    put_figures(writer, PUT_OBJECT(root, "latency_ms"), figures->latency, LATENCY_FIGURES);
    PUT_NUMBER(root, "frames_per_second", figures->frames_per_second);
    cJSON *memory = PUT_OBJECT(root, "memory");
    PUT_SIZE(memory, "peak_resident", measurement->peak_resident);
    PUT_SIZE(memory, "device", measurement->device_memory);
    PUT_FLAG(memory, "shares_host_memory", context->shares_host_memory);
    return tool_print_json(tool, writer, root);
}

thneed_status bench_print(struct tool *tool, const struct measurement *measurement)
{
    struct figures figures = work_out(tool->session, measurement);
    if (tool->as_json)
        return print_json(tool, measurement, &figures);
    print_text(tool, measurement, &figures);
    return THNEED_OK;
}
