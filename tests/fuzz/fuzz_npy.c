/* An input is a file. Its size picks the type that it is read as, and whether it comes as a pipe would. */
#include "fuzz.h"
#include "serialize/arrays/npy.h"

#include <string.h>
#include <sys/mman.h>

enum { STEP = 7, ONE_FILE_IN = 13 };

static void check_header_round_trip(const struct npy_header *header)
{
    struct npy_header_bytes written = npy_format_header(header->type, &header->shape);
    FILE *stream = fmemopen(written.data, written.size, "rb");
    struct npy_lookahead seen;
    struct npy_header again;
    bool is_array;
    CHECK(stream && npy_detect(stream, &seen, &is_array) == THNEED_OK && is_array);
    CHECK(npy_read_header(stream, &again) == THNEED_OK && again.type == header->type);
    CHECK(memcmp(&again.shape, &header->shape, sizeof again.shape) == 0);
    fclose(stream);
}

static thneed_status read_array(FILE *stream, struct npy_reader *reader, thneed_type type)
{
    struct npy_lookahead seen;
    bool is_array;
    TRY(npy_detect(stream, &seen, &is_array));
    if (!is_array)
        return FAIL(THNEED_ERROR_FORMAT, "it is no array");
    TRY(npy_reader_open(stream, reader));
    uint64_t elements[STEP];
    while (reader->next < reader->header.count)
        TRY(npy_read(reader, type ? type : reader->header.type, elements,
                     min_size(STEP, reader->header.count - reader->next)));
    check_header_round_trip(&reader->header);
    return npy_expect_end(reader);
}

static FILE *open_as_file(const uint8_t *data, size_t size)
{
    FILE *stream = fdopen(memfd_create("array", 0), "w+b");
    CHECK(stream && fwrite(data, 1, size, stream) == size && fseek(stream, 0, SEEK_SET) == 0);
    return stream;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FILE *stream = size % ONE_FILE_IN ? fmemopen((void *)data, size, "rb") : open_as_file(data, size);
    CHECK(stream);
    struct npy_reader reader = {0};
    conclude(read_array(stream, &reader, size % (THNEED_TYPE_FLOAT64 + 1)));
    npy_reader_close(&reader);
    fclose(stream);
    return 0;
}
