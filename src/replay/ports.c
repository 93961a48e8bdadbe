/* What the caller gives each input and output: host memory, or a memory object of its own. */
#include "replay/session.h"

#include <string.h>

static thneed_status close_loops(thneed_session *session)
{
    const thneed_model *model = session->model;
    EACH (port, model->inputs) {
        if (!port->info.fed_back)
            continue;
        uint8_t **input = &session->looped_inputs[INDEX_IN(model->inputs, port)];
        uint8_t **output = &session->looped_outputs[port->feedback_output];
        *input = NEW(&session->arena, uint8_t, port->info.size);
        if (!*output)
            *output = NEW(&session->arena, uint8_t, model->outputs.items[port->feedback_output].info.size);
        if (!*input || !*output)
            return FAIL_MEMORY();
    }
    return THNEED_OK;
}

thneed_status ports_create(thneed_session *session)
{
    struct arena *arena = &session->arena;
    size_t inputs = session->model->inputs.count, outputs = session->model->outputs.count;

    session->inputs = NEW(arena, const void *, inputs);
    session->outputs = NEW(arena, void *, outputs);
    session->bound_inputs = NEW(arena, struct binding, inputs + outputs);
    session->looped_inputs = NEW(arena, uint8_t *, inputs + outputs);
    if (!session->inputs || !session->outputs || !session->bound_inputs || !session->looped_inputs)
        return FAIL_MEMORY();
    session->bound_outputs = session->bound_inputs + inputs;
    session->looped_outputs = session->looped_inputs + inputs;
    TRY(bypasses_find(session));
    return session->options.close_loops ? close_loops(session) : THNEED_OK;
}

void ports_destroy(thneed_session *session)
{
    for (size_t i = 0;
         session->bound_inputs && i < session->model->inputs.count + session->model->outputs.count; i++)
        if (session->bound_inputs[i].object)
            clReleaseMemObject(session->bound_inputs[i].object);
}

const void *session_input(const thneed_session *session, size_t input)
{
    if (session->looped_inputs[input])
        return session->looped_inputs[input];
    const struct port *port = &session->model->inputs.items[input];
    return session->inputs[input] || !port->info.optional ? session->inputs[input] : port->initial.data;
}

void ports_feed_loops(thneed_session *session, bool first)
{
    EACH (port, session->model->inputs) {
        uint8_t *looped = session->looped_inputs[INDEX_IN(session->model->inputs, port)];
        if (looped)
            memcpy(looped,
                   first ? port->initial.data
                         : session->looped_outputs[port->feedback_output] + port->feedback_offset,
                   port->info.size);
    }
}

thneed_status ports_check(const thneed_session *session, size_t stage)
{
    const thneed_model *model = session->model;
    EACH (port, model->inputs) {
        size_t index = INDEX_IN(model->inputs, port);
        if (port->info.stage <= stage && !session_input(session, index) &&
            !session->bound_inputs[index].object)
            return FAIL(THNEED_ERROR_USAGE, "%s is not set, expected %zu bytes", port->info.name,
                        port->info.size);
    }
    EACH (port, model->outputs) {
        const struct binding *output = &session->bound_outputs[INDEX_IN(model->outputs, port)];
        for (const struct binding *other = session->bound_inputs; output->object && other < output; other++)
            if (other->object == output->object)
                return FAIL(THNEED_ERROR_USAGE, "the object bound to %s is also bound to another port",
                            port->info.name);
    }
    return THNEED_OK;
}

/* One port of a session. */
struct end {
    thneed_session *session;
    enum operation operation; /* of its transfers */
    size_t index;
    const thneed_port *info;
};

static thneed_status find_end(thneed_session *session, enum operation operation, const char *name,
                              bool is_given, struct end *end)
{
    const port_list *ports = operation == OP_WRITE ? &session->model->inputs : &session->model->outputs;
    size_t index = name ? port_find(ports, name) : NONE;
    if (index == NONE)
        return FAIL(THNEED_ERROR_USAGE, "the model has no %s named \"%s\"",
                    operation == OP_WRITE ? "input" : "output", name ? name : "");
    if (is_given && operation == OP_WRITE && session->looped_inputs[index])
        return FAIL(THNEED_ERROR_USAGE, "%s cannot be set, because its loop is closed", name);
    *end = (struct end){session, operation, index, &ports->items[index].info};
    return THNEED_OK;
}

