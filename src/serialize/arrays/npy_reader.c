/* The elements of a .npy file, in C order and in the type that the caller wants. */
#include "serialize/arrays/elements.h"
#include "serialize/arrays/npy.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum { CHUNK_SIZE = 16384 };

static size_t data_size(const struct npy_header *header)
{
    return header->count * thneed_type_size(header->type);
}

static thneed_status fail_truncated(const struct npy_reader *reader, size_t size)
{
    if (ferror(reader->stream))
        return FAIL(THNEED_ERROR_IO, "%s", strerror(errno));
    return FAIL(THNEED_ERROR_FORMAT, "it is truncated: it has %zu bytes of data, expected %zu for %s %s",
                size, data_size(&reader->header), thneed_type_name(reader->header.type),
                npy_format_shape(&reader->header.shape).text);
}

static thneed_status fail_overlong(void)
{
    return FAIL(THNEED_ERROR_FORMAT, "it goes on after its array, expected one array with all the frames");
}

static thneed_status map_file(struct npy_reader *reader, FILE *file, size_t size)
{
    void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fileno(file), 0);
    if (data == MAP_FAILED)
        return FAIL(THNEED_ERROR_IO, "cannot map it: %s", strerror(errno));
    reader->mapping = (struct bytes){data, size};
    return fseeko(file, 0, SEEK_END) == 0 ? THNEED_OK : FAIL(THNEED_ERROR_IO, "%s", strerror(errno));
}

static thneed_status fail_to_spool(void)
{
    return FAIL(THNEED_ERROR_IO, "cannot keep its Fortran-order array in a temporary file: %s",
                strerror(errno));
}

static thneed_status spool(struct npy_reader *reader, FILE *copy)
{
    uint8_t chunk[CHUNK_SIZE];
    size_t total = data_size(&reader->header);
    for (size_t done = 0, size; done < total; done += size) {
        size = fread(chunk, 1, min_size(sizeof chunk, total - done), reader->stream);
        if (size == 0)
            return fail_truncated(reader, done);
        if (fwrite(chunk, 1, size, copy) != size)
            return fail_to_spool();
    }
    return fflush(copy) == 0 ? map_file(reader, copy, total) : fail_to_spool();
}

static bool needs_transposing(const struct npy_header *header)
{
    size_t long_axes = 0;
    for (size_t axis = 0; axis < header->shape.rank; axis++)
        long_axes += header->shape.sizes[axis] > 1;
    return header->fortran_order && long_axes > 1 && header->count > 0;
}

thneed_status npy_reader_open(FILE *stream, struct npy_reader *reader)
{
    *reader = (struct npy_reader){.stream = stream};
    TRY(npy_read_header(stream, &reader->header));
    struct stat facts;
    if (fstat(fileno(stream), &facts) == 0 && S_ISREG(facts.st_mode)) {
        size_t size = (size_t)(facts.st_size - ftello(stream));
        if (size != data_size(&reader->header))
            return size < data_size(&reader->header) ? fail_truncated(reader, size) : fail_overlong();
        return needs_transposing(&reader->header) ? map_file(reader, stream, (size_t)facts.st_size)
                                                  : THNEED_OK;
    }
    if (!needs_transposing(&reader->header))
        return THNEED_OK;
    FILE *copy = tmpfile();
    if (!copy)
        return fail_to_spool();
    thneed_status status = spool(reader, copy);
    fclose(copy);
    return status;
}

struct npy_shape npy_position(const struct npy_shape *shape, size_t index)
{
    struct npy_shape position = {.rank = shape->rank};
    for (size_t axis = shape->rank; axis-- > 0; index /= shape->sizes[axis])
        position.sizes[axis] = index % shape->sizes[axis];
    return position;
}

static void gather(const struct npy_reader *reader, uint8_t *elements, size_t count)
{
    const struct npy_shape *shape = &reader->header.shape;
    const uint8_t *data = reader->mapping.data + reader->mapping.size - data_size(&reader->header);
    size_t size = thneed_type_size(reader->header.type);
    struct npy_shape position = npy_position(shape, reader->next);
    for (size_t i = 0; i < count; i++) {
        size_t index = 0;
        for (size_t axis = shape->rank; axis-- > 0;)
            index = index * shape->sizes[axis] + position.sizes[axis];
        memcpy(elements + i * size, data + index * size, size);
        for (size_t axis = shape->rank; axis-- > 0 && ++position.sizes[axis] == shape->sizes[axis];)
            position.sizes[axis] = 0;
    }
}

static void swap_bytes(uint8_t *elements, size_t size, size_t count)
{
    for (uint8_t *element = elements; element < elements + size * count; element += size)
        for (size_t i = 0; i < size / 2; i++) {
            uint8_t byte = element[i];
            element[i] = element[size - 1 - i];
            element[size - 1 - i] = byte;
        }
}

static thneed_status read_unconverted(struct npy_reader *reader, uint8_t *elements, size_t count)
{
    size_t size = thneed_type_size(reader->header.type);
    if (reader->mapping.data) {
        gather(reader, elements, count);
    } else {
        size_t got = fread(elements, 1, count * size, reader->stream);
        if (got < count * size)
            return fail_truncated(reader, reader->next * size + got);
    }
    if (reader->header.swapped)
        swap_bytes(elements, size, count);
    reader->next += count;
    return THNEED_OK;
}

thneed_status npy_read(struct npy_reader *reader, thneed_type type, void *elements, size_t count)
{
    const struct npy_header *header = &reader->header;
    if (count > header->count - reader->next)
        return FAIL(THNEED_ERROR_USAGE, "it has only %zu elements", header->count);
    if (type == header->type)
        return read_unconverted(reader, elements, count);
    uint8_t chunk[CHUNK_SIZE];
    for (size_t done = 0, step; done < count; done += step) {
        size_t first = reader->next, failed = 0;
        step = min_size(count - done, sizeof chunk / thneed_type_size(header->type));
        TRY(read_unconverted(reader, chunk, step));
        uint8_t *converted = (uint8_t *)elements + done * thneed_type_size(type);
        thneed_status status = elements_convert(header->type, chunk, type, converted, step, &failed);
        if (status != THNEED_OK) {
            struct npy_shape position = npy_position(&header->shape, first + failed);
            return FAIL_WITHIN(status, "at %s", npy_format_shape(&position).text);
        }
    }
    return THNEED_OK;
}

thneed_status npy_expect_end(struct npy_reader *reader)
{
    return getc(reader->stream) == EOF ? THNEED_OK : fail_overlong();
}

void npy_reader_close(struct npy_reader *reader)
{
    if (reader->mapping.data)
        munmap((void *)reader->mapping.data, reader->mapping.size);
    *reader = (struct npy_reader){0};
}
