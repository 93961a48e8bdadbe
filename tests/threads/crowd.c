/*
 * crowd INPUT OUTPUT: threads that go through every family of the capture's hooks at once, from their first
 * call on, and never wait for each other. All get the same input, and each has a block of the output.
 */
#include "habits/habit.h"

#include <pthread.h>
#include <semaphore.h>

enum { THREADS = 4 };

static const char source[] = "kernel void mix_in(global uint *out, global const uint *in, uint salt) {"
                             "    out[get_global_id(0)] = in[get_global_id(0)] * 3 + salt; }";

typedef struct {
    pthread_t thread;
    cl_uint number;
    cl_command_queue queue;
    cl_program program;
    sem_t called;
} Member;

static const uint8_t *inputs;
static uint8_t *outputs;
static pthread_barrier_t start;

static void CL_CALLBACK post(cl_event event, cl_int status, void *semaphore)
{
    (void)event;
    check(status, "a read");
    sem_post(semaphore);
}

static void CL_CALLBACK free_host_pointer(cl_mem memory, void *host)
{
    (void)memory;
    free(host);
}

static cl_mem wrap_input(Member *member, const uint8_t *input)
{
    void *host = calloc(1, BLOCK);
    cl_mem memory = create_buffer(CL_MEM_USE_HOST_PTR, BLOCK, host);
    CHECK(clSetMemObjectDestructorCallback(memory, free_host_pointer, host));
    void *mapped =
        CREATE(clEnqueueMapBuffer, member->queue, memory, CL_TRUE, CL_MAP_WRITE, 0, BLOCK, NO_EVENTS);
    CHECK(clEnqueueUnmapMemObject(member->queue, memory, memcpy(mapped, input, BLOCK), NO_EVENTS));
    return memory;
}

static void run_members_frame(Member *member, size_t number)
{
    cl_mem in = wrap_input(member, inputs + number * BLOCK), out = create_buffer(0, BLOCK, NULL);
    cl_kernel layer =
        set_uint(BIND(CREATE(clCreateKernel, member->program, "mix_in"), out, in), 2, member->number);
    cl_event gate = new_gate(), launched = launch_after(member->queue, layer, gate), read;
    CHECK(clEnqueueReadBuffer(member->queue, out, CL_FALSE, 0, BLOCK,
                              outputs + (number * THREADS + member->number) * BLOCK, 0, NULL, &read));
    CHECK(clSetEventCallback(read, CL_COMPLETE, post, &member->called));
    CHECK(clFlush(member->queue));
    release(in);
    open_gate(gate);
    wait_and_release(launched);
    sem_wait(&member->called);
    wait_and_release(read);
    CHECK(clReleaseKernel(layer));
    release(out);
}

static void *run_member(void *argument)
{
    Member *member = argument;
    pthread_barrier_wait(&start);
    clGetExtensionFunctionAddressForPlatform(platform, "clSetContentSizeBufferPoCL");
    CHECK(clReleaseSampler(CREATE(clCreateSampler, context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST)));
    member->program = build(program_from(source), "");
    pthread_barrier_wait(&start);
    for (size_t number = 0; number < frame_count; number++)
        run_members_frame(member, number);
    CHECK(clReleaseProgram(member->program));
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        fail("usage: crowd INPUT OUTPUT");
    load_frames(&(Layout){{BLOCK}, {THREADS * BLOCK}}, argv[1]);
    inputs = take(frame_count * BLOCK);
    outputs = emit(frame_count * THREADS * BLOCK);
    open_device(1);
    pthread_barrier_init(&start, NULL, THREADS);
    Member members[THREADS];
    for (cl_uint i = 0; i < THREADS; i++) {
        members[i] = (Member){.number = i, .queue = new_queue(device, 0)};
        sem_init(&members[i].called, 0, 0);
        if (pthread_create(&members[i].thread, NULL, run_member, &members[i]))
            fail("cannot start a thread");
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(members[i].thread, NULL);
    close_device();
    save_frames(argv[2]);
    return 0;
}
