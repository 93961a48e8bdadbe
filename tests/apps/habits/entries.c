/* Apps with several kinds of work. */
#include "habit.h"

#include <pthread.h>

static void run_second_net(Net net)
{
    launch_items(BIND(kernel("total"), net.out, net.in), 1);
    read_range(net.out, CL_TRUE, 0, sizeof(cl_uint), emit(sizeof(cl_uint)));
}

static void run_two_nets(bool uploads_again, bool (*is_due)(const void *picture))
{
    Net net = new_net(), second = new_net();
    second.in = uploads_again ? second.in : net.in;
    while (next_frame()) {
        const void *picture = take(BLOCK);
        upload(net.in, picture);
        infer(net);
        collect(net.out);
        if (!is_due(picture))
            continue;
        if (uploads_again)
            upload(second.in, picture);
        run_second_net(second);
    }
}

static bool is_third(const void *picture)
{
    (void)picture;
    return frame % 3 == 2;
}

static bool is_hundredth(const void *picture)
{
    (void)picture;
    return frame % 100 == 99;
}

static bool looks_odd(const void *picture)
{
    return *(const uint8_t *)picture % 3 == 0;
}

static void second_net_on_the_same_buffer(void)
{
    run_two_nets(false, is_third);
}

static void second_net_on_the_same_picture(void)
{
    run_two_nets(true, is_third);
}

static void second_net_now_and_then(void)
{
    run_two_nets(true, is_hundredth);
}

static void second_net_by_the_data(void)
{
    run_two_nets(true, looks_odd);
}

static void second_net_on_the_first_ones_result(void)
{
    Net net = new_net(), second = new_net();
    while (next_frame()) {
        uint8_t *result = emit(BLOCK);
        feed(net.in);
        infer(net);
        download(net.out, result);
        if (frame % 4 == 1) {
            upload(second.in, result);
            run_second_net(second);
        }
    }
}

static void three_nets_with_their_own_pictures(void)
{
    Net nets[] = {new_net(), new_net(), new_net()};
    while (next_frame()) {
        size_t which = frame % 6 == 5 ? 2 : frame % 2;
        feed(nets[which].in);
        for (size_t layer = 0; layer < which; layer++)
            scramble(nets[which].in, nets[which].in, 1);
        infer(nets[which]);
        collect(nets[which].out);
    }
}

/* It is built at its first use, with a trial launch, and keeps a state in two buffers by turns. */
static void second_net_that_loads_late(void)
{
    Net net = new_net(), second = {0};
    while (next_frame()) {
        run_frame(net);
        if (frame % 3 != 1)
            continue;
        if (!second.in) {
            second = new_net();
            scramble(second.in, second.weights, 7);
            download(second.in, (uint8_t[BLOCK]){0});
        }
        blend(second.out, net.out, second.in);
        swap(&second.in, &second.out);
        run_second_net((Net){second.in, .out = second.weights});
    }
}

static void run_with_state(void (*reset)(cl_mem state), size_t interval)
{
    Net net = new_net();
    cl_mem state = buffer(BLOCK);
    while (next_frame()) {
        if (frame % interval == 0)
            reset(state);
        feed(net.in);
        blend(state, state, net.in);
        blend(net.out, state, net.weights);
        collect(net.out);
    }
}

static void fill_state(cl_mem state)
{
    fill_range(state, 0, BLOCK, 4, 3);
}

static void upload_state(cl_mem state)
{
    upload(state, (uint8_t[BLOCK]){1, 2, 3});
}

static void reset_by_a_fill(void)
{
    run_with_state(fill_state, 5);
}

static void reset_by_an_upload(void)
{
    run_with_state(upload_state, 5);
}

static void rare_reset(void)
{
    run_with_state(fill_state, 150);
}

static void key_frames(void)
{
    Net net = new_net();
    cl_mem key = buffer(BLOCK);
    for (cl_uint age = 0; next_frame(); age++) {
        feed(net.in);
        if (frame % 6 == 0) {
            blend(key, net.in, net.weights);
            age = 0;
        }
        blend(net.out, net.in, key);
        scramble(net.out, net.out, age);
        collect(net.out);
    }
}

