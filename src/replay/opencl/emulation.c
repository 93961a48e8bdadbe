#include "replay/opencl/session.h"
#include "replay/opencl/transfers.h"

#include <stdlib.h>

static const struct view *view_at(const struct opencl_session *session, size_t view)
{
    return &session->core.model->views.items[view];
}

/* The view's pixels as they lie in the buffer, without the rows' padding. */
static struct place rows_of(const struct opencl_session *session, size_t index)
{
    const struct view *view = view_at(session, index);
    size_t origin[3] = {view->offset},
           extent[3] = {view->image.extent[0] * image_pixel_size(&view->image), view->image.extent[1], 1};
    return (struct place){allocation_object(session, view->allocation), false,
                          buffer_box(origin, extent, view->image.row_pitch, 0)};
}

static struct place image_of(const struct opencl_session *session, size_t view)
{
    return (struct place){view_object(session, view), true, image_box(&view_at(session, view)->image)};
}

static thneed_status copy(const struct opencl_session *session, struct place from, struct place to)
{
    TRY(keep_order(session));
    TRY_OPENCL(enqueue_copy(session->queue, from, to, next_event(session)), "copy an emulated image");
    return THNEED_OK;
}

/* Images are copied to and from tightly packed rows only. */
static thneed_status copy_through_packed(const struct opencl_session *session, size_t view, struct place from,
                                         struct place to)
{
    struct place packed = {session->views[view].packed_rows, false,
                           linear_box(0, image_packed_size(&view_at(session, view)->image))};
    TRY(copy(session, from, packed));
    return copy(session, packed, to);
}

thneed_status emulation_load_view(struct opencl_session *session, size_t view)
{
    if (!session->views[view].is_emulated)
        return THNEED_OK;
    return copy_through_packed(session, view, rows_of(session, view), image_of(session, view));
}

thneed_status emulation_load(struct opencl_session *session, const struct command *command)
{
    EACH_VIEW (view, command)
        TRY(emulation_load_view(session, view));
    return THNEED_OK;
}

static bool may_write(const struct opencl_session *session, size_t command, size_t index)
{
    const struct argument *argument =
        &session->core.model->commands.items[command].launch.arguments.items[index];
    if (argument->kind != ARGUMENT_VIEW)
        return false;
    cl_kernel_arg_access_qualifier access = CL_KERNEL_ARG_ACCESS_NONE;
    clGetKernelArgInfo(session->kernels[command].handle, (cl_uint)index, CL_KERNEL_ARG_ACCESS_QUALIFIER,
                       sizeof access, &access, NULL);
    return access != CL_KERNEL_ARG_ACCESS_READ_ONLY &&
           session->core.model->allocations.items[view_at(session, argument->view)->allocation].access !=
               ACCESS_READ;
}

/* Whether the launch may write the view's bytes through another view as well. */
static bool has_rival(const struct opencl_session *session, size_t command, size_t index)
{
    const struct launch *launch = &session->core.model->commands.items[command].launch;
    const struct view *view = view_at(session, index);
    ENUMERATE (i, argument, launch->arguments) {
        const struct view *other = argument->kind == ARGUMENT_VIEW ? view_at(session, argument->view) : view;
        if (other != view && other->allocation == view->allocation &&
            spans_overlap(view_span(view), view_span(other)) && may_write(session, command, i))
            return true;
    }
    return false;
}

/* Then only the bytes that changed in the image may go back. That is rare enough to be done on the host. */
static thneed_status merge(const struct opencl_session *session, size_t view, uint8_t *bytes, size_t size)
{
    uint8_t *before = bytes, *after = bytes + size, *rows = bytes + 2 * size;
    TRY(keep_order(session));
    TRY(read_and_wait(session->queue,
                      (struct place){session->views[view].packed_rows, false, linear_box(0, size)}, before));
    TRY(read_and_wait(session->queue, image_of(session, view), after));
    TRY(read_and_wait(session->queue, rows_of(session, view), rows));
    for (size_t i = 0; i < size; i++)
        rows[i] = after[i] != before[i] ? after[i] : rows[i];
    return write_and_wait(session->queue, rows_of(session, view), rows);
}

static thneed_status store_view(const struct opencl_session *session, size_t view, bool merges)
{
    if (!merges)
        return copy_through_packed(session, view, image_of(session, view), rows_of(session, view));
    size_t size = image_packed_size(&view_at(session, view)->image);
    uint8_t *bytes = calloc(3, size);
    thneed_status status = bytes ? merge(session, view, bytes, size) : FAIL_MEMORY();
    free(bytes);
    return status;
}

thneed_status emulation_store(struct opencl_session *session, size_t index)
{
    const struct command *command = &session->core.model->commands.items[index];
    const struct view_objects *views = session->views;
    if (command->operation != OP_LAUNCH)
        return command->operation != OP_READ && views[command->target.view].is_emulated
                   ? store_view(session, command->target.view, false)
                   : THNEED_OK;
    EACH (argument, command->launch.arguments)
        if (argument->kind == ARGUMENT_VIEW && views[argument->view].is_emulated &&
            may_write(session, index, INDEX_IN(command->launch.arguments, argument)))
            TRY(store_view(session, argument->view, has_rival(session, index, argument->view)));
    return THNEED_OK;
}
