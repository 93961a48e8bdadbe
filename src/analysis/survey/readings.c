#include "analysis/survey/readings.h"

#include "kernel/import/clang.h"

static const struct kernel *read_or_explain(struct optimizer *optimizer, const struct program *program,
                                            const char *name)
{
    const char *module;
    if (clang_compile(optimizer->arena, &optimizer->clang_cache, optimizer->clang_macros, program, &module) !=
        THNEED_OK) {
        explain(optimizer, "%s: %s", name, thneed_last_error());
        return NULL;
    }
    struct kernel *kernel = NEW(optimizer->arena, struct kernel, 1);
    if (ir_read_kernel(optimizer->arena, module, name, kernel) != THNEED_OK) {
        explain(optimizer, "%s cannot be analyzed: %s", name, thneed_last_error());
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

const struct kernel *read_kernel(struct optimizer *optimizer, const thneed_model *model,
                                 const struct launch *launch)
{
    const struct program *program = &model->programs.items[launch->program];
    uint64_t key = hash_bytes(program_identity(program), bytes_of_text(launch->kernel));
    if (table_get(&optimizer->kernel_by_key, key) == NONE) {
        const struct kernel *new = read_or_explain(optimizer, program, launch->kernel);
        table_set(&optimizer->kernel_by_key, optimizer->arena, key, optimizer->kernels.count);
        *APPEND(optimizer->arena, optimizer->kernels) = new;
    }
    const struct kernel *kernel = optimizer->kernels.items[table_get(&optimizer->kernel_by_key, key)];
    if (!kernel || kernel->parameters.count != launch->arguments.count)
        return NULL;
    EACH (argument, launch->arguments)
        if (!suits(model, &kernel->parameters.items[INDEX_IN(launch->arguments, argument)], argument))
            return NULL;
    return kernel;
}

static uint64_t view_likeness(const thneed_model *model, const struct launch *launch,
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

uint64_t launch_likeness(const thneed_model *model, const struct launch *launch)
{
    uint64_t hash = hash_bytes(launch->program, bytes_of_text(launch->kernel));
    hash = HASH_OBJECT(HASH_OBJECT(HASH_OBJECT(hash, launch->global), launch->local), launch->offset);
    EACH (argument, launch->arguments) {
        hash = hash_number(hash, argument->kind);
        if (argument->kind == ARGUMENT_SCALAR)
            hash = hash_bytes(hash, argument->scalar);
        else if (argument->kind == ARGUMENT_VIEW)
            hash = hash_number(hash, view_likeness(model, launch, argument));
    }
    return hash;
}
