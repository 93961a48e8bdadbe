#include "optimize/search/trial.h"

#include "optimize/runs/check.h"
#include "optimize/runs/race.h"
#include "replay/core/memory.h"
#include "replay/core/run.h"

#include <stdlib.h>

static const double RACE_SECONDS = 0.12;

/* A model of its own for a trial's launches. Its first allocations are the site's. */
struct rig {
    const struct site *site;
    thneed_model model;
    index_list allocations, views; /* as the whole model numbers them */
    struct run contestants[2];
    struct feed feed;
    void *room; /* for the largest of the site's allocations */
};

static void add_contestant(struct arena *arena, struct rig *rig, size_t place, const struct launch *launch)
{
    struct command *command = APPEND(arena, rig->model.commands);
    *command = (struct command){OP_LAUNCH, .launch = *launch};
    DETACH(arena, command->launch.arguments);
    EACH (argument, command->launch.arguments)
        if (argument->kind == ARGUMENT_VIEW)
            argument->view = place_in(&rig->views, arena, argument->view);
    rig->contestants[place].count++;
    rig->contestants[place].first = rig->model.commands.count - rig->contestants[place].count;
}

static thneed_status open_rig(struct context *context, const struct trial *trial, const struct launch *rival,
                              struct rig *rig)
{
    struct arena *arena = &context->arena;
    const thneed_model *whole = trial->model;
    *rig = (struct rig){trial->site, .allocations = trial->site->allocations};
    rig->model = (thneed_model){.file = whole->file,
                                .targets = whole->targets,
                                .programs = whole->programs,
                                .inputs = whole->inputs,
                                .frames = whole->frames,
                                .stage_count = 1,
                                .phase_count = 1};
    struct run run = trial->site->runs.items[0];
    for (size_t i = 0; i < (rival ? 1 : run.count); i++)
        add_contestant(arena, rig, 0, rival ? rival : &whole->commands.items[run.first + i].launch);
    add_contestant(arena, rig, 1, trial->candidate);
    EACH (index, rig->views) {
        struct view *view = APPEND(arena, rig->model.views);
        *view = whole->views.items[*index];
        view->allocation = place_in(&rig->allocations, arena, view->allocation);
    }
    EACH (index, rig->allocations)
        *APPEND(arena, rig->model.allocations) = whole->allocations.items[*index];
    size_t largest = 0;
    EACH (index, trial->site->allocations)
        largest = max_size(largest, whole->allocations.items[*index].size);
    rig->room = NEW(arena, float, largest / sizeof(float) + 1);
    return feed_open(context, &rig->model, NONE, trial->optimizer->reference->perturbation, &rig->feed);
}

/* Of either sign, and in every other round large enough to pass thresholds. */
static const void *random_floats(struct rig *rig, size_t allocation, size_t round)
{
    unsigned short seed[3] = {(unsigned short)round, (unsigned short)allocation, 1};
    size_t size = rig->model.allocations.items[allocation].size;
    float *floats = rig->room;
    for (size_t i = 0; i < round_up(size, sizeof *floats) / sizeof *floats; i++)
        floats[i] = (float)((2 * erand48(seed) - 1) * (round % 2 ? 1 : 64));
    return floats;
}

static thneed_status restore(struct rig *rig, size_t round)
{
    const struct site *site = rig->site;
    thneed_session *session = rig->feed.session;
    if (round < SNAPSHOT_COUNT)
        feed_set_frame(&rig->feed, site->frames[round]);
    for (size_t i = 0; i < site->allocations.count; i++) {
        struct bytes snapshot = site->snapshots[min_size(round, SNAPSHOT_COUNT - 1)][i];
        bool is_random = round >= SNAPSHOT_COUNT && site->holds_floats[i];
        TRY(session_write_allocation(session, i, is_random ? random_floats(rig, i, round) : snapshot.data));
    }
    return THNEED_OK;
}

static thneed_status run_contestant(void *data, size_t contestant, size_t times)
{
    struct rig *rig = data;
    struct run run = rig->contestants[contestant];
    for (size_t i = 0; i < times * run.count; i++)
        TRY(session_enqueue_command(rig->feed.session, run.first + i % run.count));
    return session_wait(rig->feed.session);
}

static thneed_status digest_results(struct rig *rig, size_t contestant, uint64_t *digest)
{
    thneed_session *session = rig->feed.session;
    for (size_t round = 0; round < SNAPSHOT_COUNT + rig->site->random_rounds; round++) {
        TRY(restore(rig, round));
        TRY(run_contestant(rig, contestant, 1));
        for (size_t i = 0; i < rig->site->allocations.count; i++) {
            size_t size = rig->model.allocations.items[i].size;
            uint8_t *bytes = rig->room;
            TRY(session_read_allocation(session, i, bytes));
            *digest = hash_bytes(*digest, (struct bytes){bytes, size});
        }
    }
    return THNEED_OK;
}

thneed_status compare_in_trial(struct context *context, const void *data, FILE *reply)
{
    struct rig rig;
    uint64_t digests[2] = {0};
    TRY(open_rig(context, data, NULL, &rig));
    for (size_t contestant = 0; contestant < 2; contestant++)
        TRY(digest_results(&rig, contestant, &digests[contestant]));
    bool is_same = digests[0] == digests[1];
    REPLY_PUT(reply, is_same);
    return THNEED_OK;
}

thneed_status race_in_trial(struct context *context, const void *data, FILE *reply)
{
    const struct trial *trial = data;
    struct rig rig;
    TRY(open_rig(context, trial, trial->site->best_variant == NONE ? NULL : &trial->site->best.launch, &rig));
    TRY(restore(&rig, 0));
    return reply_with_race(&context->arena, run_contestant, &rig, 2, RACE_SECONDS, reply);
}
