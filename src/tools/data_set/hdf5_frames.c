#include "tools/data_set/containers.h"

#ifdef HDF5_SONAME
#include "base/messages.h"
#include "base/number.h"
#include "serialize/arrays/hdf5.h"
#include "tools/inspect/inspect.h"

#include <stdlib.h>
#include <string.h>

/* H5F_ACC_RDONLY itself calls into the library. */
enum { READ_ONLY = 0, MAX_LISTED = 8 };

struct port_array {
    const thneed_port *port;
    const char *path;
    struct hdf5_array array;
};

struct hdf5_frames {
    struct frame_container container;
    struct arena arena;
    const char *name;
    uint8_t *frame;
    hid_t file;
    const char *group; /* "" for the root */
    word_list datasets;
    LIST(struct port_array) arrays;
};

static thneed_status read_frame(struct frame_container *container, size_t frame)
{
    struct hdf5_frames *frames = (struct hdf5_frames *)container;
    uint8_t *elements = frames->frame;
    EACH (entry, frames->arrays) {
        thneed_type type = entry->port->type ? entry->port->type : entry->array.header.type;
        TRY_WITHIN(hdf5_array_read(&entry->array, frame, type, elements), "%s:%s", frames->name, entry->path);
        elements += entry->port->size;
    }
    return THNEED_OK;
}

static void destroy(struct frame_container *container)
{
    struct hdf5_frames *frames = (struct hdf5_frames *)container;
    EACH (entry, frames->arrays)
        hdf5_array_close(&entry->array);
    hdf5_release(frames->file);
    arena_free(&frames->arena);
    free(frames);
}

static H5I_type_t kind_of(hid_t place, const char *path)
{
    hid_t object = hdf5.H5Oopen(place, path, H5P_DEFAULT);
    H5I_type_t kind = object < 0 ? H5I_BADID : hdf5.H5Iget_type(object);
    hdf5_release(object);
    return kind;
}

/* A link that cannot be opened counts too, or its neighbour would pass for the only dataset. */
static herr_t note_dataset(hid_t group, const char *path, const H5L_info_t *link, void *data)
{
    (void)link;
    struct hdf5_frames *frames = data;
    H5I_type_t kind = kind_of(group, path);
    if (kind == H5I_DATASET || kind == H5I_BADID)
        *APPEND(&frames->arena, frames->datasets) =
            arena_format(&frames->arena, "%s/%s", frames->group, path);
    return 0;
}

static thneed_status list_group(struct hdf5_frames *frames, const char *path)
{
    frames->group = path;
    hid_t group = hdf5.H5Oopen(frames->file, *path ? path : "/", H5P_DEFAULT);
    bool is_listed =
        group >= 0 && hdf5.H5Lvisit(group, H5_INDEX_NAME, H5_ITER_INC, note_dataset, frames) >= 0;
    thneed_status status = is_listed ? THNEED_OK : hdf5_fail("list its datasets");
    hdf5_release(group);
    return status;
}

static const char *join_datasets(struct hdf5_frames *frames)
{
    return list_text(&frames->arena, frames->datasets, MAX_LISTED);
}

/* "/a/b" for "a/b/", and "" for the root. */
static const char *normalize(struct arena *arena, const char *path)
{
    char *normal = arena_format(arena, "/%s", path + strspn(path, "/"));
    for (size_t length = strlen(normal); length && normal[length - 1] == '/';)
        normal[--length] = 0;
    return normal;
}

static thneed_status find_datasets(struct hdf5_frames *frames, const char *inner_path, size_t port_count)
{
    const char *path = normalize(&frames->arena, inner_path ? inner_path : "");
    H5I_type_t kind = *path ? kind_of(frames->file, path) : H5I_GROUP;
    if (kind == H5I_GROUP)
        return list_group(frames, path);
    if (kind != H5I_DATASET) {
        TRY(list_group(frames, ""));
        return FAIL(THNEED_ERROR_USAGE, "cannot open %s in it; its datasets are: %s", path,
                    join_datasets(frames));
    }
    if (port_count > 1)
        return FAIL(THNEED_ERROR_USAGE,
                    "%s is one dataset for %zu inputs, expected one for each, as in NAME=FILE:%s", path,
                    port_count, path);
    *APPEND(&frames->arena, frames->datasets) = path;
    return THNEED_OK;
}

