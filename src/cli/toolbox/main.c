#include "base/process.h"
#include "cli/toolbox/tool.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern const struct subcommand record_command, distill_command, optimize_command, compile_command,
    convert_command, devices_command, info_command, verify_command, diff_command, bench_command,
    profile_command, report_command, extract_command, edit_command, minmax_command, doctor_command;

static const struct subcommand *const subcommands[] = {
    &record_command,  &distill_command, &optimize_command, &compile_command,
    &convert_command, &devices_command, &info_command,     &verify_command,
    &diff_command,    &bench_command,   &profile_command,  &report_command,
    &extract_command, &edit_command,    &minmax_command,   &doctor_command};

static void print_help(FILE *stream)
{
    fputs("Usage: thneed SUBCOMMAND [options]\n\n"
          "The toolbox for captured OpenCL models. replay runs them.\n\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        fprintf(stream, "  %-9s %s\n", subcommands[i]->name, subcommands[i]->summary);
    fputs("\nEach has a --help of its own.\n", stream);
}

static bool is_link_to_stdout(const char *path)
{
    struct stat link, target, out;
    return lstat(path, &link) == 0 && S_ISLNK(link.st_mode) && stat(path, &target) == 0 &&
           fstat(STDOUT_FILENO, &out) == 0 && same_file(&target, &out);
}

static thneed_status print_json(void)
{
    char *text = writer->out_of_memory ? NULL : cJSON_Print(tool.json);
    if (!text)
        return FAIL_MEMORY();
    fprintf(tool.out, "%s\n", repair_encoding(text));
    cJSON_free(text);
    return THNEED_OK;
}

static thneed_status run_with_stdout_aside(const struct subcommand *subcommand)
{
    tool.out = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "w");
    if (!tool.out)
        return FAIL(THNEED_ERROR_IO, "cannot print the results: %s", strerror(errno));
    /* Paths such as /dev/stdout and /dev/fd/1 are about to lead to stderr. */
    if (tool.output && is_link_to_stdout(tool.output))
        tool.output = TEXT("/dev/fd/%d", fileno(tool.out));
    dup2(STDERR_FILENO, STDOUT_FILENO);
    signal(SIGXFSZ, SIG_IGN);
    thneed_status status = subcommand->run();
    progress_end();
    if (status == THNEED_OK && tool.as_json && (tool.json || writer->out_of_memory))
        status = print_json();
    bool has_failed = ferror(tool.out);
    if ((fclose(tool.out) != 0 || has_failed) && status == THNEED_OK)
        return FAIL(THNEED_ERROR_IO, "cannot print the results: %s", strerror(errno));
    return status;
}

static int run(const struct subcommand *subcommand)
{
    thneed_status status =
        subcommand->kind >= PRINTS_RESULTS ? run_with_stdout_aside(subcommand) : subcommand->run();
    progress_end();
    if (status != THNEED_OK)
        report("%s", thneed_last_error());
    cJSON_Delete(tool.json);
    pending_file_close(&tool.file);
    input_frames_close(&tool.inputs);
    thneed_model_destroy(tool.model);
    arena_free(&tool.arena);
    return status == THNEED_OK ? tool.exit_status : failure_exit_status();
}

static int run_and_exit(const void *subcommand)
{
    exit(run(subcommand));
}

/* On a CPU driver a kernel's crash is the process's, so a parent turns it into a message. A signal handler
 * could not run on a driver's thread whose stack has overflowed. */
static int run_guarded(const struct subcommand *subcommand)
{
    struct process_end end = process_run(run_and_exit, subcommand, (struct process_options){0});
    if (end.kind == PROCESS_NOT_STARTED) /* the work can do without a guard */
        return run(subcommand);
    /* Exit handlers have run in the child. */
    if (end.kind == PROCESS_EXITED)
        _Exit(end.code);
    if (end.code == SIGPIPE) /* the reader has seen enough, as head does */
        raise(SIGPIPE);
    progress_end();
    fprintf(stderr, "thneed %s: %s: %s\n", subcommand->name,
            end.code == SIGKILL ? "it was ended, perhaps for lack of memory"
                                : "it crashes, most likely in a kernel or the driver",
            strsignal(end.code));
    _Exit(EXIT_FAILURE);
}

int main(int count, char **words)
{
    if (count < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    for (size_t i = 0; i < COUNT_OF(subcommands); i++) {
        const struct subcommand *subcommand = subcommands[i];
        if (strcmp(words[1], subcommand->name) != 0)
            continue;
        tool.operands = read_command_line(&tool.arena, TEXT("thneed %s", words[1]), &subcommand->usage,
                                          count - 1, words + 1);
        if (subcommand->kind != STARTS_APP) /* if it came ignored, no child could be waited for */
            signal(SIGCHLD, SIG_DFL);
        if (subcommand->kind >= PRINTS_RESULTS)
            progress_begin(program_name, true);
        return subcommand->kind == RUNS_KERNELS ? run_guarded(subcommand) : run(subcommand);
    }
    if (strcmp(words[1], "--help") == 0 || strcmp(words[1], "-h") == 0)
        print_help(stdout);
    else if (strcmp(words[1], "--version") == 0)
        puts("thneed " THNEED_VERSION);
    else
        fail_usage("there is no subcommand \"%s\"", words[1]);
    return EXIT_SUCCESS;
}
