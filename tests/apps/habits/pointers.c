/* Memory that is reached by address: SVM and Intel's USM. */
#include "embedded_layer.h"
#include "habit.h"

static uint8_t *allocate(cl_svm_mem_flags flags, size_t size)
{
    cl_device_svm_capabilities svm = 0;
    cl_int status = clGetDeviceInfo(device, CL_DEVICE_SVM_CAPABILITIES, sizeof svm, &svm, NULL);
    need(status == CL_SUCCESS && (svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER), "fine-grained SVM");
    uint8_t *memory = clSVMAlloc(context, CL_MEM_READ_WRITE | flags, size, 0);
    if (!memory)
        fail("clSVMAlloc failed");
    return memory;
}

static void copy_in_map(void *svm, cl_map_flags flags, void *to, const void *from)
{
    CHECK(clEnqueueSVMMap(queue, CL_TRUE, flags, svm, BLOCK, NO_EVENTS));
    memcpy(to, from, BLOCK);
    CHECK(clEnqueueSVMUnmap(queue, svm, NO_EVENTS));
}

static void blend_at(SetPointer *set, void *out, const void *a, const void *b)
{
    CHECK(set(kernel("blend"), 0, out));
    CHECK(set(kernel("blend"), 1, a));
    CHECK(set(kernel("blend"), 2, b));
    launch(kernel("blend"));
}

/* Tensors are mapped both ways, and each launch gets a hint. */
static void buffers_over_svm(void)
{
    uint8_t *tensors[3], noise[BLOCK];
    cl_mem over[3];
    for (size_t i = 0; i < 3; i++)
        over[i] = create_buffer(CL_MEM_USE_HOST_PTR, BLOCK, tensors[i] = allocate(0, BLOCK));
    fill_noise(noise, BLOCK, 1);
    copy_in_map(tensors[2], CL_MAP_READ | CL_MAP_WRITE, tensors[2], noise);
    while (next_frame()) {
        copy_in_map(tensors[1], CL_MAP_READ | CL_MAP_WRITE, tensors[1], take(BLOCK));
        CHECK(clSetKernelExecInfo(kernel("blend"), BATCH_SIZE_HINT, sizeof(cl_int), &(cl_int){2}));
        blend(over[0], over[1], over[2]);
        copy_in_map(tensors[0], CL_MAP_READ | CL_MAP_WRITE, emit(BLOCK), tensors[0]);
    }
    finish();
    for (size_t i = 0; i < 3; i++) {
        release(over[i]);
        clSVMFree(context, tensors[i]);
    }
}

/* The input arrives with no call to announce it. */
static void fine_grained_svm(void)
{
    uint8_t *in = allocate(CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, BLOCK),
            *out = allocate(CL_MEM_SVM_FINE_GRAIN_BUFFER, BLOCK),
            *table = allocate(CL_MEM_SVM_FINE_GRAIN_BUFFER, BLOCK);
    fill_noise(table, BLOCK, 1);
    memset(out, 0, BLOCK);
    while (next_frame()) {
        memcpy(in, take(BLOCK), BLOCK);
        blend_at(clSetKernelArgSVMPointer, out, in, table);
        finish();
        memcpy(emit(BLOCK), out, BLOCK);
    }
    CHECK(clEnqueueSVMFree(queue, 3, (void *[]){in, out, table}, NULL, NULL, NO_EVENTS));
    finish();
}

