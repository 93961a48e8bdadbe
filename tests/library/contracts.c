/* The header's promises, one test at a time, each on a model that suits it: MODEL INPUT EXPECTED TEST. */
#include "rig.h"

#include <time.h>

enum { BLOCK = 1024, MEGABYTE = 1 << 20, PATIENCE_MILLISECONDS = 20000 };

static void count_lines(void *count, const char *message)
{
    assert_true(strlen(message) > 0);
    ++*(size_t *)count;
}

static long anonymous_memory(void)
{
    static const char field[] = "Anonymous:";
    char line[256];
    long kilobytes = -1;
    FILE *stream = fopen("/proc/self/smaps_rollup", "r");
    while (fgets(line, sizeof line, stream))
        if (strncmp(line, field, strlen(field)) == 0)
            kilobytes = strtol(line + strlen(field), NULL, 10);
    fclose(stream);
    assert_true(kilobytes > 0);
    return kilobytes * 1024;
}

static bool shares_host_memory(const thneed_session *session)
{
    cl_device_id device;
    cl_bool shares;
    CL(clGetCommandQueueInfo(thneed_session_queue(session), CL_QUEUE_DEVICE, sizeof(cl_device_id), &device,
                             NULL));
    CL(clGetDeviceInfo(device, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof shares, &shares, NULL));
    return shares;
}

TEST(misuse_is_named_and_does_no_harm)
{
    uint8_t bytes[BLOCK];
    thneed_session *session = new_session(NULL), *other;
    FAILS(thneed_session_run(NULL), THNEED_ERROR_USAGE, "NULL");
    FAILS(thneed_session_run(session), THNEED_ERROR_USAGE, "input0 is not set, expected 1024 bytes");
    FAILS(thneed_session_run_stage(session, 1), THNEED_ERROR_USAGE, "out of turn");
    FAILS(thneed_session_set_input(session, "picture", bytes, BLOCK), THNEED_ERROR_USAGE,
          "no input named \"picture\"");
    FAILS(thneed_session_set_output(session, "output0", bytes, 4), THNEED_ERROR_USAGE,
          "4 bytes, expected 1024");
    FAILS(thneed_session_read_tensor(session, 0, bytes, BLOCK), THNEED_ERROR_USAGE, "observer");
    FAILS(thneed_session_create(rig.model, &(thneed_session_options){0}, &other), THNEED_ERROR_USAGE,
          "struct_size");
    FAILS(thneed_model_load_memory("nonsense", 8, &(thneed_model *){NULL}), THNEED_ERROR_FORMAT,
          "not a thneed model");
    cl_mem small = new_buffer(session, 8, NULL), shared = new_buffer(session, BLOCK, NULL);
    FAILS(thneed_session_bind_input(session, "input0", small), THNEED_ERROR_USAGE,
          "8 bytes, expected at least 1024");
    OK(thneed_session_bind_input(session, "input0", shared));
    OK(thneed_session_bind_output(session, "output0", shared));
    FAILS(thneed_session_run(session), THNEED_ERROR_USAGE, "also bound to another port");
    check_frames(session, 0, rig.frames);
    CL(clReleaseMemObject(small));
    CL(clReleaseMemObject(shared));
    thneed_session_destroy(session);
}

TEST(bound_buffers_are_not_copied)
{
    size_t lines = 0;
    uint8_t bytes[BLOCK];
    thneed_session *session = new_session(OPTIONS(.log = count_lines, .log_data = &lines));
    cl_mem in = new_buffer(session, BLOCK, port_bytes(&rig.in, 0, 0)), out = new_buffer(session, BLOCK, NULL);
    OK(thneed_session_bind_input(session, "input0", in));
    OK(thneed_session_bind_output(session, "output0", out));
    OK(thneed_session_run(session));
    CL(clEnqueueReadBuffer(thneed_session_queue(session), out, CL_TRUE, 0, BLOCK, bytes, 0, NULL, NULL));
    assert_memory_equal(bytes, port_bytes(&rig.out, 0, 0), BLOCK);
    assert_int_equal(lines, 0);
    CL(clReleaseMemObject(in));
    CL(clReleaseMemObject(out));
    thneed_session_destroy(session);
}

