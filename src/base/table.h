/* A map from 64-bit keys (handles, hashes) to indexes, kept in an arena. */
#pragma once

#include "base/arena.h"

struct table {
    struct table_entry *entries;
    size_t count, capacity;
};

/* NONE when the key is absent. */
size_t table_get(const struct table *table, uint64_t key);
/* False when memory runs out. */
bool table_set(struct table *table, struct arena *arena, uint64_t key, size_t value);
