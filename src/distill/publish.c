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

enum { MAX_KEPT_FRAMES = 3, KEPT_FRAMES_BUDGET = 4 << 20 };

/* Gives their size, or SIZE_MAX if one is missing. */
static size_t keep_values(struct arena *arena, const candidate_list *candidates,
                          const struct port_decision *decisions, size_t frame, bytes_list *values)
{
    size_t size = 0;
    EACH (candidate, *candidates) {
        if (!has_own_port(&decisions[INDEX_IN(*candidates, candidate)]))
            continue;
        *APPEND(arena, *values) = candidate->values[frame];
        size = candidate->values[frame].data ? add_sizes(size, candidate->size) : SIZE_MAX;
    }
    return size;
}

/* The first frames, so that the model can be checked on another device. */
static void keep_frames(struct arena *arena, const struct port_plan *plan, thneed_model *model)
{
    const struct candidates *candidates = plan->candidates;
    size_t count = min_size(candidates->layout->frames->count, MAX_KEPT_FRAMES);
    for (size_t frame = 0, total = 0; frame < count; frame++) {
        struct recorded_frame kept = {0};
        total = add_sizes(total, keep_values(arena, &candidates->inputs, plan->inputs, frame, &kept.inputs));
        total =
            add_sizes(total, keep_values(arena, &candidates->outputs, plan->outputs, frame, &kept.outputs));
        if (total == SIZE_MAX || (frame > 0 && total > KEPT_FRAMES_BUDGET))
            return;
        *APPEND(arena, model->frames) = kept;
    }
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
    model.warnings.items = notes->warnings.items;
    model.warnings.count = notes->warnings.count;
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

thneed_status publish(struct arena *arena, const struct job *job, struct context *context,
                      struct assembly assembly, struct verification verification, struct notes *notes)
{
    keep_frames(arena, &assembly.plan, &assembly.model);
    TRY(record_launch_hashes(arena, context, &assembly.model));
    struct subject subject = {&assembly, .setup_context = context};
    struct pending_file file = {0};
    thneed_status status = THNEED_OK;
    /* A warning that the proof adds belongs in the file, which is then written once more. */
    for (size_t round = 0, written = 0;
         round == 0 || (round == 1 && written != notes->warnings.count && status == THNEED_OK); round++) {
        pending_file_close(&file);
        written = notes->warnings.count;
        status = write_model(assembly.model, notes, job->options->output, &file);
        if (status == THNEED_OK)
            status = prove_file(arena, subject, file.temporary_path, notes, &verification);
    }
    if (status == THNEED_OK)
        status = commit_under_free_name(arena, job->options, &file, notes);
    if (status == THNEED_OK) {
        struct distill_outcome *outcome = &job->state->outcome;
        snprintf(outcome->path, sizeof outcome->path, "%s", file.path);
        outcome->written = true;
        outcome->needs_journal = verification.candidates.layout->frames->count == 1;
        print_summary(arena, file.path, &assembly, verification.is_deterministic, notes);
    }
    pending_file_close(&file);
    return status;
}
