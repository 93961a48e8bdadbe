#include "distill/support/notes.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void add_line(struct arena *arena, word_list *lines, const char *format, va_list arguments)
{
    char text[1024];
    vsnprintf(text, sizeof text, format, arguments);
    *APPEND(arena, *lines) = arena_copy(arena, text, strlen(text));
}

void add_remark(struct notes *notes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_line(notes->arena, &notes->remarks, format, arguments);
    va_end(arguments);
}

void add_warning(struct notes *notes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_line(notes->arena, &notes->warnings, format, arguments);
    va_end(arguments);
}
