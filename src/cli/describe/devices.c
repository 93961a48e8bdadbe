#include "base/number.h"
#include "cli/common/subcommand.h"
#include "cli/common/text_table.h"
#include "cli/toolbox/subcommands.h"
#include "replay/opencl/context.h"
#include "tools/inspect/inspect.h"

#include <string.h>

static const struct usage usage = {
    "Usage: thneed devices [MODEL] [options]\n"
    "\n"
    "Lists the OpenCL devices, and what each supports. --device takes a number from this list, or a part of\n"
    "a device's or a platform's name. With MODEL, it also shows where the model has binaries.\n"
    "\n"
    "  -v, --verbose  also list the extensions and the formats of 2D images\n"
    "      --json     print all of it as JSON\n"
    "  -h, --help     show this help\n"
    "\n"
    "Example: thneed devices model.thneed\n",
    "at most one MODEL", 0, 1};

enum { LINE_WIDTH = 100 };

enum feature_kind { FEATURE_FLAG, FEATURE_COUNT, FEATURE_BYTES };

/* Either an extension or the answer to a query, of which only some bits may count. */
static const struct feature {
    const char *key, *label;
    enum feature_kind kind;
    cl_device_info query;
    uint64_t mask;
    const char *extension;
} features[] = {
    {"compute_units", "compute units", FEATURE_COUNT, .query = CL_DEVICE_MAX_COMPUTE_UNITS},
    {"largest_work_group", "largest work-group", FEATURE_COUNT, .query = CL_DEVICE_MAX_WORK_GROUP_SIZE},
    {"global_memory", "global memory", FEATURE_BYTES, .query = CL_DEVICE_GLOBAL_MEM_SIZE},
    {"largest_allocation", "largest allocation", FEATURE_BYTES, .query = CL_DEVICE_MAX_MEM_ALLOC_SIZE},
    {"local_memory", "local memory", FEATURE_BYTES, .query = CL_DEVICE_LOCAL_MEM_SIZE},
    {"shares_host_memory", "shares host memory", .query = CL_DEVICE_HOST_UNIFIED_MEMORY},
    {"images", "images", .query = CL_DEVICE_IMAGE_SUPPORT},
    {"images_over_buffers", "2D images over buffers", .extension = "cl_khr_image2d_from_buffer"},
    {"half", "half arithmetic", .extension = "cl_khr_fp16"},
    {"double", "double arithmetic", .query = CL_DEVICE_DOUBLE_FP_CONFIG},
    {"command_buffers", "command buffers", .extension = "cl_khr_command_buffer"},
    {"out_of_order_queues", "out-of-order queues", .query = CL_DEVICE_QUEUE_PROPERTIES,
     .mask = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE},
};

struct listing {
    struct tool *tool;
    struct arena *arena;
    device_list devices;
    cl_device_id default_device;
};

static uint64_t feature_value(struct arena *arena, cl_device_id id, const struct feature *feature)
{
    if (feature->extension)
        return device_has_extension(arena, id, feature->extension);
    return device_number(id, feature->query) & (feature->mask ? feature->mask : UINT64_MAX);
}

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

static word_list device_words(struct arena *arena, cl_device_id id, cl_device_info query)
{
    return split_words(arena, device_text(arena, id, query));
}

/* The "3.0" of "OpenCL 3.0 and the vendor's own words". */
static const char *opencl_version(struct arena *arena, cl_device_id id)
{
    word_list words = device_words(arena, id, CL_DEVICE_VERSION);
    return words.count > 1 ? words.items[1] : "unknown";
}

static const char *constant_name(struct arena *arena, word_list names, cl_uint first, cl_uint value)
{
    return value - first < names.count ? names.items[value - first] : arena_format(arena, "0x%x", value);
}

