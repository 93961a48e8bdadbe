#include "serialize/openpilot/reader.h"

#include <stdlib.h>
#include <string.h>

/* The bytes 0 and 1 pass through cJSON as MARK and a digit. JSON has no raw control characters of its own. */
enum { MARK = 1 };

thneed_status openpilot_parse(struct bytes header, struct json_document *document)
{
    static const char start[] = "\\u000";
    const size_t length = strlen(start);
    *document = (struct json_document){0};
    if (memchr(header.data, MARK, header.size))
        return FAIL(THNEED_ERROR_FORMAT, "its header holds a control character, expected JSON");
    uint8_t *marked = malloc(header.size + 1);
    if (!marked)
        return FAIL_MEMORY();
    size_t size = 0;
    for (const uint8_t *at = header.data, *end = at + header.size; at < end;) {
        if (end - at > (ptrdiff_t)length && memcmp(at, start, length) == 0 && (at[length] | 1) == '1') {
            marked[size++] = MARK;
            at += length;
        } else if (*at == '\\' && end - at > 1) {
            marked[size++] = *at++;
        }
        marked[size++] = *at++;
    }
    thneed_status status = json_parse((struct bytes){marked, size}, "programs", NULL, document);
    free(marked);
    return status;
}

struct bytes openpilot_bytes(struct openpilot_reader *reader, const cJSON *value)
{
    char *text = (char *)json_text(&reader->json, value);
    size_t size = 0;
    for (const char *at = text; *at; at++)
        text[size++] = (char)(*at == MARK ? *++at - '0' : *at);
    if (size)
        text[size] = 0;
    return (struct bytes){(const uint8_t *)text, size};
}

size_t openpilot_find_view(struct openpilot_reader *reader, const cJSON *id)
{
    struct bytes bytes = openpilot_bytes(reader, id);
    uint64_t key;
    if (bytes.size != sizeof key) {
        if (id)
            json_fail(&reader->json, id, "an id of 8 bytes");
        return NONE;
    }
    memcpy(&key, bytes.data, sizeof key);
    return table_get(&reader->view_by_id, key);
}

thneed_status openpilot_take_blob(struct openpilot_reader *reader, size_t size, struct bytes *blob)
{
    TRY(reader->json.status);
    if (size > reader->blobs.size)
        return FAIL(THNEED_ERROR_FORMAT, "the file is truncated: %zu bytes are left, expected %zu",
                    reader->blobs.size, size);
    *blob = (struct bytes){reader->blobs.data, size};
    reader->blobs = (struct bytes){reader->blobs.data + size, reader->blobs.size - size};
    struct mapped_file *file = &reader->model->file;
    return file_copy_up_to(file, file->bytes.size - reader->blobs.size);
}

thneed_status openpilot_read_each(struct openpilot_reader *reader, const cJSON *array,
                                  openpilot_item_reader *read)
{
    if (array && !cJSON_IsArray(array))
        json_fail(&reader->json, array, "an array");
    TRY(reader->json.status);
    size_t index = 0;
    for (const cJSON *item = array ? array->child : NULL; item; item = item->next, index++) {
        thneed_status status = read(reader, item);
        TRY_WITHIN(status == THNEED_OK ? reader->json.status : status, "%s[%zu]", array->string, index);
    }
    return THNEED_OK;
}
