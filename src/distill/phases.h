#pragma once

#include "distill/variables.h"

struct phases {
    /* For each part and slot, whether it only names allocations that the frame never lets go of, so that its
     * place in them counts. NULL if no such place repeats. */
    bool **is_anchored;
};

/* Sets the model's phase count. */
THNEED_CHECKED thneed_status find_phases(struct draft *draft, struct phases *phases);
bool places_repeat(const struct draft *draft, const struct phases *phases, const struct column *column,
                   size_t period);
bool keeps_allocation(const struct draft *draft, size_t part, size_t slot);

static inline bool is_anchored(const struct phases *phases, size_t part, size_t slot)
{
    return phases->is_anchored && phases->is_anchored[part][slot];
}
