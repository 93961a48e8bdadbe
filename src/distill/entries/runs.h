/* The steps from a trace to its entry points. A run is one thread's operations from taking input to giving
 * output, and runs of one kind have the same commands. */
#pragma once

#include "distill/entries/entries.h"

struct run {
    size_t kind;
    index_list places;
};
typedef LIST(struct run) run_list; /* by their first places */

struct runs {
    const struct trace *trace;
    enum crossing reads;
    run_list list;
    size_t kind_count;
    size_t first_kind; /* that has one run, at the start; else NONE */
};

static inline const struct event *run_operation(const struct runs *runs, const struct run *run, size_t index)
{
    return operation_at(runs->trace, run->places.items[index]);
}

static inline size_t run_thread(const struct runs *runs, const struct run *run)
{
    return run_operation(runs, run, 0)->thread;
}

/* Pieces: a thread's operations, cut after each read-back and before the first upload that follows. */
struct piece_of_work {
    uint64_t key;
    index_list places;
    bool reads, is_fed;
};
typedef LIST(struct piece_of_work) piece_list; /* by their last places */

piece_list cut_into_pieces_of_work(const struct trace *trace, struct entry_search search);
/* The pieces that recur in the app's frames, and their first runs, in which set-up may lie between. */
struct runs find_runs_of_pieces(const struct trace *trace, struct entry_search search);
struct runs find_marked_runs(const struct trace *trace, struct entry_search search);
/* Joins kinds that always follow each other, unless the later takes data of its own. */
void join_kinds(struct runs *runs);
/* Whether each kind that ends in those places comes once in so many, and only one takes data of its own.
 */
bool is_one_chain(struct runs *runs, struct span places);
/* Gives the app's first frame a kind of its own. False if there is none to be found. */
bool set_first_frame_apart(struct runs *runs, struct entry_search search);

/* For each kind, the indexes of its runs. */
index_list *list_runs_by_kind(const struct runs *runs);
/* For each run, the one before it in its thread, or NONE. */
size_t *find_predecessors(const struct runs *runs);
/* Whether it takes the same bytes. */
bool has_upload(const struct event *operation, const struct event *like);
size_t count_read_bytes(const struct runs *runs, const struct run *run);
/* The uploads of a kind's last run that the runs before it did not have. */
event_list find_changing_uploads(const struct runs *runs, const index_list *of_kind);
/* The bytes of those that the thread had not just read or uploaded elsewhere. */
size_t count_new_bytes(const struct runs *runs, const size_t *predecessors, const index_list *of_kind);

/* Fills in the history, the frames' numbers and the schedule. */
void find_schedule(const struct frames *frames, struct timeline *timeline);
