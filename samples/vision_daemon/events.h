/* The lines of JSON on standard output. A failed write ends the program. */
#ifndef VISION_DAEMON_EVENTS_H
#define VISION_DAEMON_EVENTS_H

#include "latency.h"
#include "network.h"
#include "options.h"

void print_ready(const thneed_port *input, struct picture_size size, size_t frame_bytes);
void print_frame(uint64_t frame, double latency, const struct network *network, size_t slot,
                 size_t top_count);
/* `error` is NULL if the new model took over. */
void print_reload(const char *error);
void print_latencies(const struct latencies *latencies);

#endif
