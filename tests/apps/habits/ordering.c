/* Apps whose commands run in an order that queues, events and threads decide. */
#include "habit.h"

#include <pthread.h>

static cl_kernel bound_layer(Net net)
{
    return BIND(kernel("blend"), net.out, net.in, net.weights);
}

static cl_event feed_with_event(cl_command_queue target, cl_mem memory)
{
    cl_event done;
    CHECK(clEnqueueWriteBuffer(target, memory, CL_FALSE, 0, BLOCK, take(BLOCK), 0, NULL, &done));
    CHECK(clFlush(target));
    return done;
}

static void collect_after(cl_command_queue target, cl_mem memory, cl_event after)
{
    CHECK(clEnqueueReadBuffer(target, memory, CL_TRUE, 0, BLOCK, emit(BLOCK), 1, &after, NULL));
    CHECK(clReleaseEvent(after));
}

static cl_command_queue out_of_order_queue(void)
{
    cl_command_queue_properties supported = 0;
    CHECK(clGetDeviceInfo(device, CL_DEVICE_QUEUE_PROPERTIES, sizeof supported, &supported, NULL));
    need(supported & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, "out-of-order queues");
    return new_queue(device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

static void queues_joined_by_events(void)
{
    Net net = new_net();
    cl_command_queue compute = new_queue(device, CL_QUEUE_PROFILING_ENABLE), results = new_queue(device, 0);
    while (next_frame())
        collect_after(results, net.out,
                      launch_after(compute, bound_layer(net), feed_with_event(queue, net.in)));
}

static void queues_joined_by_host_waits(void)
{
    Net net = new_net();
    cl_command_queue first = queue, second = new_queue(device, 0);
    while (next_frame()) {
        feed_non_blocking(net.in);
        finish();
        wait_and_release(launch_after(second, bound_layer(net), NULL));
        scramble(net.out, net.out, 1);
        finish();
        queue = second;
        collect(net.out);
        queue = first;
    }
}

static void out_of_order_wait_lists(void)
{
    Net net = new_net();
    cl_mem side = buffer(BLOCK);
    queue = out_of_order_queue();
    while (next_frame()) {
        cl_event fed = feed_with_event(queue, net.in), branches[2], joined;
        CHECK(clRetainEvent(fed));
        branches[0] = launch_after(queue, bound_layer(net), fed);
        branches[1] = launch_after(queue, BIND(kernel("blend"), side, net.weights, net.in), fed);
        CHECK(clEnqueueNDRangeKernel(queue, BIND(kernel("blend"), net.out, net.out, side), 1, NULL,
                                     SIZES(WORDS), SIZES(GROUP), 2, branches, &joined));
        CHECK(clReleaseEvent(branches[0]));
        CHECK(clReleaseEvent(branches[1]));
        collect_after(queue, net.out, joined);
    }
}

static void barriers_and_markers(void)
{
    Net net = new_net();
    queue = out_of_order_queue();
    while (next_frame()) {
        cl_event marker;
        feed_non_blocking(net.in);
        CHECK(clEnqueueBarrierWithWaitList(queue, NO_EVENTS));
        infer(net);
        CHECK(clEnqueueBarrier(queue));
        scramble(net.out, net.out, 1);
        CHECK(clEnqueueMarker(queue, &marker));
        collect_after(queue, net.out, marker);
    }
}

/* The launch is enqueued before its input is written, and runs after. */
static void user_event_before_input(void)
{
    Net net = new_net();
    cl_command_queue compute = new_queue(device, 0);
    while (next_frame()) {
        cl_event gate = new_gate(), done = launch_after(compute, bound_layer(net), gate);
        feed(net.in);
        finish();
        open_gate(gate);
        collect_after(queue, net.out, done);
    }
}

/* A barrier holds one queue back while a launch that was enqueued later runs on another. */
static void user_event_reorders_launches(void)
{
    Net net = new_net();
    cl_command_queue late = new_queue(device, 0);
    while (next_frame()) {
        feed(net.in);
        cl_event gate = close_gate(late);
        cl_event done = launch_after(late, BIND(kernel("blend"), net.out, net.out, net.in), NULL);
        infer(net);
        finish();
        open_gate(gate);
        collect_after(late, net.out, done);
    }
}

static pthread_t start_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, function, argument))
        fail("cannot start a thread");
    return thread;
}

static void *infer_in_thread(void *net)
{
    infer(*(Net *)net);
    return NULL;
}

static void *collect_in_thread(void *net)
{
    collect(((Net *)net)->out);
    return NULL;
}

static void threads_in_turn(void)
{
    Net net = new_net();
    while (next_frame()) {
        feed(net.in);
        pthread_join(start_thread(infer_in_thread, &net), NULL);
        pthread_join(start_thread(collect_in_thread, &net), NULL);
    }
}

typedef struct {
    cl_command_queue queue;
    cl_kernel kernel;
    Net net;
} Branch;

static void *run_branch(void *argument)
{
    const Branch *branch = argument;
    Net net = branch->net;
    CHECK(clReleaseEvent(
        launch_after(branch->queue, BIND(branch->kernel, net.out, net.in, net.weights), NULL)));
    wait_and_release(launch_after(branch->queue, BIND(branch->kernel, net.out, net.out, net.in), NULL));
    return NULL;
}

/* The branches race, so their calls interleave differently in each frame. The start order varies too. */
static void threads_at_once(void)
{
    cl_mem in = buffer(BLOCK), out = buffer(BLOCK);
    Branch branches[2];
    for (uint32_t i = 0; i < COUNT(branches); i++) {
        branches[i].queue = new_queue(device, 0);
        branches[i].kernel = CREATE(clCreateKernel, shared_program(), "blend");
        branches[i].net = (Net){.in = in, .weights = weights(i), .out = buffer(BLOCK)};
    }
    for (uint32_t random = 1; next_frame();) {
        feed(in);
        finish();
        uint32_t leader = next_random(&random) % 2;
        pthread_t first = start_thread(run_branch, &branches[leader]);
        pthread_t second = start_thread(run_branch, &branches[1 - leader]);
        pthread_join(first, NULL);
        pthread_join(second, NULL);
        blend(out, branches[0].net.out, branches[1].net.out);
        collect(out);
    }
    for (size_t i = 0; i < COUNT(branches); i++)
        CHECK(clReleaseKernel(branches[i].kernel));
}

const Habit ordering_habits[] = {
    HABIT(queues_joined_by_events),
    HABIT(queues_joined_by_host_waits),
    HABIT(out_of_order_wait_lists),
    HABIT(barriers_and_markers),
    HABIT(user_event_before_input),
    HABIT(user_event_reorders_launches),
    HABIT(threads_in_turn),
    HABIT(threads_at_once),
    END_OF_HABITS,
};
