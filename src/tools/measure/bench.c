#include "base/clock.h"
#include "base/number.h"
#include "replay/cpu/backend.h"
#include "replay/opencl/session.h"
#include "tools/loading.h"
#include "tools/measure/measure.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

struct bench {
    struct arena *arena;
    const thneed_model *model;
    const struct timing_request *request;
    struct benchmark *result;
    struct context *context;
    thneed_session *session;
};

/* Those that a session would build, which then finds them in the context. */
static thneed_status build_programs(struct bench *bench)
{
    const thneed_model *model = bench->model;
    size_t target = device_find_target(&bench->context->device, model);
    bool *is_built = NEW(bench->arena, bool, model->programs.count);
    EACH (command, model->commands) {
        if (command->operation != OP_LAUNCH || is_built[command->launch.program])
            continue;
        size_t index = command->launch.program;
        progress_show_step("loading programs", bench->result->programs++, model->programs.count);
        cl_program program;
        TRY(context_get_program(bench->context, model, index, &program));
        is_built[index] = true;
        bench->result->programs_without_binary +=
            !program_offers_binary(model, &model->programs.items[index], target);
    }
    return THNEED_OK;
}

/* The steps of thneed_session_create, taken apart. */
static thneed_status start_session(struct bench *bench)
{
    double *times = bench->result->load, start = clock_seconds();
    thneed_session_options options = {sizeof options, .device = bench->request->device, .log = report_log};
    if (cpu_is_chosen(bench->model, options.device)) {
        TRY(open_session(bench->model, options, &bench->session));
        times[LOAD_SESSION] = clock_seconds() - start;
        return THNEED_OK;
    }
    TRY(context_acquire(bench->model, &options, &bench->context));
    times[LOAD_DRIVER] = clock_seconds() - start;

    start = clock_seconds();
    bench->context->options = &options;
    thneed_status status = build_programs(bench);
    bench->context->options = NULL;
    TRY(status);
    times[LOAD_PROGRAMS] = clock_seconds() - start;

    start = clock_seconds();
    options = (thneed_session_options){.device_id = bench->context->device.id};
    TRY(open_session(bench->model, options, &bench->session));
    times[LOAD_SESSION] = clock_seconds() - start;
    return THNEED_OK;
}

static thneed_status time_frame(struct bench *bench, double *seconds)
{
    TRY(input_frames_next_without_end(bench->request->inputs));
    double start = clock_seconds();
    TRY(session_run_all_stages(bench->session));
    *seconds = clock_seconds() - start;
    return THNEED_OK;
}

static thneed_status time_frames(struct bench *bench)
{
    const struct timing_request *request = bench->request;
    struct benchmark *result = bench->result;
    progress_show_step("the first frame", 0, 0);
    TRY(time_frame(bench, &result->first_frame));

    struct progress progress = progress_start("frames of warm-up", request->warm_up_frames);
    for (size_t frame = 0; frame < request->warm_up_frames; progress_update(&progress, ++frame))
        TRY(time_frame(bench, &(double){0}));
    progress = progress_start("frames", request->seconds < 0 ? request->frames : 0);
    do {
        TRY(time_frame(bench, APPEND(bench->arena, result->latencies)));
        progress_update(&progress, result->latencies.count);
    } while (result->latencies.count != request->frames &&
             (request->seconds < 0 || clock_seconds() - progress.started < request->seconds));
    qsort(result->latencies.items, result->latencies.count, sizeof(double), compare_doubles);
    return THNEED_OK;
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
        if (is_on_opencl(session) &&
            opencl_session(session)->views[INDEX_IN(session->model->views, view)].is_emulated)
            size += 2 * image_packed_size(&view->image); /* an image, and its rows on their way */
    return size;
}

static thneed_status measure(struct bench *bench)
{
    TRY(start_session(bench));
    input_frames_attach(bench->request->inputs, bench->session);
    TRY(time_frames(bench));
    struct benchmark *result = bench->result;
    result->peak_resident = peak_resident();
    result->device_memory = device_memory(bench->session);
    result->device = *bench->session->device;
    result->shares_host_memory = true;
    if (!is_on_opencl(bench->session))
        return THNEED_OK;
    const struct opencl_session *session = opencl_session(bench->session);
    struct device device;
    TRY(device_describe(bench->arena, session->context->device.id, &device));
    result->device = device.target;
    result->device.submission = session->emulates ? SUBMIT_PLAIN : session->submission;
    result->shares_host_memory = session->context->shares_host_memory;
    return THNEED_OK;
}

thneed_status bench_model(struct arena *arena, const thneed_model *model,
                          const struct timing_request *request, struct benchmark *benchmark)
{
    struct bench bench = {arena, model, request, .result = benchmark};
    thneed_status status = measure(&bench);
    thneed_session_destroy(bench.session);
    if (bench.context)
        context_release(bench.context);
    return status;
}
