#include "base/messages.h"
#include "tools/edit/edit.h"

/* The smallest region that holds what is written, and the bytes that it has. */
static struct region region_around(struct arena *arena, const thneed_model *model,
                                   const struct tensor *tensor, span_set *held)
{
    const struct view *view = &model->views.items[tensor->view];
    *held = spans_union(arena, tensor->certain, tensor->uncertain);
    struct span hull = spans_hull(*held);
    size_t pitch = regular_pitch(*held), origin[3] = {hull.start - view->offset};
    if (view->image.type) {
        struct region whole = {tensor->view, image_box(&view->image)};
        *held = spans_of(arena, (struct span){0, model_region_size(model, &whole)});
        return whole;
    }
    if (pitch)
        return (struct region){
            tensor->view,
            buffer_box(origin, (size_t[]){spans_size(*held) / held->count, held->count, 1}, pitch, 0)};
    *held = spans_of(arena, hull);
    return (struct region){tensor->view, linear_box(origin[0], span_size(hull))};
}

static thneed_status add_output(thneed_model *model, const struct analysis *analysis,
                                struct exposure *exposure, command_list *reads_after)
{
    struct arena *arena = &model->arena;
    index_list tensors = {0};
    TRY(find_tensors_at(arena, analysis, &exposure->place, &tensors));
    const struct tensor *first = &analysis->tensors.items[tensors.items[0]];
    if (tensors.count > exposure->place.commands.count)
        return FAIL(THNEED_ERROR_USAGE, "launch %zu writes several tensors, expected one such as %zu:%zu",
                    first->launch, first->launch, first->argument);
    if (!exposure->name)
        exposure->name = arena_format(arena, "launch%zu_%zu", first->launch, first->argument);
    if (port_find(&model->inputs, exposure->name) != NONE ||
        port_find(&model->outputs, exposure->name) != NONE)
        return FAIL(THNEED_ERROR_USAGE, "the name %s is taken", exposure->name);
    bool holds_more = false;
    thneed_port *port = &APPEND(arena, model->outputs)->info;
    EACH (index, tensors) {
        const struct tensor *tensor = &analysis->tensors.items[*index];
        const struct command *launch = &model->commands.items[tensor->command];
        span_set held;
        struct region region = region_around(arena, model, tensor, &held);
        *APPEND(arena, reads_after[tensor->command]) = (struct command){OP_READ,
                                                                        launch->stage,
                                                                        launch->phase,
                                                                        .source = region,
                                                                        .port = model->outputs.count - 1,
                                                                        .entry = launch->entry};
        size_t *shape = NEW(arena, size_t, MAX_RANK), rank = tensor_shape(model, tensor, held, shape);
        if (port->size && port->size != spans_size(held))
            return FAIL(THNEED_ERROR_UNSUPPORTED, "launch %zu writes more in some frames than in others",
                        first->launch);
        *port = (thneed_port){exposure->name, spans_size(held),      tensor->type, rank > 1 ? rank : 0,
                              shape,          .stage = launch->stage};
        holds_more |= port->size > spans_size(tensor->certain);
    }
    if (holds_more)
        report("%s also holds bytes that its launch need not write", exposure->name);
    return THNEED_OK;
}

static void insert_reads(thneed_model *model, const command_list *reads_after)
{
    command_list commands = {0};
    EACH (old, model->commands) {
        *APPEND(&model->arena, commands) = *old;
        EACH (read, reads_after[INDEX_IN(model->commands, old)])
            *APPEND(&model->arena, commands) = *read;
    }
    model->commands = commands;
}

thneed_status expose_tensors(thneed_model *model, const struct analysis *analysis, struct exposure *exposures,
                             size_t count)
{
    command_list *reads_after = NEW(&model->arena, command_list, model->commands.count);
    for (size_t i = 0; i < count; i++)
        TRY(add_output(model, analysis, &exposures[i], reads_after));
    insert_reads(model, reads_after);
    return THNEED_OK;
}
