#include "frames.h"

#include <err.h>
#include <stdlib.h>

struct frame_file frame_file_open(const char *path, const char *mode)
{
    FILE *stream = fopen(path, mode);
    if (!stream)
        err(EXIT_FAILURE, "opening %s", path);
    return (struct frame_file){path, stream};
}

void frame_file_close(const struct frame_file *file)
{
    if (fclose(file->stream) != 0)
        err(EXIT_FAILURE, "closing %s", file->path);
}

bool frame_file_read(const struct frame_file *file, void *frame, size_t size)
{
    size_t received = fread(frame, 1, size, file->stream);
    if (ferror(file->stream))
        err(EXIT_FAILURE, "reading %s", file->path);
    if (received != 0 && received != size)
        errx(EXIT_FAILURE, "%s ends in %zu of a frame's %zu bytes", file->path, received, size);
    return received == size;
}

void frame_file_write(const struct frame_file *file, const void *frame, size_t size)
{
    if (fwrite(frame, 1, size, file->stream) != size || fflush(file->stream) != 0)
        err(EXIT_FAILURE, "writing %s", file->path);
}
