/* thneed minmax: each tensor's range over a data set. */
#include "base/messages.h"
#include "cli/measure/minmax_report.h"
#include "cli/toolbox/subcommands.h"
#include "tools/calibrate/parts.h"
#include "tools/data_set/data_set.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_JOBS = 2, MAX_JOBS = 256 };

static const struct usage usage = {
    "Usage: thneed minmax MODEL DATASET [NAME=DATASET]... [options]\n"
    "\n"
    "Runs every record of a data set, and gives the range of each tensor that a launch writes: the least\n"
    "and greatest finite value, percentiles of the records' own minima and maxima, and counts of NaN and\n"
    "infinity. A tensor is named LAUNCH:ARGUMENT, and holds only the elements that its launch wrote.\n"
    "\n"
    "DATASET feeds the required inputs that no NAME=DATASET does. It is streamed, and is one of:\n"
    "  raw frames or a .npy array, as for replay; also a pipe, or - for standard input\n"
    "  an HDF5 file, with a dataset named after each input or only one; FILE:/PATH picks a dataset or group\n"
    "  a folder of any of these, with its subfolders, in the order of their names (2 before 10)\n"
    "\n"
    "  -j, --jobs N            sessions that run side by side; the results do not depend on it (default: 2)\n"
    "  -p, --percentiles LIST  from 0 to 100 and separated by commas, or none (default: 1,99)\n"
    "      --reset             start each record from the first state. Otherwise a model with state runs\n"
    "                          its records in order, in one job\n"
    "      --close-loop        take each fed-back input from the previous record's output\n"
    "      --frames N          run only the first N records; a model without inputs needs it\n"
    "  -d, --device DEVICE     a device's number, or a part of its own or its platform's name\n"
    "      --json              print the results as JSON, with all their digits\n"
    "  -h, --help              show this help\n"
    "\n"
    "Example: thneed minmax model.thneed images.npy --jobs 4 --percentiles 0.1,99.9 --json > ranges.json\n",
    "MODEL and DATASET", 1, NONE};

struct minmax {
    struct tool tool;
    size_t jobs, limit;
    percent_list percents;
    bool resets, closes_loops;

    struct data_set set;
    struct analysis analysis;
    struct ranges ranges;
    session_list sessions;
    struct progress progress;
};

static percent_list parse_percents(struct tool *tool, const char *text)
{
    percent_list percents = {0};
    char *rest = strcmp(text, "none") == 0 ? NULL : arena_format(&tool->arena, "%s", text);
    for (char *word, *end; (word = strsep(&rest, ",")) != NULL;) {
        double percent = strtod(word, &end);
        if (end == word || *end || !(percent >= 0 && percent <= 100))
            tool_fail_usage(
                tool, "--percentiles is \"%s\", expected numbers from 0 to 100 as in 1,99, or none", text);
        *APPEND(&tool->arena, percents) = fabs(percent);
    }
    return percents;
}

static thneed_status check_model(const struct minmax *minmax)
{
    const thneed_model *model = minmax->tool.model;
    const char *path = minmax->tool.operands.items[0];
    bool has_loop = false;
    EACH (port, model->inputs)
        has_loop |= port->info.fed_back;
    if (minmax->closes_loops && !has_loop)
        return FAIL(THNEED_ERROR_USAGE, "%s has no loop to close: no output of it was fed back", path);
    if (model->stage_count > 1)
        return FAIL(THNEED_ERROR_UNSUPPORTED,
                    "%s cannot run as a whole: it has a %s, where the app's CPU code computed", path,
                    thneed_model_host_step(model, 1));
    return THNEED_OK;
}

static thneed_status open_data_set(struct minmax *minmax)
{
    struct tool *tool = &minmax->tool;
    word_list words = {tool->operands.items + 1, tool->operands.count - 1, 0};
    return data_set_open(&tool->arena, tool->model, words, minmax->closes_loops, minmax->limit, &minmax->set);
}

/* Why a record's results may depend on those before it. NULL if they cannot. */
static const char *describe_state(struct minmax *minmax)
{
    if (model_role_size(minmax->tool.model, ROLE_STATE) > 0)
        return "the model has state";
    if (minmax->closes_loops)
        return "the model's loops are closed";
    const struct tensor *tensor = find_hidden_state(&minmax->tool.arena, &minmax->analysis);
    return tensor ? arena_format(&minmax->tool.arena, "tensor %zu:%zu may carry values from frame to frame",
                                 tensor->launch, tensor->argument)
                  : NULL;
}

