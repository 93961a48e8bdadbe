/* The distiller's life beside a captured app, whose shim is on standard input. */
#pragma once

#include "base/file.h"
#include "distill/options.h"

/* Gives the exit status. */
int distill_live(struct distill_options options);

/* Following a growing journal. */

struct follower {
    struct distill_options *options;
    int journal;
    size_t frame_limit, size_limit; /* the first is 0 unless the user has set it */
    size_t size;                    /* of the journal at the last look */
    bool has_launches, has_ended;
    bool sizes_vary;                  /* in the last model */
    bool has_window;                  /* else the shim has not been asked to compare */
    size_t size_of_trial;             /* of the journal, when frames whose sizes vary were last tried */
    bool is_watching, saw_difference; /* what the shim has said since the last window */
    /* Of that window */
    uint64_t frame_identity;
    size_t frame_length,
        first_operation; /* the latter is that of the app's first such frame, among all that it ran */
};

/* Until the journal holds enough frames, of those that begin from now on, or the recording has ended. Then
 * asks the shim to compare the app with them. */
void follow(struct follower *follower);
/* After a model whose sizes vary was built without a window, asks the shim to compare the app with its
 * frames. */
void send_late_window(struct follower *follower, size_t built_size);
/* Until the shim has seen a difference, or the recording has ended. */
void wait_for_news(struct follower *follower);
/* What the shim has seen, and in which frame. */
const char *describe_difference(struct arena *arena, const struct follower *follower);
void ask_shim_to_stop(void);
size_t journal_size(const struct follower *follower);
