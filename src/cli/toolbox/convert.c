#include "base/number.h"
#include "cli/common/subcommand.h"
#include "cli/toolbox/subcommands.h"
#include "serialize/model/format.h"
#include "tools/convert/convert.h"

#include <string.h>

static const struct usage usage = {
    "Usage: thneed convert MODEL --to native|openpilot -o FILE [options]\n"
    "\n"
    "Writes a model, or a file of openpilot's, in either format. FILE may be MODEL itself.\n"
    "\n"
    "      --to FORMAT          native, or openpilot for the form of its tinygrad era\n"
    "  -o, --output FILE        the file to write\n"
    "      --binaries           for openpilot: this device's binaries in place of the sources\n"
    "  -d, --device DEVICE      the device for those, and for checking the result (default 0)\n"
    "      --name-input PLACE   for a file of openpilot's: an input, as [NAME=]LAUNCH:ARGUMENT. LAUNCH is\n"
    "                           a number or a kernel's name. Repeat it; these replace the file's inputs\n"
    "      --name-output PLACE  likewise, an output\n"
    "  -h, --help               show this help\n"
    "\n"
    "Example: thneed convert supercombo.thneed --to native -o model.thneed\n",
    "MODEL, --to native or --to openpilot, and -o FILE", 1, 1};

struct job {
    struct tool tool;
    const char *format;
    struct export_options options;
    word_list inputs, outputs;
    struct pending_file file;
};

static bool is_to(const struct job *job, const char *format)
{
    return job->format && strcmp(job->format, format) == 0;
}

static thneed_status convert(struct job *job)
{
    TRY(tool_load_model(&job->tool));
    thneed_model *model = job->tool.model;
    TRY(name_ports(model, OP_WRITE, job->inputs.items, job->inputs.count));
    TRY(name_ports(model, OP_READ, job->outputs.items, job->outputs.count));
    if (is_to(job, "openpilot")) {
        TRY_WITHIN(export_to_openpilot(model, &job->options, &job->file),
                   "%s cannot be written for openpilot", job->tool.operands.items[0]);
    } else {
        TRY(pending_file_open_regular(job->options.output, &job->file));
        TRY(model_write(model, &job->file));
    }
    TRY(pending_file_commit(&job->file));
    report("wrote %s", job->options.output);
    EACH (port, model->inputs)
        if (!port->info.optional)
            report("  input %s: %s", port->info.name, format_size(port->info.size).text);
    EACH (port, model->outputs)
        if (!port->info.optional)
            report("  output %s: %s", port->info.name, format_size(port->info.size).text);
    EACH (warning, model->warnings)
        report("warning: %s", *warning);
    return THNEED_OK;
}

int run_convert(int count, char **words)
{
    struct job job = {.options.tell = report};
    struct tool *tool = &job.tool;
    const struct flag flags[] = {{"to", .text = &job.format},
                                 {"output", 'o', .text = &job.options.output},
                                 {"binaries", .is_set = &job.options.takes_binaries},
                                 {"device", 'd', .text = &job.options.device},
                                 {"name-input", .texts = &job.inputs},
                                 {"name-output", .texts = &job.outputs},
                                 {0}};
    tool_start(tool, &usage, flags, count, words);
    if (!job.options.output || !(is_to(&job, "native") || is_to(&job, "openpilot")))
        tool_fail_usage(tool, "expected %s", usage.operands);
    if (job.options.takes_binaries && is_to(&job, "native"))
        tool_fail_usage(tool, "--binaries is for --to openpilot; thneed compile adds them to a native model");
    thneed_status status = convert(&job);
    pending_file_close(&job.file);
    return tool_finish(tool, status);
}