static thneed_status open_sessions(struct minmax *minmax, size_t count)
{
    struct tool *tool = &minmax->tool;
    thneed_session_options options = {.device = tool->device,
                                      .close_loops = minmax->closes_loops,
                                      .trust_weights = weights_are_constant(&minmax->analysis)};
    TRY(open_session(tool->model, options, APPEND(&tool->arena, minmax->sessions)));
    /* Oclgrind aborts when two threads run kernels in one context. */
    if (strcmp(minmax->sessions.items[0]->device->platform, "Oclgrind") == 0)
        return THNEED_OK;
    while (minmax->sessions.count < count)
        TRY_WITHIN(open_session(tool->model, options, APPEND(&tool->arena, minmax->sessions)),
                   "job %zu of %zu", minmax->sessions.count, count);
    return THNEED_OK;
}

static thneed_status read_record(void *data, size_t record, bool *ended)
{
    return input_files_read(&((struct minmax *)data)->set.inputs, record, ended);
}

static void show_records(void *data, size_t done)
{
    progress_update(&((struct minmax *)data)->progress, done);
}

static thneed_status run_records(struct minmax *minmax)
{
    const char *state = describe_state(minmax);
    size_t total = minmax->set.inputs.frame_count, jobs = min_size(minmax->jobs, total);
    enum record_start start = !minmax->resets ? START_AT_OWN_FRAME
                              : state         ? START_WITH_RESET
                                              : START_AT_FIRST_FRAME;
    if (state && !minmax->resets) {
        report("%s, so the records run in order, in one job; --reset starts each one afresh", state);
        jobs = 1;
    }
    size_t pinned = find_pinned_launch(&minmax->analysis);
    if (pinned != NONE && jobs > 1) {
        report("launch %zu may print, or keep variables in its program, so the records run in one job",
               pinned);
        jobs = 1;
    }
    TRY(open_sessions(minmax, jobs));
    struct record_source source = {minmax, read_record, show_records, minmax->set.record};
    minmax->progress = progress_start("records", total == NONE ? 0 : total);
    thneed_status status = jobs_run(&minmax->tool.arena, minmax->sessions, start, &source, &minmax->ranges);
    progress_finish(&minmax->progress);
    return status;
}

static void report_unknown_types(const struct minmax *minmax)
{
    size_t untyped = 0;
    const struct tensor *example = NULL;
    EACH (row, minmax->ranges.rows)
        if (!row->tensor->type && untyped++ == 0)
            example = row->tensor;
    if (example)
        report("%zu tensor%s no known type: give one with thneed edit --type LAUNCH:ARGUMENT=TYPE, as in "
               "--type %zu:%zu=float32",
               untyped, untyped == 1 ? " has" : "s have", example->launch, example->argument);
}

static thneed_status calibrate(struct minmax *minmax)
{
    struct tool *tool = &minmax->tool;
    TRY(tool_load_model(tool));
    TRY(check_model(minmax));
    TRY(open_data_set(minmax));
    repeat_warnings(tool->model);
    TRY(tool_analyze(tool, tool->model, tool->device, &minmax->analysis));
    ranges_start(&tool->arena, &minmax->analysis, minmax->percents, &minmax->ranges);
    report_unknown_types(minmax);
    TRY(run_records(minmax));
    thneed_status status = ranges_finish(&tool->arena, &minmax->ranges, progress_show_step);
    progress_show_step(NULL, 0, 0);
    TRY(status);
    return print_ranges(tool, &minmax->ranges);
}

int run_minmax(int count, char **words)
{
    struct minmax minmax = {.jobs = DEFAULT_JOBS, .limit = NONE};
    struct tool *tool = &minmax.tool;
    const char *percents = "1,99";
    const struct flag flags[] = {{"jobs", 'j', .count = &minmax.jobs},
                                 {"percentiles", 'p', .text = &percents},
                                 {"reset", .is_set = &minmax.resets},
                                 {"close-loop", .is_set = &minmax.closes_loops},
                                 {"frames", .count = &minmax.limit},
                                 DEVICE_FLAG(tool),
                                 JSON_FLAG(tool),
                                 {0}};
    tool_start(tool, &usage, flags, count, words);
    if (tool->operands.count == 1 && minmax.limit == NONE)
        tool_fail_usage(tool, "expected %s", usage.operands);
    if (minmax.jobs > MAX_JOBS)
        tool_fail_usage(tool, "--jobs is %zu, expected at most %d", minmax.jobs, MAX_JOBS);
    minmax.percents = parse_percents(tool, percents);
    thneed_status status = calibrate(&minmax);
    EACH (session, minmax.sessions)
        thneed_session_destroy(*session);
    ranges_close(&minmax.ranges);
    input_files_close(&minmax.set.inputs);
    return tool_finish(tool, status);
}
