#include "tools/inspect/devices.h"
#include "cli/toolbox/tool.h"
#include "tools/inspect/inspect.h"

#include <string.h>

enum { LINE_WIDTH = 100 };

static bool is_verbose;
static device_listing devices;

static const char *origins_text(const struct program_origins *origins)
{
    if (origins->missing)
        return "cannot run: no binary, no source";
    if (origins->unnamed_binary)
        return "binaries for an unnamed driver";
    if (origins->source && origins->binary)
        return TEXT("binaries for %zu of %zu programs", origins->binary, tool.model->programs.count);
    return origins->source ? "builds from source" : "has binaries";
}

static void print_names(void)
{
    struct grid grid = grid_start(TEXT(">device,name,platform,default%s", tool.model ? ",the model" : ""));
    EACH (device, devices) {
        CELLS(&grid, NUMBER(INDEX_IN(devices, device)), device->names.device, device->names.platform,
              device->is_default ? "yes" : "");
        if (tool.model)
            CELLS(&grid, origins_text(&device->programs));
    }
    grid_print(&grid);
}

static const char *feature_text(const struct feature *feature)
{
    return feature->kind == FEATURE_FLAG    ? (feature->value ? "yes" : "no")
           : feature->kind == FEATURE_BYTES ? SIZE(feature->value)
                                            : NUMBER(feature->value);
}

/* A row with a column for each device. */
#define ROW(grid, label, text)                                                                               \
    do {                                                                                                     \
        CELLS(grid, label);                                                                                  \
        EACH (device, devices)                                                                               \
            CELLS(grid, text);                                                                               \
    } while (0)

static void print_features(void)
{
    const char *headings = "device";
    for (size_t i = 0; i < devices.count; i++)
        headings = TEXT("%s,%zu", headings, i);
    struct grid grid = grid_start(headings);
    ROW(&grid, "type", device->type);
    ROW(&grid, "OpenCL", device->opencl_version);
    ROW(&grid, "driver", device->names.driver);
    for (size_t i = 0; i < devices.items[0].features.count; i++)
        ROW(&grid, devices.items[0].features.items[i].label, feature_text(&device->features.items[i]));
    ROW(&grid, "intermediate language", device->languages.count ? "yes" : "no");
    grid_print_apart(&grid);
}

static void print_words(size_t device, const char *title, word_list words)
{
    print_blank_line();
    const char *line = TEXT("device %zu: %s%s", device, title, words.count ? "" : ": none");
    EACH (word, words) {
        if (word == words.items || strlen(line) + strlen(*word) >= LINE_WIDTH) {
            print_line("%s", line);
            line = " ";
        }
        line = TEXT("%s %s", line, *word);
    }
    print_line("%s", line);
}

static void print_devices(void)
{
    print_names();
    print_features();
    for (size_t i = 0; is_verbose && i < devices.count; i++) {
        print_words(i, "extensions", devices.items[i].extensions);
        print_words(i, "intermediate languages", devices.items[i].languages);
        print_words(i, "formats of 2D images", devices.items[i].image_formats);
    }
}

static void put_device(cJSON *json, const struct listed_device *device)
{
    PUT_SIZE(json, "number", INDEX_IN(devices, device));
    put_target_names(writer, json, &device->names);
    PUT_FLAG(json, "default", device->is_default);
    PUT_TEXT(json, "type", device->type);
    PUT_TEXT(json, "opencl_version", device->opencl_version);
    EACH (feature, device->features)
        if (feature->kind == FEATURE_FLAG)
            PUT_FLAG(json, feature->key, feature->value != 0);
        else
            PUT_SIZE(json, feature->key, feature->value);
    put_words(json, "intermediate_languages", device->languages.items, device->languages.count);
    put_words(json, "extensions", device->extensions.items, device->extensions.count);
    put_words(json, "image_formats", device->image_formats.items, device->image_formats.count);
    if (!tool.model)
        return;
    cJSON *programs = PUT_OBJECT(json, "programs");
    PUT_SIZE(programs, "binary", device->programs.binary);
    PUT_SIZE(programs, "unnamed_binary", device->programs.unnamed_binary);
    PUT_SIZE(programs, "source", device->programs.source);
    PUT_SIZE(programs, "missing", device->programs.missing);
}

static void put_devices(void)
{
    cJSON *array = PUT_ARRAY(json_results(), "devices");
    EACH (device, devices)
        put_device(PUT_OBJECT(array, NULL), device);
}

static thneed_status list(void)
{
    if (tool.operands.count)
        TRY(tool_load_model());
    TRY(list_devices(&tool.arena, tool.model, is_verbose || tool.as_json, &devices));
    (tool.as_json ? put_devices : print_devices)();
    return THNEED_OK;
}

const struct subcommand devices_command = {
    "devices",
    "list the OpenCL devices, and what each supports",
    list,
    PRINTS_RESULTS,
    {"[MODEL] [options]",
     "Lists the OpenCL devices, and what each supports. --device takes a number from this list, or a part "
     "of\n"
     "a device's or a platform's name. With MODEL, it also shows where the model has binaries.",
     FLAGS({"-v, --verbose", "also list the extensions and the formats of 2D images", .is_set = &is_verbose},
           {JSON_FLAG("all of it")}),
     "model.thneed", "at most one MODEL", 0, .max_operands = 1}};
