#include "distill/frames/frames.h"

struct period reorder_into_period(struct trace *trace)
{
    struct period period = find_period(trace);
    if (untangle_threads(trace, &period))
        period = find_period(trace);
    if (!period.length)
        return period;
    struct trace unpipelined = *trace;
    unpipelined.operations = undo_pipelining(trace, &period);
    struct period other = find_period(&unpipelined);
    /* A pipeline has a prologue, which its frames now take in. Otherwise the app's own order was as good. */
    if (other.length != period.length || other.start >= period.start ||
        other.end + period.length <= period.end)
        return period;
    *trace = unpipelined;
    return other;
}
