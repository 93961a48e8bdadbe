#include "tools/loading.h"

#include "replay/cpu/backend.h"

#include "trial/feed.h"

thneed_status load_model(const char *path, thneed_model **model)
{
    TRY(thneed_model_load(path, model));
    (*model)->arena.exhausted = exit_out_of_memory;
    return THNEED_OK;
}

void repeat_warnings(const thneed_model *model)
{
    EACH (warning, model->warnings)
        report("warning from the model: %s", *warning);
}

thneed_status check_loops(const thneed_model *model, const char *path, bool closes_loops)
{
    bool has_loop = false;
    EACH (port, model->inputs)
        has_loop |= port->info.fed_back;
    if (closes_loops && !has_loop)
        return FAIL(THNEED_ERROR_USAGE, "%s has no loop to close: no output of it was fed back", path);
    return THNEED_OK;
}

thneed_status check_has_no_host_step(const thneed_model *model, const char *path)
{
    if (model->stage_count > 1)
        return FAIL(
            THNEED_ERROR_UNSUPPORTED,
            "%s cannot run as a whole: it has a %s, where the app's CPU code computed. Supply that step with "
            "replay --step, or through the library",
            path, thneed_model_host_step(model, 1));
    return THNEED_OK;
}

thneed_status analyze_with_notes(struct arena *arena, const thneed_model *model, const char *device,
                                 struct analysis *analysis)
{
    TRY(require_app_weights(model));
    /* Tracers run on OpenCL. */
    TRY(analyze_model(arena, model, is_native_device(device) ? NULL : device, analysis));
    size_t count = analysis->observed_count;
    if (count)
        report("%zu launch%s could not be traced, so what %s was found by watching a few frames. Tracing "
               "needs clang 19, and source that it can read",
               count, count == 1 ? "" : "es", count == 1 ? "it writes" : "they write");
    if (count && analysis->saw_changes_only)
        report("warning: the model fails with other bytes in its buffers, so a tensor lacks the elements "
               "that were not seen to change");
    return THNEED_OK;
}

thneed_status open_session(const thneed_model *model, thneed_session_options options,
                           thneed_session **session)
{
    options.struct_size = sizeof options;
    options.log = report_log;
    TRY(thneed_session_create(model, &options, session));
    (*session)->selection = ALL_ENTRIES;
    return session_keep_outputs(*session);
}

thneed_status require_app_weights(const thneed_model *model)
{
    if (model_is_machine_code_alone(model))
        return FAIL(THNEED_ERROR_UNSUPPORTED,
                    "the model is stripped to its machine code, which has the weights in another form. Use "
                    "the one that it was compiled from");
    return THNEED_OK;
}
