#include "analysis/launches/shadow.h"
#include "kernel/emit_cl/tracer.h"

#include <stdlib.h>

/* Every device can make a buffer of this many cells. */
enum { MAX_CELLS = 32 << 20, GROUP_SIZE = 64, MAX_GRANULE = 4 };

static size_t take_plane(struct marks *marks, const struct shadow *shadow)
{
    size_t first = marks->cell_count;
    marks->cell_count += round_up(span_size(shadow->hull), marks->granule) / marks->granule;
    return first;
}

/* What is only read gets no plane if there is no room, and then counts as read in full. */
static void place_planes(struct marks *marks, size_t max_cells)
{
    EACH (shadow, marks->shadows)
        if (shadow->is_written) {
            shadow->writers = take_plane(marks, shadow);
            shadow->certain = take_plane(marks, shadow);
            shadow->readers = shadow->is_read ? take_plane(marks, shadow) : NONE;
        }
    EACH (shadow, marks->shadows)
        if (!shadow->is_written && shadow->is_read &&
            marks->cell_count + (span_size(shadow->hull)) / marks->granule < max_cells)
            shadow->readers = take_plane(marks, shadow);
}

static void find_shadows(struct arena *arena, const thneed_model *model, const struct kernel *kernel,
                         const struct launch *launch, struct marks *marks)
{
    size_t sizes = MAX_GRANULE;
    EACH (argument, launch->arguments) {
        if (argument->kind != ARGUMENT_VIEW)
            continue;
        const struct view *view = &model->views.items[argument->view];
        const struct parameter *parameter = &kernel->parameters.items[INDEX_IN(launch->arguments, argument)];
        if (!find_shadow(marks, view->allocation))
            *APPEND(arena, marks->shadows) = (struct shadow){
                view->allocation, view_span(view), .readers = NONE, .writers = NONE, .certain = NONE};
        struct shadow *shadow = find_shadow(marks, view->allocation);
        shadow->hull = span_hull(shadow->hull, view_span(view));
        shadow->is_read |= parameter->is_read;
        shadow->is_written |= parameter->is_written;
        sizes |= view->offset | (view->image.type ? image_pixel_size(&view->image) : 0);
    }
    marks->granule = sizes & -sizes;
}

static void describe_view(const struct marks *marks, const struct view *view,
                          struct traced_parameter *parameter)
{
    const struct shadow *shadow = find_shadow(marks, view->allocation);
    size_t skipped = (view->offset - shadow->hull.start) / marks->granule, pitches[3];
    parameter->readers = shadow->readers == NONE ? -1 : (int64_t)(shadow->readers + skipped);
    parameter->writers = shadow->writers == NONE ? -1 : (int64_t)(shadow->writers + skipped);
    parameter->certain = shadow->certain == NONE ? -1 : (int64_t)(shadow->certain + skipped);
    parameter->size = (int64_t)view->size;
    image_pitches(&view->image, pitches);
    for (size_t axis = 0; axis < 3; axis++) {
        parameter->extent[axis] = (int64_t)view->image.extent[axis];
        parameter->pitch[axis] = (int64_t)pitches[axis];
    }
}

static void describe_launch(const thneed_model *model, const struct launch *launch, const struct marks *marks,
                            struct traced_launch *shape)
{
    shape->items = 1;
    shape->dimensions = launch->dimensions;
    for (size_t axis = 0; axis < 3; axis++) {
        shape->global[axis] = max_size(launch->global[axis], 1);
        shape->local[axis] = max_size(launch->local[axis], 1);
        shape->offset[axis] = launch->offset[axis];
        shape->items = multiply_sizes(shape->items, shape->global[axis]);
    }
    EACH (argument, launch->arguments) {
        struct traced_parameter *parameter = &shape->parameters[INDEX_IN(launch->arguments, argument)];
        if (argument->kind == ARGUMENT_VIEW)
            describe_view(marks, &model->views.items[argument->view], parameter);
        if (argument->kind == ARGUMENT_SCALAR)
            memcpy(parameter->value, argument->scalar.data,
                   min_size(argument->scalar.size, sizeof parameter->value));
    }
}

