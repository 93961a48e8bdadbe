/* What frameworks on phones do: imports, prepared launches and hints. The embedded layer supplies most. */
#include "embedded_layer.h"
#include "habit.h"

#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    int descriptor;
    void *pixels;
} DmaBuf;

typedef cl_mem Importer(DmaBuf);

static DmaBuf new_dma_buf(void)
{
    DmaBuf made = {.descriptor = memfd_create("camera", 0)};
    if (ftruncate(made.descriptor, BLOCK) ||
        (made.pixels = mmap(NULL, BLOCK, PROT_READ | PROT_WRITE, MAP_SHARED, made.descriptor, 0)) ==
            MAP_FAILED)
        fail("cannot make a camera buffer");
    return made;
}

static cl_mem import_by_property(DmaBuf frame_buffer, cl_mem_properties kind)
{
    const cl_mem_properties properties[] = {
        kind, (cl_mem_properties)frame_buffer.descriptor, DEVICE_HANDLE_LIST, (cl_mem_properties)device, 0,
        0};
    return CREATE(clCreateBufferWithProperties, context, properties, 0, BLOCK, NULL);
}

static cl_mem import_external(DmaBuf frame_buffer)
{
    return import_by_property(frame_buffer, DMA_BUF_HANDLE);
}

static cl_mem import_opaque(DmaBuf frame_buffer)
{
    return import_by_property(frame_buffer, OPAQUE_HANDLE);
}

static cl_mem import_arm(DmaBuf frame_buffer)
{
    const cl_import_properties_arm properties[] = {CL_IMPORT_TYPE_ARM, CL_IMPORT_TYPE_DMA_BUF_ARM, 0};
    return CREATE(EXTENSION(Import, "clImportMemoryARM"), context, 0, properties, &frame_buffer.descriptor,
                  BLOCK);
}

static cl_mem import_arm_host(DmaBuf frame_buffer)
{
    return CREATE(EXTENSION(Import, "clImportMemoryARM"), context, 0, NULL, frame_buffer.pixels, BLOCK);
}

static cl_mem import_qualcomm(DmaBuf frame_buffer)
{
    cl_mem_ion_host_ptr described = {
        {CL_MEM_ION_HOST_PTR_QCOM, CL_MEM_HOST_UNCACHED_QCOM}, frame_buffer.descriptor, frame_buffer.pixels};
    return create_buffer(CL_MEM_USE_HOST_PTR | CL_MEM_EXT_HOST_PTR_QCOM, BLOCK, &described);
}

/* The camera fills three buffers in turn. */
static void run_camera(Importer *import, bool imports_once)
{
    Net net = new_net();
    DmaBuf ring[3] = {new_dma_buf(), new_dma_buf(), new_dma_buf()};
    cl_mem imported[3];
    for (size_t i = 0; imports_once && i < 3; i++)
        imported[i] = keep(import(ring[i]));
    while (next_frame()) {
        memcpy(ring[frame % 3].pixels, take(BLOCK), BLOCK);
        net.in = imports_once ? imported[frame % 3] : import(ring[frame % 3]);
        CHECK(EXTENSION(HandOver, "clEnqueueAcquireExternalMemObjectsKHR")(queue, 1, &net.in, NO_EVENTS));
        infer(net);
        CHECK(EXTENSION(HandOver, "clEnqueueReleaseExternalMemObjectsKHR")(queue, 1, &net.in, NO_EVENTS));
        collect(net.out);
        if (!imports_once)
            release(net.in);
    }
}

static void camera_as_external_memory(void)
{
    run_camera(import_external, true);
}

static void camera_imported_for_each_frame(void)
{
    run_camera(import_external, false);
}

static void camera_by_arm_import(void)
{
    run_camera(import_arm, true);
}

static void camera_by_arm_host_import(void)
{
    run_camera(import_arm_host, true);
}

static void camera_by_qualcomm_pointer(void)
{
    run_camera(import_qualcomm, true);
}

static void opaque_import(void)
{
    run_camera(import_opaque, true);
}

typedef void *NewCommandBuffer(cl_uint, const cl_command_queue *, const cl_ulong *, cl_int *);
typedef cl_int AddLaunch(void *, cl_command_queue, const cl_ulong *, cl_kernel, cl_uint, const size_t *,
                         const size_t *, const size_t *, cl_uint, const cl_uint *, cl_uint *, void *);
typedef cl_int EnqueueCommandBuffer(cl_uint, cl_command_queue *, void *, EVENTS);

