/* The ring of frames between the pipe and their results. A failure prints one line and ends the program. */
#ifndef VISION_DAEMON_PIPELINE_H
#define VISION_DAEMON_PIPELINE_H

#include "latency.h"
#include "preprocessor.h"

struct slot {
    uint8_t *pixels;
    double arrival;
    cl_event done;
};

struct pipeline {
    const struct options *options;
    struct network network;
    struct preprocessor preprocessor;
    struct slot slots[RING_SIZE];
    uint64_t started, finished; /* frame N uses slot N % RING_SIZE */
    int completions;            /* an eventfd that becomes readable when a frame is done */
    struct latencies latencies;
};

void pipeline_open(struct pipeline *pipeline, const struct options *options);
/* Where the next frame's bytes go, or NULL while the ring is full. */
uint8_t *pipeline_next_pixels(const struct pipeline *pipeline);
void pipeline_start_frame(struct pipeline *pipeline);
/* Prints the frames that are done, in order. */
void pipeline_collect(struct pipeline *pipeline);
/* Waits for all frames, and prints them. */
void pipeline_drain(struct pipeline *pipeline);
/* Loads the model's file again, and keeps the old model unless the new one runs. */
void pipeline_reload(struct pipeline *pipeline);
void pipeline_close(struct pipeline *pipeline);

#endif
