#include "tools/frames/timetable.h"

#include "graph/words.h"

static const port_list *ports_of(const struct timetable *timetable, enum direction direction)
{
    return direction == INPUTS ? &timetable->model->inputs : &timetable->model->outputs;
}

static entry_set entries_of(const struct timetable *timetable, enum direction direction,
                            const thneed_port *port)
{
    size_t index = INDEX_IN(*ports_of(timetable, direction), (const struct port *)port);
    return timetable->model->entries.count ? timetable->port_entries[direction][index] : ALL_ENTRIES;
}

thneed_status timetable_create(struct arena *arena, const thneed_model *model, const char *chosen,
                               struct timetable *timetable)
{
    *timetable = (struct timetable){
        model,
        model->schedule,
        {NEW(arena, entry_set, model->inputs.count), NEW(arena, entry_set, model->outputs.count)}};
    find_port_entries(model, timetable->port_entries[INPUTS], timetable->port_entries[OUTPUTS]);
    const char *names = model->entries.count ? list_text(arena, model->entries, MAX_ENTRIES) : "none";
    if (!chosen && model->entries.count > 1)
        return model->schedule.frames.count
                   ? THNEED_OK
                   : FAIL(THNEED_ERROR_USAGE,
                          "the app ran its entry points by no rule, expected --entry with one of: %s", names);
    timetable->schedule = (struct schedule){.repeats = 1};
    entry_set *only = APPEND(arena, timetable->schedule.frames);
    *only = ALL_ENTRIES;
    if (chosen && parse_entries(model, chosen, only) != THNEED_OK)
        return FAIL(THNEED_ERROR_USAGE, "%s; it has: %s", arena_format(arena, "%s", thneed_last_error()),
                    names);
    return THNEED_OK;
}

static entry_set entries_from(const struct timetable *timetable, size_t first)
{
    entry_set all = 0;
    for (size_t frame = first; frame < timetable->schedule.frames.count; frame++)
        all |= timetable->schedule.frames.items[frame];
    return all;
}

const bool *timetable_unused(struct arena *arena, const struct timetable *timetable, enum direction direction,
                             const bool *others)
{
    bool *is_unused = NEW(arena, bool, ports_of(timetable, direction)->count);
    entry_set all = entries_from(timetable, 0);
    ENUMERATE (index, port, *ports_of(timetable, direction))
        is_unused[index] =
            !(entries_of(timetable, direction, &port->info) & all) || (others && others[index]);
    return is_unused;
}

void timetable_prepare(struct arena *arena, const struct timetable *timetable, enum direction direction,
                       port_file_list files)
{
    EACH (file, files) {
        bool is_even = true;
        EACH (port, file->ports)
            EACH (frame, timetable->schedule.frames)
                is_even &= !(*port)->has_length && entries_of(timetable, direction, *port) & *frame;
        file->lengths = is_even ? NULL : NEW(arena, size_t, file->ports.count);
    }
}

void timetable_set_lengths(const struct timetable *timetable, const thneed_session *session, size_t frame,
                           enum direction direction, port_file_list files)
{
    entry_set entries = schedule_at(&timetable->schedule, frame);
    EACH (file, files)
        for (size_t i = 0; file->lengths && i < file->ports.count; i++) {
            const thneed_port *port = file->ports.items[i];
            file->lengths[i] = !(entries_of(timetable, direction, port) & entries) ? NONE
                               : direction == INPUTS                               ? port->size
                                                     : thneed_session_output_length(session, port->name);
        }
}

bool timetable_keeps_reading(const struct timetable *timetable, const struct port_file *file)
{
    entry_set later = entries_from(timetable, timetable->schedule.frames.count - timetable->schedule.repeats);
    EACH (port, file->ports)
        if (entries_of(timetable, INPUTS, *port) & later)
            return true;
    return false;
}
