/* Reading a file through a mapping, and replacing one without a moment in which it is partial. */
#pragma once

#include "base/arena.h"

#include <stdio.h>

struct mapped_file {
    struct bytes bytes;
    int descriptor; /* open while bytes.data is set */
};

/* An empty file gives empty bytes. */
THNEED_CHECKED thneed_status file_map(const char *path, struct mapped_file *file);
/* A copy, in a file without a name. */
THNEED_CHECKED thneed_status file_map_copy(struct bytes bytes, struct mapped_file *file);
void file_unmap(struct mapped_file *file);
/* What a child process has left in a file, followed by a NUL. Closes it. The arena must not give NULL. */
struct bytes file_take_contents(struct arena *arena, int descriptor);

struct pending_file {
    FILE *stream;
    char *path;
    char *temporary_path; /* NULL for a pipe or a device, which is written in place */
};

THNEED_CHECKED thneed_status pending_file_open(const char *path, struct pending_file *file);
/* For a file that will be read back before it is committed. */
THNEED_CHECKED thneed_status pending_file_open_regular(const char *path, struct pending_file *file);
THNEED_CHECKED thneed_status pending_file_write(struct pending_file *file, const void *data, size_t size);
THNEED_CHECKED thneed_status pending_file_flush(struct pending_file *file);
/* Renames the file into place. Call pending_file_close afterwards all the same. */
THNEED_CHECKED thneed_status pending_file_commit(struct pending_file *file);
/* Removes the file unless it was committed. */
void pending_file_close(struct pending_file *file);