thneed_status tracer_bench_open(struct context *context, struct tracer_bench *bench)
{
    cl_int code;
    *bench = (struct tracer_bench){
        context, .queue = clCreateCommandQueue(context->handle, context->device.id, 0, &code)};
    TRY_OPENCL(code, "create a queue");
    return THNEED_OK;
}

static void release_cells(struct tracer_bench *bench)
{
    if (bench->cells) {
        clFinish(bench->queue);
        clReleaseMemObject(bench->cells);
    }
    free(bench->host_cells);
    *bench = (struct tracer_bench){bench->context, .queue = bench->queue};
}

void tracer_bench_close(struct tracer_bench *bench)
{
    release_cells(bench);
    if (bench->queue)
        clReleaseCommandQueue(bench->queue);
}

static thneed_status provide_cells(struct tracer_bench *bench, size_t count)
{
    if (count <= bench->capacity)
        return THNEED_OK;
    release_cells(bench);
    bench->host_cells = calloc(count, sizeof *bench->host_cells);
    if (!bench->host_cells)
        return FAIL_MEMORY();
    cl_int code;
    bench->cells = clCreateBuffer(bench->context->handle, CL_MEM_COPY_HOST_PTR,
                                  count * sizeof *bench->host_cells, bench->host_cells, &code);
    TRY_OPENCL(code, "create the tracer's memory");
    bench->capacity = count;
    return THNEED_OK;
}

static thneed_status enqueue_tracer(const struct tracer_bench *bench, cl_program program,
                                    struct traced_launch *shape, struct findings *found)
{
    enum { SHAPE, CELLS, FINDINGS, BUFFER_COUNT };
    cl_int code;
    cl_mem objects[BUFFER_COUNT] = {[CELLS] = bench->cells};
    cl_kernel kernel = clCreateKernel(program, TRACER_NAME, &code);
    if (code == CL_SUCCESS)
        objects[SHAPE] =
            clCreateBuffer(bench->context->handle, CL_MEM_COPY_HOST_PTR, sizeof *shape, shape, &code);
    if (code == CL_SUCCESS)
        objects[FINDINGS] =
            clCreateBuffer(bench->context->handle, CL_MEM_COPY_HOST_PTR, sizeof *found, found, &code);
    for (cl_uint i = 0; i < BUFFER_COUNT && code == CL_SUCCESS; i++)
        code = clSetKernelArg(kernel, i, sizeof(cl_mem), &objects[i]);
    size_t local = GROUP_SIZE, global = round_up(shape->items, local);
    if (code == CL_SUCCESS)
        code = clEnqueueNDRangeKernel(bench->queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL);
    if (code == CL_SUCCESS)
        code = clEnqueueReadBuffer(bench->queue, objects[FINDINGS], CL_TRUE, 0, sizeof *found, found, 0, NULL,
                                   NULL);
    for (size_t i = 0; i < BUFFER_COUNT; i++)
        if (objects[i] && i != CELLS)
            clReleaseMemObject(objects[i]);
    if (kernel)
        clReleaseKernel(kernel);
    TRY_OPENCL(code, "run the tracer");
    return THNEED_OK;
}

static void find_marked_cells(const thneed_model *model, const struct launch *launch,
                              const struct findings *found, const struct marks *marks)
{
    ENUMERATE (index, argument, launch->arguments) {
        if (argument->kind != ARGUMENT_VIEW || found->end[index] == 0)
            continue;
        const struct view *view = &model->views.items[argument->view];
        struct shadow *shadow = find_shadow(marks, view->allocation);
        size_t skipped = (view->offset - shadow->hull.start) / marks->granule;
        struct span own = {skipped + (uint32_t)~found->inverted_first[index], skipped + found->end[index]};
        shadow->marked = shadow->marked.end ? span_hull(shadow->marked, own) : own;
    }
}

