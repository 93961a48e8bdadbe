/* Building JSON. Running out of memory sets a flag and makes later calls harmless, so a caller checks once.
 * The macros use a variable named writer, with a field out_of_memory. */
#pragma once

#include "base/bytes.h"

#include <cjson/cJSON.h>

struct json_writer {
    bool out_of_memory;
};

/* Adds to an object, or to an array when the key is NULL. The key must outlive the tree. */
static inline cJSON *json_put(bool *out_of_memory, cJSON *parent, const char *key, cJSON *value)
{
    if (key ? cJSON_AddItemToObjectCS(parent, key, value) : cJSON_AddItemToArray(parent, value))
        return value;
    cJSON_Delete(value);
    *out_of_memory = true;
    return NULL;
}

static inline void json_put_sizes(bool *out_of_memory, cJSON *array, const size_t *sizes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        json_put(out_of_memory, array, NULL, cJSON_CreateNumber((double)sizes[i]));
}

static inline cJSON *json_index(size_t index)
{
    return index == NONE ? cJSON_CreateNull() : cJSON_CreateNumber((double)index);
}

#define PUT(parent, key, value) json_put(&writer->out_of_memory, parent, key, value)
#define PUT_OBJECT(parent, key) PUT(parent, key, cJSON_CreateObject())
#define PUT_ARRAY(parent, key) PUT(parent, key, cJSON_CreateArray())
#define PUT_TEXT(parent, key, text) PUT(parent, key, cJSON_CreateString(text))
#define PUT_SIZE(parent, key, size) PUT(parent, key, cJSON_CreateNumber((double)(size)))
#define PUT_SIZES(parent, key, sizes, count)                                                                 \
    json_put_sizes(&writer->out_of_memory, PUT_ARRAY(parent, key), sizes, count)
#define PUT_INDEX(parent, key, index) PUT(parent, key, json_index(index))
/* Gives null unless it is finite. */
#define PUT_NUMBER(parent, key, number) PUT(parent, key, cJSON_CreateNumber(number))
#define PUT_FLAG(parent, key, flag) PUT(parent, key, cJSON_CreateBool(flag))
#define PUT_TRUE(parent, key) PUT(parent, key, cJSON_CreateTrue())
