#include "base/messages.h"
#include "graph/naming.h"
#include "tools/calibrate/parts.h"
#include "tools/tensors/tensors.h"

#include <stdlib.h>
#include <string.h>

static size_t find_row(const struct ranges *ranges, const struct tensor *tensor)
{
    for (size_t row = ranges->rows.count; row-- > 0;) {
        const struct tensor *other = ranges->rows.items[row].tensor;
        if (other && other->launch == tensor->launch && other->argument == tensor->argument &&
            other->type == tensor->type &&
            strcmp(tensor_kernel(ranges->analysis, other), tensor_kernel(ranges->analysis, tensor)) == 0)
            return row;
    }
    return NONE;
}

struct starter {
    struct arena *arena;
    const struct analysis *analysis;
    const found_shape_list *shapes;
};

/* Of what the command writes there, or with NONE, of weights. */
static const struct found_shape *find_shape(const struct starter *starter, size_t command, size_t allocation,
                                            struct span span)
{
    EACH (shape, *starter->shapes)
        if (shape->command == command && shape->allocation == allocation &&
            span_contains(shape->span, span) && span_contains(span, shape->span))
            return shape;
    return NULL;
}

static struct channels channels_of_shape(const struct starter *starter, const struct found_shape *shape)
{
    return shape && shape->channel_axis != NONE
               ? channels_create(starter->arena, shape->sizes, shape->rank, shape->channel_axis)
               : (struct channels){0};
}

static struct channels input_channels(const struct starter *starter, size_t input)
{
    const thneed_model *model = starter->analysis->model;
    const thneed_port *port = &model->inputs.items[input].info;
    EACH (shape, *starter->shapes) {
        const struct command *write = shape->command == NONE ? NULL : &model->commands.items[shape->command];
        if (write && write->operation == OP_WRITE && write->port == input && shape->channel_axis != NONE &&
            span_size(shape->span) == port->size &&
            (!port->rank || shapes_agree(port->shape, port->rank, shape->sizes, shape->rank)))
            return channels_of_shape(starter, shape);
    }
    return channels_create(starter->arena, port->shape, port->rank, NONE);
}

static struct channels tensor_channels(const struct starter *starter, const struct tensor *tensor)
{
    const thneed_model *model = starter->analysis->model;
    size_t sizes[MAX_RANK], rank = tensor_shape(model, tensor, tensor->certain, sizes);
    if (model->views.items[tensor->view].image.type)
        return channels_create(starter->arena, sizes, rank,
                               rank > 1 && sizes[rank - 1] <= 4 ? rank - 1 : rank);
    return channels_of_shape(
        starter, find_shape(starter, tensor->command, tensor->allocation, spans_hull(tensor->certain)));
}

static void add_row(struct arena *arena, struct ranges *ranges, struct tensor_range row)
{
    row.total = NO_EXTREMES;
    *APPEND(arena, ranges->rows) = row;
    history_add_column(arena, &ranges->history,
                       ranges->percents.count && row.type ? thneed_type_size(row.type) : 0);
}

static void add_extremes(struct tensor_range *row, const struct extremes *extremes)
{
    extremes_merge(&row->total, extremes);
    row->elements = max_size(row->elements, (size_t)extremes->count);
    row->written_records += extremes->count > 0;
    row->finite_records += extremes_exist(extremes);
}

static void measure_weights(const struct starter *starter, const struct data_set *set, struct ranges *ranges)
{
    const thneed_model *model = starter->analysis->model;
    weight_list weights = list_weights(starter->arena, starter->analysis);
    ENUMERATE (index, weight, weights) {
        if (weight->input != NONE &&
            (set->record[weight->input] || model->inputs.items[weight->input].formula.kind))
            continue;
        progress_show_step("the weights", index, weights.count);
        struct arena scratch = {.exhausted = exit_out_of_memory};
        struct bytes bytes = weight_bytes(&scratch, model, weight);
        bytes.data = arena_copy(&scratch, bytes.data, bytes.size); /* a small one may not be aligned */
        struct tensor_range *row = APPEND(starter->arena, ranges->weights);
        *row = (struct tensor_range){
            ROW_WEIGHT, weight->name,
            weight->command == NONE ? "" : model->commands.items[weight->command].launch.kernel, weight->type,
            .total = NO_EXTREMES};
        if (starter->shapes)
            row->channels =
                channels_of_shape(starter, find_shape(starter, NONE, weight->allocation, weight->span));
        struct extremes extremes = extremes_of(weight->type, bytes);
        add_extremes(row, &extremes);
        channels_add(&row->channels, weight->type, bytes);
        arena_free(&scratch);
    }
}

