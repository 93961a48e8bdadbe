#include "capture/state/handles.h"
#include "capture/state/recording.h"

static struct registry objects;
static uint64_t object_count;

struct memory_object *object_add(const struct new_object *made)
{
    struct memory_object *parent = object_find(made->parent);
    if (made->parent && (!parent || parent->image.type)) {
        recorder_refuse("an image over another image, or over a foreign object");
        return NULL;
    }
    struct memory_object *object = registry_get(&objects, made->handle, sizeof *object);
    struct storage *storage = parent ? parent->storage : RECORDER_NEW(struct storage, 1);
    if (!object || !storage)
        return NULL;
    const struct image_layout *image = &made->image;
    RECORD(RECORD_MEMORY,
           (struct record_memory){parent ? parent->id : 0, made->offset, made->size, made->flags, image->type,
                                  image->channel_order, image->channel_type,
                                  .extent = {image->extent[0], image->extent[1], image->extent[2]},
                                  .row_pitch = image->row_pitch});
    size_t start = (parent ? parent->span.start : 0) + made->offset;
    if (parent)
        parent->references++;
    *object = (struct memory_object){++object_count, 1, parent, storage, {start, start + made->size}, *image};
    return object;
}

struct memory_object *object_find(cl_mem handle)
{
    struct memory_object *object = registry_find(&objects, handle);
    return object && object->references ? object : NULL;
}

void object_retain(cl_mem handle)
{
    struct memory_object *object = registry_find(&objects, handle);
    while (object && object->references++ == 0)
        object = object->parent;
}

bool object_release(struct memory_object *object)
{
    return object->references && --object->references == 0;
}

struct record_region object_region(const struct memory_object *object, struct box box)
{
    return (struct record_region){object->id,
                                  {box.origin[0], box.origin[1], box.origin[2]},
                                  {box.extent[0], box.extent[1], box.extent[2]},
                                  box.row_pitch,
                                  box.slice_pitch};
}
