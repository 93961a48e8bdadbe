/* thneed record and thneed distill. */
#include "cli/toolbox/tool.h"
#include "distill/distill.h"
#include "distill/live/live.h"
#include "tools/record.h"

#include <stdlib.h>
#include <string.h>

static word_list accepted;
static bool keeps_inputs;

#define CAPTURE_FLAGS                                                                                        \
    {"--accept NAMES", "write the model despite these differences from the app, which a capture names",      \
     .texts = &accepted},                                                                                    \
    {                                                                                                        \
        "--keep-inputs", "keep the app's first frames in the model, instead of generated ones",              \
            .is_set = &keeps_inputs                                                                          \
    }

static difference_set accepted_differences(void)
{
    difference_set set = 0;
    EACH (names, accepted)
        if (parse_differences(*names, &set) != THNEED_OK)
            fail_usage("%s", thneed_last_error());
    return set;
}

static thneed_status record(void)
{
    if (accepted.count)
        setenv("THNEED_ACCEPT", name_differences(&tool.arena, accepted_differences()), 1);
    if (keeps_inputs)
        setenv("THNEED_KEEP_INPUTS", "1", 1);
    const char *output = tool.output ? tool.output : getenv("THNEED_OUTPUT");
    tool.exit_status = record_app(&tool.arena, TEXT("%s", output && *output ? output : "model.thneed"),
                                  (char **)tool.operands.items);
    return THNEED_OK;
}

const struct subcommand record_command = {
    "record",
    "run an app and capture its model",
    record,
    STARTS_APP,
    {"[options] [--] APP [ARGUMENT...]",
     "Runs an unmodified OpenCL app and captures its model, as LD_PRELOAD=libcapture.so does.\n"
     "It waits for the model even if the app is killed. The exit status is the app's, or 1 if that\n"
     "succeeded and no model was written.",
     FLAGS({"-o, --output FILE", "the model to write (default $THNEED_OUTPUT, or model.thneed)",
            .text = &tool.output},
           CAPTURE_FLAGS),
     "-o net.thneed -- python3 run_net.py", "an app to run", 1, .max_operands = NONE,
     .stops_at_operand = true}};

static word_list inputs, weights;
static const char *followed; /* for the shim: PROCESS:STAMP */

static index_list parse_uploads(word_list names)
{
    index_list uploads = {0};
    EACH (name, names)
        if (!parse_count(*name + (strstr(*name, "upload") == *name ? strlen("upload") : 0),
                         APPEND(&tool.arena, uploads)))
            fail_usage("\"%s\" names no upload, expected upload0 or the like", *name);
    return uploads;
}

static thneed_status distill_journal(void)
{
    struct distill_options options = {
        tool.operands.items[0],      tool.operands.items[1], tool.output ? tool.output : "model.thneed",
        parse_uploads(inputs),       parse_uploads(weights), accepted_differences(),
        .keeps_inputs = keeps_inputs};
    if (followed) {
        char *colon;
        options.app_process = strtol(followed, &colon, 10);
        options.output_stamp = colon + (*colon == ':');
    } else {
        progress_begin(program_name, true);
    }
    tool.exit_status = options.app_process ? distill_live(options) : !distill(&options).written;
    return THNEED_OK;
}

const struct subcommand distill_command = {
    "distill",
    "make a model from a kept journal, with corrections",
    distill_journal,
    ONLY_REPORTS,
    {"JOURNAL [SECOND_JOURNAL] [options]",
     "Makes a model from a journal. A capture does this by itself, and keeps the journal when it had to\n"
     "guess, when it failed, or when THNEED_KEEP_JOURNAL=1.\n\n"
     "With the journal of a second run on other data, what differs between the two is input, and the rest\n"
     "weights.",
     FLAGS({"-o, --output FILE", "the model to write (default model.thneed)", .text = &tool.output},
           {"--input UPLOAD",
            "take this upload for an input; the capture lists them as upload0, upload1, ...",
            .texts = &inputs},
           {"--weight UPLOAD", "take this upload for weights", .texts = &weights}, CAPTURE_FLAGS,
           {"--follow APP", .text = &followed}),
     "model.thneed.journal --input upload2 -o model.thneed", "one journal or two", 1, .max_operands = 2}};
