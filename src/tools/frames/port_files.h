/* Which of a model's ports each file on the command line holds. The arena must have an `exhausted` handler.
 */
#pragma once

#include "base/arena.h"

struct port_file {
    const char *path; /* "-" for the standard stream, NULL for ports that were given no file */
    LIST(const thneed_port *) ports;
    size_t frame_size;
    uint8_t *frame;   /* the ports' bytes, back to back */
    bool looks_named; /* its path could be NAME=FILE with a misspelt name */
};

typedef LIST(struct port_file) port_file_list;

enum direction { INPUTS, OUTPUTS };

/* Each word is NAME=FILE, or the one packed file, which holds the required ports that no word names. If there
 * are such ports and no such word, the list ends with a file without a path. */
THNEED_CHECKED thneed_status port_files_assign(struct arena *arena, const thneed_model *model,
                                               enum direction direction, bool close_loops, word_list words,
                                               port_file_list *files);
/* The port's place in its file's frame. NULL if it has no file. */
uint8_t *port_files_locate(port_file_list files, const thneed_port *wanted);
THNEED_CHECKED thneed_status port_files_attach(port_file_list files, enum direction direction,
                                               thneed_session *session);

/* "input0, input1" */
const char *port_file_names(struct arena *arena, const struct port_file *file);
bool is_standard_stream(const char *path);
