/* Launches and tensors as users name them: LAUNCH or LAUNCH:ARGUMENT. A launch is its number, or the name of
 * a kernel that only one launch runs. The arena must end the process when it is exhausted. */
#pragma once

#include "graph/model.h"

struct launch_place {
    size_t launch;
    size_t argument;     /* a buffer or an image, or NONE */
    index_list commands; /* one, or one for each phase */
};

/* Of the launches that run a kernel of that name. */
enum among_several { TAKE_NONE, TAKE_FIRST, TAKE_LAST };

THNEED_CHECKED thneed_status find_place_among(struct arena *arena, const thneed_model *model,
                                              const char *text, enum among_several choice,
                                              struct launch_place *place);

THNEED_CHECKED static inline thneed_status find_place(struct arena *arena, const thneed_model *model,
                                                      const char *text, struct launch_place *place)
{
    return find_place_among(arena, model, text, TAKE_NONE, place);
}
