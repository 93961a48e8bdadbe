/* A model, some frames, and the app's outputs for them, as the tests' arguments name them: MODEL INPUT
 * EXPECTED. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <thneed.h>

#include <cmocka.h>

#define OK(call)                                                                                             \
    do {                                                                                                     \
        if ((call) != THNEED_OK)                                                                             \
            fail_msg("%s: %s", #call, thneed_last_error());                                                  \
    } while (0)

#define FAILS(call, status, words)                                                                           \
    do {                                                                                                     \
        assert_int_equal(call, status);                                                                      \
        if (!strstr(thneed_last_error(), words))                                                             \
            fail_msg("\"%s\" lacks \"%s\"", thneed_last_error(), words);                                     \
    } while (0)

#define TEST(name) static void name(__attribute__((unused)) void **unused)
#define CL(call) assert_int_equal(call, CL_SUCCESS)
#define OPTIONS(...)                                                                                         \
    (&(thneed_session_options){sizeof(thneed_session_options), .close_loops = rig.has_loop, __VA_ARGS__})

enum { MAX_PORTS = 16 };

struct file {
    uint8_t *bytes;
    size_t size;
};

/* The ports that a frame's bytes hold. */
struct side {
    const thneed_port *ports[MAX_PORTS];
    size_t offsets[MAX_PORTS], count, frame_size;
    struct file file;
};

static struct {
    const char *path;
    thneed_model *model;
    struct side in, out;
    size_t frames;
    bool has_loop;
} rig;

static inline struct file read_file(const char *path)
{
    struct file file = {0};
    FILE *stream = fopen(path, "rb");
    assert_non_null(stream);
    fseek(stream, 0, SEEK_END);
    file.size = (size_t)ftell(stream);
    rewind(stream);
    file.bytes = malloc(file.size + 1);
    assert_int_equal(fread(file.bytes, 1, file.size, stream), file.size);
    fclose(stream);
    return file;
}

static inline void open_side(struct side *side, const thneed_port *(*port_at)(const thneed_model *, size_t),
                             const char *path)
{
    const thneed_port *port;
    for (size_t i = 0; (port = port_at(rig.model, i)); i++) {
        rig.has_loop |= port->fed_back;
        if (port->optional || port->fed_back || (port->stage > 0 && side == &rig.in))
            continue;
        side->ports[side->count] = port;
        side->offsets[side->count++] = side->frame_size;
        side->frame_size += port->size;
    }
    side->file = read_file(path);
}

static inline void open_rig(char **words)
{
    rig.path = words[1];
    OK(thneed_model_load(rig.path, &rig.model));
    open_side(&rig.in, thneed_model_input, words[2]);
    open_side(&rig.out, thneed_model_output, words[3]);
    rig.frames = rig.in.file.size / rig.in.frame_size;
}

static inline uint8_t *port_bytes(const struct side *side, size_t frame, size_t port)
{
    return side->file.bytes + frame * side->frame_size + side->offsets[port];
}

static inline thneed_session *new_session(const thneed_session_options *options)
{
    thneed_session *session = NULL;
    OK(thneed_session_create(rig.model, options, &session));
    return session;
}

/* Without cmocka's assertions, which only the main thread may use. */
static inline bool gives_the_apps_frame(thneed_session *session, size_t frame)
{
    uint8_t *result = calloc(1, rig.out.frame_size + 1);
    bool ok = true;
    for (size_t i = 0; i < rig.in.count; i++)
        ok &= !thneed_session_set_input(session, rig.in.ports[i]->name, port_bytes(&rig.in, frame, i),
                                        rig.in.ports[i]->size);
    for (size_t i = 0; i < rig.out.count; i++)
        ok &= !thneed_session_set_output(session, rig.out.ports[i]->name, result + rig.out.offsets[i],
                                         rig.out.ports[i]->size);
    ok = ok && !thneed_session_run(session) &&
         memcmp(result, port_bytes(&rig.out, frame, 0), rig.out.frame_size) == 0;
    for (size_t i = 0; i < rig.out.count; i++)
        ok &= !thneed_session_set_output(session, rig.out.ports[i]->name, NULL, 0);
    free(result);
    return ok;
}

static inline void check_frames(thneed_session *session, size_t first, size_t end)
{
    for (size_t frame = first; frame < end; frame++)
        if (!gives_the_apps_frame(session, frame))
            fail_msg("frame %zu is not the app's; the last error is \"%s\"", frame, thneed_last_error());
}

static inline cl_mem new_buffer(const thneed_session *session, size_t size, const void *bytes)
{
    cl_mem buffer = clCreateBuffer(thneed_session_context(session), bytes ? CL_MEM_COPY_HOST_PTR : 0, size,
                                   (void *)bytes, NULL);
    assert_non_null(buffer);
    return buffer;
}
