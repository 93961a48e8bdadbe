#include "optimize/search/hotspots.h"
#include "replay/core/memory.h"

#include <stdlib.h>

static const double RACE_SECONDS = 0.12;

/* A model of its own for a trial's launches. Its first allocations are the hotspot's. */
struct excerpt {
    const struct hotspot *hotspot;
    thneed_model model;
    index_list allocations, views; /* as the whole model numbers them */
    struct sequence contestants[CONTESTANT_COUNT];
    struct feed feed;
    void *buffer; /* for the largest of the hotspot's allocations */
};

static void add_launch_to(struct arena *arena, struct excerpt *excerpt, enum contestant contestant,
                          const struct launch *launch)
{
    struct command *command = APPEND(arena, excerpt->model.commands);
    *command = (struct command){OP_LAUNCH, .launch = *launch};
    DETACH(arena, command->launch.arguments);
    EACH (argument, command->launch.arguments)
        if (argument->kind == ARGUMENT_VIEW)
            argument->view = place_in(&excerpt->views, arena, argument->view);
    excerpt->contestants[contestant].count++;
    excerpt->contestants[contestant].first =
        excerpt->model.commands.count - excerpt->contestants[contestant].count;
}

static thneed_status open_excerpt(struct context *context, const struct trial *trial,
                                  const struct launch *rival, struct excerpt *excerpt)
{
    struct arena *arena = &context->arena;
    const thneed_model *whole = trial->model;
    *excerpt = (struct excerpt){trial->hotspot, .allocations = trial->hotspot->allocations};
    excerpt->model = (thneed_model){.file = whole->file,
                                    .targets = whole->targets,
                                    .programs = whole->programs,
                                    .inputs = whole->inputs,
                                    .frames = whole->frames,
                                    .stage_count = 1,
                                    .phase_count = 1};
    /* It has none of the outputs that formulas may need, so its inputs keep their recorded values. */
    DETACH(arena, excerpt->model.inputs);
    EACH (input, excerpt->model.inputs)
        input->formula = (struct formula){0};
    struct sequence sequence = trial->hotspot->sequences.items[0];
    for (size_t i = 0; i < (rival ? 1 : sequence.count); i++)
        add_launch_to(arena, excerpt, BASELINE,
                      rival ? rival : &whole->commands.items[sequence.first + i].launch);
    add_launch_to(arena, excerpt, CANDIDATE, trial->candidate);
    EACH (index, excerpt->views) {
        struct view *view = APPEND(arena, excerpt->model.views);
        *view = whole->views.items[*index];
        view->allocation = place_in(&excerpt->allocations, arena, view->allocation);
    }
    EACH (index, excerpt->allocations)
        *APPEND(arena, excerpt->model.allocations) = whole->allocations.items[*index];
    size_t largest = 0;
    EACH (index, trial->hotspot->allocations)
        largest = max_size(largest, whole->allocations.items[*index].size);
    excerpt->buffer = NEW(arena, float, largest / sizeof(float) + 1);
    return feed_open(context, &excerpt->model, NONE, trial->optimizer->reference->perturbation,
                     &excerpt->feed);
}

/* Of either sign, and in every other round large enough to pass thresholds. */
static const void *random_floats(struct excerpt *excerpt, size_t allocation, size_t round)
{
    unsigned short seed[3] = {(unsigned short)round, (unsigned short)allocation, 1};
    size_t size = excerpt->model.allocations.items[allocation].size;
    float *floats = excerpt->buffer;
    for (size_t i = 0; i < round_up(size, sizeof *floats) / sizeof *floats; i++)
        floats[i] = (float)((2 * erand48(seed) - 1) * (round % 2 ? 1 : 64));
    return floats;
}

static thneed_status restore(struct excerpt *excerpt, size_t round)
{
    const struct hotspot *hotspot = excerpt->hotspot;
    thneed_session *session = excerpt->feed.session;
    if (round < SNAPSHOT_COUNT)
        feed_set_frame(&excerpt->feed, hotspot->frames[round]);
    for (size_t i = 0; i < hotspot->allocations.count; i++) {
        struct bytes snapshot = hotspot->snapshots[min_size(round, SNAPSHOT_COUNT - 1)][i];
        bool is_random = round >= SNAPSHOT_COUNT && hotspot->holds_floats[i];
        TRY(session_write_allocation(session, i,
                                     is_random ? random_floats(excerpt, i, round) : snapshot.data));
    }
    return THNEED_OK;
}

static thneed_status run_contestant(void *data, enum contestant contestant, size_t times)
{
    struct excerpt *excerpt = data;
    struct sequence sequence = excerpt->contestants[contestant];
    for (size_t i = 0; i < times * sequence.count; i++)
        TRY(session_enqueue_command(excerpt->feed.session, sequence.first + i % sequence.count));
    return session_wait(excerpt->feed.session);
}

static thneed_status digest_results(struct excerpt *excerpt, enum contestant contestant, uint64_t *digest)
{
    thneed_session *session = excerpt->feed.session;
    for (size_t round = 0; round < SNAPSHOT_COUNT + excerpt->hotspot->random_rounds; round++) {
        TRY(restore(excerpt, round));
        TRY(run_contestant(excerpt, contestant, 1));
        for (size_t i = 0; i < excerpt->hotspot->allocations.count; i++) {
            size_t size = excerpt->model.allocations.items[i].size;
            uint8_t *bytes = excerpt->buffer;
            TRY(session_read_allocation(session, i, bytes));
            *digest = hash_bytes(*digest, (struct bytes){bytes, size});
        }
    }
    return THNEED_OK;
}

static thneed_status compare_in_child(struct context *context, const void *data, FILE *reply)
{
    struct excerpt excerpt;
    uint64_t expected = 0, actual = 0;
    TRY(open_excerpt(context, data, NULL, &excerpt));
    TRY(digest_results(&excerpt, BASELINE, &expected));
    TRY(digest_results(&excerpt, CANDIDATE, &actual));
    bool is_same = actual == expected;
    REPLY_PUT(reply, is_same);
    return THNEED_OK;
}

struct child trial_start_comparison(const struct trial *trial)
{
    const struct testbed *testbed = trial->optimizer->testbed;
    return child_start(testbed->device.choice, testbed->timeout, compare_in_child, trial);
}

static thneed_status prepare_race(struct context *context, const void *data, void **prepared)
{
    const struct trial *trial = data;
    struct excerpt *excerpt = *prepared = NEW(&context->arena, struct excerpt, 1);
    TRY(open_excerpt(context, trial,
                     trial->hotspot->best_variant == NONE ? NULL : &trial->hotspot->best.launch, excerpt));
    return restore(excerpt, 0);
}

thneed_status trial_race(struct arena *arena, const struct trial *trial, struct race_result *result)
{
    const struct testbed *testbed = trial->optimizer->testbed;
    struct race race = {prepare_race, run_contestant, trial, RACE_SECONDS};
    return race_run(arena, testbed->device.choice, testbed->timeout, &race, result);
}