TEST(bound_images_work)
{
    thneed_session *session = new_session(NULL);
    const thneed_port *port = rig.in.ports[0];
    cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, port->shape[1], port->shape[0], .buffer = NULL};
    cl_mem image = clCreateImage(thneed_session_context(session), CL_MEM_COPY_HOST_PTR, &format, &shape,
                                 port_bytes(&rig.in, 0, 0), NULL);
    shape.image_width /= 2;
    cl_mem narrow = clCreateImage(thneed_session_context(session), 0, &format, &shape, NULL, NULL);
    uint8_t *result = malloc(rig.out.frame_size);
    FAILS(thneed_session_bind_input(session, "input0", narrow), THNEED_ERROR_USAGE, "unlike its own");
    OK(thneed_session_bind_input(session, "input0", image));
    OK(thneed_session_set_output(session, "output0", result, rig.out.frame_size));
    OK(thneed_session_run(session));
    assert_memory_equal(result, port_bytes(&rig.out, 0, 0), rig.out.frame_size);
    free(result);
    CL(clReleaseMemObject(image));
    CL(clReleaseMemObject(narrow));
    thneed_session_destroy(session);
}

static cl_event enqueue_behind_gate(thneed_session *session, const uint8_t *input, uint8_t *output,
                                    cl_event *done)
{
    cl_event gate = clCreateUserEvent(thneed_session_context(session), NULL);
    OK(thneed_session_set_input(session, "input0", input, BLOCK));
    OK(thneed_session_set_output(session, "output0", output, BLOCK));
    OK(thneed_session_enqueue(session, 1, &gate, done));
    return gate;
}

