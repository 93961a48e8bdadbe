/* Reads a port file frame by frame: raw bytes, or a .npy array. */
#pragma once

#include "serialize/arrays/npy.h"
#include "tools/frames/port_files.h"

#include <sys/stat.h>

/* Reads in the place of a source's stream, for what only the toolbox takes: folders and HDF5 files. */
struct frame_container {
    thneed_status (*read)(struct frame_container *container, size_t frame); /* one below the frame count */
    void (*destroy)(struct frame_container *container);
};

struct frame_source {
    const struct port_file *file;
    const char *name; /* for messages */
    FILE *stream;
    struct stat facts;
    size_t frame_count; /* NONE for raw frames in a pipe */
    struct npy_lookahead lookahead;
    struct npy_reader array; /* has a stream if the file is an array */
    struct frame_container *container;
    bool is_started;
};

/* Reads nothing yet: a pipe's writer may first be waiting for the other pipes to open. */
THNEED_CHECKED thneed_status frame_source_open(const struct port_file *file, struct frame_source *source);
/* Finds out what the file holds, and checks that against its ports. */
THNEED_CHECKED thneed_status frame_source_start(struct frame_source *source);
/* Opens it, and starts it if it is a regular file. */
THNEED_CHECKED thneed_status frame_source_prepare(const struct port_file *file, struct frame_source *source);
/* Frames come in order, into the port file's frame. */
THNEED_CHECKED thneed_status frame_source_read(struct frame_source *source, size_t frame, bool *ended);
void frame_source_close(struct frame_source *source);
