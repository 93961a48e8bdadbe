#include "cli/toolbox/tool.h"
#include "tools/calibrate/calibrate.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TABLE_DIGITS = 6, MAX_JOBS = 256 };

static struct calibration request = {.jobs = 2, .record_limit = NONE};
static const char *percents_text = "1,99";

static bool is_integer(thneed_type type)
{
    return type < THNEED_TYPE_FLOAT16;
}

static const char *const kind_names[] = {"input", "tensor", "weight"};

static bool can_be_quantized(const struct tensor_range *row)
{
    return row->finite_records && !is_integer(row->type);
}

/* Weights are symmetric, as int8 kernels want them. */
static struct quantization quantize_row(const struct tensor_range *row)
{
    return quantize_to_int8((double)key_value(row->type, row->total.low),
                            (double)key_value(row->type, row->total.high), row->kind == ROW_WEIGHT);
}

static const char *value_text(thneed_type type, long double value)
{
    bool is_whole = is_integer(type) && (value == truncl(value) || fabsl(value) >= 1e5L);
    return is_whole ? TEXT("%.0Lf", value) : TEXT("%.*Lg", TABLE_DIGITS, value);
}

static const char *note_on(const struct tensor_range *row, size_t record_count)
{
    if (!row->written_records)
        return " (never written)";
    if (!row->type)
        return " (unknown type)";
    if (!row->finite_records)
        return " (no finite value)";
    if (row->finite_records < record_count && row->kind != ROW_WEIGHT)
        return TEXT(" (from %zu record%s)", row->finite_records, plural(row->finite_records));
    return "";
}

static void add_row(struct grid *grid, const struct ranges *ranges, const struct tensor_range *row)
{
    thneed_type type = row->type;
    const struct extremes *total = &row->total;
    size_t count = row->kind == ROW_WEIGHT ? 0 : ranges->percents.count;
    CELLS(grid, row->name, thneed_type_name(type), TEXT(type ? "%zu" : "%zu bytes", row->elements),
          row->finite_records ? value_text(type, key_value(type, total->low)) : "-",
          row->finite_records ? value_text(type, key_value(type, total->high)) : "-");
    for (size_t i = 0; i < 2 * count; i++)
        CELLS(grid, row->finite_records
                        ? value_text(type, i < count ? row->of_minima[i] : row->of_maxima[i - count])
                        : "-");
    /* The kernel comes last, because generated names can be too long for a column. */
    CELLS(grid, type ? TEXT("%" PRIu64, total->nans) : "-",
          type ? TEXT("%" PRIu64, total->negative_infinities + total->positive_infinities) : "-",
          can_be_quantized(row) ? TEXT("%.*g", TABLE_DIGITS, quantize_row(row).scale) : "-",
          can_be_quantized(row) ? TEXT("%d", quantize_row(row).zero_point) : "-",
          TEXT("%s%s", row->kernel, note_on(row, ranges->record_count)));
}

static const struct tensor_range *rows_of(const struct ranges *ranges, enum row_kind kind, size_t *count)
{
    size_t inputs = 0;
    EACH (row, ranges->rows)
        inputs += row->kind == ROW_INPUT;
    *count = kind == ROW_WEIGHT  ? ranges->weights.count
             : kind == ROW_INPUT ? inputs
                                 : ranges->rows.count - inputs;
    return !*count              ? NULL
           : kind == ROW_WEIGHT ? ranges->weights.items
                                : ranges->rows.items + (kind == ROW_INPUT ? 0 : inputs);
}

static void add_channels(struct grid *grid, const struct tensor_range *row)
{
    const struct channels *channels = &row->channels;
    for (size_t i = 0; channels->rank && i < channels->sizes[channels->axis]; i++) {
        double low = channels->lows[i], high = channels->highs[i];
        struct quantization int8 = quantize_to_int8(low, high, row->kind == ROW_WEIGHT);
        if (low <= high)
            CELLS(grid, row->name, NUMBER(i), value_text(row->type, low), value_text(row->type, high),
                  can_be_quantized(row) ? TEXT("%.*g", TABLE_DIGITS, int8.scale) : "-",
                  can_be_quantized(row) ? TEXT("%d", int8.zero_point) : "-");
    }
}

