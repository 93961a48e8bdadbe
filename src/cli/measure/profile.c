#include "cli/measure/profile.h"

#include "base/number.h"
#include "base/messages.h"
#include "cli/toolbox/subcommands.h"
#include "tools/frames/input_frames.h"

static const struct usage usage = {
    "Usage: thneed profile MODEL [INPUT] [NAME=FILE]... [options]\n"
    "\n"
    "Times each launch and transfer by the device's clock, with the gaps between them, and sums them up for\n"
    "each kernel. Times are medians over the frames.\n" SUPPLY_HELP
    "Profiling slows a frame a little: thneed bench gives its real latency.\n"
    "\n"
    "  -o, --trace FILE     write every profiled frame as a Chrome trace, which Perfetto opens\n"
    "  -n, --frames N       profile this many frames (default 10), rounded up to whole turns of the phases\n"
    "  -w, --warm-up N      frames before those, in which the driver may still compile (default 2)\n"
    "      --top N          list this many of the slowest commands (default 20)\n"
    "  -a, --all            list every command, in the frame's order\n"
    "  -d, --device DEVICE  a device's number, or a part of its own or its platform's name\n"
    "      --json           print all of it as JSON\n"
    "  -h, --help           show this help\n"
    "\n"
    "Example: thneed profile model.thneed --trace trace.json\n",
    "MODEL", 1, SIZE_MAX};

enum { DEFAULT_FRAMES = 10, DEFAULT_WARM_UP = 2, DEFAULT_SHOWN = 20 };

struct job {
    struct tool tool;
    struct timeline_request request;
    size_t shown;
    bool shows_all;
    const char *trace_path;
    struct pending_file trace;
    struct supply supply;
};

static thneed_status set_inputs(void *supply, thneed_session *session)
{
    supply_attach(supply, session);
    return supply_next_without_end(supply);
}

/* Before the long work, so that a wrong path costs nothing. */
static thneed_status open_trace(struct job *job)
{
    if (supply_reads_file(&job->supply, job->trace_path))
        tool_fail_usage(&job->tool, "the trace would replace %s, which is read", job->trace_path);
    return pending_file_open(job->trace_path, &job->trace);
}

static thneed_status measure(struct job *job)
{
    struct tool *tool = &job->tool;
    TRY(tool_load_model(tool));
    TRY(supply_open(&tool->arena, tool->model, tool->operands, 1, &job->supply));
    if (job->trace_path)
        TRY(open_trace(job));
    struct profile profile = {tool, supply_describe(&job->supply),
                              .outline = outline_model(&tool->arena, tool->model)};
    job->request.device = tool->device;
    TRY(timeline_measure(&tool->arena, tool->model, &job->request, &profile.timeline));
    if (job->trace_path) {
        TRY(profile_write_trace(&profile, &job->trace));
        TRY(pending_file_commit(&job->trace));
        report("wrote %s: %zu frame%s, for ui.perfetto.dev", job->trace_path, profile.timeline.frames.count,
               plural(profile.timeline.frames.count));
    }
    return profile_print(&profile, job->shows_all ? NONE : job->shown);
}

int run_profile(int count, char **words)
{
    struct job job = {.request = {.log = print_log,
                                  .frames = DEFAULT_FRAMES,
                                  .warm_up_frames = DEFAULT_WARM_UP,
                                  .set_inputs = set_inputs,
                                  .data = &job.supply,
                                  .show_progress = progress_show_step},
                      .shown = DEFAULT_SHOWN};
    const struct flag flags[] = {{"trace", 'o', .text = &job.trace_path},
                                 {"frames", 'n', .count = &job.request.frames},
                                 {"warm-up", 'w', .count = &job.request.warm_up_frames},
                                 {"top", .count = &job.shown},
                                 {"all", 'a', .is_set = &job.shows_all},
                                 DEVICE_FLAG(&job.tool),
                                 JSON_FLAG(&job.tool),
                                 {0}};
    tool_start(&job.tool, &usage, flags, count, words);
    thneed_status status = measure(&job);
    pending_file_close(&job.trace);
    supply_close(&job.supply);
    return tool_finish(&job.tool, status);
}
