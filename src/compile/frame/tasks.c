#include "compile/frame/tasks.h"

size_t add_tensor(struct frame *frame, size_t size)
{
    *APPEND(&memory, frame->tensors) = (struct tensor){size, .producer = NONE};
    return frame->tensors.count - 1;
}

struct task *insert_task(struct frame *frame, size_t place, size_t command, const struct statement *statement)
{
    APPEND(&memory, frame->tasks);
    struct task *task = &frame->tasks.items[place];
    memmove(task + 1, task, (frame->tasks.count - 1 - place) * sizeof *task);
    *task = (struct task){command,
                          .statement = statement ? arena_copy(&memory, statement, sizeof *statement) : NULL};
    return task;
}

const uint32_t *known_elements(struct frame *frame, const struct statement *statement,
                               const struct memory_access *load)
{
    const thneed_model *model = frame->plan->model;
    struct tensor *tensor = &frame->tensors.items[load->memory];
    if (is_store(load) || load->memory >= model->allocations.count)
        return is_store(load) ? NULL : tensor->values;
    const struct allocation *allocation = &model->allocations.items[load->memory];
    struct interval range = form_range(statement, load, &load->place);
    EACH (part, allocation->ranges)
        if (part->role != ROLE_WEIGHTS &&
            spans_overlap(range_span(part), (struct span){(size_t)range.least * ELEMENT_SIZE,
                                                          (size_t)(range.most + 1) * ELEMENT_SIZE}))
            return NULL;
    EACH (span, tensor->written)
        if (spans_overlap(*span, (struct span){(size_t)range.least, (size_t)range.most + 1}))
            return NULL;
    if (allocation_rotates(model, load->memory))
        return NULL;
    if (!tensor->values) {
        uint8_t *bytes = NEW(&memory, uint8_t, allocation->size);
        allocation_initial_bytes(allocation, bytes);
        tensor->values = (const uint32_t *)bytes;
    }
    return tensor->values;
}

bool as_contraction(struct statement *statement, struct contraction *contraction)
{
    const struct term *terms = statement->terms, *fold = last_fold(statement);
    if (!fold)
        return false;
    const struct term *step = &terms[fold->operands[1]], *product = step, *carry = &terms[step->operands[2]];
    if (is_arithmetic(step, real_arithmetic(LLVMFAdd))) {
        bool comes_first = terms[step->operands[0]].kind == TERM_CARRY;
        carry = &terms[step->operands[!comes_first]];
        product = &terms[step->operands[comes_first]];
    }
    const struct term *addend = &terms[product->operands[2]];
    if (!is_arithmetic(product, multiply_add()) || carry->kind != TERM_CARRY ||
        (product != step && (addend->kind != TERM_CONSTANT || addend->number != MINUS_ZERO)))
        return false;
    *contraction = (struct contraction){&statement->folds[fold->number], .term = fold};
    for (size_t i = 0; i < 2; i++)
        if (terms[product->operands[i]].kind == TERM_LOAD)
            contraction->factors[i] = &statement->accesses[terms[product->operands[i]].number];
    return contraction->factors[0] && contraction->factors[1];
}

struct span *find_lives(const struct frame *frame)
{
    const thneed_model *model = frame->plan->model;
    struct span *lives = NEW(&memory, struct span, frame->tensors.count);
    index_list named = {0};
    ENUMERATE (index, task, frame->tasks) {
        named.count = 0;
        if (task->statement)
            EACH_ACCESS(access, task->statement)
        *APPEND(&memory, named) = access->memory;
        else EACH_VIEW (view, &model->commands.items[task->command]) * APPEND(&memory, named) =
            model->views.items[view].allocation;
        EACH (tensor, named)
            lives[*tensor] = (struct span){lives[*tensor].end ? lives[*tensor].start : index, index + 1};
    }
    return lives;
}

struct routine_argument locate_argument(const struct frame *frame, struct argument_place argument)
{
    const struct tensor *tensor = &frame->tensors.items[argument.tensor];
    size_t offset = (size_t)argument.element * ELEMENT_SIZE;
    if (argument.tensor < frame->plan->model->allocations.count)
        return (struct routine_argument){argument.tensor, offset};
    return (struct routine_argument){tensor->is_constant ? IN_CONSTANTS : IN_POOL, tensor->place + offset};
}

struct bytes gather_constants(const struct frame *frame)
{
    uint8_t *constants = NEW(&memory, uint8_t, frame->constants_size + 1);
    EACH (tensor, frame->tensors)
        if (tensor->is_constant)
            memcpy(constants + tensor->place, tensor->values, tensor->size * ELEMENT_SIZE);
    return (struct bytes){constants, frame->constants_size};
}
