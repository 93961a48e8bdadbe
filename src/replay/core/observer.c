#include "replay/core/memory.h"
#include "replay/core/ports.h"

#include <string.h>

static size_t tensor_size(const thneed_model *model, const struct argument *argument)
{
    if (argument->kind != ARGUMENT_VIEW)
        return 0;
    struct region whole = whole_region(model, argument->view);
    return model_region_size(model, &whole);
}

/* Nothing tells a scalar's type, so it is shown in each likely way. */
static const char *describe_scalar(struct arena *arena, const char *kind, struct bytes bytes)
{
    enum { MAX_SHOWN = 32 };
    const char *digits = arena_hex(arena, (struct bytes){bytes.data, min_size(bytes.size, MAX_SHOWN)});
    if (!digits)
        return NULL;
    union {
        int64_t integer;
        float real;
    } value = {0};
    if (bytes.size > sizeof value)
        return arena_format(arena, "%s of %zu bytes, %s", kind, bytes.size, digits);
    memcpy(&value, bytes.data, bytes.size);
    unsigned unused = 64 - 8 * (unsigned)bytes.size;
    long long integer = (int64_t)((uint64_t)value.integer << unused) >> unused;
    return arena_format(arena, bytes.size == sizeof(float) ? "%s %s, %lld or %g" : "%s %s, %lld", kind,
                        digits, integer, value.real);
}

static const char *describe(const thneed_session *session, struct arena *arena,
                            const struct argument *argument)
{
    const thneed_model *model = session->model;
    const struct view *view = argument->kind == ARGUMENT_VIEW ? &model->views.items[argument->view] : NULL;
    if (view && view->image.type)
        return arena_format(arena, "image %zu, %zu x %zu x %zu pixels of %s", view->allocation,
                            view->image.extent[0], view->image.extent[1], view->image.extent[2],
                            thneed_type_name(image_element_type(&view->image)));
    if (view)
        return arena_format(arena,
                            view->offset ? "buffer %zu, %zu bytes from byte %zu" : "buffer %zu, %zu bytes",
                            view->allocation, view->size, view->offset);
    if (argument->kind == ARGUMENT_SCALAR)
        return describe_scalar(arena, "scalar", argument->scalar);
    if (argument->kind == ARGUMENT_INPUT)
        return describe_scalar(arena, "input",
                               (struct bytes){session_input(session, argument->input),
                                              model->inputs.items[argument->input].info.size});
    if (argument->kind == ARGUMENT_LOCAL)
        return arena_format(arena, "local memory, %zu bytes", argument->local_size);
    return argument->kind == ARGUMENT_NULL ? "NULL" : "sampler";
}

static thneed_status show_launch(thneed_session *session, struct arena *arena, size_t command,
                                 const struct launch *launch)
{
    size_t *sizes = NEW(arena, size_t, launch->arguments.count);
    const char **texts = NEW(arena, const char *, launch->arguments.count);
    if (!sizes || !texts)
        return FAIL_MEMORY();
    for (size_t i = 0; i < launch->arguments.count; i++) {
        sizes[i] = tensor_size(session->model, &launch->arguments.items[i]);
        texts[i] = describe(session, arena, &launch->arguments.items[i]);
        if (!texts[i])
            return FAIL_MEMORY();
    }
    thneed_launch shown = {model_launch_number(session->model, command),
                           session->frame,
                           launch->kernel,
                           launch->dimensions,
                           launch->global,
                           launch->local,
                           launch->arguments.count,
                           sizes,
                           texts};
    session->observed = launch;
    session->observer(session->observer_data, session, &shown);
    session->observed = NULL;
    return THNEED_OK;
}

thneed_status observe_launch(thneed_session *session, size_t command, const struct launch *launch)
{
    TRY(session_wait(session));
    struct arena arena = {0};
    thneed_status status = show_launch(session, &arena, command, launch);
    arena_free(&arena);
    return status;
}

thneed_status thneed_session_set_observer(thneed_session *session, thneed_observer *observer, void *user_data)
{
    if (!session_enter(session))
        return THNEED_ERROR_USAGE;
    session->observer = observer;
    session->observer_data = user_data;
    return session_leave(session, THNEED_OK);
}

thneed_status thneed_session_read_tensor(thneed_session *session, size_t index, void *data, size_t size)
{
    const struct launch *launch = session ? session->observed : NULL;
    if (!launch)
        return FAIL(THNEED_ERROR_USAGE, "tensors can be read only from the session's observer");
    size_t expected =
        index < launch->arguments.count ? tensor_size(session->model, &launch->arguments.items[index]) : 0;
    if (expected == 0)
        return FAIL(THNEED_ERROR_USAGE, "argument %zu of %s is no buffer or image", index, launch->kernel);
    if (!data || size != expected)
        return FAIL(THNEED_ERROR_USAGE, "argument %zu of %s was given %zu bytes, expected %zu", index,
                    launch->kernel, data ? size : 0, expected);
    return session_read_region(session, whole_region(session->model, launch->arguments.items[index].view),
                               data);
}