/* Fetches them, or else blanks them on both sides. */
static thneed_status move_marked_cells(const struct tracer_bench *bench, const struct marks *marks,
                                       bool fetches)
{
    EACH (shadow, marks->shadows) {
        const size_t planes[] = {shadow->readers, shadow->writers, shadow->certain};
        size_t size = span_size(shadow->marked) * sizeof *bench->host_cells;
        for (size_t i = 0; size && i < COUNT_OF(planes); i++) {
            if (planes[i] == NONE)
                continue;
            uint32_t *cells = bench->host_cells + planes[i] + shadow->marked.start;
            size_t offset = (size_t)(cells - bench->host_cells) * sizeof *cells;
            TRY_OPENCL(fetches ? clEnqueueReadBuffer(bench->queue, bench->cells, CL_FALSE, offset, size,
                                                     cells, 0, NULL, NULL)
                               : clEnqueueWriteBuffer(bench->queue, bench->cells, CL_FALSE, offset, size,
                                                      memset(cells, 0, size), 0, NULL, NULL),
                       "move the tracer's marks");
        }
    }
    if (fetches)
        TRY_OPENCL(clFinish(bench->queue), "read the tracer's marks");
    return THNEED_OK;
}

static thneed_status build_tracer(struct context *context, const struct program *original, const char *source,
                                  cl_program *built)
{
    static const char flushing[] = "-cl-denorms-are-zero"; /* it changes how scalars compare */
    struct unit unit = {UNIT_SOURCE, bytes_of_text(source), NULL};
    struct program program = {.units = {&unit, 1, 1},
                              .options =
                                  original->options && strstr(original->options, flushing) ? flushing : ""};
    thneed_model holder = {.programs = {&program, 1, 1}};
    TRY_WITHIN(context_get_program(context, &holder, 0, built), "its tracer");
    return THNEED_OK;
}

static thneed_status trace(struct arena *arena, struct tracer_bench *bench, const thneed_model *model,
                           const struct kernel *kernel, const struct launch *launch, struct effect *effect)
{
    struct marks marks = {0};
    find_shadows(arena, model, kernel, launch, &marks);
    struct tracer tracer = {.granule = marks.granule};
    TRY(write_tracer(arena, kernel, launch, &tracer));
    marks.granule = tracer.granule;
    place_planes(&marks, MAX_CELLS);
    struct traced_launch *shape = NEW(arena, struct traced_launch, 1);
    describe_launch(model, launch, &marks, shape);
    if (shape->items >= MANY_ITEMS - GROUP_SIZE || marks.cell_count >= UINT32_MAX)
        return FAIL(THNEED_ERROR_UNSUPPORTED, "it has too many work-items or bytes to number");
    cl_program program;
    TRY(build_tracer(bench->context, &model->programs.items[launch->program], tracer.source, &program));
    struct findings found = {0};
    TRY(provide_cells(bench, marks.cell_count + 1));
    TRY(enqueue_tracer(bench, program, shape, &found));
    find_marked_cells(model, launch, &found, &marks);
    TRY(move_marked_cells(bench, &marks, true));
    marks.cells = bench->host_cells;
    effect->is_traced = true;
    effect->is_independent = !kernel->cooperates && !kernel->has_side_effects;
    for (size_t axis = 0; axis < 3; axis++)
        effect->active[axis] = max_size(found.active[axis], 1);
    read_marks(arena, model, launch, &marks, found.flags, effect);
    return move_marked_cells(bench, &marks, false);
}

thneed_status run_tracer(struct arena *arena, struct tracer_bench *bench, const thneed_model *model,
                         const struct kernel *kernel, const struct launch *launch, struct effect *effect)
{
    thneed_status status = trace(arena, bench, model, kernel, launch, effect);
    if (status != THNEED_OK)
        release_cells(bench); /* which may not be blank */
    return status;
}
