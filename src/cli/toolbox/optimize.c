#include "optimize/optimize.h"
#include "base/clock.h"
#include "cli/toolbox/tool.h"

#include <string.h>

static struct optimize_options options = {.budget = 120};
static word_list only, skipped;

static void print_figures(const char *start, const struct model_figures *figures,
                          const struct model_figures *before)
{
    print_line("%-16s%10.3f ms %8s %9zu %12s %12s", start, figures->seconds * 1e3,
               before ? TEXT("%.2fx", before->seconds / figures->seconds) : "", figures->launches,
               SIZE(figures->scratch_bytes), SIZE(figures->weights_bytes));
}

static void print_table(const struct optimize_outcome *outcome)
{
    print_line("%-9s %7s %12s %8s %9s %12s %12s", "pass", "changes", "frame", "gain", "launches", "scratch",
               "weights");
    print_figures("original", &outcome->before, NULL);
    for (size_t i = 0; i < PASS_COUNT; i++) {
        const struct pass_outcome *pass = &outcome->passes[i];
        const char *start = TEXT("%-9s %7zu", pass_name(i), pass->changes);
        if (pass->verdict)
            print_line("%s    %s", start, pass->verdict);
        else
            print_figures(start, &pass->after, i ? &pass[-1].after : &outcome->before);
    }
    print_figures("result", &outcome->after, &outcome->before);
    print_line("At most %s of scratch are live at once.", SIZE(outcome->peak_live_bytes));
}

static void put_figures(cJSON *json, const struct model_figures *figures)
{
    PUT_NUMBER(json, "seconds", figures->seconds);
    PUT_SIZE(json, "launches", figures->launches);
    PUT_SIZE(json, "scratch_bytes", figures->scratch_bytes);
    PUT_SIZE(json, "weights_bytes", figures->weights_bytes);
}

static void put_outcome(const struct optimize_outcome *outcome)
{
    cJSON *json = json_results();
    put_figures(PUT_OBJECT(json, "before"), &outcome->before);
    put_figures(PUT_OBJECT(json, "after"), &outcome->after);
    PUT_SIZE(json, "peak_live_bytes", outcome->peak_live_bytes);
    PUT_SIZE(json, "checked_frames", outcome->checked_frames);
    cJSON *passes = PUT_ARRAY(json, "passes");
    for (size_t i = 0; i < PASS_COUNT; i++) {
        const struct pass_outcome *pass = &outcome->passes[i];
        cJSON *entry = PUT_OBJECT(passes, NULL);
        PUT_TEXT(entry, "name", pass_name(i));
        PUT_SIZE(entry, "changes", pass->changes);
        PUT_FLAG(entry, "kept", !pass->verdict);
        if (pass->verdict)
            PUT_TEXT(entry, "verdict", pass->verdict);
        put_figures(entry, &pass->after);
    }
}

static void mark_passes(const char *text, bool is_skipped)
{
    char *list = TEXT("%s", text);
    for (const char *name; (name = strsep(&list, ",")) != NULL;) {
        size_t pass = 0;
        while (pass < PASS_COUNT && strcmp(name, pass_name(pass)) != 0)
            pass++;
        if (pass == PASS_COUNT)
            fail_usage("there is no pass \"%s\"", name);
        options.is_skipped[pass] = is_skipped;
    }
}

static thneed_status optimize_file(void)
{
    if (!tool.output)
        fail_usage("expected MODEL and -o FILE");
    if (options.budget == 0)
        fail_usage("--budget is 0, expected a number of seconds above 0");
    options.output = tool.output;
    memset(options.is_skipped, only.count > 0, sizeof options.is_skipped);
    EACH (list, only)
        mark_passes(*list, false);
    EACH (list, skipped)
        mark_passes(*list, true);
    if (!options.kernel_folder)
        mark_passes("kernels", true);
    double started = clock_seconds();
    TRY(tool_load_model());
    /* A path that cannot be written shows now, and an interruption leaves nothing behind. */
    TRY(pending_file_open_regular(tool.output, &tool.file));
    pending_file_close(&tool.file);
    struct optimize_outcome outcome = {0};
    TRY(optimize(tool.model, &options, &tool.file, &outcome));
    TRY(pending_file_commit(&tool.file));
    report("wrote %s in %.0f s, with the original's results on %zu frames%s", tool.output,
           clock_seconds() - started, outcome.checked_frames,
           options.tolerance > 0 ? ", within the tolerance" : "");
    (tool.as_json ? put_outcome : print_table)(&outcome);
    return THNEED_OK;
}

const struct subcommand optimize_command = {
    "optimize",
    "make a model faster and smaller, with the same results",
    optimize_file,
    PRINTS_RESULTS,
    {"MODEL -o FILE [options]",
     "Makes a model faster and smaller on this device, with the same output bytes. FILE may be MODEL itself.",
     FLAGS(
         {"-o, --output FILE", "the model to write", .text = &tool.output},
         {DEVICE_OPTION, .text = &options.device},
         {"--budget SECONDS", "about how long to take (default 120)", .number = &options.budget},
         {"--tolerance X", "let floating-point outputs differ by X times their size, or by X below 1",
          .number = &options.tolerance},
         {"--kernels FOLDER", "try each NAME.cl there in place of the kernel NAME",
          .text = &options.kernel_folder},
         {"--only PASSES",
          "run only these, separated by commas: kernels, tile, dead, fold, merge, fuse, widen, bake, local, "
          "memory, submit",
          .texts = &only},
         {"--skip PASSES", "run all but these", .texts = &skipped},
         {"--ignore-timing", "keep the first change with the right results, faster or not",
          .is_set = &options.ignores_timing},
         {"-v, --verbose", "say what became of each candidate", .is_set = &options.is_verbose},
         {JSON_FLAG("the table")}),
     "model.thneed -o fast.thneed", "MODEL and -o FILE", 1, .max_operands = 1}};