void ranges_start(struct arena *arena, const struct analysis *analysis, const struct data_set *set,
                  const found_shape_list *shapes, percent_list percents, struct ranges *ranges)
{
    struct starter starter = {arena, analysis, shapes};
    *ranges = (struct ranges){analysis, percents, .row_of = NEW(arena, size_t, analysis->tensors.count)};
    ENUMERATE (index, port, analysis->model->inputs)
        if (set->record[index])
            add_row(arena, ranges,
                    (struct tensor_range){ROW_INPUT, port->info.name, "", port->info.type, .input = index,
                                          shapes ? input_channels(&starter, index) : (struct channels){0}});
    ENUMERATE (index, tensor, analysis->tensors) {
        size_t row = analysis->model->commands.items[tensor->command].phase ? find_row(ranges, tensor) : NONE;
        ranges->row_of[index] = row == NONE ? ranges->rows.count : row;
        if (row == NONE)
            add_row(arena, ranges,
                    (struct tensor_range){
                        ROW_TENSOR, arena_format(arena, "%zu:%zu", tensor->launch, tensor->argument),
                        tensor_kernel(analysis, tensor), tensor->type, tensor,
                        .channels = shapes ? tensor_channels(&starter, tensor) : (struct channels){0}});
    }
    history_start(arena, &ranges->history);
    measure_weights(&starter, set, ranges);
}

thneed_status ranges_add_record(struct ranges *ranges, const struct extremes *record)
{
    ENUMERATE (index, row, ranges->rows)
        add_extremes(row, &record[index]);
    ranges->record_count++;
    return history_append(&ranges->history, record);
}

static int compare_keys(const void *one, const void *other)
{
    int64_t a = *(const int64_t *)one, b = *(const int64_t *)other;
    return a < b ? -1 : a > b;
}

static long double interpolate(thneed_type type, const int64_t *sorted, size_t count, double percent)
{
    double place = (double)(count - 1) * percent / 100;
    size_t below = min_size((size_t)place, count - 1), above = min_size(below + 1, count - 1);
    long double low = key_value(type, sorted[below]), high = key_value(type, sorted[above]);
    double fraction = place - (double)below;
    return fraction == 0 || low == high ? low : low + (high - low) * fraction;
}

static long double *find_percentiles(struct arena *arena, percent_list percents, thneed_type type,
                                     int64_t *keys, size_t count)
{
    qsort(keys, count, sizeof *keys, compare_keys);
    long double *values = NEW(arena, long double, percents.count);
    for (size_t i = 0; i < percents.count; i++)
        values[i] = interpolate(type, keys, count, percents.items[i]);
    return values;
}

thneed_status ranges_finish(struct arena *arena, struct ranges *ranges)
{
    size_t count = ranges->history.record_count;
    int64_t *lows = NEW(arena, int64_t, count), *highs = NEW(arena, int64_t, count);
    EACH (row, ranges->rows) {
        if (!ranges->percents.count || !row->finite_records)
            continue;
        progress_show_step("percentiles", INDEX_IN(ranges->rows, row), ranges->rows.count);
        TRY(history_read(&ranges->history, INDEX_IN(ranges->rows, row), lows, highs, &count));
        row->of_minima = find_percentiles(arena, ranges->percents, row->type, lows, count);
        row->of_maxima = find_percentiles(arena, ranges->percents, row->type, highs, count);
    }
    return THNEED_OK;
}