/* Directly in the group, or else the only one of that name below it. NULL if there is none. */
static const char *find_by_name(const struct hdf5_frames *frames, const char *name)
{
    const char *found = NULL;
    size_t count = 0;
    EACH (path, frames->datasets) {
        if (frames->group && strcmp(*path + strlen(frames->group) + 1, name) == 0)
            return *path;
        if (strcmp(strrchr(*path, '/') + 1, name) == 0) {
            found = *path;
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

static thneed_status open_array(hid_t file, struct port_array *entry)
{
    size_t frame_count;
    TRY(hdf5_array_open(file, entry->path, &entry->array));
    TRY(array_count_frames(&entry->array.header, entry->port, &frame_count));
    return hdf5_array_divide(&entry->array, frame_count);
}

static thneed_status add_port(struct hdf5_frames *frames, const thneed_port *port, bool is_alone)
{
    const char *path = is_alone && frames->datasets.count == 1 ? frames->datasets.items[0]
                                                               : find_by_name(frames, port->name);
    if (!path)
        return FAIL(
            THNEED_ERROR_USAGE,
            "%s has no single dataset called %s, expected one, or %s=FILE:/PATH; its datasets are: %s",
            frames->name, port->name, port->name, join_datasets(frames));
    struct port_array *entry = APPEND(&frames->arena, frames->arrays), *first = frames->arrays.items;
    *entry = (struct port_array){.port = port, .path = path};
    TRY_WITHIN(open_array(frames->file, entry), "%s:%s", frames->name, path);
    size_t count = entry->array.frame_count;
    if (count != first->array.frame_count)
        return FAIL(THNEED_ERROR_USAGE, "%s:%s has %zu frame%s, expected %zu as in %s", frames->name, path,
                    count, plural(count), first->array.frame_count, first->path);
    return THNEED_OK;
}

static thneed_status open_file(struct hdf5_frames *frames, const char *path)
{
    TRY(hdf5_enter());
    frames->file = hdf5.H5Fopen(is_standard_stream(path) ? "/dev/stdin" : path, READ_ONLY, H5P_DEFAULT);
    return frames->file < 0 ? hdf5_fail("open it as HDF5") : THNEED_OK;
}

thneed_status hdf5_frames_start(struct frame_source *source, const char *inner_path)
{
    const struct port_file *file = source->file;
    struct hdf5_frames *frames = malloc(sizeof *frames);
    if (!frames)
        return FAIL_MEMORY();
    *frames = (struct hdf5_frames){.container = {read_frame, destroy},
                                   .arena.exhausted = exit_out_of_memory,
                                   .name = source->name,
                                   .frame = file->frame};
    source->container = &frames->container;
    source->is_started = true;
    TRY_WITHIN(open_file(frames, file->path), "%s", source->name);
    TRY_WITHIN(find_datasets(frames, inner_path, file->ports.count), "%s", source->name);
    EACH (port, file->ports)
        TRY(add_port(frames, *port, file->ports.count == 1));
    source->frame_count = frames->arrays.items[0].array.frame_count;
    return THNEED_OK;
}

bool hdf5_frames_offer(const struct frame_source *source, const char *name)
{
    return source->container && source->container->read == read_frame &&
           find_by_name((const struct hdf5_frames *)source->container, name);
}
#else
thneed_status hdf5_frames_start(struct frame_source *source, const char *inner_path)
{
    (void)inner_path;
    return FAIL(THNEED_ERROR_UNSUPPORTED, "%s is an HDF5 file, and this thneed was built without HDF5",
                source->name);
}

bool hdf5_frames_offer(const struct frame_source *source, const char *name)
{
    (void)source;
    (void)name;
    return false;
}
#endif
