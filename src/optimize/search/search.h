/* The search that the passes on kernels share. For each hotspot, the most expensive first, a pass proposes
 * one launch in place of its sequence. That runs beside the original on memory from real frames, and the
 * fastest proposal with the same bytes takes the place of all the hotspot's sequences. */
#pragma once

#include "optimize/search/proposal.h"

struct search {
    sequence_list sequences; /* that do not overlap */
    size_t variant_count;
    bool (*propose)(const struct request *request, struct proposal *proposal);
    bool is_asked_for; /* by the user: every hotspot is tried, and a failure is a warning */
};

/* Gives the number of sequences that it has replaced. */
size_t search_hotspots(const struct optimizer *optimizer, struct analyzed_model *analyzed,
                       const struct search *search);
