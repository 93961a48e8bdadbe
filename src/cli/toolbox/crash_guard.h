/* On a CPU driver a kernel runs inside the process, and its crash is the process's. */
#pragma once

/* Runs the subcommand in a child, and turns its crash into a message. Gives the exit status. */
int run_guarded(const char *name, int (*run)(int count, char **words), int count, char **words);
