#include "tools/frames/input_frames.h"

#include "trial/feed.h"

static thneed_status open_files(struct arena *arena, word_list words, struct supply *supply)
{
    TRY(port_files_assign(arena, supply->model, INPUTS, false, words, &supply->files));
    if (supply->files.items[0].frame_size == 0)
        return FAIL(THNEED_ERROR_USAGE, "the model takes no input, expected no INPUT");
    TRY(input_files_open(arena, supply->files, NONE, &supply->reader));
    for (size_t i = 0; i < supply->model->inputs.count; i++)
        supply->inputs[i] = port_files_locate(supply->files, &supply->model->inputs.items[i].info);
    return input_files_start(&supply->reader);
}

static bool keeps_default(const thneed_model *model, size_t input)
{
    const struct port *port = &model->inputs.items[input];
    EACH (frame, model->frames)
        if (!bytes_equal(frame->inputs.items[input], port->initial))
            return false;
    return port->info.optional;
}

thneed_status supply_open(struct arena *arena, const thneed_model *model, word_list words, size_t skipped,
                          struct supply *supply)
{
    *supply = (struct supply){model, .inputs = NEW(arena, uint8_t *, model->inputs.count)};
    if (words.count > skipped)
        return open_files(arena, (word_list){words.items + skipped, words.count - skipped, 0}, supply);
    for (size_t i = 0; i < model->inputs.count; i++)
        if (!keeps_default(model, i))
            supply->inputs[i] = NEW(arena, uint8_t, model->inputs.items[i].info.size);
    return THNEED_OK;
}

void supply_attach(const struct supply *supply, thneed_session *session)
{
    for (size_t i = 0; i < supply->model->inputs.count; i++)
        session->inputs[i] = supply->inputs[i];
}

static void take_own_frame(struct supply *supply)
{
    size_t count = max_size(supply->model->frames.count, 1);
    if (supply->frame == 0 || count > 1)
        for (size_t i = 0; i < supply->model->inputs.count; i++)
            if (supply->inputs[i])
                make_input(supply->model, PERTURB_VALUES, i, supply->frame % count, supply->inputs[i]);
    supply->frame++;
}

thneed_status supply_next(struct supply *supply, bool *ended)
{
    if (supply->files.count) {
        TRY(input_files_read(&supply->reader, supply->frame, ended));
        supply->frame += !*ended;
        return THNEED_OK;
    }
    *ended = supply->frame >= max_size(supply->model->frames.count, 1);
    if (!*ended)
        take_own_frame(supply);
    return THNEED_OK;
}

thneed_status supply_next_without_end(struct supply *supply)
{
    bool ended;
    if (supply->files.count)
        return supply_next(supply, &ended);
    take_own_frame(supply);
    return THNEED_OK;
}

bool supply_reads_file(const struct supply *supply, const char *path)
{
    struct stat file, model;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return false;
    return input_files_include(&supply->reader, &file) ||
           (fstat(supply->model->file.descriptor, &model) == 0 && same_file(&file, &model));
}

const char *supply_describe(const struct supply *supply)
{
    return supply->files.count           ? "the given input"
           : supply->model->frames.count ? "the recorded frames"
                                         : "a made-up input";
}

void supply_close(struct supply *supply)
{
    input_files_close(&supply->reader);
}
