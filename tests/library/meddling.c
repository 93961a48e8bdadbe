/* A caller that changes things in mid-frame or between frames, each test on a model of its own: MODEL TEST.
 */
#include "rig.h"

#include <fcntl.h>
#include <unistd.h>

enum { SIZE = 1 << 16 };

static uint8_t sevens[SIZE], zeros[SIZE], result[SIZE];

static void overwrite_model(void)
{
    struct file content = read_file(rig.path);
    content.bytes[content.size - 1] ^= 1;
    FILE *stream = fopen(rig.path, "wb");
    assert_int_equal(fwrite(content.bytes, 1, content.size, stream), content.size);
    assert_int_equal(fclose(stream), 0);
    free(content.bytes);
}

TEST(objects_are_free_between_stages)
{
    thneed_session *session = new_session(NULL);
    cl_command_queue queue = thneed_session_queue(session);
    cl_mem in = new_buffer(session, SIZE, sevens), out = new_buffer(session, SIZE, zeros);
    OK(thneed_session_bind_input(session, "input0", in));
    OK(thneed_session_run_stage(session, 0));
    CL(clEnqueueWriteBuffer(queue, in, CL_TRUE, 0, SIZE, zeros, 0, NULL, NULL));
    OK(thneed_session_set_output(session, "output0", result, SIZE));
    OK(thneed_session_bind_output(session, "output1", out));
    OK(thneed_session_run_stage(session, 1));
    assert_memory_equal(result, sevens, SIZE);
    CL(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, SIZE, result, 0, NULL, NULL));
    assert_memory_equal(result, sevens, SIZE);
    CL(clReleaseMemObject(in));
    CL(clReleaseMemObject(out));
    thneed_session_destroy(session);
}

TEST(host_step_may_work_in_an_output_that_is_fed_back)
{
    static uint8_t hidden[SIZE];
    rig.has_loop = true;
    thneed_session *session = new_session(OPTIONS());
    OK(thneed_session_set_input(session, "input0", sevens, SIZE));
    OK(thneed_session_set_output(session, "output0", hidden, SIZE));
    OK(thneed_session_set_output(session, "output1", result, SIZE));
    for (size_t frame = 0; frame < 2; frame++) {
        OK(thneed_session_run_stage(session, 0));
        memset(hidden, 1, SIZE);
        OK(thneed_session_run_stage(session, 1));
    }
    assert_memory_equal(result, sevens, SIZE);
    thneed_session_destroy(session);
}

TEST(output_that_is_fed_back_may_be_hidden_from_the_host)
{
    static const cl_mem_flags flags[] = {CL_MEM_HOST_NO_ACCESS, CL_MEM_HOST_WRITE_ONLY};
    rig.has_loop = true;
    for (size_t i = 0; i < 2; i++) {
        thneed_session *session = new_session(OPTIONS());
        cl_mem hidden = clCreateBuffer(thneed_session_context(session), flags[i], SIZE, NULL, NULL);
        OK(thneed_session_set_input(session, "input0", sevens, SIZE));
        OK(thneed_session_bind_output(session, "output0", hidden));
        OK(thneed_session_set_output(session, "output1", result, SIZE));
        OK(thneed_session_run(session));
        assert_memory_equal(result, zeros, SIZE);
        OK(thneed_session_run(session));
        assert_memory_equal(result, sevens, SIZE);
        CL(clReleaseMemObject(hidden));
        thneed_session_destroy(session);
    }
}

TEST(state_outlives_a_change_of_the_file)
{
    thneed_session *session = new_session(NULL);
    OK(thneed_session_set_input(session, "input0", sevens, SIZE));
    OK(thneed_session_set_output(session, "output0", result, SIZE));
    OK(thneed_session_run(session));
    overwrite_model();
    OK(thneed_session_run(session));
    assert_memory_equal(result, sevens, SIZE);
    thneed_session_destroy(session);
}

TEST(daemon_may_reopen_its_standard_input)
{
    thneed_model_destroy(rig.model);
    close(STDIN_FILENO);
    OK(thneed_model_load(rig.path, &rig.model));
    assert_int_equal(dup2(open("/dev/null", O_RDONLY), STDIN_FILENO), STDIN_FILENO);
    thneed_session_destroy(new_session(NULL));
}

/* The port is one layer of 8 x 4 pixels. */
TEST(layers_are_not_rows)
{
    thneed_session *session = new_session(NULL);
    cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D_ARRAY, 8, 1, .image_array_size = 4};
    cl_mem unlike = clCreateImage(thneed_session_context(session), 0, &format, &shape, NULL, NULL);
    shape = (cl_image_desc){CL_MEM_OBJECT_IMAGE2D_ARRAY, 8, 4, .image_array_size = 1};
    cl_mem like = clCreateImage(thneed_session_context(session), 0, &format, &shape, NULL, NULL);
    FAILS(thneed_session_bind_input(session, "input0", unlike), THNEED_ERROR_USAGE, "unlike its own");
    OK(thneed_session_bind_input(session, "input0", like));
    CL(clReleaseMemObject(unlike));
    CL(clReleaseMemObject(like));
    thneed_session_destroy(session);
}

int main(int count, char **words)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(objects_are_free_between_stages),
                                       cmocka_unit_test(host_step_may_work_in_an_output_that_is_fed_back),
                                       cmocka_unit_test(output_that_is_fed_back_may_be_hidden_from_the_host),
                                       cmocka_unit_test(state_outlives_a_change_of_the_file),

                                       cmocka_unit_test(daemon_may_reopen_its_standard_input),
                                       cmocka_unit_test(layers_are_not_rows)};
    if (count != 3)
        return EXIT_FAILURE;
    memset(sevens, 7, SIZE);
    rig.path = words[1];
    OK(thneed_model_load(rig.path, &rig.model));
    cmocka_set_test_filter(words[2]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
