#include "serialize/json/reader.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_KEYS = 64, MAX_DEPTH = 16, MAX_ITEMS = 1 << 24 };
/* In bytes: cJSON's node with a share of the model, more of that for an object, and a string's own block.
 * Of a long list's item only the model remains. */
enum {
    VALUE_COST = 96,
    OBJECT_COST = 24,
    STRING_COST = 32,
    MODEL_COST_PER_BYTE = 6,
    MAX_COST_PER_BYTE = 20,
    ANY_HEADERS_ALLOWANCE = 64 << 20
};
static const char SPACE[] = " \t\r\n";
static const double MAX_NUMBER = 1e15; /* cJSON prints larger integers inexactly */

/* cJSON takes \u0000, and a \u without four digits, for the end of the string. */
static bool cuts_string(const uint8_t *escape, const uint8_t *end)
{
    char digits[5] = "";
    memcpy(digits, escape + 1, min_size(4, (size_t)(end - escape - 1)));
    return *escape == 'u' && (strspn(digits, "0123456789abcdefABCDEF") < 4 || strspn(digits, "0") == 4);
}

static thneed_status fail_at_nul(void)
{
    return FAIL(THNEED_ERROR_FORMAT, "its header holds a NUL or a broken escape, expected JSON");
}

static bool starts_member(const uint8_t *bracket, const uint8_t *last_string, const char *key)
{
    size_t length = key ? strlen(key) : 0;
    return key && last_string && (size_t)(bracket - last_string) > length && last_string[length] == '"' &&
           memcmp(last_string, key, length) == 0;
}

static thneed_status scan(struct bytes text, const char *long_key, struct json_long_list *list)
{
    size_t commas[MAX_DEPTH + 1] = {0}, depth = 0;
    const uint8_t *last_string = NULL;
    bool in_list = false;
    *list = (struct json_long_list){0};
    /* The text and a copy of it, and then what is made of it. */
    uint64_t cost = 2 * (uint64_t)text.size, cost_before_list = 0;
    bool in_string = false;
    for (const uint8_t *at = text.data, *end = at + text.size; at < end; at++) {
        if (*at == '\\' && at + 1 < end && at[1]) {
            if (cuts_string(++at, end))
                return fail_at_nul();
        } else if (*at == 0) {
            return fail_at_nul();
        } else if (*at == '"' || in_string) {
            last_string = in_string ? last_string : at + 1;
            in_string ^= *at == '"';
            cost += *at == '"' ? STRING_COST / 2 : 1;
        } else if (*at == ']' || *at == '}') {
            if (in_list && depth == 2) {
                list->end = (size_t)(at - text.data);
                list->count = commas[depth] + 1;
                in_list = false;
            }
            depth -= depth > 0;
        } else if (*at == ',' || *at == '[' || *at == '{') {
            if (*at != ',' && ++depth > MAX_DEPTH)
                return FAIL(THNEED_ERROR_FORMAT, "its header nests deeper than the limit of %d", MAX_DEPTH);
            commas[depth] = *at == ',' ? commas[depth] + 1 : 0;
            if (commas[depth] == MAX_ITEMS)
                return FAIL(THNEED_ERROR_FORMAT, "a list in its header is longer than the limit of %d",
                            MAX_ITEMS);
            if (*at == '[' && depth == 2 && !list->count && starts_member(at, last_string, long_key)) {
                list->at = (size_t)(at + 1 - text.data);
                cost_before_list = cost;
                in_list = true;
            } else if (in_list && depth == 2) {
                cost = cost_before_list + MODEL_COST_PER_BYTE * ((uint64_t)(at - text.data) - list->at);
            }
            cost += VALUE_COST + (*at == '{' ? OBJECT_COST : 0);
        }
        if (cost > ANY_HEADERS_ALLOWANCE && cost > MAX_COST_PER_BYTE * (uint64_t)text.size)
            return FAIL(THNEED_ERROR_FORMAT,
                        "its header has so many values that reading it would take more memory than the limit "
                        "of %d times its size",
                        MAX_COST_PER_BYTE);
    }
    return THNEED_OK;
}

thneed_status json_check_limits(struct bytes text, const char *long_key)
{
    struct json_long_list list;
    return scan(text, long_key, &list);
}

static thneed_status check_keys(const cJSON *value, const cJSON *map)
{
    size_t keys = 0;
    for (const cJSON *child = value->child; child; child = child->next) {
        bool has_key = child->string && value != map;
        if (has_key && ++keys > MAX_KEYS)
            return FAIL(THNEED_ERROR_FORMAT, "an object in its header has more than %d keys", MAX_KEYS);
        if (has_key && json_find(value, child->string) != child)
            return FAIL(THNEED_ERROR_FORMAT, "its header has the key \"%s\" twice", child->string);
        TRY(check_keys(child, map));
    }
    return THNEED_OK;
}

static thneed_status fail_at_byte(size_t offset)
{
    return FAIL(THNEED_ERROR_FORMAT, "its header is not JSON from byte %zu on", offset);
}

/* Moves past one value and the space behind it. The text ends in a NUL at size. */
static thneed_status parse_value(const char *text, size_t size, size_t *at, const char *map_key,
                                 cJSON **value)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* parsing writes a global of cJSON's */
    const char *end = text + *at;
    pthread_mutex_lock(&lock);
    errno = 0;
    *value = cJSON_ParseWithLengthOpts(text + *at, size + 1 - *at, &end, false);
    bool lacks_memory = errno == ENOMEM;
    pthread_mutex_unlock(&lock);
    if (!*value)
        return lacks_memory ? FAIL_MEMORY() : fail_at_byte((size_t)(end - text));
    *at = (size_t)(end - text) + strspn(end, SPACE);
    return check_keys(*value, map_key ? json_find(*value, map_key) : NULL);
}

