/* Cuts a model at every length and flips every bit, and prints how many of the flips were refused.
 * Anything but a refusal or the very same model is a failure. */
#include "fuzz.h"
#include "serialize/model/format.h"

#include <stdlib.h>
#include <string.h>

/* The magic bytes are the public loader's to check. For the rest, its copy would take most of the time. */
static bool is_refused(struct bytes file, struct bytes original, bool is_public)
{
    thneed_model *model = NULL;
    thneed_status status;
    if (is_public) {
        status = thneed_model_load_memory(file.data, file.size, &model);
    } else {
        model = calloc(1, sizeof *model);
        CHECK(model);
        status = model_read(file, model);
    }
    conclude(status);
    if (status == THNEED_OK) {
        struct bytes written = write_to_memory(model);
        CHECK(bytes_equal(written, original));
        free((void *)written.data);
    }
    thneed_model_destroy(model);
    return status != THNEED_OK;
}

int main(int count, char **arguments)
{
    thneed_model *model;
    CHECK(count == 2 && thneed_model_load(arguments[1], &model) == THNEED_OK);
    struct bytes whole = model->file.bytes, original = write_to_memory(model);
    uint8_t *copy = malloc(whole.size);
    CHECK(copy);
    for (size_t size = 0; size < whole.size; size++) {
        /* At the block's end, so that ASan sees a read past it. */
        struct bytes cut = {memcpy(copy + whole.size - size, whole.data, size), size};
        CHECK(is_refused(cut, original, size < sizeof(struct format_prefix)));
        CHECK(strstr(thneed_last_error(), size ? "truncated" : "empty"));
    }
    memcpy(copy, whole.data, whole.size);
    size_t refusals = 0;
    for (size_t bit = 0; bit < 8 * whole.size; bit++) {
        copy[bit / 8] ^= 1 << bit % 8;
        refusals +=
            is_refused((struct bytes){copy, whole.size}, original, bit / 8 < sizeof(struct format_prefix));
        copy[bit / 8] ^= 1 << bit % 8;
    }
    printf("%zu\n", refusals);
    free(copy);
    free((void *)original.data);
    thneed_model_destroy(model);
    return 0;
}
