#include "cli/prepare/optimize_report.h"

#include "base/number.h"

static void print_figures(FILE *out, const struct model_figures *figures, const struct model_figures *before)
{
    fprintf(out, "%10.3f ms", figures->seconds * 1e3);
    if (before)
        fprintf(out, " %7.2fx", before->seconds / figures->seconds);
    else
        fprintf(out, " %8s", "");
    fprintf(out, " %9zu %12s %12s\n", figures->launches, format_size(figures->scratch_bytes).text,
            format_size(figures->weights_bytes).text);
}

static void print_table(FILE *out, const struct optimize_outcome *outcome)
{
    fprintf(out, "%-9s %7s %12s %8s %9s %12s %12s\n", "pass", "changes", "frame", "gain", "launches",
            "scratch", "weights");
    fprintf(out, "%-16s", "original");
    print_figures(out, &outcome->before, NULL);
    for (size_t i = 0; i < PASS_COUNT; i++) {
        const struct pass_outcome *pass = &outcome->passes[i];
        fprintf(out, "%-9s %7zu", pass_name(i), pass->changes);
        if (pass->verdict)
            fprintf(out, "    %s\n", pass->verdict);
        else
            print_figures(out, &pass->after, i ? &pass[-1].after : &outcome->before);
    }
    fprintf(out, "%-16s", "result");
    print_figures(out, &outcome->after, &outcome->before);
    fprintf(out, "At most %s of scratch are live at once.\n", format_size(outcome->peak_live_bytes).text);
}

static void put_figures(struct json_writer *writer, cJSON *json, const struct model_figures *figures)
{
    PUT_NUMBER(json, "seconds", figures->seconds);
    PUT_SIZE(json, "launches", figures->launches);
    PUT_SIZE(json, "scratch_bytes", figures->scratch_bytes);
    PUT_SIZE(json, "weights_bytes", figures->weights_bytes);
}

static thneed_status print_json(struct tool *tool, const struct optimize_outcome *outcome)
{
    struct json_writer *writer = &(struct json_writer){0};
    cJSON *json = cJSON_CreateObject();
    put_figures(writer, PUT_OBJECT(json, "before"), &outcome->before);
    put_figures(writer, PUT_OBJECT(json, "after"), &outcome->after);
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
        put_figures(writer, entry, &pass->after);
    }
    return tool_print_json(tool, writer, json);
}

thneed_status print_outcome(struct tool *tool, const struct optimize_outcome *outcome)
{
    if (tool->as_json)
        return print_json(tool, outcome);
    print_table(tool->out, outcome);
    return THNEED_OK;
}
