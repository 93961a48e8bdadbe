#include "base/messages.h"
#include "cli/common/subcommand.h"
#include "cli/toolbox/subcommands.h"
#include "tools/frames/input_frames.h"
#include "tools/report/parts.h"

#include <string.h>

static const struct usage usage = {
    "Usage: thneed report MODEL [INPUT] [NAME=FILE]... -o FILE [options]\n"
    "\n"
    "Writes one self-contained web page: the dataflow graph, the time of each launch, the lifetimes of\n"
    "memory objects and the kernels' sources. If the model cannot run here, the page has no times, and its\n"
    "graph comes from the launches' arguments.\n" SUPPLY_HELP "\n"
    "  -o, --output FILE    the page\n"
    "  -n, --frames N       time this many frames (default 10)\n"
    "      --no-run         use no device, and run none of the model's kernels\n"
    "  -d, --device DEVICE  a device's number, or a part of its own or its platform's name\n"
    "      --json           print the page's data as JSON; -o is then optional\n"
    "  -h, --help           show this help\n"
    "\n"
    "Example: thneed report model.thneed -o report.html\n",
    "MODEL", 1, SIZE_MAX};

enum { DEFAULT_FRAMES = 10, WARM_UP_FRAMES = 2 };

struct job {
    struct tool tool;
    const char *path;
    size_t frames;
    bool runs_nothing;
    struct pending_file page;
    struct supply supply;
    bool has_bad_input;
    struct analysis analysis;
    struct timeline timeline;
    struct report_subject subject;
};

static thneed_status set_inputs(void *data, thneed_session *session)
{
    struct job *job = data;
    supply_attach(&job->supply, session);
    thneed_status status = supply_next_without_end(&job->supply);
    job->has_bad_input = status != THNEED_OK;
    return status;
}

/* Before the long work, so that a wrong path costs nothing. */
static thneed_status open_page(struct job *job)
{
    if (supply_reads_file(&job->supply, job->path))
        tool_fail_usage(&job->tool, "the page would replace %s, which is read", job->path);
    return pending_file_open(job->path, &job->page);
}

static void add_note(struct job *job, const char *lack, const char *reason)
{
    const char *note = arena_format(&job->tool.arena, "%s: %s", lack, reason);
    *APPEND(&job->tool.arena, job->subject.notes) = note;
    print_log(NULL, note);
}

/* A device that the user has named must work. Otherwise a page without times is better than none, also
 * where the device's memory is too small. */
static bool is_fatal(const struct job *job, thneed_status status)
{
    return job->has_bad_input || job->tool.device ||
           (status == THNEED_ERROR_MEMORY && strstr(thneed_last_error(), "host memory"));
}

static thneed_status measure(struct job *job)
{
    struct tool *tool = &job->tool;
    struct timeline_request request = {tool->device, print_log, job->frames,       WARM_UP_FRAMES,
                                       set_inputs,   job,       progress_show_step};
    thneed_status status = timeline_measure(&tool->arena, tool->model, &request, &job->timeline);
    if (status == THNEED_OK)
        job->subject.timeline = &job->timeline;
    else if (is_fatal(job, status))
        return status;
    else
        add_note(job, "the report has no times", thneed_last_error());
    return THNEED_OK;
}

static thneed_status study(struct job *job)
{
    struct tool *tool = &job->tool;
    const char *reason = "--no-run was given";
    if (!job->runs_nothing) {
        thneed_status status =
            analyze_model(&tool->arena, tool->model, tool->device, progress_show_step, &job->analysis);
        if (status == THNEED_OK)
            return measure(job);
        if (is_fatal(job, status))
            return status;
        reason = thneed_last_error();
    }
    add_note(job, "the report has no times, and its dataflow is estimated from the launches' arguments",
             reason);
    progress_show_step("reading the kernels", 0, 0);
    analyze_arguments(&tool->arena, tool->model, &job->analysis);
    return THNEED_OK;
}

static thneed_status write_page(struct job *job, const cJSON *data)
{
    TRY(page_write(data, &job->page));
    TRY(pending_file_commit(&job->page));
    report("wrote %s", job->path);
    return THNEED_OK;
}

static thneed_status make_report(struct job *job)
{
    struct tool *tool = &job->tool;
    TRY(tool_load_model(tool));
    TRY(supply_open(&tool->arena, tool->model, tool->operands, 1, &job->supply));
    if (job->path)
        TRY(open_page(job));
    job->subject = (struct report_subject){basename(tool->operands.items[0]), &job->analysis,
                                           .inputs = supply_describe(&job->supply)};
    thneed_status status = study(job);
    progress_show_step(NULL, 0, 0);
    TRY(status);
    struct json_writer writer = {0};
    cJSON *data = report_data(&writer, &tool->arena, &job->subject);
    if (job->path)
        status = writer.out_of_memory ? FAIL_MEMORY() : write_page(job, data);
    if (status == THNEED_OK && tool->as_json)
        return tool_print_json(tool, &writer, data);
    cJSON_Delete(data);
    return status;
}

int run_report(int count, char **words)
{
    struct job job = {.frames = DEFAULT_FRAMES};
    const struct flag flags[] = {{"output", 'o', .text = &job.path},
                                 {"frames", 'n', .count = &job.frames},
                                 {"no-run", .is_set = &job.runs_nothing},
                                 DEVICE_FLAG(&job.tool),
                                 JSON_FLAG(&job.tool),
                                 {0}};
    tool_start(&job.tool, &usage, flags, count, words);
    if (!job.path && !job.tool.as_json)
        tool_fail_usage(&job.tool, "expected -o FILE or --json");
    if (job.runs_nothing && job.tool.device)
        tool_fail_usage(&job.tool, "--no-run uses no device, so it excludes --device");
    thneed_status status = make_report(&job);
    pending_file_close(&job.page);
    supply_close(&job.supply);
    return tool_finish(&job.tool, status);
}
