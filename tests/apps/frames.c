#include "frames.h"

#include <unistd.h>

#include <sys/stat.h>

typedef struct {
    uint8_t *bytes;
    size_t size;
    size_t used;
} Stream;

static bool may_give_less;
size_t frame_count;
size_t frame = SIZE_MAX;

static Stream input, output;

static void print_sizes(const char *name, const size_t *sizes)
{
    printf("\"%s\": [", name);
    for (size_t i = 0; i < MOST_SLOTS && sizes[i]; i++)
        printf("%s%zu", i ? ", " : "", sizes[i]);
    printf("]");
}

void print_layout(const Layout *layout)
{
    print_sizes("inputs", layout->inputs);
    printf(", ");
    print_sizes("outputs", layout->outputs);
}

static size_t frame_size(const size_t *sizes)
{
    size_t sum = 0;
    for (size_t i = 0; i < MOST_SLOTS; i++)
        sum += sizes[i];
    return sum;
}

static Stream new_stream(size_t size)
{
    Stream stream = {.bytes = calloc(size + 1, 1), .size = size};
    if (!stream.bytes)
        fail("out of memory");
    return stream;
}

void load_frames(const Layout *layout, const char *path)
{
    struct stat status;
    FILE *file = fopen(path, "rb");
    if (!file || fstat(fileno(file), &status))
        fail("cannot open the input");
    size_t size = (size_t)status.st_size, per_frame = frame_size(layout->inputs);
    if (per_frame && size % per_frame)
        fail("the input does not hold whole frames");
    frame_count = per_frame ? size / per_frame : size;
    may_give_less = layout->gives_less;
    input = new_stream(frame_count * per_frame);
    output = new_stream(frame_count * frame_size(layout->outputs));
    if (fread(input.bytes, 1, input.size, file) != input.size || fclose(file))
        fail("cannot read the input");
}

void save_frames(const char *path)
{
    if (input.used != input.size || (output.used != output.size && !may_give_less))
        fail("the frames were smaller than the layout says");
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(output.bytes, 1, output.used, file) != output.used || fclose(file))
        fail("cannot write the output");
    free(input.bytes);
    free(output.bytes);
}

void await_model(void)
{
    const char *path = getenv("APP_AWAITS");
    for (int tries = 0; path && access(path, F_OK) != 0; tries++)
        if (tries == 12000 || usleep(10000) != 0)
            fail("no model came");
}

bool next_frame(void)
{
    if (frame == AWAITING_FRAME)
        await_model();
    const char *pause = getenv("APP_PAUSE"), *path = getenv("APP_HURRIES_ON");
    if (pause)
        usleep((unsigned)strtoul(pause, NULL, 10) / (path && access(path, F_OK) == 0 ? 16 : 1));
    return ++frame < frame_count;
}

static void *advance(Stream *stream, size_t size)
{
    if (size > stream->size - stream->used)
        fail("the frames are larger than the layout says");
    stream->used += size;
    return stream->bytes + stream->used - size;
}

const void *take(size_t size)
{
    return advance(&input, size);
}

cl_uint take_uint(void)
{
    cl_uint value;
    memcpy(&value, take(sizeof value), sizeof value);
    return value;
}

void *emit(size_t size)
{
    return advance(&output, size);
}

void feed(cl_mem memory)
{
    upload(memory, take(BLOCK));
}

void collect(cl_mem memory)
{
    download(memory, emit(BLOCK));
}
