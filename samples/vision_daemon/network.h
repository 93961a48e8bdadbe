/* A model with its session: the part of the daemon that SIGHUP replaces. */
#ifndef VISION_DAEMON_NETWORK_H
#define VISION_DAEMON_NETWORK_H

#include "opencl.h"

#include <stdint.h>
#include <thneed.h>

/* One frame is being read, one prepared, and one run. */
enum { RING_SIZE = 3 };

struct network {
    thneed_model *model;
    thneed_session *session;
    const thneed_port *input;
    uint8_t *results; /* for each slot of the ring, the required outputs */
    size_t slot_size;
};

struct problem {
    char text[1200];
};

/* The first network chooses the device, and later ones join its context. Close it even if this fails. */
bool network_open(struct network *network, const char *path, const char *device, cl_context context,
                  struct problem *problem);
/* Checks that it takes the input that the other does, and runs it once on that input. */
bool network_can_replace(const struct network *network, const struct network *other, cl_mem input,
                         struct problem *problem);
void network_close(struct network *network);

/* Starts a frame that reads `input` once `ready` is complete. */
THNEED_CHECKED thneed_status network_enqueue(const struct network *network, size_t slot, cl_mem input,
                                             cl_event ready, cl_event *done);
void *network_result(const struct network *network, size_t slot, size_t output);

#endif
