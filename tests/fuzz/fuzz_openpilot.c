/* An input is a header, which gets its length and as many bytes of blobs as its first key says. An input
 * that does not begin with a brace is a whole file, which goes through the public loader. */
#include "fuzz.h"
#include "serialize/openpilot/openpilot.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_DATA_SIZE = 16384 };

/* A first key of the seeds', which the reader passes over. */
static size_t stated_data_size(const uint8_t *data, size_t size)
{
    char start[32] = "";
    memcpy(start, data, min_size(size, sizeof start - 1));
    const char *colon = strchr(start, ':');
    return colon ? min_size(strtoul(colon + 1, NULL, 10), MAX_DATA_SIZE) : 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0 || data[0] != '{') {
        thneed_model *model = NULL;
        conclude(thneed_model_load_memory(data, size, &model));
        thneed_model_destroy(model);
        return 0;
    }
    uint32_t length = (uint32_t)size;
    size_t file_size = sizeof length + size + stated_data_size(data, size);
    uint8_t *file = malloc(file_size);
    CHECK(file);
    memset(file, 'w', file_size);
    memcpy(file, &length, sizeof length);
    memcpy(file + sizeof length, data, size);
    try_model(openpilot_read, (struct bytes){file, file_size});
    free(file);
    return 0;
}
