#include "habit.h"

#include <errno.h>
#include <semaphore.h>
#include <sys/stat.h>

Net new_net(void)
{
    Net net = {.weights = weights(1)};
    net.in = buffer(BLOCK);
    net.out = buffer(BLOCK);
    return net;
}

void infer(Net net)
{
    blend(net.out, net.in, net.weights);
}

void run_frame(Net net)
{
    feed(net.in);
    infer(net);
    collect(net.out);
}

void run_frames(cl_kernel bound, cl_mem out, cl_mem in)
{
    while (next_frame()) {
        feed(in);
        launch(bound);
        collect(out);
    }
}

cl_event launch_after(cl_command_queue target, cl_kernel bound, cl_event after)
{
    cl_event done;
    CHECK(clEnqueueNDRangeKernel(target, bound, 1, NULL, SIZES(WORDS), SIZES(GROUP), after ? 1 : 0,
                                 after ? &after : NULL, &done));
    CHECK(clFlush(target));
    if (after)
        CHECK(clReleaseEvent(after));
    return done;
}

void wait_and_release(cl_event event)
{
    CHECK(clWaitForEvents(1, &event));
    CHECK(clReleaseEvent(event));
}

static sem_t called;

static void CL_CALLBACK post(cl_event event, cl_int status, void *semaphore)
{
    (void)event;
    (void)status;
    sem_post(semaphore);
}

void request_callback(cl_event event)
{
    sem_init(&called, 0, 0);
    CHECK(clSetEventCallback(event, CL_COMPLETE, post, &called));
}

void await_callback(void)
{
    while (sem_wait(&called))
        continue;
    sem_destroy(&called);
}

cl_event new_gate(void)
{
    cl_event gate = CREATE(clCreateUserEvent, context);
    CHECK(clRetainEvent(gate));
    return gate;
}

void open_gate(cl_event gate)
{
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clReleaseEvent(gate));
}

cl_event close_gate(cl_command_queue target)
{
    cl_event gate = new_gate();
    CHECK(clEnqueueBarrierWithWaitList(target, 1, &gate, NULL));
    CHECK(clReleaseEvent(gate));
    return gate;
}

void write_file(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file))
        fail("cannot write a file");
}

void write_header(const char *directory, const char *name, const char *text)
{
    char path[256];
    if (mkdir(directory, 0777) && errno != EEXIST)
        fail("cannot make a directory");
    snprintf(path, sizeof path, "%s/%s", directory, name);
    write_file(path, text, strlen(text));
}

bool is_rare(const void *bytes)
{
    return !memcmp(bytes, "\xff\xff\xff\xff", 4);
}

bool device_lists(cl_device_info query, const char *word)
{
    static char text[1 << 14];
    return clGetDeviceInfo(device, query, sizeof text, text, NULL) == CL_SUCCESS && strstr(text, word);
}

void *find_extension(const char *name)
{
    void *function = clGetExtensionFunctionAddressForPlatform(platform, name);
    need(function != NULL, name);
    return function;
}

void run_each_frame(void (*layer)(Net))
{
    Net net = new_net();
    while (next_frame()) {
        feed(net.in);
        layer(net);
        collect(net.out);
    }
}
