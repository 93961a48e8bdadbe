#include "base/clock.h"
#include "base/messages.h"
#include "cli/optimize_report.h"
#include "cli/subcommands.h"

#include <getopt.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
    "Usage: thneed optimize MODEL -o FILE [options]\n"
    "\n"
    "Makes a model faster and smaller on this device, with the same output bytes. FILE may be MODEL itself.\n"
    "\n"
    "  -o, --output FILE     the model to write\n"
    "  -d, --device DEVICE   a device's number, or a part of its own or its platform's name\n"
    "      --budget SECONDS  about how long to take (default 120)\n"
    "      --tolerance X     let floating-point outputs differ by X times their size, or by X below 1\n"
    "      --kernels FOLDER  try each NAME.cl there in place of the kernel NAME\n"
    "      --only PASSES     run only these, separated by commas: kernels, dead, fold, merge, fuse, widen,\n"
    "                        bake, local, memory, submit\n"
    "      --skip PASSES     run all but these\n"
    "      --ignore-timing   keep the first change with the right results, faster or not\n"
    "  -v, --verbose         say what became of each candidate\n"
    "      --json            print the table as JSON\n"
    "  -h, --help            show this help\n"
    "\n"
    "Example: thneed optimize model.thneed -o fast.thneed\n";

enum { BUDGET = 1, TOLERANCE, KERNELS, ONLY, SKIP, IGNORE_TIMING, JSON };
static const double DEFAULT_BUDGET = 120;

struct job {
    const char *input;
    struct optimize_options options;
    bool prints_json;
};

static double started;

static void clear_progress(void)
{
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}

static void tell(const char *line)
{
    clear_progress();
    report("%s", line);
}

/* In a log, a line for each step. */
static void show_progress(const char *step, size_t done, size_t total)
{
    double seconds = clock_seconds() - started;
    clear_progress();
    if (!isatty(STDERR_FILENO) && total == 0)
        report("%.0f s: %s", seconds, step);
    else if (isatty(STDERR_FILENO))
        fprintf(stderr, total ? "%.0f s: %s, %zu of %zu" : "%.0f s: %s", seconds, step, done, total);
}

static bool parse_number(const char *text, double *number)
{
    char *end;
    *number = strtod(text, &end);
    return end != text && !*end && isfinite(*number) && *number >= 0;
}

static int choose_passes(char *list, bool are_skipped, bool *is_skipped)
{
    bool is_named[PASS_COUNT] = {0};
    for (const char *name; (name = strsep(&list, ",")) != NULL;) {
        size_t pass = 0;
        while (pass < PASS_COUNT && strcmp(name, pass_name(pass)) != 0)
            pass++;
        if (pass == PASS_COUNT)
            return fail_usage("optimize", "there is no pass \"%s\"", name);
        is_named[pass] = true;
    }
    for (size_t pass = 0; pass < PASS_COUNT; pass++)
        is_skipped[pass] |= is_named[pass] == are_skipped;
    return EXIT_SUCCESS;
}

static int take_option(struct job *job, int option)
{
    struct optimize_options *options = &job->options;
    if (option == BUDGET && (!parse_number(optarg, &options->budget) || options->budget == 0))
        return fail_usage("optimize", "--budget is \"%s\", expected a number of seconds above 0", optarg);
    if (option == TOLERANCE && !parse_number(optarg, &options->tolerance))
        return fail_usage("optimize", "--tolerance is \"%s\", expected a number such as 1e-4", optarg);
    if (option == ONLY || option == SKIP)
        return choose_passes(optarg, option == SKIP, options->is_skipped);
    job->options.output = option == 'o' ? optarg : job->options.output;
    options->device = option == 'd' ? optarg : options->device;
    options->kernel_folder = option == KERNELS ? optarg : options->kernel_folder;
    options->ignores_timing |= option == IGNORE_TIMING;
    options->is_verbose |= option == 'v';
    job->prints_json |= option == JSON;
    return option == '?' ? EXIT_USAGE : EXIT_SUCCESS;
}

static thneed_status optimize_file(const struct job *job, thneed_model **model, struct pending_file *file)
{
    TRY(thneed_model_load(job->input, model));
    (*model)->arena.exhausted = exit_out_of_memory;
    /* A path that cannot be written shows now, and an interruption leaves nothing behind. */
    TRY(pending_file_open_regular(job->options.output, file));
    pending_file_close(file);
    struct optimize_outcome outcome = {0};
    TRY(optimize(*model, &job->options, file, &outcome));
    TRY(pending_file_commit(file));
    clear_progress();
    report("wrote %s in %.0f s, with the original's results on %zu frames%s", job->options.output,
           clock_seconds() - started, outcome.checked_frames,
           job->options.tolerance > 0 ? ", within the tolerance" : "");
    return job->prints_json ? print_outcome_json(&outcome) : print_outcome_table(&outcome);
}

int run_optimize(int count, char **words)
{
    static const struct option known[] = {{"output", required_argument, NULL, 'o'},
                                          {"device", required_argument, NULL, 'd'},
                                          {"budget", required_argument, NULL, BUDGET},
                                          {"tolerance", required_argument, NULL, TOLERANCE},
                                          {"kernels", required_argument, NULL, KERNELS},
                                          {"only", required_argument, NULL, ONLY},
                                          {"skip", required_argument, NULL, SKIP},
                                          {"ignore-timing", no_argument, NULL, IGNORE_TIMING},
                                          {"verbose", no_argument, NULL, 'v'},
                                          {"json", no_argument, NULL, JSON},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    struct job job = {.options = {.budget = DEFAULT_BUDGET, .tell = tell, .show_progress = show_progress}};
    for (int option; (option = getopt_long(count, words, "o:d:vh", known, NULL)) != -1;) {
        if (option == 'h')
            return fputs(help, stdout) < 0;
        if (take_option(&job, option) != EXIT_SUCCESS)
            return EXIT_USAGE;
    }
    if (count - optind != 1 || !job.options.output)
        return fail_usage("optimize", "expected MODEL and -o FILE");
    job.input = words[optind];
    if (!job.options.kernel_folder)
        choose_passes((char[]){"kernels"}, true, job.options.is_skipped);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* if it came ignored, no child could be waited for */
    started = clock_seconds();
    thneed_model *model = NULL;
    struct pending_file file = {0};
    thneed_status status = optimize_file(&job, &model, &file);
    if (status != THNEED_OK)
        tell(thneed_last_error());
    pending_file_close(&file);
    thneed_model_destroy(model);
    return status == THNEED_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
