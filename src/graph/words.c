#include "graph/words.h"

const char *list_text(struct arena *arena, word_list words, size_t limit)
{
    const char *text = words.count ? words.items[0] : "none";
    for (size_t i = 1; i < min_size(words.count, limit); i++)
        text = arena_format(arena, "%s, %s", text, words.items[i]);
    return words.count > limit ? arena_format(arena, "%s and %zu more", text, words.count - limit) : text;
}

const char *entries_text(struct arena *arena, const thneed_model *model, entry_set entries)
{
    const char *text = "";
    ENUMERATE (entry, name, model->entries)
        if (entries & ENTRY_FLAG(entry))
            text = arena_format(arena, "%s%s%s", text, *text ? "+" : "", *name);
    return text;
}

static const char *frames_text(struct arena *arena, const thneed_model *model, struct span frames)
{
    enum { MOST_PARTS = 12 };
    const entry_set *sets = model->schedule.frames.items;
    const char *text = "";
    for (size_t first = frames.start, end = first, parts = 0; first < frames.end; first = end) {
        if (parts++ == MOST_PARTS)
            return arena_format(arena, "%s and %zu more", text, frames.end - first);
        while (end < frames.end && sets[end] == sets[first])
            end++;
        text = arena_format(arena, "%s%s%s%s", text, *text ? ", " : "",
                            end - first > 1 ? arena_format(arena, "%zu x ", end - first) : "",
                            entries_text(arena, model, sets[first]));
    }
    return text;
}

const char *schedule_text(struct arena *arena, const thneed_model *model)
{
    size_t count = model->schedule.frames.count, once = count - model->schedule.repeats;
    if (count == 0)
        return "none: the app ran them by no rule, so replay needs --entry";
    return arena_format(arena, "%s%sover and over %s", frames_text(arena, model, (struct span){0, once}),
                        once ? ", then " : "", frames_text(arena, model, (struct span){once, count}));
}

static const char *formula_text(struct arena *arena, const thneed_model *model, const struct formula *formula)
{
    if (formula->kind != FORMULA_COUNTER)
        return arena_format(arena, "computed from %s",
                            (formula->kind == FORMULA_OF_INPUT ? model->inputs : model->outputs)
                                .items[formula->source]
                                .info.name);
    return arena_format(
        arena, "%s%s%s",
        formula->later.size ? "differs in the first frame"
        : formula->modulo   ? arena_format(arena, "comes round after %zu frames", formula->modulo)
                            : "counts frames",
        formula->restarts ? " from each " : "", entries_text(arena, model, formula->restarts));
}

const char *port_remarks(struct arena *arena, const thneed_model *model, const struct port *port)
{
    const char *remarks[] = {port->formula.kind    ? formula_text(arena, model, &port->formula)
                             : port->info.optional ? "optional"
                                                   : NULL,
                             port->limit ? arena_format(arena, "below %zu", port->limit) : NULL,
                             port->info.fed_back
                                 ? arena_format(arena, "fed back from %s at byte %zu%s",
                                                model->outputs.items[port->feedback_output].info.name,
                                                port->feedback_offset,
                                                port->info.prompted ? " after a prompt" : "")
                                 : NULL,
                             port->info.has_length ? "of varying length" : NULL};
    const char *text = "";
    for (size_t i = 0; i < COUNT_OF(remarks); i++)
        if (remarks[i])
            text = arena_format(arena, "%s%s%s", text, *text ? ", " : "", remarks[i]);
    return text;
}
