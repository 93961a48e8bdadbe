#include "tools/inspect/devices.h"

#include "base/messages.h"
#include "replay/opencl/context.h"
#include "tools/inspect/inspect.h"

#include <string.h>

/* Either an extension or the answer to a query, of which only some bits may count. */
static const struct question {
    struct feature feature;
    cl_device_info query;
    uint64_t mask;
    const char *extension;
} questions[] = {
    {{"compute_units", "compute units", .kind = FEATURE_COUNT}, .query = CL_DEVICE_MAX_COMPUTE_UNITS},
    {{"largest_work_group", "largest work-group", .kind = FEATURE_COUNT},
     .query = CL_DEVICE_MAX_WORK_GROUP_SIZE},
    {{"global_memory", "global memory", .kind = FEATURE_BYTES}, .query = CL_DEVICE_GLOBAL_MEM_SIZE},
    {{"largest_allocation", "largest allocation", .kind = FEATURE_BYTES},
     .query = CL_DEVICE_MAX_MEM_ALLOC_SIZE},
    {{"local_memory", "local memory", .kind = FEATURE_BYTES}, .query = CL_DEVICE_LOCAL_MEM_SIZE},
    {{"shares_host_memory", "shares host memory", .kind = FEATURE_FLAG},
     .query = CL_DEVICE_HOST_UNIFIED_MEMORY},
    {{"images", "images", .kind = FEATURE_FLAG}, .query = CL_DEVICE_IMAGE_SUPPORT},
    {{"images_over_buffers", "2D images over buffers", .kind = FEATURE_FLAG},
     .extension = "cl_khr_image2d_from_buffer"},
    {{"half", "half arithmetic", .kind = FEATURE_FLAG}, .extension = "cl_khr_fp16"},
    {{"double", "double arithmetic", .kind = FEATURE_FLAG}, .query = CL_DEVICE_DOUBLE_FP_CONFIG},
    {{"command_buffers", "command buffers", .kind = FEATURE_FLAG}, .extension = "cl_khr_command_buffer"},
    {{"out_of_order_queues", "out-of-order queues", .kind = FEATURE_FLAG},
     .query = CL_DEVICE_QUEUE_PROPERTIES,
     .mask = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE},
};

static const char *type_name(cl_device_id id)
{
    uint64_t type = device_number(id, CL_DEVICE_TYPE);
    /* A simulator claims to be of every type, and a session then takes it for a CPU. */
    return type & CL_DEVICE_TYPE_CPU           ? "CPU"
           : type & CL_DEVICE_TYPE_GPU         ? "GPU"
           : type & CL_DEVICE_TYPE_ACCELERATOR ? "accelerator"
                                               : "custom";
}

static word_list split_words(struct arena *arena, const char *text)
{
    word_list words = {0};
    char *rest = arena_format(arena, "%s", text);
    for (const char *word; (word = strsep(&rest, " ")) != NULL;)
        if (*word)
            *APPEND(arena, words) = word;
    return words;
}

static const char *constant_name(struct arena *arena, word_list names, cl_uint first, cl_uint value)
{
    return value - first < names.count ? names.items[value - first] : arena_format(arena, "0x%x", value);
}

static word_list image_formats(struct arena *arena, cl_device_id id)
{
    word_list names = {0};
    struct context *context;
    thneed_status status = context_open(id, NULL, NULL, &context);
    if (status == THNEED_ERROR_MEMORY)
        exit_out_of_memory();
    if (status != THNEED_OK) {
        report("warning: the image formats are not known: %s", thneed_last_error());
        return names;
    }
    cl_uint count = 0;
    clGetSupportedImageFormats(context->handle, CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D, 0, NULL, &count);
    cl_image_format *formats = NEW(arena, cl_image_format, count);
    if (count && clGetSupportedImageFormats(context->handle, CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D, count,
                                            formats, NULL) != CL_SUCCESS)
        count = 0;
    context_destroy(context);
    word_list orders = split_words(arena, channel_orders), types = split_words(arena, channel_types);
    for (const cl_image_format *format = formats; format < formats + count; format++)
        *APPEND(arena, names) =
            arena_format(arena, "%s/%s", constant_name(arena, orders, CL_R, format->image_channel_order),
                         constant_name(arena, types, CL_SNORM_INT8, format->image_channel_data_type));
    return names;
}

static struct program_origins find_origins(const thneed_model *model, const struct device *device)
{
    struct program_origins origins = {0};
    size_t target = device_find_target(device, model);
    EACH (program, model->programs)
        if (program_find_binary(program, target))
            origins.binary++;
        else if (program_offers_binary(model, program, target))
            origins.unnamed_binary++;
        else if (program->units.count)
            origins.source++;
        else
            origins.missing++;
    return origins;
}

static struct listed_device describe(struct arena *arena, const struct device *device)
{
    cl_device_id id = device->id;
    /* "OpenCL 3.0 and the vendor's own words" */
    word_list version = split_words(arena, device_text(arena, id, CL_DEVICE_VERSION));
    struct listed_device listed = {
        device->target, .type = type_name(id),
        .opencl_version = version.count > 1 ? version.items[1] : "unknown",
        .languages = split_words(arena, device_text(arena, id, CL_DEVICE_IL_VERSION)),
        .extensions = split_words(arena, device_text(arena, id, CL_DEVICE_EXTENSIONS))};
    for (const struct question *asked = questions; asked < questions + COUNT_OF(questions); asked++) {
        *APPEND(arena, listed.features) = asked->feature;
        LAST(listed.features).value =
            asked->extension ? device_has_extension(arena, id, asked->extension)
                             : device_number(id, asked->query) & (asked->mask ? asked->mask : UINT64_MAX);
    }
    return listed;
}

thneed_status list_devices(struct arena *arena, const thneed_model *model, bool lists_formats,
                           device_listing *listing)
{
    device_list devices = {0};
    cl_device_id default_id;
    TRY(devices_list(arena, NULL, &devices));
    TRY(device_pick(NULL, model, &default_id));
    EACH (device, devices) {
        struct listed_device listed = describe(arena, device);
        listed.is_default = device->id == default_id;
        listed.image_formats = lists_formats ? image_formats(arena, device->id) : (word_list){0};
        listed.programs = model ? find_origins(model, device) : (struct program_origins){0};
        *APPEND(arena, *listing) = listed;
    }
    return THNEED_OK;
}
