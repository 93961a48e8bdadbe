/* What the supervising process hands the one that does the work. */
#pragma once

#include "distill/options.h"
#include "distill/prove/prove.h"

/* Steps that run kernels which the app never ran, or on bytes that it never gave them. That can crash or hang
 * a kernel, and on a CPU device its process. A model can do without each of them. */
enum risk { RISK_NONE, RISK_POISON, RISK_TRACERS, RISK_LIMITS, RISK_GENERATED_INPUTS, RISK_COUNT };

/* In memory that both share, so that it survives a crash. */
struct job_state {
    struct distill_outcome outcome;
    enum risk risk;    /* which is to blame if the work ends now */
    bool has_told_why; /* there is no model */
};

struct job {
    const struct distill_options *options;
    struct job_state *state;
    bool is_barred[RISK_COUNT];
};

/* Why an attempt gave no model, if that was for differences which the user may accept. */
struct refusal {
    struct arena *arena; /* that outlasts the attempt */
    difference_set found;
    word_list lines;
};

/* False if the step must be left out. Otherwise it has a time limit, which ends the process. */
bool risk_begin(const struct job *job, enum risk risk, const thneed_model *model, double frame_seconds);
/* Gives the status. A failure, too, has the work done again without that step. */
thneed_status risk_end(const struct job *job, thneed_status status);

/* Fails if there are differences that were not accepted. */
THNEED_CHECKED thneed_status refuse_differences(const struct job *job, const struct frames *frames,
                                                const struct notes *notes, struct refusal *refusal);
/* Tells the user what was written, and all the notes. */
void print_summary(struct arena *arena, const char *path, const struct assembly *assembly,
                   const struct verification *verification, const struct notes *notes);

/* Writes the model beside its target, verifies that file, moves it into place and prints the summary. The
 * context and the verification are those in which its first version ran. */
THNEED_CHECKED thneed_status publish(struct arena *arena, const struct job *job, struct context *context,
                                     struct assembly assembly, struct verification verification,
                                     struct notes *notes, struct refusal *refusal);

/* The steps from frames to a published model. */
/* A step that finds the frames wrongly cut ends the attempt and sets *recut, with or without a failure. */
THNEED_CHECKED thneed_status attempt_model(struct arena *arena, const struct job *job,
                                           struct context *context, struct kernel_cache *kernels,
                                           const struct frames *frames, struct recut *recut,
                                           struct refusal *refusal);

/* Reads the journal, finds its frames, and tries ways of cutting them until one gives a model. */
THNEED_CHECKED thneed_status work(const struct job *job);
