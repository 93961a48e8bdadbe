/* The report is built once, as JSON. The text is that tree laid out as lists and tables. */
#include "serialize/memory_report.h"

#include "serialize/json/writer.h"
#include "serialize/model/format.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_COLUMNS = 8, MAX_WIDTH = 60 };

/* Kept for each allocation, since a pool has as many ranges as there are launches that name it. */
struct tally {
    size_t sizes[ROLE_COUNT];
    const struct launch *counted_for;
};

static void put_totals(struct json_writer *writer, cJSON *json, const thneed_model *model)
{
    size_t programs = 0, total = 0;
    EACH (program, model->programs) {
        EACH (unit, program->units)
            programs += unit->code.size;
        EACH (binary, program->binaries)
            programs += binary->code.size;
    }
    for (enum role role = 0; role < ROLE_COUNT; role++) {
        PUT_SIZE(json, role_names[role], model_role_size(model, role));
        total += model_role_size(model, role);
    }
    PUT_SIZE(json, "programs", programs);
    PUT_SIZE(json, "total", total + programs);
}

static void put_device(struct json_writer *writer, cJSON *root, const struct device_facts *device)
{
    cJSON *json = PUT_OBJECT(root, "device");
    PUT_TEXT(json, "name", device->target.device);
    PUT_TEXT(json, "platform", device->target.platform);
    PUT_TEXT(json, "driver", device->target.driver);
    PUT_SIZE(json, "global_memory", device->global_memory);
    PUT_SIZE(json, "largest_allocation", device->largest_allocation);
    PUT_SIZE(json, "local_memory", device->local_memory);
    PUT_SIZE(json, "largest_work_group", device->largest_work_group);
    PUT_FLAG(json, "shares_host_memory", device->shares_host_memory);
    json = PUT_OBJECT(root, "host");
    PUT_SIZE(json, "total", device->host_total);
    PUT_SIZE(json, "free", device->host_free);
    PUT_SIZE(json, "process_resident", device->process_resident);
}

/* ulimit -v and -d, where they are set. */
static void put_limits(struct json_writer *writer, cJSON *root)
{
    uint64_t address_space = memory_limit(RLIMIT_AS), data = memory_limit(RLIMIT_DATA);
    if (!address_space && !data)
        return;
    cJSON *json = PUT_OBJECT(root, "limits");
    if (address_space)
        PUT_SIZE(json, "address_space", address_space);
    if (data)
        PUT_SIZE(json, "data", data);
}

static void put_object(struct json_writer *writer, cJSON *json, const struct allocation *allocation,
                       size_t index, struct tally *tally)
{
    PUT_SIZE(json, "object", index);
    PUT_TEXT(json, "kind", allocation->image.type ? "image" : "buffer");
    PUT_SIZE(json, "size", allocation->size);
    for (enum role role = 0; role < ROLE_COUNT; role++)
        PUT_SIZE(json, role_names[role], tally->sizes[role] = allocation_role_size(allocation, role));
}

/* Counts each allocation that the launch names once, and whole. */
static void put_launch(struct json_writer *writer, cJSON *json, const thneed_model *model,
                       const struct launch *launch, size_t number, struct tally *tallies)
{
    size_t sizes[ROLE_COUNT] = {0}, local = 0;
    EACH (argument, launch->arguments) {
        local += argument->kind == ARGUMENT_LOCAL ? argument->local_size : 0;
        if (argument->kind != ARGUMENT_VIEW)
            continue;
        struct tally *tally = &tallies[model->views.items[argument->view].allocation];
        for (enum role role = 0; tally->counted_for != launch && role < ROLE_COUNT; role++)
            sizes[role] += tally->sizes[role];
        tally->counted_for = launch;
    }
    PUT_SIZE(json, "launch", number);
    PUT_TEXT(json, "kernel", launch->kernel);
    for (enum role role = 0; role < ROLE_COUNT; role++)
        PUT_SIZE(json, role_names[role], sizes[role]);
    PUT_SIZE(json, "local", local);
}

