#include "trial/binaries.h"
#include "optimize/optimizer.h"

thneed_status complete_binaries(struct optimizer *optimizer, thneed_model *model)
{
    struct binary_workers workers = {optimizer->device, optimizer->is_cpu ? optimizer->processors : 1,
                                     2 * patience_for(optimizer, model) +
                                         4 * optimizer->frame_seconds * (double)model->phase_count};
    return run_and_take_binaries(optimizer->arena, workers, model, optimizer->target);
}
