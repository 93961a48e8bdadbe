/* The header of a .npy file: a signature, a version, a length, and a Python dictionary. */
#include "serialize/arrays/npy.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"
#define NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<')

enum { PREFIX_SIZE = 10, ALIGNMENT = 64, MAX_DIGITS = 20, MAX_READ_HEADER_SIZE = 1 << 20 };

static const char *const type_codes[] = {
    [THNEED_TYPE_UNKNOWN] = "u1", [THNEED_TYPE_INT8] = "i1",    [THNEED_TYPE_UINT8] = "u1",
    [THNEED_TYPE_INT16] = "i2",   [THNEED_TYPE_UINT16] = "u2",  [THNEED_TYPE_INT32] = "i4",
    [THNEED_TYPE_UINT32] = "u4",  [THNEED_TYPE_INT64] = "i8",   [THNEED_TYPE_UINT64] = "u8",
    [THNEED_TYPE_FLOAT16] = "f2", [THNEED_TYPE_FLOAT32] = "f4", [THNEED_TYPE_FLOAT64] = "f8"};

struct npy_shape_text npy_format_shape(const struct npy_shape *shape)
{
    struct npy_shape_text result = {"("};
    size_t length = 1;
    for (size_t axis = 0; axis < shape->rank; axis++)
        length += (size_t)snprintf(result.text + length, sizeof result.text - length, "%s%zu",
                                   axis ? ", " : "", shape->sizes[axis]);
    snprintf(result.text + length, sizeof result.text - length, "%s)", shape->rank == 1 ? "," : "");
    return result;
}

struct npy_header_bytes npy_format_header(thneed_type type, const struct npy_shape *shape)
{
    struct npy_header_bytes header = {.data = MAGIC "\1"};
    int length = snprintf((char *)header.data + PREFIX_SIZE, sizeof header.data - PREFIX_SIZE,
                          "{'descr': '%c%s', 'fortran_order': False, 'shape': %s, }",
                          thneed_type_size(type) == 1 ? '|' : NATIVE_ORDER, type_codes[type],
                          npy_format_shape(shape).text);
    size_t end = PREFIX_SIZE + (size_t)length;
    size_t spare_digits = MAX_DIGITS - (size_t)snprintf(NULL, 0, "%zu", shape->rank ? shape->sizes[0] : 0);
    header.size = round_up(end + spare_digits + 1, ALIGNMENT);
    memset(header.data + end, ' ', header.size - end);
    header.data[header.size - 1] = '\n';
    header.data[PREFIX_SIZE - 2] = (uint8_t)(header.size - PREFIX_SIZE);
    header.data[PREFIX_SIZE - 1] = (uint8_t)((header.size - PREFIX_SIZE) >> 8);
    return header;
}

/* In a signature, * stands for any byte. */
static bool starts_with(FILE *stream, struct npy_lookahead *seen, const char *signature, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (i == seen->size) {
            int byte = getc(stream);
            if (byte == EOF)
                return false;
            seen->data[seen->size++] = (uint8_t)byte;
        }
        if (signature[i] != '*' && (uint8_t)signature[i] != seen->data[i])
            return false;
    }
    return true;
}

thneed_status npy_detect(FILE *stream, struct npy_lookahead *seen, bool *is_array)
{
#define STARTS_WITH(signature) starts_with(stream, seen, signature, sizeof(signature) - 1)
    seen->size = 0;
    *is_array = STARTS_WITH(MAGIC);
    if (STARTS_WITH("PK\3\4*\0***\0"))
        return FAIL(THNEED_ERROR_FORMAT, "it is a .npz or zip archive, expected one array from numpy.save");
    if (STARTS_WITH("\x80*cnumpy") || STARTS_WITH("\x80*\x95********\x8c*numpy"))
        return FAIL(THNEED_ERROR_FORMAT, "it is a pickle, expected an array from numpy.save");
    return THNEED_OK;
}

static thneed_status fail_damaged(const char *key)
{
    return FAIL(THNEED_ERROR_FORMAT, "its .npy header is damaged: it has no valid '%s'", key);
}

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t\n");
}

/* Gives an empty text if the key is missing, or there twice, where NumPy would take the last. */
static const char *find_value(const char *dictionary, const char *key)
{
    const char *found = strstr(dictionary, key);
    if (!found || !found[strlen(key)] || strstr(found + 1, key))
        return "";
    found = skip_spaces(found + strlen(key) + 1);
    return *found == ':' ? skip_spaces(found + 1) : "";
}

