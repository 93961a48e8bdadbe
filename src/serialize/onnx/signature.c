#include "serialize/onnx/signature.h"

#include "base/table.h"

/* Field numbers, from onnx.proto. */
enum { MODEL_GRAPH = 7, GRAPH_INITIALIZER = 5, GRAPH_INPUT = 11, GRAPH_OUTPUT = 12, TENSOR_NAME = 8 };
enum { VALUE_NAME = 1, VALUE_TYPE = 2, TYPE_TENSOR = 1, TENSOR_ELEMENTS = 1, TENSOR_SHAPE = 2 };
enum { SHAPE_AXIS = 1, AXIS_SIZE = 1 };
enum { WIRE_NUMBER = 0, WIRE_64_BITS = 1, WIRE_BYTES = 2, WIRE_32_BITS = 5 };
enum { MOST_VALUES = 4096 };

struct reader {
    struct arena *arena;
    bool is_damaged;
};

struct wire_field {
    uint64_t number;
    struct bytes bytes;
};

static uint64_t take_number(struct reader *reader, struct bytes *rest)
{
    uint64_t number = 0;
    for (unsigned shift = 0; rest->size && shift < 64; shift += 7) {
        uint8_t byte = *rest->data;
        *rest = (struct bytes){rest->data + 1, rest->size - 1};
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    reader->is_damaged = true;
    return 0;
}

/* Moves on to the message's next field with that number. */
static bool take_field(struct reader *reader, struct bytes *rest, uint64_t wanted, struct wire_field *field)
{
    while (rest->size && !reader->is_damaged) {
        uint64_t key = take_number(reader, rest), wire = key & 7;
        uint64_t number = wire == WIRE_NUMBER || wire == WIRE_BYTES ? take_number(reader, rest) : 0;
        uint64_t size = wire == WIRE_NUMBER    ? 0
                        : wire == WIRE_BYTES   ? number
                        : wire == WIRE_64_BITS ? 8
                        : wire == WIRE_32_BITS ? 4
                                               : UINT64_MAX;
        reader->is_damaged |= size > rest->size;
        if (reader->is_damaged)
            break;
        struct wire_field taken = {number, {rest->data, size}};
        *rest = (struct bytes){rest->data + size, rest->size - size};
        if (key >> 3 == wanted) {
            *field = taken;
            return true;
        }
    }
    return false;
}

/* All zeros if it is absent. */
static struct wire_field only_field(struct reader *reader, struct bytes message, uint64_t wanted)
{
    struct wire_field field = {0};
    while (take_field(reader, &message, wanted, &field))
        continue;
    return field;
}

static struct onnx_value read_value(struct reader *reader, struct bytes message, bool is_output)
{
    /* In the order of TensorProto.DataType. A bool is a byte. */
    static const thneed_type types[] = {
        THNEED_TYPE_UNKNOWN, THNEED_TYPE_FLOAT32, THNEED_TYPE_UINT8,  THNEED_TYPE_INT8,    THNEED_TYPE_UINT16,
        THNEED_TYPE_INT16,   THNEED_TYPE_INT32,   THNEED_TYPE_INT64,  THNEED_TYPE_UNKNOWN, THNEED_TYPE_UINT8,
        THNEED_TYPE_FLOAT16, THNEED_TYPE_FLOAT64, THNEED_TYPE_UINT32, THNEED_TYPE_UINT64};
    struct bytes name = only_field(reader, message, VALUE_NAME).bytes;
    struct bytes tensor =
        only_field(reader, only_field(reader, message, VALUE_TYPE).bytes, TYPE_TENSOR).bytes;
    struct bytes axes = only_field(reader, tensor, TENSOR_SHAPE).bytes;
    uint64_t type = only_field(reader, tensor, TENSOR_ELEMENTS).number;
    struct onnx_value value = {arena_copy(reader->arena, name.data, name.size), is_output,
                               types[type < COUNT_OF(types) ? type : 0], .has_shape = axes.data};
    for (struct wire_field axis;
         value.shape.count <= MAX_RANK && take_field(reader, &axes, SHAPE_AXIS, &axis);) {
        uint64_t size = only_field(reader, axis.bytes, AXIS_SIZE).number;
        *APPEND(reader->arena, value.shape) = size > INT64_MAX ? 0 : size;
    }
    value.has_shape &= value.shape.count <= MAX_RANK;
    return value;
}

thneed_status onnx_read_signature(struct arena *arena, struct bytes file, onnx_value_list *values)
{
    struct reader reader = {.arena = arena};
    struct bytes graph = only_field(&reader, file, MODEL_GRAPH).bytes, rest = graph;
    struct table weights = {0};
    struct wire_field field;
    while (take_field(&reader, &rest, GRAPH_INITIALIZER, &field))
        table_set(&weights, arena, hash_bytes(0, only_field(&reader, field.bytes, TENSOR_NAME).bytes), 0);
    *values = (onnx_value_list){0};
    for (uint64_t side = GRAPH_INPUT; side <= GRAPH_OUTPUT; side++)
        for (rest = graph; values->count <= MOST_VALUES && take_field(&reader, &rest, side, &field);) {
            struct onnx_value value = read_value(&reader, field.bytes, side == GRAPH_OUTPUT);
            if (value.is_output || table_get(&weights, hash_bytes(0, bytes_of_text(value.name))) == NONE)
                *APPEND(arena, *values) = value;
        }
    if (reader.is_damaged || !values->count)
        return FAIL(THNEED_ERROR_FORMAT, "it is no ONNX model, or is damaged or cut short");
    if (values->count > MOST_VALUES)
        return FAIL(THNEED_ERROR_UNSUPPORTED, "it has more than %d inputs and outputs", MOST_VALUES);
    return THNEED_OK;
}
