#include "serialize/steps/step_samples.h"

#include <string.h>

/* Over the ports' sizes as well, so that another model's file is refused. */
static uint64_t checksum_of(const thneed_model *model, struct bytes frames, size_t *frame_size)
{
    const port_list *sides[] = {&model->inputs, &model->outputs};
    uint64_t seed = 0;
    *frame_size = sizeof(entry_set);
    for (size_t side = 0; side < COUNT_OF(sides); side++)
        EACH (port, *sides[side]) {
            seed = hash_number(seed, port->info.size);
            *frame_size += port->info.size;
        }
    return hash_bytes(seed, frames);
}

static uint8_t *put_values(uint8_t *at, const bytes_list *values)
{
    EACH (value, *values)
        at = mempcpy(at, value->data, value->size);
    return at;
}

thneed_status step_samples_write(struct arena *arena, const thneed_model *model, step_sample_list samples,
                                 const char *path)
{
    size_t frame_size;
    checksum_of(model, (struct bytes){0}, &frame_size);
    uint8_t *frames = NEW(arena, uint8_t, samples.count * frame_size), *at = frames;
    EACH (sample, samples) {
        at = mempcpy(at, &sample->entries, sizeof sample->entries);
        at = put_values(put_values(at, &sample->frame.inputs), &sample->frame.outputs);
    }
    uint64_t checksum = checksum_of(model, (struct bytes){frames, (size_t)(at - frames)}, &frame_size);
    struct pending_file file = {0};
    thneed_status status = pending_file_open_regular(path, &file);
    if (status == THNEED_OK)
        status = pending_file_write(&file, &checksum, sizeof checksum);
    if (status == THNEED_OK)
        status = pending_file_write(&file, frames, (size_t)(at - frames));
    if (status == THNEED_OK)
        status = pending_file_commit(&file);
    pending_file_close(&file);
    return status;
}

static const uint8_t *take_values(struct arena *arena, const uint8_t *at, const port_list *ports,
                                  bytes_list *values)
{
    EACH (port, *ports) {
        *APPEND(arena, *values) = (struct bytes){at, port->info.size};
        at += port->info.size;
    }
    return at;
}

thneed_status step_samples_read(struct arena *arena, const thneed_model *model, struct bytes file,
                                step_sample_list *samples)
{
    size_t start = min_size(file.size, sizeof(uint64_t)), frame_size;
    struct bytes frames = {file.data + start, file.size - start};
    uint64_t checksum = checksum_of(model, frames, &frame_size);
    if (!frames.size || frames.size % frame_size || memcmp(&checksum, file.data, sizeof checksum) != 0)
        return FAIL(THNEED_ERROR_FORMAT, "it is damaged, or another model's");
    for (const uint8_t *at = frames.data; at < frames.data + frames.size;) {
        struct step_sample *sample = APPEND(arena, *samples);
        memcpy(&sample->entries, at, sizeof sample->entries);
        at = take_values(arena, at + sizeof sample->entries, &model->inputs, &sample->frame.inputs);
        at = take_values(arena, at, &model->outputs, &sample->frame.outputs);
    }
    return THNEED_OK;
}
