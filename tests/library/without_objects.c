/* without_objects MODEL INPUT EXPECTED: a session that runs machine code. */
#include "rig.h"

TEST(state_passes_to_opencl_and_back)
{
    thneed_session *sessions[] = {new_session(OPTIONS(.threads = 2)), new_session(OPTIONS(.device = "0"))};
    for (size_t turn = 0; turn < 3; turn++) {
        void *state;
        size_t size;
        check_frames(sessions[turn % 2], 5 * turn, 5 * turn + 5);
        OK(thneed_session_save_state(sessions[turn % 2], &state, &size));
        OK(thneed_session_restore_state(sessions[1 - turn % 2], state, size));
        thneed_free(state);
    }
    thneed_session_destroy(sessions[0]);
    thneed_session_destroy(sessions[1]);
}

TEST(working_memory_comes_back_and_a_reset_starts_again)
{
    thneed_session *session = new_session(OPTIONS());
    check_frames(session, 0, 4);
    OK(thneed_session_release_memory(session));
    check_frames(session, 4, 9);
    OK(thneed_session_reset(session));
    check_frames(session, 0, 3);
    thneed_session_destroy(session);
}

static void count_launch(void *count, thneed_session *session, const thneed_launch *launch)
{
    static uint8_t tensor[1 << 16];
    OK(thneed_session_read_tensor(session, 0, tensor, launch->tensor_sizes[0]));
    ++*(size_t *)count;
}

TEST(it_is_observed_and_reported)
{
    thneed_session *session = new_session(OPTIONS());
    size_t launches = 0;
    char *report;
    OK(thneed_session_set_observer(session, count_launch, &launches));
    check_frames(session, 0, 2);
    assert_true(launches >= 2);
    OK(thneed_session_memory_report(session, THNEED_REPORT_TEXT, &report));
    assert_non_null(strstr(report, "native"));
    thneed_free(report);
    thneed_session_destroy(session);
}

TEST(objects_and_events_are_refused)
{
    thneed_session *session = new_session(OPTIONS());
    cl_event done;
    assert_null(thneed_session_queue(session));
    assert_null(thneed_session_context(session));
    FAILS(thneed_session_bind_input(session, "input0", (cl_mem)&done), THNEED_ERROR_USAGE,
          "no OpenCL objects");
    FAILS(thneed_session_enqueue(session, 0, NULL, &done), THNEED_ERROR_USAGE, "no OpenCL objects");
    check_frames(session, 0, 2);
    thneed_session_destroy(session);
}

int main(int count, char **words)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(state_passes_to_opencl_and_back),
                                       cmocka_unit_test(working_memory_comes_back_and_a_reset_starts_again),
                                       cmocka_unit_test(it_is_observed_and_reported),
                                       cmocka_unit_test(objects_and_events_are_refused)};
    if (count != 4)
        return EXIT_FAILURE;
    open_rig(words);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
