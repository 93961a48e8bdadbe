#include "cli/common/subcommand.h"

#include "base/number.h"
#include "base/messages.h"
#include "kernel/import/import.h"
#include "trial/feed.h"

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_LONG_CODE = 256 };

static bool parse_number(const char *text, double *number)
{
    char *end;
    *number = strtod(text, &end);
    return end != text && !*end && isfinite(*number) && *number >= 0;
}

static void take_flag(struct tool *tool, const struct flag *flag)
{
    if (flag->is_set)
        *flag->is_set = true;
    else if (flag->text)
        *flag->text = optarg;
    else if (flag->texts)
        *APPEND(&tool->arena, *flag->texts) = optarg;
    else if (flag->count && (!parse_count(optarg, flag->count) || *flag->count == 0))
        tool_fail_usage(tool, "--%s is \"%s\", expected a whole number from 1", flag->name, optarg);
    else if (flag->index && !parse_count(optarg, flag->index))
        tool_fail_usage(tool, "--%s is \"%s\", expected a whole number from 0", flag->name, optarg);
    else if (flag->number && !parse_number(optarg, flag->number))
        tool_fail_usage(tool, "--%s is \"%s\", expected a number that is not negative", flag->name, optarg);
}

static void read_flags(struct tool *tool, const char *help, const struct flag *flags, int count, char **words)
{
    LIST(struct option) known = {0};
    const char *letters = "h";
    for (const struct flag *flag = flags; flag->name; flag++) {
        *APPEND(&tool->arena, known) =
            (struct option){flag->name, flag->is_set ? no_argument : required_argument, NULL,
                            flag->letter ? flag->letter : FIRST_LONG_CODE + (int)(flag - flags)};
        if (flag->letter)
            letters = arena_format(&tool->arena, "%s%c%s", letters, flag->letter, flag->is_set ? "" : ":");
    }
    *APPEND(&tool->arena, known) = (struct option){"help", no_argument, NULL, 'h'};
    APPEND(&tool->arena, known);
    for (int code; (code = getopt_long(count, words, letters, known.items, NULL)) != -1;) {
        if (code == 'h')
            _exit(fputs(help, stdout) < 0 || fflush(stdout) != 0);
        if (code == '?')
            _exit(EXIT_USAGE);
        size_t index = 0;
        while (known.items[index].val != code)
            index++;
        take_flag(tool, &flags[index]);
    }
}

static bool is_link_to_stdout(const char *path)
{
    struct stat link, target, out;
    return lstat(path, &link) == 0 && S_ISLNK(link.st_mode) && stat(path, &target) == 0 &&
           fstat(STDOUT_FILENO, &out) == 0 && same_file(&target, &out);
}

static void set_stdout_aside(struct tool *tool, const struct flag *flags)
{
    tool->out = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "w");
    if (!tool->out) {
        report("cannot print the results: %s", strerror(errno));
        _exit(EXIT_FAILURE);
    }
    /* Paths such as /dev/stdout and /dev/fd/1 are about to lead to stderr. */
    for (const struct flag *flag = flags; flag->name; flag++)
        if (flag->text && *flag->text && is_link_to_stdout(*flag->text))
            *flag->text = arena_format(&tool->arena, "/dev/fd/%d", fileno(tool->out));
    dup2(STDERR_FILENO, STDOUT_FILENO);
}

void tool_start(struct tool *tool, const struct usage *usage, const struct flag *flags, int count,
                char **words)
{
    tool->arena.exhausted = exit_out_of_memory;
    tool->name = words[0];
    words[0] = arena_format(&tool->arena, "thneed %s", tool->name); /* for getopt's own messages */
    read_flags(tool, usage->help, flags, count, words);
    for (int i = optind; i < count; i++)
        *APPEND(&tool->arena, tool->operands) = words[i];
    if (tool->operands.count < usage->min_operands || tool->operands.count > usage->max_operands)
        tool_fail_usage(tool, "expected %s", usage->operands);
    signal(SIGXFSZ, SIG_IGN);
    set_stdout_aside(tool, flags);
}

int tool_finish(struct tool *tool, thneed_status status)
{
    bool has_failed = ferror(tool->out);
    if ((fclose(tool->out) != 0 || has_failed) && status == THNEED_OK)
        status = FAIL(THNEED_ERROR_IO, "cannot print the results: %s", strerror(errno));
    if (status != THNEED_OK)
        report("%s", thneed_last_error());
    thneed_session_destroy(tool->session);
    thneed_model_destroy(tool->model);
    arena_free(&tool->arena);
    return status == THNEED_OK && !tool->differs ? EXIT_SUCCESS : EXIT_FAILURE;
}

thneed_status load_model(const char *path, thneed_model **model)
{
    TRY(thneed_model_load(path, model));
    (*model)->arena.exhausted = exit_out_of_memory;
    return THNEED_OK;
}

thneed_status tool_load_model(struct tool *tool)
{
    return load_model(tool->operands.items[0], &tool->model);
}

void repeat_warnings(const thneed_model *model)
{
    EACH (warning, model->warnings)
        report("warning from the model: %s", *warning);
}

thneed_status tool_analyze(struct tool *tool, const thneed_model *model, const char *device,
                           struct analysis *analysis)
{
    thneed_status status = analyze_model(&tool->arena, model, device, progress_show_step, analysis);
    progress_show_step(NULL, 0, 0);
    size_t count = status == THNEED_OK ? analysis->observed_count : 0;
    if (count)
        report("%zu launch%s could not be traced, so what %s was found by watching a few frames. Tracing "
               "needs %s, and source that it can read",
               count, count == 1 ? "" : "es", count == 1 ? "it writes" : "they write", clang_command());
    if (count && analysis->saw_changes_only)
        report("warning: the model fails with other bytes in its buffers, so a tensor lacks the elements "
               "that were not seen to change");
    return status;
}

void print_log(void *unused, const char *message)
{
    (void)unused;
    progress_show_step(NULL, 0, 0);
    report("%s", message);
}

thneed_status open_session(const thneed_model *model, thneed_session_options options,
                           thneed_session **session)
{
    options.struct_size = sizeof options;
    options.log = print_log;
    TRY(thneed_session_create(model, &options, session));
    return session_keep_outputs(*session);
}

thneed_status tool_open_session(struct tool *tool)
{
    return open_session(tool->model, (thneed_session_options){.device = tool->device}, &tool->session);
}

thneed_status tool_print_json(struct tool *tool, const struct json_writer *writer, cJSON *root)
{
    char *text = writer->out_of_memory ? NULL : cJSON_Print(root);
    cJSON_Delete(root);
    if (!text)
        return FAIL_MEMORY();
    fprintf(tool->out, "%s\n", repair_encoding(text));
    cJSON_free(text);
    return THNEED_OK;
}
