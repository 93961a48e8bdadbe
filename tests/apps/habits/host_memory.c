/* Data that moves through maps and host pointers, where no read or write call announces it. */
#include "habit.h"

#include <sys/mman.h>

/* Drivers only work in place on memory that is aligned to a page. */
static _Alignas(4096) uint8_t host_in[BLOCK];
static _Alignas(4096) uint8_t host_out[BLOCK];

static void need_shared_memory(void)
{
    cl_bool unified = CL_FALSE;
    CHECK(clGetDeviceInfo(device, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof unified, &unified, NULL));
    need(unified, "memory shared with the host");
}

static void run_mapped(Net net)
{
    while (next_frame()) {
        feed_by_map(net.in);
        infer(net);
        collect_by_map(net.out);
    }
}

static void map_and_unmap(void)
{
    run_mapped(new_net());
}

static void mapped_host_pointers(void)
{
    Net net = {.weights = weights(1)};
    net.in = keep(create_buffer(CL_MEM_USE_HOST_PTR, BLOCK, host_in));
    net.out = keep(create_buffer(CL_MEM_USE_HOST_PTR, BLOCK, host_out));
    run_mapped(net);
}

static void non_blocking_maps_at_offsets(void)
{
    cl_mem arena = keep(create_buffer(CL_MEM_ALLOC_HOST_PTR, 3 * BLOCK, NULL)), bias = weights(1);
    cl_mem in = keep(create_view(arena, BLOCK, BLOCK)), out = keep(create_view(arena, 2 * BLOCK, BLOCK));
    while (next_frame()) {
        cl_event ready;
        void *mapped = CREATE(clEnqueueMapBuffer, queue, arena, CL_FALSE, CL_MAP_WRITE_INVALIDATE_REGION,
                              BLOCK, BLOCK, 0, NULL, &ready);
        wait_and_release(ready);
        memcpy(mapped, take(BLOCK), BLOCK);
        unmap(arena, mapped);
        blend(out, in, bias);
        mapped = CREATE(clEnqueueMapBuffer, queue, arena, CL_FALSE, CL_MAP_READ, 2 * BLOCK, BLOCK, NO_EVENTS);
        finish();
        memcpy(emit(BLOCK), mapped, BLOCK);
        unmap(arena, mapped);
    }
}

/* C++ wrappers map for reading and writing, whichever of the two they mean. */
static void read_write_maps(void)
{
    Net net = new_net();
    while (next_frame()) {
        void *mapped = map_block(net.in, CL_MAP_READ | CL_MAP_WRITE, 0);
        memcpy(mapped, take(BLOCK), BLOCK);
        unmap(net.in, mapped);
        infer(net);
        mapped = map_block(net.out, CL_MAP_READ | CL_MAP_WRITE, 0);
        memcpy(emit(BLOCK), mapped, BLOCK);
        unmap(net.out, mapped);
    }
}

static void input_mapped_for_good(void)
{
    need_shared_memory();
    Net net = new_net();
    void *in = map_block(net.in, CL_MAP_WRITE, 0);
    while (next_frame()) {
        memcpy(in, take(BLOCK), BLOCK);
        infer(net);
        collect(net.out);
    }
    unmap(net.in, in);
}

static void both_mapped_for_good(void)
{
    need_shared_memory();
    Net net = new_net();
    void *in = map_block(net.in, CL_MAP_WRITE, 0), *out = map_block(net.out, CL_MAP_READ, 0);
    while (next_frame()) {
        memcpy(in, take(BLOCK), BLOCK);
        infer(net);
        finish();
        memcpy(emit(BLOCK), out, BLOCK);
    }
    unmap(net.in, in);
    unmap(net.out, out);
}

/* The idiom for pinned memory: a buffer that no kernel sees is mapped once, as the host side of transfers. */
static void pinned_staging(void)
{
    Net net = new_net();
    cl_mem pinned = keep(create_buffer(CL_MEM_ALLOC_HOST_PTR, BLOCK, NULL));
    void *staging = map_block(pinned, CL_MAP_READ | CL_MAP_WRITE, 0);
    while (next_frame()) {
        memcpy(staging, take(BLOCK), BLOCK);
        upload(net.in, staging);
        infer(net);
        download(net.out, staging);
        memcpy(emit(BLOCK), staging, BLOCK);
    }
    unmap(pinned, staging);
}

static void copy_host_pointer_per_frame(void)
{
    Net net = {.weights = weights(1), .out = buffer(BLOCK)};
    while (next_frame()) {
        net.in = create_buffer(CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, BLOCK, take(BLOCK));
        infer(net);
        collect(net.out);
        release(net.in);
    }
}

/* The output's host memory still holds the last frame's result when its buffer is made. */
static void run_wrapped_frames(void (*fetch)(cl_mem))
{
    Net net = {.weights = weights(1)};
    while (next_frame()) {
        memcpy(host_in, take(BLOCK), BLOCK);
        net.in = create_buffer(CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, BLOCK, host_in);
        net.out = create_buffer(CL_MEM_WRITE_ONLY | CL_MEM_USE_HOST_PTR, BLOCK, host_out);
        infer(net);
        fetch(net.out);
        finish();
        release(net.in);
        release(net.out);
    }
}

