#include "base/messages.h"
#include "tools/report/report.h"

static void add_note(struct arena *arena, struct report_subject *subject, const char *lack,
                     const char *reason)
{
    *APPEND(arena, subject->notes) = arena_format(arena, "%s: %s", lack, reason);
    report("%s", LAST(subject->notes));
}

/* A device that the user has named must work. Otherwise a page without times is better than none, also
 * where the device's memory is too small. */
static bool is_fatal(const struct timing_request *request, thneed_status status)
{
    return request->inputs->has_failed || request->device ||
           (status == THNEED_ERROR_MEMORY && host_memory_ran_out);
}

thneed_status report_study(struct arena *arena, const thneed_model *model,
                           const struct timing_request *request, struct report_subject *subject)
{
    struct analysis *analysis = NEW(arena, struct analysis, 1);
    struct timeline *timeline = NEW(arena, struct timeline, 1);
    subject->analysis = analysis;
    thneed_status status = request ? analyze_model(arena, model, request->device, analysis) : THNEED_OK;
    bool is_analyzed = request && status == THNEED_OK;
    if (is_analyzed)
        status = timeline_measure(arena, model, request, timeline);
    if (status != THNEED_OK && is_fatal(request, status))
        return status;
    if (!is_analyzed) {
        add_note(arena, subject,
                 "the report has no times, and its dataflow is estimated from the launches' arguments",
                 request ? thneed_last_error() : "--no-run was given");
        progress_show_step("reading the kernels", 0, 0);
        analyze_arguments(arena, model, analysis);
    } else if (status != THNEED_OK) {
        add_note(arena, subject, "the report has no times", thneed_last_error());
    } else {
        subject->timeline = timeline;
    }
    return THNEED_OK;
}