static void key_frames_with_ping_pong(void)
{
    Net net = new_net();
    cl_mem older = buffer(BLOCK), newer = buffer(BLOCK);
    while (next_frame()) {
        feed(net.in);
        if (frame % 3 == 0)
            scramble(newer, net.in, 1);
        else
            blend(newer, net.in, older);
        blend(net.out, newer, net.weights);
        collect(net.out);
        swap(&older, &newer);
    }
}

static void one_net_at_two_sizes(void)
{
    Net net = new_net();
    while (next_frame())
        for (size_t done = 0, size = frame % 3 ? HALF : BLOCK; done < BLOCK; done += size) {
            write_range(net.in, CL_TRUE, 0, size, take(size));
            launch_items(BIND(kernel("blend"), net.out, net.in, net.weights), size / sizeof(cl_uint));
            read_range(net.out, CL_TRUE, 0, size, emit(size));
        }
}

struct worker {
    Net net;
    cl_command_queue queue;
    cl_kernel kernel;
    const uint8_t *pictures;
    uint8_t *results;
    size_t count, size;
};

static void *work(void *data)
{
    const struct worker *worker = data;
    for (size_t i = 0; i < worker->count; i++) {
        if (i == AWAITING_FRAME)
            await_model();
        CHECK(clEnqueueWriteBuffer(worker->queue, worker->net.in, CL_TRUE, 0, BLOCK,
                                   worker->pictures + i * BLOCK, NO_EVENTS));
        CHECK(clEnqueueNDRangeKernel(worker->queue, worker->kernel, 1, NULL,
                                     SIZES(worker->size / sizeof(cl_uint)), NULL, NO_EVENTS));
        CHECK(clEnqueueReadBuffer(worker->queue, worker->net.out, CL_TRUE, 0, worker->size,
                                  worker->results + i * worker->size, NO_EVENTS));
    }
    return NULL;
}

/* The first three quarters of the pictures go to one net, which has a state, and the rest to the other. */
static void two_nets_on_threads(void)
{
    size_t few = frame_count / 4, many = frame_count - few;
    struct worker workers[] = {{new_net(), new_queue(device, 0), kernel("blend"), take(many * BLOCK),
                                emit(many * BLOCK), many, BLOCK},
                               {new_net(), new_queue(device, 0), kernel("total"), take(few * BLOCK),
                                emit(few * sizeof(cl_uint)), few, sizeof(cl_uint)}};
    upload_state(workers[0].net.out);
    BIND(workers[0].kernel, workers[0].net.out, workers[0].net.in, workers[0].net.out);
    BIND(workers[1].kernel, workers[1].net.out, workers[1].net.in);
    pthread_t threads[COUNT(workers)];
    for (size_t i = 0; i < COUNT(workers); i++)
        if (pthread_create(&threads[i], NULL, work, &workers[i]))
            fail("cannot start a thread");
    for (size_t i = 0; i < COUNT(workers); i++)
        pthread_join(threads[i], NULL);
}

const Habit entry_habits[] = {
    HABIT_UP_TO(second_net_on_the_same_buffer, 2 * BLOCK),
    HABIT_UP_TO(second_net_on_the_same_picture, 2 * BLOCK),
    HABIT_UP_TO(second_net_now_and_then, 2 * BLOCK),
    HABIT_UP_TO(second_net_by_the_data, 2 * BLOCK),
    HABIT_UP_TO(second_net_on_the_first_ones_result, 2 * BLOCK),
    HABIT_UP_TO(second_net_that_loads_late, 2 * BLOCK),
    HABIT_UP_TO(two_nets_on_threads, BLOCK),
    HABIT(three_nets_with_their_own_pictures),
    HABIT(reset_by_a_fill),
    HABIT(reset_by_an_upload),
    HABIT(rare_reset),
    HABIT(key_frames),
    HABIT(key_frames_with_ping_pong),
    HABIT(one_net_at_two_sizes),
    END_OF_HABITS,
};
