#include "optimize/passes/passes.h"
#include "serialize/model/format.h"

size_t choose_way_to_submit(const struct optimizer *optimizer, struct analyzed_model *analyzed)
{
    enum submission *present = &analyzed->model.targets.items[optimizer->testbed->target].submission;
    enum submission other = *present == SUBMIT_PLAIN ? SUBMIT_GATED : SUBMIT_PLAIN;
    if (optimizer->ignores_timing)
        return 0;
    thneed_model rival = analyzed->model;
    DETACH(optimizer->arena, rival.targets);
    rival.targets.items[optimizer->testbed->target].submission = other;
    struct race_result race;
    if (testbed_race(optimizer->arena, optimizer->testbed, &analyzed->model, &rival, optimizer->race_seconds,
                     &race) != THNEED_OK) {
        explain(optimizer->reporter, "the ways of submitting cannot be raced: %s", thneed_last_error());
        return 0;
    }
    explain(optimizer->reporter, "%s takes %.3f of the time of %s", submission_names[other], race.ratio,
            submission_names[*present]);
    *present = race.is_faster ? other : *present;
    return race.is_faster;
}
