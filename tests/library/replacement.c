/* What becomes of a running model when its file changes: MODEL INPUT EXPECTED OTHER_MODEL. It changes MODEL.
 */
#include "rig.h"

#include <fcntl.h>
#include <sys/stat.h>

static struct file original, other;

static void write_file(const char *path, struct file content)
{
    FILE *stream = fopen(path, "wb");
    assert_non_null(stream);
    assert_int_equal(fwrite(content.bytes, 1, content.size, stream), content.size);
    assert_int_equal(fclose(stream), 0);
}

static void rename_into_place(struct file content)
{
    char path[4096];
    snprintf(path, sizeof path, "%s.new", rig.path);
    write_file(path, content);
    assert_int_equal(rename(path, rig.path), 0);
}

static thneed_session *start_with(thneed_status (*load)(const char *, thneed_model **))
{
    thneed_model_destroy(rig.model);
    rename_into_place(original);
    OK(load(rig.path, &rig.model));
    rig.in.ports[0] = thneed_model_input(rig.model, 0);
    rig.out.ports[0] = thneed_model_output(rig.model, 0);
    thneed_session *session = new_session(NULL);
    check_frames(session, 0, 1);
    return session;
}

static void check_unharmed(thneed_session *session)
{
    check_frames(session, 1, rig.frames);
    thneed_session_destroy(session);
    session = new_session(NULL);
    check_frames(session, 0, rig.frames);
    thneed_session_destroy(session);
}

TEST(touching_and_renaming_do_no_harm)
{
    thneed_session *session = start_with(thneed_model_load);
    assert_int_equal(utimensat(AT_FDCWD, rig.path, NULL, 0), 0);
    rename_into_place(other);
    check_unharmed(session);
}

TEST(overwriting_does_no_harm)
{
    struct file same_size = {calloc(1, original.size + other.size), original.size};
    memcpy(same_size.bytes, other.bytes, other.size);
    const struct file contents[] = {other, same_size, {other.bytes, 0}};
    for (size_t i = 0; i < sizeof contents / sizeof *contents; i++) {
        thneed_session *session = start_with(i % 2 ? thneed_model_load_copy : thneed_model_load);
        write_file(rig.path, contents[i]);
        check_unharmed(session);
    }
    free(same_size.bytes);
}

TEST(a_patch_to_the_weights_does_no_harm)
{
    enum { HEADER_PAGE = 4096 };
    thneed_session *session = start_with(thneed_model_load);
    FILE *stream = fopen(rig.path, "r+b");
    assert_int_equal(fseek(stream, HEADER_PAGE, SEEK_SET), 0);
    for (size_t at = HEADER_PAGE; at < original.size; at++)
        assert_int_equal(fputc(0x55, stream), 0x55);
    assert_int_equal(fclose(stream), 0);
    check_unharmed(session);
}

int main(int count, char **words)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(touching_and_renaming_do_no_harm),
                                       cmocka_unit_test(overwriting_does_no_harm),
                                       cmocka_unit_test(a_patch_to_the_weights_does_no_harm)};
    if (count != 5)
        return EXIT_FAILURE;
    open_rig(words);
    original = read_file(rig.path);
    other = read_file(words[4]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
