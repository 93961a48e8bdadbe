/* The toolbox. Each subcommand gets the words from its own name on, and gives the exit status. */
#pragma once

#include "base/error.h"

enum { EXIT_USAGE = 2 };

int run_record(int count, char **words);
int run_distill(int count, char **words);
int run_compile(int count, char **words);
int run_optimize(int count, char **words);
int run_convert(int count, char **words);
int run_devices(int count, char **words);
int run_info(int count, char **words);
int run_verify(int count, char **words);
int run_diff(int count, char **words);
int run_bench(int count, char **words);
int run_profile(int count, char **words);
int run_report(int count, char **words);
int run_extract(int count, char **words);
int run_edit(int count, char **words);
int run_minmax(int count, char **words);

/* Prints the problem and gives EXIT_USAGE. */
int fail_usage(const char *subcommand, const char *format, ...) PRINTF_LIKE(2);
