#include "cli/measure/bench.h"
#include "replay/opencl/context.h"
#include "replay/opencl/session.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/messages.h"
#include "cli/toolbox/subcommands.h"
#include "replay/core/session.h"
#include "tools/frames/input_frames.h"
#include "tools/inspect/inspect.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static const struct usage usage = {
    "Usage: thneed bench MODEL [INPUT] [NAME=FILE]... [options]\n"
    "\n"
    "Measures a model as the library runs it: the load time by phase, the first frame, the latency and\n"
    "throughput of the frames that follow, one at a time, and the peak memory.\n" SUPPLY_HELP
    "Recorded frames come round again, and a file's last frame repeats. Reading them is not timed.\n"
    "\n"
    "  -n, --frames N       time this many frames. A p99 needs 100\n"
    "  -t, --seconds S      time frames for this long (default 3). With --frames, whichever ends first\n"
    "  -w, --warm-up N      untimed frames after the first (default 3)\n"
    "  -d, --device DEVICE  a device's number, or a part of its own or its platform's name\n"
    "      --json           print the results as JSON\n"
    "  -h, --help           show this help\n"
    "\n"
    "Example: thneed bench model.thneed input.bin --frames 1000\n",
    "MODEL", 1, SIZE_MAX};

enum { DEFAULT_SECONDS = 3, DEFAULT_WARM_UP = 3 };

struct bench {
    struct tool tool;
    size_t frame_limit;
    double time_limit; /* negative if there is none */
    struct supply supply;
    struct context *context;
    struct measurement measurement;
};

/* Those that a session would build, which then finds them in the context. */
static thneed_status build_programs(struct bench *bench)
{
    const thneed_model *model = bench->tool.model;
    size_t target = device_find_target(&bench->context->device, model);
    bool *is_built = NEW(&bench->tool.arena, bool, model->programs.count);
    EACH (command, model->commands) {
        if (command->operation != OP_LAUNCH || is_built[command->launch.program])
            continue;
        size_t index = command->launch.program;
        progress_show_step("loading programs", bench->measurement.programs++, model->programs.count);
        cl_program program;
        TRY(context_get_program(bench->context, model, index, &program));
        is_built[index] = true;
        bench->measurement.programs_without_binary +=
            !program_offers_binary(model, &model->programs.items[index], target);
    }
    return THNEED_OK;
}

/* The steps of thneed_session_create, taken apart. */
static thneed_status start_session(struct bench *bench)
{
    struct tool *tool = &bench->tool;
    double *times = bench->measurement.load, start = clock_seconds();
    thneed_session_options options = {sizeof options, .device = tool->device, .log = print_log};
    TRY(context_acquire(tool->model, &options, &bench->context));
    times[LOAD_DRIVER] = clock_seconds() - start;

    start = clock_seconds();
    bench->context->options = &options;
    thneed_status status = build_programs(bench);
    bench->context->options = NULL;
    progress_show_step(NULL, 0, 0);
    TRY(status);
    times[LOAD_PROGRAMS] = clock_seconds() - start;

    start = clock_seconds();
    TRY(open_session(tool->model, (thneed_session_options){.device_id = bench->context->device.id},
                     &tool->session));
    times[LOAD_SESSION] = clock_seconds() - start;
    return THNEED_OK;
}

static thneed_status time_frame(struct bench *bench, double *seconds)
{
    TRY(supply_next_without_end(&bench->supply));
    double start = clock_seconds();
    TRY(session_run_all_stages(bench->tool.session));
    *seconds = clock_seconds() - start;
    return THNEED_OK;
}

static thneed_status warm_up(struct bench *bench)
{
    progress_show_step("the first frame", 0, 0);
    thneed_status status = time_frame(bench, &bench->measurement.first_frame);
    progress_show_step(NULL, 0, 0);
    struct progress progress = progress_start("frames of warm-up", bench->measurement.warm_up_frames);
    for (size_t frame = 0; frame < bench->measurement.warm_up_frames && status == THNEED_OK; frame++) {
        double ignored;
        status = time_frame(bench, &ignored);
        progress_update(&progress, frame + 1);
    }
    progress_finish(&progress);
    return status;
}

static thneed_status time_frames(struct bench *bench)
{
    struct measurement *measurement = &bench->measurement;
    struct progress progress = progress_start("frames", bench->time_limit < 0 ? bench->frame_limit : 0);
    thneed_status status;
    do {
        status = time_frame(bench, APPEND(&bench->tool.arena, measurement->latencies));
        progress_update(&progress, measurement->latencies.count);
    } while (status == THNEED_OK && measurement->latencies.count != bench->frame_limit &&
             (bench->time_limit < 0 || clock_seconds() - progress.started < bench->time_limit));
    progress_finish(&progress);
    return status;
}

/* getrusage comes second, since it also counts the process that this one was forked from. */
static size_t peak_resident(void)
{
    static const char key[] = "VmHWM:";
    size_t kilobytes = 0;
    FILE *status = fopen("/proc/self/status", "re");
    for (char line[256]; status && fgets(line, sizeof line, status);)
        if (strncmp(line, key, strlen(key)) == 0)
            kilobytes = strtoul(line + strlen(key), NULL, 10);
    if (status)
        fclose(status);
    struct rusage resources;
    if (kilobytes == 0 && getrusage(RUSAGE_SELF, &resources) == 0)
        kilobytes = (size_t)resources.ru_maxrss;
    return kilobytes * 1024;
}

static size_t device_memory(const thneed_session *session)
{
    size_t size = 0;
    EACH (allocation, session->model->allocations)
        size += allocation->size;
    EACH (view, session->model->views)
        if (opencl_session(session)->views[INDEX_IN(session->model->views, view)].is_emulated) {
            struct box pixels = image_box(&view->image);
            size += 2 * box_size(&pixels, &view->image); /* an image, and its rows on their way */
        }
    return size;
}

static thneed_status measure(struct bench *bench)
{
    struct tool *tool = &bench->tool;
    struct measurement *measurement = &bench->measurement;
    double start = clock_seconds();
    TRY(tool_load_model(tool));
    measurement->load[LOAD_FILE] = clock_seconds() - start;
    TRY(supply_open(&tool->arena, tool->model, tool->operands, 1, &bench->supply));
    TRY(start_session(bench));
    supply_attach(&bench->supply, tool->session);
    TRY(warm_up(bench));
    TRY(time_frames(bench));
    measurement->input = supply_describe(&bench->supply);
    measurement->peak_resident = peak_resident();
    measurement->device_memory = device_memory(tool->session);
    qsort(measurement->latencies.items, measurement->latencies.count, sizeof(double), compare_doubles);
    return bench_print(tool, measurement);
}

int run_bench(int count, char **words)
{
    struct bench bench = {.time_limit = -1, .measurement.warm_up_frames = DEFAULT_WARM_UP};
    const struct flag flags[] = {{"frames", 'n', .count = &bench.frame_limit},
                                 {"seconds", 't', .number = &bench.time_limit},
                                 {"warm-up", 'w', .index = &bench.measurement.warm_up_frames},
                                 DEVICE_FLAG(&bench.tool),
                                 JSON_FLAG(&bench.tool),
                                 {0}};
    tool_start(&bench.tool, &usage, flags, count, words);
    if (bench.frame_limit == 0 && bench.time_limit < 0)
        bench.time_limit = DEFAULT_SECONDS;
    thneed_status status = measure(&bench);
    supply_close(&bench.supply);
    if (bench.context)
        context_release(bench.context);
    return tool_finish(&bench.tool, status);
}
