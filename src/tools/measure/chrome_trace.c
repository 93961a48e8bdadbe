/* A timeline in Chrome's trace event format, written an event at a time, since there may be millions. */
#include "serialize/model/format.h"
#include "tools/measure/measure.h"

#include <math.h>
#include <string.h>

enum track { TRACK_FRAMES = 1, TRACK_COMMANDS };

struct trace {
    struct arena *arena;
    struct json_writer writer;
    struct pending_file *file;
    size_t event_count;
};

static thneed_status write_text(const struct trace *trace, const char *text)
{
    return pending_file_write(trace->file, text, strlen(text));
}

/* Deletes it. */
static thneed_status write_event(struct trace *trace, cJSON *event)
{
    char *text = trace->writer.out_of_memory ? NULL : cJSON_PrintUnformatted(event);
    cJSON_Delete(event);
    thneed_status status = text ? write_text(trace, trace->event_count++ ? ",\n" : "\n") : FAIL_MEMORY();
    if (status == THNEED_OK)
        status = write_text(trace, text);
    cJSON_free(text);
    return status;
}

static cJSON *start_event(struct json_writer *writer, const char *name, const char *type, enum track track)
{
    cJSON *event = cJSON_CreateObject();
    PUT_TEXT(event, "name", name);
    PUT_TEXT(event, "ph", type);
    PUT_SIZE(event, "pid", 1);
    PUT_SIZE(event, "tid", track);
    return event;
}

static thneed_status write_label(struct trace *trace, const char *kind, enum track track, const char *label)
{
    struct json_writer *writer = &trace->writer;
    cJSON *event = start_event(writer, kind, "M", track);
    PUT_TEXT(PUT_OBJECT(event, "args"), "name", label);
    return write_event(trace, event);
}

/* Both ends are rounded to nanoseconds first, because viewers drop slices that overlap. */
static void put_span(struct json_writer *writer, cJSON *event, const char *category, double start, double end)
{
    PUT_TEXT(event, "cat", category);
    PUT_NUMBER(event, "ts", round(start * 1e9) / 1e3);
    PUT_NUMBER(event, "dur", (round(end * 1e9) - round(start * 1e9)) / 1e3);
}

static thneed_status write_frame(struct trace *trace, const struct timeline *timeline, size_t number)
{
    struct json_writer *writer = &trace->writer;
    const thneed_model *model = timeline->model;
    const struct timed_frame *frame = &timeline->frames.items[number];
    cJSON *event = start_event(writer, arena_format(trace->arena, "frame %zu", number), "X", TRACK_FRAMES);
    put_span(writer, event, "frame", frame->start, frame->start + frame->span);
    TRY(write_event(trace, event));
    ENUMERATE (index, command, model->commands) {
        const struct command_run *interval = &frame->intervals[index];
        if (!interval->has_run)
            continue;
        event = start_event(writer, command_name(trace->arena, model, command), "X", TRACK_COMMANDS);
        put_span(writer, event, operation_names[command->operation], frame->start + interval->start,
                 frame->start + interval->end);
        cJSON *arguments = PUT_OBJECT(event, "args");
        PUT_SIZE(arguments, "frame", number);
        put_command_facts(writer, arguments, trace->arena, model, &timeline->outline, index);
        TRY(write_event(trace, event));
    }
    return THNEED_OK;
}

thneed_status timeline_write_trace(struct arena *arena, const struct timeline *timeline,
                                   struct pending_file *file)
{
    struct trace trace = {arena, .file = file};
    TRY(write_text(&trace, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":["));
    TRY(write_label(&trace, "process_name", TRACK_FRAMES, target_text(arena, &timeline->device)));
    TRY(write_label(&trace, "thread_name", TRACK_FRAMES, "frames"));
    TRY(write_label(&trace, "thread_name", TRACK_COMMANDS, "commands"));
    for (size_t number = 0; number < timeline->frames.count; number++)
        TRY(write_frame(&trace, timeline, number));
    return write_text(&trace, "\n]}\n");
}
