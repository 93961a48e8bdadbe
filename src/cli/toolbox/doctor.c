#include "tools/doctor/doctor.h"
#include "base/clock.h"
#include "base/progress.h"
#include "cli/toolbox/tool.h"

#include <string.h>

#define REPORT_FILE "thneed-doctor.txt"

static const char *app_name;
static bool describes_library;
static double timeout = 55;

static thneed_status be_app(void)
{
    for (const struct built_in_app *app = built_in_apps; app->name; app++)
        if (strcmp(app->name, app_name) == 0)
            return app_run(&tool.arena, app, tool.device, tool.out);
    fail_usage("there is no app \"%s\"", app_name);
}

static const char *milliseconds(double seconds)
{
    return seconds > 0 ? TEXT("%.2f", 1e3 * seconds) : "-";
}

static size_t examine_apps(struct examination *examination)
{
    static const char *const verdicts[] = {
        [APP_PASSES] = "same bytes", [APP_UNSUITED] = "not for this device", [APP_FAILS] = "FAILS"};
    struct grid grid =
        grid_start("app,covers,result,>capture (ms),>start (ms),>app's frame (ms),>replay's (ms)");
    word_list failures = {0};
    for (const struct built_in_app *app = built_in_apps; app->name; app++) {
        progress_show_step(TEXT("capturing and replaying the app \"%s\"", app->name), 0, 0);
        struct app_finding found = examine_app(examination, app);
        CELLS(&grid, app->name, app->covers, verdicts[found.verdict], milliseconds(found.capture),
              milliseconds(found.replay_start), milliseconds(found.app_frame),
              milliseconds(found.replay_frame));
        if (found.verdict == APP_FAILS)
            *APPEND(&tool.arena, failures) = TEXT("%s: %s", app->name, found.reason);
    }
    grid_print_apart(&grid);
    print_blank_line();
    if (examination->way_in)
        print_line("On device %s, " APP_WAY_IN "%s.", tool.device ? tool.device : "0", examination->way_in);
    EACH (failure, failures)
        print_line("%s", *failure);
    return failures.count;
}

static bool examine(struct examination *examination)
{
    const char *text, *details;
    describe_system(&tool.arena, tool.out);
    setenv("THNEED_PROGRESS", "0", 1); /* of the commands, whose messages go into the report */
    if (ask_toolbox(examination, (const char *[]){"thneed", "doctor", "--library", NULL}, &text) != THNEED_OK)
        print_line("library   %s", thneed_last_error());
    fprintf(tool.out, "%s\n", text);
    if (ask_toolbox(examination, (const char *[]){"thneed", "devices", "--verbose", NULL}, &details) !=
        THNEED_OK) {
        print_line("%s", thneed_last_error());
        return false;
    }
    const char *end_of_names = strstr(details, "\n\n");
    fprintf(tool.out, "%.*s\n", end_of_names ? (int)(end_of_names - details) : 0, details);
    fputs(details, examination->log);
    return examine_apps(examination) == 0;
}

static thneed_status write_report(struct examination *examination)
{
    char *summary = NULL, *log = NULL;
    size_t summary_size, log_size;
    FILE *screen = tool.out;
    tool.out = open_memstream(&summary, &summary_size);
    examination->log = open_memstream(&log, &log_size);
    if (!tool.out || !examination->log)
        tool.arena.exhausted();
    bool is_well = examine(examination);
    if (fclose(tool.out) != 0 || fclose(examination->log) != 0 || !summary || !log)
        tool.arena.exhausted();
    tool.out = screen;
    progress_end();
    fputs(summary, screen);
    const char *report = TEXT("%s\nWhat was run:\n%s", summary, log);
    free(summary);
    free(log);
    TRY(pending_file_write(&tool.file, report, strlen(report)));
    TRY(pending_file_commit(&tool.file));
    print_line(is_well ? "All is well. The report is in %s"
                       : "Something is wrong. Attach %s to a bug report.",
               tool.output);
    tool.exit_status = !is_well;
    return THNEED_OK;
}

static thneed_status doctor(void)
{
    if (app_name)
        return be_app();
    if (describes_library) {
        describe_library(tool.out);
        return THNEED_OK;
    }
    tool.output = tool.output ? tool.output : REPORT_FILE;
    TRY(pending_file_open(tool.output, &tool.file));
    struct examination examination = {&tool.arena, tool.device, .deadline = clock_seconds() + timeout};
    TRY(temporary_folder_open(&tool.arena, &examination.folder));
    thneed_status status = write_report(&examination);
    temporary_folder_close(&examination.folder);
    return status;
}

const struct subcommand doctor_command = {
    "doctor",
    "test capture and replay on this machine",
    doctor,
    PRINTS_RESULTS,
    {"[options]",
     "Names the OpenCL loader, drivers and devices, and how the shim gets in. Then it captures four\n"
     "built-in apps, replays them on other frames and times them. The report holds none of your data.",
     FLAGS({DEVICE_FLAG}, {"-o, --output FILE", "the report; by default " REPORT_FILE, .text = &tool.output},
           {"--timeout SECONDS", "for all of it; by default 55", .number = &timeout},
           {"--app NAME", NULL, .text = &app_name}, {"--library", NULL, .is_set = &describes_library}),
     "--device adreno", "no operand", 0, .max_operands = 0}};
