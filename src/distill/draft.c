#include "distill/draft.h"

#include <stdarg.h>
#include <string.h>

static const char *format_text(struct arena *arena, const char *format, va_list arguments)
{
    char text[1024];
    vsnprintf(text, sizeof text, format, arguments);
    return arena_copy(arena, text, strlen(text));
}

void draft_note(struct draft *draft, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *APPEND(draft->arena, draft->notes) = format_text(draft->arena, format, arguments);
    va_end(arguments);
}

void draft_warn(struct draft *draft, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *APPEND(draft->arena, draft->model.warnings) = format_text(draft->arena, format, arguments);
    va_end(arguments);
}

uint8_t **new_output_buffers(const struct draft *draft)
{
    uint8_t **buffers = NEW(draft->arena, uint8_t *, draft->outputs.count);
    EACH (output, draft->outputs)
        buffers[INDEX_IN(draft->outputs, output)] = NEW(draft->arena, uint8_t, output->size);
    return buffers;
}

void feed_frame(const struct draft *draft, thneed_session *session, size_t frame, uint8_t *const *buffers)
{
    EACH (input, draft->inputs)
        if (input->fate == FATE_REQUIRED)
            session->inputs[input->port] = input->values[frame].data;
    EACH (output, draft->outputs)
        if (output->fate != FATE_DROPPED)
            session->outputs[output->port] = buffers[INDEX_IN(draft->outputs, output)];
}

size_t count_events(const struct draft *draft, const struct column *column)
{
    size_t count = 0;
    for (size_t frame = 0; frame < draft->frame_count; frame++)
        count += column->events[frame] != NULL;
    return count;
}

const char *describe_column(const struct draft *draft, size_t column)
{
    return describe_part(draft, draft->columns.items[column].part);
}

const char *describe_part(const struct draft *draft, size_t part)
{
    size_t number = draft->launches_before[part];
    const struct event *operation = frame_operation(draft->trace, &draft->frames, 0, part);
    if (operation->command.operation == OP_LAUNCH)
        return arena_format(draft->arena, "launch %zu (%s)", number, operation->command.launch.kernel);
    return arena_format(draft->arena, "the %s after %zu launches",
                        describe_operation(draft->arena, operation), number);
}

bool column_touches(const struct draft *draft, const struct column *column, const struct channel *channel)
{
    if (is_transfer(column_sample(column)))
        return false;
    struct span span = region_span(&draft->model, channel_region(draft, channel));
    EACH_VIEW (index, &column->commands.items[0]) {
        const struct view *view = &draft->model.views.items[index];
        if (view->allocation == channel_view(draft, channel)->allocation &&
            spans_overlap(view_span(view), span))
            return true;
    }
    return false;
}
