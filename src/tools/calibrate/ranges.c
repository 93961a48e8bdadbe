#include "base/messages.h"
#include "tools/calibrate/parts.h"

#include <stdlib.h>
#include <string.h>

static size_t find_row(const struct ranges *ranges, const struct tensor *tensor)
{
    for (size_t row = ranges->rows.count; row-- > 0;) {
        const struct tensor *other = ranges->rows.items[row].tensor;
        if (other->launch == tensor->launch && other->argument == tensor->argument &&
            other->type == tensor->type &&
            strcmp(tensor_kernel(ranges->analysis, other), tensor_kernel(ranges->analysis, tensor)) == 0)
            return row;
    }
    return NONE;
}

void ranges_start(struct arena *arena, const struct analysis *analysis, percent_list percents,
                  struct ranges *ranges)
{
    *ranges = (struct ranges){analysis, percents, .row_of = NEW(arena, size_t, analysis->tensors.count)};
    EACH (tensor, analysis->tensors) {
        size_t row = analysis->model->commands.items[tensor->command].phase ? find_row(ranges, tensor) : NONE;
        if (row == NONE) {
            row = ranges->rows.count;
            *APPEND(arena, ranges->rows) = (struct tensor_range){.tensor = tensor, .total = NO_EXTREMES};
            history_add_column(arena, &ranges->history,
                               percents.count && tensor->type ? thneed_type_size(tensor->type) : 0);
        }
        ranges->row_of[INDEX_IN(analysis->tensors, tensor)] = row;
    }
    history_start(arena, &ranges->history);
}

thneed_status ranges_add_record(struct ranges *ranges, const struct extremes *record)
{
    EACH (row, ranges->rows) {
        const struct extremes *extremes = &record[INDEX_IN(ranges->rows, row)];
        extremes_merge(&row->total, extremes);
        row->elements = max_size(row->elements, (size_t)extremes->count);
        row->written_records += extremes->count > 0;
        row->finite_records += extremes_exist(extremes);
    }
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
        row->of_minima = find_percentiles(arena, ranges->percents, row->tensor->type, lows, count);
        row->of_maxima = find_percentiles(arena, ranges->percents, row->tensor->type, highs, count);
    }
    return THNEED_OK;
}
