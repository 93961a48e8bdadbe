#include "base/cancellation.h"
#include "base/descriptor.h"
#include "serialize/journal/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

static bool owns_descriptor(const struct journal_writer *writer)
{
    struct stat facts;
    errno = EBADF; /* unless there is another reason */
    return stat_descriptor(writer->descriptor, &facts) && facts.st_dev == writer->device &&
           facts.st_ino == writer->inode;
}

uint64_t journal_room(int descriptor, uint64_t size, uint64_t limit)
{
    UNCANCELLABLE;
    struct statvfs disk;
    bool is_known = fstatvfs(descriptor, &disk) == 0 && disk.f_blocks > 0;
    uint64_t half = is_known ? (size + (uint64_t)disk.f_bavail * disk.f_frsize) / 2 : limit;
    return half < limit ? half : limit;
}

bool journal_is_half_full(const struct journal_writer *writer)
{
    return writer->size > journal_room(writer->descriptor, writer->size, writer->limit) / 2;
}

static void write_through(struct journal_writer *writer, const uint8_t *data, size_t size)
{
    if (writer->error > 0 || size == 0)
        return;
    UNCANCELLABLE;
    struct rlimit limit;
    if (!owns_descriptor(writer))
        writer->error = errno;
    /* Writing past this limit would kill the app with SIGXFSZ. */
    else if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && writer->size + size > limit.rlim_cur)
        writer->error = EFBIG;
    while (size > 0 && writer->error <= 0) {
        ssize_t written = write(writer->descriptor, data, size);
        if (written < 0) {
            writer->error = errno == EINTR ? writer->error : errno;
            continue;
        }
        data += written;
        size -= (size_t)written;
        writer->size += (size_t)written;
    }
}

void journal_flush(struct journal_writer *writer)
{
    write_through(writer, writer->buffer, writer->buffered);
    writer->buffered = 0;
}

static void put(struct journal_writer *writer, const void *data, size_t size)
{
    if (writer->buffered + size > sizeof writer->buffer)
        journal_flush(writer);
    if (size > sizeof writer->buffer) {
        write_through(writer, data, size);
    } else if (size) {
        memcpy(writer->buffer + writer->buffered, data, size);
        writer->buffered += size;
    }
}

void journal_create(struct journal_writer *writer, const char *path, uint64_t limit)
{
    struct stat facts;
    writer->limit = limit;
    unlink(path);
    writer->descriptor = above_standard_streams(open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (writer->descriptor < 0 || fstat(writer->descriptor, &facts) != 0) {
        writer->error = errno;
        if (writer->descriptor >= 0)
            close(writer->descriptor);
        writer->descriptor = -1;
        return;
    }
    writer->device = facts.st_dev;
    writer->inode = facts.st_ino;
    write_through(writer, (const uint8_t *)JOURNAL_MAGIC, JOURNAL_MAGIC_SIZE);
}

static void put_record(struct journal_writer *writer, enum record_type type, struct bytes payload,
                       struct digest digest)
{
    static const uint8_t padding[JOURNAL_ALIGNMENT];
    struct record_header header = {type, payload.size, digest.low ^ type};
    if (!writer->error && type != RECORD_END &&
        writer->size + writer->buffered + payload.size > writer->limit)
        writer->error = JOURNAL_FULL;
    /* Others may be filling the disk too, so it is asked again for each buffer's worth. */
    uint64_t before = writer->size + writer->buffered,
             after = before + sizeof header + round_up(payload.size, JOURNAL_ALIGNMENT);
    if (!writer->error && type != RECORD_END &&
        before / sizeof writer->buffer != after / sizeof writer->buffer &&
        after > journal_room(writer->descriptor, writer->size, UINT64_MAX))
        writer->error = JOURNAL_CROWDS_DISK;
    if (writer->error > 0 || (writer->error && type != RECORD_END))
        return;
    put(writer, &header, sizeof header);
    put(writer, payload.data, payload.size);
    put(writer, padding, round_up(payload.size, JOURNAL_ALIGNMENT) - payload.size);
}

void journal_append(struct journal_writer *writer, enum record_type type, const void *payload, size_t size)
{
    struct bytes bytes = {payload, size};
    put_record(writer, type, bytes, digest_of(bytes));
}

uint64_t journal_add_blob(struct journal_writer *writer, struct bytes bytes)
{
    struct digest digest = digest_of(bytes);
    size_t index = table_get(&writer->blob_by_digest, digest.low);
    if (index != NONE && writer->blobs.items[index].high == digest.high)
        return index + 1;
    struct digest *entry = APPEND(&writer->arena, writer->blobs);
    if (!entry || !table_set(&writer->blob_by_digest, &writer->arena, digest.low, writer->blobs.count - 1)) {
        writer->error = ENOMEM;
        return 0;
    }
    *entry = digest;
    put_record(writer, RECORD_BLOB, bytes, digest);
    return writer->blobs.count;
}

void journal_close(struct journal_writer *writer, enum ending ending)
{
    journal_append(writer, RECORD_END, &(struct record_end){ending}, sizeof(struct record_end));
    journal_flush(writer);
    if (owns_descriptor(writer))
        close(writer->descriptor);
    writer->descriptor = -1;
}
