#include "base/clock.h"
#include "cli/prepare/optimize_report.h"
#include "cli/toolbox/subcommands.h"

#include <string.h>
#include <unistd.h>

static const struct usage usage = {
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
    "Example: thneed optimize model.thneed -o fast.thneed\n",
    "MODEL and -o FILE", 1, 1};

static const double DEFAULT_BUDGET = 120;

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

/* Sets the flag of each pass in a list with commas. */
static void mark_passes(struct tool *tool, const char *text, bool *flags, bool value)
{
    char *list = arena_format(&tool->arena, "%s", text);
    for (const char *name; (name = strsep(&list, ",")) != NULL;) {
        size_t pass = 0;
        while (pass < PASS_COUNT && strcmp(name, pass_name(pass)) != 0)
            pass++;
        if (pass == PASS_COUNT)
            tool_fail_usage(tool, "there is no pass \"%s\"", name);
        flags[pass] = value;
    }
}

static thneed_status optimize_file(struct tool *tool, const struct optimize_options *options,
                                   struct pending_file *file)
{
    started = clock_seconds();
    TRY(tool_load_model(tool));
    /* A path that cannot be written shows now, and an interruption leaves nothing behind. */
    TRY(pending_file_open_regular(options->output, file));
    pending_file_close(file);
    struct optimize_outcome outcome = {0};
    thneed_status status = optimize(tool->model, options, file, &outcome);
    clear_progress();
    TRY(status);
    TRY(pending_file_commit(file));
    report("wrote %s in %.0f s, with the original's results on %zu frames%s", options->output,
           clock_seconds() - started, outcome.checked_frames,
           options->tolerance > 0 ? ", within the tolerance" : "");
    return print_outcome(tool, &outcome);
}

int run_optimize(int count, char **words)
{
    struct tool tool = {0};
    struct optimize_options options = {
        .budget = DEFAULT_BUDGET, .tell = tell, .show_progress = show_progress};
    word_list only = {0}, skipped = {0};
    const struct flag flags[] = {{"output", 'o', .text = &options.output},
                                 {"device", 'd', .text = &options.device},
                                 {"budget", .number = &options.budget},
                                 {"tolerance", .number = &options.tolerance},
                                 {"kernels", .text = &options.kernel_folder},
                                 {"only", .texts = &only},
                                 {"skip", .texts = &skipped},
                                 {"ignore-timing", .is_set = &options.ignores_timing},
                                 {"verbose", 'v', .is_set = &options.is_verbose},
                                 JSON_FLAG(&tool),
                                 {0}};
    tool_start(&tool, &usage, flags, count, words);
    if (!options.output)
        tool_fail_usage(&tool, "expected %s", usage.operands);
    if (options.budget == 0)
        tool_fail_usage(&tool, "--budget is 0, expected a number of seconds above 0");
    for (size_t pass = 0; pass < PASS_COUNT; pass++)
        options.is_skipped[pass] = only.count > 0;
    EACH (list, only)
        mark_passes(&tool, *list, options.is_skipped, false);
    EACH (list, skipped)
        mark_passes(&tool, *list, options.is_skipped, true);
    if (!options.kernel_folder)
        mark_passes(&tool, "kernels", options.is_skipped, true);
    struct pending_file file = {0};
    thneed_status status = optimize_file(&tool, &options, &file);
    pending_file_close(&file);
    return tool_finish(&tool, status);
}
