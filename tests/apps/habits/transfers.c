/* Reads and writes, and the ways in which an app learns that they are done. */
#include "habit.h"

#include <sched.h>

static void blocking(void)
{
    Net net = new_net();
    while (next_frame())
        run_frame(net);
}

/* Both transfers reuse one host array, so bytes taken from it at the wrong moment are another frame's. */
static void run_non_blocking(void (*wait)(cl_event))
{
    Net net = new_net();
    uint8_t in[BLOCK], out[BLOCK];
    while (next_frame()) {
        cl_event done;
        memcpy(in, take(BLOCK), BLOCK);
        write_range(net.in, CL_FALSE, 0, BLOCK, in);
        infer(net);
        CHECK(clEnqueueReadBuffer(queue, net.out, CL_FALSE, 0, BLOCK, out, 0, NULL, &done));
        CHECK(clFlush(queue));
        wait(done);
        memcpy(emit(BLOCK), out, BLOCK);
        fill_garbage(out, BLOCK);
        CHECK(clReleaseEvent(done));
    }
}

static void wait_for_queue(cl_event event)
{
    (void)event;
    finish();
}

static void wait_for_event(cl_event event)
{
    CHECK(clWaitForEvents(1, &event));
}

static void poll_event(cl_event event)
{
    for (cl_int status = CL_QUEUED; status > CL_COMPLETE; sched_yield())
        CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
}

static void wait_for_callback(cl_event event)
{
    request_callback(event);
    await_callback();
}

static void wait_for_later_marker(cl_event event)
{
    CHECK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &event));
    wait_and_release(event);
}

static void non_blocking_then_finish(void)
{
    run_non_blocking(wait_for_queue);
}

static void non_blocking_then_wait(void)
{
    run_non_blocking(wait_for_event);
}

static void non_blocking_then_poll(void)
{
    run_non_blocking(poll_event);
}

static void non_blocking_then_callback(void)
{
    run_non_blocking(wait_for_callback);
}

static void non_blocking_then_marker(void)
{
    run_non_blocking(wait_for_later_marker);
}

static void CL_CALLBACK ignore(cl_event event, cl_int status, void *unused)
{
    (void)event;
    (void)status;
    (void)unused;
}

/* A driver may hold the event's lock while it reports progress. The gate lets the callbacks be set in time.
 */
static void callbacks_before_completion(void)
{
    Net net = new_net();
    while (next_frame()) {
        cl_event gate = CREATE(clCreateUserEvent, context), done;
        feed(net.in);
        infer(net);
        CHECK(clEnqueueReadBuffer(queue, net.out, CL_FALSE, 0, BLOCK, emit(BLOCK), 1, &gate, &done));
        CHECK(clSetEventCallback(done, CL_SUBMITTED, ignore, NULL));
        CHECK(clSetEventCallback(done, CL_RUNNING, ignore, NULL));
        CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
        CHECK(clReleaseEvent(gate));
        wait_and_release(done);
    }
}

static void all_frames_in_flight(void)
{
    Net net = new_net();
    while (next_frame()) {
        feed_non_blocking(net.in);
        infer(net);
        collect_non_blocking(net.out);
    }
    finish();
}

/* Only the last read blocks; the in-order queue vouches for the others. */
static void several_inputs_and_outputs(void)
{
    cl_mem first = weights(1), second = weights(2), a = buffer(BLOCK), b = buffer(BLOCK);
    while (next_frame()) {
        write_range(second, CL_FALSE, 0, BLOCK, take(BLOCK));
        write_range(first, CL_FALSE, 600, 13, take(13));
        write_range(first, CL_FALSE, 0, HALF, take(HALF));
        blend(a, first, second);
        blend(b, second, first);
        read_range(b, CL_FALSE, 0, BLOCK, emit(BLOCK));
        read_range(a, CL_FALSE, 801, 7, emit(7));
        read_range(a, CL_TRUE, 0, HALF, emit(HALF));
    }
}

