#include "analysis/launches/launches.h"

static const struct kernel *read_or_explain(struct kernel_cache *cache, const struct program *program,
                                            const char *name)
{
    struct bytes kernels;
    if (import_program(cache->arena, &cache->front_end, program, &kernels) != THNEED_OK) {
        explain(cache->reporter, "%s: %s", name, thneed_last_error());
        return NULL;
    }
    struct kernel *kernel = NEW(cache->arena, struct kernel, 1);
    if (import_kernel(cache->arena, kernels, name, kernel) != THNEED_OK) {
        explain(cache->reporter, "%s cannot be analyzed: %s", name, thneed_last_error());
        return NULL;
    }
    return kernel;
}

static bool suits(const thneed_model *model, const struct parameter *parameter,
                  const struct argument *argument)
{
    bool is_view = argument->kind == ARGUMENT_VIEW, is_scalar = argument->kind == ARGUMENT_SCALAR;
    bool is_image = is_view && model->views.items[argument->view].image.type;
    switch (parameter->kind) {
    case PARAMETER_NUMBER:
        return argument->kind == ARGUMENT_INPUT ||
               (is_scalar && argument->scalar.size == parameter->value->type.size);
    case PARAMETER_POINTER:
        return parameter->value->roots ? (is_view && !is_image) || argument->kind == ARGUMENT_NULL
                                       : argument->kind == ARGUMENT_LOCAL;
    case PARAMETER_IMAGE:
        return is_image;
    default:
        return !is_view;
    }
}

const struct kernel *read_kernel(struct kernel_cache *cache, const thneed_model *model,
                                 const struct launch *launch)
{
    const struct program *program = &model->programs.items[launch->program];
    uint64_t key = hash_bytes(program_identity(program), bytes_of_text(launch->kernel));
    if (table_get(&cache->by_program_and_name, key) == NONE) {
        const struct kernel *new = read_or_explain(cache, program, launch->kernel);
        table_set(&cache->by_program_and_name, cache->arena, key, cache->kernels.count);
        *APPEND(cache->arena, cache->kernels) = new;
    }
    const struct kernel *kernel = cache->kernels.items[table_get(&cache->by_program_and_name, key)];
    if (!kernel || kernel->parameters.count != launch->arguments.count)
        return NULL;
    EACH (argument, launch->arguments)
        if (!suits(model, &kernel->parameters.items[INDEX_IN(launch->arguments, argument)], argument))
            return NULL;
    return kernel;
}

static uint64_t view_shape_hash(const thneed_model *model, const struct launch *launch,
                                const struct argument *argument)
{
    const struct view *view = &model->views.items[argument->view];
    uint64_t hash = HASH_OBJECT(0, view->image);
    for (const struct argument *other = launch->arguments.items; other < argument; other++)
        if (other->kind == ARGUMENT_VIEW && model->views.items[other->view].allocation == view->allocation)
            hash = hash_number(hash_number(hash, INDEX_IN(launch->arguments, other)),
                               view->offset - model->views.items[other->view].offset);
    return hash;
}

uint64_t launch_shape_hash(const thneed_model *model, const struct launch *launch)
{
    uint64_t hash = hash_bytes(launch->program, bytes_of_text(launch->kernel));
    hash = HASH_OBJECT(HASH_OBJECT(HASH_OBJECT(hash, launch->global), launch->local), launch->offset);
    EACH (argument, launch->arguments) {
        hash = hash_number(hash, argument->kind);
        if (argument->kind == ARGUMENT_SCALAR)
            hash = hash_bytes(hash, argument->scalar);
        else if (argument->kind == ARGUMENT_VIEW)
            hash = hash_number(hash, view_shape_hash(model, launch, argument));
    }
    return hash;
}