static void print_tables(const struct ranges *ranges)
{
    struct grid channels = grid_start("of,>channel,>min,>max,>scale,>zero");
    size_t counts[ROW_KIND_COUNT], empty = channels.cells.count;
    for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++) {
        const char *headings = TEXT("%s,type,>elements,>min,>max", kind_names[kind]);
        for (size_t i = 0, count = kind == ROW_WEIGHT ? 0 : ranges->percents.count; i < 2 * count; i++)
            headings = TEXT("%s,>%s p%.15g", headings, i < count ? "min" : "max",
                            ranges->percents.items[i < count ? i : i - count]);
        struct grid grid =
            grid_start(TEXT("%s,>NaN,>inf,>scale,>zero,%s", headings, kind == ROW_INPUT ? "" : "kernel"));
        const struct tensor_range *rows = rows_of(ranges, kind, &counts[kind]);
        for (size_t i = 0; i < counts[kind]; i++) {
            add_row(&grid, ranges, &rows[i]);
            add_channels(&channels, &rows[i]);
        }
        if (counts[kind]) {
            grid_print(&grid);
            print_blank_line();
        }
    }
    if (channels.cells.count > empty) {
        grid_print(&channels);
        print_blank_line();
    }
    print_line("%zu tensor%s over %zu record%s", counts[ROW_TENSOR], plural(counts[ROW_TENSOR]),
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

static void put_percentiles(cJSON *entry, const char *key, thneed_type type, const long double *values,
                            size_t count)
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
    thneed_type type = row->type;
    return row->finite_records ? create_exact(type, key_value(type, key)) : cJSON_CreateNull();
}

static void put_channels(cJSON *entry, const struct tensor_range *row)
{
    const struct channels *channels = &row->channels;
    PUT_SIZES(entry, "shape", channels->sizes, channels->rank);
    cJSON *json = PUT_OBJECT(entry, "channels");
    PUT_SIZE(json, "axis", channels->axis);
    cJSON *lows = PUT_ARRAY(json, "min"), *highs = PUT_ARRAY(json, "max");
    cJSON *scales = PUT_ARRAY(json, "scale"), *zeros = PUT_ARRAY(json, "zero_point");
    for (size_t i = 0; i < channels->sizes[channels->axis]; i++) {
        double low = channels->lows[i], high = channels->highs[i];
        struct quantization int8 = quantize_to_int8(low, high, row->kind == ROW_WEIGHT);
        bool has_scale = low <= high && can_be_quantized(row);
        PUT(lows, NULL, low <= high ? create_exact(row->type, low) : cJSON_CreateNull());
        PUT(highs, NULL, low <= high ? create_exact(row->type, high) : cJSON_CreateNull());
        PUT(scales, NULL, has_scale ? create_exact(row->type, int8.scale) : cJSON_CreateNull());
        PUT(zeros, NULL, has_scale ? cJSON_CreateNumber(int8.zero_point) : cJSON_CreateNull());
    }
}

static void put_row(cJSON *entry, const struct ranges *ranges, const struct tensor_range *row)
{
    const struct tensor *tensor = row->tensor;
    thneed_type type = row->type;
    PUT_TEXT(entry, "name", row->name);
    if (tensor) {
        PUT_SIZE(entry, "launch", tensor->launch);
        PUT_SIZE(entry, "argument", tensor->argument);
        PUT_FLAG(entry, "traced", ranges->analysis->effects[tensor->command].is_traced);
    }
    if (*row->kernel)
        PUT_TEXT(entry, "kernel", row->kernel);
    PUT_TEXT(entry, "type", thneed_type_name(type));
    PUT(entry, "elements", create_count(type, row->elements));
    PUT_SIZE(entry, "bytes", row->elements * thneed_type_size(type));
    PUT_SIZE(entry, "written_records", row->written_records);
    PUT(entry, "finite_records", create_count(type, row->finite_records));
    PUT(entry, "values", create_count(type, row->total.count));
    PUT(entry, "min", create_extreme(row, row->total.low));
    PUT(entry, "max", create_extreme(row, row->total.high));
    if (row->kind != ROW_WEIGHT) {
        put_percentiles(entry, "min_percentiles", type, row->of_minima, ranges->percents.count);
        put_percentiles(entry, "max_percentiles", type, row->of_maxima, ranges->percents.count);
    }
    PUT(entry, "nan", create_count(type, row->total.nans));
    PUT(entry, "negative_infinity", create_count(type, row->total.negative_infinities));
    PUT(entry, "positive_infinity", create_count(type, row->total.positive_infinities));
    PUT(entry, "scale",
        can_be_quantized(row) ? create_exact(type, quantize_row(row).scale) : cJSON_CreateNull());
    PUT(entry, "zero_point",
        can_be_quantized(row) ? cJSON_CreateNumber(quantize_row(row).zero_point) : cJSON_CreateNull());
    if (row->channels.rank)
        put_channels(entry, row);
}

