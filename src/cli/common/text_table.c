#include "cli/common/text_table.h"

#include <stdarg.h>
#include <string.h>

/* One very long name must not push every row off the screen. */
enum { MAX_WIDTH = 60 };

struct grid grid_start(struct arena *arena, const char *headings)
{
    struct grid grid = {.arena = arena};
    char *rest = arena_format(arena, "%s", headings);
    for (const char *heading; (heading = strsep(&rest, ",")) != NULL;) {
        *APPEND(arena, grid.is_right_aligned) = *heading == '>';
        *APPEND(arena, grid.cells) = heading + (*heading == '>');
    }
    return grid;
}

void grid_add(struct grid *grid, const char *format, ...)
{
    char cell[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cell, sizeof cell, format, arguments);
    va_end(arguments);
    *APPEND(grid->arena, grid->cells) = arena_format(grid->arena, "%s", make_printable(cell));
}

/* In UTF-8. */
static size_t count_characters(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

void grid_print(const struct grid *grid, FILE *out)
{
    size_t columns = grid->is_right_aligned.count, *widths = NEW(grid->arena, size_t, columns), owed = 0;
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
            fprintf(out, "%*s%s", (int)owed, "", cell);
        owed = (*cell ? 0 : owed) + spare - before + 2;
        if (column + 1 == columns) {
            fputc('\n', out);
            owed = 0;
        }
    }
}

void print_line(FILE *out, const char *format, ...)
{
    char line[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(out, "%s\n", make_printable(line));
}
