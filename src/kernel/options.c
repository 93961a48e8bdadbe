#include "kernel/options.h"

#include "kernel/text.h"

#include <ctype.h>
#include <string.h>

const char *program_source_options(const struct program *program)
{
    const char *options =
        program->linked && program->units.count ? program->units.items[0].options : program->options;
    return options ? options : "";
}

bool program_options_mention(const struct program *program, const char *word)
{
    bool does = program->options && strstr(program->options, word);
    EACH (unit, program->units)
        does |= unit->options && strstr(unit->options, word);
    return does;
}

word_list split_options(struct arena *arena, const char *options)
{
    word_list words = {0};
    for (const char *at = options ? options : ""; *(at += strspn(at, " \t\r\n"));) {
        const char *start = at;
        for (bool is_quoted = false; *at && (is_quoted || !isspace((unsigned char)*at)); at++)
            is_quoted ^= *at == '"';
        *APPEND(arena, words) = arena_copy(arena, start, (size_t)(at - start));
    }
    return words;
}

static char *without_quotes(struct arena *arena, const char *word)
{
    char *plain = NEW(arena, char, strlen(word) + 1), *end = plain;
    for (; *word; word++)
        if (*word != '"')
            *end++ = *word;
    return plain;
}

word_list read_options(struct arena *arena, const char *options)
{
    word_list words = split_options(arena, options), whole = {0};
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        if (strlen(word) == 2 && word[0] == '-' && strchr("DUI", word[1]))
            word = ++i < words.count ? arena_format(arena, "%s%s", word, words.items[i]) : "";
        word = without_quotes(arena, word);
        if (strlen(word) > 2)
            *APPEND(arena, whole) = word;
    }
    return whole;
}

bool relaxes_arithmetic(const char *options)
{
    return options &&
           (strstr(options, "-math") || strstr(options, "-mad-") || strstr(options, "-signed-zero"));
}

bool changes_meaning(const char *option)
{
    static const char meaningful[] =
        " -cl-single-precision-constant -cl-fast-relaxed-math -cl-mad-enable "
        "-cl-finite-math-only -cl-unsafe-math-optimizations -cl-no-signed-zeros ";
    return starts_with(option, "-D") || starts_with(option, "-U") || starts_with(option, "-cl-std=") ||
           is_among(option, meaningful);
}
