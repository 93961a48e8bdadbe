#include "trial/devices.h"

#include "trial/child.h"

#include <string.h>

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
    const char *texts[] = {number, device.target.platform, device.target.device, device.target.driver};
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
                            &device->target.driver};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = (const char *)reply_take(&reply).data;
    return THNEED_OK;
}
