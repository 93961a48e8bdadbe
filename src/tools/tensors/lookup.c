#include "tools/tensors/tensors.h"

#include <CL/cl.h>

thneed_status find_tensors_at(struct arena *arena, const struct analysis *analysis,
                              const struct launch_place *place, index_list *tensors)
{
    size_t known = tensors->count, other = NONE;
    EACH (command, place->commands) {
        const struct launch *launch = &analysis->model->commands.items[*command].launch;
        for (size_t i = analysis->tensors_of[*command].start; i < analysis->tensors_of[*command].end; i++) {
            const struct tensor *tensor = &analysis->tensors.items[i];
            other = tensor->argument;
            if (place->argument == NONE || launch->arguments.items[place->argument].view == tensor->view)
                *APPEND(arena, *tensors) = i;
        }
    }
    if (tensors->count > known)
        return THNEED_OK;
    if (other == NONE)
        return FAIL(THNEED_ERROR_USAGE, "launch %zu writes nothing", place->launch);
    return FAIL(THNEED_ERROR_USAGE, "launch %zu does not write argument %zu, but argument %zu", place->launch,
                place->argument, other);
}

size_t regular_pitch(span_set spans)
{
    size_t pitch = spans.count > 1 ? spans.items[1].start - spans.items[0].start : 0;
    for (size_t i = 1; i < spans.count; i++)
        if (spans.items[i].start != spans.items[i - 1].start + pitch ||
            spans.items[i].end != spans.items[i - 1].end + pitch)
            return 0;
    return pitch;
}

size_t tensor_shape(const thneed_model *model, const struct tensor *tensor, span_set written,
                    size_t shape[MAX_RANK])
{
    const struct image_layout *image = &model->views.items[tensor->view].image;
    size_t width = thneed_type_size(tensor->type), size = spans_size(written), rank = 0;
    if (image->type && size == image_packed_size(image) && image_pixel_size(image) % width == 0) {
        for (size_t axis = 3; axis-- > 0;)
            if (rank || image->extent[axis] > 1 || axis == 0 ||
                (axis == 1 && image->type == CL_MEM_OBJECT_IMAGE2D))
                shape[rank++] = image->extent[axis];
        shape[rank++] = image_pixel_size(image) / width;
        return rank;
    }
    size_t rows = regular_pitch(written) ? written.count : 1;
    if (rows > 1)
        shape[rank++] = rows;
    shape[rank++] = size / width / rows;
    return rank;
}
