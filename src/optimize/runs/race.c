#include "optimize/runs/race.h"

#include "replay/core/run.h"
#include "trial/feed.h"

#include <math.h>

static const double SHARE_OF_BUDGET = 0.01, MIN_SECONDS = 0.3;

thneed_status reply_with_race(struct arena *arena, contestant_runner *run, void *data, size_t count,
                              double seconds, FILE *reply)
{
    struct timing *timings = NEW(arena, struct timing, count);
    TRY(run_race(arena, run, data, count, seconds, timings));
    for (size_t i = 0; i < count; i++)
        REPLY_PUT(reply, timings[i]);
    return THNEED_OK;
}

struct models_race {
    const struct optimizer *optimizer;
    const thneed_model *const *models;
    size_t count;
};

static thneed_status run_whole_frames(void *data, size_t contestant, size_t times)
{
    const struct feed *feeds = data;
    for (size_t i = 0; i < times; i++)
        TRY(session_run_all_stages(feeds[contestant].session));
    return THNEED_OK;
}

static thneed_status race_in_child(struct context *context, const void *data, FILE *reply)
{
    const struct models_race *race = data;
    struct feed *feeds = NEW(&context->arena, struct feed, race->count);
    for (size_t i = 0; i < race->count; i++)
        TRY(feed_open(context, race->models[i], race->optimizer->target, PERTURB_NOTHING, &feeds[i]));
    return reply_with_race(&context->arena, run_whole_frames, feeds, race->count,
                           fmax(race->optimizer->options->budget * SHARE_OF_BUDGET, MIN_SECONDS), reply);
}

thneed_status race_models(struct optimizer *optimizer, const thneed_model *const *models, size_t count,
                          struct timing *timings)
{
    double seconds = 4 * optimizer->options->budget * SHARE_OF_BUDGET;
    for (size_t i = 0; i < count; i++)
        seconds += patience_for(optimizer, models[i]);
    struct bytes reply;
    TRY(child_run(optimizer->device, seconds, race_in_child, &(struct models_race){optimizer, models, count},
                  optimizer->arena, &reply));
    for (size_t i = 0; i < count; i++)
        REPLY_TAKE(&reply, timings[i]);
    return THNEED_OK;
}
