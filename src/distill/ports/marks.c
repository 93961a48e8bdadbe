/* A mark names the port that has its bytes in every frame. Frameworks copy what they are given, so addresses
 * would not tell. */
#include "distill/ports/ports.h"
#include "graph/naming.h"

#include <string.h>

typedef LIST(const struct port_mark *) mark_list; /* of one name, in order */

static const struct event *event_in(const struct candidate *candidate, size_t frame)
{
    return candidate->recorded->events[frame];
}

/* An input is marked since its last use, and an output before its next. NULL if this frame's was not. */
static const struct port_mark *mark_of_frame(mark_list marks, const struct candidate *candidate, size_t frame)
{
    bool is_output = marks.items[0]->is_output;
    size_t own = event_in(candidate, frame)->issued, limit = is_output ? NONE : 0, low = 0,
           high = marks.count;
    for (size_t other = frame + (is_output ? 1 : NONE); other <= candidate->recorded->sample;
         other += is_output ? 1 : NONE)
        if (event_in(candidate, other)) {
            limit = event_in(candidate, other)->issued;
            break;
        }
    while (low < high)
        if (marks.items[(low + high) / 2]->time < own)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    const struct port_mark *mark = low - !is_output < marks.count ? marks.items[low - !is_output] : NULL;
    return mark && (mark->time < limit) == is_output ? mark : NULL;
}

/* The frames in which the candidate had the marked bytes; 0 if it ever had others. */
static size_t count_matches(const struct frames *frames, mark_list marks, const struct candidate *candidate)
{
    size_t count = 0;
    for (size_t frame = 0; frame <= candidate->recorded->sample; frame++) {
        const struct port_mark *mark =
            event_in(candidate, frame) ? mark_of_frame(marks, candidate, frame) : NULL;
        if (!mark || has_stand_ins(frames, frame))
            continue;
        size_t size = candidate->has_length ? min_size(mark->port.size, candidate->size) : candidate->size;
        if (mark->port.size != size ||
            mark->hash != hash_bytes(0, (struct bytes){candidate->values[frame].data, size}))
            return 0;
        count++;
    }
    return count;
}

/* NULL unless one port has them more often than any other, or is the only required one of those. */
static thneed_port *find_marked_port(struct assembly *assembly, mark_list marks, bool *is_ambiguous)
{
    const struct candidates *candidates = assembly->plan.candidates;
    bool is_output = marks.items[0]->is_output;
    port_list *ports = is_output ? &assembly->model.outputs : &assembly->model.inputs;
    thneed_port *best = NULL;
    size_t best_score = 0;
    ENUMERATE (i, candidate, *(is_output ? &candidates->outputs : &candidates->inputs)) {
        size_t index = (is_output ? assembly->output_ports : assembly->input_ports)[i];
        if (index == NONE || is_computed(&ports->items[index]))
            continue;
        thneed_port *port = &ports->items[index].info;
        size_t count = count_matches(candidates->layout->frames, marks, candidate),
               score = count ? 2 * count + !port->optional : 0;
        if (score && score >= best_score && port != best)
            *is_ambiguous = score == best_score;
        best = score > best_score ? port : best;
        best_score = max_size(best_score, score);
    }
    return *is_ambiguous ? NULL : best;
}

static void describe_port(struct arena *arena, thneed_port *port, const thneed_port *marked,
                          struct notes *notes)
{
    thneed_type type = marked->type ? marked->type : port->type;
    size_t size = thneed_type_size(type);
    for (size_t axis = 0; axis < marked->rank; axis++)
        size = multiply_sizes(size, marked->shape[axis]);
    bool has_shape = marked->rank && !port->has_length;
    if (port->size % thneed_type_size(type) || (has_shape && size != port->size)) {
        add_remark(notes, "warning: %s has %zu bytes, so it cannot be %s as it was marked", port->name,
                   port->size, port_type_text(arena, marked));
        return;
    }
    port->rank = has_shape                                                ? marked->rank
                 : thneed_type_size(type) == thneed_type_size(port->type) ? port->rank
                                                                          : 0;
    port->shape = has_shape ? marked->shape : port->shape;
    port->type = type;
}

static void apply_port_mark(struct arena *arena, struct assembly *assembly, mark_list marks,
                            struct notes *notes)
{
    const struct port_mark *mark = LAST(marks);
    const char *name = usable_name(arena, mark->port.name);
    bool is_ambiguous = false;
    thneed_port *port = find_marked_port(assembly, marks, &is_ambiguous);
    bool is_taken = port && strcmp(port->name, name) != 0 &&
                    (port_find(&assembly->model.inputs, name) != NONE ||
                     port_find(&assembly->model.outputs, name) != NONE);
    const char *problem =
        is_ambiguous  ? "several ports always have its bytes. Try frames in which they differ"
        : !port       ? mark->is_output
                            ? "no output gave its bytes. Try marking the array just as it was read"
                            : "no input got its bytes. Try marking the array just as it is uploaded, before that"
        : port->alias ? arena_format(arena, "its bytes are those of %s", port->name)
        : is_taken    ? "another port has that name"
                      : NULL;
    if (problem) {
        add_remark(notes, "warning: the mark %s names no port: %s", name, problem);
        return;
    }
    rename_port(port, name);
    describe_port(arena, port, &mark->port, notes);
}

static bool has_entry(const thneed_model *model, const char *name)
{
    EACH (entry, model->entries)
        if (strcmp(*entry, name) == 0)
            return true;
    return false;
}

/* Frames of one name may still differ, as one net does at two sizes. */
static void name_entries(struct arena *arena, const struct timeline *timeline, thneed_model *model)
{
    ENUMERATE (index, entry, timeline->entries) {
        const char *marked =
            frame_operation(&entry->runs, entry->runs.count - 1, entry->runs.length - 1)->frame_name;
        if (!marked || !*marked)
            continue;
        const char *name = usable_name(arena, marked);
        for (size_t twin = 2; has_entry(model, name) && strcmp(name, model->entries.items[index]) != 0;
             twin++)
            name = arena_format(arena, "%s%zu", usable_name(arena, marked), twin);
        rename_entry(arena, model, index, name);
    }
}

void apply_marks(struct arena *arena, struct assembly *assembly, struct notes *notes)
{
    const struct frames *frames = assembly->plan.candidates->layout->frames;
    LIST(mark_list) by_name = {0};
    struct table places = {0};
    EACH (mark, frames->trace->port_marks) {
        uint64_t key = hash_bytes(mark->is_output, bytes_of_text(mark->port.name));
        if (table_get(&places, key) == NONE) {
            table_set(&places, arena, key, by_name.count);
            APPEND(arena, by_name);
        }
        *APPEND(arena, by_name.items[table_get(&places, key)]) = mark;
    }
    EACH (marks, by_name)
        apply_port_mark(arena, assembly, *marks, notes);
    if (frames->timeline)
        name_entries(arena, frames->timeline, &assembly->model);
}
