/* Frames in files, as replay takes and gives them. */
#pragma once

#include "base/file.h"
#include "serialize/arrays/npy.h"

#include <sys/stat.h>

/* Which of a model's ports each file on the command line holds. The arena must not give NULL. */
struct port_file {
    const char *path; /* "-" for the standard stream, NULL for ports that were given no file */
    LIST(const thneed_port *) ports;
    size_t frame_size;
    uint8_t *frame;   /* the ports' bytes, back to back */
    bool looks_named; /* its path could be NAME=FILE with a misspelt name */
    bool is_prompt;   /* a closed loop goes on where it ends */
    /* Unless it is NULL, frames differ, and this has each port's bytes in the present one: NONE if it is
     * absent. */
    size_t *lengths;
};

typedef LIST(struct port_file) port_file_list;

enum direction { INPUTS, OUTPUTS };

/* Each word is NAME=FILE, or the one packed file, which holds the required ports that no word names. If there
 * are such ports and no such word, the list ends with a file without a path. */
THNEED_CHECKED thneed_status port_files_assign(struct arena *arena, const thneed_model *model,
                                               enum direction direction, bool close_loops, word_list words,
                                               port_file_list *files);
/* The same, where the packed file leaves out the ports that have a flag set. */
THNEED_CHECKED thneed_status port_files_assign_without(struct arena *arena, const thneed_model *model,
                                                       enum direction direction, bool close_loops,
                                                       const bool *is_left_out, word_list words,
                                                       port_file_list *files);
static inline size_t port_file_length(const struct port_file *file, size_t index)
{
    return !file->lengths                 ? file->ports.items[index]->size
           : file->lengths[index] == NONE ? 0
                                          : file->lengths[index];
}

static inline bool port_file_is_absent(const struct port_file *file)
{
    size_t absent = 0;
    while (file->lengths && absent < file->ports.count && file->lengths[absent] == NONE)
        absent++;
    return absent > 0 && absent == file->ports.count;
}

/* The port's place in its file's frame. NULL if it has no file. */
uint8_t *port_files_locate(port_file_list files, const thneed_port *wanted);
THNEED_CHECKED thneed_status port_files_attach(port_file_list files, enum direction direction,
                                               thneed_session *session);

/* "input0, input1" */
const char *port_file_names(struct arena *arena, const struct port_file *file);
bool is_standard_stream(const char *path);
/* The length of PATH in PATH:/INNER, if that file exists; else the whole length. */
size_t measure_path(const char *word);

/* How an array's axes stand for a port's frames. */

/* Fails unless the array is a whole number of the port's frames, in a shape that leaves no doubt of it. */
THNEED_CHECKED thneed_status array_count_frames(const struct npy_header *array, const thneed_port *port,
                                                size_t *frame_count);
/* A frame axis, and then the port's shape, or one axis where that is unknown. */
struct npy_shape array_shape_of_frames(const thneed_port *port, size_t frame_count);

/* Reads a port file frame by frame: raw bytes, or a .npy array. */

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
    bool is_started, has_ended;
    size_t frames_read, bytes_read;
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

/* All the input files of a run, kept in step. */
struct input_files {
    LIST(struct frame_source) sources;
    size_t frame_limit; /* from --frames, or NONE */
    size_t frame_count; /* NONE while it is unknown */
};

typedef thneed_status source_preparer(const struct port_file *file, struct frame_source *source);
/* With frame_source_prepare or its like, which checks the regular files at once. */
THNEED_CHECKED thneed_status input_files_open(source_preparer *prepare, struct arena *arena,
                                              port_file_list files, size_t frame_limit,
                                              struct input_files *inputs);
/* Waits for the first bytes in each pipe, and settles frame_count if any file tells it. */
THNEED_CHECKED thneed_status input_files_start(struct input_files *inputs);
THNEED_CHECKED thneed_status input_files_read(struct input_files *inputs, size_t frame, bool *ended);
/* Whether writing to that path would replace one of them, or the model's file. */
bool input_files_would_be_lost(const struct input_files *inputs, const char *model_path, const char *path);
void input_files_close(struct input_files *inputs);

/* All the output files of a run: raw frames or .npy arrays, which appear only if the run succeeds. */
struct frame_sink {
    const struct port_file *file;
    struct pending_file pending;
    bool is_array;
    size_t frame_count;
};

struct output_files {
    LIST(struct frame_sink) sinks;
};

/* Every file has a path. */
THNEED_CHECKED thneed_status output_files_open(struct arena *arena, port_file_list files,
                                               struct output_files *outputs);
/* frame_count may be NONE. */
THNEED_CHECKED thneed_status output_files_start(struct output_files *outputs, size_t frame_count);
THNEED_CHECKED thneed_status output_files_write(struct output_files *outputs);
THNEED_CHECKED thneed_status output_files_commit(struct output_files *outputs);
void output_files_close(struct output_files *outputs);
