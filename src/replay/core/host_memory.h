/* Pages for an allocation, on a device that uses the host's memory. */
#pragma once

#include "graph/model.h"

/* With a spare page at each end: kernels that read a little past a buffer get away with it in the app, too.
 */
struct mapping {
    void *start; /* NULL if there is none */
    size_t size;
    uint8_t *bytes;
};

/* Zeros. */
THNEED_CHECKED thneed_status mapping_create(size_t size, struct mapping *mapping);
/* The bytes that it has before the first frame. Weights stay the loaded file's pages until they are written.
 */
THNEED_CHECKED thneed_status mapping_create_for(const thneed_model *model,
                                                const struct allocation *allocation, struct mapping *mapping);
void mapping_destroy(struct mapping *mapping);
