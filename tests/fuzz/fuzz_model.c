/* An input is a header. It gets a prefix, as many bytes of blobs as its data_size asks for, and the right
 * checksum for each blob. An input that begins as the magic bytes do is a whole file instead. */
#include "fuzz.h"
#include "serialize/model/format.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_DATA_SIZE = 16384, CHECKSUM_DIGITS = 16 };

/* Gives 0 if the key is missing. Moves the text past it. */
static size_t number_after(char **text, const char *key)
{
    char *found = strstr(*text, key);
    return found ? strtoul(found + strlen(key), text, 10) : 0;
}

static void repair_blob_checksums(char *header, struct bytes blobs)
{
    static const char key[] = ",\"xxh3\":\"";
    for (char *at = strstr(header, "\"blobs\":"); at && (at = strstr(at, "{\"offset\":"));) {
        size_t offset = number_after(&at, "\"offset\":"), size = number_after(&at, "\"size\":");
        if (strncmp(at, key, strlen(key)) != 0 || add_sizes(offset, size) > blobs.size)
            continue;
        at += strlen(key);
        if (strcspn(at, "\"") != CHECKSUM_DIGITS)
            continue;
        uint64_t checksum = hash_bytes(0, (struct bytes){blobs.data + offset, size});
        for (size_t i = CHECKSUM_DIGITS; i-- > 0; checksum >>= 4)
            at[i] = "0123456789abcdef"[checksum & 15];
    }
}

static void repair_header_checksum(uint8_t *file, size_t size)
{
    struct format_prefix prefix;
    if (size < sizeof prefix)
        return;
    memcpy(&prefix, file, sizeof prefix);
    struct bytes header = {file + sizeof prefix, min_size(prefix.header_size, size - sizeof prefix)};
    prefix.header_checksum = hash_bytes(0, header);
    memcpy(file, &prefix, sizeof prefix);
}

/* Of exactly its size, so that ASan sees a read past its end. */
static uint8_t *make_file(struct bytes input, size_t *size)
{
    static uint8_t blobs[MAX_DATA_SIZE];
    if (!blobs[0])
        for (size_t i = 0; i < sizeof blobs; i++)
            blobs[i] = (uint8_t)(1 + i % 251);
    char *header = calloc(input.size + 1, 1), *cursor = header;
    CHECK(header);
    memcpy(header, input.data, input.size);
    size_t data_size = min_size(number_after(&cursor, "\"data_size\":"), sizeof blobs);
    repair_blob_checksums(header, (struct bytes){blobs, data_size});
    struct format_prefix prefix = {{0}, FORMAT_VERSION, (uint32_t)input.size, 0};
    memcpy(prefix.magic, FORMAT_MAGIC, sizeof prefix.magic);
    *size = round_up(sizeof prefix + input.size, FORMAT_DATA_ALIGNMENT) + data_size;
    uint8_t *file = calloc(*size, 1);
    CHECK(file);
    memcpy(file, &prefix, sizeof prefix);
    memcpy(file + sizeof prefix, header, input.size);
    memcpy(file + *size - data_size, blobs, data_size);
    free(header);
    return file;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bool is_whole = size > 0 && data[0] == (uint8_t)FORMAT_MAGIC[0];
    uint8_t *file = is_whole ? malloc(size) : make_file((struct bytes){data, size}, &size);
    CHECK(file);
    if (is_whole)
        memcpy(file, data, size);
    repair_header_checksum(file, size);
    try_model(model_read, (struct bytes){file, size});
    free(file);
    return 0;
}
