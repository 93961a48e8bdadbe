#include "base/file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static thneed_status fail_to_write(const char *path)
{
    return FAIL(THNEED_ERROR_IO, "cannot write %s: %s", path, strerror(errno));
}

thneed_status pending_file_open(const char *path, struct pending_file *file)
{
    *file = (struct pending_file){0};
    struct stat facts;
    bool exists = stat(path, &facts) == 0;
    bool in_place = exists && !S_ISREG(facts.st_mode);
    /* Renaming onto a symbolic link would replace the link, not its file. */
    file->path = exists && !in_place ? realpath(path, NULL) : strdup(path);
    if (!file->path)
        return fail_to_write(path);
    if (!in_place && asprintf(&file->temporary_path, "%s.%d.partial", file->path, getpid()) < 0) {
        file->temporary_path = NULL;
        return FAIL_MEMORY();
    }
    file->stream = fopen(in_place ? path : file->temporary_path, "wbe");
    return file->stream ? THNEED_OK : fail_to_write(path);
}

thneed_status pending_file_open_regular(const char *path, struct pending_file *file)
{
    struct stat facts;
    if (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode))
        return FAIL(THNEED_ERROR_USAGE, "%s is not a regular file, expected a path for the model", path);
    return pending_file_open(path, file);
}

thneed_status pending_file_write(struct pending_file *file, const void *data, size_t size)
{
    return size == 0 || fwrite(data, 1, size, file->stream) == size ? THNEED_OK : fail_to_write(file->path);
}

thneed_status pending_file_flush(struct pending_file *file)
{
    return fflush(file->stream) == 0 ? THNEED_OK : fail_to_write(file->path);
}

thneed_status pending_file_commit(struct pending_file *file)
{
    int result = fclose(file->stream);
    file->stream = NULL;
    if (result != 0 || (file->temporary_path && rename(file->temporary_path, file->path) != 0))
        return fail_to_write(file->path);
    free(file->temporary_path);
    file->temporary_path = NULL;
    return THNEED_OK;
}

void pending_file_close(struct pending_file *file)
{
    if (file->stream)
        fclose(file->stream);
    if (file->temporary_path)
        unlink(file->temporary_path);
    free(file->temporary_path);
    free(file->path);
    *file = (struct pending_file){0};
}