static const struct region *region_at(const struct end *end, const struct command *command)
{
    if (command->operation != end->operation || command->port != end->index)
        return NULL;
    return end->operation == OP_WRITE ? &command->target : &command->source;
}

/* What the driver says of the caller's object. */
struct object_facts {
    uint64_t context, type, size, flags;
    uint64_t extent[4]; /* of an image: width, height, depth and layers */
    cl_image_format format;
};

/* A narrower answer lands in the low bytes. */
static thneed_status query_object(cl_mem object, struct object_facts *facts)
{
    static const cl_uint names[] = {CL_MEM_CONTEXT, CL_MEM_TYPE,         CL_MEM_SIZE,
                                    CL_MEM_FLAGS,   CL_IMAGE_WIDTH,      CL_IMAGE_HEIGHT,
                                    CL_IMAGE_DEPTH, CL_IMAGE_ARRAY_SIZE, CL_IMAGE_FORMAT};
    _Static_assert(sizeof *facts == COUNT_OF(names) * sizeof(uint64_t), "each name has 8 bytes");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        bool is_of_image = names[i] >= CL_IMAGE_FORMAT;
        if (is_of_image && facts->type == CL_MEM_OBJECT_BUFFER)
            break;
        cl_int code = (is_of_image ? clGetImageInfo : clGetMemObjectInfo)(
            object, names[i], sizeof(uint64_t), (uint8_t *)facts + i * sizeof(uint64_t), NULL);
        if (code == CL_INVALID_MEM_OBJECT)
            return FAIL(THNEED_ERROR_USAGE, "the object is no buffer or image");
        TRY_OPENCL(code, "query the object");
    }
    return THNEED_OK;
}

static bool is_image_like(const struct object_facts *object, const struct image_layout *image,
                          const size_t extent[3])
{
    bool same = object->type == image->type && object->format.image_channel_order == image->channel_order &&
                object->format.image_channel_data_type == image->channel_type;
    size_t pixels = 1, rows = object->extent[image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 3 : 1];
    for (size_t i = 0; i < COUNT_OF(object->extent); i++)
        pixels *= max_size(object->extent[i], 1);
    return same && object->extent[0] == extent[0] && max_size(rows, 1) == extent[1] &&
           pixels == extent[0] * extent[1] * extent[2];
}

static thneed_status check_object(const struct end *end, const struct object_facts *object, bool is_image)
{
    const thneed_model *model = end->session->model;
    const char *name = end->info->name;
    if (object->context != (uintptr_t)end->session->context->handle)
        return FAIL(THNEED_ERROR_USAGE, "%s was given an object of another context", name);
    if (!is_image && object->size < end->info->size)
        return FAIL(THNEED_ERROR_USAGE, "%s was given a buffer of %zu bytes, expected at least %zu", name,
                    (size_t)object->size, end->info->size);
    EACH (command, model->commands) {
        const struct region *region = region_at(end, command);
        if (region && is_image &&
            !is_image_like(object, &model->views.items[region->view].image, region->box.extent))
            return FAIL(THNEED_ERROR_USAGE,
                        "%s was given an image unlike its own, expected a buffer of %zu bytes", name,
                        end->info->size);
        if (command->operation != OP_LAUNCH || end->operation != OP_WRITE)
            continue;
        EACH (argument, command->launch.arguments)
            if (argument->kind == ARGUMENT_INPUT && argument->input == end->index)
                return FAIL(THNEED_ERROR_USAGE, "%s is a kernel's scalar, which takes host memory only",
                            name);
    }
    return THNEED_OK;
}

static bool kernels_may_use(cl_mem_flags flags, const struct allocation *allocation, enum operation operation)
{
    if (operation == OP_WRITE)
        return !(flags & CL_MEM_WRITE_ONLY);
    return !(flags & CL_MEM_READ_ONLY) &&
           (!(flags & CL_MEM_WRITE_ONLY) || allocation->access == ACCESS_WRITE);
}

