#include "latency.h"

#include <math.h>

static const double SHORTEST = 1e-6, GROWTH = 1.01;

void latencies_add(struct latencies *latencies, double seconds)
{
    double bucket = ceil(log(fmax(seconds, SHORTEST) / SHORTEST) / log(GROWTH));
    latencies->buckets[(int)fmin(bucket, LATENCY_BUCKETS - 1)]++;
    latencies->count++;
    latencies->longest = fmax(latencies->longest, seconds);
}

double latencies_percentile(const struct latencies *latencies, unsigned percent)
{
    uint64_t seen = 0;
    for (int bucket = 0; bucket < LATENCY_BUCKETS - 1; bucket++) {
        seen += latencies->buckets[bucket];
        if (100 * seen >= percent * latencies->count)
            return fmin(SHORTEST * pow(GROWTH, bucket), latencies->longest);
    }
    return latencies->longest;
}
