/* choices MODEL: entry points, lengths and counters, on the model of varied_model.py. */
#include "rig.h"

static uint8_t token, input[8] = {10, 2, 12, 13, 14, 15, 16, 17}, excerpt[8];
static uint32_t results[4];

static thneed_session *start(void)
{
    thneed_session *session = new_session(OPTIONS());
    OK(thneed_session_set_input(session, "input0", input, sizeof input));
    token = 5;
    OK(thneed_session_set_input(session, "input1", &token, sizeof token));
    OK(thneed_session_set_output(session, "output0", results, sizeof results));
    OK(thneed_session_set_output(session, "output1", excerpt, sizeof excerpt));
    return session;
}

TEST(lengths_follow_the_schedule)
{
    thneed_session *session = start();
    assert_string_equal(thneed_model_entry(rig.model, 1), "excerpt");
    assert_null(thneed_model_entry(rig.model, 2));
    assert_true(thneed_model_output(rig.model, 1)->has_length);
    for (size_t frame = 0; frame < 5; frame++) {
        assert_int_equal(thneed_session_input_length(session, "input0"), sizeof input);
        OK(thneed_session_run(session));
        assert_int_equal(thneed_session_output_length(session, "output1"), frame % 2 ? 5 : 0);
    }
    thneed_session_destroy(session);
}

TEST(a_choice_holds_until_it_is_undone)
{
    thneed_session *session = start();
    FAILS(thneed_session_select(session, "step,other"), THNEED_ERROR_USAGE, "no entry point named \"other\"");
    OK(thneed_session_select(session, "step"));
    for (uint32_t frame = 0; frame < 4; frame++) {
        OK(thneed_session_run(session));
        assert_int_equal(results[2], frame);
        assert_int_equal(thneed_session_output_length(session, "output1"), 0);
    }
    OK(thneed_session_select(session, "excerpt"));
    OK(thneed_session_run(session));
    assert_int_equal(thneed_session_output_length(session, "output0"), 0);
    assert_memory_equal(excerpt, input, thneed_session_output_length(session, "output1"));
    thneed_session_destroy(session);
}

TEST(saved_state_has_the_counters_and_the_place_in_the_schedule)
{
    thneed_session *session = start(), *other = start();
    void *state;
    size_t size;
    for (size_t frame = 0; frame < 3; frame++)
        OK(thneed_session_run(session));
    OK(thneed_session_save_state(session, &state, &size));
    OK(thneed_session_restore_state(other, state, size));
    OK(thneed_session_set_input(session, "input1", NULL, 0));
    OK(thneed_session_set_input(other, "input1", NULL, 0));
    for (size_t frame = 0; frame < 4; frame++) {
        uint32_t expected[4];
        OK(thneed_session_run(session));
        memcpy(expected, results, sizeof results);
        OK(thneed_session_run(other));
        assert_memory_equal(results, expected, sizeof results);
    }
    OK(thneed_session_reset(other));
    FAILS(thneed_session_run(other), THNEED_ERROR_USAGE, "input1");
    OK(thneed_session_set_input(other, "input1", &token, sizeof token));
    OK(thneed_session_run(other));
    assert_memory_equal(results, ((uint32_t[]){6, 10, 0, 7}), sizeof results);
    thneed_free(state);
    thneed_session_destroy(session);
    thneed_session_destroy(other);
}

TEST(a_number_past_its_limit_runs_nothing)
{
    thneed_session *session = start();
    token = 200;
    FAILS(thneed_session_run(session), THNEED_ERROR_USAGE, "input1 is 200, expected less");
    token = 199;
    OK(thneed_session_run(session));
    assert_memory_equal(results, ((uint32_t[]){200, 10, 0, 7}), sizeof results);
    thneed_session_destroy(session);
}

int main(int count, char **words)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lengths_follow_the_schedule), cmocka_unit_test(a_choice_holds_until_it_is_undone),
        cmocka_unit_test(saved_state_has_the_counters_and_the_place_in_the_schedule),
        cmocka_unit_test(a_number_past_its_limit_runs_nothing)};
    if (count != 2 || thneed_model_load(words[1], &rig.model))
        return EXIT_FAILURE;
    rig.has_loop = true;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    thneed_model_destroy(rig.model);
    return failures;
}