static void put_ranges(const struct ranges *ranges)
{
    cJSON *root = json_results();
    PUT_SIZE(root, "records", ranges->record_count);
    cJSON *percents = PUT_ARRAY(root, "percentiles");
    EACH (percent, ranges->percents)
        PUT_NUMBER(percents, NULL, *percent);
    for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++) {
        cJSON *array = PUT_ARRAY(root, TEXT("%ss", kind_names[kind]));
        size_t count;
        const struct tensor_range *rows = rows_of(ranges, kind, &count);
        for (size_t i = 0; i < count; i++)
            put_row(PUT_OBJECT(array, NULL), ranges, &rows[i]);
    }
}

static percent_list parse_percents(const char *text)
{
    percent_list percents = {0};
    char *rest = strcmp(text, "none") == 0 ? NULL : TEXT("%s", text);
    for (char *word, *end; (word = strsep(&rest, ",")) != NULL;) {
        double percent = strtod(word, &end);
        if (end == word || *end || !(percent >= 0 && percent <= 100))
            fail_usage("--percentiles is \"%s\", expected numbers from 0 to 100 as in 1,99, or none", text);
        *APPEND(&tool.arena, percents) = fabs(percent);
    }
    return percents;
}

static thneed_status minmax(void)
{
    if (tool.operands.count == 1 && request.record_limit == NONE)
        fail_usage("expected MODEL and DATASET");
    if (request.jobs > MAX_JOBS)
        fail_usage("--jobs is %zu, expected at most %d", request.jobs, MAX_JOBS);
    request.percents = parse_percents(percents_text);
    TRY(tool_load_model());
    TRY(check_loops(tool.model, tool.operands.items[0], request.closes_loops));
    TRY(check_has_no_host_step(tool.model, tool.operands.items[0]));
    if (tool.model->entries.count > 1)
        return FAIL(THNEED_ERROR_UNSUPPORTED, "%s has %zu entry points, expected one: capture each net alone",
                    tool.operands.items[0], tool.model->entries.count);
    struct ranges ranges;
    TRY(calibrate(&tool.arena, tool.model, operands_after(1), &request, &ranges));
    (tool.as_json ? put_ranges : print_tables)(&ranges);
    return THNEED_OK;
}

const struct subcommand minmax_command = {
    "minmax",
    "find each tensor's range over a data set, for quantization",
    minmax,
    RUNS_KERNELS,
    {"MODEL DATASET [NAME=DATASET]... [options]",
     "Runs every record of a data set, and gives the range of each input, tensor and weight: the least and\n"
     "greatest finite value, percentiles of the records' own minima and maxima, counts of NaN and infinity,\n"
     "and a scale and zero point for int8. A tensor is what one launch writes, and is named "
     "LAUNCH:ARGUMENT.\n\n"
     "DATASET feeds the required inputs that no NAME=DATASET does. It is streamed, and is one of:\n"
     "  raw frames or a .npy array, as for replay; also a pipe, or - for standard input\n"
     "  an HDF5 file, with a dataset named after each input or only one; FILE:/PATH picks a dataset or "
     "group\n"
     "  a folder of any of these, with its subfolders, in the order of their names (2 before 10)",
     FLAGS({"-j, --jobs N", "sessions that run side by side; the results do not depend on it (default: 2)",
            .count = &request.jobs},
           {"-p, --percentiles LIST", "from 0 to 100 and separated by commas, or none (default: 1,99)",
            .text = &percents_text},
           {"-c, --channels", "also give each channel's range, where the shape is known",
            .is_set = &request.has_channels},
           {"--reset",
            "start each record from the first state. Otherwise a model with state runs its records in order, "
            "in one job",
            .is_set = &request.resets},
           {"--close-loop", "take each fed-back input from the previous record's output",
            .is_set = &request.closes_loops},
           {"--frames N", "run only the first N records; a model without inputs needs it",
            .count = &request.record_limit},
           {DEVICE_OPTION, .text = &request.device}, {JSON_FLAG("the results, with all their digits,")}),
     "model.thneed images.npy --jobs 4 --percentiles 0.1,99.9 --json > ranges.json", "MODEL and DATASET", 1,
     .max_operands = NONE}};
