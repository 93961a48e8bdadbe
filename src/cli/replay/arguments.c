#include "cli/replay/arguments.h"

#include "base/number.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2 };

static const char help[] =
    "Usage: replay MODEL [INPUT] [NAME=FILE]... [options]\n"
    "\n"
    "Runs a captured OpenCL model without the app that it came from.\n"
    "\n"
    "INPUT holds whole frames back to back, each the model's inputs in order, tightly packed.\n"
    "NAME=FILE gives one input a file of its own, and INPUT then holds the rest.\n"
    "A file for one input may be a .npy array, which is converted to the input's type.\n"
    "The file - is standard input or output. Pipes are streamed frame by frame.\n"
    "State starts as it did before the app's first frame, and carries on from frame to frame.\n"
    "\n"
    "  -o, --output FILE    write each frame's outputs, packed likewise; without it, print a summary\n"
    "  -o NAME=FILE         write one output, and may be repeated; either FILE may end in .npy\n"
    "  -d, --device DEVICE  a device's number, or a part of its own or its platform's name\n"
    "      --close-loop     feed back the outputs that the app fed back; INPUT leaves those inputs out\n"
    "      --frames N       run N frames: the first of INPUT, or of a model that takes no input\n"
    "  -h, --help           show this help\n"
    "      --version        show the version\n"
    "\n"
    "Example: replay model.thneed input.bin -o out.bin\n"
    "         replay model.thneed input0=images.npy -o output0=scores.npy\n";

static _Noreturn void exit_with_usage(const char *problem)
{
    if (problem)
        fprintf(stderr, "replay: %s; see replay --help\n", problem);
    exit(EXIT_USAGE);
}

struct replay_arguments replay_parse_arguments(struct arena *arena, int count, char **words)
{
    static const struct option options[] = {{"output", required_argument, NULL, 'o'},
                                            {"device", required_argument, NULL, 'd'},
                                            {"close-loop", no_argument, NULL, 'l'},
                                            {"frames", required_argument, NULL, 'n'},
                                            {"help", no_argument, NULL, 'h'},
                                            {"version", no_argument, NULL, 'v'},
                                            {0}};
    struct replay_arguments arguments = {.frame_limit = NONE};
    for (int option; (option = getopt_long(count, words, "o:d:h", options, NULL)) != -1;) {
        if (option == 'o') {
            *APPEND(arena, arguments.outputs) = optarg;
        } else if (option == 'd') {
            arguments.device = optarg;
        } else if (option == 'l') {
            arguments.close_loops = true;
        } else if (option == 'n') {
            if (!parse_count(optarg, &arguments.frame_limit) || arguments.frame_limit == 0)
                exit_with_usage("--frames takes a whole number from 1");
        } else if (option == 'h' || option == 'v') {
            fputs(option == 'h' ? help : "replay " THNEED_VERSION "\n", stdout);
            exit(EXIT_SUCCESS);
        } else {
            exit_with_usage(NULL);
        }
    }
    if (optind >= count)
        exit_with_usage("expected MODEL and INPUT");
    arguments.model_path = words[optind];
    for (int i = optind + 1; i < count; i++)
        *APPEND(arena, arguments.inputs) = words[i];
    return arguments;
}
