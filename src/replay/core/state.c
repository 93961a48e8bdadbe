/* Saving and restoring what a session carries from frame to frame, and releasing its working memory
 * meanwhile.
 *
 * A saved state is a header, the entry points' pauses, the counters, the closed loops' inputs, the ranges
 * that may differ from a new session's, and a checksum. "Weights" are compared too: a kernel may write to
 * them on a rare input that the capture never saw. */
#include "replay/core/memory.h"

#include <stdlib.h>
#include <string.h>

struct state_header {
    uint64_t model, frame, has_loops;
};

struct range_header {
    uint64_t allocation, range;
};

/* The same after thneed compile, and for the same network with other weights. */
static uint64_t layout_identity(const thneed_model *model)
{
    uint64_t hash = hash_number(model->inputs.count, model->commands.count);
    EACH (allocation, model->allocations)
        EACH (range, allocation->ranges)
            hash = hash_number(hash_number(hash_number(hash, range->offset), range->size), range->role);
    EACH (command, model->commands)
        hash = command->operation == OP_LAUNCH ? hash_bytes(HASH_OBJECT(hash, command->launch.global),
                                                            bytes_of_text(command->launch.kernel))
                                               : hash;
    return hash;
}

static bool is_initial(const struct range *range, const uint8_t *bytes)
{
    struct bytes now = {bytes + range->offset, range->size};
    return range->data.size ? bytes_equal(now, range->data) : bytes_all_equal(now, 0);
}

static bool may_matter(const thneed_session *session, size_t allocation, const struct range *range)
{
    const struct placement *placement = &session->placements[allocation];
    bool is_fixed =
        placement->is_shared ||
        (session->model->allocations.items[allocation].access == ACCESS_READ && !placement->rotation);
    return range->role == ROLE_STATE || (range->role == ROLE_WEIGHTS && !is_fixed);
}

static thneed_status save_allocation(thneed_session *session, size_t index, FILE *out)
{
    const struct allocation *allocation = &session->model->allocations.items[index];
    uint8_t *bytes = NULL;
    thneed_status status = THNEED_OK;
    ENUMERATE (i, range, allocation->ranges) {
        if (!may_matter(session, index, range))
            continue;
        if (!bytes) {
            bytes = malloc(allocation->size);
            status = bytes ? session_read_allocation(session, index, bytes) : FAIL_MEMORY();
        }
        if (status != THNEED_OK)
            break;
        if (range->role == ROLE_STATE || session->placements[index].rotation || !is_initial(range, bytes)) {
            fwrite(&(struct range_header){index, i}, sizeof(struct range_header), 1, out);
            fwrite(bytes + range->offset, 1, range->size, out);
        }
    }
    free(bytes);
    return status;
}

static thneed_status save(thneed_session *session, bool only_working, struct bytes *saved)
{
    const thneed_model *model = session->model;
    char *data = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&data, &size);
    if (!out)
        return FAIL_MEMORY();
    fwrite(&(struct state_header){layout_identity(model), session->frame, session->options.close_loops},
           sizeof(struct state_header), 1, out);
    fwrite(session->pauses, sizeof *session->pauses, model->entries.count, out);
    ENUMERATE (index, port, model->inputs)
        if (port->formula.kind == FORMULA_COUNTER)
            fwrite(&session->derived[index].count, sizeof(size_t), 1, out);
    EACH (port, model->inputs)
        if (port->info.fed_back && session->options.close_loops)
            fwrite(session->looped_inputs[INDEX_IN(model->inputs, port)], 1, port->info.size, out);
    thneed_status status = THNEED_OK;
    for (size_t i = 0; i < model->allocations.count && status == THNEED_OK; i++)
        if (!only_working || session_is_working_memory(session, i))
            status = save_allocation(session, i, out);
    bool complete =
        fflush(out) == 0 &&
        fwrite(&(uint64_t){hash_bytes(0, (struct bytes){(uint8_t *)data, size})}, sizeof(uint64_t), 1, out) &&
        !ferror(out);
    complete &= fclose(out) == 0 && data;
    status = status == THNEED_OK && !complete ? FAIL_MEMORY() : status;
    if (status == THNEED_OK)
        *saved = (struct bytes){(uint8_t *)data, size};
    else
        free(data);
    return status;
}

static const uint8_t *take(struct bytes *rest, size_t size)
{
    if (size > rest->size)
        return NULL;
    *rest = (struct bytes){rest->data + size, rest->size - size};
    return rest->data - size;
}

static thneed_status restore_range(thneed_session *session, size_t index, const struct range *range,
                                   const uint8_t *bytes)
{
    const struct allocation *allocation = &session->model->allocations.items[index];
    if (!allocation->image.type)
        return session_write(session, index, range_span(range), bytes);
    uint8_t *pixels = malloc(allocation->size);
    thneed_status status = pixels ? session_read_allocation(session, index, pixels) : FAIL_MEMORY();
    if (status == THNEED_OK) {
        memcpy(pixels + range->offset, bytes, range->size);
        status = session_write_allocation(session, index, pixels);
    }
    free(pixels);
    return status;
}

static thneed_status fail_damaged(void)
{
    return FAIL(THNEED_ERROR_FORMAT, "the saved state is damaged or incomplete");
}

