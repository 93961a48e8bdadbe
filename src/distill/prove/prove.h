/* Running a model against the recording, to check it and to learn how it uses its memory. */
#pragma once

#include "base/spans.h"
#include "distill/ports/ports.h"
#include "replay/core/session.h"
#include "serialize/steps/step_samples.h"

/* Running an assembled model on the app's device, with the recorded data. */
/* Destroy the context even after a failure. */
THNEED_CHECKED thneed_status open_app_device(const struct target *target, struct context **context);

/* One for each output candidate. */
uint8_t **new_output_buffers(struct arena *arena, const struct candidates *candidates);
/* Points the session's ports at the frame's recorded inputs and at such buffers, for the entry points that
 * the session has chosen. */
void feed_frame(const struct assembly *assembly, thneed_session *session, size_t frame,
                uint8_t *const *buffers);

/* Replays the recorded frames against the app's outputs. */
struct verification {
    /* With replay's values wherever the app read bytes that nothing had written */
    struct candidates candidates;
    bool *is_erratic;   /* for each output, whether it differs from run to run */
    bool *is_passed_on; /* likewise, whether its preview was always the same, or the host never got it */
    bool is_deterministic, has_unwritten_bytes;
    /* State cannot be carried across a gap in the journal, so at first only the frames before one count. */
    size_t frame_count;
    double frame_seconds;
    struct mismatch {
        size_t frame, output; /* frame is NONE if there is none */
    } mismatch;
};

/* An assembled model, and a session of it or of its file. */
struct subject {
    const struct assembly *assembly;
    thneed_session *session;
    struct context *setup_context; /* in which to run the app's set-up again */
};

/* Differences that undefined memory or non-deterministic kernels explain are noted, and no mismatch. What
 * an earlier verification, which may be NULL, has explained stays so. */
THNEED_CHECKED thneed_status verify_frames(struct arena *arena, struct subject subject,
                                           const struct verification *earlier, struct notes *notes,
                                           struct verification *verification);
/* Gives the failure that tells the user of the mismatch. */
THNEED_CHECKED thneed_status fail_mismatch(const struct verification *verification);
/* If the app ran one frame, and again on other data, fails unless that run's outputs come out too. */
THNEED_CHECKED thneed_status verify_second_run(struct arena *arena, struct subject subject,
                                               const struct verification *verification);

/* How a frame uses its memory and its inputs. */

/* Bytes whose value before a frame may not matter. */
struct memory_part {
    size_t allocation;
    struct span span;
    bool only_changed; /* without the bytes that no frame changed */
    bool is_scratch;
};
typedef LIST(struct memory_part) memory_part_list;

struct usage {
    /* For each allocation */
    uint8_t **changed; /* a flag for each byte that a frame changed; NULL if none did */
    uint8_t **intact;  /* likewise, for bytes where poison was found intact after a frame */
    bool *is_scratch;  /* as a whole */

    memory_part_list parts;     /* what changes in the other allocations, unless they rotate */
    enum input_effect *effects; /* for each input candidate */

    bool was_poisoned; /* all of it, so what is no scratch here was seen to matter */
    bool has_state, first_frame_changes_state;
};

/* After verify_frames on the same session. Unless it may poison memory, and the kernels are deterministic,
 * nothing is found to be scratch or unused. */
THNEED_CHECKED thneed_status observe_usage(struct arena *arena, struct subject subject,
                                           const struct verification *verification, bool may_poison,
                                           struct notes *notes, struct usage *usage);

/* What holds for every input, by the kernels' code. A launch that cannot be traced may read and write all
 * that it is given. */

struct kernel_cache;

/* No launch is begun after this. */
enum { TRACING_SECONDS = 300 };

struct memory_proof {
    span_set live; /* bytes whose value before a frame may be used */
    span_set may_be_written;
    span_set has_store; /* the part of those that a traced launch may write */
};

struct proof {
    struct memory_proof *memory;  /* for each allocation */
    struct upload_proof *uploads; /* for each input candidate */
};

