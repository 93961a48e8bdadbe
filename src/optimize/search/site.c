#include "optimize/search/site.h"

#include "analysis/survey/readings.h"
#include "kernel/ir/options.h"
#include "optimize/runs/check.h"
#include "replay/core/memory.h"
#include "replay/core/run.h"
#include "trial/walk.h"

enum { RANDOM_RESULT_BYTES = 64 << 10, MAX_RANDOM_ROUNDS = 256 };
static const size_t MAX_SNAPSHOT_BYTES = (size_t)1 << 30;

struct snapshot_job {
    const struct optimizer *optimizer;
    const thneed_model *model;
    site_list sites;
    size_t *site_at; /* for each command, one more than the index of the site that begins there */
    FILE *reply;
    uint8_t *room;
    size_t snapshot, frame;
};

static thneed_status snapshot_before(thneed_session *session, size_t command, void *data)
{
    const struct snapshot_job *job = data;
    size_t phase = job->model->commands.items[command].phase, index = job->site_at[command] - 1;
    if (index != NONE && (phase || session->frame % job->model->phase_count == 0)) {
        size_t header[] = {index, job->snapshot, job->frame};
        REPLY_PUT(job->reply, header);
        EACH (allocation, job->sites.items[index].allocations) {
            TRY(session_read_allocation(session, *allocation, job->room));
            reply_put(job->reply, (struct bytes){job->room, job->model->allocations.items[*allocation].size});
        }
    }
    return session_enqueue_command(session, command);
}

static thneed_status run_for_snapshots(struct context *context, const void *data, FILE *reply)
{
    struct snapshot_job job = *(const struct snapshot_job *)data;
    size_t largest = 0;
    EACH (allocation, job.model->allocations)
        largest = max_size(largest, allocation->size);
    job.room = NEW(&context->arena, uint8_t, largest);
    job.reply = reply;
    struct feed feed;
    TRY(feed_open(context, job.model, NONE, job.optimizer->reference->perturbation, &feed));
    for (job.snapshot = 0; job.snapshot < SNAPSHOT_COUNT; job.snapshot++) {
        job.frame =
            job.snapshot ? 4 * job.model->frames.count + 1 : 0; /* drawn afresh, at the recorded scale */
        feed_set_frame(&feed, job.frame);
        for (size_t phase = 0; phase < job.model->phase_count; phase++)
            TRY(walk_frame(feed.session, snapshot_before, &job));
    }
    return THNEED_OK;
}

size_t place_in(index_list *list, struct arena *arena, size_t item)
{
    EACH (other, *list)
        if (*other == item)
            return INDEX_IN(*list, other);
    *APPEND(arena, *list) = item;
    return list->count - 1;
}

/* Gives their size. */
static size_t find_allocations(struct arena *arena, const thneed_model *model, const bool *is_constant,
                               struct site *site)
{
    size_t size = 0;
    for (size_t i = 0; i < site->runs.items[0].count; i++) {
        const struct command *command = &model->commands.items[site->runs.items[0].first + i];
        for (size_t cursor = 0, view; (view = command_next_view(command, &cursor)) != NONE;)
            if (!is_constant[model->views.items[view].allocation])
                place_in(&site->allocations, arena, model->views.items[view].allocation);
    }
    EACH (allocation, site->allocations)
        size += model->allocations.items[*allocation].size;
    return size;
}

/* A small launch, or one whose results are mostly clamped, may round otherwise and not show it in two frames.
 */
static void plan_random_rounds(struct optimizer *optimizer, const struct version *version,
                               struct arena *arena, struct site *site)
{
    const thneed_model *model = &version->model;
    struct run run = site->runs.items[0];
    size_t written = 1;
    site->holds_floats = memset(NEW(arena, bool, site->allocations.count), true, site->allocations.count);
    for (size_t i = run.first; i < run.first + run.count; i++) {
        const struct launch *launch = &model->commands.items[i].launch;
        if (!version->effects.items[i].is_traced ||
            !relaxes_arithmetic(program_source_options(&model->programs.items[launch->program])))
            return;
        const struct kernel *kernel = read_kernel(optimizer, model, launch);
        if (!kernel)
            return;
        EACH (argument, launch->arguments) {
            const char *element = kernel->parameters.items[INDEX_IN(launch->arguments, argument)].element;
            EACH (allocation, site->allocations)
                if (argument->kind == ARGUMENT_VIEW &&
                    model->views.items[argument->view].allocation == *allocation)
                    site->holds_floats[INDEX_IN(site->allocations, allocation)] &=
                        element && strcmp(element, "float") == 0;
        }
        EACH (footprint, version->effects.items[i].footprints)
            written += spans_size(footprint->writes);
    }
    site->random_rounds = min_size(1 + RANDOM_RESULT_BYTES / written, MAX_RANDOM_ROUNDS);
}

thneed_status take_snapshots(struct optimizer *optimizer, const struct version *version,
                             const bool *is_constant, struct arena *arena, site_list *sites)
{
    const thneed_model *model = &version->model;
    struct snapshot_job job = {optimizer, model, *sites,
                               .site_at = NEW(arena, size_t, model->commands.count)};
    size_t count = 0;
    for (size_t size = 0; count < sites->count && size < MAX_SNAPSHOT_BYTES; count++) {
        size += SNAPSHOT_COUNT * find_allocations(arena, model, is_constant, &sites->items[count]);
        plan_random_rounds(optimizer, version, arena, &sites->items[count]);
        job.site_at[sites->items[count].runs.items[0].first] = count + 1;
    }
    sites->count = count;
    struct bytes reply;
    double seconds =
        patience_for(optimizer, model) + 8 * optimizer->frame_seconds * (double)model->phase_count;
    TRY(child_run(optimizer->device, seconds, run_for_snapshots, &job, arena, &reply));
    for (size_t header[3]; REPLY_TAKE(&reply, header);) {
        struct site *site = &sites->items[header[0]];
        site->frames[header[1]] = header[2];
        site->snapshots[header[1]] = NEW(arena, struct bytes, site->allocations.count);
        for (size_t i = 0; i < site->allocations.count; i++)
            site->snapshots[header[1]][i] = reply_take(&reply);
    }
    return THNEED_OK;
}
