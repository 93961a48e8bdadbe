#include "fuzz.h"

#include <stdlib.h>
#include <string.h>

thneed_status last_verdict;

void fail_check(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: expected %s; the last error was: %s\n", file, line, condition,
            thneed_last_error());
    abort();
}

void conclude(thneed_status status)
{
    last_verdict = status;
    if (status != THNEED_OK)
        CHECK(*thneed_last_error() && !strchr(thneed_last_error(), '\n'));
}
