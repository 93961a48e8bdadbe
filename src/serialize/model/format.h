/* What the reader and the writer of docs/format.md share. */
#pragma once

#include "graph/model.h"

#define FORMAT_LONG_LIST "commands"
#define FORMAT_MAGIC "\x89THNEED\n"

enum {
    FORMAT_VERSION = 1,
    FORMAT_MAX_HEADER_SIZE = 256 << 20,
    FORMAT_DATA_ALIGNMENT = 4096,
};

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the format is little-endian");

struct format_prefix {
    char magic[8];
    uint32_t version, header_size;
    uint64_t header_checksum;
};

extern const char *const submission_names[SUBMISSION_COUNT];
extern const char *const unit_kind_names[UNIT_KIND_COUNT];
extern const char *const role_names[ROLE_COUNT];
extern const char *const state_origin_names[STATE_ORIGIN_COUNT];
extern const char *const access_names[ACCESS_COUNT];
extern const char *const argument_kind_names[ARGUMENT_KIND_COUNT];
extern const char *const operation_names[OPERATION_COUNT];
extern const char *const field_names[FIELD_COUNT];
extern const char *const formula_kind_names[FORMULA_KIND_COUNT];
/* What a file that has them lists under "requires", so that older readers refuse it. */
#define FEATURE_ENTRIES "entries"
#define FEATURE_NUMBERS "numbers"

/* How OpenCL C spells each element type. */
extern const char *const opencl_type_names[THNEED_TYPE_FLOAT64 + 1];
/* Of "float4*" and the like. */
thneed_type opencl_element_type(const char *name);

/* For a file that begins as the magic bytes do. The model's bytes lie in it. */
THNEED_CHECKED thneed_status model_read(struct bytes file, thneed_model *model);
THNEED_CHECKED thneed_status model_write(const thneed_model *model, struct pending_file *file);
