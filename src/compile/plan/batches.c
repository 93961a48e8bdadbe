#include "base/table.h"
#include "compile/plan/plan.h"

#include <string.h>

enum { ELEMENT = sizeof(float) };

/* Such launches each do a slice of one job, like a channel of a convolution. */
static bool continues_batch(const struct plan *plan, size_t index)
{
    const struct command *command = &plan->model->commands.items[index], *before = command - 1;
    if (!index || plan->variant_of[index] != plan->variant_of[index - 1] || !run_together(command, before))
        return false;
    bool has_other_scalars = false, has_same_views = true;
    ENUMERATE (place, argument, command->launch.arguments) {
        const struct argument *other = &before->launch.arguments.items[place];
        has_other_scalars |=
            argument->kind == ARGUMENT_SCALAR && !bytes_equal(argument->scalar, other->scalar);
        has_same_views &= argument->kind != ARGUMENT_VIEW || argument->view == other->view;
    }
    return has_other_scalars && has_same_views;
}

static struct span join_overlaps(const thneed_model *model, const struct command *command,
                                 const struct view *view)
{
    struct span span = view_span(view);
    for (size_t size = 0; size != span_size(span);) {
        size = span_size(span);
        EACH_VIEW (index, command) {
            const struct view *other = &model->views.items[index];
            if (other->allocation == view->allocation && spans_overlap(span, view_span(other)))
                span = span_hull(span, view_span(other));
        }
    }
    return span;
}

static void find_areas(struct arena *arena, const thneed_model *model, struct batch *batch)
{
    const struct command *command = &model->commands.items[batch->commands.start];
    batch->seats = NEW(arena, struct seat, command->launch.arguments.count);
    batch->obstacle = command->varying.count ? "its size changes from frame to frame" : NULL;
    ENUMERATE (index, argument, command->launch.arguments) {
        if (argument->kind == ARGUMENT_INPUT)
            batch->obstacle = "a scalar changes from frame to frame";
        if (argument->kind != ARGUMENT_VIEW)
            continue;
        const struct view *view = &model->views.items[argument->view];
        struct span span = join_overlaps(model, command, view);
        struct area area = {view->allocation, span.start / ELEMENT, span_size(span) / ELEMENT};
        size_t place = 0;
        while (place < batch->areas.count && memcmp(&batch->areas.items[place], &area, sizeof area) != 0)
            place++;
        if (place == batch->areas.count)
            *APPEND(arena, batch->areas) = area;
        batch->seats[index] = (struct seat){place, (view->offset - span.start) / ELEMENT};
        if (view->offset % ELEMENT)
            batch->obstacle = "its data is not all of 32 bits";
    }
}

static uint64_t hash_batch(const struct plan *plan, const struct batch *batch)
{
    uint64_t hash = hash_number(batch->obstacle != NULL, plan->variant_of[batch->commands.start]);
    EACH (area, batch->areas)
        hash = hash_number(hash, area->element_count);
    for (size_t i = batch->commands.start; i < batch->commands.end; i++)
        ENUMERATE (index, argument, plan->model->commands.items[i].launch.arguments)
            hash = argument->kind == ARGUMENT_SCALAR ? hash_bytes(hash, argument->scalar)
                                                     : HASH_OBJECT(hash, batch->seats[index]);
    return hash;
}

void plan_batches(struct arena *arena, bool is_for_opencl, struct plan *plan)
{
    ENUMERATE (index, command, plan->model->commands)
        if (command->operation == OP_LAUNCH && continues_batch(plan, index))
            LAST(plan->batches).commands.end++;
        else if (command->operation == OP_LAUNCH)
            APPEND(arena, plan->batches)->commands = (struct span){index, index + 1};
    struct table firsts = {0};
    ENUMERATE (index, batch, plan->batches) {
        find_areas(arena, plan->model, batch);
        /* A kernel cannot take an image's pixels as a buffer, and a type must stay with its tensor. */
        EACH (argument, plan->model->commands.items[batch->commands.start].launch.arguments)
            if (is_for_opencl && argument->kind == ARGUMENT_VIEW &&
                (argument->type || plan->model->views.items[argument->view].image.type))
                batch->obstacle = "it has an image, or a stated type";
        uint64_t key = hash_batch(plan, batch);
        if (table_get(&firsts, key) == NONE)
            table_set(&firsts, arena, key, index);
        batch->like = table_get(&firsts, key);
    }
}
