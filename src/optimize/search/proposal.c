#include "optimize/search/proposal.h"

sequence_list independent_launches(struct arena *arena, const struct analyzed_model *analyzed)
{
    sequence_list sequences = {0};
    for (size_t i = 0; i < analyzed->effects.count; i++)
        if (analyzed->effects.items[i].is_independent)
            *APPEND(arena, sequences) = (struct sequence){i, 1};
    return sequences;
}

bool have_same_items(const struct command *a, const struct command *b)
{
    bool are_same = a->operation == OP_LAUNCH && b->operation == OP_LAUNCH && run_together(a, b);
    for (size_t axis = 0; axis < 3 && are_same; axis++)
        are_same = max_size(a->launch.global[axis], 1) == max_size(b->launch.global[axis], 1);
    return are_same;
}

bool states_other_type(const struct command *first, const struct command *next)
{
    EACH (argument, next->launch.arguments)
        for (const struct command *earlier = first; argument->type && earlier < next; earlier++)
            EACH (other, earlier->launch.arguments)
                if (other->type && other->type != argument->type && other->view == argument->view)
                    return true;
    return false;
}

void needed_extent(const struct request *request, size_t extent[3])
{
    for (size_t axis = 0; axis < 3; axis++) {
        extent[axis] = 1;
        for (size_t place = 0; place < request->sequence.count; place++) {
            const struct effect *effect = requested_effect(request, place);
            extent[axis] = max_size(extent[axis], effect->is_independent
                                                      ? effect->active[axis]
                                                      : requested_launch(request, place)->global[axis]);
        }
    }
}