/* A kernel object for each launch: PoCL 3 reads the arguments only as the buffer is enqueued. */
static void *fill_command_buffer(Net net, cl_mem state)
{
    void *commands = CREATE(EXTENSION(NewCommandBuffer, "clCreateCommandBufferKHR"), 1, &queue, NULL);
    AddLaunch *add = EXTENSION(AddLaunch, "clCommandNDRangeKernelKHR");
    cl_uint first;
    CHECK(add(commands, NULL, NULL, BIND(kernel("blend"), net.out, net.in, net.weights), 1, NULL,
              SIZES(WORDS), SIZES(GROUP), 0, NULL, &first, NULL));
    CHECK(add(commands, NULL, NULL, BIND(kernel("blend_three"), state, net.out, state, net.in), 1, NULL,
              SIZES(WORDS), SIZES(GROUP), 1, &first, NULL, NULL));

    CHECK(EXTENSION(OnRecording, "clFinalizeCommandBufferKHR")(commands));
    return commands;
}

static void command_buffer(void)
{
    need(device_lists(CL_DEVICE_EXTENSIONS, "cl_khr_command_buffer"), "command buffers");
    Net net = new_net();
    cl_mem state = noise_buffer(0, BLOCK, 2);
    void *commands = fill_command_buffer(net, state);
    while (next_frame()) {
        cl_event done;
        feed(net.in);
        CHECK(
            EXTENSION(EnqueueCommandBuffer, "clEnqueueCommandBufferKHR")(0, NULL, commands, 0, NULL, &done));
        wait_and_release(done);
        collect(state);
    }
    CHECK(EXTENSION(OnRecording, "clReleaseCommandBufferKHR")(commands));
}

/* Each enqueue names the frame's input buffer, a scalar and a size anew. */
static void run_recording(bool skips_an_update)
{
    Net net = new_net();
    cl_mem inputs[2] = {buffer(BLOCK), buffer(BLOCK)};
    cl_command_queue plain = queue;
    queue = new_queue(device, RECORDABLE_QUEUE);
    void *recording = CREATE(EXTENSION(NewRecording, "clNewRecordingQCOM"), queue);
    infer(net);
    launch_items(set_uint(BIND(kernel("scramble"), net.out, net.out), 2, 1), GROUP);
    CHECK(EXTENSION(OnRecording, "clEndRecordingQCOM")(recording));
    queue = plain;
    while (next_frame()) {
        const NewArgument arguments[] = {{0, 1, sizeof(cl_mem), &inputs[frame % 2]},
                                         {1, 2, sizeof(cl_uint), &(cl_uint){9}}};
        feed(inputs[frame % 2]);
        CHECK(EXTENSION(EnqueueRecording, "clEnqueueRecordingQCOM")(
            queue, recording, skips_an_update && frame ? 1 : 2, arguments, 0, NULL, 1,
            &(NewSize){1, SIZES(WORDS)}, 0, NULL, NO_EVENTS));
        collect(net.out);
    }
    CHECK(EXTENSION(OnRecording, "clReleaseRecordingQCOM")(recording));
}

static void recordable_queue(void)
{
    run_recording(false);
}

static void recording_that_relies_on_an_old_update(void)
{
    run_recording(true);
}

static void hints(void)
{
    const cl_context_properties for_context[] = {PERFORMANCE_HINT, PERFORMANCE_LOW, 0};
    const cl_queue_properties for_queue[] = {CL_QUEUE_PRIORITY_KHR, CL_QUEUE_PRIORITY_LOW_KHR, 0};
    CHECK(clReleaseContext(CREATE(clCreateContext, for_context, 1, &device, NULL, NULL)));
    CHECK(EXTENSION(SetHint, "clSetPerfHintQCOM")(context, PERFORMANCE_HIGH));
    cl_command_queue plain = queue;
    queue = CREATE(clCreateCommandQueueWithProperties, context, device, for_queue);
    for (Net net = new_net(); next_frame();)
        run_frame(net);
    CHECK(clReleaseCommandQueue(queue));
    queue = plain;
}

const Habit embedded_habits[] = {
    HABIT(camera_as_external_memory),
    HABIT(camera_imported_for_each_frame),
    HABIT(camera_by_arm_import),
    HABIT(camera_by_arm_host_import),
    HABIT(camera_by_qualcomm_pointer),
    HABIT(opaque_import),
    HABIT(command_buffer),
    HABIT(recordable_queue),
    HABIT(recording_that_relies_on_an_old_update),
    HABIT(hints),
    END_OF_HABITS,
};
