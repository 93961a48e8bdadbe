/* Borrowed byte strings, their hashes, and arithmetic on sizes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NONE SIZE_MAX /* an index that names nothing */
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

struct bytes {
    const uint8_t *data;
    size_t size;
};

struct bytes bytes_of_text(const char *text);
bool bytes_equal(struct bytes a, struct bytes b);
bool bytes_all_equal(struct bytes bytes, uint8_t value);

/* Wide enough to stand for the bytes themselves. */
struct digest {
    uint64_t low, high;
};

struct digest digest_of(struct bytes bytes);
uint64_t hash_bytes(uint64_t seed, struct bytes bytes);
uint64_t hash_number(uint64_t seed, uint64_t number);
#define HASH_OBJECT(seed, object) hash_bytes(seed, (struct bytes){(const uint8_t *)&(object), sizeof(object)})

static inline size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* These saturate, so an overflow fails whichever bounds check follows. */
static inline size_t add_sizes(size_t a, size_t b)
{
    size_t sum;
    return __builtin_add_overflow(a, b, &sum) ? SIZE_MAX : sum;
}

static inline size_t multiply_sizes(size_t a, size_t b)
{
    size_t product;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

static inline size_t round_up(size_t size, size_t unit)
{
    return add_sizes(size, (unit - size % unit) % unit);
}

/* The bytes from start up to, but without, end. */
struct span {
    size_t start, end;
};

static inline size_t span_size(struct span span)
{
    return span.end - span.start;
}

static inline bool spans_overlap(struct span a, struct span b)
{
    return a.start < b.end && b.start < a.end;
}

static inline bool span_contains(struct span outer, struct span inner)
{
    return outer.start <= inner.start && inner.end <= outer.end;
}

/* Empty if they do not overlap. */
static inline struct span span_intersection(struct span a, struct span b)
{
    size_t start = max_size(a.start, b.start);
    return (struct span){start, max_size(start, min_size(a.end, b.end))};
}

static inline struct span span_hull(struct span a, struct span b)
{
    return (struct span){min_size(a.start, b.start), max_size(a.end, b.end)};
}
