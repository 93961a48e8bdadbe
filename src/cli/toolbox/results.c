/* Lines, aligned tables and JSON. */
#include "cli/toolbox/tool.h"

#include <math.h>
#include <string.h>

/* One very long name must not push every row off the screen. */
enum { MAX_WIDTH = 60, MAX_CELL_SIZE = 1023 };

struct json_writer *const writer = &(struct json_writer){0};

void print_line(const char *format, ...)
{
    char line[4096];
    FORMAT_INTO(line, format);
    progress_end();
    fprintf(tool.out, "%s\n", make_printable(line));
}

void print_blank_line(void)
{
    print_line("%s", "");
}

cJSON *json_results(void)
{
    tool.json = cJSON_CreateObject();
    writer->out_of_memory |= !tool.json;
    return tool.json;
}

void put_words(cJSON *json, const char *key, const char *const *words, size_t count)
{
    cJSON *array = PUT_ARRAY(json, key);
    for (size_t i = 0; i < count; i++)
        PUT_TEXT(array, NULL, words[i]);
}

struct grid grid_start(const char *headings)
{
    struct grid grid = {0};
    char *rest = TEXT("%s", headings);
    for (const char *heading; (heading = strsep(&rest, ",")) != NULL;) {
        *APPEND(&tool.arena, grid.is_right_aligned) = *heading == '>';
        CELLS(&grid, heading + (*heading == '>'));
    }
    return grid;
}

void grid_add(struct grid *grid, const char *const *cells)
{
    for (; *cells; cells++)
        *APPEND(&tool.arena, grid->cells) = make_printable(TEXT("%.*s", MAX_CELL_SIZE, *cells));
}

/* In UTF-8. */
static size_t count_characters(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

void grid_print(const struct grid *grid)
{
    progress_end();
    size_t columns = grid->is_right_aligned.count, *widths = NEW(&tool.arena, size_t, columns), owed = 0;
    for (size_t i = 0; i < grid->cells.count; i++)
        widths[i % columns] =
            min_size(max_size(widths[i % columns], count_characters(grid->cells.items[i])), MAX_WIDTH);
    for (size_t i = 0; i < grid->cells.count; i++) {
        const char *cell = grid->cells.items[i];
        size_t column = i % columns,
               spare = widths[column] - min_size(count_characters(cell), widths[column]);
        size_t before = grid->is_right_aligned.items[column] ? spare : 0;
        /* Spaces are printed only in front of something, so that no line ends in them. */
        owed += before;
        if (*cell)
            fprintf(tool.out, "%*s%s", (int)owed, "", cell);
        owed = (*cell ? 0 : owed) + spare - before + 2;
        if (column + 1 == columns) {
            fputc('\n', tool.out);
            owed = 0;
        }
    }
}

void grid_print_apart(const struct grid *grid)
{
    print_blank_line();
    grid_print(grid);
}

void grid_add_difference(struct grid *grid, thneed_type type, const struct difference *difference)
{
    CELLS(grid, thneed_type_name(type), NUMBER(difference->count), NUMBER(difference->differing),
          isnan(difference->largest) ? "-" : TEXT("%.3g", difference->largest),
          isnan(difference->relative) ? "-" : TEXT("%.3g", difference->relative));
}

void put_difference(cJSON *json, thneed_type type, const struct difference *difference)
{
    PUT_TEXT(json, "type", thneed_type_name(type));
    PUT_SIZE(json, "elements", difference->count);
    PUT_SIZE(json, "differing", difference->differing);
    PUT_SIZE(json, "beyond_tolerance", difference->beyond);
    if (difference->first != NONE)
        PUT_SIZE(json, "first_element", difference->first);
    PUT_NUMBER(json, "largest_error", difference->largest);
    PUT_NUMBER(json, "relative_error", difference->relative);
}

void warn_of_unused_tolerance(const char *name, thneed_type type, const struct difference *difference,
                              double tolerance)
{
    if (tolerance > 0 && type == THNEED_TYPE_UNKNOWN && difference->beyond)
        report(
            "warning: %s has no known type, so the tolerance does not apply. thneed edit --type gives it one",
            name);
}
