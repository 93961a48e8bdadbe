#include "kernel/import/import.h"
#include "kernel/text.h"

#include <ctype.h>

/* No compiler takes this, in a conditional or in code. */
#define DRIVER_MARK "@driver"

static bool is_letter_of_name(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

/* Takes the next name off the text. NULL at its end. */
static const char *next_name(const struct guard *guard, const char **at, const char *end)
{
    while (*at < end && !is_letter_of_name(**at))
        ++*at;
    const char *start = *at;
    while (*at < end && is_letter_of_name(**at))
        ++*at;
    return *at > start ? arena_copy(guard->arena, start, (size_t)(*at - start)) : NULL;
}

static bool starts_with_name(const char *text, const char *name)
{
    return starts_with(text, name) && !is_letter_of_name(text[strlen(name)]);
}

static bool option_defines(const char *option, const char *name)
{
    return starts_with(option, "-D") && starts_with_name(option + strlen("-D"), name);
}

static bool is_set_by_options(const struct guard *guard, const char *name)
{
    EACH (option, guard->options)
        if (option_defines(*option, name))
            return true;
    return false;
}

/* Whether its value may be the driver's to choose, wherever it stands. */
static bool has_drivers_value(const struct guard *guard, const char *name)
{
    static const char *const starts[] = {"cl_", "FP_FAST", "POCL", "LLVM", "NV_"};
    bool has = starts_with(name, "__") && isupper((unsigned char)name[2]) && strcmp(name, "__LINE__") != 0 &&
               strcmp(name, "__VA_ARGS__") != 0 && strcmp(name, "__FAST_RELAXED_MATH__") != 0;
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        has |= starts_with(name, starts[i]);
    return has && !is_set_by_options(guard, name);
}

static bool is_defined_in(const struct guard *guard, const char *source, const char *name)
{
    const char *definition = arena_format(guard->arena, "define %s", name),
               *found = strstr(source, definition);
    return found && !is_letter_of_name(found[strlen(definition)]);
}

/* Such as __x86_64__, _WIN32 and __has_builtin, which clang leaves undefined for SPIR or answers
 * for itself. */
static bool may_name_target(const struct guard *guard, const char *source, const char *name)
{
    return (*name == '_' || strcmp(name, "linux") == 0 || strcmp(name, "unix") == 0) &&
           !is_defined_in(guard, source, name);
}

/* Some drivers, PoCL among them, make macros of these. */
static bool is_builtin_function(const char *name)
{
    static const char *const starts[] = {
        "as_",        "async_work_group_", "atom_",      "atomic_",    "convert_", "fast_",  "get_",
        "half_",      "native_",           "read_image", "sub_group_", "vload",    "vstore", "work_group_",
        "write_image"};
    static const char names[] =
        " abs abs_diff acos acosh acospi add_sat all any asin asinh asinpi atan atan2 atan2pi atanh atanpi "
        "barrier bitselect cbrt ceil clamp clz copysign cos cosh cospi cross ctz degrees distance dot erf "
        "erfc exp exp10 exp2 expm1 fabs fdim floor fma fmax fmin fmod fract frexp hadd hypot ilogb isequal "
        "isfinite isgreater isgreaterequal isinf isless islessequal islessgreater isnan isnormal isnotequal "
        "isordered isunordered ldexp length lgamma lgamma_r log log10 log1p log2 logb mad mad24 mad_hi "
        "mad_sat max maxmag min minmag mix modf mul24 mul_hi nan nextafter normalize popcount pow pown powr "
        "prefetch printf radians remainder remquo rhadd rint rootn rotate round rsqrt select shuffle "
        "shuffle2 sign signbit sin sincos sinh sinpi smoothstep sqrt step sub_sat tan tanh tanpi tgamma "
        "trunc upsample ";
    bool is = is_among(name, names);
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        is |= starts_with(name, starts[i]);
    return is;
}

/* Whatever clang defines, another compiler may not, and the other way round. */
static bool is_driver_macro(const struct guard *guard, const char *source, const char *name)
{
    bool may_be_drivers = may_name_target(guard, source, name) || is_builtin_function(name);
    return has_drivers_value(guard, name) || starts_with(name, "CL_") ||
           strstr(guard->predefined, arena_format(guard->arena, "#define %s ", name)) ||
           (may_be_drivers && !is_set_by_options(guard, name));
}

/* The length of the backslash and line break that join two lines, or 0. Compilers allow blanks
 * between them. */
static size_t splice_length(const char *at)
{
    size_t length = *at == '\\' ? 1 + strspn(at + 1, " \t\r") : 0;
    return length && at[length] == '\n' ? length + 1 : 0;
}

/* The lines keep their numbers, also those of a directive with a comment in it. */
static const char *without_comments(struct arena *arena, const char *source)
{
    struct text text;
    text_open(arena, &text);
    char quote = 0;
    for (const char *at = source; *at;) {
        if (!quote && starts_with(at, "//")) {
            for (fputc(' ', text.out); *at && !strchr("\r\n", *at); at += max_size(splice_length(at), 1))
                fputs(splice_length(at) ? "\\\n" : "", text.out);
        } else if (splice_length(at)) {
            fputs("\\\n", text.out);
            at += splice_length(at);
        } else if (*at == '\r' && at[1] != '\n') {
            fputc('\n', text.out);
            at++;
        } else if (!quote && starts_with(at, "/*")) {
            const char *end = strstr(at + 2, "*/");
            for (end = end ? end + 2 : at + strlen(at), fputc(' ', text.out); at < end; at++)
                fputs(*at == '\n' ? "\\\n" : "", text.out);
        } else {
            size_t length = quote && *at == '\\' && at[1] ? 2 : 1;
            quote = (char)(*at == quote || *at == '\n' ? 0 : !quote && strchr("\"'", *at) ? *at : quote);
            at += fwrite(at, 1, length, text.out) ? length : strlen(at);
        }
    }
    return text_close(arena, &text);
}

/* With its continuations. */
static const char *end_of_line(const char *line)
{
    const char *end = line + strcspn(line, "\n");
    while (*end && end > line && end[-1] == '\\')
        end += 1 + strcspn(end + 1, "\n");
    return end + (*end == '\n');
}

static const char *skip_blanks(const char *at)
{
    while (starts_with(at += strspn(at, " \t\r"), "\\\n"))
        at += 2;
    return at;
}

static const char *directive_of(const char *line)
{
    line = skip_blanks(line);
    return *line == '#' ? skip_blanks(line + 1) : "";
}

/* An include guard's name is the source's own, however it is spelt. */
static bool is_guard(const char *line)
{
    const char *test = directive_of(line), *definition = directive_of(end_of_line(line));
    if (!starts_with(test, "ifndef") || !starts_with(definition, "define"))
        return false;
    test += strlen("ifndef") + strspn(test + strlen("ifndef"), " \t");
    definition += strlen("define") + strspn(definition + strlen("define"), " \t");
    size_t length = strcspn(test, " \t\r\n");
    return strncmp(test, definition, length) == 0 && strchr("\r\n", definition[length]);
}

static bool enables_extension(const char *line)
{
    return starts_with(directive_of(line), "pragma OPENCL EXTENSION");
}

struct expansion {
    const struct guard *guard;
    const char *source;
    word_list names;  /* all that the condition holds, or may come to hold */
    word_list macros; /* those of them that are expanded, each once */
};

static void add_names(struct expansion *expansion, const char *at, const char *end)
{
    struct arena *arena = expansion->guard->arena;
    for (const char *name, *last = ""; (name = next_name(expansion->guard, &at, end)) != NULL; last = name) {
        *APPEND(arena, expansion->names) = name;
        bool is_new = !is_among(last, " defined ifdef ifndef ");
        EACH (macro, expansion->macros)
            is_new &= strcmp(*macro, name) != 0;
        if (is_new)
            *APPEND(arena, expansion->macros) = name;
    }
}

/* From all of its definitions, since any may be the one in force. */
static void expand(struct expansion *expansion, const char *macro)
{
    EACH (option, expansion->guard->options)
        if (option_defines(*option, macro))
            add_names(expansion, *option + strlen("-D"), *option + strlen(*option));
    for (const char *line = expansion->source; *line; line = end_of_line(line)) {
        const char *directive = directive_of(line);
        if (starts_with(directive, "define") &&
            starts_with_name(skip_blanks(directive + strlen("define")), macro))
            add_names(expansion, directive + strlen("define"), end_of_line(line));
    }
}

/* Itself, or through the macros of the source and its options. */
static bool condition_asks_driver(const struct guard *guard, const char *source, const char *line)
{
    struct expansion expansion = {guard, .source = source};
    add_names(&expansion, directive_of(line), end_of_line(line));
    for (size_t i = 0; i < expansion.macros.count; i++)
        expand(&expansion, expansion.macros.items[i]);
    EACH (name, expansion.names)
        if (is_driver_macro(guard, source, *name))
            return true;
    return false;
}

/* A chain of conditionals, from its #if to its #endif. */
struct chain {
    const char *end;
    bool asks_driver;
    bool matters; /* it does more than enable extensions */
};

static struct chain read_chain(const struct guard *guard, const char *source, const char *line)
{
    struct chain chain = {line, false, false};
    for (size_t depth = 0; *line && (depth || line == chain.end); line = end_of_line(line)) {
        const char *directive = directive_of(line), *text = skip_blanks(line);
        bool opens = starts_with(directive, "if"), closes = starts_with(directive, "endif");
        depth += (size_t)opens - (size_t)closes;
        if (depth == 1 && (opens || starts_with(directive, "elif")))
            chain.asks_driver |= !is_guard(line) && condition_asks_driver(guard, source, line);
        chain.matters |= !opens && !closes && !starts_with(directive, "el") && !enables_extension(line) &&
                         !starts_with(directive, "error") && *text != '\n';
    }
    chain.end = line;
    return chain;
}

/* So that they also fail in code. */
static void mark_drivers_values(const struct guard *guard, FILE *out, const char *source, const char *text)
{
    const char *end = text + strlen(text);
    for (const char *name; (name = next_name(guard, &text, end)) != NULL;)
        if (has_drivers_value(guard, name) && !is_defined_in(guard, source, name))
            fprintf(out, "#undef %s\n#define %s " DRIVER_MARK "\n", name, name);
}

const char *guard_source(const struct guard *guard, const char *source)
{
    source = without_comments(guard->arena, source);
    struct text text;
    text_open(guard->arena, &text);
    mark_drivers_values(guard, text.out, source, source);
    EACH (option, guard->options)
        mark_drivers_values(guard, text.out, source, *option);
    fputs("#line 1\n", text.out);
    const char *harmless_end = source;
    for (const char *line = source, *end; *line; line = end) {
        end = end_of_line(line);
        bool opens = line >= harmless_end && starts_with(directive_of(line), "if");
        struct chain chain = opens ? read_chain(guard, source, line) : (struct chain){0};
        if (chain.asks_driver && chain.matters)
            fputs("#if " DRIVER_MARK, text.out);
        else if (chain.asks_driver)
            harmless_end = chain.end;
        bool is_kept = line < harmless_end ? enables_extension(line) : !chain.asks_driver;
        for (const char *at = line; at < end; at++)
            if (is_kept || *at == '\n')
                fputc(*at, text.out);
    }
    return text_close(guard->arena, &text);
}
