#include "cli/toolbox/tool.h"
#include "tools/edit/edit.h"

static bool strips_all, strips_sources, strips_other_binaries, strips_frames;

static thneed_status compile(void)
{
    if (!tool.output)
        fail_usage("expected MODEL and -o FILE");
    TRY(tool_load_model());
    struct compile_options options = {tool.output, tool.device, strips_all || strips_sources,
                                      strips_all || strips_other_binaries, strips_all || strips_frames};
    return compile_model(tool.model, &options);
}

const struct subcommand compile_command = {
    "compile",
    "add a device's binaries to a model, and strip it for shipping",
    compile,
    RUNS_KERNELS,
    {"MODEL -o FILE [options]",
     "Adds a device's binaries to a model, so that it starts there without compiling. They are taken after\n"
     "the kernels have run with their real sizes, and checked by running them. FILE may be MODEL itself.",
     FLAGS({"-o, --output FILE", "the model to write", .text = &tool.output},
           {"-d, --device DEVICE", "a device's number (default 0), or a part of its or its platform's name",
            .text = &tool.device},
           {"--strip-sources", "leave out the sources: the result runs on its binaries' drivers only",
            .is_set = &strips_sources},
           {"--strip-other-binaries", "leave out the binaries for other devices and drivers",
            .is_set = &strips_other_binaries},
           {"--strip-frames", "leave out the recorded frames", .is_set = &strips_frames},
           {"--strip", "all three, for shipping", .is_set = &strips_all}),
     "model.thneed --strip -o shipped.thneed", "MODEL and -o FILE", 1, .max_operands = 1}};
