#include "trial/stepping.h"

#include "replay/core/memory.h"

#include <stdlib.h>

enum { MIN_BUFFER_SIZE = 4 * FETCH_SIZE };

thneed_status fetcher_flush(struct fetcher *fetcher)
{
    size_t count = fetcher->count;
    fetcher->count = fetcher->used = 0;
    TRY(session_wait(fetcher->session));
    for (size_t i = 0; i < count; i++)
        TRY(fetcher->take(fetcher->data, &fetcher->pending[i]));
    return THNEED_OK;
}

thneed_status fetch(struct fetcher *fetcher, size_t tag, size_t allocation, struct span span)
{
    size_t size = round_up(span_size(span), _Alignof(max_align_t));
    if (fetcher->count == MAX_PENDING_FETCHES || size > fetcher->buffer_size - fetcher->used)
        TRY(fetcher_flush(fetcher));
    if (size > fetcher->buffer_size) {
        free(fetcher->buffer);
        fetcher->buffer_size = max_size(size, MIN_BUFFER_SIZE);
        fetcher->buffer = malloc(fetcher->buffer_size);
        if (!fetcher->buffer)
            return FAIL_MEMORY();
    }
    uint8_t *bytes = fetcher->buffer + fetcher->used;
    TRY(session_enqueue_read(fetcher->session, allocation, span, bytes));
    fetcher->pending[fetcher->count++] = (struct fetched){tag, allocation, span, bytes};
    fetcher->used += size;
    return THNEED_OK;
}

thneed_status fetcher_end(struct fetcher *fetcher, thneed_status status)
{
    if (status == THNEED_OK)
        status = fetcher_flush(fetcher);
    else
        fetcher->session->backend->drain(fetcher->session); /* what was enqueued uses the buffer */
    free(fetcher->buffer);
    return status;
}

thneed_status walk_frame(thneed_session *session, command_visitor *visit, void *data)
{
    session->is_watched = true;
    thneed_status status = walk_frame_blindly(session, visit, data);
    session->is_watched = false;
    return status;
}

thneed_status walk_frame_blindly(thneed_session *session, command_visitor *visit, void *data)
{
    const thneed_model *model = session->model;
    EACH (command, model->commands)
        if (session_runs_command(session, command)) {
            thneed_status status = visit(session, INDEX_IN(model->commands, command), data);
            if (status != THNEED_OK) {
                session->backend->drain(session); /* what was enqueued uses the caller's memory */
                return status;
            }
        }
    TRY(session_wait(session));
    session_end_frame(session);
    return THNEED_OK;
}
