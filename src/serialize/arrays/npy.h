/* NumPy's .npy files, read and written as streams. Errors leave it to the caller to name the file. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

enum { NPY_MAX_RANK = 32, NPY_MAX_HEADER_SIZE = 1024 };

struct npy_shape {
    size_t rank, sizes[NPY_MAX_RANK];
};

struct npy_shape_text {
    char text[NPY_MAX_RANK * 22 + 4];
};

/* "(30, 28, 28)" */
struct npy_shape_text npy_format_shape(const struct npy_shape *shape);

/* Of the element with this index in C order. */
struct npy_shape npy_position(const struct npy_shape *shape, size_t index);

/* Writing: a header, and then the elements in C order as they lie in memory. */

struct npy_header_bytes {
    uint8_t data[NPY_MAX_HEADER_SIZE];
    size_t size; /* does not depend on the first axis, so a writer can put that right at the end */
};

/* An unknown type is written as uint8. */
struct npy_header_bytes npy_format_header(thneed_type type, const struct npy_shape *shape);

/* Reading */

struct npy_header {
    thneed_type type; /* uint8 for bool */
    bool swapped, fortran_order;
    struct npy_shape shape;
    size_t count;
};

/* What npy_detect took from a stream that cannot give it back. */
struct npy_lookahead {
    uint8_t data[24];
    size_t size;
};

/* Reads only while the bytes still match a signature, so raw data in a pipe is not kept waiting. Fails for
 * what people take for .npy files: .npz archives and pickles. */
THNEED_CHECKED thneed_status npy_detect(FILE *stream, struct npy_lookahead *seen, bool *is_array);
/* Continues after npy_detect has found an array. */
THNEED_CHECKED thneed_status npy_read_header(FILE *stream, struct npy_header *header);

struct npy_reader {
    FILE *stream; /* borrowed */
    struct npy_header header;
    size_t next;          /* in C order */
    struct bytes mapping; /* of an array in Fortran order, which ends where the mapping does */
};

/* Continues after npy_detect has found an array. Needs constant memory; an array in Fortran order is mapped,
 * from a temporary file if the stream is a pipe. */
THNEED_CHECKED thneed_status npy_reader_open(FILE *stream, struct npy_reader *reader);
/* The next elements in C order, converted as by elements_convert. */
THNEED_CHECKED thneed_status npy_read(struct npy_reader *reader, thneed_type type, void *elements,
                                      size_t count);
/* After the last element: fails if the stream goes on. */
THNEED_CHECKED thneed_status npy_expect_end(struct npy_reader *reader);
void npy_reader_close(struct npy_reader *reader);
