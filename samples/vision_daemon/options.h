/* The command line. */
#ifndef VISION_DAEMON_OPTIONS_H
#define VISION_DAEMON_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>

struct picture_size {
    size_t width, height, channels;
};

struct pixel_format {
    const char *name;        /* ffmpeg's */
    const char *definitions; /* for the kernel */
    size_t pixel_size;
    size_t rows_per_chroma_row; /* 0 unless pairs of pixels share two bytes of chroma */
};

struct options {
    const char *model_path, *device;
    struct picture_size frame;
    const struct pixel_format *format;
    struct picture_size input; /* zeros leave it to the model */
    bool interleaved, bgr;
    bool normalizes; /* mean or deviation was given */
    float mean[3], deviation[3];
    size_t top_count;
};

/* Exits after --help and wrong usage. */
struct options options_parse(int count, char **words);
size_t options_frame_bytes(const struct options *options);

#endif
