#include "replay/core/ports.h"
#include "replay/opencl/session.h"

static const struct region *region_at(const struct session_port *port, const struct command *command)
{
    if (command->operation != port->transfer || command->port != port->index)
        return NULL;
    return port->transfer == OP_WRITE ? &command->target : &command->source;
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

static thneed_status check_object(const struct session_port *port, const struct object_facts *object,
                                  bool is_image)
{
    const thneed_model *model = port->session->model;
    const char *name = port->info->name;
    if (object->context != (uintptr_t)opencl_session(port->session)->context->handle)
        return FAIL(THNEED_ERROR_USAGE, "%s was given an object of another context", name);
    if (!is_image && object->size < port->info->size)
        return FAIL(THNEED_ERROR_USAGE, "%s was given a buffer of %zu bytes, expected at least %zu", name,
                    (size_t)object->size, port->info->size);
    EACH (command, model->commands) {
        const struct region *region = region_at(port, command);
        if (region && is_image &&
            !is_image_like(object, &model->views.items[region->view].image, region->box.extent))
            return FAIL(THNEED_ERROR_USAGE,
                        "%s was given an image unlike its own, expected a buffer of %zu bytes", name,
                        port->info->size);
        if (command->operation != OP_LAUNCH || port->transfer != OP_WRITE)
            continue;
        EACH (argument, command->launch.arguments)
            if (argument->kind == ARGUMENT_INPUT && argument->input == port->index)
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
static bool stand_in(struct opencl_session *session, size_t view, bool for_allocation, cl_mem object)
{
    const thneed_model *model = session->core.model;
    const struct view *views = model->views.items;
    bool any_new = false;
    for (size_t i = 0; i < model->views.count; i++)
        if (i == view || (for_allocation && views[i].allocation == views[view].allocation)) {
            struct substitute *substitute = &session->substitutes[i];
            any_new |= object && !substitute->was_used;
            *substitute = (struct substitute){object, object || substitute->was_used};
        }
    return any_new;
}

/* object may be NULL. Gives whether each of the port's transfers is spared. */
static bool substitute(const struct session_port *port, cl_mem object, bool is_image, cl_mem_flags flags)
{
    struct opencl_session *session = opencl_session(port->session);
    const thneed_model *model = port->session->model;
    bool all = true, any_new = false;
    /* The host reads a closed loop's output from where the kernels have left it. */
    bool hides_loop = port->transfer == OP_READ && port->session->looped_outputs[port->index] &&
                      flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY);
    EACH (command, model->commands) {
        const struct region *region = region_at(port, command);
        if (!region || !bypass_is_possible(model, session->bypassable, command, region->view)) {
            all &= !region;
            continue;
        }
        size_t index = model->views.items[region->view].allocation;
        const struct allocation *allocation = &model->allocations.items[index];
        bool fits = object && !hides_loop && is_image == (allocation->image.type != 0) &&
                    kernels_may_use(flags, allocation, port->transfer);
        any_new |= stand_in(session, region->view, !command->is_direct, fits ? object : NULL);
        all &= fits;
    }
    if (any_new && session->views && !port->session->failed)
        kernels_note_changing(session);
    return all;
}

void unbind_port(thneed_session *session, enum operation transfer, size_t index)
{
    struct session_port port = session_port_at(session, transfer, index);
    clReleaseMemObject(*port_bound_object(&port));
    *port_bound_object(&port) = NULL;
    substitute(&port, NULL, false, 0);
}

void bindings_release(thneed_session *session)
{
    size_t ports = session->model->inputs.count + session->model->outputs.count;
    for (size_t i = 0; session->bound_inputs && i < ports; i++)
        if (session->bound_inputs[i])
            clReleaseMemObject(session->bound_inputs[i]);
}

static thneed_status bind_by_name(thneed_session *session, enum operation transfer, const char *name,
                                  cl_mem object)
{
    struct session_port port;
    TRY(session_find_port(session, transfer, name, object != NULL, &port));
    if (!object) {
        port_set_memory(&port, NULL);
        return THNEED_OK;
    }
    if (!is_on_opencl(session))
        return FAIL(THNEED_ERROR_USAGE, NO_OBJECTS);
    struct object_facts facts = {0};
    TRY_WITHIN(query_object(object, &facts), "%s", name);
    bool is_image = facts.type != CL_MEM_OBJECT_BUFFER;
    TRY(check_object(&port, &facts, is_image));
    TRY_OPENCL(clRetainMemObject(object), "retain the object");
    /* Taken out first, since the substitutes are about to be replaced anyway. */
    cl_mem old = *port_bound_object(&port);
    *port_bound_object(&port) = NULL;
    port_set_memory(&port, NULL);
    *port_bound_object(&port) = object;
    if (old)
        clReleaseMemObject(old);
    struct binding *binding = binding_at(opencl_session(session), transfer, port.index);
    binding->is_image = is_image;
    if (!substitute(&port, object, is_image, facts.flags) && !binding->told_of_copy) {
        write_log(
            &session->options,
            "%s is copied on the device: the model's own memory for it has other uses, or is of another kind",
            name);
        binding->told_of_copy = true;
    }
    return THNEED_OK;
}

thneed_status thneed_session_bind_input(thneed_session *session, const char *name, cl_mem object)
{
    return GUARDED(session, bind_by_name(session, OP_WRITE, name, object));
}

thneed_status thneed_session_bind_output(thneed_session *session, const char *name, cl_mem object)
{
    return GUARDED(session, bind_by_name(session, OP_READ, name, object));
}
