#include "trial/stepping.h"

#include "replay/core/memory.h"

#include <stdlib.h>

enum { MIN_BUFFER_SIZE = 4 * FETCH_SIZE };

static thneed_status deliver(struct fetcher *fetcher)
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
    size_t size = span.end - span.start;
    if (fetcher->count == MAX_PENDING_FETCHES || size > fetcher->buffer_size - fetcher->used)
        TRY(deliver(fetcher));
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
        status = deliver(fetcher);
    else
        fetcher->session->backend->drain(fetcher->session); /* what was enqueued uses the buffer */
    free(fetcher->buffer);
    return status;
}
