#include "serialize/model/format.h"

#include <string.h>

const char *const submission_names[] = {"plain", "gated"};
const char *const unit_kind_names[] = {"source", "il", "object"};
const char *const role_names[] = {"weights", "state", "scratch"};
const char *const state_origin_names[] = {"unknown", "setup", "data"};
const char *const access_names[] = {"read_write", "read", "write"};
const char *const argument_kind_names[] = {"view", "scalar", "input", "local", "null", "sampler"};
const char *const operation_names[] = {"launch", "write", "read", "copy", "fill"};

const char *const field_names[] = {"global", "offset", "source", "target", "extent"};
const char *const formula_kind_names[] = {"none", "counter", "input", "output"};

const char *const opencl_type_names[THNEED_TYPE_FLOAT64 + 1] = {
    "void", "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double"};

thneed_type opencl_element_type(const char *name)
{
    size_t length = strcspn(name, "0123456789* ");
    for (thneed_type type = THNEED_TYPE_INT8; type < COUNT_OF(opencl_type_names); type++)
        if (strlen(opencl_type_names[type]) == length && strncmp(name, opencl_type_names[type], length) == 0)
            return type;
    return THNEED_TYPE_UNKNOWN;
}
