/* What the supervising process hands the one that does the work. */
#pragma once

#include "distill/options.h"
#include "distill/prove/prove.h"

/* In memory that both share, so that it survives a crash. */
struct job_state {
    struct distill_outcome outcome;
    bool is_poisoning; /* so poison is to blame if the work ends now */
};

struct job {
    const struct distill_options *options;
    bool may_poison;
    struct job_state *state;
};

/* Poison in place of an index or a loop count can crash or hang a kernel, and on a CPU device its process.
 * observe_usage with poison, under a time limit that ends the process. *is_poisoning is for the process that
 * supervises this one: it is set from the start until that has succeeded. */
THNEED_CHECKED thneed_status observe_usage_guarded(struct arena *arena, struct subject subject,
                                                   const struct verification *verification,
                                                   bool *is_poisoning, struct notes *notes,
                                                   struct usage *usage);

/* Tells the user what was written, and all the notes. */
void print_summary(struct arena *arena, const char *path, const struct assembly *assembly,
                   bool is_deterministic, const struct notes *notes);

/* Writes the model beside its target, verifies that file, moves it into place and prints the summary. The
 * context and the verification are those in which its first version ran. */
THNEED_CHECKED thneed_status publish(struct arena *arena, const struct job *job, struct context *context,
                                     struct assembly assembly, struct verification verification,
                                     struct notes *notes);

/* The steps from frames to a published model. */
/* A step that finds the frames wrongly cut ends the attempt and sets *recut, with or without a failure. */
THNEED_CHECKED thneed_status attempt_model(struct arena *arena, const struct job *job,
                                           struct context *context, const struct frames *frames,
                                           struct recut *recut);

/* Reads the journal, finds its frames, and tries ways of cutting them until one gives a model. */
THNEED_CHECKED thneed_status work(const struct job *job);
