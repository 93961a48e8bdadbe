#include "tools/frames/frames.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static bool has_suffix(const char *path, const char *suffix)
{
    return strlen(path) >= strlen(suffix) && strcasecmp(path + strlen(path) - strlen(suffix), suffix) == 0;
}

static thneed_status open_standard_output(struct pending_file *file)
{
    if (isatty(STDOUT_FILENO))
        return FAIL(THNEED_ERROR_USAGE, "standard output is a terminal, expected a pipe or a file for -o -");
    *file = (struct pending_file){.path = strdup("standard output"), .descriptor = -1};
    /* What kernels and drivers print must not land among the frames. */
    int descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    file->stream = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    if (!file->path || !file->stream)
        return FAIL(THNEED_ERROR_IO, "cannot write standard output: %s", strerror(errno));
    dup2(STDERR_FILENO, STDOUT_FILENO);
    return THNEED_OK;
}

static thneed_status open_sink(struct frame_sink *sink)
{
    const struct port_file *file = sink->file;
    sink->is_array = has_suffix(file->path, ".npy");
    if (has_suffix(file->path, ".npz"))
        return FAIL(THNEED_ERROR_USAGE, "%s would be a .npz archive, expected a .npy file for each output",
                    file->path);
    if (sink->is_array && file->ports.count != 1)
        return FAIL(THNEED_ERROR_USAGE,
                    "%s would be one array for %zu outputs, expected an array for each, as in -o %s=FILE",
                    file->path, file->ports.count, file->ports.count ? file->ports.items[0]->name : "NAME");
    return is_standard_stream(file->path) ? open_standard_output(&sink->pending)
                                          : pending_file_open(file->path, &sink->pending);
}

/* The pipe or device itself, or the folder that the file will be in. */
static bool find_place(struct arena *arena, const struct pending_file *file, struct stat *facts)
{
    return (file->temporary_path ? stat(dirname(arena_format(arena, "%s", file->path)), facts)
                                 : fstat(fileno(file->stream), facts)) == 0;
}

static const char *last_name(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static bool collide(struct arena *arena, const struct pending_file *one, const struct pending_file *other)
{
    struct stat first, second;
    return find_place(arena, one, &first) && find_place(arena, other, &second) &&
           same_file(&first, &second) && !S_ISCHR(first.st_mode) &&
           (!S_ISDIR(first.st_mode) || strcmp(last_name(one->path), last_name(other->path)) == 0);
}

thneed_status output_files_open(struct arena *arena, port_file_list files, struct output_files *outputs)
{
    EACH (file, files) {
        struct frame_sink *sink = APPEND(arena, outputs->sinks);
        sink->file = file;
        TRY(open_sink(sink));
        for (const struct frame_sink *earlier = outputs->sinks.items; earlier < sink; earlier++)
            if (collide(arena, &earlier->pending, &sink->pending))
                return FAIL(THNEED_ERROR_USAGE, "%s is written twice, expected another path for each -o",
                            file->path);
    }
    return THNEED_OK;
}

static thneed_status write_header(struct frame_sink *sink, size_t frame_count)
{
    const thneed_port *port = sink->file->ports.items[0];
    struct npy_shape shape = array_shape_of_frames(port, frame_count);
    struct npy_header_bytes header = npy_format_header(port->type, &shape);
    return pending_file_write(&sink->pending, header.data, header.size);
}

thneed_status output_files_start(struct output_files *outputs, size_t frame_count)
{
    EACH (sink, outputs->sinks) {
        if (sink->is_array && sink->file->lengths && !sink->pending.temporary_path)
            return FAIL(THNEED_ERROR_USAGE,
                        "%s is a pipe, expected a file for an array of frames that differ", sink->file->path);
        if (sink->is_array && frame_count == NONE && !sink->pending.temporary_path)
            return FAIL(THNEED_ERROR_USAGE,
                        "%s is a pipe, and an array starts with its length, expected --frames N",
                        sink->file->path);
        if (sink->is_array)
            TRY(write_header(sink, frame_count));
    }
    return THNEED_OK;
}

thneed_status output_files_write(struct output_files *outputs)
{
    EACH (sink, outputs->sinks) {
        const struct port_file *file = sink->file;
        if (port_file_is_absent(file))
            continue;
        const uint8_t *data = file->frame;
        ENUMERATE (index, port, file->ports) {
            TRY(pending_file_write(&sink->pending, data,
                                   sink->is_array ? (*port)->size : port_file_length(file, index)));
            data += (*port)->size;
        }
        sink->frame_count++;
        /* Whoever reads a pipe is waiting for this frame. */
        if (!sink->pending.temporary_path)
            TRY(pending_file_flush(&sink->pending));
    }
    return THNEED_OK;
}

thneed_status output_files_commit(struct output_files *outputs)
{
    /* A full disk has to show before the first file takes its name. */
    EACH (sink, outputs->sinks) {
        TRY(pending_file_flush(&sink->pending));
        if (!sink->is_array || !sink->pending.temporary_path)
            continue;
        if (fseeko(sink->pending.stream, 0, SEEK_SET) != 0)
            return FAIL(THNEED_ERROR_IO, "cannot write %s: %s", sink->file->path, strerror(errno));
        TRY(write_header(sink, sink->frame_count));
        TRY(pending_file_flush(&sink->pending));
    }
    EACH (sink, outputs->sinks)
        TRY(pending_file_commit(&sink->pending));
    return THNEED_OK;
}

void output_files_close(struct output_files *outputs)
{
    EACH (sink, outputs->sinks)
        pending_file_close(&sink->pending);
}
