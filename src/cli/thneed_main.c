#include "base/bytes.h"
#include "base/messages.h"
#include "cli/toolbox/crash_guard.h"
#include "cli/toolbox/subcommands.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Guarded are those that run kernels in their own process. */
enum guard { UNGUARDED, GUARDED };

static const struct subcommand {
    const char *name, *summary;
    int (*run)(int count, char **words);
    enum guard guard;
} subcommands[] = {
    {"record", "run an app and capture its model", run_record, UNGUARDED},
    {"distill", "make a model from a kept journal, with corrections", run_distill, UNGUARDED},
    {"optimize", "make a model faster and smaller, with the same results", run_optimize, UNGUARDED},
    {"compile", "add a device's binaries to a model, and strip it for shipping", run_compile, GUARDED},
    {"convert", "write a model in the native format or in openpilot's", run_convert, UNGUARDED},
    {"devices", "list the OpenCL devices, and what each supports", run_devices, UNGUARDED},
    {"info", "show what a model holds, without a device", run_info, UNGUARDED},
    {"verify", "check a model against its recorded frames on this device", run_verify, UNGUARDED},
    {"diff", "find where two models, or two devices, begin to differ", run_diff, GUARDED},
    {"bench", "measure a model's start, latency and memory", run_bench, GUARDED},
    {"profile", "time each launch on the device", run_profile, GUARDED},
    {"report", "write a web page on a model's dataflow, time, memory and kernels", run_report, GUARDED},
    {"extract", "take out sources, binaries, weights, tensors or a range of launches", run_extract, GUARDED},
    {"edit", "name and type ports, expose a tensor, replace a weight", run_edit, GUARDED},
    {"minmax", "find each tensor's range over a data set, for quantization", run_minmax, GUARDED},
};

int fail_usage(const char *subcommand, const char *format, ...)
{
    char problem[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    report("%s; see thneed %s%s--help", problem, subcommand, *subcommand ? " " : "");
    return EXIT_USAGE;
}

static void print_help(FILE *stream)
{
    fputs(
        "Usage: thneed SUBCOMMAND [options]\n\nThe toolbox for captured OpenCL models. replay runs them.\n\n",
        stream);
    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        fprintf(stream, "  %-9s %s\n", subcommands[i].name, subcommands[i].summary);
    fputs("\nEach has a --help of its own.\n", stream);
}

static int run(const struct subcommand *subcommand, int count, char **words)
{
    /* If it came ignored, no child could be waited for. record has to pass it on to the app as it came. */
    if (subcommand->run != run_record)
        signal(SIGCHLD, SIG_DFL);
    if (subcommand->guard == GUARDED)
        return run_guarded(subcommand->name, subcommand->run, count, words);
    return subcommand->run(count, words);
}

int main(int count, char **words)
{
    if (count < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        if (strcmp(words[1], subcommands[i].name) == 0)
            return run(&subcommands[i], count - 1, words + 1);
    if (strcmp(words[1], "--help") == 0 || strcmp(words[1], "-h") == 0)
        print_help(stdout);
    else if (strcmp(words[1], "--version") == 0)
        puts("thneed " THNEED_VERSION);
    else
        return fail_usage("", "there is no subcommand \"%s\"", words[1]);
    return EXIT_SUCCESS;
}
