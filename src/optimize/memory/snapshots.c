#include "optimize/memory/memory.h"

#include "replay/core/session.h"
#include "trial/child.h"
#include "trial/feed.h"

static void add_read(struct arena *arena, thneed_model *model, const struct snapshot *snapshot)
{
    const struct view *view = &model->views.items[snapshot->source];
    struct box box = view->image.type ? image_box(&view->image) : linear_box(0, snapshot->size);
    *APPEND(arena, model->commands) = (struct command){
        .operation = OP_READ, .source = {snapshot->source, box}, .port = model->outputs.count};
    APPEND(arena, model->outputs)->info = (thneed_port){.name = "snapshot", .size = snapshot->size};
}

/* One stage with no inputs, whose outputs are the snapshots. */
static thneed_model constant_part(struct arena *arena, const thneed_model *model, const bool *is_constant,
                                  struct snapshot *const *snapshots, size_t count)
{
    thneed_model part = {.targets = model->targets,
                         .programs = model->programs,
                         .allocations = model->allocations,
                         .views = model->views,
                         .stage_count = 1,
                         .phase_count = 1};
    for (size_t command = 0; part.outputs.count < count; command++) {
        while (part.outputs.count < count && snapshots[part.outputs.count]->moment == command)
            add_read(arena, &part, snapshots[part.outputs.count]);
        if (part.outputs.count < count && is_constant[command]) {
            *APPEND(arena, part.commands) = model->commands.items[command];
            LAST(part.commands).stage = 0;
        }
    }
    return part;
}

static thneed_status run_once(struct context *context, const void *data, FILE *reply)
{
    const thneed_model *model = data;
    struct feed feed;
    TRY(feed_open(context, model, NONE, PERTURB_NOTHING, &feed));
    TRY(session_run_all_stages(feed.session));
    for (size_t i = 0; i < model->outputs.count; i++)
        reply_put(reply, (struct bytes){feed.session->outputs[i], model->outputs.items[i].info.size});
    return THNEED_OK;
}

thneed_status snapshots_take(struct arena *arena, const struct testbed *testbed, const thneed_model *model,
                             const bool *is_constant, struct snapshot *const *snapshots, size_t count)
{
    if (count == 0)
        return THNEED_OK;
    thneed_model part = constant_part(arena, model, is_constant, snapshots, count);
    struct bytes reply;
    TRY(child_run(testbed->device.choice, testbed->timeout, run_once, &part, arena, &reply));
    for (size_t i = 0; i < count; i++) {
        snapshots[i]->bytes = reply_take(&reply);
        if (snapshots[i]->bytes.size != snapshots[i]->size)
            return FAIL(THNEED_ERROR_DEVICE, "the constant commands gave no result");
    }
    return THNEED_OK;
}
