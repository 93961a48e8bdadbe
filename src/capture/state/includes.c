#include "capture/state/handles.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_DEPTH = 64, MAX_SIZE = 64 << 20 };

#define BLANKS " \t"

struct inliner {
    struct arena *arena;
    const struct given_header *headers;
    size_t header_count;
    LIST(const char *) folders;
    FILE *out;
    bool needs_files, out_of_memory;
    int error; /* in reading a header that may well be there */
};

struct file {
    const char *path; /* NULL for the program's own source */
    const char *text;
    const struct file *includer;
    size_t depth;
};

static const char *checked(struct inliner *inliner, const char *text)
{
    inliner->out_of_memory |= !text;
    return text ? text : "";
}

/* One word of the options, which double quotes may hold together. */
static size_t word_length(const char *text)
{
    size_t length = 0;
    for (bool quoted = false; text[length] && (quoted || !isspace((unsigned char)text[length])); length++)
        quoted ^= text[length] == '"';
    return length;
}

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

/* Collects the -I folders, and gives the other options. */
static const char *take_folders(struct inliner *inliner, const char *options)
{
    const char *others = "";
    for (const char *at = skip_spaces(options); *at; at = skip_spaces(at + word_length(at))) {
        /* -include, -imacros, -isystem and the like */
        inliner->needs_files |= strncmp(at, "-i", 2) == 0;
        if (strncmp(at, "-I", 2) != 0) {
            others = checked(inliner, arena_format(inliner->arena, "%s%s%.*s", others, *others ? " " : "",
                                                   (int)word_length(at), at));
            continue;
        }
        at = skip_spaces(at + 2);
        size_t length = word_length(at), quotes = length >= 2 && at[0] == '"';
        const char **folder = APPEND(inliner->arena, inliner->folders);
        inliner->out_of_memory |= !folder;
        if (folder)
            *folder = checked(inliner, arena_copy(inliner->arena, at + quotes, length - 2 * quotes));
    }
    return inliner->folders.count ? others : options;
}

/* A compiler goes on to the next folder after these alone. */
static bool means_absent(int error)
{
    return error == ENOENT || error == ENOTDIR || error == EACCES || error == ELOOP || error == ENAMETOOLONG;
}

static bool map_header(struct inliner *inliner, const char *real_path, struct mapped_file *mapped)
{
    struct stat facts;
    if (real_path && stat(real_path, &facts) == 0 && !S_ISREG(facts.st_mode))
        return false;
    if (real_path && file_map(real_path, mapped) == THNEED_OK)
        return true;
    if (!means_absent(errno))
        inliner->error = errno ? errno : EIO;
    return false;
}

static bool find_given(const struct inliner *inliner, const char *name, struct file *header)
{
    for (size_t i = 0; i < inliner->header_count; i++)
        if (inliner->headers[i].name && strcmp(inliner->headers[i].name, name) == 0) {
            header->path = name;
            header->text = inliner->headers[i].text;
            return true;
        }
    return false;
}

static bool read_header(struct inliner *inliner, const char *folder, size_t folder_length, const char *name,
                        struct file *header)
{
    const char *path = name;
    if (name[0] != '/' && folder_length)
        path = checked(inliner, arena_format(inliner->arena, "%.*s/%s", (int)folder_length, folder, name));
    if (find_given(inliner, path, header))
        return true;
    struct mapped_file mapped;
    char *real_path = realpath(path, NULL);
    bool found = map_header(inliner, real_path, &mapped);
    if (found) {
        header->path = checked(inliner, arena_format(inliner->arena, "%s", real_path));
        header->text = checked(inliner, arena_copy(inliner->arena, mapped.bytes.data, mapped.bytes.size));
        file_unmap(&mapped);
    }
    free(real_path);
    return found;
}

static bool find_header(struct inliner *inliner, const char *name, bool quoted, struct file *header)
{
    const char *beside = header->includer->path, *slash = beside ? strrchr(beside, '/') : NULL;
    if (quoted && slash && read_header(inliner, beside, (size_t)(slash - beside), name, header))
        return true;
    if (find_given(inliner, name, header))
        return true;
    EACH (folder, inliner->folders)
        if (read_header(inliner, *folder, strlen(*folder), name, header))
            return true;
    return read_header(inliner, "", 0, name, header); /* drivers also look in the working folder */
}

