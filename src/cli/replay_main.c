/* replay: runs a model on a file of frames. It reaches the model through the public API alone. */
#include "base/arena.h"
#include "base/file.h"
#include "base/number.h"
#include "cli/output_summary.h"
#include "cli/progress.h"

#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, SUMMARIZED_FRAMES = 10 };

static const char help[] =
    "Usage: replay MODEL [INPUT] [options]\n"
    "\n"
    "Runs a captured OpenCL model without the app that it came from.\n"
    "\n"
    "INPUT holds whole frames back to back, each the model's inputs in order, tightly packed.\n"
    "State starts as it did before the app's first frame, and carries on from frame to frame.\n"
    "\n"
    "  -o, --output FILE    write each frame's outputs, packed likewise; without it, print a summary\n"
    "  -d, --device DEVICE  a device's number, or a part of its own or its platform's name\n"
    "      --close-loop     feed back the outputs that the app fed back; INPUT leaves those inputs out\n"
    "      --frames N       run N frames: the first of INPUT, or of a model that takes no input\n"
    "  -h, --help           show this help\n"
    "      --version        show the version\n"
    "\n"
    "Example: replay model.thneed input.bin -o out.bin\n";

struct replay {
    struct arena arena;
    const char *model_path, *input_path, *output_path;
    thneed_session_options options;
    size_t frame_count; /* NONE until it is known */
    thneed_model *model;
    thneed_session *session;
    FILE *input;
    struct pending_file output;
    size_t input_size, output_size; /* of one frame */
    uint8_t *input_frame, *output_frame;
};

static const char *volatile unfinished_path;

