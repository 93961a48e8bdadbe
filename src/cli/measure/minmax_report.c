#include "cli/measure/minmax_report.h"

#include "base/number.h"
#include "cli/common/text_table.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TABLE_DIGITS = 6 };

static bool is_integer(thneed_type type)
{
    return type < THNEED_TYPE_FLOAT16;
}

static const char *row_name(struct arena *arena, const struct tensor_range *row)
{
    return arena_format(arena, "%zu:%zu", row->tensor->launch, row->tensor->argument);
}

static void add_value(struct grid *grid, thneed_type type, long double value)
{
    if (is_integer(type) && (value == truncl(value) || fabsl(value) >= 1e5L))
        grid_add(grid, "%.0Lf", value);
    else
        grid_add(grid, "%.*Lg", TABLE_DIGITS, value);
}

static void add_range(struct grid *grid, const struct tensor_range *row, size_t percent_count)
{
    thneed_type type = row->tensor->type;
    if (!row->finite_records) {
        for (size_t i = 0; i < 2 + 2 * percent_count; i++)
            grid_add(grid, "-");
        return;
    }
    add_value(grid, type, key_value(type, row->total.low));
    add_value(grid, type, key_value(type, row->total.high));
    for (size_t i = 0; i < percent_count; i++)
        add_value(grid, type, row->of_minima[i]);
    for (size_t i = 0; i < percent_count; i++)
        add_value(grid, type, row->of_maxima[i]);
}

static const char *note_on(struct arena *arena, const struct tensor_range *row, size_t record_count)
{
    if (!row->written_records)
        return " (never written)";
    if (!row->tensor->type)
        return " (unknown type)";
    if (!row->finite_records)
        return " (no finite value)";
    if (row->finite_records < record_count)
        return arena_format(arena, " (from %zu record%s)", row->finite_records, plural(row->finite_records));
    return "";
}

static void add_row(struct grid *grid, const struct ranges *ranges, const struct tensor_range *row)
{
    thneed_type type = row->tensor->type;
    grid_add(grid, "%s", row_name(grid->arena, row));
    grid_add(grid, "%s", thneed_type_name(type));
    grid_add(grid, type ? "%zu" : "%zu bytes", row->elements);
    add_range(grid, row, ranges->percents.count);
    grid_add(grid, type ? "%" PRIu64 : "-", row->total.nans);
    grid_add(grid, type ? "%" PRIu64 : "-", row->total.negative_infinities + row->total.positive_infinities);
    /* Last, because generated kernels' names can be too long for a column. */
    grid_add(grid, "%s%s", tensor_kernel(ranges->analysis, row->tensor),
             note_on(grid->arena, row, ranges->record_count));
}

static void print_table(struct tool *tool, const struct ranges *ranges)
{
    const char *headings = "tensor,type,>elements,>min,>max";
    EACH (percent, ranges->percents)
        headings = arena_format(&tool->arena, "%s,>min p%.15g", headings, *percent);
    EACH (percent, ranges->percents)
        headings = arena_format(&tool->arena, "%s,>max p%.15g", headings, *percent);
    struct grid grid = grid_start(&tool->arena, arena_format(&tool->arena, "%s,>NaN,>inf,kernel", headings));
    EACH (row, ranges->rows)
        add_row(&grid, ranges, row);
    grid_print(&grid, tool->out);
    fprintf(tool->out, "\n%zu tensor%s over %zu record%s\n", ranges->rows.count, plural(ranges->rows.count),
            ranges->record_count, plural(ranges->record_count));
}

/* cJSON would round 64-bit integers, and the last digit of some doubles. */
static cJSON *create_exact(thneed_type type, long double value)
{
    char text[64];
    if (is_integer(type) && value == truncl(value)) {
        snprintf(text, sizeof text, "%.0Lf", value);
        return cJSON_CreateRaw(text);
    }
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, (double)value);
        if (strtod(text, NULL) == (double)value)
            break;
    }
    if (!strpbrk(text, ".e")) /* a reader would take -0 for the integer 0 */
        snprintf(text, sizeof text, "%.1f", (double)value);
    return cJSON_CreateRaw(text);
}

static void put_percentiles(struct json_writer *writer, cJSON *entry, const char *key, thneed_type type,
                            const long double *values, size_t count)
{
    cJSON *list = PUT_ARRAY(entry, key);
    for (size_t i = 0; i < count; i++)
        PUT(list, NULL, values ? create_exact(type, values[i]) : cJSON_CreateNull());
}

static cJSON *create_count(thneed_type type, uint64_t count)
{
    return type ? create_exact(THNEED_TYPE_UINT64, count) : cJSON_CreateNull();
}

static cJSON *create_extreme(const struct tensor_range *row, int64_t key)
{
    thneed_type type = row->tensor->type;
    return row->finite_records ? create_exact(type, key_value(type, key)) : cJSON_CreateNull();
}

static void put_row(struct json_writer *writer, cJSON *entry, const struct ranges *ranges,
                    const struct tensor_range *row)
{
    const struct tensor *tensor = row->tensor;
    thneed_type type = tensor->type;
    PUT_SIZE(entry, "launch", tensor->launch);
    PUT_SIZE(entry, "argument", tensor->argument);
    PUT_TEXT(entry, "kernel", tensor_kernel(ranges->analysis, tensor));
    PUT_TEXT(entry, "type", thneed_type_name(type));
    PUT(entry, "elements", create_count(type, row->elements));
    PUT_SIZE(entry, "bytes", row->elements * thneed_type_size(type));
    PUT_FLAG(entry, "traced", ranges->analysis->effects[tensor->command].is_traced);
    PUT_SIZE(entry, "written_records", row->written_records);
    PUT(entry, "finite_records", create_count(type, row->finite_records));
    PUT(entry, "values", create_count(type, row->total.count));
    PUT(entry, "min", create_extreme(row, row->total.low));
    PUT(entry, "max", create_extreme(row, row->total.high));
    put_percentiles(writer, entry, "min_percentiles", type, row->of_minima, ranges->percents.count);
    put_percentiles(writer, entry, "max_percentiles", type, row->of_maxima, ranges->percents.count);
    PUT(entry, "nan", create_count(type, row->total.nans));
    PUT(entry, "negative_infinity", create_count(type, row->total.negative_infinities));
    PUT(entry, "positive_infinity", create_count(type, row->total.positive_infinities));
}

static thneed_status print_json(struct tool *tool, const struct ranges *ranges)
{
    struct json_writer *writer = &(struct json_writer){0};
    cJSON *root = cJSON_CreateObject();
    PUT_SIZE(root, "records", ranges->record_count);
    cJSON *percents = PUT_ARRAY(root, "percentiles"), *tensors = PUT_ARRAY(root, "tensors");
    EACH (percent, ranges->percents)
        PUT_NUMBER(percents, NULL, *percent);
    EACH (row, ranges->rows) {
        cJSON *entry = PUT_OBJECT(tensors, NULL);
        PUT_TEXT(entry, "name", row_name(&tool->arena, row));
        put_row(writer, entry, ranges, row);
    }
    return tool_print_json(tool, writer, root);
}

thneed_status print_ranges(struct tool *tool, const struct ranges *ranges)
{
    if (tool->as_json)
        return print_json(tool, ranges);
    print_table(tool, ranges);
    return THNEED_OK;
}
