/* On a PC, openpilot's loader releases the buffer under an image, and can only make 2D images. So each image
 * gets memory of its own, and a 1D image becomes one row. */
#include "base/embed.h"
#include "tools/convert/lowering.h"

#include <CL/cl.h>
#include <string.h>

EMBED_TEXT(row_image_functions, "kernels/row_images.cl");

/* Such a file's binaries run on the GPU that it was made for, whose loader has all the images. */
static bool is_for_its_own_gpu(const thneed_model *model)
{
    bool has_source = false;
    EACH (program, model->programs)
        has_source |= program->units.count > 0;
    return !has_source && model->targets.count && target_is_unknown(model->targets.items);
}

static struct image_layout as_own_plane(struct image_layout image)
{
    image.type = CL_MEM_OBJECT_IMAGE2D;
    image.row_pitch = 0;
    return image;
}

static bool is_1d(const struct image_layout *image)
{
    return image->type == CL_MEM_OBJECT_IMAGE1D || image->type == CL_MEM_OBJECT_IMAGE1D_BUFFER;
}

void lower_1d_allocations(struct lowering *lowering)
{
    thneed_model *model = &lowering->model;
    if (is_for_its_own_gpu(lowering->original))
        return;
    EACH (view, model->views)
        if (is_1d(&model->allocations.items[view->allocation].image))
            view->image = as_own_plane(view->image);
    EACH (allocation, model->allocations)
        if (is_1d(&allocation->image))
            allocation->image = as_own_plane(allocation->image);
}

/* Weights are copied here and now, and anything else around each launch. */
static size_t add_own_image(struct lowering *lowering, size_t index, bool is_constant)
{
    thneed_model *model = &lowering->model;
    if (table_get(&lowering->own_images, index) != NONE)
        return table_get(&lowering->own_images, index);
    const struct view view = model->views.items[index];
    size_t size = image_packed_size(&view.image), row = size / view.image.extent[1];
    uint8_t *pixels = is_constant ? NEW(lowering->arena, uint8_t, size) : NULL;
    EACH (range, model->allocations.items[view.allocation].ranges)
        for (size_t y = 0; pixels && range->data.size && y < view.image.extent[1]; y++) {
            size_t start = view.offset + y * view.image.row_pitch;
            struct span shared = span_intersection(range_span(range), (struct span){start, start + row});
            if (span_size(shared))
                memcpy(pixels + y * row + shared.start - start,
                       range->data.data + shared.start - range->offset, span_size(shared));
        }
    size_t own = add_buffer(lowering, size, (struct bytes){pixels, pixels ? size : 0});
    LAST(model->allocations).image = model->views.items[own].image = as_own_plane(view.image);
    table_set(&lowering->own_images, lowering->arena, index, own);
    return own;
}

/* To copy back an image that was only read does no harm, unless the launch has written the buffer otherwise.
 */
static thneed_status find_written(struct lowering *lowering, const struct launch *launch, size_t argument,
                                  bool *is_written)
{
    const thneed_model *model = &lowering->model;
    struct kernel kernel;
    thneed_status status = read_launched_kernel(lowering, launch, &kernel);
    size_t allocation = model->views.items[launch->arguments.items[argument].view].allocation, uses = 0;
    *is_written = status == THNEED_OK ? kernel.parameters.items[argument].is_written
                                      : !allocation_is_weights(&model->allocations.items[allocation]);
    EACH (other, launch->arguments)
        uses += other->kind == ARGUMENT_VIEW && model->views.items[other->view].allocation == allocation;
    if (status != THNEED_OK && *is_written && uses > 1)
        return FAIL_WITHIN(status, "its images share a buffer, which openpilot's loader cannot do on a PC, "
                                   "and it is not known which it writes");
    return THNEED_OK;
}

thneed_status lower_images(struct lowering *lowering, struct launch *launch, struct image_plan *plan)
{
    const thneed_model *original = lowering->original;
    *plan = (struct image_plan){0};
    struct launch given = *launch;
    DETACH(lowering->arena, given.arguments);
    ENUMERATE (index, argument, launch->arguments) {
        const struct view *view =
            argument->kind == ARGUMENT_VIEW ? &original->views.items[argument->view] : NULL;
        if (!view || !view->image.type || is_for_its_own_gpu(original))
            continue;
        plan->has_1d_images |= is_1d(&view->image);
        const struct allocation *allocation = &original->allocations.items[view->allocation];
        if (allocation->image.type)
            continue;
        bool is_written = false;
        TRY(find_written(lowering, &given, index, &is_written));
        bool is_constant = allocation_is_weights(allocation) && !is_written;
        struct region under = whole_region(&lowering->model, argument->view);
        argument->view = add_own_image(lowering, argument->view, is_constant);
        struct region own = whole_region(&lowering->model, argument->view);
        if (!is_constant)
            TRY(add_copy(lowering, own, under));
        if (is_written)
            *APPEND(lowering->arena, plan->copies_back) =
                (struct command){OP_COPY, .source = own, .target = under};
    }
    return THNEED_OK;
}

thneed_status add_launch_with_images(struct lowering *lowering, struct launch launch, struct program program,
                                     const struct image_plan *plan)
{
    if (plan->has_1d_images) {
        if (program.units.count != 1 || program.units.items[0].kind != UNIT_SOURCE)
            return FAIL_TO_LOWER("it has a 1D image, which openpilot's loader cannot make on a PC, and no "
                                 "source in which to change that");
        DETACH(lowering->arena, program.units);
        struct bytes *code = &program.units.items[0].code;
        *code = bytes_of_text(arena_format(lowering->arena, "%s#line 1\n%.*s", row_image_functions,
                                           (int)code->size, code->data));
        program.binaries.count = 0;
    }
    TRY(add_launch(lowering, launch, &program));
    EACH (copy, plan->copies_back)
        TRY(add_copy(lowering, copy->target, copy->source));
    return THNEED_OK;
}
