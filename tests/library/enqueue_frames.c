/* MODEL INPUT OUTPUT: runs each frame of 1,024 bytes by thneed_session_enqueue and thneed_session_finish. */
#include <stdio.h>
#include <thneed.h>

int main(int count, char **words)
{
    static char input[1024], output[1024];
    thneed_model *model = NULL;
    thneed_session *session = NULL;
    if (count != 4 || !freopen(words[2], "rb", stdin) || !freopen(words[3], "wb", stdout))
        return 2;
    bool has_failed = thneed_model_load(words[1], &model) || thneed_session_create(model, NULL, &session) ||
                      thneed_session_set_input(session, "input0", input, sizeof input) ||
                      thneed_session_set_output(session, "output0", output, sizeof output);
    while (!has_failed && fread(input, sizeof input, 1, stdin) == 1)
        has_failed = thneed_session_enqueue(session, 0, NULL, NULL) || thneed_session_finish(session) ||
                     fwrite(output, sizeof output, 1, stdout) != 1;
    if (has_failed)
        fprintf(stderr, "%s\n", thneed_last_error());
    thneed_session_destroy(session);
    thneed_model_destroy(model);
    return has_failed;
}
