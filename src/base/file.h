/* Reading a file through a mapping, and replacing one without a moment in which it is partial. */
#pragma once

#include "base/arena.h"

#include <sys/stat.h>

struct mapped_file {
    struct bytes bytes;
    int descriptor; /* open while bytes.data is set, or -1 for a copy that has no file */
    /* Of a copy that is being made */
    int original;
    size_t missing;    /* bytes at its end */
    struct span apart; /* bytes that its file may lack */
};

static inline bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* An empty file gives empty bytes. */
THNEED_CHECKED thneed_status file_map(const char *path, struct mapped_file *file);
/* A copy in memory, which nothing done to the file changes. Its bytes come as they are asked for, so that a
 * huge file of another kind costs nothing. */
THNEED_CHECKED thneed_status file_copy_begin(const char *path, struct mapped_file *copy);
/* Makes sure of the bytes up to there. Does nothing to other files. */
THNEED_CHECKED thneed_status file_copy_up_to(struct mapped_file *copy, size_t end);
/* Likewise, into memory of this process alone, where huge pages make that several times as fast. */
THNEED_CHECKED thneed_status file_copy_apart(struct mapped_file *copy, struct span span);
THNEED_CHECKED thneed_status file_copy_bytes(struct bytes bytes, struct mapped_file *copy);
void file_unmap(struct mapped_file *file);
/* What a child process has left in a file, followed by a NUL; after a failure, the start of it. Closes the
 * file. The arena must not give NULL. */
THNEED_CHECKED thneed_status file_take_contents(struct arena *arena, int descriptor, struct bytes *contents);

struct pending_file {
    FILE *stream;
    char *path;
    char *temporary_path; /* for this process and its forks. NULL for a pipe or a device, which is written in
                             place */
    int descriptor;       /* or -1 */
    bool has_name, is_durable;
};

THNEED_CHECKED thneed_status pending_file_open(const char *path, struct pending_file *file);
/* For a model: it can be read back before it is committed, and is on the disk before it takes its name. */
THNEED_CHECKED thneed_status pending_file_open_regular(const char *path, struct pending_file *file);
THNEED_CHECKED thneed_status pending_file_write(struct pending_file *file, const void *data, size_t size);
THNEED_CHECKED thneed_status pending_file_flush(struct pending_file *file);
/* Renames the file into place. Call pending_file_close afterwards all the same. */
THNEED_CHECKED thneed_status pending_file_commit(struct pending_file *file);
/* Removes the file unless it was committed. */
void pending_file_close(struct pending_file *file);

/* Removes a file unless some process holds a lock on it. */
void file_remove_if_abandoned(const char *path);
