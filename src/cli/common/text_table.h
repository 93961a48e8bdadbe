/* Aligned tables for people. */
#pragma once

#include "base/arena.h"

#include <stdio.h>

struct grid {
    struct arena *arena; /* ends the process when it is exhausted */
    LIST(bool) is_right_aligned;
    word_list cells;
};

/* Headings are separated by commas. One that begins with > is that of a column of numbers. */
struct grid grid_start(struct arena *arena, const char *headings);
/* Cells fill the rows from left to right. Control characters are shown as spaces. */
void grid_add(struct grid *grid, const char *format, ...) PRINTF_LIKE(2);
void grid_print(const struct grid *grid, FILE *out);

/* A line of text beside the tables, with control characters likewise. */
void print_line(FILE *out, const char *format, ...) PRINTF_LIKE(2);
