#include "base/number.h"
#include "cli/common/subcommand.h"
#include "cli/toolbox/subcommands.h"
#include "replay/core/session.h"
#include "replay/opencl/backend.h"
#include "serialize/model/format.h"
#include "trial/binaries.h"
#include "trial/launch_hashes.h"

static const struct usage usage = {
    "Usage: thneed compile MODEL -o FILE [options]\n"
    "\n"
    "Adds a device's binaries to a model, so that it starts there without compiling. They are taken after\n"
    "the kernels have run with their real sizes, and checked by running them. FILE may be MODEL itself.\n"
    "\n"
    "  -o, --output FILE           the model to write\n"
    "  -d, --device DEVICE         a device's number (default 0), or a part of its or its platform's name\n"
    "      --strip-sources         leave out the sources: the result runs on its binaries' drivers only\n"
    "      --strip-other-binaries  leave out the binaries for other devices and drivers\n"
    "      --strip-frames          leave out the recorded frames\n"
    "      --strip                 all three, for shipping\n"
    "  -h, --help                  show this help\n"
    "\n"
    "Example: thneed compile model.thneed --strip -o shipped.thneed\n",
    "MODEL and -o FILE", 1, 1};

struct job {
    const char *input, *output, *device;
    bool strips_sources, strips_other_binaries, strips_frames;
    thneed_model *model, *written;
    struct context *context;
    thneed_session *session;
    struct pending_file file;
};

static thneed_status run_frame(struct job *job, const struct recorded_frame *frame, uint8_t **results)
{
    const thneed_model *model = job->model;
    EACH (port, model->inputs) {
        size_t index = INDEX_IN(model->inputs, port);
        job->session->inputs[index] = frame ? frame->inputs.items[index].data
                                      : port->initial.data
                                          ? port->initial.data
                                          : NEW(&job->model->arena, uint8_t, port->info.size);
    }
    EACH (port, model->outputs)
        job->session->outputs[INDEX_IN(model->outputs, port)] = results[INDEX_IN(model->outputs, port)] =
            NEW(&job->model->arena, uint8_t, port->info.size);
    return session_run_all_stages(job->session);
}

/* Runs the recorded frames, or one of zeros, in a new context. Gives a hash of the outputs, and how many are
 * not the app's. */
static thneed_status exercise(struct job *job, const thneed_model *model, uint64_t *hash, size_t *different)
{
    thneed_session_destroy(job->session);
    job->session = NULL;
    context_destroy(job->context);
    job->context = NULL;
    TRY(context_create(job->device, NULL, &job->context));
    TRY(session_create(job->context, model, SUBMIT_PLAIN, &job->session));
    uint8_t **results = NEW(&job->model->arena, uint8_t *, model->outputs.count);
    *hash = *different = 0;
    for (size_t i = 0; i < max_size(job->model->frames.count, 1); i++) {
        const struct recorded_frame *frame = job->model->frames.count ? &job->model->frames.items[i] : NULL;
        TRY(run_frame(job, frame, results));
        EACH (port, model->outputs) {
            struct bytes result = {results[INDEX_IN(model->outputs, port)], port->info.size};
            *hash = hash_bytes(*hash, result);
            *different += frame && !bytes_equal(result, frame->outputs.items[INDEX_IN(model->outputs, port)]);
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
        *APPEND(arena, result->targets) = (struct target){arena_format(arena, "%s", here->platform),
                                                          arena_format(arena, "%s", here->device),
                                                          .driver = arena_format(arena, "%s", here->driver)};
    }
    TRY(take_binaries(arena, job->context, result, target));
    TRY(require_binaries(result, target, here->device));
    EACH (program, result->programs) {
        if (job->strips_sources)
            program->units.count = 0;
        if (job->strips_other_binaries) {
            struct binary own = {0, program_find_binary(program, target)->code};
            program->binaries = (__typeof__(program->binaries)){0};
            *APPEND(arena, program->binaries) = own;
        }
    }
    if (job->strips_other_binaries)
        result->targets = (__typeof__(result->targets)){.items = &result->targets.items[target], .count = 1};
    return THNEED_OK;
}

static thneed_status compile(struct job *job)
{
    uint64_t expected, actual;
    size_t different;
    TRY(load_model(job->input, &job->model));
    TRY(exercise(job, job->model, &expected, &different));
    thneed_model result = *job->model;
    TRY(add_binaries(job, &result));
    if (job->strips_frames)
        result.frames.count = 0;
    if (result.frames.count && !result.frames.items[0].hashes.size)
        TRY(record_launch_hashes(&job->model->arena, job->context, &result));
    TRY(pending_file_open_regular(job->output, &job->file));
    TRY(model_write(&result, &job->file));
    TRY(thneed_model_load(job->file.temporary_path, &job->written));
    TRY_WITHIN(exercise(job, job->written, &actual, &different), "running the new binaries");
    TRY(pending_file_commit(&job->file));
    const struct target *here = &job->context->device.target;
    report("wrote %s (%s): %zu program%s for %s (driver %s)", job->output,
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

int run_compile(int count, char **words)
{
    struct tool tool = {0};
    struct job job = {0};
    bool strips_all = false;
    const struct flag flags[] = {{"output", 'o', .text = &job.output},
                                 {"device", 'd', .text = &job.device},
                                 {"strip-sources", .is_set = &job.strips_sources},
                                 {"strip-other-binaries", .is_set = &job.strips_other_binaries},
                                 {"strip-frames", .is_set = &job.strips_frames},
                                 {"strip", .is_set = &strips_all},
                                 {0}};
    tool_start(&tool, &usage, flags, count, words);
    if (!job.output)
        tool_fail_usage(&tool, "expected %s", usage.operands);
    if (strips_all)
        job.strips_sources = job.strips_other_binaries = job.strips_frames = true;
    job.input = tool.operands.items[0];
    thneed_status status = compile(&job);
    pending_file_close(&job.file);
    thneed_session_destroy(job.session);
    context_destroy(job.context);
    thneed_model_destroy(job.written);
    thneed_model_destroy(job.model);
    return tool_finish(&tool, status);
}
