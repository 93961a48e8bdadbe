/* Percentiles over any number of frames in constant memory, to within 1%. */
#ifndef VISION_DAEMON_LATENCY_H
#define VISION_DAEMON_LATENCY_H

#include <stdint.h>

/* From a microsecond to ten minutes. */
enum { LATENCY_BUCKETS = 2048 };

struct latencies {
    uint64_t buckets[LATENCY_BUCKETS], count;
    double longest;
};

void latencies_add(struct latencies *latencies, double seconds);
/* 0 before the first frame. */
double latencies_percentile(const struct latencies *latencies, unsigned percent);

#endif
