/* Whatever the model, each way of using the library gives the app's bytes. */
#include "rig.h"

#include <pthread.h>

TEST(from_memory_that_is_then_freed)
{
    struct file file = read_file(rig.path);
    thneed_model *model;
    thneed_session *session;
    OK(thneed_model_load_memory(file.bytes, file.size, &model));
    memset(file.bytes, 0, file.size);
    free(file.bytes);
    OK(thneed_session_create(model, OPTIONS(), &session));
    check_frames(session, 0, rig.frames);
    thneed_session_destroy(session);
    thneed_model_destroy(model);
}

TEST(again_after_a_reset)
{
    thneed_session *session = new_session(OPTIONS());
    check_frames(session, 0, rig.frames - 1);
    OK(thneed_session_reset(session));
    check_frames(session, 0, rig.frames);
    thneed_session_destroy(session);
}

static void *run_all(void *model)
{
    thneed_session *session;
    bool ok = thneed_session_create(model, OPTIONS(), &session) == THNEED_OK;
    for (size_t frame = 0; ok && frame < rig.frames; frame++)
        ok = gives_the_apps_frame(session, frame);
    thneed_session_destroy(session);
    return ok ? &rig : NULL;
}

static void *load_and_run_all(void *unused)
{
    thneed_model *model;
    void *result = thneed_model_load(rig.path, &model) == THNEED_OK ? run_all(model) : unused;
    thneed_model_destroy(model);
    return result;
}

static void run_in_threads(void *(*function)(void *), void *argument)
{
    pthread_t threads[3];
    for (size_t i = 0; i < 3; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, function, argument), 0);
    for (size_t i = 0; i < 3; i++) {
        void *result;
        pthread_join(threads[i], &result);
        assert_non_null(result);
    }
}

TEST(in_parallel_threads)
{
    run_in_threads(run_all, rig.model);
}

TEST(loaded_in_parallel_threads)
{
    run_in_threads(load_and_run_all, NULL);
}

TEST(with_state_handed_between_two_sessions)
{
    thneed_session *sessions[2] = {new_session(OPTIONS()), new_session(OPTIONS())};
    for (size_t frame = 0; frame < rig.frames; frame++) {
        void *saved;
        size_t size;
        check_frames(sessions[frame % 2], frame, frame + 1);
        OK(thneed_session_save_state(sessions[frame % 2], &saved, &size));
        OK(thneed_session_restore_state(sessions[(frame + 1) % 2], saved, size));
        thneed_free(saved);
    }
    thneed_session_destroy(sessions[0]);
    thneed_session_destroy(sessions[1]);
}

TEST(with_memory_released_between_frames)
{
    thneed_session *session = new_session(OPTIONS());
    for (size_t frame = 0; frame < rig.frames; frame++) {
        OK(thneed_session_release_memory(session));
        if (frame % 3 == 0)
            OK(thneed_session_allocate_memory(session));
        check_frames(session, frame, frame + 1);
    }
    thneed_session_destroy(session);
}

static void read_every_tensor(void *count, thneed_session *session, const thneed_launch *launch)
{
    ++*(size_t *)count;
    for (size_t i = 0; i < launch->argument_count; i++) {
        void *bytes = malloc(launch->tensor_sizes[i] + 1);
        thneed_status status = thneed_session_read_tensor(session, i, bytes, launch->tensor_sizes[i]);
        free(bytes);
        assert_int_equal(status, launch->tensor_sizes[i] ? THNEED_OK : THNEED_ERROR_USAGE);
    }
}

TEST(under_an_observer)
{
    size_t launches = 0;
    thneed_session *session = new_session(OPTIONS());
    OK(thneed_session_set_observer(session, read_every_tensor, &launches));
    check_frames(session, 0, rig.frames);
    assert_true(launches >= rig.frames && launches % rig.frames == 0);
    thneed_session_destroy(session);
}

/* Scalars take host memory only. */
static cl_mem give_input(thneed_session *session, size_t frame, size_t index)
{
    const thneed_port *port = rig.in.ports[index];
    cl_mem buffer = new_buffer(session, port->size, port_bytes(&rig.in, frame, index));
    if (thneed_session_bind_input(session, port->name, buffer) != THNEED_OK) {
        assert_non_null(strstr(thneed_last_error(), "scalar"));
        OK(thneed_session_set_input(session, port->name, port_bytes(&rig.in, frame, index), port->size));
    }
    return buffer;
}

static void check_and_release(thneed_session *session, cl_mem buffer, const uint8_t *expected, size_t size)
{
    uint8_t *bytes = malloc(size);
    CL(clEnqueueReadBuffer(thneed_session_queue(session), buffer, CL_TRUE, 0, size, bytes, 0, NULL, NULL));
    assert_memory_equal(bytes, expected, size);
    free(bytes);
    CL(clReleaseMemObject(buffer));
}

/* All frames are in flight at once, each with buffers of its own. The inputs must come through unharmed. */
static void run_on_bound_buffers(thneed_session *session)
{
    cl_mem(*buffers)[2][MAX_PORTS] = calloc(rig.frames, sizeof *buffers);
    for (size_t frame = 0; frame < rig.frames - 1; frame++) {
        for (size_t i = 0; i < rig.in.count; i++)
            buffers[frame][0][i] = give_input(session, frame, i);
        for (size_t i = 0; i < rig.out.count; i++)
            OK(thneed_session_bind_output(session, rig.out.ports[i]->name,
                                          buffers[frame][1][i] =
                                              new_buffer(session, rig.out.ports[i]->size, NULL)));
        OK(frame == 1 ? thneed_session_run(session) : thneed_session_enqueue(session, 0, NULL, NULL));
    }
    OK(thneed_session_finish(session));
    check_frames(session, rig.frames - 1, rig.frames);
    for (size_t frame = 0; frame < rig.frames - 1; frame++)
        for (size_t output = 0; output < 2; output++) {
            const struct side *side = output ? &rig.out : &rig.in;
            for (size_t i = 0; i < side->count; i++)
                check_and_release(session, buffers[frame][output][i], port_bytes(side, frame, i),
                                  side->ports[i]->size);
        }
    free(buffers);
    thneed_session_destroy(session);
}

TEST(on_the_callers_buffers)
{
    run_on_bound_buffers(new_session(OPTIONS()));
}

TEST(in_the_callers_out_of_order_queue)
{
    cl_platform_id platform;
    cl_device_id device;
    CL(clGetPlatformIDs(1, &platform, NULL));
    CL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue =
        clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    thneed_session *session = new_session(OPTIONS(.queue = queue));
    assert_ptr_equal(thneed_session_context(session), context);
    assert_ptr_equal(thneed_session_queue(session), queue);
    CL(clReleaseCommandQueue(queue));
    CL(clReleaseContext(context));
    run_on_bound_buffers(session);
}

int main(int count, char **words)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(from_memory_that_is_then_freed),
                                       cmocka_unit_test(again_after_a_reset),
                                       cmocka_unit_test(in_parallel_threads),
                                       cmocka_unit_test(loaded_in_parallel_threads),
                                       cmocka_unit_test(with_state_handed_between_two_sessions),
                                       cmocka_unit_test(with_memory_released_between_frames),
                                       cmocka_unit_test(under_an_observer),
                                       cmocka_unit_test(on_the_callers_buffers),
                                       cmocka_unit_test(in_the_callers_out_of_order_queue)};
    if (count != 4)
        return EXIT_FAILURE;
    open_rig(words);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
