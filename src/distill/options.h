/* What the distiller is asked to do, and what came of it. */
#pragma once

#include "distill/support/notes.h"

struct distill_options {
    const char *journal;
    const char *second_journal; /* of a run on other data, or NULL */
    const char *output;
    index_list inputs, weights; /* uploads that the user has named as such */
    difference_set accepted;
    bool keeps_inputs; /* the app's own frames go into the model, instead of generated ones */

    /* When following a live capture */
    long app_process;
    const char *output_stamp; /* as the capture began; if it is different now, the model gets another name */
    bool name_is_taken;       /* by another app that is being captured */
    bool cut_short;           /* the shim could not write the journal to its end */
};

struct distill_outcome {
    bool written, has_step_samples, sizes_vary;
    bool needs_journal; /* to be corrected or looked into */
    char path[4096];    /* of the model */
};
