#include "distill/job.h"
#include "replay/opencl/backend.h"
#include "serialize/journal/output_stamp.h"
#include "serialize/model/format.h"
#include "trial/launch_hashes.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* With their hashes. */
static thneed_status add_frames(struct arena *arena, const struct job *job, struct context *context,
                                struct assembly *assembly, double frame_seconds, struct notes *notes)
{
    if (job->options->keeps_inputs) {
        TRY(keep_frames(arena, context, assembly, false));
    } else if (risk_begin(job, RISK_GENERATED_INPUTS, &assembly->model, frame_seconds)) {
        TRY(risk_end(job, keep_frames(arena, context, assembly, true)));
    } else {
        add_remark(notes,
                   "the kernels do not bear generated inputs, so the model has no frames to be verified "
                   "with. THNEED_KEEP_INPUTS=1 keeps the app's");
    }
    return record_launch_hashes(arena, context, &assembly->model);
}

static enum state_origin find_state_origin(const thneed_model *model, const struct notes *notes)
{
    bool is_from_data = notes->found & (1U << DIFFERENCE_FIRST_INPUT | 1U << DIFFERENCE_FIRST_FRAMES |
                                        1U << DIFFERENCE_FEW_FRAMES);
    EACH (input, model->inputs)
        is_from_data |= input->info.fed_back && !bytes_all_equal(input->initial, 0);
    return is_from_data ? STATE_FROM_DATA : STATE_FROM_SETUP;
}

/* As replay will meet it: from the file, in a new context, from the binaries. Updates the verification. */
static thneed_status prove_file(struct arena *arena, struct subject subject, const char *path,
                                struct notes *notes, struct verification *verification)
{
    thneed_model *model = NULL;
    struct context *context = NULL;
    struct verification earlier = *verification;
    thneed_status status = thneed_model_load(path, &model);
    if (status == THNEED_OK)
        status = open_app_device(&model->targets.items[0], &context);
    if (status == THNEED_OK)
        status = session_create(context, model, model->targets.items[0].submission, &subject.session);
    if (status == THNEED_OK)
        status = verify_frames(arena, subject, &earlier, notes, verification);
    if (status == THNEED_OK)
        status = verification->mismatch.frame == NONE ? verify_second_run(arena, subject, verification)
                                                      : fail_mismatch(verification);
    thneed_session_destroy(subject.session);
    context_destroy(context);
    thneed_model_destroy(model);
    return status;
}

static thneed_status write_model(thneed_model model, const struct notes *notes, const char *path,
                                 struct pending_file *file)
{
    word_list differences = list_differences(notes, notes->found);
    model.warnings.items = differences.items;
    model.warnings.count = differences.count;
    model.state_origin = find_state_origin(&model, notes);
    TRY(pending_file_open_regular(path, file));
    return model_write(&model, file);
}

/* Another process may have put its own model there since this capture began. */
static thneed_status commit_under_free_name(struct arena *arena, const struct distill_options *options,
                                            struct pending_file *file, struct notes *notes)
{
    int folder = open(dirname(arena_format(arena, "%s", file->path)), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0)
        flock(folder, LOCK_EX);
    bool was_written = options->output_stamp && access(file->path, F_OK) == 0 &&
                       strcmp(output_stamp(file->path).text, options->output_stamp) != 0;
    if (was_written || options->name_is_taken) {
        const char *name = strrchr(file->path, '/'), *dot = strrchr(name ? name : file->path, '.');
        int stem = (int)(dot ? (size_t)(dot - file->path) : strlen(file->path));
        char *other =
            arena_format(arena, "%.*s.%ld%s", stem, file->path, options->app_process, file->path + stem);
        add_remark(notes, "%s is another process's, so this model has a name of its own", file->path);
        free(file->path);
        file->path = strdup(other);
    }
    thneed_status status = file->path ? pending_file_commit(file) : FAIL_MEMORY();
    if (folder >= 0)
        close(folder);
    return status;
}

static void keep_step_samples(struct arena *arena, const struct assembly *assembly, const char *model_path,
                              struct notes *notes)
{
    const char *path = arena_format(arena, "%s" STEP_SAMPLES_SUFFIX, model_path);
    step_sample_list samples =
        assembly->model.stage_count > 1 ? sample_host_steps(arena, assembly) : (step_sample_list){0};
    if (!samples.count)
        return;
    if (step_samples_write(arena, &assembly->model, samples, path) == THNEED_OK)
        add_remark(notes,
                   "%s holds the app's data around the host steps, for replay to check a step with. The "
                   "model runs without it",
                   path);
    else
        add_remark(notes, "warning: replay cannot check a host step: %s", thneed_last_error());
}

thneed_status publish(struct arena *arena, const struct job *job, struct context *context,
                      struct assembly assembly, struct verification verification, struct notes *notes,
                      struct refusal *refusal)
{
    const struct frames *frames = verification.candidates.layout->frames;
    TRY(add_frames(arena, job, context, &assembly, verification.frame_seconds, notes));
    struct subject subject = {&assembly, .setup_context = context};
    struct pending_file file = {0};
    thneed_status status;
    difference_set written;
    /* A difference that the proof adds belongs in the file, which is then written once more. */
    do {
        pending_file_close(&file);
        written = notes->found;
        status = write_model(assembly.model, notes, job->options->output, &file);
        if (status == THNEED_OK)
            status = prove_file(arena, subject, file.temporary_path, notes, &verification);
        if (status == THNEED_OK)
            status = refuse_differences(job, frames, notes, refusal);
    } while (written != notes->found && status == THNEED_OK);
    if (status == THNEED_OK)
        status = commit_under_free_name(arena, job->options, &file, notes);
    if (status == THNEED_OK) {
        struct distill_outcome *outcome = &job->state->outcome;
        snprintf(outcome->path, sizeof outcome->path, "%s", file.path);
        keep_step_samples(arena, &assembly, file.path, notes);
        outcome->written = true;
        outcome->sizes_vary = frames->trace->sizes_vary;
        outcome->has_step_samples = assembly.model.stage_count > 1;
        outcome->needs_journal = frames->count == 1;
        print_summary(arena, file.path, &assembly, &verification, notes);
    }
    pending_file_close(&file);
    return status;
}
