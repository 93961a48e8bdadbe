/* What the toolbox's subcommands have in common: options, a model, results on stdout, and an exit status. */
#pragma once

#include "base/number.h"
#include "cli/flags.h"
#include "serialize/json/writer.h"
#include "tools/frames/input_frames.h"
#include "tools/loading.h"
#include "trial/comparison.h"

struct subcommand {
    const char *name, *summary;
    thneed_status (*run)(void);
    enum {
        STARTS_APP, /* which must find the process as it came */
        ONLY_REPORTS,
        PRINTS_RESULTS,
        RUNS_KERNELS /* as well, in its own process */
    } kind;
    struct usage usage;
};

/* The one subcommand that this process runs. All that it holds is released when that has returned. */
extern struct tool {
    struct arena arena; /* ends the process when it is exhausted */
    word_list operands;
    const char *device, *output;
    bool as_json;

    thneed_model *model;
    struct input_frames inputs;
    struct pending_file file;

    FILE *out;       /* the real stdout. What kernels and drivers print goes to stderr. */
    cJSON *json;     /* printed at the end, with --json */
    int exit_status; /* if nothing fails */
} tool;
extern struct json_writer *const writer;

#define DEVICE_FLAG DEVICE_OPTION, .text = &tool.device
#define JSON_FLAG(what) "--json", "print " what " as JSON", .is_set = &tool.as_json
#define TOLERANCE_OPTION                                                                                     \
    "--tolerance T", "let each float be off by T, times its magnitude where that is above 1"
#define INPUTS_FORM "MODEL [INPUT] [NAME=FILE]..."
#define INPUTS_HELP                                                                                          \
    "INPUT and NAME=FILE are as for replay. Without them it takes the recorded frames, or makes one up."

/* The model is the first operand, and the rest are inputs. */
THNEED_CHECKED thneed_status tool_load_model(void);
word_list operands_after(size_t count);
THNEED_CHECKED thneed_status tool_open_inputs(void);
/* tool.file, if there is an output. Before the long work, so that a wrong path costs nothing. */
THNEED_CHECKED thneed_status tool_open_output(const char *noun);
THNEED_CHECKED thneed_status tool_save_model(void);

/* Results */

#define TEXT(...) arena_format(&tool.arena, __VA_ARGS__)
#define NUMBER(size) TEXT("%zu", (size_t)(size))
#define SIZE(bytes) TEXT("%s", format_size(bytes).text)

/* Here and in tables, control characters are shown as spaces. */
void print_line(const char *format, ...) PRINTF_LIKE(1);
void print_blank_line(void);
/* A new tool.json. */
cJSON *json_results(void);
void put_words(cJSON *json, const char *key, const char *const *words, size_t count);

struct grid {
    LIST(bool) is_right_aligned;
    word_list cells;
};

/* Headings are separated by commas. One that begins with > is that of a column of numbers. */
struct grid grid_start(const char *headings);
/* Cells fill the rows from left to right. */
#define CELLS(grid, ...) grid_add(grid, (const char *[]){__VA_ARGS__, NULL})
void grid_add(struct grid *grid, const char *const *cells);
void grid_print(const struct grid *grid);
/* After a blank line. */
void grid_print_apart(const struct grid *grid);

/* How verify and diff show a difference. */
#define DIFFERENCE_HEADINGS "type,>elements,>differ,>largest error,>relative error"
void grid_add_difference(struct grid *grid, thneed_type type, const struct difference *difference);
void put_difference(cJSON *json, thneed_type type, const struct difference *difference);
void warn_of_unused_tolerance(const char *name, thneed_type type, const struct difference *difference,
                              double tolerance);
