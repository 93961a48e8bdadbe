#include "cli/toolbox/tool.h"
#include "tools/edit/edit.h"

#include <string.h>

static bool strips_all, strips_sources, strips_other_binaries, strips_frames;
static const char *target = "opencl", *set_names;
static double tolerance;

static unsigned parse_sets(void)
{
    unsigned sets = 0;
    for (char *rest = set_names ? TEXT("%s", set_names) : NULL, *name; (name = strsep(&rest, ","));) {
        size_t set = 0;
        while (set < INSTRUCTION_SET_COUNT && strcmp(name, instruction_set_names[set]) != 0)
            set++;
        if (set == INSTRUCTION_SET_COUNT)
            fail_usage("there is no instruction set \"%s\", expected avx2, avx512 or neon", name);
        sets |= 1U << set;
    }
    return sets;
}

static thneed_status compile(void)
{
    bool is_for_cpu = strcmp(target, "cpu") == 0;
    if (!tool.output)
        fail_usage("expected MODEL and -o FILE");
    if (!is_for_cpu && strcmp(target, "opencl") != 0)
        fail_usage("there is no target \"%s\", expected opencl or cpu", target);
    if (!is_for_cpu && (set_names || tolerance > 0))
        fail_usage("--isa and --tolerance are for --target cpu");
    struct compile_options options = {tool.operands.items[0],
                                      tool.output,
                                      tool.device,
                                      strips_all || strips_sources,
                                      strips_all || strips_other_binaries,
                                      strips_all || strips_frames,
                                      parse_sets(),
                                      tolerance};
    TRY(tool_load_model());
    return (is_for_cpu ? compile_for_cpu : compile_model)(tool.model, &options);
}

const struct subcommand compile_command = {
    "compile",
    "add a device's binaries or machine code to a model, and strip it for shipping",
    compile,
    RUNS_KERNELS,
    {"MODEL -o FILE [options]",
     "Adds a device's binaries to a model, so that it starts there without compiling. They are taken after\n"
     "the kernels have run with their real sizes, and checked by running them. FILE may be MODEL itself.\n"
     "With --target cpu it adds machine code instead, which runs without OpenCL and gives the app's bytes.",
     FLAGS({"-o, --output FILE", "the model to write", .text = &tool.output},
           {"-d, --device DEVICE", "a device's number (default 0), or a part of its or its platform's name",
            .text = &tool.device},
           {"--target TARGET", "opencl (the default) or cpu", .text = &target},
           {"--isa SETS",
            "for cpu: avx2, avx512 or neon, or several with commas between; by default this CPU's",
            .text = &set_names},
           {TOLERANCE_OPTION, .number = &tolerance},
           {"--strip-sources", "leave out the sources: the result runs on its binaries' drivers only",
            .is_set = &strips_sources},
           {"--strip-other-binaries", "leave out the binaries for other devices and drivers",
            .is_set = &strips_other_binaries},
           {"--strip-frames", "leave out the recorded frames", .is_set = &strips_frames},
           {"--strip", "all three, for shipping", .is_set = &strips_all}),
     "model.thneed --strip -o shipped.thneed", "MODEL and -o FILE", 1, .max_operands = 1}};
