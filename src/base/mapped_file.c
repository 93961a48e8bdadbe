#include "base/descriptor.h"
#include "base/file.h"
#include "base/memory_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static thneed_status fail_with_errno(const char *action)
{
    return FAIL(errno == ENOMEM ? THNEED_ERROR_MEMORY : THNEED_ERROR_IO, "%s%s", action, strerror(errno));
}

/* Both ways to map a file take its descriptor if they succeed. */
typedef thneed_status mapper(int descriptor, size_t size, struct mapped_file *file);

static thneed_status map_in_place(int descriptor, size_t size, struct mapped_file *file)
{
    void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (data == MAP_FAILED)
        return fail_with_errno("cannot map it: ");
    *file = (struct mapped_file){{data, size}, .descriptor = descriptor};
    return THNEED_OK;
}

/* In a file without a name, whose pages sessions can map again. Even that counts against ulimit -f. */
static thneed_status map_room_for_copy(int original, size_t size, struct mapped_file *copy)
{
    struct rlimit limit;
    bool has_file = getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur;
    int descriptor = has_file ? above_standard_streams(memfd_create("thneed model", MFD_CLOEXEC)) : -1;
    void *data = MAP_FAILED;
    if (!has_file || (descriptor >= 0 && ftruncate(descriptor, (off_t)size) == 0))
        data = mmap(NULL, size, PROT_READ | PROT_WRITE, has_file ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS,
                    descriptor, 0);
    if (data != MAP_FAILED) {
        *copy = (struct mapped_file){{data, size}, descriptor, original, .missing = original < 0 ? 0 : size};
        return THNEED_OK;
    }
    thneed_status status = fail_with_errno("cannot copy it: ");
    if (descriptor >= 0)
        close(descriptor);
    return status;
}

static thneed_status map_path(const char *path, mapper *map, struct mapped_file *file)
{
    *file = (struct mapped_file){0};
    int descriptor = above_standard_streams(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    thneed_status status = THNEED_OK;
    struct stat facts;
    if (descriptor < 0 || fstat(descriptor, &facts) != 0)
        status = fail_with_errno("");
    else if (!S_ISREG(facts.st_mode))
        status = FAIL(THNEED_ERROR_IO, "it is a %s, expected a file",
                      S_ISDIR(facts.st_mode) ? "folder" : "pipe or device");
    else if (facts.st_size > 0)
        status = map(descriptor, (size_t)facts.st_size, file);
    if (descriptor >= 0 && !file->bytes.data)
        close(descriptor);
    return status;
}

thneed_status file_map(const char *path, struct mapped_file *file)
{
    return map_path(path, map_in_place, file);
}

thneed_status file_copy_begin(const char *path, struct mapped_file *copy)
{
    return map_path(path, map_room_for_copy, copy);
}

thneed_status file_copy_up_to(struct mapped_file *copy, size_t end)
{
    end = min_size(end, copy->bytes.size);
    if (end > copy->bytes.size - copy->missing &&
        end / (size_t)sysconf(_SC_PAGESIZE) > (size_t)sysconf(_SC_PHYS_PAGES))
        return FAIL(THNEED_ERROR_MEMORY, "it is larger than this machine's memory");
    for (size_t done; (done = copy->bytes.size - copy->missing) < end;) {
        ssize_t got = copy->descriptor < 0 || done < copy->apart.end
                          ? read(copy->original, (void *)(copy->bytes.data + done), end - done)
                          : sendfile(copy->descriptor, copy->original, NULL, end - done);
        if (got == 0)
            return FAIL(THNEED_ERROR_IO, "it was cut short while it was being read");
        if (got < 0 && errno != EINTR)
            return fail_with_errno("cannot copy it: ");
        copy->missing -= got > 0 ? (size_t)got : 0;
        if (!copy->missing)
            close(copy->original);
    }
    return THNEED_OK;
}

thneed_status file_copy_apart(struct mapped_file *copy, struct span span)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    struct span pages = {round_up(span.start, page), span.end / page * page};
    if (copy->missing && pages.start < pages.end && copy->bytes.size - copy->missing <= pages.start) {
        TRY(file_copy_up_to(copy, pages.start));
        void *start = (void *)(copy->bytes.data + pages.start);
        if (mmap(start, span_size(pages), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
                 0) == MAP_FAILED)
            return fail_with_errno("cannot copy it: ");
        madvise(start, span_size(pages), MADV_HUGEPAGE);
        copy->apart = copy->apart.end ? span_hull(copy->apart, pages) : pages;
        TRY(file_copy_up_to(copy, pages.end));
        lseek(copy->descriptor, (off_t)pages.end, SEEK_SET);
    }
    return file_copy_up_to(copy, span.end);
}

thneed_status file_copy_bytes(struct bytes bytes, struct mapped_file *copy)
{
    *copy = (struct mapped_file){0};
    if (bytes.size) {
        TRY(map_room_for_copy(-1, bytes.size, copy));
        memcpy((void *)copy->bytes.data, bytes.data, bytes.size);
    }
    return THNEED_OK;
}

void file_unmap(struct mapped_file *file)
{
    if (file->bytes.data)
        munmap((void *)file->bytes.data, file->bytes.size);
    if (file->bytes.data && file->descriptor >= 0)
        close(file->descriptor);
    if (file->missing)
        close(file->original);
    *file = (struct mapped_file){0};
}
