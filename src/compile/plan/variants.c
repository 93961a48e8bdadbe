/* A routine has its launch's sizes and scalars as constants. Where many launches differ in scalars alone,
 * they share one that takes those as they come. */
#include "base/table.h"
#include "compile/plan/plan.h"

enum { MOST_BAKED_VARIANTS = 4, HUGE_VIEW = 1 << 30 };

bool command_varies(const struct command *command, enum field field, size_t axis)
{
    bool does = false;
    EACH (varying, command->varying)
        does |= varying->field == field && varying->axis == axis;
    return does;
}

bool allocation_rotates(const thneed_model *model, size_t allocation)
{
    bool does = false;
    EACH (rotation, model->rotations)
        EACH (member, *rotation)
            does |= *member == allocation;
    return does;
}

static struct variant describe(struct arena *arena, const thneed_model *model, const struct command *command)
{
    const struct launch *launch = &command->launch;
    struct variant variant = {command, NEW(arena, bool, launch->arguments.count),
                              .is_alone = NEW(arena, bool, launch->arguments.count)};
    ENUMERATE (index, argument, launch->arguments) {
        variant.is_baked[index] = argument->kind == ARGUMENT_SCALAR;
        if (argument->kind != ARGUMENT_VIEW)
            continue;
        const struct view *view = &model->views.items[argument->view];
        size_t overlaps = 0;
        EACH_VIEW (other, command)
            overlaps += model->views.items[other].allocation == view->allocation &&
                        spans_overlap(view_span(&model->views.items[other]), view_span(view));
        variant.is_alone[index] = overlaps == 1;
        variant.has_huge_view |= model->allocations.items[view->allocation].size >= HUGE_VIEW;
    }
    return variant;
}

/* Of all that a routine depends on, but for the scalars. */
static uint64_t hash_family(const thneed_model *model, const struct variant *variant)
{
    const struct launch *launch = &variant->command->launch;
    uint64_t hash =
        hash_bytes(hash_number(launch->program, variant->has_huge_view), bytes_of_text(launch->kernel));
    for (size_t axis = 0; axis < launch->dimensions; axis++) {
        const size_t sizes[] = {
            launch->local[axis],
            command_varies(variant->command, FIELD_GLOBAL, axis) ? NONE : launch->global[axis],
            command_varies(variant->command, FIELD_OFFSET, axis) ? NONE : launch->offset[axis]};
        hash = HASH_OBJECT(hash, sizes);
    }
    ENUMERATE (index, argument, launch->arguments) {
        hash = hash_number(hash, 2 * argument->kind + variant->is_alone[index]);
        if (argument->kind == ARGUMENT_VIEW)
            hash = HASH_OBJECT(hash, model->views.items[argument->view].image);
        else if (argument->kind == ARGUMENT_SAMPLER)
            hash = HASH_OBJECT(hash, argument->sampler);
        else if (argument->kind == ARGUMENT_LOCAL)
            hash = hash_number(hash, argument->local_size);
    }
    return hash;
}

static uint64_t hash_scalars(uint64_t hash, const struct launch *launch)
{
    EACH (argument, launch->arguments)
        hash = argument->kind == ARGUMENT_SCALAR ? hash_bytes(hash, argument->scalar) : hash;
    return hash;
}

static void join(struct variant *variant, const struct launch *launch)
{
    ENUMERATE (index, argument, launch->arguments)
        variant->is_baked[index] =
            variant->is_baked[index] &&
            bytes_equal(argument->scalar, variant->command->launch.arguments.items[index].scalar);
}

void plan_variants(struct arena *arena, struct plan *plan)
{
    const thneed_model *model = plan->model;
    struct table seen = {0}, family_sizes = {0}, by_key = {0};
    struct variant *own = NEW(arena, struct variant, model->commands.count);
    plan->variant_of = NEW(arena, size_t, model->commands.count);
    ENUMERATE (index, command, model->commands) {
        plan->variant_of[index] = NONE;
        if (command->operation != OP_LAUNCH)
            continue;
        own[index] = describe(arena, model, command);
        uint64_t family = hash_family(model, &own[index]), exact = hash_scalars(family, &command->launch);
        size_t size = table_get(&family_sizes, family);
        if (table_get(&seen, exact) == NONE)
            table_set(&family_sizes, arena, family, size == NONE ? 1 : size + 1);
        table_set(&seen, arena, exact, 0);
    }
    ENUMERATE (index, command, model->commands) {
        if (command->operation != OP_LAUNCH)
            continue;
        uint64_t key = hash_family(model, &own[index]);
        key = table_get(&family_sizes, key) > MOST_BAKED_VARIANTS ? key : hash_scalars(key, &command->launch);
        if (table_get(&by_key, key) == NONE) {
            table_set(&by_key, arena, key, plan->variants.count);
            *APPEND(arena, plan->variants) = own[index];
        }
        plan->variant_of[index] = table_get(&by_key, key);
        join(&plan->variants.items[plan->variant_of[index]], &command->launch);
    }
}
