/* What the readers of openpilot's formats share. The model has one view for each object, in their order. */
#pragma once

#include "base/table.h"
#include "serialize/json/reader.h"
#include "serialize/openpilot/openpilot.h"

struct openpilot_reader {
    struct json_reader json;
    thneed_model *model;
    struct bytes blobs;       /* those not yet taken */
    bool names_buffer_images; /* in a source */
    struct table view_by_id, program_by_name;
    LIST(thneed_type) types; /* of each view's elements */
};

#define NEED(key) json_need(&reader->json, json, key)
#define FIND(key) json_find(json, key)
#define SIZE(value) json_size(&reader->json, value)

/* Strings hold any bytes, of which cJSON cannot return NUL. This parses them in a form that openpilot_bytes
 * undoes. */
THNEED_CHECKED thneed_status openpilot_parse(struct bytes header, struct json_document *document);
/* Followed by a NUL. */
struct bytes openpilot_bytes(struct openpilot_reader *reader, const cJSON *value);
/* NONE for an id that no object has. */
size_t openpilot_find_view(struct openpilot_reader *reader, const cJSON *id);
THNEED_CHECKED thneed_status openpilot_take_blob(struct openpilot_reader *reader, size_t size,
                                                 struct bytes *blob);

typedef thneed_status openpilot_item_reader(struct openpilot_reader *reader, const cJSON *json);
/* The array may be absent. */
THNEED_CHECKED thneed_status openpilot_read_each(struct openpilot_reader *reader, const cJSON *array,
                                                 openpilot_item_reader *read);

openpilot_item_reader openpilot_read_object;
/* Makes an image of its own of each that has its buffer to itself. For a model that has been validated. */
THNEED_CHECKED thneed_status openpilot_detach_images(thneed_model *model);
/* From the header's lists, or else by the convention of SNPE's kernels. */
THNEED_CHECKED thneed_status openpilot_read_ports(struct openpilot_reader *reader, const cJSON *json);
