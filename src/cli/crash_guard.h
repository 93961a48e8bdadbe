/* On a CPU driver a kernel runs inside the process, and its crash is the process's. */
#pragma once

/* Returns in a child, which does the work. This process waits, and ends as the child does, but with a message
 * and EXIT_FAILURE in place of a signal. Call it first, while there is no memory to share and no thread. */
void guard_against_crashes(const char *subcommand);
