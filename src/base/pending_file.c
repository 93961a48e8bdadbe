/* A file in the making has no name where the file system allows that, so a killed writer leaves nothing.
 * Else, and for the moment before the rename, it is called TARGET.N.partial. Its writer holds a lock on it,
 * so the next one knows an abandoned file and removes it. */
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_WRITERS = 1000 };

static thneed_status fail_to_write(const char *path)
{
    return FAIL(errno == ENOMEM ? THNEED_ERROR_MEMORY : THNEED_ERROR_IO, "cannot write %s: %s", path,
                strerror(errno));
}

static bool is_called(int descriptor, const char *name)
{
    struct stat opened, named;
    return fstat(descriptor, &opened) == 0 && lstat(name, &named) == 0 && same_file(&opened, &named);
}

void file_remove_if_abandoned(const char *path)
{
    int descriptor = open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0)
        return;
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 && is_called(descriptor, path))
        unlink(path);
    close(descriptor);
}

/* Another writer may have taken it for abandoned before it was locked. */
static int create_locked(const char *name)
{
    int descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0 || flock(descriptor, LOCK_EX) != 0 || is_called(descriptor, name))
        return descriptor;
    close(descriptor);
    errno = EEXIST;
    return -1;
}

/* Names the file that has none, or else creates one. */
static thneed_status take_name(struct pending_file *file)
{
    for (unsigned number = 0; number < MAX_WRITERS; number++) {
        char *name;
        if (asprintf(&name, "%s.%u.partial", file->path, number) < 0)
            return FAIL_MEMORY();
        file_remove_if_abandoned(name);
        int result = file->temporary_path
                         ? linkat(AT_FDCWD, file->temporary_path, AT_FDCWD, name, AT_SYMLINK_FOLLOW)
                         : (file->descriptor = create_locked(name));
        int error = errno;
        free(result < 0 ? name : file->temporary_path);
        if (result >= 0) {
            file->temporary_path = name;
            file->has_name = true;
            return THNEED_OK;
        }
        if ((errno = error) != EEXIST)
            break;
    }
    return fail_to_write(file->path);
}

static thneed_status create_temporary(struct pending_file *file)
{
    char *folder = strdup(file->path);
    if (!folder)
        return FAIL_MEMORY();
    file->descriptor = access("/proc/self/fd", X_OK) == 0
                           ? open(dirname(folder), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666)
                           : -1;
    free(folder);
    if (file->descriptor < 0)
        return take_name(file);
    flock(file->descriptor, LOCK_EX);
    if (asprintf(&file->temporary_path, "/proc/self/fd/%d", file->descriptor) >= 0)
        return THNEED_OK;
    file->temporary_path = NULL;
    return FAIL_MEMORY();
}

thneed_status pending_file_open(const char *path, struct pending_file *file)
{
    *file = (struct pending_file){.descriptor = -1};
    struct stat facts;
    bool exists = stat(path, &facts) == 0;
    bool in_place = exists && !S_ISREG(facts.st_mode);
    /* Renaming onto a symbolic link would replace the link, not its file. */
    file->path = exists && !in_place ? realpath(path, NULL) : strdup(path);
    if (!file->path || (!exists && errno == ENAMETOOLONG) || !*path)
        return fail_to_write(path);
    if (in_place)
        file->descriptor = open(path, O_WRONLY | O_CLOEXEC);
    else
        TRY(create_temporary(file));
    /* A model that was private stays so. Its writer has to read it back. */
    if (exists && !in_place)
        fchmod(file->descriptor, (facts.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO)) | S_IRUSR | S_IWUSR);
    /* The stream has its own descriptor, so that the lock outlasts it. */
    int copy = file->descriptor < 0 ? -1 : fcntl(file->descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    file->stream = copy < 0 ? NULL : fdopen(copy, "wb");
    thneed_status status = file->stream ? THNEED_OK : fail_to_write(path);
    if (!file->stream && copy >= 0)
        close(copy);
    return status;
}

thneed_status pending_file_open_regular(const char *path, struct pending_file *file)
{
    struct stat facts;
    if (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode))
        return FAIL(THNEED_ERROR_USAGE, "%s is not a regular file, expected a path for the model", path);
    TRY(pending_file_open(path, file));
    file->is_durable = true;
    return THNEED_OK;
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
    if (result != 0 || (file->is_durable && fsync(file->descriptor) != 0 && errno != EINVAL))
        return fail_to_write(file->path);
    if (!file->temporary_path)
        return THNEED_OK;
    if (!file->has_name)
        TRY(take_name(file));
    if (rename(file->temporary_path, file->path) != 0)
        return fail_to_write(file->path);
    file->has_name = false;
    return THNEED_OK;
}

void pending_file_close(struct pending_file *file)
{
    if (file->stream)
        fclose(file->stream);
    if (file->has_name)
        unlink(file->temporary_path);
    if (file->path && file->descriptor >= 0)
        close(file->descriptor);
    free(file->temporary_path);
    free(file->path);
    *file = (struct pending_file){0};
}
