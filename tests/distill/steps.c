/* The distiller's steps one at a time, on events that no app and no device has made. */
#include "distill/ports/ports.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { SIZE = 64, FRAMES = 4 };
enum object { INPUT, WEIGHTS, OUTPUT, PING, PONG, OBJECT_COUNT };

static struct arena arena = {.exhausted = abort};
static struct trace trace;
static event_list events;

static int start(void **unused)
{
    (void)unused;
    arena_free(&arena);
    events = (event_list){0};
    trace = (struct trace){&arena, .ending = ENDING_EXIT};
    for (size_t i = 0; i < OBJECT_COUNT; i++) {
        APPEND(&arena, trace.objects.allocations)->size = SIZE;
        *APPEND(&arena, trace.objects.views) = (struct view){i, .size = SIZE};
        *APPEND(&arena, trace.created) = 0;
    }
    return 0;
}

static struct event *add(enum operation operation)
{
    struct event *event = *APPEND(&arena, events) = NEW(&arena, struct event, 1);
    event->command.operation = operation;
    event->issued = event->time = events.count;
    return event;
}

/* Each has bytes of its own. */
static struct event *transfer(enum operation operation, enum object object)
{
    struct event *event = add(operation);
    event->command.source = event->command.target = (struct region){object, linear_box(0, SIZE)};
    event->data = (struct bytes){memset(NEW(&arena, uint8_t, SIZE), (int)events.count, SIZE), SIZE};
    return event;
}

static struct event *launch(const char *kernel, enum object to, enum object from, enum object with)
{
    struct event *event = add(OP_LAUNCH);
    event->command.launch = (struct launch){.kernel = kernel, .dimensions = 1, .global = {SIZE}};
    const enum object objects[] = {to, from, with};
    for (size_t i = 0; i < COUNT_OF(objects); i++)
        *APPEND(&arena, event->command.launch.arguments) =
            (struct argument){ARGUMENT_VIEW, .view = objects[i]};
    return event;
}

/* One launch of set-up, and then frames of two whose state changes sides. */
static void run_app(void)
{
    transfer(OP_WRITE, WEIGHTS);
    launch("prepare", PING, WEIGHTS, WEIGHTS);
    for (size_t frame = 0; frame < FRAMES; frame++) {
        enum object old = frame % 2 ? PONG : PING, new = frame % 2 ? PING : PONG;
        transfer(OP_WRITE, INPUT);
        launch("update", new, old, INPUT);
        launch("project", OUTPUT, new, WEIGHTS);
        transfer(OP_READ, OUTPUT);
    }
    attach_transfers(&trace, &events);
}

static struct frames frames_of_app(void)
{
    run_app();
    struct frames frames;
    struct period period = find_period(&trace);
    assert_int_equal(find_frames(&trace, &period, &frames), THNEED_OK);
    return frames;
}

static void a_user_event_holds_back_only_its_queue(void **unused)
{
    (void)unused;
    static const uint64_t first_command = 1;
    const struct record_command gate = {.type = COMMAND_USER_EVENT},
                                held = {.type = COMMAND_COPY, .queue = 1, .in_order = true, .wait_count = 1},
                                behind = {.type = COMMAND_COPY, .queue = 1, .in_order = true},
                                elsewhere = {.type = COMMAND_COPY, .queue = 2, .in_order = true};
    struct queued commands[] = {{NULL, &gate, NULL, 0, 10},
                                {add(OP_COPY), &held, &first_command, 1, NONE},
                                {add(OP_COPY), &behind, NULL, 2, NONE},
                                {add(OP_COPY), &elsewhere, NULL, 3, NONE}};
    event_list order = order_commands(&arena, &(queued_list){commands, COUNT_OF(commands), 0});
    assert_int_equal(order.count, 3);
    assert_ptr_equal(order.items[0], commands[3].event);
    assert_ptr_equal(order.items[1], commands[1].event);
    assert_ptr_equal(order.items[2], commands[2].event);
}

static void a_transfer_goes_with_the_launch_that_has_its_bytes(void **unused)
{
    (void)unused;
    struct event *early = transfer(OP_WRITE, INPUT), *first = launch("first", OUTPUT, PING, PING);
    struct event *second = launch("second", PONG, INPUT, INPUT), *late = transfer(OP_READ, OUTPUT);
    attach_transfers(&trace, &events);
    assert_int_equal(first->before.count + second->after.count, 0);
    assert_ptr_equal(second->before.items[0], early);
    assert_ptr_equal(first->after.items[0], late);
}

static void the_period_leaves_out_the_set_up(void **unused)
{
    (void)unused;
    run_app();
    struct period period = find_period(&trace);
    assert_int_equal(period.start, 1);
    assert_int_equal(period.length, 2);
    assert_int_equal(period.changes, FRAMES - 1);
}

static void cutting_again_leaves_the_first_frames_alone(void **unused)
{
    (void)unused;
    struct frames frames = frames_of_app(),
                  joined = frames_recut(&frames, (struct recut){.skip = 1, .join = 3});
    assert_int_equal(joined.count, 1);
    assert_int_equal(joined.length, 6);
    assert_int_equal(joined.setup_end, 3);
    assert_int_equal(frames.count, FRAMES);
    assert_int_equal(frames.length, 2);
    assert_int_equal(frames.places[1][0], 3);
}

static void swapped_buffers_rotate_and_weights_are_no_port(void **unused)
{
    (void)unused;
    struct frames frames = frames_of_app();
    frame_command_list commands =
        find_frame_commands(&arena, &frames, NULL, &(struct notes){.arena = &arena});
    struct layout layout;
    assert_int_equal(lay_out_memory(&arena, &frames, &commands, &layout), THNEED_OK);
    assert_int_equal(layout.objects.allocations.count, OBJECT_COUNT);
    assert_int_equal(layout.objects.rotations.count, 1);
    assert_int_equal(layout.objects.rotations.items[0].count, 2);

    struct initial_bytes *initial = NEW(&arena, struct initial_bytes, OBJECT_COUNT);
    for (size_t i = 0; i < OBJECT_COUNT; i++)
        initial[i].data = NEW(&arena, uint8_t, SIZE);
    struct candidates candidates;
    assert_int_equal(find_candidates(&arena, &layout, initial, &candidates), THNEED_OK);
    assert_int_equal(candidates.inputs.count, 1);
    assert_true(candidates.inputs.items[0].varies);
    assert_int_equal(candidates.outputs.count, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_user_event_holds_back_only_its_queue, start),
        cmocka_unit_test_setup(a_transfer_goes_with_the_launch_that_has_its_bytes, start),
        cmocka_unit_test_setup(the_period_leaves_out_the_set_up, start),
        cmocka_unit_test_setup(cutting_again_leaves_the_first_frames_alone, start),
        cmocka_unit_test_setup(swapped_buffers_rotate_and_weights_are_no_port, start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
