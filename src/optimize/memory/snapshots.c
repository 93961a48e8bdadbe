#include "graph/edit.h"
#include "optimize/memory/memory.h"
#include "trial/child.h"
#include "trial/feed.h"

static void add_read(struct arena *arena, thneed_model *model, const struct snapshot *snapshot)
{
    struct region source = view_region(model, snapshot->source, (struct span){0, snapshot->size});
    *APPEND(arena, model->commands) =
        (struct command){OP_READ, .source = source, .port = model->outputs.count};
    APPEND(arena, model->outputs)->info = (thneed_port){.name = "snapshot", .size = snapshot->size};
}

/* One stage with no inputs, whose outputs are the snapshots. */
static thneed_model constant_part(struct arena *arena, const thneed_model *model, const bool *is_constant,
                                  struct snapshot *const *snapshots, size_t count)
{
    thneed_model part = model_without_frame(model);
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

static thneed_status run_once(struct context *context, const void *model, FILE *reply)
{
    struct feed feed;
    TRY(feed_open(context, model, NONE, PERTURB_NOTHING, &feed));
    return feed_run(&feed, 0, reply);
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
