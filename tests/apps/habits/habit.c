#include "habit.h"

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

bool is_rare(const void *bytes)
{
    return !memcmp(bytes, "\xff\xff\xff\xff", 4);
}

bool device_lists(cl_device_info query, const char *word)
{
    static char text[1 << 14];
    return clGetDeviceInfo(device, query, sizeof text, text, NULL) == CL_SUCCESS && strstr(text, word);
}
