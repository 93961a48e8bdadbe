/* Finding the stretch of a trace in which the operations repeat. */
#pragma once

#include "distill/trace.h"

struct period {
    size_t start, end;   /* among the trace's operations */
    size_t length;       /* 0 if nothing repeats */
    enum crossing reads; /* the least explicit kind of read-back that had to be counted */
    size_t changes;      /* repetitions that got other data than the one before */
};

/* Puts the operations in an order that repeats, if the app's threads or pipelining hid it, and finds the
 * steady stretch: one that holds a launch and a read-back, and by preference is fed with changing data, long
 * and late. */
struct period find_period(struct trace *trace);

/* The place at which the first whole frame of the stretch begins. */
size_t find_cut(const struct trace *trace, const struct period *period);

bool reads_back(const struct event *operation, enum crossing reads);
/* Whether the host gave it bytes that it did not have. */
bool takes_upload(const struct event *operation);
/* Both hash what the host fed an operation: 0 for nothing. */
uint64_t hash_uploads(const struct event *operation);
uint64_t hash_scalars(const struct event *operation);

/* Steps of find_period. Each says whether it changed the order; the second leaves the old list intact. */
bool untangle_threads(struct trace *trace, const struct period *strict);
bool undo_pipelining(struct trace *trace, const struct period *period);

/* Places of operations that read back, from the last, ever more sparsely. */
index_list choose_anchors(const struct trace *trace, enum crossing reads);
