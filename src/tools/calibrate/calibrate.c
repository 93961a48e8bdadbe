#include "tools/calibrate/calibrate.h"

#include "analysis/shapes.h"
#include "tools/loading.h"

#include <string.h>

struct run {
    struct arena *arena;
    const thneed_model *model;
    const struct calibration *request;
    struct ranges *ranges;
    struct data_set set;
    session_list sessions;
};

/* Why a record's results may depend on those before it. NULL if they cannot. */
static const char *describe_state(const struct run *run)
{
    if (model_role_size(run->model, ROLE_STATE) > 0)
        return "the model has state";
    if (run->request->closes_loops)
        return "the model's loops are closed";
    EACH (input, run->model->inputs)
        if (input->formula.kind == FORMULA_COUNTER)
            return arena_format(run->arena, "%s counts frames", input->info.name);
    const struct tensor *tensor = find_hidden_state(run->arena, run->ranges->analysis);
    return tensor ? arena_format(run->arena, "tensor %zu:%zu may carry values from frame to frame",
                                 tensor->launch, tensor->argument)
                  : NULL;
}

static thneed_status open_sessions(struct run *run, size_t count)
{
    thneed_session_options options = {.device = run->request->device,
                                      .close_loops = run->request->closes_loops,
                                      .trust_weights = weights_are_constant(run->ranges->analysis)};
    TRY(open_session(run->model, options, APPEND(run->arena, run->sessions)));
    /* Oclgrind aborts when two threads run kernels in one context. */
    if (strcmp(run->sessions.items[0]->device->platform, "Oclgrind") == 0)
        return THNEED_OK;
    while (run->sessions.count < count)
        TRY_WITHIN(open_session(run->model, options, APPEND(run->arena, run->sessions)), "job %zu of %zu",
                   run->sessions.count, count);
    return THNEED_OK;
}

static thneed_status run_records(struct run *run)
{
    const char *state = describe_state(run);
    size_t jobs = min_size(run->request->jobs, run->set.inputs.frame_count);
    enum record_start start = !run->request->resets ? START_AT_OWN_FRAME
                              : state               ? START_WITH_RESET
                                                    : START_AT_FIRST_FRAME;
    if (state && !run->request->resets) {
        report("%s, so the records run in order, in one job; --reset starts each one afresh", state);
        jobs = 1;
    }
    size_t pinned = find_pinned_launch(run->ranges->analysis);
    if (pinned != NONE && jobs > 1) {
        report("launch %zu may print, or keep variables in its program, so the records run in one job",
               pinned);
        jobs = 1;
    }
    progress_show_step("starting the sessions", 0, 0);
    TRY(open_sessions(run, jobs));
    return jobs_run(run->arena, run->sessions, start, &run->set, run->ranges);
}

static void report_unknown_types(const struct ranges *ranges)
{
    size_t untyped = 0;
    const struct tensor *example = NULL;
    EACH (row, ranges->rows)
        if (row->tensor && !row->type && untyped++ == 0)
            example = row->tensor;
    if (example)
        report("%zu tensor%s no known type: give one with thneed edit --type LAUNCH:ARGUMENT=TYPE, as in "
               "--type %zu:%zu=float32",
               untyped, untyped == 1 ? " has" : "s have", example->launch, example->argument);
}

static thneed_status find_ranges(struct run *run, word_list data)
{
    const struct calibration *request = run->request;
    TRY(data_set_open(run->arena, run->model, data, request->closes_loops, request->record_limit, &run->set));
    repeat_warnings(run->model);
    struct analysis *analysis = NEW(run->arena, struct analysis, 1);
    TRY(analyze_with_notes(run->arena, run->model, request->device, analysis));
    found_shape_list shapes;
    if (request->has_channels)
        TRY_WITHIN(find_all_shapes(run->arena, run->model, &shapes), "--channels");
    ranges_start(run->arena, analysis, &run->set, request->has_channels ? &shapes : NULL, request->percents,
                 run->ranges);
    report_unknown_types(run->ranges);
    TRY(run_records(run));
    return ranges_finish(run->arena, run->ranges);
}

thneed_status calibrate(struct arena *arena, const thneed_model *model, word_list data,
                        const struct calibration *request, struct ranges *ranges)
{
    *ranges = (struct ranges){0};
    struct run run = {arena, model, request, .ranges = ranges};
    thneed_status status = find_ranges(&run, data);
    EACH (session, run.sessions)
        thneed_session_destroy(*session);
    history_close(&ranges->history);
    input_files_close(&run.set.inputs);
    return status;
}
