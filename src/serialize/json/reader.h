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

/* cJSON takes 80 bytes or more for each value. So the root's member long_key, if that is a list, is empty in
 * the tree, and its items are parsed one at a time. */
struct json_document {
    cJSON *root, *item;
    char *text;
    struct json_long_list {
        size_t at, end, count;
    } long_list;
};

/* Depth, counts, NUL characters, and the memory that reading will take. It allocates nothing. */
THNEED_CHECKED thneed_status json_check_limits(struct bytes text, const char *long_key);
/* Refuses that, trailing text and duplicate keys. The keys of the root's member map_key are the caller's to
 * check. Either key may be NULL. Release the document even after a failure. */
THNEED_CHECKED thneed_status json_parse(struct bytes text, const char *map_key, const char *long_key,
                                        struct json_document *document);
/* The item lasts until the next call. */
THNEED_CHECKED thneed_status json_next_item(struct json_document *document, const cJSON **item);
void json_release(struct json_document *document);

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
