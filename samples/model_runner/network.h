/* The Fashion-MNIST classifier that train.py trains, on an OpenCL device. */
#ifndef MODEL_RUNNER_NETWORK_H
#define MODEL_RUNNER_NETWORK_H

#include <stdint.h>

enum { IMAGE_SIDE = 28, IMAGE_BYTES = IMAGE_SIDE * IMAGE_SIDE, CLASS_COUNT = 10 };

struct network;

struct network *network_create(void);
void network_destroy(struct network *network);

void network_classify(struct network *network, const uint8_t pixels[IMAGE_BYTES],
                      float probabilities[CLASS_COUNT]);

#endif
