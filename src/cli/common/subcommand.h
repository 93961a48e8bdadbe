/* What the toolbox's subcommands have in common: options, a model, results on stdout, and an exit status. */
#pragma once

#include "analysis/analysis.h"
#include "base/messages.h"
#include "cli/toolbox/subcommands.h"
#include "serialize/json/writer.h"

#include <unistd.h>

/* One of the pointers is set, and tells what the option takes. A list of flags ends with {0}. */
struct flag {
    const char *name;
    char letter;
    bool *is_set;
    const char **text;
    word_list *texts; /* it may be repeated */
    size_t *count;    /* a whole number from 1 */
    size_t *index;    /* a whole number from 0 */
    double *number;   /* not negative */
};

struct usage {
    const char *help;
    const char *operands; /* for the error message: "MODEL and DATASET" */
    size_t min_operands, max_operands;
};

struct tool {
    struct arena arena; /* ends the process when it is exhausted */
    const char *name;
    word_list operands;
    const char *device;
    bool as_json;
    FILE *out; /* the real stdout. What kernels and drivers print goes to stderr. */

    /* tool_finish destroys these. */
    thneed_model *model;
    thneed_session *session;
    bool differs; /* the exit status is 1, although nothing failed */
};

#define DEVICE_FLAG(tool)                                                                                    \
    {                                                                                                        \
        "device", 'd', .text = &(tool)->device                                                               \
    }
#define JSON_FLAG(tool)                                                                                      \
    {                                                                                                        \
        "json", .is_set = &(tool)->as_json                                                                   \
    }

/* Reads the options into a zeroed tool. Ends the process after --help, and with EXIT_USAGE on a mistake. */
void tool_start(struct tool *tool, const struct usage *usage, const struct flag *flags, int count,
                char **words);
#define tool_fail_usage(tool, ...) _exit(fail_usage((tool)->name, __VA_ARGS__))
/* Prints a failure, frees everything, and gives the exit status. */
int tool_finish(struct tool *tool, thneed_status status);

/* The model's arena ends the process when it is exhausted. */
THNEED_CHECKED thneed_status load_model(const char *path, thneed_model **model);
/* From the first operand. */
THNEED_CHECKED thneed_status tool_load_model(struct tool *tool);
/* For the tools whose results are values that the model computes. */
void repeat_warnings(const thneed_model *model);
/* analyze_model, with its progress and its reservations on stderr. */
THNEED_CHECKED thneed_status tool_analyze(struct tool *tool, const thneed_model *model, const char *device,
                                          struct analysis *analysis);
/* On stderr, in the place of the progress line. */
thneed_log_callback print_log;
/* A session that logs to stderr, and delivers every output into memory of its own: session->outputs. */
THNEED_CHECKED thneed_status open_session(const thneed_model *model, thneed_session_options options,
                                          thneed_session **session);
THNEED_CHECKED thneed_status tool_open_session(struct tool *tool);

/* Prints the tree as the results, and deletes it. */
THNEED_CHECKED thneed_status tool_print_json(struct tool *tool, const struct json_writer *writer,
                                             cJSON *root);