static void remove_unfinished_output(int signal_number)
{
    if (unfinished_path)
        unlink(unfinished_path);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void print_log(void *unused, const char *message)
{
    (void)unused;
    fprintf(stderr, "replay: %s\n", message);
}

static bool in_frame(const struct replay *replay, const thneed_port *port)
{
    return !port->optional && !(port->fed_back && replay->options.close_loops);
}

static thneed_status measure_frames(struct replay *replay)
{
    const thneed_port *port;
    bool has_loop = false;
    for (size_t i = 0; (port = thneed_model_input(replay->model, i)); i++) {
        replay->input_size += in_frame(replay, port) ? port->size : 0;
        has_loop |= port->fed_back;
    }
    for (size_t i = 0; (port = thneed_model_output(replay->model, i)); i++)
        replay->output_size += in_frame(replay, port) ? port->size : 0;
    if (replay->options.close_loops && !has_loop)
        return FAIL(THNEED_ERROR_USAGE, "%s has no loop to close: no output of it was fed back",
                    replay->model_path);
    if (thneed_model_stage_count(replay->model) > 1)
        return FAIL(
            THNEED_ERROR_UNSUPPORTED,
            "%s cannot run as a whole: it has a %s, where the app's CPU code computed. The library can "
            "run it stage by stage",
            replay->model_path, thneed_model_host_step(replay->model, 1));
    return THNEED_OK;
}

static thneed_status fail_input_size(const struct replay *replay, size_t size)
{
    return FAIL(THNEED_ERROR_USAGE, "%s has %zu bytes, expected one or more whole frames of %zu bytes",
                replay->input_path, size, replay->input_size);
}

static thneed_status open_input(struct replay *replay)
{
    if (replay->input_size == 0) {
        if (replay->input_path || replay->frame_count == NONE)
            return FAIL(THNEED_ERROR_USAGE, "%s takes no input, expected --frames N and no INPUT",
                        replay->model_path);
        return THNEED_OK;
    }
    if (!replay->input_path)
        return FAIL(THNEED_ERROR_USAGE, "INPUT is missing, expected a file with frames of %zu bytes",
                    replay->input_size);
    struct stat facts;
    replay->input = fopen(replay->input_path, "rbe");
    if (!replay->input || fstat(fileno(replay->input), &facts) != 0)
        return FAIL(THNEED_ERROR_IO, "cannot read %s: %s", replay->input_path, strerror(errno));
    if (!S_ISREG(facts.st_mode))
        return THNEED_OK;
    size_t size = (size_t)facts.st_size, frames = size / replay->input_size;
    if (frames == 0 || size % replay->input_size != 0)
        return fail_input_size(replay, size);
    if (replay->frame_count == NONE)
        replay->frame_count = frames;
    return THNEED_OK;
}

static bool same_file(const char *path, const char *other_path)
{
    struct stat one, other;
    return other_path && stat(path, &one) == 0 && stat(other_path, &other) == 0 && S_ISREG(one.st_mode) &&
           one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

static thneed_status open_output(struct replay *replay)
{
    const char *path = replay->output_path;
    if (same_file(path, replay->model_path) || same_file(path, replay->input_path))
        return FAIL(THNEED_ERROR_USAGE, "%s is also the model or the input, expected another path for -o",
                    path);
    TRY(pending_file_open(path, &replay->output));
    unfinished_path = replay->output.temporary_path;
    static const int fatal[] = {SIGHUP, SIGINT, SIGTERM, SIGABRT, SIGSEGV, SIGBUS};
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        if (signal(fatal[i], remove_unfinished_output) == SIG_IGN)
            signal(fatal[i], SIG_IGN);
    return THNEED_OK;
}

static thneed_status bind_ports(struct replay *replay)
{
    uint8_t *input = replay->input_frame = NEW(&replay->arena, uint8_t, replay->input_size);
    uint8_t *output = replay->output_frame = NEW(&replay->arena, uint8_t, replay->output_size);
    if (!input || !output)
        return FAIL_MEMORY();
    const thneed_port *port;
    for (size_t i = 0; (port = thneed_model_input(replay->model, i)); i++)
        if (in_frame(replay, port)) {
            TRY(thneed_session_set_input(replay->session, port->name, input, port->size));
            input += port->size;
        }
    for (size_t i = 0; (port = thneed_model_output(replay->model, i)); i++)
        if (in_frame(replay, port)) {
            TRY(thneed_session_set_output(replay->session, port->name, output, port->size));
            output += port->size;
        }
    return THNEED_OK;
}

static thneed_status read_frame(struct replay *replay, size_t frame, bool *ended)
{
    size_t size = replay->input ? fread(replay->input_frame, 1, replay->input_size, replay->input) : 0;
    *ended = size < replay->input_size;
    if (!*ended)
        return THNEED_OK;
    if (ferror(replay->input))
        return FAIL(THNEED_ERROR_IO, "cannot read %s: %s", replay->input_path, strerror(errno));
    if (size > 0 || frame == 0)
        return fail_input_size(replay, frame * replay->input_size + size);
    if (replay->frame_count != NONE)
        return FAIL(THNEED_ERROR_USAGE, "%s has %zu frame%s, expected %zu", replay->input_path, frame,
                    plural(frame), replay->frame_count);
    return THNEED_OK;
}

static thneed_status deliver_frame(struct replay *replay, size_t frame)
{
    if (replay->output_path) {
        TRY(pending_file_write(&replay->output, replay->output_frame, replay->output_size));
        /* Whoever reads a pipe is waiting for this frame. */
        return replay->output.temporary_path ? THNEED_OK : pending_file_flush(&replay->output);
    }
    const uint8_t *data = replay->output_frame;
    const thneed_port *port;
    for (size_t i = 0; frame < SUMMARIZED_FRAMES && (port = thneed_model_output(replay->model, i)); i++)
        if (in_frame(replay, port)) {
            print_output_summary(frame, port, data);
            data += port->size;
        }
    return THNEED_OK;
}

static thneed_status run_frames(struct replay *replay, struct progress *progress)
{
    size_t frame = 0;
    for (; frame < replay->frame_count; frame++) {
        bool ended;
        TRY(read_frame(replay, frame, &ended));
        if (ended)
            break;
        TRY_WITHIN(thneed_session_run(replay->session), "frame %zu", frame);
        TRY(deliver_frame(replay, frame));
        if (replay->output_path || frame >= SUMMARIZED_FRAMES)
            progress_update(progress, frame + 1);
    }
    progress_finish(progress);
    if (!replay->output_path && frame > SUMMARIZED_FRAMES)
        printf("... and %zu more frames; -o FILE writes them all\n", frame - SUMMARIZED_FRAMES);
    return THNEED_OK;
}

static thneed_status run(struct replay *replay)
{
    TRY(thneed_model_load(replay->model_path, &replay->model));
    TRY(measure_frames(replay));
    TRY(open_input(replay));
    if (replay->output_path)
        TRY(open_output(replay));
    TRY(thneed_session_create(replay->model, &replay->options, &replay->session));
    TRY(bind_ports(replay));
    const char *warning;
    for (size_t i = 0; (warning = thneed_model_warning(replay->model, i)); i++)
        fprintf(stderr, "replay: warning from the capture: %s\n", warning);
    struct progress progress =
        progress_start("frames", replay->frame_count == NONE ? 0 : replay->frame_count);
    thneed_status status = run_frames(replay, &progress);
    progress_finish(&progress);
    TRY(status);
    unfinished_path = NULL;
    return replay->output_path ? pending_file_commit(&replay->output) : THNEED_OK;
}

static _Noreturn void exit_with_usage(const char *problem)
{
    if (problem)
        fprintf(stderr, "replay: %s; see replay --help\n", problem);
    exit(EXIT_USAGE);
}

static void parse_arguments(int count, char **words, struct replay *replay)
{
    static const struct option options[] = {{"output", required_argument, NULL, 'o'},
                                            {"device", required_argument, NULL, 'd'},
                                            {"close-loop", no_argument, NULL, 'l'},
                                            {"frames", required_argument, NULL, 'n'},
                                            {"help", no_argument, NULL, 'h'},
                                            {"version", no_argument, NULL, 'v'},
                                            {0}};
    for (int option; (option = getopt_long(count, words, "o:d:h", options, NULL)) != -1;) {
        if (option == 'o') {
            replay->output_path = optarg;
        } else if (option == 'd') {
            replay->options.device = optarg;
        } else if (option == 'l') {
            replay->options.close_loops = true;
        } else if (option == 'n') {
            if (!parse_count(optarg, &replay->frame_count) || replay->frame_count == 0)
                exit_with_usage("--frames takes a whole number from 1");
        } else if (option == 'h' || option == 'v') {
            fputs(option == 'h' ? help : "replay " THNEED_VERSION "\n", stdout);
            exit(EXIT_SUCCESS);
        } else {
            exit_with_usage(NULL);
        }
    }
    if (count - optind < 1 || count - optind > 2)
        exit_with_usage("expected MODEL and INPUT");
    replay->model_path = words[optind];
    replay->input_path = words[optind + 1];
}

int main(int count, char **words)
{
    struct replay replay = {.options = {sizeof replay.options, .log = print_log}, .frame_count = NONE};
    parse_arguments(count, words, &replay);
    signal(SIGXFSZ, SIG_IGN);
    thneed_status status = run(&replay);
    if (status != THNEED_OK)
        print_log(NULL, thneed_last_error());
    unfinished_path = NULL;
    pending_file_close(&replay.output);
    if (replay.input)
        fclose(replay.input);
    thneed_session_destroy(replay.session);
    thneed_model_destroy(replay.model);
    arena_free(&replay.arena);
    return status == THNEED_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
