#include "base/clock.h"
#include "base/messages.h"
#include "replay/cpu/backend.h"
#include "tools/compare/compare.h"
#include "trial/child.h"
#include "trial/feed.h"
#include "trial/launch_hashes.h"

#include <string.h>

/* In the way of submitting that the library would choose. */
static thneed_status replay_in_child(struct context *context, const void *data, FILE *reply)
{
    const thneed_model *model = data;
    struct feed feed;
    TRY(feed_open(context, model, context->handle ? device_find_target(&context->device, model) : NONE,
                  PERTURB_NOTHING, &feed));
    for (size_t frame = 0; frame < max_size(model->frames.count, 1); frame++)
        TRY_WITHIN(feed_run(&feed, frame, reply), "frame %zu", frame);
    return THNEED_OK;
}

static thneed_status compare_frames(struct arena *arena, const thneed_model *model, double tolerance,
                                    struct verification *verification)
{
    struct bytes reply;
    double start = clock_seconds();
    TRY(child_run(verification->device.choice, LONGEST_TIMEOUT, replay_in_child, model, arena, &reply));
    verification->replay_seconds = clock_seconds() - start;
    struct difference *difference = verification->differences =
        NEW(arena, struct difference, model->frames.count * model->outputs.count);
    EACH (frame, model->frames)
        for (size_t i = 0; i < model->outputs.count; i++, difference++) {
            *difference = compare_elements(model->outputs.items[i].info.type, reply_take(&reply),
                                           frame->outputs.items[i], tolerance);
            if (difference->beyond && verification->first_wrong_frame == NONE)
                verification->first_wrong_frame = INDEX_IN(model->frames, frame);
        }
    return THNEED_OK;
}

static size_t first_other_hash(const uint64_t *hashes, struct bytes recorded)
{
    for (size_t i = 0; i < recorded.size / sizeof *hashes; i++)
        if (memcmp(&hashes[i], recorded.data + i * sizeof *hashes, sizeof *hashes) != 0)
            return i;
    return NONE;
}

/* From the first frame on, since a launch may have spoilt the state before any output shows it. */
static thneed_status blame_in_child(struct context *context, const void *data, FILE *reply)
{
    const thneed_model *model = data;
    struct feed feeds[2];
    for (size_t run = 0; run < COUNT_OF(feeds); run++)
        TRY(feed_open(context, model, NONE, PERTURB_NOTHING, &feeds[run]));
    struct culprit culprit = {true, .command = NONE};
    for (size_t frame = 0; frame < model->frames.count && culprit.command == NONE; frame++) {
        uint64_t *hashes[COUNT_OF(feeds)];
        for (size_t run = 0; run < COUNT_OF(feeds); run++) {
            session_set_recorded_inputs(feeds[run].session, &model->frames.items[frame]);
            hashes[run] = NEW(&context->arena, uint64_t, model->commands.count);
            TRY(hash_frame(feeds[run].session, hashes[run]));
        }
        culprit.frame = frame;
        culprit.command = first_other_hash(hashes[0], model->frames.items[frame].hashes);
        culprit.is_erratic =
            culprit.command != NONE && hashes[0][culprit.command] != hashes[1][culprit.command];
    }
    REPLY_PUT(reply, culprit);
    return THNEED_OK;
}

static thneed_status find_culprit(struct arena *arena, const thneed_model *model,
                                  struct verification *verification)
{
    /* In machine code scratch shares its memory, so the bytes that a launch leaves alone are others. */
    if (!model->frames.items[verification->first_wrong_frame].hashes.size ||
        is_native_device(verification->device.choice))
        return THNEED_OK;
    thneed_model shorter = *model;
    shorter.frames.count = verification->first_wrong_frame + 1;
    struct bytes reply;
    TRY(child_run(verification->device.choice, LONGEST_TIMEOUT, blame_in_child, &shorter, arena, &reply));
    REPLY_TAKE(&reply, verification->culprit);
    return THNEED_OK;
}

thneed_status verify_model(struct arena *arena, const thneed_model *model, const char *device,
                           double tolerance, struct verification *verification)
{
    *verification = (struct verification){.first_wrong_frame = NONE, .culprit.command = NONE};
    const struct machine_code *code = cpu_find_code(model);
    if (cpu_is_chosen(model, device))
        verification->device =
            (struct chosen_device){NATIVE_DEVICE, .target = cpu_target(code ? code->set : SET_AVX2)};
    else
        TRY(choose_device(arena, device, model, &verification->device));
    progress_show_step("replaying the recorded frames", 0, 0);
    TRY_WITHIN(compare_frames(arena, model, tolerance, verification), "replaying on %s",
               verification->device.target.device);
    if (verification->first_wrong_frame != NONE && !model_is_machine_code_alone(model)) {
        progress_show_step("looking for the first launch that differs", 0, 0);
        TRY_WITHIN(find_culprit(arena, model, verification), "looking for the first launch that differs");
    }
    progress_show_step("changing the inputs", 0, 0);
    TRY_WITHIN(test_response(arena, model, verification), "changing the inputs");
    return THNEED_OK;
}
