#include "trial/devices.h"

#include "replay/core/session.h"
#include "trial/binaries.h"
#include "trial/feed.h"

#include <sched.h>

enum { MAX_PROCESSORS = 8 };
static const double BUILD_TIMEOUT = 5;

static size_t count_processors(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
}

thneed_status testbed_open(struct arena *arena, const char *choice, thneed_model *model,
                           struct testbed *testbed)
{
    *testbed = (struct testbed){.processors = min_size(count_processors(), MAX_PROCESSORS)};
    TRY(choose_device(arena, choice, model, &testbed->device));
    struct device device = {.target = testbed->device.target};
    if (device_find_target(&device, model) == NONE)
        *APPEND(arena, model->targets) = device.target;
    testbed->target = device_find_target(&device, model);
    return THNEED_OK;
}

double testbed_timeout(const struct testbed *testbed, const thneed_model *model)
{
    double seconds = testbed->timeout;
    EACH (program, model->programs)
        seconds += program_find_binary(program, testbed->target) ? 0 : BUILD_TIMEOUT;
    return seconds;
}

thneed_status testbed_take_binaries(struct arena *arena, const struct testbed *testbed, thneed_model *model)
{
    double timeout =
        2 * testbed_timeout(testbed, model) + 4 * testbed->frame_seconds * (double)model->phase_count;
    struct binary_workers workers = {testbed->device.choice, testbed->device.is_cpu ? testbed->processors : 1,
                                     timeout};
    return run_and_take_binaries(arena, workers, model, testbed->target);
}

struct model_pair {
    const thneed_model *models[CONTESTANT_COUNT];
    size_t target;
};

static thneed_status open_sessions(struct context *context, const void *data, void **prepared)
{
    const struct model_pair *pair = data;
    struct feed *feeds = *prepared = NEW(&context->arena, struct feed, CONTESTANT_COUNT);
    for (size_t i = 0; i < CONTESTANT_COUNT; i++)
        TRY(feed_open(context, pair->models[i], pair->target, PERTURB_NOTHING, &feeds[i]));
    return THNEED_OK;
}

static thneed_status run_frames(void *prepared, enum contestant contestant, size_t times)
{
    const struct feed *feeds = prepared;
    for (size_t i = 0; i < times; i++)
        TRY(session_run_all_stages(feeds[contestant].session));
    return THNEED_OK;
}

thneed_status testbed_race(struct arena *arena, const struct testbed *testbed, const thneed_model *baseline,
                           const thneed_model *candidate, double seconds, struct race_result *result)
{
    struct model_pair pair = {{baseline, candidate}, testbed->target};
    double timeout = 4 * seconds + testbed_timeout(testbed, baseline) + testbed_timeout(testbed, candidate);
    return race_run(arena, testbed->device.choice, timeout,
                    &(struct race){open_sessions, run_frames, &pair, seconds}, result);
}