static void collect_in_place(cl_mem out)
{
    (void)out;
    finish();
    memcpy(emit(BLOCK), host_out, BLOCK);
}

static void use_host_pointer_per_frame(void)
{
    run_wrapped_frames(collect_by_map);
}

static void use_host_pointer_without_transfers(void)
{
    need_shared_memory();
    run_wrapped_frames(collect_in_place);
}

static void CL_CALLBACK free_pages(cl_mem memory, void *pages)
{
    (void)memory;
    munmap(pages, BLOCK);
}

/* The buffer is released while its launch is in flight, so the driver frees it, from a thread of its own. */
static void host_pointer_freed_by_callback(void)
{
    Net net = {.weights = weights(1), .out = buffer(BLOCK)};
    while (next_frame()) {
        void *pages = mmap(NULL, BLOCK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        net.in = create_buffer(CL_MEM_USE_HOST_PTR, BLOCK, memcpy(pages, take(BLOCK), BLOCK));
        CHECK(clSetMemObjectDestructorCallback(net.in, free_pages, pages));
        infer(net);
        release(net.in);
        collect(net.out);
    }
}

static void host_pointer_written_in_place(void)
{
    need_shared_memory();
    Net net = {.weights = weights(1), .out = buffer(BLOCK)};
    net.in = keep(create_buffer(CL_MEM_USE_HOST_PTR, BLOCK, host_in));
    while (next_frame()) {
        memcpy(host_in, take(BLOCK), BLOCK);
        infer(net);
        collect(net.out);
    }
}

/* Neither weights nor scratch become inputs or outputs by living in host memory. */
static void host_pointer_weights_and_scratch(void)
{
    fill_noise(host_in, BLOCK, 1);
    cl_mem bias = keep(create_buffer(CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, BLOCK, host_in));
    cl_mem hidden = keep(create_buffer(CL_MEM_USE_HOST_PTR, BLOCK, host_out)), data = buffer(BLOCK);
    while (next_frame()) {
        feed(data);
        blend(hidden, data, bias);
        scramble(data, hidden, 1);
        collect(data);
    }
}

/* The portable way to say that a host pointer has changed, or is wanted. */
static void host_pointers_transferred_to_themselves(void)
{
    Net net = {.weights = weights(1)};
    net.in = keep(create_buffer(CL_MEM_USE_HOST_PTR, BLOCK, host_in));
    net.out = keep(create_buffer(CL_MEM_USE_HOST_PTR, BLOCK, host_out));
    while (next_frame()) {
        upload(net.in, memcpy(host_in, take(BLOCK), BLOCK));
        infer(net);
        download(net.out, host_out);
        memcpy(emit(BLOCK), host_out, BLOCK);
    }
}

static void one_arena_mapped_for_good(void)
{
    need_shared_memory();
    cl_mem arena = noise_buffer(0, 3 * BLOCK, 1);
    Net net = {keep(create_view(arena, 0, BLOCK)), keep(create_view(arena, BLOCK, BLOCK)),
               keep(create_view(arena, 2 * BLOCK, BLOCK))};
    uint8_t *mapped = CREATE(clEnqueueMapBuffer, queue, arena, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                             3 * BLOCK, NO_EVENTS);
    while (next_frame()) {
        memcpy(mapped, take(BLOCK), BLOCK);
        infer(net);
        finish();
        memcpy(emit(BLOCK), mapped + 2 * BLOCK, BLOCK);
    }
    unmap(arena, mapped);
}

/* No recorded frame sets the flags, so clearing them never changes a byte. */
static void flags_cleared_through_a_map(void)
{
    static const uint8_t zeros[BLOCK];
    Net net = {buffer(BLOCK), keep(create_buffer(CL_MEM_COPY_HOST_PTR, BLOCK, zeros)), buffer(BLOCK)};
    while (next_frame()) {
        unmap(net.weights, memset(map_block(net.weights, CL_MAP_WRITE, 0), 0, BLOCK));
        feed(net.in);
        launch(BIND(kernel("write_rarely"), net.weights, net.in));
        infer(net);
        collect(net.out);
    }
}

const Habit host_memory_habits[] = {
    HABIT(host_pointers_transferred_to_themselves),
    HABIT(one_arena_mapped_for_good),
    HABIT(flags_cleared_through_a_map),
    HABIT(map_and_unmap),
    HABIT(mapped_host_pointers),
    HABIT(non_blocking_maps_at_offsets),
    HABIT(read_write_maps),
    HABIT(input_mapped_for_good),
    HABIT(both_mapped_for_good),
    HABIT(pinned_staging),
    HABIT(copy_host_pointer_per_frame),
    HABIT(use_host_pointer_per_frame),
    HABIT(use_host_pointer_without_transfers),
    HABIT(host_pointer_freed_by_callback),
    HABIT(host_pointer_written_in_place),
    HABIT(host_pointer_weights_and_scratch),
    END_OF_HABITS,
};
