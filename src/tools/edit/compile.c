#include "base/number.h"
#include "serialize/model/format.h"
#include "tools/edit/edit.h"
#include "tools/loading.h"
#include "trial/binaries.h"
#include "trial/feed.h"
#include "trial/launch_hashes.h"

struct job {
    thneed_model *model;
    const struct compile_options *options;
    thneed_model *written;
    struct context *context;
    struct feed feed;
    struct pending_file file;
};

/* Runs the original's recorded frames, or one of zeros, in a new context. Gives a hash of the outputs, and
 * how many are not the app's. */
static thneed_status run_frames(struct job *job, const thneed_model *model, uint64_t *hash, size_t *different)
{
    thneed_session_destroy(job->feed.session);
    context_destroy(job->context);
    job->feed.session = NULL;
    job->context = NULL;
    TRY(context_create(job->options->device, NULL, &job->context));
    job->context->arena.exhausted = exit_out_of_memory;
    TRY(feed_open(job->context, model, NONE, PERTURB_NOTHING, &job->feed));
    const thneed_model *original = job->model;
    *hash = *different = 0;
    for (size_t frame = 0; frame < max_size(original->frames.count, 1); frame++) {
        for (size_t i = 0; i < model->inputs.count; i++)
            make_input(original, PERTURB_NOTHING, i, frame, job->feed.inputs[i]);
        TRY(session_run_all_stages(job->feed.session));
        for (size_t i = 0; i < model->outputs.count; i++) {
            struct bytes result = session_output(job->feed.session, i);
            *hash = hash_bytes(*hash, result);
            *different += original->frames.count &&
                          !bytes_equal(result, original->frames.items[frame].outputs.items[i]);
        }
    }
    return THNEED_OK;
}

static thneed_status add_binaries(struct job *job, thneed_model *result)
{
    struct arena *arena = &job->model->arena;
    const struct target *here = &job->context->device.target;
    size_t target = device_find_target(&job->context->device, result);
    DETACH(arena, result->targets);
    DETACH(arena, result->programs);
    if (target == NONE) {
        target = result->targets.count;
        *APPEND(arena, result->targets) = (struct target){
            arena_format(arena, "%s", here->platform), arena_format(arena, "%s", here->device),
            arena_format(arena, "%s", here->driver), .version = arena_format(arena, "%s", here->version)};
    }
    TRY(take_binaries(arena, job->context, result, target));
    TRY(require_binaries(result, target, here->device));
    EACH (program, result->programs) {
        if (job->options->strips_sources)
            program->units.count = 0;
        if (job->options->strips_other_binaries) {
            struct binary own = {0, program_find_binary(program, target)->code};
            program->binaries = (__typeof__(program->binaries)){0};
            *APPEND(arena, program->binaries) = own;
        }
    }
    if (job->options->strips_other_binaries)
        result->targets = (__typeof__(result->targets)){.items = &result->targets.items[target], .count = 1};
    return THNEED_OK;
}

static thneed_status compile(struct job *job)
{
    uint64_t expected, actual;
    size_t different;
    TRY(run_frames(job, job->model, &expected, &different));
    thneed_model result = *job->model;
    TRY(add_binaries(job, &result));
    if (job->options->strips_frames)
        result.frames.count = 0;
    if (result.frames.count && !result.frames.items[0].hashes.size)
        TRY(record_launch_hashes(&job->model->arena, job->context, &result));
    TRY(pending_file_open_regular(job->options->output, &job->file));
    TRY(model_write(&result, &job->file));
    TRY(thneed_model_load(job->file.temporary_path, &job->written));
    TRY_WITHIN(run_frames(job, job->written, &actual, &different), "running the new binaries");
    TRY(pending_file_commit(&job->file));
    const struct target *here = &job->context->device.target;
    report("wrote %s (%s): %zu program%s for %s (driver %s)", job->options->output,
           format_size(job->written->file.bytes.size).text, result.programs.count,
           plural(result.programs.count), here->device, here->driver);
    if (actual != expected)
        report("warning: two runs on this device gave different outputs, so the kernels are not "
               "deterministic here");
    if (different)
        report("warning: on this device %zu of %zu recorded outputs differ from the app's. Drivers may round "
               "differently",
               different, job->model->frames.count * job->model->outputs.count);
    return THNEED_OK;
}

thneed_status compile_model(thneed_model *model, const struct compile_options *options)
{
    struct job job = {model, .options = options};
    thneed_status status = compile(&job);
    pending_file_close(&job.file);
    thneed_session_destroy(job.feed.session);
    context_destroy(job.context);
    thneed_model_destroy(job.written);
    return status;
}
