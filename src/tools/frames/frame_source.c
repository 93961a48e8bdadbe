#include "tools/frames/frames.h"

#include <errno.h>
#include <string.h>

static thneed_status fail_to_read(const struct frame_source *source)
{
    return FAIL(THNEED_ERROR_IO, "cannot read %s: %s", source->name, strerror(errno));
}

static thneed_status fail_size(const struct frame_source *source, size_t size)
{
    if (source->file->lengths)
        return FAIL(THNEED_ERROR_USAGE,
                    "%s has %zu bytes, expected whole frames, each with the inputs of its entry points",
                    source->name, size);
    return FAIL(THNEED_ERROR_USAGE, "%s has %zu bytes, expected one or more whole frames of %zu bytes",
                source->name, size, source->file->frame_size);
}

thneed_status frame_source_open(const struct port_file *file, struct frame_source *source)
{
    bool is_standard = is_standard_stream(file->path);
    *source = (struct frame_source){.file = file,
                                    .name = is_standard ? "standard input" : file->path,
                                    .stream = is_standard ? stdin : fopen(file->path, "rbe"),
                                    .frame_count = NONE};
    return source->stream && fstat(fileno(source->stream), &source->facts) == 0 ? THNEED_OK
                                                                                : fail_to_read(source);
}

static thneed_status start_array(struct frame_source *source)
{
    const thneed_port *port = source->file->ports.items[0];
    if (source->file->ports.count > 1)
        return FAIL(THNEED_ERROR_USAGE,
                    "it is one array for %zu inputs, expected an array for each, as in %s=FILE",
                    source->file->ports.count, port->name);
    TRY(npy_reader_open(source->stream, &source->array));
    return array_count_frames(&source->array.header, port, &source->frame_count);
}

thneed_status frame_source_start(struct frame_source *source)
{
    bool is_array;
    source->is_started = true;
    TRY_WITHIN(npy_detect(source->stream, &source->lookahead, &is_array), "%s", source->name);
    if (ferror(source->stream))
        return fail_to_read(source);
    if (is_array) {
        TRY_WITHIN(start_array(source), "%s", source->name);
    } else if (S_ISREG(source->facts.st_mode) && !source->file->lengths) {
        size_t size = (size_t)(source->facts.st_size - ftello(source->stream)) + source->lookahead.size;
        if (size == 0 || size % source->file->frame_size != 0)
            return fail_size(source, size);
        source->frame_count = size / source->file->frame_size;
    }
    return THNEED_OK;
}

thneed_status frame_source_prepare(const struct port_file *file, struct frame_source *source)
{
    TRY(frame_source_open(file, source));
    return S_ISREG(source->facts.st_mode) ? frame_source_start(source) : THNEED_OK;
}

static thneed_status read_array(struct frame_source *source, bool ended)
{
    const thneed_port *port = source->file->ports.items[0];
    thneed_type type = port->type ? port->type : source->array.header.type;
    return ended ? npy_expect_end(&source->array)
                 : npy_read(&source->array, type, source->file->frame, port->size / thneed_type_size(type));
}

static size_t read_bytes(struct frame_source *source, uint8_t *bytes, size_t wanted)
{
    struct npy_lookahead *seen = &source->lookahead;
    size_t size = min_size(seen->size, wanted);
    memcpy(bytes, seen->data, size);
    seen->size -= size;
    memmove(seen->data, seen->data + size, seen->size);
    return size + fread(bytes + size, 1, wanted - size, source->stream);
}

static thneed_status read_raw(struct frame_source *source, size_t frame, bool *ended)
{
    const struct port_file *file = source->file;
    size_t size = 0, wanted = 0, offset = 0;
    ENUMERATE (index, port, file->ports) {
        size += read_bytes(source, file->frame + offset, port_file_length(file, index));
        wanted += port_file_length(file, index);
        offset += (*port)->size;
    }
    source->bytes_read += size;
    *ended = size < wanted;
    if (*ended && ferror(source->stream))
        return fail_to_read(source);
    return *ended && (size > 0 || frame == 0) ? fail_size(source, source->bytes_read) : THNEED_OK;
}

thneed_status frame_source_read(struct frame_source *source, size_t frame, bool *ended)
{
    *ended = frame == source->frame_count;
    if (source->container)
        return *ended ? THNEED_OK : source->container->read(source->container, frame);
    if (!source->array.stream)
        return *ended ? THNEED_OK : read_raw(source, frame, ended);
    TRY_WITHIN(read_array(source, *ended), "%s", source->name);
    return THNEED_OK;
}

void frame_source_close(struct frame_source *source)
{
    if (source->container)
        source->container->destroy(source->container);
    source->container = NULL;
    npy_reader_close(&source->array);
    if (source->stream)
        fclose(source->stream);
    source->stream = NULL;
}
