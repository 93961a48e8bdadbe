#include "base/table.h"

struct table_entry {
    uint64_t key;
    size_t value;
    bool used;
};

static struct table_entry *find(const struct table *table, uint64_t key)
{
    size_t index = (size_t)((key * 0x9e3779b97f4a7c15U) >> 32);
    for (;; index++) {
        struct table_entry *entry = &table->entries[index & (table->capacity - 1)];
        if (!entry->used || entry->key == key)
            return entry;
    }
}

size_t table_get(const struct table *table, uint64_t key)
{
    const struct table_entry *entry = table->count ? find(table, key) : NULL;
    return entry && entry->used ? entry->value : NONE;
}

static bool grow(struct table *table, struct arena *arena)
{
    struct table grown = {.count = table->count, .capacity = max_size(16, 2 * table->capacity)};
    grown.entries = NEW(arena, struct table_entry, grown.capacity);
    if (!grown.entries)
        return false;
    for (size_t i = 0; i < table->capacity; i++)
        if (table->entries[i].used)
            *find(&grown, table->entries[i].key) = table->entries[i];
    *table = grown;
    return true;
}

bool table_set(struct table *table, struct arena *arena, uint64_t key, size_t value)
{
    if (2 * table->count >= table->capacity && !grow(table, arena))
        return false;
    struct table_entry *entry = find(table, key);
    table->count += !entry->used;
    *entry = (struct table_entry){key, value, true};
    return true;
}
