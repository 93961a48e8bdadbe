#include "distill/worker.h"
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

static size_t keep_values(struct draft *draft, const channel_list *channels, size_t frame, bytes_list *values)
{
    size_t size = 0;
    EACH (channel, *channels) {
        if (channel->fate > FATE_OPTIONAL)
            continue;
        *APPEND(draft->arena, *values) = channel->values[frame];
        size = channel->values[frame].data ? add_sizes(size, channel->size) : SIZE_MAX;
    }
    return size;
}

/* The first frames, so that the model can be checked on another device. */
static void keep_frames(struct draft *draft)
{
    for (size_t frame = 0, total = 0; frame < min_size(draft->frame_count, MAX_KEPT_FRAMES); frame++) {
        struct recorded_frame kept = {0};
        total = add_sizes(total, keep_values(draft, &draft->inputs, frame, &kept.inputs));
        total = add_sizes(total, keep_values(draft, &draft->outputs, frame, &kept.outputs));
        if (total == SIZE_MAX || (frame > 0 && total > KEPT_FRAMES_BUDGET))
            return;
        *APPEND(draft->arena, draft->model.frames) = kept;
    }
}

/* As replay will meet it: from the file, in a new context, from the binaries. */
static thneed_status prove_file(struct draft *draft, const char *path)
{
    thneed_model *model = NULL;
    struct context *context = NULL;
    thneed_session *session = NULL;
    struct mismatch mismatch;
    thneed_status status = thneed_model_load(path, &model);
    if (status == THNEED_OK)
        status = open_app_device(&model->targets.items[0], &context);
    if (status == THNEED_OK)
        status = session_create(context, model, model->targets.items[0].submission, &session);
    if (status == THNEED_OK)
        status = verify_frames(draft, session, &mismatch);
    if (status == THNEED_OK)
        status = mismatch.frame == NONE ? verify_second_run(draft, session) : fail_mismatch(draft, mismatch);
    thneed_session_destroy(session);
    context_destroy(context);
    thneed_model_destroy(model);
    return status;
}

/* Another process may have put its own model there since this capture began. */
static thneed_status commit_under_free_name(const struct distill_options *options, struct draft *draft,
                                            struct pending_file *file)
{
    int folder =
        open(dirname(arena_format(draft->arena, "%s", file->path)), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0)
        flock(folder, LOCK_EX);
    bool was_written = options->output_stamp && access(file->path, F_OK) == 0 &&
                       strcmp(output_stamp(file->path).text, options->output_stamp) != 0;
    if (was_written || options->name_is_taken) {
        const char *name = strrchr(file->path, '/'), *dot = strrchr(name ? name : file->path, '.');
        int stem = (int)(dot ? (size_t)(dot - file->path) : strlen(file->path));
        char *other = arena_format(draft->arena, "%.*s.%ld%s", stem, file->path, options->app_process,
                                   file->path + stem);
        draft_note(draft, "%s is another process's, so this model has a name of its own", file->path);
        free(file->path);
        file->path = strdup(other);
    }
    thneed_status status = file->path ? pending_file_commit(file) : FAIL_MEMORY();
    if (folder >= 0)
        close(folder);
    return status;
}

static thneed_status write_and_prove(const struct worker *worker, struct draft *draft,
                                     struct pending_file *file)
{
    TRY(pending_file_open_regular(worker->options->output, file));

    TRY(model_write(&draft->model, file));
    return prove_file(draft, file->temporary_path);
}

thneed_status publish(const struct worker *worker, struct draft *draft)
{
    struct pending_file file = {0};
    keep_frames(draft);
    TRY(record_launch_hashes(draft->arena, draft->context, &draft->model));
    size_t warnings = draft->model.warnings.count;
    thneed_status status = write_and_prove(worker, draft, &file);
    if (status == THNEED_OK && draft->model.warnings.count > warnings) {
        pending_file_close(&file); /* what the proof found belongs in the file */
        status = write_and_prove(worker, draft, &file);
    }
    if (status == THNEED_OK)
        status = commit_under_free_name(worker->options, draft, &file);
    if (status == THNEED_OK) {
        struct distill_outcome *outcome = &worker->board->outcome;
        snprintf(outcome->path, sizeof outcome->path, "%s", file.path);
        outcome->written = true;
        outcome->needs_journal = draft->frame_count == 1;
        print_summary(draft, file.path);
    }
    pending_file_close(&file);
    return status;
}