/* For the view, or for all views of its allocation. Gives whether one of them has only now begun to vary. */
static bool stand_in(struct memory *memory, size_t view, bool for_allocation, cl_mem object)
{
    const struct view *views = memory->model->views.items;
    bool any_new = false;
    for (size_t i = 0; i < memory->model->views.count; i++)
        if (i == view || (for_allocation && views[i].allocation == views[view].allocation)) {
            struct substitute *substitute = &memory->substitutes[i];
            any_new |= object && !substitute->was_used;
            *substitute = (struct substitute){object, object || substitute->was_used};
        }
    return any_new;
}

/* Gives whether each of the port's transfers is spared. */
static bool substitute(const struct end *end, const struct binding *binding)
{
    thneed_session *session = end->session;
    const thneed_model *model = session->model;
    bool all = true, any_new = false;
    /* The host reads a closed loop's output from where the kernels have left it. */
    bool hides_loop = end->operation == OP_READ && session->looped_outputs[end->index] &&
                      binding->flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY);
    EACH (command, model->commands) {
        const struct region *region = region_at(end, command);
        if (!region || !bypass_is_possible(session, command, region->view)) {
            all &= !region;
            continue;
        }
        size_t index = model->views.items[region->view].allocation;
        const struct allocation *allocation = &model->allocations.items[index];
        bool fits = binding->object && !hides_loop && binding->is_image == (allocation->image.type != 0) &&
                    kernels_may_use(binding->flags, allocation, end->operation);
        any_new |=
            stand_in(&session->memory, region->view, !command->is_direct, fits ? binding->object : NULL);
        all &= fits;
    }
    if (any_new && session->memory.views && !session->failed) {
        batches_destroy(session);
        kernels_note_changing(session);
        batches_create(session);
    }
    return all;
}

static thneed_status give(const struct end *end, void *data, cl_mem object)
{
    thneed_session *session = end->session;
    struct binding *binding =
        &(end->operation == OP_WRITE ? session->bound_inputs : session->bound_outputs)[end->index];
    struct object_facts facts = {0};
    if (object)
        TRY_WITHIN(query_object(object, &facts), "%s", end->info->name);
    bool is_image = object && facts.type != CL_MEM_OBJECT_BUFFER;
    if (object) {
        TRY(check_object(end, &facts, is_image));
        TRY_OPENCL(clRetainMemObject(object), "retain the object");
    }
    if (end->operation == OP_WRITE)
        session->inputs[end->index] = data;
    else
        session->outputs[end->index] = data;
    if (!object && !binding->object)
        return THNEED_OK;
    if (binding->object)
        clReleaseMemObject(binding->object);
    binding->object = object;
    binding->flags = facts.flags;
    binding->is_image = is_image;
    if (!substitute(end, binding) && object && !binding->told_of_copy) {
        write_log(
            &session->options,
            "%s is copied on the device: the model's own memory for it has other uses, or is of another kind",
            end->info->name);
        binding->told_of_copy = true;
    }
    return THNEED_OK;
}

static thneed_status give_by_name(thneed_session *session, enum operation operation, const char *name,
                                  void *data, size_t size, cl_mem object)
{
    struct end end;
    TRY(find_end(session, operation, name, data || object, &end));
    if (data && size != end.info->size)
        return FAIL(THNEED_ERROR_USAGE, "%s was given %zu bytes, expected %zu", name, size, end.info->size);
    return give(&end, data, object);
}

thneed_status thneed_session_set_input(thneed_session *session, const char *name, const void *data,
                                       size_t size)
{
    return GUARDED(session, give_by_name(session, OP_WRITE, name, (void *)data, size, NULL));
}

thneed_status thneed_session_set_output(thneed_session *session, const char *name, void *data, size_t size)
{
    return GUARDED(session, give_by_name(session, OP_READ, name, data, size, NULL));
}

thneed_status thneed_session_bind_input(thneed_session *session, const char *name, cl_mem object)
{
    return GUARDED(session, give_by_name(session, OP_WRITE, name, NULL, 0, object));
}

thneed_status thneed_session_bind_output(thneed_session *session, const char *name, cl_mem object)
{
    return GUARDED(session, give_by_name(session, OP_READ, name, NULL, 0, object));
}
