#include "analysis/launches/shadow.h"
#include "kernel/emit_cl/tracer.h"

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

enum { SHAPE, CELLS, FINDINGS, BUFFER_COUNT };

struct host_buffer {
    void *data;
    size_t size;
};

/* A failure ends the child, so nothing is released on that way. */
static thneed_status enqueue_and_read(struct context *context, cl_command_queue queue, cl_program program,
                                      size_t items, const struct host_buffer *buffers)
{
    cl_int code;
    cl_kernel kernel = clCreateKernel(program, TRACER_NAME, &code);
    TRY_OPENCL(code, "create the tracer");
    cl_mem objects[BUFFER_COUNT];
    for (cl_uint i = 0; i < BUFFER_COUNT; i++) {
        objects[i] =
            clCreateBuffer(context->handle, CL_MEM_COPY_HOST_PTR, buffers[i].size, buffers[i].data, &code);
        TRY_OPENCL(code, "create the tracer's memory");
        TRY_OPENCL(clSetKernelArg(kernel, i, sizeof(cl_mem), &objects[i]), "set the tracer's memory");
    }
    size_t local = GROUP_SIZE, global = round_up(items, local);
    TRY_OPENCL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL),
               "enqueue the tracer");
    for (size_t i = CELLS; i < BUFFER_COUNT; i++)
        TRY_OPENCL(clEnqueueReadBuffer(queue, objects[i], CL_TRUE, 0, buffers[i].size, buffers[i].data, 0,
                                       NULL, NULL),
                   "read the tracer's marks");
    for (size_t i = 0; i < BUFFER_COUNT; i++)
        clReleaseMemObject(objects[i]);
    clReleaseKernel(kernel);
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

thneed_status run_tracer(struct arena *arena, struct context *context, cl_command_queue queue,
                         const thneed_model *model, const struct kernel *kernel, const struct launch *launch,
                         struct effect *effect)
{
    struct marks marks = {0};
    find_shadows(arena, model, kernel, launch, &marks);
    struct tracer tracer = {.granule = marks.granule};
    TRY(write_tracer(arena, kernel, launch, &tracer));
    marks.granule = tracer.granule;
    place_planes(&marks, MAX_CELLS);
    struct traced_launch *shape = NEW(arena, struct traced_launch, 1);
    describe_launch(model, launch, &marks, shape);
    if (shape->items >= MANY_ITEMS - GROUP_SIZE)
        return FAIL(THNEED_ERROR_UNSUPPORTED, "it has too many work-items to number");
    cl_program program;
    TRY(build_tracer(context, &model->programs.items[launch->program], tracer.source, &program));
    struct findings found = {0};
    uint32_t *cells = NEW(arena, uint32_t, marks.cell_count + 1);
    struct host_buffer buffers[BUFFER_COUNT] = {
        {shape, sizeof *shape}, {cells, (marks.cell_count + 1) * sizeof *cells}, {&found, sizeof found}};
    TRY(enqueue_and_read(context, queue, program, shape->items, buffers));
    marks.cells = cells;
    effect->is_traced = true;
    effect->is_independent = !kernel->cooperates && !kernel->has_side_effects;
    for (size_t axis = 0; axis < 3; axis++)
        effect->active[axis] = max_size(found.active[axis], 1);
    read_marks(arena, model, launch, &marks, found.flags, effect);
    return THNEED_OK;
}
