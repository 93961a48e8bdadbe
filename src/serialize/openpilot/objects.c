/* Every object is first a buffer, or an image over one, as on the GPU that the format was made for. */
#include "serialize/model/format.h"
#include "serialize/openpilot/reader.h"

#include <CL/cl.h>
#include <string.h>

/* The format's 1D object is a buffer image, yet its kernels declare image1d_t, which strict drivers hold
 * against it. So it becomes what they declare, unless a key of ours or a source names the other type. */
static size_t linear_type(struct openpilot_reader *reader, const cJSON *json)
{
    bool is_buffer_image =
        FIND("buffer_image") ? json_flag(&reader->json, FIND("buffer_image")) : reader->names_buffer_images;
    return is_buffer_image ? CL_MEM_OBJECT_IMAGE1D_BUFFER : CL_MEM_OBJECT_IMAGE1D;
}

static struct image_layout read_image(struct openpilot_reader *reader, const cJSON *json, bool is_2d)
{
    struct image_layout image = {is_2d ? CL_MEM_OBJECT_IMAGE2D : linear_type(reader, json),
                                 CL_RGBA,
                                 json_flag(&reader->json, FIND("float32")) ? CL_FLOAT : CL_HALF_FLOAT,
                                 {SIZE(NEED("width")), is_2d ? SIZE(NEED("height")) : 1, 1},
                                 0};
    if (is_2d)
        image.row_pitch = SIZE(NEED("row_pitch"));
    if (is_2d && image.row_pitch == 0)
        image.row_pitch = multiply_sizes(image.extent[0], image_pixel_size(&image));
    return image;
}

/* Nothing in openpilot's own files tells what kernels write, so what has no blob counts as state. */
static thneed_status add_allocation(struct openpilot_reader *reader, const cJSON *json, bool has_blob)
{
    thneed_model *model = reader->model;
    struct allocation *allocation = APPEND(&model->arena, model->allocations);
    struct range *range = allocation ? APPEND(&model->arena, allocation->ranges) : NULL;
    if (!range)
        return FAIL_MEMORY();
    allocation->size = range->size = SIZE(NEED("size"));
    range->role = FIND("role") ? json_choice(&reader->json, FIND("role"), role_names, ROLE_COUNT)
                  : has_blob   ? ROLE_WEIGHTS
                               : ROLE_STATE;
    return has_blob ? openpilot_take_blob(reader, range->size, &range->data) : THNEED_OK;
}

static thneed_status find_buffer(struct openpilot_reader *reader, const cJSON *json, struct view *view)
{
    const thneed_model *model = reader->model;
    bool has_blob = json_flag(&reader->json, FIND("needs_load"));
    const cJSON *id = FIND("buffer_id");
    if (!id || !*json_text(&reader->json, id)) {
        view->allocation = model->allocations.count;
        return add_allocation(reader, json, has_blob);
    }
    size_t buffer = openpilot_find_view(reader, id);
    TRY(reader->json.status);
    if (buffer == NONE || model->views.items[buffer].image.type)
        return FAIL(THNEED_ERROR_FORMAT, "its buffer_id names no earlier buffer");
    if (has_blob)
        return FAIL(THNEED_ERROR_FORMAT, "it has both a buffer_id and a blob");
    view->allocation = model->views.items[buffer].allocation;
    return THNEED_OK;
}

thneed_status openpilot_read_object(struct openpilot_reader *reader, const cJSON *json)
{
    thneed_model *model = reader->model;
    const char *type = json_text(&reader->json, NEED("arg_type"));
    struct view view = {0};
    if (strcmp(type, "image2d_t") == 0 || strcmp(type, "image1d_t") == 0)
        view.image = read_image(reader, json, strchr(type, '2'));
    else if (strncmp(type, "image", strlen("image")) == 0)
        return FAIL(THNEED_ERROR_UNSUPPORTED, "it is an %s, expected image1d_t or image2d_t", type);
    if (openpilot_find_view(reader, NEED("id")) != NONE)
        return FAIL(THNEED_ERROR_FORMAT, "an earlier object has its id");
    TRY(find_buffer(reader, json, &view));
    TRY(reader->json.status);
    view.size = model->allocations.items[view.allocation].size;
    struct bytes id = openpilot_bytes(reader, FIND("id"));
    TRY(reader->json.status);
    uint64_t key;
    memcpy(&key, id.data, sizeof key);
    if (!table_set(&reader->view_by_id, &model->arena, key, model->views.count) ||
        !APPEND(&model->arena, model->views) || !APPEND(&model->arena, reader->types))
        return FAIL_MEMORY();
    LAST(model->views) = view;
    LAST(reader->types) = view.image.type ? image_element_type(&view.image) : opencl_element_type(type);
    return THNEED_OK;
}

static thneed_status detach_image(thneed_model *model, struct view *view)
{
    struct allocation *allocation = &model->allocations.items[view->allocation];
    struct range *range = allocation->ranges.items;
    size_t row = view->image.extent[0] * image_pixel_size(&view->image), size = row * view->image.extent[1];
    if (range->data.size && view->image.row_pitch > row) {
        uint8_t *rows = NEW(&model->arena, uint8_t, size);
        if (!rows)
            return FAIL_MEMORY();
        for (size_t y = 0; y < view->image.extent[1]; y++)
            memcpy(rows + y * row, range->data.data + y * view->image.row_pitch, row);
        range->data.data = rows;
    }
    range->data.size = range->data.size ? size : 0;
    allocation->size = range->size = view->size = size;
    view->image.row_pitch = 0;
    allocation->image = view->image;
    return THNEED_OK;
}

thneed_status openpilot_detach_images(thneed_model *model)
{
    size_t *users =
        NEW(&model->arena, size_t, model->allocations.count); /* 1 + its only view, or NONE for several */
    if (!users)
        return FAIL_MEMORY();
    EACH (command, model->commands)
        EACH_VIEW (view, command) {
            size_t *user = &users[model->views.items[view].allocation];
            *user = *user == 0 || *user == view + 1 ? view + 1 : NONE;
        }
    EACH (view, model->views) {
        bool is_alone = users[view->allocation] == INDEX_IN(model->views, view) + 1;
        if (is_alone && may_be_emulated(model, view))
            TRY(detach_image(model, view));
    }
    /* No command names the other views of those buffers. */
    EACH (view, model->views) {
        const struct allocation *allocation = &model->allocations.items[view->allocation];
        if (allocation->image.type)
            *view = (struct view){view->allocation, 0, allocation->size, allocation->image};
    }
    return THNEED_OK;
}
