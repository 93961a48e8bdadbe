#include "cli/optimize_report.h"

#include "base/number.h"
#include "serialize/json_writer.h"

static thneed_status finish_printing(void)
{
    return fflush(stdout) == 0 ? THNEED_OK : FAIL(THNEED_ERROR_IO, "cannot print the table");
}

static void print_figures(const struct model_figures *figures, const struct model_figures *before)
{
    printf("%10.3f ms", figures->seconds * 1e3);
    if (before)
        printf(" %7.2fx", before->seconds / figures->seconds);
    else
        printf(" %8s", "");
    printf(" %9zu %12s %12s\n", figures->launches, format_size(figures->scratch_bytes).text,
           format_size(figures->weights_bytes).text);
}

thneed_status print_outcome_table(const struct optimize_outcome *outcome)
{
    printf("%-9s %7s %12s %8s %9s %12s %12s\n", "pass", "changes", "frame", "gain", "launches", "scratch",
           "weights");
    printf("%-16s", "original");
    print_figures(&outcome->before, NULL);
    for (size_t i = 0; i < PASS_COUNT; i++) {
        const struct pass_outcome *pass = &outcome->passes[i];
        printf("%-9s %7zu", pass_name(i), pass->changes);
        if (pass->verdict)
            printf("    %s\n", pass->verdict);
        else
            print_figures(&pass->after, i ? &pass[-1].after : &outcome->before);
    }
    printf("%-16s", "result");
    print_figures(&outcome->after, &outcome->before);
    printf("At most %s of scratch are live at once.\n", format_size(outcome->peak_live_bytes).text);
    return finish_printing();
}

static void put_figures(struct json_writer *writer, cJSON *json, const struct model_figures *figures)
{
    PUT(json, "seconds", cJSON_CreateNumber(figures->seconds));
    PUT_SIZE(json, "launches", figures->launches);
    PUT_SIZE(json, "scratch_bytes", figures->scratch_bytes);
    PUT_SIZE(json, "weights_bytes", figures->weights_bytes);
}

thneed_status print_outcome_json(const struct optimize_outcome *outcome)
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
        PUT(entry, "kept", cJSON_CreateBool(!pass->verdict));
        if (pass->verdict)
            PUT_TEXT(entry, "verdict", pass->verdict);
        put_figures(writer, entry, &pass->after);
    }
    char *text = writer->out_of_memory ? NULL : cJSON_Print(json);
    cJSON_Delete(json);
    if (!text)
        return FAIL_MEMORY();
    puts(text);
    cJSON_free(text);
    return finish_printing();
}