static void input_in_mid_frame(void)
{
    Net net = new_net();
    while (next_frame()) {
        feed(net.in);
        infer(net);
        feed(net.in);
        blend(net.out, net.out, net.in);
        collect(net.out);
    }
}

/* Both outputs come from one buffer, which changes between the reads. */
static void output_in_mid_frame(void)
{
    Net net = new_net();
    while (next_frame()) {
        run_frame(net);
        scramble(net.out, net.out, 1);
        collect(net.out);
    }
}

static void padded_host_rows(void)
{
    Net net = new_net();
    while (next_frame()) {
        feed_by_rect(net.in);
        infer(net);
        collect_by_rect(net.out);
    }
}

/* Boxes inside a 32 x 8 x 4 volume, with origins on both sides of the transfer. */
static void rect_windows(void)
{
    cl_mem volume = weights(1), out = buffer(BLOCK);
    uint8_t host[2 * BLOCK];
    while (next_frame()) {
        fill_garbage(host, sizeof host);
        for (size_t slice = 0; slice < 2; slice++)
            copy_rows(host + (slice + 1) * 400 + 2 * 40 + 3, 40, take(100), 20, 20, 5);
        CHECK(clEnqueueWriteBufferRect(queue, volume, CL_TRUE, SIZES(8, 1, 1), SIZES(3, 2, 1),
                                       SIZES(20, 5, 2), 32, 256, 40, 400, host, NO_EVENTS));
        scramble(out, volume, 1);
        CHECK(clEnqueueReadBufferRect(queue, out, CL_TRUE, SIZES(4, 1, 0), ORIGIN, SIZES(24, 6, 3), 32, 256,
                                      0, 0, emit(432), NO_EVENTS));
    }
}

static void double_buffered(void)
{
    Net nets[2] = {new_net(), {0}};
    nets[1] = (Net){.in = buffer(BLOCK), .weights = nets[0].weights, .out = nets[0].out};
    feed(nets[0].in);
    while (next_frame()) {
        infer(nets[frame % 2]);
        if (frame + 1 < frame_count)
            feed_non_blocking(nets[(frame + 1) % 2].in);
        collect(nets[frame % 2].out);
    }
}

/* The next frame is uploaded and launched, on a queue of its own, before the last one is read. */
static void double_buffered_launches(void)
{
    cl_command_queue queues[2] = {queue, new_queue(device, 0)};
    Net nets[2] = {new_net(), {0}};
    nets[1] = (Net){.in = buffer(BLOCK), .weights = nets[0].weights, .out = buffer(BLOCK)};
    for (size_t step = 0; step <= frame_count; step++) {
        if (step < frame_count) {
            queue = queues[step % 2];
            feed_non_blocking(nets[step % 2].in);
            infer(nets[step % 2]);
        }
        if (step > 0) {
            queue = queues[(step - 1) % 2];
            collect(nets[(step - 1) % 2].out);
        }
    }
}

const Habit transfer_habits[] = {
    HABIT(blocking),
    HABIT(non_blocking_then_finish),
    HABIT(non_blocking_then_wait),
    HABIT(non_blocking_then_poll),
    HABIT(non_blocking_then_callback),
    HABIT(non_blocking_then_marker),
    HABIT(callbacks_before_completion),
    HABIT(all_frames_in_flight),
    HABIT_WITH(several_inputs_and_outputs, {BLOCK, 13, HALF}, {BLOCK, 7, HALF}),
    HABIT_WITH(input_in_mid_frame, {BLOCK, BLOCK}, {BLOCK}),
    HABIT_WITH(output_in_mid_frame, {BLOCK}, {BLOCK, BLOCK}),
    HABIT(padded_host_rows),
    HABIT_WITH(rect_windows, {200}, {432}),
    HABIT(double_buffered),
    HABIT(double_buffered_launches),
    END_OF_HABITS,
};
