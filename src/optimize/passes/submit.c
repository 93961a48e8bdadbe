/* Races the two ways of submitting a frame. The present one stays unless the other is faster beyond noise. */
#include "optimize/optimizer.h"
#include "serialize/model/format.h"

size_t choose_way_to_submit(struct optimizer *optimizer, struct version *version)
{
    enum submission *present = &version->model.targets.items[optimizer->target].submission;
    enum submission other = *present == SUBMIT_PLAIN ? SUBMIT_GATED : SUBMIT_PLAIN;
    if (optimizer->options->ignores_timing)
        return 0;
    thneed_model rival = version->model;
    DETACH(optimizer->arena, rival.targets);
    rival.targets.items[optimizer->target].submission = other;
    struct timing timings[2];
    if (race_models(optimizer, (const thneed_model *[]){&version->model, &rival}, 2, timings) != THNEED_OK) {
        explain(optimizer, "the ways of submitting cannot be raced: %s", thneed_last_error());
        return 0;
    }
    explain(optimizer, "%s takes %.3f of the time of %s", submission_names[other], timings[1].ratio,
            submission_names[*present]);
    *present = timings[1].is_faster ? other : *present;
    return timings[1].is_faster;
}