static void put_report(struct json_writer *writer, cJSON *root, const thneed_model *model,
                       const struct device_facts *device, struct tally *tallies)
{
    PUT_TEXT(PUT_OBJECT(root, "library"), "version", THNEED_VERSION);
    put_totals(writer, PUT_OBJECT(root, "totals"), model);
    if (device)
        put_device(writer, root, device);
    put_limits(writer, root);
    cJSON *objects = PUT_ARRAY(root, "objects"), *launches = PUT_ARRAY(root, "launches");
    for (size_t i = 0; i < model->allocations.count; i++)
        put_object(writer, PUT_OBJECT(objects, NULL), &model->allocations.items[i], i, &tallies[i]);
    size_t number = 0;
    EACH (command, model->commands)
        if (command->operation == OP_LAUNCH && command->phase <= 1)
            put_launch(writer, PUT_OBJECT(launches, NULL), model, &command->launch, number++, tallies);
}

static const char *cell_text(const cJSON *cell, char *text, size_t size)
{
    if (cJSON_IsNumber(cell))
        snprintf(text, size, "%llu", (unsigned long long)cell->valuedouble);
    else
        snprintf(text, size, "%s",
                 cJSON_IsString(cell) ? cell->valuestring
                 : cJSON_IsTrue(cell) ? "yes"
                                      : "no");
    return make_printable(text);
}

static void print_row(FILE *out, const cJSON *row, const int *widths, bool as_heading)
{
    char text[256];
    for (const cJSON *cell = row->child; cell; cell = cell->next, widths++)
        fprintf(out, "  %*s", cJSON_IsNumber(cell) ? *widths : -*widths,
                as_heading ? cell->string : cell_text(cell, text, sizeof text));
    fputc('\n', out);
}

static void print_table(FILE *out, const cJSON *rows)
{
    char text[256];
    int widths[MAX_COLUMNS] = {0};
    for (const cJSON *row = rows->child; row; row = row->next) {
        int *width = widths;
        for (const cJSON *cell = row->child; cell; cell = cell->next, width++)
            *width = (int)min_size(
                MAX_WIDTH, max_size((size_t)*width, max_size(strlen(cell->string),
                                                             strlen(cell_text(cell, text, sizeof text)))));
    }
    if (rows->child)
        print_row(out, rows->child, widths, true);
    for (const cJSON *row = rows->child; row; row = row->next)
        print_row(out, row, widths, false);
}

static char *print_text(const cJSON *root)
{
    char *report = NULL, text[256];
    size_t size;
    FILE *out = open_memstream(&report, &size);
    if (!out)
        return NULL;
    fputs("thneed memory report (sizes in bytes)\n", out);
    for (const cJSON *section = root->child; section; section = section->next) {
        fprintf(out, "\n%s\n", section->string);
        if (cJSON_IsArray(section))
            print_table(out, section);
        for (const cJSON *item = section->child; item && item->string; item = item->next)
            fprintf(out, "  %-20s%s\n", item->string, cell_text(item, text, sizeof text));
    }
    bool failed = ferror(out);
    if (fclose(out) == 0 && !failed)
        return report;
    free(report);
    return NULL;
}

/* Into memory of our own, since the app may have given cJSON another allocator. */
static char *print_json(const cJSON *root)
{
    char *printed = cJSON_PrintUnformatted(root), *report = printed ? strdup(repair_encoding(printed)) : NULL;
    cJSON_free(printed);
    return report;
}

thneed_status memory_report(const thneed_model *model, const struct device_facts *device,
                            thneed_report_format format, char **report)
{
    if (!model || !report || format > THNEED_REPORT_JSON)
        return FAIL(THNEED_ERROR_USAGE,
                    "a memory report needs a model, a known format and a place for the text");
    struct tally *tallies = calloc(model->allocations.count + 1, sizeof *tallies);
    struct json_writer writer = {.out_of_memory = !tallies};
    cJSON *root = cJSON_CreateObject();
    if (tallies)
        put_report(&writer, root, model, device, tallies);
    free(tallies);
    *report = writer.out_of_memory           ? NULL
              : format == THNEED_REPORT_JSON ? print_json(root)
                                             : print_text(root);
    cJSON_Delete(root);
    return *report ? THNEED_OK : FAIL_MEMORY();
}

thneed_status thneed_model_memory_report(const thneed_model *model, thneed_report_format format,
                                         char **report)
{
    return memory_report(model, NULL, format, report);
}
