#include "base/number.h"
#include "tools/frames/frames.h"

thneed_status input_files_open(source_preparer *prepare, struct arena *arena, port_file_list files,
                               size_t frame_limit, struct input_files *inputs)
{
    *inputs = (struct input_files){.frame_limit = frame_limit, .frame_count = frame_limit};
    EACH (file, files) {
        if (!file->path)
            return FAIL(THNEED_ERROR_USAGE,
                        "INPUT is missing, expected a file with frames of %zu bytes for %s", file->frame_size,
                        port_file_names(arena, file));
    }
    EACH (file, files)
        TRY(prepare(file, APPEND(arena, inputs->sources)));
    return THNEED_OK;
}

/* An optional input is one that the app kept constant, so a single frame of it serves the whole run. */
static bool is_constant(const struct frame_source *source)
{
    return source->frame_count == 1 && source->file->ports.items[0]->optional;
}

static thneed_status fail_count(const struct frame_source *source, size_t count, size_t expected)
{
    return FAIL(THNEED_ERROR_USAGE, "%s has %zu frame%s, expected %zu", source->name, count, plural(count),
                expected);
}

thneed_status input_files_start(struct input_files *inputs)
{
    const struct frame_source *first_counted = NULL;
    bool any_varies = false;
    EACH (source, inputs->sources) {
        if (!source->is_started)
            TRY(frame_source_start(source));
        any_varies |= !is_constant(source);
        size_t count = source->frame_count;
        if (is_constant(source) || count == NONE || source->file->lengths || source->file->is_prompt)
            continue;
        if (inputs->frame_limit != NONE) {
            if (count < inputs->frame_limit)
                return fail_count(source, count, inputs->frame_limit);
        } else if (!first_counted) {
            first_counted = source;
            inputs->frame_count = count;
        } else if (count != inputs->frame_count) {
            return FAIL(THNEED_ERROR_USAGE, "%s has %zu frame%s, expected %zu as in %s", source->name, count,
                        plural(count), inputs->frame_count, first_counted->name);
        }
    }
    if (!any_varies && inputs->frame_limit == NONE)
        inputs->frame_count = inputs->frame_limit = 1;
    return THNEED_OK;
}

thneed_status input_files_read(struct input_files *inputs, size_t frame, bool *ended)
{
    *ended = frame == inputs->frame_limit;
    if (*ended)
        return THNEED_OK;
    const struct frame_source *shorter = NULL, *longer = NULL;
    EACH (source, inputs->sources) {
        if (source->has_ended || port_file_is_absent(source->file))
            continue;
        if (source->frames_read == 0 || !is_constant(source))
            TRY(frame_source_read(source, source->frames_read++, &source->has_ended));
        if (source->file->is_prompt)
            continue;
        if (source->has_ended)
            shorter = source;
        else if (!is_constant(source))
            longer = source;
    }
    if (shorter && inputs->frame_count != NONE && frame < inputs->frame_count)
        return fail_count(shorter, frame, inputs->frame_count);
    if (shorter && longer)
        return FAIL(THNEED_ERROR_USAGE, "%s goes on after %zu frame%s, expected it to end with %s",
                    longer->name, frame, plural(frame), shorter->name);
    EACH (source, inputs->sources)
        if (source->has_ended && source->file->is_prompt && !longer && !shorter &&
            inputs->frame_limit == NONE)
            return FAIL(THNEED_ERROR_USAGE,
                        "after the prompt in %s the loop would go on for ever, expected --frames N",
                        source->name);
    *ended = shorter != NULL;
    return THNEED_OK;
}

bool input_files_would_be_lost(const struct input_files *inputs, const char *model_path, const char *path)
{
    struct stat file, model;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return false;
    EACH (source, inputs->sources)
        if (same_file(&source->facts, &file))
            return true;
    return stat(model_path, &model) == 0 && same_file(&model, &file);
}

void input_files_close(struct input_files *inputs)
{
    EACH (source, inputs->sources)
        frame_source_close(source);
}
