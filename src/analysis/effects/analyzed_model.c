#include "analysis/effects/effects.h"
#include "graph/edit.h"

static void detach_effects(struct arena *arena, struct analyzed_model *analyzed)
{
    DETACH(arena, analyzed->effects);
    EACH (effect, analyzed->effects)
        DETACH(arena, effect->footprints);
}

struct analyzed_model analyzed_copy(struct arena *arena, const struct analyzed_model *analyzed)
{
    struct analyzed_model copy = {model_copy(arena, &analyzed->model), analyzed->effects};
    detach_effects(arena, &copy);
    return copy;
}

void analyzed_tidy(struct arena *arena, struct analyzed_model *analyzed)
{
    const size_t *new_views = model_tidy(arena, &analyzed->model);
    detach_effects(arena, analyzed);
    EACH (effect, analyzed->effects)
        EACH (footprint, effect->footprints)
            footprint->view = new_views[footprint->view];
}

void analyzed_drop_commands(struct analyzed_model *analyzed, const bool *is_dropped)
{
    size_t kept = 0;
    for (size_t i = 0; i < analyzed->effects.count; i++)
        if (!is_dropped[i]) {
            analyzed->model.commands.items[kept] = analyzed->model.commands.items[i];
            analyzed->effects.items[kept++] = analyzed->effects.items[i];
        }
    analyzed->model.commands.count = analyzed->effects.count = kept;
}

bool *find_constant_allocations(struct arena *arena, const struct analyzed_model *analyzed)
{
    const thneed_model *model = &analyzed->model;
    bool *is_constant = NEW(arena, bool, model->allocations.count);
    for (size_t i = 0; i < model->allocations.count; i++)
        is_constant[i] = true;
    EACH (rotation, model->rotations)
        EACH (member, *rotation)
            is_constant[*member] = false;
    EACH (effect, analyzed->effects)
        EACH (footprint, effect->footprints)
            is_constant[model->views.items[footprint->view].allocation] &= footprint->writes.count == 0;
    return is_constant;
}
