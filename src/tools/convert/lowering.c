#include "tools/convert/lowering.h"

size_t whole_view(struct lowering *lowering, size_t index)
{
    thneed_model *model = &lowering->model;
    if (table_get(&lowering->view_by_allocation, index) == NONE) {
        const struct allocation *allocation = &model->allocations.items[index];
        table_set(&lowering->view_by_allocation, lowering->arena, index, model->views.count);
        *APPEND(lowering->arena, model->views) = (struct view){index, 0, allocation->size, allocation->image};
    }
    return table_get(&lowering->view_by_allocation, index);
}

size_t add_buffer(struct lowering *lowering, size_t size, struct bytes data)
{
    struct allocation *allocation = APPEND(lowering->arena, lowering->model.allocations);
    allocation->size = size;
    *APPEND(lowering->arena, allocation->ranges) =
        (struct range){0, size, data.size ? ROLE_WEIGHTS : ROLE_SCRATCH, data};
    return whole_view(lowering, lowering->model.allocations.count - 1);
}

thneed_status read_launched_kernel(struct lowering *lowering, const struct launch *launch,
                                   struct kernel *kernel)
{
    const struct program *program = &lowering->original->programs.items[launch->program];
    struct bytes kernels;
    TRY(import_program(lowering->arena, &lowering->front_end, program, &kernels));
    TRY(import_kernel(lowering->arena, kernels, launch->kernel, kernel));
    if (kernel->parameters.count != launch->arguments.count)
        return FAIL_TO_LOWER("its kernel has %zu parameters", kernel->parameters.count);
    return THNEED_OK;
}
