/* Turns raw frames into a model's input on the device. A failure prints one line and ends the program. */
#ifndef VISION_DAEMON_PREPROCESSOR_H
#define VISION_DAEMON_PREPROCESSOR_H

#include "network.h"
#include "options.h"

struct preprocessor {
    cl_context context;
    cl_command_queue queue; /* its own, so that it prepares one frame while the model runs another */
    cl_kernel kernel;
    struct picture_size size;
    size_t frame_bytes;
    cl_mem frame;
    cl_mem inputs[RING_SIZE];
};

/* Works in the network's context, and outlives the network. */
struct preprocessor preprocessor_open(const struct options *options, const struct network *network);
/* Fills the slot's input, and gives the event for that. Until then, `pixels` must stay as they are. */
cl_event preprocessor_enqueue(const struct preprocessor *preprocessor, size_t slot, const void *pixels);
void preprocessor_close(const struct preprocessor *preprocessor);

#endif
