/* replay: runs a model on files of frames. It reaches the model through the public API alone. */
#include "base/messages.h"
#include "cli/replay/arguments.h"
#include "cli/replay/debug.h"
#include "cli/replay/output_summary.h"
#include "tools/frames/frames.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { SUMMARIZED_FRAMES = 10 };

struct replay {
    struct arena arena;
    struct replay_arguments arguments;
    thneed_model *model;
    thneed_session *session;
    port_file_list input_files, output_files;
    struct input_files inputs;
    struct replay_outputs outputs;
};

static void print_log(void *unused, const char *message)
{
    (void)unused;
    fprintf(stderr, "replay: %s\n", message);
}

static void exit_without_memory(void)
{
    print_log(NULL, "out of host memory");
    exit(EXIT_FAILURE);
}

static bool summarizes(const struct replay *replay)
{
    return replay->arguments.outputs.count == 0;
}

static thneed_status check_model(const struct replay *replay)
{
    const char *path = replay->arguments.model_path;
    const thneed_port *port;
    bool has_loop = false;
    for (size_t i = 0; (port = thneed_model_input(replay->model, i)); i++)
        has_loop |= port->fed_back;
    if (replay->arguments.close_loops && !has_loop)
        return FAIL(THNEED_ERROR_USAGE, "%s has no loop to close: no output of it was fed back", path);
    if (!thneed_model_output(replay->model, 0) && thneed_model_warning(replay->model, 0) &&
        !getenv("THNEED_DEBUG"))
        return FAIL(THNEED_ERROR_UNSUPPORTED, "%s has no output: %s", path,
                    thneed_model_warning(replay->model, 0));
    if (thneed_model_stage_count(replay->model) > 1)
        return FAIL(
            THNEED_ERROR_UNSUPPORTED,
            "%s cannot run as a whole: it has a %s, where the app's CPU code computed. The library can "
            "run it stage by stage",
            path, thneed_model_host_step(replay->model, 1));
    return THNEED_OK;
}

static thneed_status open_inputs(struct replay *replay)
{
    const struct replay_arguments *arguments = &replay->arguments;
    port_file_list *files = &replay->input_files;
    TRY(port_files_assign(&replay->arena, replay->model, INPUTS, arguments->close_loops, arguments->inputs,
                          files));
    if (files->count ? files->items[0].frame_size == 0 : arguments->frame_limit == NONE)
        return FAIL(THNEED_ERROR_USAGE, "%s takes no input, expected --frames N and no INPUT",
                    arguments->model_path);
    return input_files_open(&replay->arena, *files, arguments->frame_limit, &replay->inputs);
}

static bool is_being_read(const struct replay *replay, const char *path)
{
    struct stat file, model;
    if (is_standard_stream(path) || stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return false;
    return input_files_include(&replay->inputs, &file) ||
           (stat(replay->arguments.model_path, &model) == 0 && same_file(&model, &file));
}

static thneed_status open_outputs(struct replay *replay)
{
    port_file_list *files = &replay->output_files;
    TRY(port_files_assign(&replay->arena, replay->model, OUTPUTS, false, replay->arguments.outputs, files));
    if (summarizes(replay))
        return THNEED_OK;
    /* Outputs that nobody asked for need not be fetched. */
    files->count -= !LAST(*files).path;
    EACH (file, *files)
        if (is_being_read(replay, file->path))
            return FAIL(THNEED_ERROR_USAGE, "%s is also the model or the input, expected another path for -o",
                        file->path);
    return replay_outputs_open(&replay->arena, *files, &replay->outputs);
}

static thneed_status create_session(struct replay *replay)
{
    thneed_session_options options = {sizeof options, .device = replay->arguments.device,
                                      .close_loops = replay->arguments.close_loops, .log = print_log};
    TRY(thneed_session_create(replay->model, &options, &replay->session));
    TRY(replay_debug_attach(replay->session));
    TRY(port_files_attach(replay->input_files, INPUTS, replay->session));
    return port_files_attach(replay->output_files, OUTPUTS, replay->session);
}

static void print_warnings(const struct replay *replay)
{
    const char *warning;
    for (size_t i = 0; (warning = thneed_model_warning(replay->model, i)); i++)
        fprintf(stderr, "replay: warning from the capture: %s\n", warning);
    EACH (file, replay->output_files)
        if (file->looks_named)
            fprintf(stderr, "replay: no output is called %.*s, so %s is taken as a file's name\n",
                    (int)strcspn(file->path, "="), file->path, file->path);
}

static thneed_status flush_summary(void)
{
    return fflush(stdout) == 0 && !ferror(stdout)
               ? THNEED_OK
               : FAIL(THNEED_ERROR_IO, "cannot print the summary: %s", strerror(errno));
}

static thneed_status summarize_frame(const struct replay *replay, size_t frame)
{
    EACH (file, replay->output_files) {
        const uint8_t *data = file->frame;
        EACH (port, file->ports) {
            print_output_summary(frame, *port, data);
            data += (*port)->size;
        }
    }
    return flush_summary();
}

static thneed_status run_frames(struct replay *replay, struct progress *progress, size_t *frame)
{
    for (*frame = 0;; ++*frame) {
        bool ended;
        TRY(input_files_read(&replay->inputs, *frame, &ended));
        if (ended)
            return THNEED_OK;
        TRY_WITHIN(thneed_session_run(replay->session), "frame %zu", *frame);
        TRY(replay_outputs_write(&replay->outputs));
        if (summarizes(replay) && *frame < SUMMARIZED_FRAMES)
            TRY(summarize_frame(replay, *frame));
        else
            progress_update(progress, *frame + 1);
    }
}

static thneed_status run(struct replay *replay)
{
    TRY(thneed_model_load(replay->arguments.model_path, &replay->model));
    TRY(check_model(replay));
    TRY(open_inputs(replay));
    TRY(open_outputs(replay));
    TRY(create_session(replay));
    TRY(input_files_start(&replay->inputs));
    size_t frame_count = replay->inputs.frame_count;
    TRY(replay_outputs_start(&replay->outputs, frame_count));
    print_warnings(replay);
    struct progress progress = progress_start("frames", frame_count == NONE ? 0 : frame_count);
    thneed_status status = run_frames(replay, &progress, &frame_count);
    progress_finish(&progress);
    TRY(status);
    if (summarizes(replay) && frame_count > SUMMARIZED_FRAMES) {
        printf("... and %zu more frames; -o FILE writes them all\n", frame_count - SUMMARIZED_FRAMES);
        TRY(flush_summary());
    }
    return replay_outputs_commit(&replay->outputs, frame_count);
}

int main(int count, char **words)
{
    static struct replay replay = {.arena.exhausted = exit_without_memory};
    replay.arguments = replay_parse_arguments(&replay.arena, count, words);
    signal(SIGXFSZ, SIG_IGN);
    thneed_status status = run(&replay);
    if (status != THNEED_OK)
        print_log(NULL, thneed_last_error());
    replay_outputs_close(&replay.outputs);
    input_files_close(&replay.inputs);
    thneed_session_destroy(replay.session);
    thneed_model_destroy(replay.model);
    arena_free(&replay.arena);
    return status == THNEED_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
