#include "trial/binaries.h"

#include "trial/child.h"
#include "trial/feed.h"

static thneed_status read_binary(struct arena *arena, struct context *context, const thneed_model *model,
                                 size_t index, struct bytes *code)
{
    cl_program program;
    TRY(context_get_program(context, model, index, &program));
    size_t size = 0;
    TRY_OPENCL(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL),
               "get its binary");
    uint8_t *data = NEW(arena, uint8_t, size);
    TRY_OPENCL(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof data, &data, NULL), "get its binary");
    *code = (struct bytes){data, size};
    return THNEED_OK;
}

static void add_binary(struct arena *arena, struct program *program, size_t target, struct bytes code)
{
    if (code.size == 0)
        return;
    DETACH(arena, program->binaries);
    *APPEND(arena, program->binaries) = (struct binary){target, code};
}

thneed_status take_binaries(struct arena *arena, struct context *context, thneed_model *model, size_t target)
{
    EACH (program, model->programs) {
        struct bytes code = {0};
        if (!program_find_binary(program, target))
            TRY(read_binary(arena, context, model, INDEX_IN(model->programs, program), &code));
        add_binary(arena, program, target, code);
    }
    return THNEED_OK;
}

struct share {
    const thneed_model *model;
    index_list programs;
    struct child child;
};

static thneed_status take_in_child(struct context *context, const void *data, FILE *reply)
{
    const struct share *share = data;
    struct feed feed;
    TRY(feed_open(context, share->model, NONE, PERTURB_NOTHING, &feed));
    for (size_t phase = 0; phase < share->model->phase_count; phase++)
        TRY(session_run_all_stages(feed.session));
    EACH (index, share->programs) {
        struct bytes code;
        TRY(read_binary(&context->arena, context, share->model, *index, &code));
        reply_put(reply, code);
    }
    return THNEED_OK;
}

thneed_status run_and_take_binaries(struct arena *arena, struct binary_workers workers, thneed_model *model,
                                    size_t target)
{
    struct share *shares = NEW(arena, struct share, workers.count);
    size_t missing = 0;
    EACH (program, model->programs)
        if (!program_find_binary(program, target)) {
            struct share *share = &shares[missing++ % workers.count];
            *APPEND(arena, share->programs) = INDEX_IN(model->programs, program);
        }
    const struct share *end = shares + min_size(workers.count, missing);
    for (struct share *share = shares; share < end; share++) {
        share->model = model;
        share->child = child_start(workers.device, workers.timeout, take_in_child, share);
    }
    thneed_status status = THNEED_OK;
    for (struct share *share = shares; share < end; share++) {
        struct bytes reply;
        thneed_status own = child_finish(&share->child, arena, &reply);
        status = own == THNEED_OK ? status : own;
        EACH (index, share->programs)
            add_binary(arena, &model->programs.items[*index], target, reply_take(&reply));
    }
    return status;
}

thneed_status require_binaries(const thneed_model *model, size_t target, const char *device)
{
    EACH (program, model->programs)
        if (!program_find_binary(program, target))
            return FAIL(THNEED_ERROR_UNSUPPORTED, "the driver of %s gives no binaries", device);
    return THNEED_OK;
}