/* Past a comment, a literal or a continued line that starts here, or else past one character. */
static const char *skip_token(const char *at)
{
    if (at[0] == '/' && at[1] == '*') {
        const char *end = strstr(at + 2, "*/");
        return end ? end + 2 : at + strlen(at);
    }
    bool is_comment = at[0] == '/' && at[1] == '/';
    if (!is_comment && *at != '"' && *at != '\'')
        return at + 1 + (at[0] == '\\' ? strspn(at + 1, "\r") + (at[1 + strspn(at + 1, "\r")] == '\n') : 0);
    const char *end = at + 1;
    while (*end && *end != '\n' && (is_comment || *end != *at))
        end += *end == '\\' && end[1] ? 2 + (end[1] == '\r' && end[2] == '\n') : 1;
    return end + (!is_comment && *end == *at);
}

static const char *skip_blanks(const char *at)
{
    for (at += strspn(at, BLANKS); at[0] == '/' && at[1] == '*'; at += strspn(at, BLANKS))
        at = skip_token(at);
    return at;
}

static const char *line_end(const char *at)
{
    while (*at && *at != '\n')
        at = skip_token(at);
    return at;
}

/* What follows the word, if the text begins with it. */
static const char *after_word(const char *at, const char *word)
{
    size_t length = strlen(word);
    bool matches =
        at && strncmp(at, word, length) == 0 && !isalnum((unsigned char)at[length]) && at[length] != '_';
    return matches ? skip_blanks(at + length) : NULL;
}

static const char *directive(const char *line, const char *name)
{
    line = skip_blanks(line);
    return *line == '#' ? after_word(skip_blanks(line + 1), name) : NULL;
}

static bool is_pragma_once(const char *line)
{
    return after_word(directive(line, "pragma"), "once") != NULL;
}

static void copy_lines(struct inliner *inliner, const struct file *file);

/* Include guards do their work on the inlined text. #pragma once cannot, so it becomes a guard. */
static void copy_header(struct inliner *inliner, struct file *header)
{
    for (const struct file *outer = header->includer; outer; outer = outer->includer)
        if (outer->path && strcmp(outer->path, header->path) == 0)
            return; /* a cycle compiles only if a guard makes this copy empty */
    if (strncmp(header->text, "\xef\xbb\xbf", 3) == 0)
        header->text += 3;
    bool once = false;
    for (const char *line = header->text; *line && !once; line = line_end(line), line += *line != 0)
        once = is_pragma_once(line);
    unsigned long long guard = hash_bytes(0, bytes_of_text(header->text));
    if (once)
        fprintf(inliner->out, "#ifndef THNEED_ONCE_%016llx\n#define THNEED_ONCE_%016llx\n", guard, guard);
    fputs("#line 1\n", inliner->out);
    copy_lines(inliner, header);
    fputs(once ? "\n\n#endif\n" : "\n\n", inliner->out);
}

static bool replace_include(struct inliner *inliner, const struct file *file, const char *operand)
{
    bool quoted = *operand == '"';
    size_t length = quoted || *operand == '<' ? strcspn(operand + 1, quoted ? "\"\n" : ">\n") : 0;
    if (length == 0 || file->depth >= MAX_DEPTH || ftell(inliner->out) > MAX_SIZE) {
        inliner->needs_files = true;
        return false;
    }
    struct file header = {.includer = file, .depth = file->depth + 1};
    if (!find_header(inliner, checked(inliner, arena_copy(inliner->arena, operand + 1, length)), quoted,
                     &header))
        return false;
    copy_header(inliner, &header);
    return true;
}

static void copy_lines(struct inliner *inliner, const struct file *file)
{
    size_t number = 1;
    inliner->needs_files |= strstr(file->text, "__has_include") || strstr(file->text, "include_next");
    for (const char *line = file->text, *end; *line; line = end) {
        end = line_end(line);
        end += *end != 0;
        for (const char *at = line; at < end; at++)
            number += *at == '\n';
        const char *operand = directive(line, "include");
        if ((operand && replace_include(inliner, file, operand)) || (file->path && is_pragma_once(line)))
            fprintf(inliner->out, "#line %zu\n", number);
        else
            fwrite(line, 1, (size_t)(end - line), inliner->out);
    }
}

int inline_includes(struct arena *arena, const char *source, const char *options,
                    const struct given_header *headers, size_t header_count, struct whole_source *whole)
{
    char *text = NULL;
    size_t size = 0;
    struct inliner inliner = {arena, headers, header_count, .out = open_memstream(&text, &size)};
    if (!inliner.out)
        return ENOMEM;
    options = options ? options : "";
    const char *other_options = take_folders(&inliner, options);
    copy_lines(&inliner, &(struct file){.text = source});
    inliner.out_of_memory |= ferror(inliner.out);
    inliner.out_of_memory |= fclose(inliner.out) != 0;
    *whole = (struct whole_source){checked(&inliner, text ? arena_copy(arena, text, size) : NULL),
                                   inliner.needs_files ? options : other_options, inliner.needs_files};
    free(text);
    return inliner.out_of_memory ? ENOMEM : inliner.error;
}
