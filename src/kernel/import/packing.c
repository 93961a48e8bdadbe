/* Both programs are of one build, so each struct goes as it is, followed by what it points at. */
#include "kernel/import/import.h"

struct wire {
    FILE *out;           /* to pack */
    struct arena *arena; /* to unpack */
    struct bytes left;
    struct kernel *kernel;
};

static void move_bytes(struct wire *wire, void *data, size_t size)
{
    size = wire->out ? size : min_size(size, wire->left.size);
    if (!size)
        return;
    if (wire->out) {
        fwrite(data, 1, size, wire->out);
        return;
    }
    memcpy(data, wire->left.data, size); // NOLINT(clang-analyzer-core.NonNullParamChecker): it has that size
    wire->left = (struct bytes){wire->left.data + size, wire->left.size - size};
}

static void *move_array(struct wire *wire, const void *items, size_t count, size_t size)
{
    void *place = wire->out ? (void *)items : arena_allocate(wire->arena, count + 1, size);
    move_bytes(wire, place, count * size);
    return place;
}

#define MOVE_LIST(wire, list)                                                                                \
    ((list).items = move_array(wire, (list).items, (list).count, sizeof(__typeof__(*(list).items))),         \
     (list).capacity = (list).count)

static void move_text(struct wire *wire, const char **text)
{
    size_t length = wire->out && *text ? strlen(*text) : NONE;
    move_bytes(wire, &length, sizeof length);
    *text = length == NONE ? NULL : move_array(wire, *text, length, 1);
}

static void move_reference(struct wire *wire, struct value **value)
{
    size_t index = wire->out ? (*value)->index : 0;
    move_bytes(wire, &index, sizeof index);
    *value = wire->kernel->values.items[index];
}

static void move_value(struct wire *wire, struct value *value)
{
    move_text(wire, &value->name);
    MOVE_LIST(wire, value->targets);
    MOVE_LIST(wire, value->numbers);
    MOVE_LIST(wire, value->operands);
    EACH (operand, value->operands)
        move_reference(wire, operand);
    MOVE_LIST(wire, value->operand_types);
    EACH (type, value->operand_types)
        move_text(wire, type);
}

static void move_kernel(struct wire *wire, const char **problem)
{
    struct kernel *kernel = wire->kernel;
    move_bytes(wire, kernel, sizeof *kernel);
    move_text(wire, &kernel->name);
    move_text(wire, problem);
    if (*problem)
        return;
    MOVE_LIST(wire, kernel->values);
    EACH (value, kernel->values)
        *value = move_array(wire, *value, 1, sizeof **value);
    EACH (value, kernel->values)
        move_value(wire, *value);
    MOVE_LIST(wire, kernel->parameters);
    EACH (parameter, kernel->parameters) {
        move_reference(wire, &parameter->value);
        move_text(wire, &parameter->type_name);
        move_text(wire, &parameter->access);
        move_text(wire, &parameter->element);
    }
    MOVE_LIST(wire, kernel->blocks);
    EACH (block, kernel->blocks) {
        MOVE_LIST(wire, block->values);
        EACH (value, block->values)
            move_reference(wire, value);
    }
}

void pack_kernel(FILE *out, struct kernel *kernel, const char *problem)
{
    move_kernel(&(struct wire){out, .kernel = kernel}, &problem);
}

const char *unpack_kernel(struct arena *arena, struct bytes kernels, const char *name, struct kernel *kernel)
{
    for (struct wire wire = {NULL, arena, kernels, kernel}; wire.left.size;) {
        const char *problem = NULL;
        move_kernel(&wire, &problem);
        if (kernel->name && strcmp(kernel->name, name) == 0)
            return problem;
    }
    return "no definition in the source";
}
