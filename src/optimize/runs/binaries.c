/* Binaries are taken after the kernels have run with their real sizes, so that the model starts at once. */
#include "optimize/optimizer.h"
#include "runs/feed.h"

struct job {
    const thneed_model *model;
    index_list programs;
    struct child child;
};

static thneed_status take_in_child(struct context *context, const void *data, FILE *reply)
{
    const struct job *job = data;
    struct feed feed;
    TRY(feed_open(context, job->model, NONE, PERTURB_NOTHING, &feed));
    for (size_t phase = 0; phase < job->model->phase_count; phase++)
        TRY(session_run_all_stages(feed.session));
    EACH (index, job->programs) {
        cl_program program;
        struct bytes binary;
        TRY(context_get_program(context, job->model, *index, &program));
        TRY(program_get_binary(program, &context->arena, &binary));
        reply_put(reply, binary);
    }
    return THNEED_OK;
}

thneed_status take_binaries(struct optimizer *optimizer, thneed_model *model)
{
    /* A driver may compile once more for a binary, so the programs are shared out. */
    size_t workers = optimizer->is_cpu ? optimizer->processors : 1, missing = 0;
    struct job *jobs = NEW(optimizer->arena, struct job, workers);
    EACH (program, model->programs)
        if (!program_find_binary(program, optimizer->target)) {
            struct job *job = &jobs[missing++ % workers];
            *APPEND(optimizer->arena, job->programs) = INDEX_IN(model->programs, program);
        }
    workers = min_size(workers, missing);
    for (struct job *job = jobs; job < jobs + workers; job++) {
        job->model = model;
        double seconds =
            2 * patience_for(optimizer, model) + 4 * optimizer->frame_seconds * (double)model->phase_count;
        job->child = child_start(optimizer->device, seconds, take_in_child, job);
    }
    thneed_status status = THNEED_OK;
    for (struct job *job = jobs; job < jobs + workers; job++) {
        struct bytes reply;
        thneed_status own = child_finish(&job->child, optimizer->arena, &reply);
        status = own == THNEED_OK ? status : own;
        EACH (index, job->programs) {
            struct bytes code = reply_take(&reply);
            if (code.size)
                *APPEND(optimizer->arena, model->programs.items[*index].binaries) =
                    (struct binary){optimizer->target, code};
        }
    }
    return status;
}
