#include "tools/frames/input_frames.h"

#include "trial/feed.h"

static thneed_status open_files(struct arena *arena, word_list words, struct input_frames *frames)
{
    TRY(port_files_assign(arena, frames->model, INPUTS, false, words, &frames->files));
    if (frames->files.items[0].frame_size == 0)
        return FAIL(THNEED_ERROR_USAGE, "the model takes no input, expected no INPUT");
    TRY(input_files_open(frame_source_prepare, arena, frames->files, NONE, &frames->reader));
    for (size_t i = 0; i < frames->model->inputs.count; i++)
        frames->inputs[i] = port_files_locate(frames->files, &frames->model->inputs.items[i].info);
    return input_files_start(&frames->reader);
}

static bool keeps_default(const thneed_model *model, size_t input)
{
    const struct port *port = &model->inputs.items[input];
    EACH (frame, model->frames)
        if (!bytes_equal(frame->inputs.items[input], port->initial))
            return false;
    return port->info.optional;
}

thneed_status input_frames_open(struct arena *arena, const thneed_model *model, word_list words,
                                struct input_frames *frames)
{
    *frames = (struct input_frames){model, .inputs = NEW(arena, uint8_t *, model->inputs.count)};
    if (words.count)
        return open_files(arena, words, frames);
    for (size_t i = 0; i < model->inputs.count; i++)
        if (!keeps_default(model, i))
            frames->inputs[i] = NEW(arena, uint8_t, model->inputs.items[i].info.size);
    return THNEED_OK;
}

void input_frames_attach(const struct input_frames *frames, thneed_session *session)
{
    for (size_t i = 0; i < frames->model->inputs.count; i++)
        session->inputs[i] = frames->inputs[i];
}

static void take_own_frame(struct input_frames *frames)
{
    size_t count = max_size(frames->model->frames.count, 1);
    if (frames->frame == 0 || count > 1)
        for (size_t i = 0; i < frames->model->inputs.count; i++)
            if (frames->inputs[i])
                make_input(frames->model, PERTURB_VALUES, i, frames->frame % count, frames->inputs[i]);
    frames->frame++;
}

thneed_status input_frames_next(struct input_frames *frames, bool *ended)
{
    if (frames->files.count) {
        thneed_status status = input_files_read(&frames->reader, frames->frame, ended);
        frames->has_failed = status != THNEED_OK;
        frames->frame += !frames->has_failed && !*ended;
        return status;
    }
    *ended = frames->frame >= max_size(frames->model->frames.count, 1);
    if (!*ended)
        take_own_frame(frames);
    return THNEED_OK;
}

thneed_status input_frames_next_without_end(struct input_frames *frames)
{
    bool ended;
    if (frames->files.count)
        return input_frames_next(frames, &ended);
    take_own_frame(frames);
    return THNEED_OK;
}

const char *input_frames_describe(const struct input_frames *frames)
{
    return frames->files.count           ? "the given input"
           : frames->model->frames.count ? "the recorded frames"
                                         : "a made-up input";
}

void input_frames_close(struct input_frames *frames)
{
    input_files_close(&frames->reader);
}