TEST(frame_waits_for_the_callers_event)
{
    uint8_t input[BLOCK] = {0}, output[BLOCK];
    thneed_session *session = new_session(NULL);
    cl_event done, gate = enqueue_behind_gate(session, input, output, &done);
    cl_int status;
    CL(clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    assert_true(status > CL_COMPLETE);
    memcpy(input, port_bytes(&rig.in, 0, 0), BLOCK);
    CL(clSetUserEventStatus(gate, CL_COMPLETE));
    CL(clWaitForEvents(1, &done));
    assert_memory_equal(output, port_bytes(&rig.out, 0, 0), BLOCK);
    CL(clReleaseEvent(gate));
    CL(clReleaseEvent(done));
    thneed_session_destroy(session);
}

/* The model's scalar input has the wrong size for its kernel, which only shows when a frame sets it. */
TEST(failed_run_needs_a_reset)
{
    uint8_t bytes[BLOCK] = {0};
    thneed_session *session = new_session(NULL);
    OK(thneed_session_set_input(session, "input0", bytes, BLOCK));
    OK(thneed_session_run(session));
    FAILS(thneed_session_run(session), THNEED_ERROR_DEVICE, "launch 1 (scramble): argument 2");
    FAILS(thneed_session_run(session), THNEED_ERROR_USAGE, "must be reset");
    OK(thneed_session_reset(session));
    check_frames(session, 0, 1);
    thneed_session_destroy(session);
}

static void meddle(void *other, thneed_session *session, const thneed_launch *launch)
{
    uint8_t bytes[BLOCK];
    assert_string_equal(launch->kernel, "blend");
    assert_int_equal(launch->number, 0);
    FAILS(thneed_session_run(session), THNEED_ERROR_USAGE, "re-entered");
    FAILS(thneed_session_reset(session), THNEED_ERROR_USAGE, "re-entered");
    thneed_session_destroy(session);
    check_frames(other, launch->frame, launch->frame + 1);
    OK(thneed_session_read_tensor(session, 0, bytes, BLOCK));
    assert_memory_equal(bytes, port_bytes(&rig.out, launch->frame, 0), BLOCK);
}

TEST(observer_may_run_another_session_but_not_its_own)
{
    thneed_session *session = new_session(NULL), *other = new_session(NULL);
    assert_ptr_equal(thneed_session_context(session), thneed_session_context(other));
    OK(thneed_session_set_observer(session, meddle, other));
    check_frames(session, 0, rig.frames);
    thneed_session_destroy(session);
    thneed_session_destroy(other);
}

TEST(damaged_state_changes_nothing)
{
    thneed_session *session = new_session(NULL);
    void *saved;
    size_t size;
    OK(thneed_session_save_state(session, &saved, &size));
    check_frames(session, 0, 3);
    FAILS(thneed_session_restore_state(session, saved, size - 1), THNEED_ERROR_FORMAT, "damaged");
    ((uint8_t *)saved)[size / 2] ^= 1;
    FAILS(thneed_session_restore_state(session, saved, size), THNEED_ERROR_FORMAT, "damaged");
    check_frames(session, 3, 5);
    ((uint8_t *)saved)[size / 2] ^= 1;
    OK(thneed_session_restore_state(session, saved, size));
    check_frames(session, 0, rig.frames);
    thneed_free(saved);
    thneed_session_destroy(session);
}

TEST(released_memory_goes_back_to_the_system)
{
    thneed_session *session = new_session(NULL);
    check_frames(session, 0, 2);
    long limit = anonymous_memory() - 3L * MEGABYTE;
    OK(thneed_session_release_memory(session));
    /* The library's own pages go back at once. A driver's threads may hold on to its pages after clFinish. */
    int milliseconds_left = shares_host_memory(session) ? 0 : PATIENCE_MILLISECONDS;
    while (anonymous_memory() >= limit) {
        assert_true(milliseconds_left-- > 0);
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    check_frames(session, 2, 4);
    thneed_session_destroy(session);
}

TEST(second_session_adds_no_copy_of_the_weights)
{
    thneed_session *first = new_session(NULL);
    check_frames(first, 0, 2);
    long before = anonymous_memory();
    thneed_session *second = new_session(NULL);
    check_frames(second, 0, 2);
    assert_true(anonymous_memory() - before < MEGABYTE);
    thneed_session_destroy(first);
    check_frames(second, 2, 4);
    thneed_session_destroy(second);
}

TEST(caller_supplies_the_host_step)
{
    uint8_t hidden[BLOCK], result[BLOCK];
    thneed_session *session = new_session(NULL);
    assert_int_equal(thneed_model_stage_count(rig.model), 2);
    FAILS(thneed_session_run(session), THNEED_ERROR_USAGE,
          "host step between launch 0 (blend) and launch 1 (scramble)");
    OK(thneed_session_set_output(session, "output0", hidden, BLOCK));
    OK(thneed_session_set_input(session, "input1", hidden, BLOCK));
    OK(thneed_session_set_output(session, "output1", result, BLOCK));
    for (size_t frame = 0; frame < rig.frames; frame++) {
        OK(thneed_session_set_input(session, "input0", port_bytes(&rig.in, frame, 0), BLOCK));
        OK(thneed_session_run_stage(session, 0));
        FAILS(thneed_session_release_memory(session), THNEED_ERROR_USAGE, "mid-frame");
        for (size_t i = 0; i < BLOCK; i++)
            hidden[i] = (uint8_t)(hidden[i] * 5 + 1);
        OK(thneed_session_run_stage(session, 1));
        assert_memory_equal(result, rig.out.file.bytes + frame * BLOCK, BLOCK);
    }
    thneed_session_destroy(session);
}

TEST(prints_reports)
{
    char *reports[3];
    thneed_session *session = new_session(NULL);
    OK(thneed_model_memory_report(rig.model, THNEED_REPORT_JSON, &reports[0]));
    OK(thneed_session_memory_report(session, THNEED_REPORT_JSON, &reports[1]));
    OK(thneed_session_memory_report(session, THNEED_REPORT_TEXT, &reports[2]));
    for (size_t i = 0; i < 3; i++) {
        puts(reports[i]);
        thneed_free(reports[i]);
    }
    thneed_session_destroy(session);
}

/* The model is far too large for any device. */
TEST(memory_failure_carries_the_report)
{
    thneed_session *session;
    assert_null(thneed_last_memory_report());
    FAILS(thneed_session_create(rig.model, OPTIONS(.no_dump = true), &session), THNEED_ERROR_MEMORY,
          "allocation 3");
    assert_null(strstr(thneed_last_error(), "memory report"));
    assert_non_null(strstr(thneed_last_memory_report(), "largest_allocation"));
    FAILS(thneed_session_create(rig.model, OPTIONS(.dump_folder = "chosen"), &session), THNEED_ERROR_MEMORY,
          "is in chosen/");
}

int main(int count, char **words)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(misuse_is_named_and_does_no_harm),
                                       cmocka_unit_test(bound_buffers_are_not_copied),
                                       cmocka_unit_test(bound_images_work),
                                       cmocka_unit_test(frame_waits_for_the_callers_event),
                                       cmocka_unit_test(failed_run_needs_a_reset),
                                       cmocka_unit_test(observer_may_run_another_session_but_not_its_own),
                                       cmocka_unit_test(damaged_state_changes_nothing),
                                       cmocka_unit_test(released_memory_goes_back_to_the_system),
                                       cmocka_unit_test(second_session_adds_no_copy_of_the_weights),
                                       cmocka_unit_test(caller_supplies_the_host_step),
                                       cmocka_unit_test(prints_reports),
                                       cmocka_unit_test(memory_failure_carries_the_report)};
    if (count != 5)
        return EXIT_FAILURE;
    open_rig(words);
    cmocka_set_test_filter(words[4]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
