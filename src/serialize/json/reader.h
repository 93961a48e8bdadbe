/* Strict, typed access to parsed JSON. The first failure sticks, and every later call gives a harmless
 * value, so that a caller checks once. Getters take a value from json_need or json_find; an absent one gives
 * the type's zero. */
#pragma once

#include "base/arena.h"

#include <cjson/cJSON.h>

struct json_reader {
    struct arena *arena;
    thneed_status status;
};

/* Depth, counts, NUL characters, and the memory that reading will take. It allocates nothing, whereas cJSON
 * takes 80 bytes or more for each value. */
THNEED_CHECKED thneed_status json_check_limits(struct bytes text);
/* Refuses that, trailing text and duplicate keys. The keys of the root's member map_key, which may
 * be NULL, are the caller's to check. */
THNEED_CHECKED thneed_status json_parse(struct bytes text, const char *map_key, cJSON **root);

void json_fail(struct json_reader *reader, const cJSON *value, const char *expected);
const cJSON *json_find(const cJSON *object, const char *key);
const cJSON *json_need(struct json_reader *reader, const cJSON *object, const char *key);

size_t json_size(struct json_reader *reader, const cJSON *value);
bool json_flag(struct json_reader *reader, const cJSON *value);
const char *json_text(struct json_reader *reader, const cJSON *value);
struct bytes json_hex(struct json_reader *reader, const cJSON *value);
/* The index of the value among the names. */
size_t json_choice(struct json_reader *reader, const cJSON *value, const char *const *names, size_t count);
/* Gives how many there were, at most limit. */
size_t json_sizes(struct json_reader *reader, const cJSON *value, size_t *sizes, size_t limit);
/* Zeroed room for an array's items. */
void *json_room(struct json_reader *reader, const cJSON *value, size_t item_size, size_t *count);
