/* A user of the installed library, valid as C and as C++: runs MODEL on the frames of INPUT into OUTPUT. */
#include <stdio.h>
#include <thneed.h>

static unsigned char input[1024], output[1024];

static thneed_status run_frames(thneed_session *session, FILE *from, FILE *to)
{
    thneed_status status = thneed_session_set_input(session, "input0", input, sizeof input);
    if (status == THNEED_OK)
        status = thneed_session_set_output(session, "output0", output, sizeof output);
    while (status == THNEED_OK && fread(input, sizeof input, 1, from) == 1) {
        status = thneed_session_run(session);
        fwrite(output, sizeof output, 1, to);
    }
    return status;
}

int main(int count, char **words)
{
    if (count != 4)
        return 2;
    FILE *from = fopen(words[2], "rb"), *to = fopen(words[3], "wb");
    if (!from || !to)
        return 2;
    thneed_model *model = NULL;
    thneed_session *session = NULL;
    bool failed = thneed_model_load(words[1], &model) || thneed_session_create(model, NULL, &session) ||
                  run_frames(session, from, to);
    if (failed)
        fprintf(stderr, "client: %s\n", thneed_last_error());
    thneed_session_destroy(session);
    thneed_model_destroy(model);
    fclose(from);
    return fclose(to) != 0 || failed;
}
