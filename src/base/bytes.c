#include "base/bytes.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct bytes bytes_of_text(const char *text)
{
    return (struct bytes){(const uint8_t *)text, text ? strlen(text) : 0};
}

bool bytes_equal(struct bytes a, struct bytes b)
{
    return a.size == b.size && (a.size == 0 || a.data == b.data || memcmp(a.data, b.data, a.size) == 0);
}

bool bytes_all_equal(struct bytes bytes, uint8_t value)
{
    return bytes.size == 0 ||
           (bytes.data[0] == value && memcmp(bytes.data, bytes.data + 1, bytes.size - 1) == 0);
}

struct digest digest_of(struct bytes bytes)
{
    XXH128_hash_t hash = XXH3_128bits(bytes.data, bytes.size);
    return (struct digest){hash.low64, hash.high64};
}

uint64_t hash_bytes(uint64_t seed, struct bytes bytes)
{
    return XXH3_64bits_withSeed(bytes.data, bytes.size, seed);
}

uint64_t hash_number(uint64_t seed, uint64_t number)
{
    return HASH_OBJECT(seed, number);
}