static void run_in_one_allocation(size_t gap)
{
    uint8_t *in = allocate(0, 4 * (BLOCK + gap)), *state = in + BLOCK + gap, *table = state + BLOCK + gap,
            *out = table + BLOCK + gap, noise[BLOCK];
    fill_noise(noise, BLOCK, 1);
    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, table, noise, BLOCK, NO_EVENTS));
    CHECK(clEnqueueSVMMemFill(queue, state, &(cl_uint){7}, sizeof(cl_uint), BLOCK, NO_EVENTS));
    while (next_frame()) {
        CHECK(clEnqueueSVMMemcpy(queue, CL_FALSE, in, take(BLOCK), BLOCK, NO_EVENTS));
        blend_at(clSetKernelArgSVMPointer, out, in, table);
        blend_at(clSetKernelArgSVMPointer, out, out, state);
        CHECK(clEnqueueSVMMemcpy(queue, CL_FALSE, state, out, BLOCK, NO_EVENTS));
        CHECK(clEnqueueSVMMemcpy(queue, CL_FALSE, emit(BLOCK), out, BLOCK, NO_EVENTS));
        finish();
    }
    clSVMFree(context, in);
}

static void addresses_inside_svm(void)
{
    run_in_one_allocation(0);
}

/* No sub-buffer can begin at these. */
static void unaligned_addresses_inside_svm(void)
{
    run_in_one_allocation(4);
}

static void svm_for_each_frame(void)
{
    Net net = new_net();
    while (next_frame()) {
        uint8_t *in = allocate(0, BLOCK);
        copy_in_map(in, CL_MAP_WRITE, in, take(BLOCK));
        cl_kernel layer = BIND(kernel("blend"), net.out, net.in, net.weights);
        CHECK(clSetKernelArgSVMPointer(layer, 1, in));
        launch(layer);
        collect(net.out);
        clSVMFree(context, in);
    }
}

/* Weights and the input pass through host allocations. */
static void unified_shared_memory(void)
{
    uint8_t *host = CREATE(EXTENSION(HostAllocate, "clHostMemAllocINTEL"), context, NULL, BLOCK, 0),
            *on_device[3];
    CopyMemory *copy = EXTENSION(CopyMemory, "clEnqueueMemcpyINTEL");
    SetPointer *set = EXTENSION(SetPointer, "clSetKernelArgMemPointerINTEL");
    for (size_t i = 0; i < 3; i++)
        on_device[i] =
            CREATE(EXTENSION(DeviceAllocate, "clDeviceMemAllocINTEL"), context, device, NULL, BLOCK, 0);
    void *staged = CREATE(EXTENSION(HostAllocate, "clHostMemAllocINTEL"), context, NULL, BLOCK, 0);
    fill_noise(staged, BLOCK, 1);
    CHECK(copy(queue, CL_TRUE, on_device[0], staged, BLOCK, NO_EVENTS));
    CHECK(EXTENSION(FreeMemory, "clMemFreeINTEL")(context, staged));
    CHECK(EXTENSION(FillMemory, "clEnqueueMemFillINTEL")(queue, on_device[1], &(cl_uint){7}, sizeof(cl_uint),
                                                         BLOCK, NO_EVENTS));
    while (next_frame()) {
        memcpy(host, take(BLOCK), BLOCK);
        blend_at(set, on_device[2], host, on_device[0]);
        blend_at(set, on_device[1], on_device[2], on_device[1]);
        CHECK(copy(queue, CL_TRUE, emit(BLOCK), on_device[1], BLOCK, NO_EVENTS));
    }
    for (size_t i = 0; i < 4; i++)
        CHECK(EXTENSION(FreeMemory, "clMemFreeINTEL")(context, i < 3 ? on_device[i] : host));
}

static void run_plainly(void)
{
    for (Net net = new_net(); next_frame();)
        run_frame(net);
}

static void kernel_that_follows_pointers(void)
{
    void *reached = allocate(0, BLOCK);
    CHECK(clSetKernelExecInfo(kernel("blend"), CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof reached, &reached));
    run_plainly();
    clSVMFree(context, reached);
}

const Habit pointer_habits[] = {
    HABIT(buffers_over_svm),
    HABIT(fine_grained_svm),
    HABIT(addresses_inside_svm),
    HABIT(unaligned_addresses_inside_svm),
    HABIT(svm_for_each_frame),
    HABIT(unified_shared_memory),
    HABIT(kernel_that_follows_pointers),

    END_OF_HABITS,
};
