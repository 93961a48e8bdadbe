#include "cli/replay/debug.h"

#include "base/number.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_sizes(const char *title, const size_t *sizes, size_t count)
{
    fprintf(stderr, "  %s", title);
    for (size_t axis = 0; axis < count; axis++)
        fprintf(stderr, "%s%zu", axis ? " x " : " ", sizes[axis]);
}

static void print_launch(void *level, thneed_session *session, const thneed_launch *launch)
{
    (void)session;
    char name[256];
    snprintf(name, sizeof name, "%s", launch->kernel);
    fprintf(stderr, "frame %zu launch %3zu  %-40s", launch->frame, launch->number, make_printable(name));
    print_sizes("global", launch->global_size, launch->dimensions);
    if (launch->local_size[0])
        print_sizes("local", launch->local_size, launch->dimensions);
    fputc('\n', stderr);
    for (size_t i = 0; *(const size_t *)level >= 2 && i < launch->argument_count; i++)
        fprintf(stderr, "    argument %zu: %s\n", i, launch->arguments[i]);
}

thneed_status replay_debug_attach(thneed_session *session)
{
    static size_t level;
    const char *text = getenv("THNEED_DEBUG");
    if (text && *text && !parse_count(text, &level))
        return FAIL(THNEED_ERROR_USAGE, "THNEED_DEBUG is \"%s\", expected 0, 1 or 2", text);
    return level ? thneed_session_set_observer(session, print_launch, &level) : THNEED_OK;
}
