/* A byte that changes was written. One that does not may have been written with what it held, so the launch
 * runs once more with other bytes in the view. Those can crash a kernel that takes them for indexes. */
#include "analysis/refinement.h"
#include "replay/core/memory.h"
#include "trial/child.h"
#include "trial/feed.h"
#include "trial/stepping.h"

#include <string.h>

enum { PERTURBED_FRAMES = 3 };
static const double SLOWEST_BYTES_PER_SECOND = 2e6;

/* What the frames so far showed of one footprint. */
struct finding {
    span_set written;
    size_t flips;
    bool is_read, varies;
};

struct watch {
    const struct analysis *analysis;
    enum perturbation perturbation;
    bool may_flip;

    struct arena *arena;
    struct finding **findings; /* for each command and footprint */
    bool *is_defined;          /* for each allocation: this frame has written to it */
};

/* A view that the launch may write, during one run. */
struct watched_view {
    const struct view *view;
    struct finding *finding;
    size_t granule;
    uint8_t *before, *after, *trial;
};
typedef LIST(struct watched_view) watched_view_list;

static bool is_observed(const struct analysis *analysis, size_t command)
{
    return analysis->types[command] && !analysis->effects[command].is_traced;
}

static span_set differences(struct arena *arena, const struct watched_view *watched, const uint8_t *a,
                            const uint8_t *b)
{
    span_set spans = {0};
    for (size_t start = 0, size = watched->view->size; start < size; start += watched->granule) {
        size_t end = min_size(start + watched->granule, size), at = start;
        while (at < end && a[at] == b[at])
            at++;
        if (at < end)
            spans_extend(arena, &spans, (struct span){start, end});
    }
    return spans;
}

static bool holds_role(const thneed_model *model, const struct view *view, enum role role)
{
    EACH (range, model->allocations.items[view->allocation].ranges)
        if (range->role == role && spans_overlap(view_span(view), range_span(range)))
            return true;
    return false;
}

static watched_view_list find_views(struct arena *arena, const struct watch *watch, size_t command)
{
    const thneed_model *model = watch->analysis->model;
    const struct effect *effect = &watch->analysis->effects[command];
    const struct launch *launch = &model->commands.items[command].launch;
    watched_view_list views = {0};
    EACH (footprint, effect->footprints) {
        const struct view *view = &model->views.items[footprint->view];
        if (!footprint->writes.count ||
            !(holds_role(model, view, ROLE_SCRATCH) || holds_role(model, view, ROLE_STATE)))
            continue;
        size_t argument = 0;
        while (launch->arguments.items[argument].kind != ARGUMENT_VIEW ||
               launch->arguments.items[argument].view != footprint->view)
            argument++;
        *APPEND(arena, views) =
            (struct watched_view){view,
                                  &watch->findings[command][INDEX_IN(effect->footprints, footprint)],
                                  thneed_type_size(watch->analysis->types[command][argument]),
                                  NEW(arena, uint8_t, view->size),
                                  NEW(arena, uint8_t, view->size),
                                  NEW(arena, uint8_t, view->size)};
    }
    return views;
}

static thneed_status read_view(thneed_session *session, const struct view *view, uint8_t *bytes)
{
    return session_read(session, view->allocation, view_span(view), bytes);
}

static thneed_status write_view(thneed_session *session, const struct view *view, const uint8_t *bytes)
{
    return session_write(session, view->allocation, view_span(view), bytes);
}

/* Adds to what was written. The view was read if its old bytes changed any result. */
static thneed_status run_flipped(struct arena *arena, thneed_session *session, size_t command,
                                 watched_view_list views, const struct watched_view *watched,
                                 span_set *written)
{
    const struct view *view = watched->view;
    uint8_t *flipped = NEW(arena, uint8_t, view->size);
    for (size_t i = 0; i < view->size; i++)
        flipped[i] = flipped_byte(watched->after[i], i);
    EACH (other, views)
        TRY(write_view(session, other->view, other->before));
    TRY(write_view(session, view, flipped));
    TRY(session_enqueue_command(session, command));
    EACH (other, views)
        TRY(read_view(session, other->view, other->trial));
    *written = spans_union(arena, *written, differences(arena, watched, watched->trial, flipped));
    EACH (other, views) {
        span_set influenced = differences(arena, other, other->trial, other->after);
        watched->finding->is_read |=
            other == watched ? spans_meet(influenced, *written) : influenced.count > 0;
        TRY(write_view(session, other->view, other->after));
    }
    watched->finding->flips++;
    return THNEED_OK;
}

static void add_to_finding(struct watch *watch, struct arena *scratch, struct finding *finding,
                           span_set written)
{
    span_set all = spans_union(scratch, finding->written, written);
    finding->varies |= finding->flips > 1 && (spans_size(all) != spans_size(written) ||
                                              spans_size(all) != spans_size(finding->written));
    if (spans_size(all) > spans_size(finding->written)) {
        finding->written = all;
        DETACH(watch->arena, finding->written);
    }
}

