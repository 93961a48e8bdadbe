#include "tools/report/report.h"
#include "cli/toolbox/tool.h"

#include <string.h>

static struct timing_request request = {.inputs = &tool.inputs, .frames = 10, .warm_up_frames = 2};
static bool runs_nothing;

static thneed_status make_report(void)
{
    if (!tool.output && !tool.as_json)
        fail_usage("expected -o FILE or --json");
    if (runs_nothing && request.device)
        fail_usage("--no-run uses no device, so it excludes --device");
    TRY(tool_load_model());
    TRY(tool_open_inputs());
    TRY(tool_open_output("page"));
    struct report_subject subject = {basename(tool.operands.items[0]),
                                     .inputs = input_frames_describe(&tool.inputs)};
    TRY(report_study(&tool.arena, tool.model, runs_nothing ? NULL : &request, &subject));
    tool.json = report_data(writer, &tool.arena, &subject);
    if (!tool.output)
        return THNEED_OK;
    TRY(writer->out_of_memory ? FAIL_MEMORY() : page_write(tool.json, &tool.file));
    TRY(pending_file_commit(&tool.file));
    report("wrote %s", tool.output);
    return THNEED_OK;
}

const struct subcommand report_command = {
    "report",
    "write a web page on a model's dataflow, time, memory and kernels",
    make_report,
    RUNS_KERNELS,
    {INPUTS_FORM " -o FILE [options]",
     "Writes one self-contained web page: the dataflow graph, the time of each launch, the lifetimes of\n"
     "memory objects and the kernels' sources. If the model cannot run here, the page has no times, and its\n"
     "graph comes from the launches' arguments.\n" INPUTS_HELP,
     FLAGS({"-o, --output FILE", "the page", .text = &tool.output},
           {"-n, --frames N", "time this many frames (default 10)", .count = &request.frames},
           {"--no-run", "use no device, and run none of the model's kernels", .is_set = &runs_nothing},
           {DEVICE_OPTION, .text = &request.device},
           {"--json", "print the page's data as JSON; -o is then optional", .is_set = &tool.as_json}),
     "model.thneed -o report.html", "MODEL", 1, .max_operands = NONE}};
