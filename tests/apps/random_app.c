/*
 * An app whose frame is a random sequence of operations: random_app SEED INPUT OUTPUT.
 * With the seed alone it prints the frame's layout.
 *
 * The layout is beyond doubt: every input is folded into a digest before anything is read back, and every
 * output and read-back depends on that digest. In between, the operations churn a few work buffers that
 * start as noise, so each may end up as weights, scratch, state, or parts of all three.
 */
#include "transfer.h"

enum { WORK_BUFFERS = 6, MOST_TRANSFERS = 3, MOST_OPERATIONS = 24 };

static uint32_t random_state;
static cl_mem work[WORK_BUFFERS], inputs[MOST_TRANSFERS], outputs[MOST_TRANSFERS], digest, image;
static cl_command_queue queues[2];
/* Sub-buffers come first in `work`, and stay in their places. */
static uint32_t view_count;

static uint32_t below(size_t limit)
{
    return next_random(&random_state) % (uint32_t)limit;
}

static cl_mem any_buffer(void)
{
    return work[below(WORK_BUFFERS)];
}

/* Views overlap, so no command may use two of them. */
static cl_mem *whole_buffer(void)
{
    return &work[view_count + below(WORK_BUFFERS - view_count)];
}

typedef struct {
    cl_mem to, from;
} Pair;

/* Two buffers that share no byte, from `work[first]` on. */
static Pair pair_from(uint32_t first)
{
    Pair pair = {.to = *whole_buffer()};
    do
        pair.from = work[first + below(WORK_BUFFERS - first)];
    while (pair.from == pair.to);
    if (below(2))
        swap(&pair.to, &pair.from);
    return pair;
}

static Pair any_pair(void)
{
    return pair_from(0);
}

static void launch_scramble(void)
{
    Pair pair = any_pair();
    scramble(pair.to, pair.from, below(1000));
}

static void launch_in_place(void)
{
    Pair pair = any_pair();
    blend(pair.to, pair.to, pair.from);
}

static void launch_with_digest(void)
{
    Pair pair = any_pair();
    blend(pair.to, pair.from, digest);
}

static void launch_part(void)
{
    Pair pair = any_pair();
    size_t first = below(WORDS / GROUP) * GROUP, items = (1 + below((WORDS - first) / GROUP)) * GROUP;
    cl_kernel layer = BIND(kernel("blend"), pair.to, pair.from, digest);
    CHECK(clEnqueueNDRangeKernel(queue, layer, 1, &first, &items, SIZES(GROUP), NO_EVENTS));
}

static void fold_into_digest(void)
{
    blend(digest, digest, any_buffer());
}

static void copy_part(void)
{
    Pair pair = any_pair();
    size_t size = 1 + below(BLOCK), to = below(BLOCK - size + 1), from = below(BLOCK - size + 1);
    copy_range(pair.to, to, pair.from, from, size);
}

static void copy_rectangle(void)
{
    /* PoCL 3.1 crashes on a rectangle copy that involves a sub-buffer. */
    Pair pair = pair_from(view_count);
    size_t width = 1 + below(ROW), height = 1 + below(SIDE);
    size_t x = below(ROW - width + 1), y = below(SIDE - height + 1);
    CHECK(clEnqueueCopyBufferRect(queue, pair.from, pair.to, SIZES(x, 0, 0), SIZES(0, y, 0),
                                  SIZES(width, height, 1), ROW, 0, ROW, 0, NO_EVENTS));
}

static void fill_part(void)
{
    size_t pattern_size = (size_t)1 << below(8), patterns = BLOCK / pattern_size;
    size_t first = below(patterns), count = 1 + below(patterns - first);
    uint32_t seed = below(1000);
    fill_range(any_buffer(), first * pattern_size, count * pattern_size, pattern_size, seed);
}

static void store_in_image(void)
{
    copy_to_image(image, *whole_buffer());
}

static void read_from_image(void)
{
    launch(set_uint(BIND(image_kernel("fold_2d"), any_buffer(), image), 2, 2));
}

static void upload_constant(void)
{
    uint8_t block[BLOCK];
    size_t size = 1 + below(BLOCK), offset = below(BLOCK - size + 1);
    fill_noise(block, size, next_random(&random_state));
    write_range(any_buffer(), CL_TRUE, offset, size, block);
}

static void round_trip(void)
{
    uint8_t block[BLOCK];
    Pair pair = any_pair();
    blend(pair.from, pair.from, digest);
    download(pair.from, block);
    upload(pair.to, block);
    blend(digest, digest, pair.to);
}

