#include "tools/convert/convert.h"
#include "cli/toolbox/tool.h"

#include <string.h>

static const char *format = "";
static bool takes_binaries;
static word_list inputs, outputs;

static void report_ports(const char *direction, port_list ports)
{
    EACH (port, ports)
        if (!port->info.optional)
            report("  %s %s: %s", direction, port->info.name, SIZE(port->info.size));
}

static thneed_status convert(void)
{
    bool is_native = strcmp(format, "native") == 0;
    if (!tool.output || !(is_native || strcmp(format, "openpilot") == 0))
        fail_usage("expected MODEL, --to native or --to openpilot, and -o FILE");
    if (takes_binaries && is_native)
        fail_usage("--binaries is for --to openpilot; thneed compile adds them to a native model");
    TRY(tool_load_model());
    TRY(name_ports(tool.model, OP_WRITE, inputs.items, inputs.count));
    TRY(name_ports(tool.model, OP_READ, outputs.items, outputs.count));
    if (!is_native)
        TRY_WITHIN(export_to_openpilot(tool.model,
                                       &(struct export_options){tool.output, tool.device, takes_binaries},
                                       &tool.file),
                   "%s cannot be written for openpilot", tool.operands.items[0]);
    TRY(is_native ? tool_save_model() : pending_file_commit(&tool.file));
    report("wrote %s", tool.output);
    report_ports("input", tool.model->inputs);
    report_ports("output", tool.model->outputs);
    EACH (warning, tool.model->warnings)
        report("warning: %s", *warning);
    return THNEED_OK;
}

const struct subcommand convert_command = {
    "convert",
    "write a model in the native format or in openpilot's",
    convert,
    PRINTS_RESULTS,
    {"MODEL --to native|openpilot -o FILE [options]",
     "Writes a model, or a file of openpilot's, in either format. FILE may be MODEL itself.",
     FLAGS({"--to FORMAT", "native, or openpilot for the form of its tinygrad era", .text = &format},
           {"-o, --output FILE", "the file to write", .text = &tool.output},
           {"--binaries", "for openpilot: this device's binaries in place of the sources",
            .is_set = &takes_binaries},
           {"-d, --device DEVICE", "the device for those, and for checking the result (default 0)",
            .text = &tool.device},
           {"--name-input PLACE",
            "for a file of openpilot's: an input, as [NAME=]LAUNCH:ARGUMENT. LAUNCH is a number or a "
            "kernel's name. Repeat it; these replace the file's inputs",
            .texts = &inputs},
           {"--name-output PLACE", "likewise, an output", .texts = &outputs}),
     "supercombo.thneed --to native -o model.thneed", "MODEL, --to native or --to openpilot, and -o FILE", 1,
     .max_operands = 1}};
