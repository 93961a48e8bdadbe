#include "trial/devices.h"

#include "base/cores.h"
#include "trial/binaries.h"
#include "trial/child.h"
#include "trial/feed.h"

struct request {
    const char *choice;
    const thneed_model *model;
};

static thneed_status describe_in_child(struct context *first, const void *data, FILE *reply)
{
    const struct request *request = data;
    cl_device_id id;
    struct device device;
    TRY(device_pick(request->choice, request->model, &id));
    TRY(device_describe(&first->arena, id, &device));
    struct chosen_device facts = {.compute_units =
                                      max_size(device_number(id, CL_DEVICE_MAX_COMPUTE_UNITS), 1),
                                  .max_group_size = device_number(id, CL_DEVICE_MAX_WORK_GROUP_SIZE),
                                  .is_cpu = device_number(id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU};
    const char *number = NULL;
    cl_device_id other = NULL;
    for (size_t i = 0; other != id; i++)
        TRY(device_pick(number = arena_format(&first->arena, "%zu", i), NULL, &other));
    REPLY_PUT(reply, facts);
    const char *texts[] = {number, device.target.platform, device.target.device, device.target.driver,
                           device.target.version};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        reply_put(reply, (struct bytes){(const uint8_t *)texts[i], bytes_of_text(texts[i]).size + 1});
    return THNEED_OK;
}

thneed_status choose_device(struct arena *arena, const char *choice, const thneed_model *model,
                            struct chosen_device *device)
{
    struct bytes reply;
    TRY(child_run(choice, LONGEST_TIMEOUT, describe_in_child, &(struct request){choice, model}, arena,
                  &reply));
    REPLY_TAKE(&reply, *device);
    const char **texts[] = {&device->choice, &device->target.platform, &device->target.device,
                            &device->target.driver, &device->target.version};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = (const char *)reply_take(&reply).data;
    return THNEED_OK;
}

enum { MAX_PROCESSORS = 8 };
static const double BUILD_TIMEOUT = 5;

thneed_status testbed_open(struct arena *arena, const char *choice, thneed_model *model,
                           struct testbed *testbed)
{
    *testbed = (struct testbed){.processors = min_size(count_cores(), MAX_PROCESSORS)};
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