/* False if it is not there. */
static bool restore_bytes(struct bytes *rest, void *place, size_t size, bool applies)
{
    const uint8_t *bytes = take(rest, size);
    if (bytes && applies && size)
        memcpy(place, bytes, size);
    return bytes != NULL;
}

/* Only checks the state, unless it is to be applied. */
static thneed_status walk(thneed_session *session, struct bytes rest, bool applies)
{
    const thneed_model *model = session->model;
    struct state_header header;
    uint64_t checksum;
    if (rest.size < sizeof header + sizeof checksum)
        return fail_damaged();
    rest.size -= sizeof checksum;
    memcpy(&checksum, rest.data + rest.size, sizeof checksum);
    if (!applies && checksum != hash_bytes(0, rest))
        return fail_damaged();
    memcpy(&header, take(&rest, sizeof header), sizeof header);
    if (header.model != layout_identity(model))
        return FAIL(THNEED_ERROR_USAGE, "the saved state is another model's");
    if (header.has_loops != session->options.close_loops)
        return FAIL(THNEED_ERROR_USAGE, "the state was saved with close_loops %s, unlike this session",
                    header.has_loops ? "on" : "off");
    session->frame = applies ? header.frame : session->frame;
    bool is_whole =
        restore_bytes(&rest, session->pauses, model->entries.count * sizeof *session->pauses, applies);
    ENUMERATE (index, port, model->inputs)
        if (port->formula.kind == FORMULA_COUNTER)
            is_whole &= restore_bytes(&rest, &session->derived[index].count, sizeof(size_t), applies);
    ENUMERATE (index, port, model->inputs)
        if (port->info.fed_back && header.has_loops)
            is_whole &= restore_bytes(&rest, session->looped_inputs[index], port->info.size, applies);
    if (!is_whole)
        return fail_damaged();
    for (struct range_header entry; rest.size >= sizeof entry;) {
        memcpy(&entry, take(&rest, sizeof entry), sizeof entry);
        if (entry.allocation >= model->allocations.count ||
            entry.range >= model->allocations.items[entry.allocation].ranges.count)
            return fail_damaged();
        const struct range *range = &model->allocations.items[entry.allocation].ranges.items[entry.range];
        const uint8_t *bytes = take(&rest, range->size);
        if (!bytes)
            return fail_damaged();
        if (session->placements[entry.allocation].is_shared)
            return FAIL(THNEED_ERROR_USAGE,
                        "the saved state has changed weights, which this session shares with others");
        if (applies)
            TRY(restore_range(session, entry.allocation, range, bytes));
    }
    return rest.size == 0 ? THNEED_OK : fail_damaged();
}

thneed_status session_make_ready(thneed_session *session)
{
    if (session->failed)
        return FAIL(THNEED_ERROR_USAGE, "the session must be reset after a failure");
    if (!session->is_released)
        return THNEED_OK;
    thneed_status status = session->backend->allocate(session);
    if (status == THNEED_OK)
        status = walk(session, session->parked, true);
    if (status != THNEED_OK) {
        session->backend->release(session, false); /* so that it can be tried again, with the state intact */
        return status;
    }
    free((void *)session->parked.data);
    session->parked = (struct bytes){0};
    session->is_released = false;
    return THNEED_OK;
}

static thneed_status come_to_rest(thneed_session *session)
{
    TRY(session_make_ready(session));
    if (session->next_stage != 0)
        return FAIL(THNEED_ERROR_USAGE, "the session is in mid-frame, expected stage %zu to run first",
                    session->next_stage);
    return session_wait(session);
}

static thneed_status release_memory(thneed_session *session)
{
    if (session->is_released)
        return THNEED_OK;
    TRY(come_to_rest(session));
    TRY(save(session, true, &session->parked));
    session->backend->release(session, false);
    session->is_released = true;
    return THNEED_OK;
}

static thneed_status save_state(thneed_session *session, void **state, size_t *size)
{
    if (!state || !size)
        return FAIL(THNEED_ERROR_USAGE, "a state cannot be saved into NULL");
    bool was_released = session->is_released;
    struct bytes saved;
    TRY(come_to_rest(session));
    TRY(save(session, false, &saved));
    thneed_status status = was_released ? release_memory(session) : THNEED_OK;
    if (status != THNEED_OK) {
        free((void *)saved.data);
        return status;
    }
    *state = (void *)saved.data;
    *size = saved.size;
    return THNEED_OK;
}

static thneed_status restore_state(thneed_session *session, struct bytes state)
{
    TRY(walk(session, state, false));
    TRY(session_reset(session));
    thneed_status status = walk(session, state, true);
    session->failed = status != THNEED_OK;
    return status;
}

thneed_status thneed_session_save_state(thneed_session *session, void **state, size_t *size)
{
    return GUARDED(session, save_state(session, state, size));
}

thneed_status thneed_session_restore_state(thneed_session *session, const void *state, size_t size)
{
    return GUARDED(session, restore_state(session, (struct bytes){state, state ? size : 0}));
}

thneed_status thneed_session_release_memory(thneed_session *session)
{
    return GUARDED(session, release_memory(session));
}

thneed_status thneed_session_allocate_memory(thneed_session *session)
{
    return GUARDED(session, session_make_ready(session));
}
