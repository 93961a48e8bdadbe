/* Raw frames, back to back in a file or a FIFO. A failure prints one line and ends the program. */
#ifndef MODEL_RUNNER_FRAMES_H
#define MODEL_RUNNER_FRAMES_H

#include <stdbool.h>
#include <stdio.h>

struct frame_file {
    const char *path;
    FILE *stream;
};

struct frame_file frame_file_open(const char *path, const char *mode);
void frame_file_close(const struct frame_file *file);

/* Returns false after the last frame. */
bool frame_file_read(const struct frame_file *file, void *frame, size_t size);

/* Flushes, so that a reader gets each frame as soon as it is ready. */
void frame_file_write(const struct frame_file *file, const void *frame, size_t size);

#endif
