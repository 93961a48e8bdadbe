#include "serialize/model/format.h"
#include "tools/extract/extract.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_NAME_LENGTH = 100 };

static thneed_status open_file(struct extraction *extraction, const char *name, const char *suffix,
                               const char *content, struct pending_file *file)
{
    struct arena *arena = extraction->arena;
    char *plain = arena_format(arena, "%.*s", MAX_NAME_LENGTH, name);
    for (char *at = plain; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '-')
            *at = '_';
    const char *path = arena_format(arena, "%s/%s%s", extraction->folder, plain, suffix);
    *APPEND(arena, extraction->files) = (struct extracted_file){path, .content = content};
    struct stat facts;
    if (mkdir(extraction->folder, 0777) != 0 && errno != EEXIST)
        return FAIL(THNEED_ERROR_IO, "cannot make the folder %s: %s", extraction->folder, strerror(errno));
    /* The model chose this name, so a link of that name must not lead it out of the folder. */
    if (lstat(path, &facts) == 0 && !S_ISREG(facts.st_mode))
        return FAIL(THNEED_ERROR_IO, "%s is in the way, and is no plain file", path);
    return pending_file_open(path, file);
}

static thneed_status close_file(struct extraction *extraction, struct pending_file *file,
                                thneed_status status)
{
    if (status == THNEED_OK) {
        LAST(extraction->files).size = (size_t)ftello(file->stream);
        status = pending_file_commit(file);
    }
    pending_file_close(file);
    return status;
}

static thneed_status write_parts(struct extraction *extraction, const char *name, const char *suffix,
                                 struct bytes header, struct bytes bytes, const char *content)
{
    struct pending_file file = {0};
    thneed_status status = open_file(extraction, name, suffix, content, &file);
    if (status == THNEED_OK)
        status = pending_file_write(&file, header.data, header.size);
    if (status == THNEED_OK)
        status = pending_file_write(&file, bytes.data, bytes.size);
    return close_file(extraction, &file, status);
}

thneed_status extract_bytes(struct extraction *extraction, const char *name, const char *suffix,
                            struct bytes bytes, const char *content)
{
    return write_parts(extraction, name, suffix, (struct bytes){0}, bytes, content);
}

thneed_status extract_array(struct extraction *extraction, const char *name, struct bytes bytes,
                            thneed_type type, struct npy_shape shape, const char *content)
{
    if (shape.rank == 0)
        shape = (struct npy_shape){1, {bytes.size / thneed_type_size(type)}};
    content = arena_format(extraction->arena, "%s: %s %s", content, type ? thneed_type_name(type) : "bytes",
                           npy_format_shape(&shape).text);
    if (!extraction->as_arrays)
        return extract_bytes(extraction, name, ".bin", bytes, content);
    struct npy_header_bytes header = npy_format_header(type, &shape);
    return write_parts(extraction, name, ".npy", (struct bytes){header.data, header.size}, bytes, content);
}

thneed_status extract_model(struct extraction *extraction, const char *name, const thneed_model *model,
                            const char *content)
{
    struct pending_file file = {0};
    thneed_status status = open_file(extraction, name, ".thneed", content, &file);
    return close_file(extraction, &file, status == THNEED_OK ? model_write(model, &file) : status);
}
