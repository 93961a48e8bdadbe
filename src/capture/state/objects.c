#include "capture/state/handles.h"
#include "capture/state/recording.h"

#include <stdlib.h>

static bool discard_object(void *entry)
{
    struct memory_object *object = *(struct memory_object **)entry;
    if (object && (object->references || object->holders > 1 || object->views))
        return false;
    object_let_go(object);
    *(struct memory_object **)entry = NULL;
    return true;
}

static struct registry objects = {.discard = discard_object}; /* of pointers, which hold them */
static uint64_t object_count;
uint64_t living_objects;

static void declare(struct memory_object *object)
{
    object->record.parent = object->parent ? object_id(object->parent) : 0;
    object->declaration = append_memory(&object->record);
}

uint64_t object_id(struct memory_object *object)
{
    if (object->declaration.batch && !declaration_holds(&object->declaration))
        declare(object);
    return object->declaration.id;
}

struct memory_object *object_add(const struct new_object *made)
{
    struct memory_object *parent = object_find(made->parent);
    if (made->parent && (!parent || parent->image.type)) {
        recorder_refuse(AVOID_FEATURE, "an image over another image, or over a foreign object");
        return NULL;
    }
    struct memory_object **entry = registry_get(&objects, made->handle, sizeof(struct memory_object *));
    struct memory_object *object = entry ? recorder_check(malloc(sizeof *object)) : NULL;
    if (!object)
        return NULL;
    const struct image_layout *image = &made->image;
    size_t start = (parent ? parent->span.start : 0) + made->offset;
    *object = (struct memory_object){
        ++object_count,
        {0, made->offset, made->size, made->flags, image->type, image->channel_order, image->channel_type,
         .extent = {image->extent[0], image->extent[1], image->extent[2]}, .row_pitch = image->row_pitch},
        .references = 1,
        .holders = 1,
        .parent = object_hold(parent),
        .root = parent ? parent->root : object,
        .span = {start, start + made->size},
        .image = *image,
        .format = image->type ? HASH_OBJECT(0, *image) : 0};
    if (parent)
        parent->references++;
    living_objects++;
    declare(object);
    object_let_go(*entry);
    return *entry = object;
}

struct memory_object *object_last_at(cl_mem handle)
{
    struct memory_object **entry = registry_find(&objects, handle);
    return entry ? *entry : NULL;
}

struct memory_object *object_find(cl_mem handle)
{
    struct memory_object *object = object_last_at(handle);
    return object && object->references ? object : NULL;
}

void object_retain(cl_mem handle)
{
    for (struct memory_object *object = object_last_at(handle); object && object->references++ == 0;
         object = object->parent)
        living_objects++;
}

bool object_release(struct memory_object *object)
{
    bool was_last = object->references && --object->references == 0;
    living_objects -= was_last;
    return was_last;
}

struct memory_object *object_hold(struct memory_object *object)
{
    if (object)
        object->holders++;
    return object;
}

void object_let_go(struct memory_object *object)
{
    while (object && --object->holders == 0) {
        struct memory_object *parent = object->parent;
        free(object);
        object = parent;
    }
}
