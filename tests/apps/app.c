#include "app.h"

#define EMBED(name, path)                                                                                    \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection");                  \
    extern const char name[] __attribute__((visibility("hidden")))

EMBED(kernels_source, "tests/apps/kernels.cl");
EMBED(images_source, "tests/apps/images.cl");

enum { SKIPPED = 77, MOST_KEPT = 512 };

cl_platform_id platform;
cl_device_id device;
cl_context context;
cl_command_queue queue;
_Thread_local cl_int creation_status;

static cl_mem kept_memory[MOST_KEPT];
static cl_command_queue kept_queues[MOST_KEPT];
static struct {
    const char *name;
    cl_kernel kernel;
} kept_kernels[MOST_KEPT];
static size_t memory_count, queue_count, kernel_count;
static cl_program kernels_program, images_program;

void fail(const char *reason)
{
    fprintf(stderr, "app: %s\n", reason);
    exit(1);
}

void need(bool present, const char *feature)
{
    if (present)
        return;
    fprintf(stderr, "app: the device lacks %s\n", feature);
    exit(SKIPPED);
}

void check(cl_int status, const char *call)
{
    if (status == CL_SUCCESS)
        return;
    fprintf(stderr, "app: error %d from %s\n", status, call);
    exit(1);
}

void *created(void *object, const char *call)
{
    check(creation_status, call);
    return object;
}

static size_t next_place(size_t *count)
{
    if (*count == MOST_KEPT)
        fail("too many objects kept");
    return (*count)++;
}

void open_device(cl_uint devices)
{
    cl_device_id found[2];
    cl_uint count = 0;
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, COUNT(found), found, &count));
    device = found[0];
    context = CREATE(clCreateContext, NULL, count < devices ? count : devices, found, NULL, NULL);
    queue = new_queue(device, 0);
}

void close_device(void)
{
    for (size_t i = 0; i < queue_count; i++)
        CHECK(clFinish(kept_queues[i]));
    while (kernel_count)
        CHECK(clReleaseKernel(kept_kernels[--kernel_count].kernel));
    while (memory_count)
        release(kept_memory[--memory_count]);
    while (queue_count)
        CHECK(clReleaseCommandQueue(kept_queues[--queue_count]));
    if (kernels_program)
        CHECK(clReleaseProgram(kernels_program));
    if (images_program)
        CHECK(clReleaseProgram(images_program));
    kernels_program = images_program = NULL;
    CHECK(clReleaseContext(context));
}

uint32_t next_random(uint32_t *state)
{
    uint32_t x = *state += 0x9e3779b9U;
    x = (x ^ (x >> 16)) * 0x21f0aaadU;
    x = (x ^ (x >> 15)) * 0x735a2d97U;
    return x ^ (x >> 15);
}

void fill_noise(void *bytes, size_t size, uint32_t seed)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] = (uint8_t)next_random(&seed);
}

cl_mem create_buffer(cl_mem_flags flags, size_t size, const void *host)
{
    return CREATE(clCreateBuffer, context, flags, size, (void *)host);
}

void release(cl_mem memory)
{
    CHECK(clReleaseMemObject(memory));
}

cl_mem keep(cl_mem memory)
{
    return kept_memory[next_place(&memory_count)] = memory;
}

cl_mem buffer(size_t size)
{
    return keep(create_buffer(CL_MEM_READ_WRITE, size, NULL));
}

cl_mem noise_buffer(cl_mem_flags flags, size_t size, uint32_t seed)
{
    void *bytes = malloc(size);
    if (!bytes)
        fail("out of memory");
    fill_noise(bytes, size, seed);
    cl_mem memory = create_buffer(flags | CL_MEM_COPY_HOST_PTR, size, bytes);
    free(bytes);
    return keep(memory);
}

cl_mem weights(uint32_t seed)
{
    return noise_buffer(CL_MEM_READ_WRITE, BLOCK, seed);
}

cl_command_queue new_queue(cl_device_id target, cl_command_queue_properties properties)
{
    return kept_queues[next_place(&queue_count)] = CREATE(clCreateCommandQueue, context, target, properties);
}

void swap(cl_mem *a, cl_mem *b)
{
    cl_mem first = *a;
    *a = *b;
    *b = first;
}

void upload(cl_mem memory, const void *block)
{
    CHECK(clEnqueueWriteBuffer(queue, memory, CL_TRUE, 0, BLOCK, block, NO_EVENTS));
}

void download(cl_mem memory, void *block)
{
    CHECK(clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, BLOCK, block, NO_EVENTS));
}

cl_program program_from(const char *source)
{
    return CREATE(clCreateProgramWithSource, context, 1, &source, NULL);
}

cl_program build(cl_program program, const char *options)
{
    if (clBuildProgram(program, 0, NULL, options, NULL, NULL) == CL_SUCCESS)
        return program;
    static char log[1 << 16];
    CHECK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    fail(log);
}

cl_program shared_program(void)
{
    if (!kernels_program)
        kernels_program = build(program_from(kernels_source), "");
    return kernels_program;
}

static cl_kernel lasting_kernel(cl_program program, const char *name)
{
    for (size_t i = 0; i < kernel_count; i++)
        if (!strcmp(kept_kernels[i].name, name))
            return kept_kernels[i].kernel;
    size_t place = next_place(&kernel_count);
    kept_kernels[place].name = name;
    return kept_kernels[place].kernel = CREATE(clCreateKernel, program, name);
}

cl_kernel kernel(const char *name)
{
    return lasting_kernel(shared_program(), name);
}

cl_kernel image_kernel(const char *name)
{
    if (!images_program)
        images_program = build(program_from(images_source), NULL);
    return lasting_kernel(images_program, name);
}

cl_kernel set_bytes(cl_kernel target, cl_uint index, size_t size, const void *value)
{
    CHECK(clSetKernelArg(target, index, size, value));
    return target;
}

cl_kernel set_uint(cl_kernel target, cl_uint index, cl_uint value)
{
    return set_bytes(target, index, sizeof value, &value);
}

cl_kernel bind_memory(cl_kernel target, const cl_mem *objects, size_t count)
{
    for (cl_uint i = 0; i < count; i++)
        set_bytes(target, i, sizeof(cl_mem), &objects[i]);
    return target;
}

void launch_items(cl_kernel target, size_t items)
{
    CHECK(clEnqueueNDRangeKernel(queue, target, 1, NULL, &items, SIZES(items < GROUP ? items : GROUP),
                                 NO_EVENTS));
}

void launch(cl_kernel target)
{
    launch_items(target, WORDS);
}

void scramble(cl_mem out, cl_mem in, cl_uint salt)
{
    launch(set_uint(BIND(kernel("scramble"), out, in), 2, salt));
}

void blend(cl_mem out, cl_mem a, cl_mem b)
{
    launch(BIND(kernel("blend"), out, a, b));
}

void finish(void)
{
    CHECK(clFinish(queue));
}
