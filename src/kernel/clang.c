#include "kernel/clang.h"

#include "kernel/expression.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_CPU_SECONDS = 30, EXIT_NOT_STARTED = 127 };

const char *clang_command(void)
{
    const char *command = getenv("THNEED_CLANG");
    return command && *command ? command : "clang-15";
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

static bool is_letter_of_name(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

/* Whether the line names a macro of the kind that drivers define. */
static bool names_driver_macro(const char *line, const char *end)
{
    static const char *const starts[] = {"_", "cl_", "CL_", "CLK_", "FP_FAST", "POCL", "LLVM", "NV_"};
    for (const char *at = line + 1; at < end; at++)
        for (size_t i = 0; i < COUNT_OF(starts) && !is_letter_of_name(at[-1]); i++)
            if (starts_with(at, starts[i]))
                return true;
    return false;
}

/* With its continuations. */
static const char *end_of_line(const char *line)
{
    const char *end = line + strcspn(line, "\n");
    while (*end && end > line && (end[-1] == '\\' || (end - line > 1 && end[-1] == '\r' && end[-2] == '\\')))
        end += 1 + strcspn(end + 1, "\n");
    return end + (*end == '\n');
}

static const char *directive_of(const char *line)
{
    line += strspn(line, " \t");
    return *line == '#' ? line + 1 + strspn(line + 1, " \t") : "";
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

/* Of the chain of conditionals that begins at this line: whether it asks about the driver, and then does more
 * than enable extensions. */
static bool chain_depends_on_driver(const char *first)
{
    bool asks = false, matters = false;
    size_t depth = 0;
    for (const char *line = first; *line; line = end_of_line(line)) {
        const char *directive = directive_of(line), *text = line + strspn(line, " \t\r");
        bool opens = starts_with(directive, "if"), closes = starts_with(directive, "endif");
        depth += (size_t)opens - (size_t)closes;
        if (depth == 1 && (opens || starts_with(directive, "elif")))
            asks |= names_driver_macro(directive, end_of_line(line)) && !is_guard(line);
        matters |= !opens && !closes && !starts_with(directive, "el") &&
                   !starts_with(directive, "pragma OPENCL EXT") && !starts_with(directive, "error") &&
                   *text != '\n' && !starts_with(text, "//");
        if (depth == 0)
            break;
    }
    return asks && matters;
}

/* What is proven of one driver's branch would not hold for another's, so reaching such a choice is an error.
 */
static void write_guarded_source(FILE *out, const char *source)
{
    for (const char *line = source; *line; line = end_of_line(line)) {
        if (starts_with(directive_of(line), "if") && chain_depends_on_driver(line))
            fputs("#error a conditional depends on the driver\n", out);
        fwrite(line, 1, (size_t)(end_of_line(line) - line), out);
    }
}

static char *without_quotes(struct arena *arena, const char *word)
{
    char *plain = NEW(arena, char, strlen(word) + 1), *end = plain;
    for (; *word; word++)
        if (*word != '"')
            *end++ = *word;
    return plain;
}

/* Only what changes the meaning of a source gets through, so a model cannot make clang touch files. */
static void add_options(struct arena *arena, word_list *command, const char *options)
{
    static const char meaningful[] =
        " -cl-single-precision-constant -cl-fast-relaxed-math -cl-mad-enable "
        "-cl-finite-math-only -cl-unsafe-math-optimizations -cl-no-signed-zeros ";
    word_list words = split_options(arena, options);
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        bool is_macro = starts_with(word, "-D") || starts_with(word, "-U");
        if (is_macro && !word[2] && i + 1 < words.count)
            word = arena_format(arena, "%s%s", word, words.items[++i]);
        if ((is_macro && word[2]) || starts_with(word, "-cl-std=") ||
            strstr(meaningful, arena_format(arena, " %s ", word)))
            *APPEND(arena, *command) = without_quotes(arena, word);
    }
}

/* Gives the exit status, or -1. */
static int run(struct arena *arena, word_list command, const char *input, const char **output,
               const char **errors)
{
    int streams[3], status = -1;
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        streams[i] = memfd_create("clang", MFD_CLOEXEC);
    APPEND(arena, command);
    pid_t child = pwrite(streams[0], input, strlen(input), 0) == (ssize_t)strlen(input) ? fork() : -1;
    if (child == 0) {
        for (int i = 0; i < (int)COUNT_OF(streams); i++)
            dup2(streams[i], i);
        setrlimit(RLIMIT_CPU, &(struct rlimit){MAX_CPU_SECONDS, MAX_CPU_SECONDS});
        execvp(command.items[0], (char **)command.items);
        _exit(EXIT_NOT_STARTED);
    }
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    *output = (const char *)file_take_contents(arena, streams[1]).data;
    *errors = (const char *)file_take_contents(arena, streams[2]).data;
    close(streams[0]);
    return child > 0 && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static word_list command_with(struct arena *arena, const char *options)
{
    word_list command = {0}, words = split_options(arena, options);
    *APPEND(arena, command) = clang_command();
    EACH (word, words)
        *APPEND(arena, command) = *word;
    return command;
}

bool clang_is_present(struct arena *arena)
{
    const char *output, *errors;
    return run(arena, command_with(arena, "--version"), "", &output, &errors) == 0;
}

thneed_status clang_compile(struct arena *arena, const struct program *program, const char **module)
{
    if (program->units.count != 1 || program->units.items[0].kind != UNIT_SOURCE)
        return FAIL(THNEED_ERROR_UNSUPPORTED, "its program %s",
                    program->units.count > 1 ? "is linked from several units" : "has no source");
    /* Loops stay as they are written: what matters here is to inline, and to get variables out of memory. */
    word_list command = command_with(
        arena,
        "-target spir64 -x cl -cl-std=CL1.2 -O2 -S -emit-llvm -w -o - -nostdlibinc -fdiscard-value-names "
        "-fno-unroll-loops -fno-vectorize -fno-slp-vectorize -fno-crash-diagnostics "
        "-Xclang -opaque-pointers -mllvm -inline-threshold=100000 -");
    add_options(arena, &command, program->linked ? program->units.items[0].options : program->options);
    struct bytes code = program->units.items[0].code;
    struct text source;
    text_open(arena, &source);
    write_guarded_source(source.out, arena_copy(arena, code.data, code.size));
    const char *errors;
    if (run(arena, command, text_close(arena, &source), module, &errors) == 0)
        return THNEED_OK;
    const char *error = strstr(errors, "error: ");
    error = error ? error + strlen("error: ") : "it did not finish";
    return FAIL(THNEED_ERROR_UNSUPPORTED, "%s cannot read its source: %.*s", clang_command(),
                (int)strcspn(error, "\n"), error);
}
