/* The start of every tracer: a kernel with its data taken out, which only marks the memory that it would touch.
 * src/kernel/emit_cl/tracer.h describes the same structures for the host. GRANULE and INLINING are defined before. */

#define MANY 0xffffffffU
#define READS_ANYWHERE 1
#define WRITES_ANYWHERE 2
#define OUT_OF_BOUNDS 4

typedef struct {
    long readers, writers, certain, size, extent[3], pitch[3], padding[6];
    uchar value[128];
} parameter;

typedef struct {
    ulong global_size[3], local_size[3], offset[3], dimensions, items, padding[5];
    parameter parameters[64];
} launch;

typedef struct {
    uint flags[64], active[3], inverted_first[64], end[64];
} findings;

/* Without restrict: Oclgrind cannot run what LLVM leaves where it has inlined such a parameter. */
#define CONTEXT __global const launch *shape, volatile __global uint *cells, volatile __global findings *found, uint item
#define HERE shape, cells, found, item

/* A pointer is a number: its parameter's place plus one in the high bits, and its offset below. */
#define POINTER_TO(place) (((long)(place) + 1) << 48)
#define PLACE_OF(pointer) ((((pointer) + (1L << 47)) >> 48) - 1)

/* Work-items race here on purpose. Cells and findings only ever move one way, so a stale value merely leads to
 * the atomic operation, which the plain read spares nearly every access of the traced kernel. */
static void raise_flag(CONTEXT, long place, uint flag)
{
    if (!(found->flags[place] & flag))
        atomic_or(&found->flags[place], flag);
}

static void claim(CONTEXT, long place, long plane, uint number)
{
    volatile __global uint *cell = cells + plane + number;
    uint owner = *cell;
    if (owner == 0) {
        owner = atomic_cmpxchg(cell, 0, item);
        if (found->inverted_first[place] < ~number)
            atomic_max(&found->inverted_first[place], ~number);
        if (found->end[place] <= number)
            atomic_max(&found->end[place], number + 1);
    }
    if (owner != 0 && owner != item && owner != MANY)
        *cell = MANY;
}

static bool is_inside(CONTEXT, long place, long start, long size, bool is_certain)
{
    if (place < 0 || place >= 64)
        return false;
    if (start >= 0 && size >= 0 && size <= shape->parameters[place].size - start)
        return true;
    /* Where data decides, the kernel's own bounds check may be among what was taken out. */
    if (is_certain || (start < shape->parameters[place].size && start + size > 0))
        raise_flag(HERE, place, OUT_OF_BOUNDS);
    return false;
}

static INLINING void mark_read(CONTEXT, long place, long pointer, long size, bool is_certain)
{
    long start = pointer - POINTER_TO(place);
    if (!is_inside(HERE, place, start, size, is_certain))
        return;
    long readers = shape->parameters[place].readers, certain = shape->parameters[place].certain;
    if (readers < 0) {
        raise_flag(HERE, place, READS_ANYWHERE);
        return;
    }
    for (ulong cell = (ulong)start / GRANULE; cell * GRANULE < start + size; cell++)
        if (certain < 0 || cells[certain + cell] != item)
            claim(HERE, place, readers, cell);
}

static INLINING void mark_write(CONTEXT, long place, long pointer, long size, bool is_certain)
{
    long start = pointer - POINTER_TO(place);
    if (!is_inside(HERE, place, start, size, is_certain))
        return;
    for (ulong cell = (ulong)start / GRANULE; cell * GRANULE < start + size; cell++) {
        claim(HERE, place, shape->parameters[place].writers, cell);
        if (is_certain && cell * GRANULE >= start && (cell + 1) * GRANULE <= start + size)
            cells[shape->parameters[place].certain + cell] = item;
    }
}

static void mark_pixel(CONTEXT, long place, int x, int y, int z, bool is_certain)
{
    __global const parameter *image = &shape->parameters[place];
    bool fits = (uint)x < image->extent[0] && (uint)y < image->extent[1] && (uint)z < image->extent[2];
    long start = fits ? x * image->pitch[0] + y * image->pitch[1] + z * image->pitch[2] : image->size;
    mark_write(HERE, place, POINTER_TO(place) + start, image->pitch[0], is_certain);
}

static void mark_active(CONTEXT, int axis, ulong id)
{
    if (found->active[axis] <= id)
        atomic_max(&found->active[axis], (uint)id + 1);
}