static void replace_with_fresh_buffer(void)
{
    cl_mem *place = whole_buffer(), fresh = create_buffer(0, BLOCK, NULL);
    scramble(fresh, *place, below(1000));
    release(*place);
    *place = fresh;
}

static void swap_roles(void)
{
    cl_mem *first = whole_buffer();
    swap(first, whole_buffer());
}

static void switch_queue(void)
{
    cl_command_queue other = queue == queues[0] ? queues[1] : queues[0];
    if (below(2)) {
        finish();
    } else {
        cl_event marker;
        CHECK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker));
        CHECK(clFlush(queue));
        CHECK(clEnqueueBarrierWithWaitList(other, 1, &marker, NULL));
        CHECK(clReleaseEvent(marker));
    }
    queue = other;
}

static void (*const operations[])(void) = {
    launch_scramble,
    launch_in_place,
    launch_with_digest,
    launch_part,
    fold_into_digest,
    copy_part,
    copy_rectangle,
    fill_part,
    store_in_image,
    read_from_image,
    upload_constant,
    round_trip,
    replace_with_fresh_buffer,
    swap_roles,
    switch_queue,
};

static void take_input(size_t size, cl_mem lasting)
{
    static void (*const ways[])(cl_mem) = {feed, feed_non_blocking, feed_by_map, feed_by_rect};
    if (size == sizeof(cl_uint)) {
        scramble(digest, digest, take_uint());
    } else if (below(COUNT(ways) + 1)) {
        ways[below(COUNT(ways))](lasting);
        blend(digest, digest, lasting);
    } else {
        cl_mem fresh = create_buffer(CL_MEM_COPY_HOST_PTR, BLOCK, take(BLOCK));
        blend(digest, digest, fresh);
        release(fresh);
    }
}

static void run_frame(const Layout *layout)
{
    static void (*const ways[])(cl_mem) = {collect, collect_non_blocking, collect_by_map, collect_by_rect};
    queue = queues[0];
    fill_range(digest, 0, BLOCK, 4, 0);
    for (size_t i = 0; layout->inputs[i]; i++)
        take_input(layout->inputs[i], inputs[i]);
    for (uint32_t left = 1 + below(MOST_OPERATIONS); left; left--)
        operations[below(COUNT(operations))]();
    for (size_t i = 0; layout->outputs[i]; i++) {
        fold_into_digest();
        blend(outputs[i], digest, any_buffer());
        ways[below(COUNT(ways))](outputs[i]);
    }
    finish();
}

static Layout draw_layout(void)
{
    Layout layout = {.inputs = {0}, {0}};
    for (uint32_t i = 0, count = 1 + below(MOST_TRANSFERS); i < count; i++)
        layout.inputs[i] = below(4) ? BLOCK : sizeof(cl_uint);
    for (uint32_t i = 0, count = 1 + below(MOST_TRANSFERS); i < count; i++)
        layout.outputs[i] = BLOCK;
    return layout;
}

static void create_objects(void)
{
    uint8_t pixels[BLOCK];
    fill_noise(pixels, BLOCK, 99);
    image = keep(create_image(CL_MEM_COPY_HOST_PTR, byte_pixels, plane(SIDE, SIDE), pixels));
    digest = buffer(BLOCK);
    queues[0] = queue;
    queues[1] = new_queue(device, 0);
    for (size_t i = 0; i < MOST_TRANSFERS; i++) {
        inputs[i] = buffer(BLOCK);
        outputs[i] = buffer(BLOCK);
    }
    cl_mem arena = noise_buffer(0, 3 * BLOCK, 98);
    view_count = below(4);
    for (uint32_t i = 0; i < WORK_BUFFERS; i++) {
        fill_noise(pixels, BLOCK, i);
        work[i] = i < view_count ? create_view(arena, below(5) * HALF, BLOCK)
                                 : create_buffer(CL_MEM_COPY_HOST_PTR, BLOCK, pixels);
    }
}

int main(int argc, char **argv)
{
    if (argc != 2 && argc != 4)
        fail("usage: random_app SEED [INPUT OUTPUT]");
    random_state = (uint32_t)strtoul(argv[1], NULL, 10);
    Layout layout = draw_layout();
    if (argc == 2) {
        printf("{");
        print_layout(&layout);
        printf("}\n");
        return 0;
    }
    load_frames(&layout, argv[2]);
    open_device(1);
    create_objects();
    /* Every frame makes the same draws, and so issues the same commands. */
    for (uint32_t frame_seed = random_state; next_frame();) {
        random_state = frame_seed;
        run_frame(&layout);
    }
    for (size_t i = 0; i < WORK_BUFFERS; i++)
        release(work[i]);
    close_device();
    save_frames(argv[3]);
    return 0;
}
