#include "analysis/launches/launches.h"
#include "base/clock.h"
#include "graph/edit.h"
#include "kernel/options.h"
#include "trial/child.h"
#include "trial/feed.h"
#include "trial/launch_hashes.h"
#include "trial/stepping.h"

#include <math.h>
#include <string.h>

enum { TIMED_FRAMES = 3 };
static const double MIN_TIMEOUT = 15, TIMING_SECONDS = 0.3;

/* Keeps the least time of each command. */
static thneed_status time_command(thneed_session *session, size_t command, void *data)
{
    double *least = data;
    double start = clock_seconds();
    TRY(session_enqueue_command(session, command));
    TRY(session_wait(session));
    double seconds = clock_seconds() - start;
    least[command] = least[command] > 0 ? fmin(least[command], seconds) : seconds;
    return THNEED_OK;
}

static bool begins_with(const uint8_t *at, const uint8_t *end, const char *text)
{
    return (size_t)(end - at) >= strlen(text) && memcmp(at, text, strlen(text)) == 0;
}

/* Every binary of PoCL's names a printf_buffer and the tables of a printf_float_libc, used or not. */
static bool mentions_printing(struct bytes code)
{
    static const char name[] = "printf";
    for (const uint8_t *at = code.data, *end = at + code.size;
         (at = memmem(at, (size_t)(end - at), name, strlen(name))) != NULL;) {
        at += strlen(name);
        if (!begins_with(at, end, "_b") && !begins_with(at, end, "_float_libc.str"))
            return true;
    }
    return false;
}

/* Variables came with OpenCL C 2.0, and PoCL does not tell of them. */
static bool allows_variables(const char *options)
{
    const char *version = options ? strstr(options, "-cl-std=CL") : NULL;
    return version && version[strlen("-cl-std=CL")] != '1';
}

/* As far as it shows without reading its kernels. */
static bool may_have_side_effects(struct context *context, const struct program *program, cl_program built)
{
    size_t variables = 0;
    clGetProgramBuildInfo(built, context->device.id, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE,
                          sizeof variables, &variables, NULL);
    bool may =
        variables > 0 || allows_variables(program->options) || program_options_mention(program, "printf");
    EACH (unit, program->units)
        may |= mentions_printing(unit->code) || allows_variables(unit->options);
    EACH (binary, program->binaries)
        may |= program->units.count == 0 && mentions_printing(binary->code);
    return may;
}

static thneed_status profile_in_child(struct context *context, const void *data, FILE *reply)
{
    const thneed_model *model = data;
    struct feed feed;
    TRY(feed_open(context, model, NONE, PERTURB_NOTHING, &feed));
    for (size_t phase = 0; phase < model->phase_count; phase++)
        TRY(session_run_all_stages(feed.session));
    double *seconds = NEW(&context->arena, double, model->commands.count), start = clock_seconds();
    for (size_t frame = 0; frame < TIMED_FRAMES * model->phase_count; frame++)
        if (frame < model->phase_count || clock_seconds() - start < TIMING_SECONDS)
            TRY(walk_frame(feed.session, time_command, seconds));
    reply_put(reply, (struct bytes){(const uint8_t *)seconds, model->commands.count * sizeof *seconds});
    ENUMERATE (index, program, model->programs) {
        cl_program built;
        bool has_side_effects = context_get_program(context, model, index, &built) == THNEED_OK &&
                                may_have_side_effects(context, program, built);
        REPLY_PUT(reply, has_side_effects);
    }
    return THNEED_OK;
}

thneed_status first_run(struct arena *arena, const char *device, const thneed_model *model,
                        struct testbed *testbed, struct analyzed_model *analyzed)
{
    *analyzed = (struct analyzed_model){.model = model_copy(arena, model)};
    forget_direct_transfers(&analyzed->model);
    forget_launch_hashes(arena, &analyzed->model);
    TRY(testbed_open(arena, device, &analyzed->model, testbed));
    struct bytes reply;
    double start = clock_seconds();
    TRY_WITHIN(
        child_run(testbed->device.choice, LONGEST_TIMEOUT, profile_in_child, &analyzed->model, arena, &reply),
        "running the model");
    const double *seconds = (const double *)reply_take(&reply).data;
    bool *has_side_effects = NEW(arena, bool, model->programs.count);
    for (size_t i = 0; i < model->programs.count; i++)
        REPLY_TAKE(&reply, has_side_effects[i]);
    EACH (command, model->commands) {
        struct effect *effect = APPEND(arena, analyzed->effects);
        *effect = effect_from_arguments(arena, model, command);
        effect->is_pinned = command->operation == OP_LAUNCH && has_side_effects[command->launch.program];
        effect->seconds = seconds[INDEX_IN(model->commands, command)];
        testbed->frame_seconds += seconds_per_frame(analyzed, INDEX_IN(model->commands, command));
    }
    testbed->timeout = MIN_TIMEOUT + 2 * (clock_seconds() - start) + 30 * testbed->frame_seconds;
    return THNEED_OK;
}