static thneed_status watch_launch(struct watch *watch, struct arena *arena, thneed_session *session,
                                  size_t command)
{
    watched_view_list views = find_views(arena, watch, command);
    EACH (watched, views)
        TRY(read_view(session, watched->view, watched->before));
    TRY(session_enqueue_command(session, command));
    EACH (watched, views)
        TRY(read_view(session, watched->view, watched->after));
    EACH (watched, views) {
        span_set written = differences(arena, watched, watched->before, watched->after);
        bool holds_nothing = !watch->is_defined[watched->view->allocation] &&
                             !holds_role(session->model, watched->view, ROLE_STATE);
        if (watch->may_flip && (written.count || watched->finding->written.count || holds_nothing))
            TRY(run_flipped(arena, session, command, views, watched, &written));
        add_to_finding(watch, arena, watched->finding, written);
    }
    return THNEED_OK;
}

static thneed_status watch_command(thneed_session *session, size_t command, void *data)
{
    struct watch *watch = data;
    const struct effect *effect = &watch->analysis->effects[command];
    bool observes = is_observed(watch->analysis, command);
    struct arena scratch = {.exhausted = watch->arena->exhausted};
    TRY(observes ? watch_launch(watch, &scratch, session, command)
                 : session_enqueue_command(session, command));
    arena_free(&scratch);
    for (size_t i = 0; i < effect->footprints.count; i++)
        watch->is_defined[session->model->views.items[effect->footprints.items[i].view].allocation] |=
            (observes ? watch->findings[command][i].written : effect->footprints.items[i].writes).count > 0;
    return THNEED_OK;
}

static size_t count_frames(const thneed_model *model)
{
    return model->frames.count + PERTURBED_FRAMES * model->phase_count;
}

static thneed_status watch_in_child(struct context *context, const void *data, FILE *reply)
{
    struct watch watch = *(const struct watch *)data;
    const struct effect *effects = watch.analysis->effects;
    const thneed_model *model = watch.analysis->model;
    watch.arena = &context->arena;
    watch.findings = NEW(watch.arena, struct finding *, model->commands.count);
    watch.is_defined = NEW(watch.arena, bool, model->allocations.count);
    for (size_t command = 0; command < model->commands.count; command++)
        watch.findings[command] = NEW(watch.arena, struct finding, effects[command].footprints.count);
    struct feed feed;
    TRY(feed_open(context, model, NONE, watch.perturbation, &feed));
    for (size_t frame = 0; frame < count_frames(model); frame++) {
        feed_set_frame(&feed, frame);
        memset(watch.is_defined, false, model->allocations.count);
        TRY(walk_frame(feed.session, watch_command, &watch));
    }
    for (size_t command = 0; command < model->commands.count; command++)
        for (size_t i = 0; is_observed(watch.analysis, command) && i < effects[command].footprints.count;
             i++) {
            REPLY_PUT(reply, watch.findings[command][i]);
            reply_put_spans(reply, watch.findings[command][i].written);
        }
    return THNEED_OK;
}

static void take_findings(struct arena *arena, struct analysis *analysis, struct bytes reply)
{
    for (size_t command = 0; command < analysis->model->commands.count; command++) {
        if (!is_observed(analysis, command))
            continue;
        EACH (footprint, analysis->effects[command].footprints) {
            struct finding finding;
            REPLY_TAKE(&reply, finding);
            footprint->writes = footprint->overwrites = reply_take_spans(&reply);
            if (!finding.flips || finding.is_read || !footprint->writes.count)
                continue;
            footprint->reads = (span_set){0};
            if (finding.varies) {
                footprint->writes =
                    spans_of(arena, (struct span){0, analysis->model->views.items[footprint->view].size});
                footprint->overwrites = (span_set){0};
            }
        }
    }
}

thneed_status observe_launches(struct arena *arena, struct analysis *analysis, const char *device,
                               double timeout)
{
    static const struct watch attempts[] = {{.perturbation = PERTURB_VALUES, .may_flip = true},
                                            {.perturbation = PERTURB_NOTHING, .may_flip = true},
                                            {.perturbation = PERTURB_NOTHING}};
    const thneed_model *model = analysis->model;
    for (size_t command = 0; command < model->commands.count; command++)
        EACH (footprint, analysis->effects[command].footprints)
            if (is_observed(analysis, command))
                timeout +=
                    (double)(spans_size(footprint->writes) * count_frames(model)) / SLOWEST_BYTES_PER_SECOND;
    struct bytes reply;
    thneed_status status = THNEED_ERROR_DEVICE;
    for (size_t i = 0; i < COUNT_OF(attempts) && status != THNEED_OK && status != THNEED_ERROR_MEMORY; i++) {
        struct watch watch = attempts[i];
        watch.analysis = analysis;
        analysis->saw_changes_only = !watch.may_flip;
        status = child_run(device, timeout, watch_in_child, &watch, arena, &reply);
    }
    TRY_WITHIN(status, "watching the launches");
    take_findings(arena, analysis, reply);
    return THNEED_OK;
}
