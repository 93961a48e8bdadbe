#include "graph/model.h"

const char *const instruction_set_names[] = {"avx2", "avx512", "neon"};

static uint64_t hash_argument(uint64_t hash, const struct argument *argument)
{
    hash = hash_number(hash, argument->kind);
    if (argument->kind == ARGUMENT_SCALAR)
        return hash_bytes(hash, argument->scalar);
    if (argument->kind == ARGUMENT_SAMPLER)
        return HASH_OBJECT(hash, argument->sampler);
    return argument->kind == ARGUMENT_NULL ? hash : hash_number(hash, argument->view);
}

static uint64_t hash_command(uint64_t hash, const struct command *command)
{
    const size_t fields[] = {command->operation, command->entry, command->phase};
    hash = HASH_OBJECT(hash, fields);
    EACH (varying, command->varying)
        hash = hash_number(hash, varying->field + FIELD_COUNT * varying->axis);
    if (command->operation != OP_LAUNCH) {
        EACH_VIEW (view, command)
            hash = hash_number(hash, view);
        return hash;
    }
    const struct launch *launch = &command->launch;
    hash = hash_bytes(hash_number(hash, launch->program), bytes_of_text(launch->kernel));
    for (size_t axis = 0; axis < launch->dimensions; axis++)
        hash = hash_number(hash_number(hash_number(hash, launch->offset[axis]), launch->global[axis]),
                           launch->local[axis]);
    EACH (argument, launch->arguments)
        hash = hash_argument(hash, argument);
    return hash;
}

uint64_t model_fingerprint(const thneed_model *model)
{
    uint64_t hash = model->rotations.count;
    EACH (allocation, model->allocations)
        hash =
            hash_number(hash_number(hash, allocation->size), allocation_role_size(allocation, ROLE_SCRATCH));
    EACH (view, model->views)
        hash = HASH_OBJECT(hash, *view);
    EACH (command, model->commands)
        hash = hash_command(hash, command);
    return hash;
}

bool model_is_machine_code_alone(const thneed_model *model)
{
    bool is = model->machine_code.count;
    EACH (program, model->programs)
        is &= !program->units.count && !program->binaries.count;
    return is;
}
