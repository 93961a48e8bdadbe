#include "optimize/search/site.h"

#include "optimize/runs/check.h"
#include "optimize/runs/race.h"

static const size_t MAX_SNAPSHOT_BYTES = (size_t)1 << 30;
static const double RACE_SECONDS = 0.12;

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
    if (index != NONE && (phase || session->memory.frame % job->model->phase_count == 0)) {
        size_t header[] = {index, job->snapshot, job->frame};
        REPLY_PUT(job->reply, header);
        EACH (allocation, job->sites.items[index].allocations) {
            TRY(session_read_object(session, *allocation, memory_allocation(&session->memory, *allocation),
                                    job->room));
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

static size_t place_in(index_list *list, struct arena *arena, size_t item)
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

thneed_status take_snapshots(struct optimizer *optimizer, const struct version *version,
                             const bool *is_constant, struct arena *arena, site_list *sites)
{
    const thneed_model *model = &version->model;
    struct snapshot_job job = {optimizer, model, *sites,
                               .site_at = NEW(arena, size_t, model->commands.count)};
    size_t count = 0;
    for (size_t size = 0; count < sites->count && size < MAX_SNAPSHOT_BYTES; count++) {
        size += SNAPSHOT_COUNT * find_allocations(arena, model, is_constant, &sites->items[count]);
        job.site_at[sites->items[count].runs.items[0].first] = count + 1;
    }
    sites->count = count;
    struct bytes reply;
    double seconds =
        patience_for(optimizer, model) + 8 * optimizer->frame_seconds * (double)model->phase_count;
    TRY(isolate(optimizer->device, seconds, run_for_snapshots, &job, arena, &reply));
    for (size_t header[3]; REPLY_TAKE(&reply, header);) {
        struct site *site = &sites->items[header[0]];
        site->frames[header[1]] = header[2];
        site->snapshots[header[1]] = NEW(arena, struct bytes, site->allocations.count);
        for (size_t i = 0; i < site->allocations.count; i++)
            site->snapshots[header[1]][i] = reply_take(&reply);
    }
    return THNEED_OK;
}

/* A model of its own for a trial's launches. Its first allocations are the site's. */
struct stage {
    const struct site *site;
    thneed_model model;
    index_list allocations, views; /* as the whole model numbers them */
    struct run contestants[2];
    struct feed feed;
};

static void add_contestant(struct arena *arena, struct stage *stage, size_t place,
                           const struct launch *launch)
{
    struct command *command = APPEND(arena, stage->model.commands);
    *command = (struct command){OP_LAUNCH, .launch = *launch};
    DETACH(arena, command->launch.arguments);
    EACH (argument, command->launch.arguments)
        if (argument->kind == ARGUMENT_VIEW)
            argument->view = place_in(&stage->views, arena, argument->view);
    stage->contestants[place].count++;
    stage->contestants[place].first = stage->model.commands.count - stage->contestants[place].count;
}

static thneed_status open_stage(struct context *context, const struct trial *trial,
                                const struct launch *rival, struct stage *stage)
{
    struct arena *arena = &context->arena;
    const thneed_model *whole = trial->model;
    *stage = (struct stage){trial->site, .allocations = trial->site->allocations};
    stage->model = (thneed_model){.file = whole->file,
                                  .targets = whole->targets,
                                  .programs = whole->programs,
                                  .inputs = whole->inputs,
                                  .frames = whole->frames,
                                  .stage_count = 1,
                                  .phase_count = 1};
    struct run run = trial->site->runs.items[0];
    for (size_t i = 0; i < (rival ? 1 : run.count); i++)
        add_contestant(arena, stage, 0, rival ? rival : &whole->commands.items[run.first + i].launch);
    add_contestant(arena, stage, 1, trial->candidate);
    EACH (index, stage->views) {
        struct view *view = APPEND(arena, stage->model.views);
        *view = whole->views.items[*index];
        view->allocation = place_in(&stage->allocations, arena, view->allocation);
    }
    EACH (index, stage->allocations)
        *APPEND(arena, stage->model.allocations) = whole->allocations.items[*index];
    return feed_open(context, &stage->model, NONE, trial->optimizer->reference->perturbation, &stage->feed);
}

static thneed_status restore(struct stage *stage, size_t snapshot)
{
    thneed_session *session = stage->feed.session;
    feed_set_frame(&stage->feed, stage->site->frames[snapshot]);
    for (size_t i = 0; i < stage->site->allocations.count; i++)
        TRY(session_write_object(session, i, memory_allocation(&session->memory, i),
                                 stage->site->snapshots[snapshot][i].data));
    return THNEED_OK;
}

static thneed_status run_contestant(void *data, size_t contestant, size_t times)
{
    struct stage *stage = data;
    struct run run = stage->contestants[contestant];
    for (size_t i = 0; i < times * run.count; i++)
        TRY(session_enqueue_command(stage->feed.session, run.first + i % run.count));
    return session_wait(stage->feed.session);
}

static thneed_status digest_results(struct arena *arena, struct stage *stage, size_t contestant,
                                    uint64_t *digest)
{
    thneed_session *session = stage->feed.session;
    for (size_t snapshot = 0; snapshot < SNAPSHOT_COUNT; snapshot++) {
        TRY(restore(stage, snapshot));
        TRY(run_contestant(stage, contestant, 1));
        for (size_t i = 0; i < stage->site->allocations.count; i++) {
            size_t size = stage->model.allocations.items[i].size;
            uint8_t *bytes = NEW(arena, uint8_t, size);
            TRY(session_read_object(session, i, memory_allocation(&session->memory, i), bytes));
            *digest = hash_bytes(*digest, (struct bytes){bytes, size});
        }
    }
    return THNEED_OK;
}

thneed_status compare_in_trial(struct context *context, const void *data, FILE *reply)
{
    struct stage stage;
    uint64_t digests[2] = {0};
    TRY(open_stage(context, data, NULL, &stage));
    for (size_t contestant = 0; contestant < 2; contestant++)
        TRY(digest_results(&context->arena, &stage, contestant, &digests[contestant]));
    bool is_same = digests[0] == digests[1];
    REPLY_PUT(reply, is_same);
    return THNEED_OK;
}

thneed_status race_in_trial(struct context *context, const void *data, FILE *reply)
{
    const struct trial *trial = data;
    struct stage stage;
    TRY(open_stage(context, trial, trial->site->best_variant == NONE ? NULL : &trial->site->best.launch,
                   &stage));
    TRY(restore(&stage, 0));
    return run_race(&context->arena, run_contestant, &stage, 2, RACE_SECONDS, reply);
}
