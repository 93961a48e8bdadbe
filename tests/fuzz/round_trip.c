#include "fuzz.h"
#include "serialize/model/format.h"

#include <stdlib.h>

struct bytes write_to_memory(const thneed_model *model)
{
    char *data = NULL;
    size_t size = 0;
    struct pending_file file = {.stream = open_memstream(&data, &size), .path = "memory"};
    CHECK(file.stream && model_write(model, &file) == THNEED_OK);
    fclose(file.stream);
    return (struct bytes){(const uint8_t *)data, size};
}

static void describe(const thneed_model *model)
{
    for (thneed_report_format format = THNEED_REPORT_TEXT; format <= THNEED_REPORT_JSON; format++) {
        char *report;
        CHECK(thneed_model_memory_report(model, format, &report) == THNEED_OK);
        thneed_free(report);
    }
    for (size_t stage = 1; stage < model->stage_count; stage++)
        CHECK(thneed_model_host_step(model, stage));
}

static void write_and_read(const thneed_model *model)
{
    struct bytes first = write_to_memory(model);
    thneed_model again = {0};
    CHECK(model_read(first, &again) == THNEED_OK);
    struct bytes second = write_to_memory(&again);
    CHECK(bytes_equal(first, second));
    arena_free(&again.arena);
    free((void *)first.data);
    free((void *)second.data);
}

void try_model(model_reader *read, struct bytes file)
{
    thneed_model model = {0};
    thneed_status status = read(file, &model);
    conclude(status);
    if (status == THNEED_OK) {
        describe(&model);
        write_and_read(&model);
    }
    arena_free(&model.arena);
}
