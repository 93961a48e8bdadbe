/* Changed bytes mostly break the syntax, and end in cJSON. These mutations keep it, and reach the readers. */
#include "fuzz.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

enum { MAX_PIECE = 512 };

static const char *const values[] = {"0",
                                     "1",
                                     "2",
                                     "3",
                                     "4",
                                     "8",
                                     "16",
                                     "64",
                                     "4096",
                                     "4097",
                                     "4294967295",
                                     "4294967296",
                                     "1099511627776",
                                     "999999999999999",
                                     "1e15",
                                     "-1",
                                     "0.5",
                                     "true",
                                     "false",
                                     "null",
                                     "\"\"",
                                     "\"00\"",
                                     "[]",
                                     "{}",
                                     "[0]",
                                     "[1,1]",
                                     "[2,2,2]",
                                     "[4294967296,4294967296]",
                                     "4337",
                                     "4338",
                                     "4339",
                                     "4340",
                                     "4341",
                                     "4342"};

/* The first value that follows one of the marks, from this byte on; with its key if the mark is no colon. */
static struct span find_piece(struct bytes text, size_t at, const char *marks)
{
    while (at < text.size && !strchr(marks, text.data[at++]))
        continue;
    struct span piece = {at, at};
    bool in_string = false;
    for (size_t depth = 0; piece.end < text.size; piece.end++) {
        uint8_t byte = text.data[piece.end];
        in_string ^= byte == '"';
        bool closes = !in_string && (byte == ']' || byte == '}');
        if (depth == 0 && (closes || (!in_string && byte == ',')))
            break;
        depth = depth + (!in_string && (byte == '[' || byte == '{')) - closes;
    }
    return piece;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    enum { BYTES, CONSTANT, NUDGE, OTHER_VALUE, REMOVE, REPEAT, INSERT, KIND_COUNT };
    int kind = rand_r(&seed) % KIND_COUNT;
    if (kind == BYTES || size == 0 || data[0] != '{')
        return LLVMFuzzerMutate(data, size, max_size);
    struct bytes text = {data, size};
    const char *marks = kind >= REMOVE ? ",[{" : ":[";
    struct span old = find_piece(text, (size_t)rand_r(&seed) % size, marks);
    struct span other =
        kind == NUDGE || kind == REPEAT ? old : find_piece(text, (size_t)rand_r(&seed) % size, marks);
    char new[MAX_PIECE + 2] = "";
    size_t length = min_size(other.end - other.start, MAX_PIECE);
    memcpy(new, data + other.start, length);
    if (kind == NUDGE && isdigit((unsigned char)*new))
        length =
            (size_t)snprintf(new, sizeof new, "%lu", strtoul(new, NULL, 10) + (size_t)rand_r(&seed) % 9 - 4);
    else if (kind == CONSTANT || kind == NUDGE)
        length = (size_t)snprintf(new, sizeof new, "%s", values[(size_t)rand_r(&seed) % COUNT_OF(values)]);
    if (kind == REMOVE) {
        length = 0;
        if (old.start > 0 && data[old.start - 1] == ',')
            old.start--;
        else
            old.end += old.end < size && data[old.end] == ',';
    } else if (kind > REMOVE) {
        new[length++] = ',';
        old.end = old.start;
    }
    size_t new_size = size - (old.end - old.start) + length;
    if (new_size > max_size)
        return LLVMFuzzerMutate(data, size, max_size);
    memmove(data + old.start + length, data + old.end, size - old.end);
    memcpy(data + old.start, new, length);
    return new_size;
}
