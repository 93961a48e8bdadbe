#include "runs/launch_hashes.h"

#include "runs/feed.h"
#include "runs/isolate.h"
#include "runs/memory_bytes.h"

#include <stdlib.h>

/* Many launches on one huge buffer would take minutes to hash. */
static const uint64_t MAX_BYTES_PER_FRAME = (uint64_t)4 << 30;

struct hasher {
    uint64_t *hashes;
    uint8_t *room;
};

static struct span overlap(const struct view *view, const struct range *range)
{
    size_t start = max_size(view->offset, range->offset),
           end = min_size(view->offset + view->size, range->offset + range->size);
    return (struct span){start, range->role == ROLE_WEIGHTS ? start : max_size(start, end)};
}

static size_t hashed_size(const thneed_model *model, const struct view *view)
{
    size_t size = 0;
    EACH (range, model->allocations.items[view->allocation].ranges)
        size += overlap(view, range).end - overlap(view, range).start;
    return size;
}

static thneed_status hash_command(thneed_session *session, size_t index, void *data)
{
    const struct hasher *hasher = data;
    const thneed_model *model = session->model;
    const struct command *command = &model->commands.items[index];
    TRY(session_enqueue_command(session, index));
    for (size_t cursor = 0, named;
         command->operation == OP_LAUNCH && (named = command_next_view(command, &cursor)) != NONE;) {
        const struct view *view = &model->views.items[named];
        if (hashed_size(model, view) == 0)
            continue;
        TRY(read_span(session, view->allocation, view_span(view), hasher->room));
        EACH (range, model->allocations.items[view->allocation].ranges) {
            struct span span = overlap(view, range);
            if (span.end > span.start)
                hasher->hashes[index] =
                    hash_bytes(hasher->hashes[index], (struct bytes){hasher->room + span.start - view->offset,
                                                                     span.end - span.start});
        }
    }
    return THNEED_OK;
}

thneed_status hash_frame(thneed_session *session, uint64_t *hashes)
{
    size_t largest = 1;
    EACH (view, session->model->views)
        largest = hashed_size(session->model, view) ? max_size(largest, view->size) : largest;
    struct hasher hasher = {.room = malloc(largest)};
    hasher.hashes = hashes;
    thneed_status status = hasher.room ? walk_frame(session, hash_command, &hasher) : FAIL_MEMORY();
    free(hasher.room);
    return status;
}

static bool is_affordable(const thneed_model *model)
{
    size_t size = 0;
    EACH (command, model->commands)
        for (size_t cursor = 0, view; (view = command_next_view(command, &cursor)) != NONE;)
            if (hashed_size(model, &model->views.items[view]))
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
            if (!bytes_equal(*output, (struct bytes){session->outputs[INDEX_IN(frame->outputs, output)],
                                                     output->size}))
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
        TRY(isolate(device, UTMOST_PATIENCE, record_in_child, model, arena, &reply));
    EACH (frame, model->frames)
        frame->hashes = reply_take(&reply);
    return THNEED_OK;
}
