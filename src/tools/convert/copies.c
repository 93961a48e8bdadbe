#include "base/embed.h"
#include "base/half.h"
#include "graph/edit.h"
#include "tools/convert/lowering.h"

#include <CL/cl.h>
#include <math.h>
#include <string.h>

EMBED_TEXT(transfer_kernels, "kernels/transfers.cl");

enum { WORD_SIZE = 4 };

/* One end of a copy, as the kernels take it. */
struct end {
    size_t view;
    const struct image_layout *image; /* only for an image with memory of its own */
    uint32_t at[4];
};

/* In bytes along the first axis. */
static struct box shape_of(const struct lowering *lowering, struct region region)
{
    const struct image_layout *image = &lowering->model.views.items[region.view].image;
    region.box.extent[0] *= image->type ? image_pixel_size(image) : 1;
    return region.box;
}

/* A run of bytes takes the shape of the other end. */
static struct end end_of(struct lowering *lowering, struct region region, const struct box *shape)
{
    const struct view view = lowering->model.views.items[region.view];
    const struct image_layout *own = &lowering->model.allocations.items[view.allocation].image;
    const size_t *origin = region.box.origin;
    struct end end = {whole_view(lowering, view.allocation), own->type ? own : NULL, {0}};
    size_t at[4] = {view.offset + origin[0], 1, region.box.row_pitch, region.box.slice_pitch};
    if (view.image.type && !own->type) {
        at[0] = view.offset + origin[0] * image_pixel_size(&view.image) + origin[1] * view.image.row_pitch;
        at[2] = view.image.row_pitch;
    } else if (!view.image.type && box_is_linear(&region.box)) {
        at[2] = shape->extent[0];
        at[3] = shape->extent[0] * shape->extent[1];
    }
    for (size_t i = 0; i < COUNT_OF(at); i++)
        end.at[i] = (uint32_t)at[i];
    if (own->type) {
        end.at[1] = (uint32_t)origin[1];
        end.at[2] = own->channel_type == CL_HALF_FLOAT;
    }
    return end;
}

static void add_end(struct arena *arena, struct launch *launch, struct end end, size_t step)
{
    end.at[1] = end.image ? end.at[1] : (uint32_t)step;
    *APPEND(arena, launch->arguments) = (struct argument){ARGUMENT_VIEW, .view = end.view};
    *APPEND(arena, launch->arguments) = (struct argument){
        ARGUMENT_SCALAR, .scalar = {arena_copy(arena, end.at, sizeof end.at), sizeof end.at}};
}

static bool is_in_words(const struct end *end)
{
    return (end->at[0] | end->at[2] | end->at[3]) % WORD_SIZE == 0;
}

/* At most one end is an image. With `repeats`, every element comes from the same place. */
static thneed_status launch_copy(struct lowering *lowering, struct end to, struct end from, struct box shape,
                                 bool repeats)
{
    static const char *const kinds[][2] = {{"thneed_copy_bytes", "-DBYTES"},
                                           {"thneed_copy_words", "-DWORDS"},
                                           {"thneed_copy_to_image", "-DTO_IMAGE"},
                                           {"thneed_copy_from_image", "-DFROM_IMAGE"}};
    const struct image_layout *image = to.image ? to.image : from.image;
    size_t kind =
        image ? 2 + !to.image : is_in_words(&to) && is_in_words(&from) && shape.extent[0] % WORD_SIZE == 0;
    size_t step = image ? image_pixel_size(image) : kind ? WORD_SIZE : 1;
    if (image && image->type != CL_MEM_OBJECT_IMAGE2D)
        return FAIL_TO_LOWER("it transfers a 1D image");
    if (image && (to.image ? from : to).at[0] % (step / 4))
        return FAIL_TO_LOWER("it copies pixels at an offset that is not aligned");
    struct launch launch = {.kernel = kinds[kind][0],
                            .dimensions = 3,
                            .global = {shape.extent[0] / step, shape.extent[1], shape.extent[2]}};
    launch_choose_groups(&launch, PORTABLE_GROUP_SIZE, PORTABLE_GROUP_SIZE);
    add_end(lowering->arena, &launch, to, step);
    add_end(lowering->arena, &launch, from, repeats ? 0 : step);
    struct program program = {.options = kinds[kind][1]};
    *APPEND(lowering->arena, program.units) =
        (struct unit){UNIT_SOURCE, bytes_of_text(transfer_kernels), NULL};
    return add_launch(lowering, launch, &program);
}

thneed_status add_copy(struct lowering *lowering, struct region to, struct region from)
{
    bool is_flat = !lowering->model.views.items[to.view].image.type && box_is_linear(&to.box);
    struct box shape = shape_of(lowering, is_flat ? from : to);
    if (!end_of(lowering, to, &shape).image || !end_of(lowering, from, &shape).image)
        return launch_copy(lowering, end_of(lowering, to, &shape), end_of(lowering, from, &shape), shape,
                           false);
    /* The two may be one image, which a kernel cannot both read and write. */
    size_t size = model_region_size(&lowering->model, &to);
    struct region between = {add_buffer(lowering, size, (struct bytes){0}), linear_box(0, size)};
    TRY(add_copy(lowering, between, from));
    return add_copy(lowering, to, between);
}

/* A fill may truncate a color where a kernel rounds it to the nearest half. Drivers also differ on ties,
 * subnormals and NaNs. */
static bool may_round_differently(struct bytes color)
{
    static const double SMALLEST_NORMAL_HALF = 0x1p-14;
    for (size_t offset = 0; offset < color.size; offset += sizeof(float)) {
        float channel;
        memcpy(&channel, color.data + offset, sizeof channel);
        double magnitude = fabsf(channel);
        double rounded = half_to_double(half_from_double(nextafter(magnitude, INFINITY))); /* ties go up */
        if (isnan(magnitude) || rounded > magnitude || (magnitude > 0 && magnitude < SMALLEST_NORMAL_HALF))
            return true;
    }
    return false;
}

thneed_status add_fill(struct lowering *lowering, struct region to, struct bytes pattern)
{
    struct end from = {add_buffer(lowering, pattern.size, pattern), NULL, {0}};
    struct box shape = shape_of(lowering, to);
    if (!lowering->model.views.items[to.view].image.type) {
        shape.extent[1] = shape.extent[0] / pattern.size;
        shape.extent[0] = pattern.size;
        return launch_copy(lowering, end_of(lowering, to, &shape), from, shape, false);
    }
    struct end target = end_of(lowering, to, &shape);
    if (!target.image)
        return FAIL_TO_LOWER("it fills an image over a buffer");
    if (target.image->channel_type == CL_HALF_FLOAT && may_round_differently(pattern))
        return FAIL_TO_LOWER("it fills an image of halves with a color that a kernel may round differently");
    target.at[2] = false; /* a color is given in floats */
    return launch_copy(lowering, target, from, shape, true);
}
