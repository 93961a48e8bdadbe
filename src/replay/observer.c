#include "replay/session.h"

#include <stdlib.h>

static size_t tensor_size(const thneed_model *model, const struct argument *argument)
{
    if (argument->kind != ARGUMENT_VIEW)
        return 0;
    const struct view *view = &model->views.items[argument->view];
    struct place whole = whole_place(NULL, &view->image, view->size);
    return box_size(&whole.box, &view->image);
}

thneed_status observe_launch(thneed_session *session, size_t command)
{
    const struct launch *launch = &session->model->commands.items[command].launch;
    TRY(session_wait(session));
    size_t *sizes = calloc(launch->arguments.count + 1, sizeof *sizes);
    if (!sizes)
        return FAIL_MEMORY();
    EACH (argument, launch->arguments)
        sizes[INDEX_IN(launch->arguments, argument)] = tensor_size(session->model, argument);
    thneed_launch shown = {model_launch_number(session->model, command),
                           session->memory.frame,
                           launch->kernel,
                           launch->dimensions,
                           launch->global,
                           launch->local,
                           launch->arguments.count,
                           sizes};
    session->observed = launch;
    session->observer(session->observer_data, session, &shown);
    session->observed = NULL;
    free(sizes);
    return THNEED_OK;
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
    size_t view = launch->arguments.items[index].view;
    TRY(emulation_load_view(session, view));
    TRY(keep_order(session));
    return read_and_wait(
        session->queue,
        whole_place(memory_view(&session->memory, view), &session->model->views.items[view].image, size),
        data);
}