static const char *describe_kind(char kind)
{
    switch (kind) {
    case 'O':
        return "pickled Python objects";
    case 'c':
        return "complex numbers";
    case 'S':
    case 'U':
        return "strings";
    case 'M':
    case 'm':
        return "dates or times";
    case 'f':
        return "extended-precision floats";
    default:
        return "opaque elements";
    }
}

static thneed_status parse_type(const char *text, struct npy_header *header)
{
    if (*text == '[')
        return FAIL(THNEED_ERROR_UNSUPPORTED, "it is a structured array, expected one of plain numbers");
    char order, code[16];
    if (sscanf(text, "%*1['\"]%c%15[^'\"]", &order, code) != 2 || !strchr("<>|=", order))
        return fail_damaged("descr");
    header->swapped = (order == '<' || order == '>') && order != NATIVE_ORDER;
    for (header->type = THNEED_TYPE_INT8; header->type < COUNT_OF(type_codes); header->type++)
        if (strcmp(strcmp(code, "b1") == 0 ? "u1" : code, type_codes[header->type]) == 0)
            return THNEED_OK;
    return FAIL(THNEED_ERROR_UNSUPPORTED,
                "it holds %s ('%c%s'), expected bools, integers or floats of up to 64 bits",
                describe_kind(code[0]), order, code);
}

static thneed_status parse_shape(const char *text, struct npy_header *header)
{
    if (*text != '(')
        return fail_damaged("shape");
    header->count = 1;
    size_t bound = thneed_type_size(header->type); /* an empty axis must not hide an overflow of the others */
    for (text = skip_spaces(text + 1); *text != ')'; text = skip_spaces(text + (*text == ','))) {
        if (!isdigit((unsigned char)*text) || header->shape.rank == NPY_MAX_RANK)
            return fail_damaged("shape");
        char *end;
        size_t size = header->shape.sizes[header->shape.rank++] = strtoul(text, &end, 10);
        header->count = multiply_sizes(header->count, size);
        bound = multiply_sizes(bound, max_size(size, 1));
        /* Python 2 wrote long integers as 3L. */
        text = skip_spaces(end + (*end == 'L'));
        if (*text != ',' && *text != ')')
            return fail_damaged("shape");
    }
    return bound > SIZE_MAX / 2 ? fail_damaged("shape") : THNEED_OK;
}

static thneed_status parse_dictionary(const char *dictionary, struct npy_header *header)
{
    TRY(parse_type(find_value(dictionary, "descr"), header));
    const char *order = find_value(dictionary, "fortran_order");
    header->fortran_order = strncmp(order, "True", 4) == 0;
    if (!header->fortran_order && strncmp(order, "False", 5) != 0)
        return fail_damaged("fortran_order");
    return parse_shape(find_value(dictionary, "shape"), header);
}

static thneed_status read_exactly(FILE *stream, void *data, size_t size)
{
    if (fread(data, 1, size, stream) == size)
        return THNEED_OK;
    return ferror(stream) ? FAIL(THNEED_ERROR_IO, "%s", strerror(errno))
                          : FAIL(THNEED_ERROR_FORMAT, "it is truncated: it ends inside its .npy header");
}

thneed_status npy_read_header(FILE *stream, struct npy_header *header)
{
    *header = (struct npy_header){0};
    uint8_t version[2], length[4] = {0};
    TRY(read_exactly(stream, version, sizeof version));
    if (version[0] < 1 || version[0] > 3)
        return FAIL(THNEED_ERROR_UNSUPPORTED, "it has .npy version %d.%d, expected 1 to 3", version[0],
                    version[1]);
    TRY(read_exactly(stream, length, version[0] == 1 ? 2 : 4));
    size_t size = length[0] | (size_t)length[1] << 8 | (size_t)length[2] << 16 | (size_t)length[3] << 24;
    if (size > MAX_READ_HEADER_SIZE)
        return FAIL(THNEED_ERROR_FORMAT,
                    "its .npy header is damaged: it claims %zu bytes, and the limit is %d", size,
                    MAX_READ_HEADER_SIZE);
    char *dictionary = calloc(size + 1, 1);
    if (!dictionary)
        return FAIL_MEMORY();
    thneed_status status = read_exactly(stream, dictionary, size);
    if (status == THNEED_OK)
        status = parse_dictionary(dictionary, header);
    free(dictionary);
    return status;
}