thneed_status json_parse(struct bytes text, const char *map_key, const char *long_key,
                         struct json_document *document)
{
    *document = (struct json_document){0};
    struct json_long_list *list = &document->long_list;
    TRY(scan(text, long_key, list));
    char *copy = document->text = strndup((const char *)text.data, text.size);
    if (!copy)
        return FAIL_MEMORY();
    if (!list->count || list->at + strspn(copy + list->at, SPACE) == list->end)
        *list = (struct json_long_list){0};
    size_t at = 0;
    memset(copy + list->at, ' ', list->end - list->at);
    TRY(parse_value(copy, text.size, &at, map_key, &document->root));
    memcpy(copy + list->at, text.data + list->at, list->end - list->at);
    copy[list->end] = 0;
    return at == text.size ? THNEED_OK : fail_at_byte(at);
}

thneed_status json_next_item(struct json_document *document, const cJSON **item)
{
    struct json_long_list *list = &document->long_list;
    cJSON_Delete(document->item);
    TRY(parse_value(document->text, list->end, &list->at, NULL, &document->item));
    *item = document->item;
    return list->at == list->end || document->text[list->at++] == ',' ? THNEED_OK
                                                                      : fail_at_byte(list->at - 1);
}

void json_release(struct json_document *document)
{
    cJSON_Delete(document->root);
    cJSON_Delete(document->item);
    free(document->text);
}

void json_fail(struct json_reader *reader, const cJSON *value, const char *expected)
{
    if (reader->status != THNEED_OK)
        return;
    if (value->string)
        reader->status = FAIL(THNEED_ERROR_FORMAT, "\"%s\" must be %s", value->string, expected);
    else
        reader->status = FAIL(THNEED_ERROR_FORMAT, "it must be %s", expected);
}

/* False, having failed if need be, unless the value is there and passed its test. */
static bool usable(struct json_reader *reader, const cJSON *value, bool passed, const char *expected)
{
    if (value && !passed)
        json_fail(reader, value, expected);
    return value && reader->status == THNEED_OK;
}

static void *allocate(struct json_reader *reader, size_t count, size_t size)
{
    void *memory = arena_allocate(reader->arena, count, size);
    if (!memory)
        reader->status = FAIL_MEMORY();
    return memory;
}

const cJSON *json_find(const cJSON *object, const char *key)
{
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

const cJSON *json_need(struct json_reader *reader, const cJSON *object, const char *key)
{
    const cJSON *value = json_find(object, key);
    if (!value && reader->status == THNEED_OK)
        reader->status = FAIL(THNEED_ERROR_FORMAT, "\"%s\" is missing", key);
    return value;
}

size_t json_size(struct json_reader *reader, const cJSON *value)
{
    double number = cJSON_IsNumber(value) ? value->valuedouble : -1;
    bool whole =
        number >= 0 && number < MAX_NUMBER && number < (double)SIZE_MAX && number == (double)(size_t)number;
    return usable(reader, value, whole, "a whole number below 10^15") ? (size_t)number : 0;
}

bool json_flag(struct json_reader *reader, const cJSON *value)
{
    return usable(reader, value, cJSON_IsBool(value), "true or false") && cJSON_IsTrue(value);
}

const char *json_text(struct json_reader *reader, const cJSON *value)
{
    if (!usable(reader, value, cJSON_IsString(value), "a string"))
        return "";
    size_t length = strlen(value->valuestring);
    char *text = allocate(reader, length + 1, 1);
    return text ? memcpy(text, value->valuestring, length) : "";
}

struct bytes json_hex(struct json_reader *reader, const cJSON *value)
{
    static const char digits[] = "0123456789abcdef";
    const char *text = cJSON_IsString(value) ? value->valuestring : "?";
    size_t length = strspn(text, digits);
    if (!usable(reader, value, text[length] == 0 && length % 2 == 0, "bytes in lower-case hexadecimal"))
        return (struct bytes){0};
    uint8_t *bytes = allocate(reader, length / 2, 1);
    for (size_t i = 0; bytes && i < length; i++)
        bytes[i / 2] = (uint8_t)(bytes[i / 2] << 4 | (strchr(digits, text[i]) - digits));
    return (struct bytes){bytes, bytes ? length / 2 : 0};
}

size_t json_choice(struct json_reader *reader, const cJSON *value, const char *const *names, size_t count)
{
    if (!usable(reader, value, cJSON_IsString(value), "a string"))
        return 0;
    for (size_t i = 0; i < count; i++)
        if (strcmp(value->valuestring, names[i]) == 0)
            return i;
    reader->status = FAIL(THNEED_ERROR_FORMAT, "\"%s\" is no known %s", value->valuestring,
                          value->string ? value->string : "name");
    return 0;
}

size_t json_sizes(struct json_reader *reader, const cJSON *value, size_t *sizes, size_t limit)
{
    if (!usable(reader, value, cJSON_IsArray(value) && (size_t)cJSON_GetArraySize(value) <= limit,
                "a short array"))
        return 0;
    size_t count = 0;
    for (const cJSON *item = value->child; item; item = item->next)
        sizes[count++] = json_size(reader, item);
    return count;
}

void *json_room(struct json_reader *reader, const cJSON *value, size_t item_size, size_t *count)
{
    *count = 0;
    if (!usable(reader, value, cJSON_IsArray(value), "an array"))
        return NULL;
    size_t needed = (size_t)cJSON_GetArraySize(value);
    void *items = allocate(reader, needed, item_size);
    *count = items ? needed : 0;
    return items;
}
