/* The files built into the executable, so that it runs from any folder. Each is followed by a NUL. */
#ifndef MODEL_RUNNER_EMBEDDED_H
#define MODEL_RUNNER_EMBEDDED_H

#include <stdint.h>

extern const char features_source[];
extern const char classifier_source[];

extern const uint8_t trained_weights[];
extern const uint32_t trained_weights_size;

extern const uint8_t test_images[];
extern const uint8_t test_labels[];
extern const uint32_t test_labels_size;

#endif
