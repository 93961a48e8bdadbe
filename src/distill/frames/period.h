/* The stretch of a trace in which the operations repeat. */
#pragma once

#include "distill/trace/trace.h"

struct period {
    size_t start, end;   /* places in the trace */
    size_t length;       /* 0 if nothing repeats */
    enum crossing reads; /* the least explicit kind of read-back that had to be counted */
    size_t changes;      /* repetitions that got other data than the one before */
};

/* The stretch holds a launch and a read-back, and by preference is fed with changing data, long and late. */
struct period find_period(const struct trace *trace);
/* Places of operations that read back, from the last, ever more sparsely. A repetition may end at each. */
index_list sample_read_backs(const struct trace *trace, enum crossing reads);
