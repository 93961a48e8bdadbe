#include "base/descriptor.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static uint64_t hash_start(struct bytes bytes)
{
    enum { START_SIZE = 64 };
    return hash_bytes(0, (struct bytes){bytes.data, min_size(bytes.size, START_SIZE)});
}

static uint64_t hash_time(const struct stat *facts)
{
    return hash_number((uint64_t)facts->st_mtim.tv_sec, (uint64_t)facts->st_mtim.tv_nsec);
}

static thneed_status fail_with_errno(const char *action)
{
    return FAIL(errno == ENOMEM ? THNEED_ERROR_MEMORY : THNEED_ERROR_IO, "%s%s", action, strerror(errno));
}

/* Takes the descriptor, which may be a failure's. */
static thneed_status map_descriptor(int descriptor, struct mapped_file *file)
{
    *file = (struct mapped_file){0};
    thneed_status status = THNEED_OK;
    struct stat facts;
    if (descriptor < 0 || fstat(descriptor, &facts) != 0) {
        status = fail_with_errno("");
    } else if (!S_ISREG(facts.st_mode)) {
        status = FAIL(THNEED_ERROR_IO, "it is a %s, expected a file",
                      S_ISDIR(facts.st_mode) ? "folder" : "pipe or device");
    } else if (facts.st_size > 0) {
        void *data = mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        if (data != MAP_FAILED) {
            struct bytes bytes = {data, (size_t)facts.st_size};
            *file = (struct mapped_file){bytes, descriptor, false, hash_start(bytes), hash_time(&facts)};
            return THNEED_OK;
        }
        status = fail_with_errno("cannot map it: ");
    }
    if (descriptor >= 0)
        close(descriptor);
    return status;
}

thneed_status file_map(const char *path, struct mapped_file *file)
{
    return map_descriptor(above_standard_streams(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)), file);
}

thneed_status file_map_copy(struct bytes bytes, struct mapped_file *file)
{
    int descriptor = above_standard_streams(memfd_create("thneed model", MFD_CLOEXEC));
    for (size_t done = 0; descriptor >= 0 && done < bytes.size;) {
        ssize_t written = write(descriptor, bytes.data + done, bytes.size - done);
        if (written < 0 && errno != EINTR) {
            error_set("cannot copy it: %s", strerror(errno));
            close(descriptor);
            return THNEED_ERROR_MEMORY;
        }
        done += written > 0 ? (size_t)written : 0;
    }
    return map_descriptor(descriptor, file);
}

bool file_was_overwritten(const struct mapped_file *file)
{
    struct stat facts;
    return file->bytes.data && fstat(file->descriptor, &facts) == 0 &&
           ((size_t)facts.st_size != file->bytes.size || hash_start(file->bytes) != file->start ||
            (!file->has_checksum && hash_time(&facts) != file->modified));
}

void file_unmap(struct mapped_file *file)
{
    if (file->bytes.data) {
        munmap((void *)file->bytes.data, file->bytes.size);
        close(file->descriptor);
    }
    *file = (struct mapped_file){0};
}
