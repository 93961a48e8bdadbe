#include "base/messages.h"
#include "base/number.h"
#include "cli/subcommands.h"
#include "convert/export.h"
#include "convert/named_ports.h"
#include "serialize/format.h"

#include <getopt.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: thneed convert MODEL --to native|openpilot -o FILE [options]\n"
    "\n"
    "Writes a model, or a file of openpilot's, in either format. FILE may be MODEL itself.\n"
    "\n"
    "      --to FORMAT          native, or openpilot for the form of its tinygrad era\n"
    "  -o, --output FILE        the file to write\n"
    "      --binaries           for openpilot: this device's binaries in place of the sources\n"
    "  -d, --device DEVICE      the device for those, and for checking the result (default 0)\n"
    "      --name-input PLACE   for a file of openpilot's: an input, as [NAME=]LAUNCH:ARGUMENT, where LAUNCH "
    "is\n"
    "                           a number or a kernel's name. Repeat it; these replace the file's inputs\n"
    "      --name-output PLACE  likewise, an output\n"
    "  -h, --help               show this help\n"
    "\n"
    "Example: thneed convert supercombo.thneed --to native -o model.thneed\n";

enum { TO = 1, BINARIES, NAME_INPUT, NAME_OUTPUT };

struct job {
    const char *input, *format;
    struct export_options options;
    struct arena arena;
    LIST(const char *) inputs, outputs;
    thneed_model *model;
    struct pending_file file;
};

static bool is_to(const struct job *job, const char *format)
{
    return job->format && strcmp(job->format, format) == 0;
}

static thneed_status convert(struct job *job)
{
    TRY(thneed_model_load(job->input, &job->model));
    thneed_model *model = job->model;
    model->arena.exhausted = exit_out_of_memory;
    TRY(name_ports(model, OP_WRITE, job->inputs.items, job->inputs.count));
    TRY(name_ports(model, OP_READ, job->outputs.items, job->outputs.count));
    if (is_to(job, "openpilot")) {
        TRY_WITHIN(export_to_openpilot(model, &job->options, &job->file),
                   "%s cannot be written for openpilot", job->input);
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

/* Gives the exit status, or -1 to go on. */
static int parse_arguments(struct job *job, int count, char **words)
{
    static const struct option known[] = {{"to", required_argument, NULL, TO},
                                          {"output", required_argument, NULL, 'o'},
                                          {"binaries", no_argument, NULL, BINARIES},
                                          {"device", required_argument, NULL, 'd'},
                                          {"name-input", required_argument, NULL, NAME_INPUT},
                                          {"name-output", required_argument, NULL, NAME_OUTPUT},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    for (int option; (option = getopt_long(count, words, "o:d:h", known, NULL)) != -1;) {
        if (option == 'h' || option == '?')
            return option == 'h' ? fputs(help, stdout) < 0 : EXIT_USAGE;
        job->format = option == TO ? optarg : job->format;
        job->options.output = option == 'o' ? optarg : job->options.output;
        job->options.device = option == 'd' ? optarg : job->options.device;
        job->options.takes_binaries |= option == BINARIES;
        if (option == NAME_INPUT)
            *APPEND(&job->arena, job->inputs) = optarg;
        if (option == NAME_OUTPUT)
            *APPEND(&job->arena, job->outputs) = optarg;
    }
    if (count - optind != 1 || !job->options.output || !(is_to(job, "native") || is_to(job, "openpilot")))
        return fail_usage("convert", "expected MODEL, --to native or --to openpilot, and -o FILE");
    if (job->options.takes_binaries && is_to(job, "native"))
        return fail_usage("convert",
                          "--binaries is for --to openpilot; thneed compile adds them to a native model");
    job->input = words[optind];
    return -1;
}

int run_convert(int count, char **words)
{
    struct job job = {.options.tell = report, .arena.exhausted = exit_out_of_memory};
    int code = parse_arguments(&job, count, words);
    signal(SIGXFSZ, SIG_IGN);
    if (code < 0) {
        code = convert(&job) == THNEED_OK ? EXIT_SUCCESS : EXIT_FAILURE;
        if (code != EXIT_SUCCESS)
            report("%s", thneed_last_error());
    }
    pending_file_close(&job.file);
    thneed_model_destroy(job.model);
    arena_free(&job.arena);
    return code;
}
