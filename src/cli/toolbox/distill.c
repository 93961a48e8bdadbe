#include "distill/distill.h"
#include "base/messages.h"
#include "base/number.h"
#include "cli/toolbox/subcommands.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: thneed distill JOURNAL [SECOND_JOURNAL] [options]\n"
    "\n"
    "Makes a model from a journal. A capture does this by itself, and keeps the journal when it had to "
    "guess,\n"
    "when it failed, or when THNEED_KEEP_JOURNAL=1.\n"
    "\n"
    "With the journal of a second run on other data, what differs between the two is input, and the rest "
    "weights.\n"
    "\n"
    "  -o, --output FILE   the model to write (default model.thneed)\n"
    "      --input UPLOAD  take this upload for an input; the capture lists them as upload0, upload1, ...\n"
    "      --weight UPLOAD take this upload for weights\n"
    "  -h, --help          show this help\n"
    "\n"
    "Example: thneed distill model.thneed.journal --input upload2 -o model.thneed\n";

static bool add_upload(struct arena *arena, index_list *uploads, const char *name)
{
    return parse_count(strstr(name, "upload") == name ? name + strlen("upload") : name,
                       APPEND(arena, *uploads));
}

static int run(struct arena *arena, int count, char **words)
{
    static const struct option known[] = {
        {"output", required_argument, NULL, 'o'},
        {"input", required_argument, NULL, 'i'},
        {"weight", required_argument, NULL, 'w'},
        {"follow", required_argument, NULL, 'f'}, /* for the shim: PROCESS:STAMP */
        {"help", no_argument, NULL, 'h'},
        {0}};
    struct distill_options options = {.output = "model.thneed"};
    for (int option; (option = getopt_long(count, words, "o:h", known, NULL)) != -1;) {
        if (option == 'o') {
            options.output = optarg;
        } else if (option == 'i' || option == 'w') {
            if (!add_upload(arena, option == 'i' ? &options.inputs : &options.weights, optarg))
                return fail_usage("distill", "\"%s\" names no upload, expected upload0 or the like", optarg);
        } else if (option == 'f') {
            char *colon;
            options.app_process = strtol(optarg, &colon, 10);
            options.output_stamp = colon + (*colon == ':');
        } else {
            return option == 'h' ? fputs(help, stdout) < 0 : EXIT_USAGE;
        }
    }
    if (count - optind < 1 || count - optind > 2)
        return fail_usage("distill", "expected one journal or two");
    options.journal = words[optind];
    options.second_journal = words[optind + 1];
    if (options.app_process)
        return distill_live(options);
    return distill(&options).written ? EXIT_SUCCESS : EXIT_FAILURE;
}

int run_distill(int count, char **words)
{
    struct arena arena = {.exhausted = exit_out_of_memory};
    int status = run(&arena, count, words);
    arena_free(&arena);
    return status;
}