/* Those of 2D images that kernels can read, as "RGBA/FLOAT". */
static word_list image_formats(struct arena *arena, cl_device_id id)
{
    word_list names = {0};
    struct context *context;
    thneed_status status = context_open(id, NULL, &context);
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

/* How many of the model's programs a device would get in each way. */
struct provision {
    size_t binary, unnamed_binary, source, missing;
};

static struct provision provision_for(const thneed_model *model, const struct device *device)
{
    struct provision provision = {0};
    size_t target = device_find_target(device, model);
    EACH (program, model->programs)
        if (program_find_binary(program, target))
            provision.binary++;
        else if (program_offers_binary(model, program, target))
            provision.unnamed_binary++;
        else if (program->units.count)
            provision.source++;
        else
            provision.missing++;
    return provision;
}

static const char *provision_text(struct arena *arena, const thneed_model *model, const struct device *device)
{
    struct provision provision = provision_for(model, device);
    if (provision.missing)
        return "cannot run: no binary, no source";
    if (provision.unnamed_binary)
        return "binaries for an unnamed driver";
    if (provision.source && provision.binary)
        return arena_format(arena, "binaries for %zu of %zu programs", provision.binary,
                            model->programs.count);
    return provision.source ? "builds from source" : "has binaries";
}

static void print_names(const struct listing *listing)
{
    const thneed_model *model = listing->tool->model;
    struct grid grid = grid_start(listing->arena, model ? ">device,name,platform,default,the model"
                                                        : ">device,name,platform,default");
    EACH (device, listing->devices) {
        grid_add(&grid, "%zu", INDEX_IN(listing->devices, device));
        grid_add(&grid, "%s", device->target.device);
        grid_add(&grid, "%s", device->target.platform);
        grid_add(&grid, "%s", device->id == listing->default_device ? "yes" : "");
        if (model)
            grid_add(&grid, "%s", provision_text(listing->arena, model, device));
    }
    grid_print(&grid, listing->tool->out);
}

static void add_feature_row(const struct listing *listing, struct grid *grid, const struct feature *feature)
{
    grid_add(grid, "%s", feature->label);
    EACH (device, listing->devices) {
        uint64_t value = feature_value(listing->arena, device->id, feature);
        if (feature->kind == FEATURE_COUNT)
            grid_add(grid, "%llu", (unsigned long long)value);
        else
            grid_add(grid, "%s", feature->kind == FEATURE_FLAG ? yes_or_no(value) : format_size(value).text);
    }
}

static void print_features(const struct listing *listing)
{
    struct arena *arena = listing->arena;
    const char *headings = "device";
    EACH (device, listing->devices)
        headings = arena_format(arena, "%s,%zu", headings, INDEX_IN(listing->devices, device));
    struct grid grid = grid_start(arena, headings);
    grid_add(&grid, "type");
    EACH (device, listing->devices)
        grid_add(&grid, "%s", type_name(device->id));
    grid_add(&grid, "OpenCL");
    EACH (device, listing->devices)
        grid_add(&grid, "%s", opencl_version(arena, device->id));
    grid_add(&grid, "driver");
    EACH (device, listing->devices)
        grid_add(&grid, "%s", device->target.driver);
    for (size_t i = 0; i < COUNT_OF(features); i++)
        add_feature_row(listing, &grid, &features[i]);
    grid_add(&grid, "intermediate language");
    EACH (device, listing->devices) {
        word_list languages = device_words(arena, device->id, CL_DEVICE_IL_VERSION);
        grid_add(&grid, "%s", yes_or_no(languages.count));
    }
    fputc('\n', listing->tool->out);
    grid_print(&grid, listing->tool->out);
}

static void print_words(const struct listing *listing, size_t number, const char *title, word_list words)
{
    FILE *out = listing->tool->out;
    fprintf(out, "\ndevice %zu: %s%s", number, title, words.count ? "" : ": none");
    size_t column = LINE_WIDTH;
    EACH (word, words) {
        bool wraps = column + strlen(*word) >= LINE_WIDTH;
        fprintf(out, "%s%s", wraps ? "\n  " : " ", printable_text(listing->arena, *word));
        column = (wraps ? 2 : column + 1) + strlen(*word);
    }
    fputc('\n', out);
}

static void print_details(const struct listing *listing)
{
    struct arena *arena = listing->arena;
    EACH (device, listing->devices) {
        size_t number = INDEX_IN(listing->devices, device);
        print_words(listing, number, "extensions", device_words(arena, device->id, CL_DEVICE_EXTENSIONS));
        print_words(listing, number, "intermediate languages",
                    device_words(arena, device->id, CL_DEVICE_IL_VERSION));
        print_words(listing, number, "formats of 2D images", image_formats(arena, device->id));
    }
}

static void put_words(struct json_writer *writer, cJSON *json, const char *key, word_list words)
{
    cJSON *array = PUT_ARRAY(json, key);
    EACH (word, words)
        PUT_TEXT(array, NULL, *word);
}

static void put_provision(struct json_writer *writer, cJSON *json, struct provision provision)
{
    PUT_SIZE(json, "binary", provision.binary);
    PUT_SIZE(json, "unnamed_binary", provision.unnamed_binary);
    PUT_SIZE(json, "source", provision.source);
    PUT_SIZE(json, "missing", provision.missing);
}

static void put_device(struct json_writer *writer, cJSON *json, const struct listing *listing,
                       const struct device *device)
{
    struct arena *arena = listing->arena;
    PUT_SIZE(json, "number", INDEX_IN(listing->devices, device));
    put_target_names(writer, json, &device->target);
    PUT_FLAG(json, "default", device->id == listing->default_device);
    PUT_TEXT(json, "type", type_name(device->id));
    PUT_TEXT(json, "opencl_version", opencl_version(arena, device->id));
    for (const struct feature *feature = features; feature < features + COUNT_OF(features); feature++) {
        uint64_t value = feature_value(arena, device->id, feature);
        if (feature->kind == FEATURE_FLAG)
            PUT_FLAG(json, feature->key, value != 0);
        else
            PUT_SIZE(json, feature->key, value);
    }
    put_words(writer, json, "intermediate_languages", device_words(arena, device->id, CL_DEVICE_IL_VERSION));
    put_words(writer, json, "extensions", device_words(arena, device->id, CL_DEVICE_EXTENSIONS));
    put_words(writer, json, "image_formats", image_formats(arena, device->id));
    if (listing->tool->model)
        put_provision(writer, PUT_OBJECT(json, "programs"), provision_for(listing->tool->model, device));
}

static thneed_status print_json(const struct listing *listing)
{
    struct json_writer *writer = &(struct json_writer){0};
    cJSON *root = cJSON_CreateObject(), *array = PUT_ARRAY(root, "devices");
    EACH (device, listing->devices)
        put_device(writer, PUT_OBJECT(array, NULL), listing, device);
    return tool_print_json(listing->tool, writer, root);
}

static thneed_status list(struct tool *tool, bool is_verbose)
{
    struct listing listing = {tool, .arena = &tool->arena};
    if (tool->operands.count)
        TRY(tool_load_model(tool));
    TRY(devices_list(&tool->arena, NULL, &listing.devices));
    TRY(device_pick(NULL, tool->model, &listing.default_device));
    if (tool->as_json)
        return print_json(&listing);
    print_names(&listing);
    print_features(&listing);
    if (is_verbose)
        print_details(&listing);
    return THNEED_OK;
}

int run_devices(int count, char **words)
{
    struct tool tool = {0};
    bool is_verbose = false;
    const struct flag flags[] = {{"verbose", 'v', .is_set = &is_verbose}, JSON_FLAG(&tool), {0}};
    tool_start(&tool, &usage, flags, count, words);
    return tool_finish(&tool, list(&tool, is_verbose));
}