/* Of a model that has a port for every candidate. Without kernels, no launch is traced. */
struct proof prove_from_code(struct arena *arena, struct context *context, struct kernel_cache *kernels,
                             const struct assembly *assembly, struct notes *notes);
/* For each root, whether the frame gives it to a kernel that has a store through that parameter. */
const bool *find_written_roots(struct arena *arena, struct kernel_cache *kernels,
                               const struct frames *frames);

/* Finds the value from which on a number would take a command outside its memory. A counter for which that
 * cannot be known is an input again. Without kernels, no launch is traced. */
void find_limits(struct arena *arena, struct context *context, struct kernel_cache *kernels,
                 struct port_plan *plan, struct port_types types, struct notes *notes);

/* Initial bytes that come from the app's first input. */
struct leftovers {
    span_set all;
    span_set uploaded; /* the input itself, which the first frame brings again before it uses them */
};

/* Weights, state or scratch? These give the layout's allocations with ranges. */

/* All is state, and points into the initial bytes. */
const struct allocation *assign_state(struct arena *arena, const struct layout *layout,
                                      const struct initial_bytes *initial);
/* As the recorded frames used it, which tells what the app meant. The ranges have no bytes. */
const struct allocation *assign_roles(struct arena *arena, const struct layout *layout,
                                      const struct usage *usage);
/* Scratch is not stored, saved or waited for, so it is only what the proof confirms. Zeroes it in the initial
 * bytes, since a copy would double the weights that lie beside it. Likewise leftovers that cannot be used. */
const struct allocation *confirm_roles(struct arena *arena, const struct layout *layout,
                                       const struct allocation *observed, const struct usage *usage,
                                       const struct proof *proof, const struct leftovers *leftovers,
                                       struct initial_bytes *initial);

/* Where most weights are used only every few frames, by turns, those frames are the layers of one longer
 * frame. */
struct recut recut_by_alike_layers(struct arena *arena, const struct layout *layout,
                                   const struct usage *usage, const struct initial_bytes *initial,
                                   struct notes *notes);

/* The first frames may be a warm-up, which belongs to the set-up. */

/* Scalars that change only while the data stands still were being tuned. Blank frames that come before real
 * ones warm up, and their effect on state is part of the set-up. */
struct recut recut_by_warm_up(const struct candidates *candidates, const struct usage *usage);
/* The frames before one that replay got wrong may have been a warm-up that ended in a reset. */
struct recut recut_by_mismatch(const struct candidates *candidates, size_t frame);

/* A model can reproduce every recorded frame and still be wrong for others.
 * Notes the signs of that, and fails for those that leave no doubt. These need no device. */
THNEED_CHECKED thneed_status audit_model(struct arena *arena, const struct assembly *assembly,
                                         const struct allocation *observed, struct notes *notes);
/* So many frames will be verified. */
void check_other_work(struct arena *arena, const struct port_plan *plan, const struct allocation *observed,
                      size_t verified, struct notes *notes);

/* An app may make its first input a reference picture, or the start of a running average. A model holds the
 * result as weights or initial state, which is right for the recorded run only. */
/* Runs the set-up again with other data in that input's place, and gives what that changes in each
 * allocation. It is a difference if a frame may use any of it. */
THNEED_CHECKED thneed_status check_first_input(struct arena *arena, struct context *context,
                                               const struct port_plan *plan, const struct proof *proof,
                                               const struct initial_bytes *initial, struct notes *notes,
                                               struct leftovers **leftovers);

/* A model's own frames, with which it can be checked on another device. */

/* The app's first frames, unless those must be generated: of random inputs in the app's ranges, with what the
 * model makes of them. With entry points, each frame runs all of them. */
THNEED_CHECKED thneed_status keep_frames(struct arena *arena, struct context *context,
                                         struct assembly *assembly, bool are_generated);
/* What the app's host steps took and gave. */
step_sample_list sample_host_steps(struct arena *arena, const struct assembly *assembly);

/* Leaves a model of the trace with only the programs that it launches, and with the binaries of the context
 * in which it has run. */
THNEED_CHECKED thneed_status take_programs(struct arena *arena, struct context *context,
                                           const struct trace *trace, thneed_model *model,
                                           struct notes *notes);
