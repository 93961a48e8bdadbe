#include "trial/launch_hashes.h"

#include "replay/core/memory.h"
#include "replay/opencl/backend.h"
#include "trial/child.h"
#include "trial/feed.h"
#include "trial/stepping.h"

/* Many launches on one huge buffer would take minutes to hash. */
static const uint64_t MAX_BYTES_PER_FRAME = (uint64_t)4 << 30;

static struct span overlap(struct span span, const struct range *range)
{
    struct span shared = span_intersection(span, range_span(range));
    return range->role == ROLE_WEIGHTS ? (struct span){shared.start, shared.start} : shared;
}

/* From the first to the last byte that is no weight. It ends at 0 if there is none. */
static struct span hashed_span(const thneed_model *model, const struct view *view)
{
    struct span hull = {0};
    EACH (range, model->allocations.items[view->allocation].ranges) {
        struct span span = overlap(view_span(view), range);
        if (span.end > span.start)
            hull = hull.end ? span_hull(hull, span) : span;
    }
    return hull;
}

struct hasher {
    const thneed_model *model;
    uint64_t *hashes;
};

static thneed_status hash_fetched(void *data, const struct fetched *fetched)
{
    const struct hasher *hasher = data;
    uint64_t *hash = &hasher->hashes[fetched->tag];
    EACH (range, hasher->model->allocations.items[fetched->allocation].ranges) {
        struct span span = overlap(fetched->span, range);
        if (span.end > span.start)
            *hash = hash_bytes(
                *hash, (struct bytes){fetched->bytes + span.start - fetched->span.start, span_size(span)});
    }
    return THNEED_OK;
}

static thneed_status hash_command(thneed_session *session, size_t index, void *fetcher)
{
    const thneed_model *model = session->model;
    const struct command *command = &model->commands.items[index];
    TRY(session_enqueue_command(session, index));
    for (size_t cursor = 0, named;
         command->operation == OP_LAUNCH && (named = command_next_view(command, &cursor)) != NONE;) {
        const struct view *view = &model->views.items[named];
        struct span span = hashed_span(model, view);
        if (span.end)
            TRY(fetch(fetcher, index, view->allocation, movable_span(model, view->allocation, span)));
    }
    return THNEED_OK;
}

thneed_status hash_frame(thneed_session *session, uint64_t *hashes)
{
    struct hasher hasher = {.model = session->model};
    hasher.hashes = hashes;
    struct fetcher fetcher = {session, hash_fetched, .data = &hasher};
    return fetcher_end(&fetcher, walk_frame(session, hash_command, &fetcher));
}

static bool is_affordable(const thneed_model *model)
{
    size_t size = 0;
    EACH (command, model->commands)
        EACH_VIEW (view, command)
            if (hashed_span(model, &model->views.items[view]).end)
                size = add_sizes(size, model->views.items[view].size);
    return size / model->phase_count <= MAX_BYTES_PER_FRAME;
}

void forget_launch_hashes(struct arena *arena, thneed_model *model)
{
    DETACH(arena, model->frames);
    EACH (frame, model->frames)
        frame->hashes = (struct bytes){0};
}

static thneed_status hash_recorded_frames(struct arena *arena, thneed_session *session, thneed_model *model)
{
    TRY(session_keep_outputs(session));
    EACH (frame, model->frames) {
        uint64_t *hashes = NEW(arena, uint64_t, model->commands.count);
        session_set_recorded_inputs(session, frame);
        TRY(hash_frame(session, hashes));
        EACH (output, frame->outputs)
            if (!bytes_equal(*output, session_output(session, INDEX_IN(frame->outputs, output))))
                return THNEED_OK;
        frame->hashes = (struct bytes){(const uint8_t *)hashes, model->commands.count * sizeof *hashes};
    }
    return THNEED_OK;
}

thneed_status record_launch_hashes(struct arena *arena, struct context *context, thneed_model *model)
{
    forget_launch_hashes(arena, model);
    if (!model->frames.count || !is_affordable(model))
        return THNEED_OK;
    thneed_session *session;
    TRY(session_create(context, model, SUBMIT_PLAIN, &session));
    thneed_status status = hash_recorded_frames(arena, session, model);
    thneed_session_destroy(session);
    return status;
}

static thneed_status record_in_child(struct context *context, const void *data, FILE *reply)
{
    thneed_model model = *(const thneed_model *)data;
    TRY(record_launch_hashes(&context->arena, context, &model));
    EACH (frame, model.frames)
        reply_put(reply, frame->hashes);
    return THNEED_OK;
}

thneed_status record_launch_hashes_apart(struct arena *arena, const char *device, thneed_model *model)
{
    struct bytes reply;
    forget_launch_hashes(arena, model);
    if (model->frames.count)
        TRY(child_run(device, LONGEST_TIMEOUT, record_in_child, model, arena, &reply));
    EACH (frame, model->frames)
        frame->hashes = reply_take(&reply);
    return THNEED_OK;
}
