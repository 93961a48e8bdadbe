/* Pairs an ONNX net's values with ports. An app need not keep the net's order, so that decides nothing. */
#include "tools/edit/like.h"
#include "base/messages.h"
#include "graph/variation.h"
#include "graph/words.h"
#include "serialize/onnx/signature.h"
#include "tools/inspect/inspect.h"

#include <string.h>

enum { MAX_LISTED = 8 };
enum fit { FIT_NONE, FIT_OPTIONAL, FIT_OPEN_SIZE, FIT_COUNT, FIT_TYPE, FIT_NAME };

struct pairing {
    thneed_model *model;
    onnx_value_list values;
    LIST(struct pair {
        size_t value;
        struct port *port;
        enum fit fit;
    })
    pairs; /* that are still possible */
    bool *is_paired;
};

/* Kernels take any array as bytes, and a framework may narrow the net's type. */
static thneed_type type_for(const struct onnx_value *value, const thneed_port *port)
{
    size_t width = thneed_type_size(value->type);
    return value->type && thneed_type_size(port->type) == 1 && port->size % width == 0 ? value->type
                                                                                       : port->type;
}

/* Fills in the open sizes, unless that takes a choice: of several, those in front are batches of 1. */
static bool solve_shape(const struct onnx_value *value, size_t count, size_t *shape, size_t *open_count)
{
    size_t known = 1, last_open = NONE;
    ENUMERATE (axis, size, value->shape) {
        known = multiply_sizes(known, shape[axis] = max_size(*size, 1));
        *open_count += !*size && (axis > 0 || last_open != NONE);
        last_open = *size ? last_open : axis;
    }
    if (last_open != NONE)
        shape[last_open] = count / known;
    return last_open == NONE ? known == count : count % known == 0;
}

static enum fit measure_fit(const struct onnx_value *value, const thneed_port *port)
{
    size_t shape[MAX_RANK + 1], open_count = 0;
    thneed_type type = type_for(value, port);
    size_t count = port->size / thneed_type_size(type);
    if (strcmp(value->name, port->name) == 0)
        return FIT_NAME;
    if (value->has_shape && !solve_shape(value, count, shape, &open_count))
        return FIT_NONE;
    bool is_batch = value->has_shape && value->shape.count && !*value->shape.items && *shape > 1;
    return port->optional                                ? FIT_OPTIONAL
           : !value->has_shape || open_count || is_batch ? FIT_OPEN_SIZE
           : type == value->type                         ? FIT_TYPE
                                                         : FIT_COUNT;
}

static void take_shape(struct arena *arena, const struct onnx_value *value, thneed_port *port)
{
    size_t *shape = NEW(arena, size_t, MAX_RANK + 1), open_count = 0, rank = value->shape.count;
    if (!value->has_shape || !rank)
        return;
    if (!solve_shape(value, port->size / thneed_type_size(port->type), shape, &open_count) || open_count > 1)
        report("%s gets no shape, since its size does not settle the net's. --shape gives one", port->name);
    else if (port->rank && !shapes_agree(shape, rank, port->shape, port->rank))
        report("warning: %s stays %s, which is another order than the net's %s. --shape changes it",
               port->name, port_type_text(arena, port), sizes_text(arena, shape, rank));
    else
        port->shape = shape, port->rank = rank;
}

static thneed_status describe(const struct pairing *pairing, const struct pair *pair)
{
    thneed_model *model = pairing->model;
    const struct onnx_value *value = &pairing->values.items[pair->value];
    thneed_port *port = &pair->port->info;
    if (pair->fit != FIT_NAME &&
        (port_find(&model->inputs, value->name) != NONE || port_find(&model->outputs, value->name) != NONE))
        return FAIL(THNEED_ERROR_USAGE, "the name %s is taken", value->name);
    rename_port(port, value->name);
    thneed_type type = type_for(value, port);
    port->rank = thneed_type_size(type) == thneed_type_size(port->type) ? port->rank : 0;
    port->type = type;
    take_shape(&model->arena, value, port);
    return THNEED_OK;
}

static bool is_rival(const struct pair *pair, const struct pair *other)
{
    return other->value == pair->value || other->port == pair->port;
}

/* The best pair whose value and port have no other as good. */
static const struct pair *find_certain(const struct pairing *pairing)
{
    const struct pair *best = NULL;
    EACH (pair, pairing->pairs) {
        const struct pair *other = pairing->pairs.items, *end = other + pairing->pairs.count;
        if (best && best->fit >= pair->fit)
            continue;
        while (other < end && (other == pair || other->fit < pair->fit || !is_rival(pair, other)))
            other++;
        best = other == end ? pair : best;
    }
    return best;
}

static void settle(struct pairing *pairing, struct pair settled)
{
    size_t kept = 0;
    EACH (pair, pairing->pairs)
        if (!is_rival(&settled, pair))
            pairing->pairs.items[kept++] = *pair;
    pairing->pairs.count = kept;
    pairing->is_paired[settled.value] = true;
}

static thneed_status refuse_choice(const struct pairing *pairing)
{
    struct arena *arena = &pairing->model->arena;
    EACH (pair, pairing->pairs) {
        word_list values = {0}, ports = {0};
        if (pair->fit == FIT_OPTIONAL)
            continue;
        EACH (other, pairing->pairs) {
            if (other->port == pair->port)
                *APPEND(arena, values) = pairing->values.items[other->value].name;
            if (other->value == pair->value)
                *APPEND(arena, ports) = other->port->info.name;
        }
        return FAIL(
            THNEED_ERROR_USAGE,
            "sizes do not tell which of the net's %s is which of %s. Say so, as with --name %s=%s; thneed "
            "info --all shows the launches that use each",
            list_text(arena, values, MAX_LISTED), list_text(arena, ports, MAX_LISTED), pair->port->info.name,
            pairing->values.items[pair->value].name);
    }
    return THNEED_OK;
}

static thneed_status pair_up(struct pairing *pairing)
{
    thneed_model *model = pairing->model;
    pairing->is_paired = NEW(&model->arena, bool, pairing->values.count);
    ENUMERATE (index, value, pairing->values) {
        value->name = usable_name(&model->arena, value->name);
        EACH (port, *(value->is_output ? &model->outputs : &model->inputs))
            if (!is_computed(port) && measure_fit(value, &port->info))
                *APPEND(&model->arena, pairing->pairs) =
                    (struct pair){index, port, measure_fit(value, &port->info)};
    }
    size_t count = 0;
    for (const struct pair *pair; (pair = find_certain(pairing)); count++) {
        TRY(describe(pairing, pair));
        settle(pairing, *pair);
    }
    TRY(refuse_choice(pairing));
    if (!count)
        return FAIL(THNEED_ERROR_USAGE,
                    "no input or output of it has the size of a port, expected the net that "
                    "the app ran");
    ENUMERATE (index, value, pairing->values)
        if (!pairing->is_paired[index])
            report("warning: no port suits the net's %s %s", value->is_output ? "output" : "input",
                   value->name);
    return THNEED_OK;
}

thneed_status describe_ports_like(thneed_model *model, const char *path)
{
    struct pairing pairing = {.model = model};
    struct mapped_file file;
    TRY_WITHIN(file_map(path, &file), "--like %s", path);
    thneed_status status = onnx_read_signature(&model->arena, file.bytes, &pairing.values);
    file_unmap(&file);
    TRY_WITHIN(status == THNEED_OK ? pair_up(&pairing) : status, "--like %s", path);
    return THNEED_OK;
}
