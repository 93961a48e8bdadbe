/* Names what is in each picture that arrives on standard input, until that ends. */
#include <stdio.h>
#include <thneed.h>

enum { CLASSES = 1000, LABEL_SIZE = 64 };

static float picture[3][224][224], scores[CLASSES];
static char labels[CLASSES][LABEL_SIZE];

static bool read_labels(const char *path)
{
    FILE *file = fopen(path, "r");
    size_t count = 0;
    while (file && count < CLASSES && fgets(labels[count], LABEL_SIZE, file))
        count++;
    return file && fclose(file) == 0 && count == CLASSES;
}

static const char *serve(thneed_session *session)
{
    if (thneed_session_set_input(session, "image", picture, sizeof picture) ||
        thneed_session_set_output(session, "scores", scores, sizeof scores))
        return thneed_last_error();
    size_t size;
    while ((size = fread(picture, 1, sizeof picture, stdin)) == sizeof picture) {
        if (thneed_session_run(session))
            return thneed_last_error();
        size_t best = 0;
        for (size_t i = 1; i < CLASSES; i++)
            best = scores[i] > scores[best] ? i : best;
        fputs(labels[best], stdout);
        fflush(stdout);
    }
    return size ? "the input ends inside a picture" : NULL;
}

int main(int count, char **words)
{
    if (count != 3 || !read_labels(words[2])) {
        fputs("usage: daemon MODEL LABELS, where LABELS has 1,000 lines\n", stderr);
        return 2;
    }
    thneed_model *model = NULL;
    thneed_session *session = NULL;
    const char *error = thneed_model_load(words[1], &model) || thneed_session_create(model, NULL, &session)
                            ? thneed_last_error()
                            : serve(session);
    if (error)
        fprintf(stderr, "daemon: %s\n", error);
    thneed_session_destroy(session);
    thneed_model_destroy(model);
    return error != NULL;
}
