/* replay: runs a model on files of frames, through the public API. */
#include "cli/flags.h"
#include "cli/replay/printing.h"
#include "tools/frames/timetable.h"
#include "tools/loading.h"
#include "tools/steps/host_steps.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { SUMMARIZED_FRAMES = 10 };

static struct {
    struct arena arena;
    const char *model_path, *device, *entries, *step_path;
    word_list output_words;
    size_t frame_limit, threads;
    bool close_loops, shows_version;

    thneed_model *model;
    thneed_session *session;
    struct timetable timetable;
    struct host_steps steps;
    struct port_places places; /* for the steps */
    port_file_list input_ports, output_ports;
    struct input_files inputs;
    struct output_files outputs;
} replay = {.arena.exhausted = exit_out_of_memory, .frame_limit = NONE};

static const struct usage usage = {
    "MODEL [INPUT] [NAME=FILE]... [options]",
    "Runs a captured OpenCL model without the app that it came from.\n\n"
    "INPUT holds whole frames back to back, each the model's inputs in order, tightly packed.\n"
    "NAME=FILE gives one input a file of its own, and INPUT then holds the rest.\n"
    "A file for one input may be a .npy array, which is converted to the input's type.\n"
    "The file - is standard input or output. Pipes are streamed frame by frame.\n"
    "State starts as it did before the app's first frame, and carries on from frame to frame.",
    FLAGS({"-o, --output FILE",
           "write each frame's outputs, packed likewise; without it, print a summary. NAME=FILE writes one "
           "output, and may be repeated. Either FILE may end in .npy",
           .texts = &replay.output_words},
          {DEVICE_OPTION, .text = &replay.device},
          {"--entry NAME",
           "run this entry point in each frame, or several with commas between, and not the app's schedule",
           .text = &replay.entries},
          {"--step FILE",
           "a shared object with thneed_host_step, which computes what the app's CPU code did in mid-frame",
           .text = &replay.step_path},
          {"--close-loop",
           "feed back the outputs that the app fed back; INPUT leaves those inputs out, or is the prompt",
           .is_set = &replay.close_loops},
          {"--frames N", "run N frames: the first of INPUT, or of a model that takes no input",
           .count = &replay.frame_limit},
          {"--threads N", "for machine code; by default the cores that the process may use",
           .count = &replay.threads},
          {"--version", "show the version", .is_set = &replay.shows_version}),
    "model.thneed input.bin -o out.bin\n         replay model.thneed input0=images.npy -o output0=scores.npy",
    .max_operands = NONE};

static thneed_status assign_files(enum direction direction, word_list words, const bool *is_inner,
                                  port_file_list *files)
{
    TRY(port_files_assign_without(
        &replay.arena, replay.model, direction, replay.close_loops && direction == INPUTS,
        timetable_unused(&replay.arena, &replay.timetable, direction, is_inner), words, files));
    timetable_prepare(&replay.arena, &replay.timetable, direction, *files);
    return THNEED_OK;
}

static thneed_status open_inputs(word_list input_words)
{
    port_file_list *files = &replay.input_ports;
    TRY(assign_files(INPUTS, input_words, replay.steps.is_computed_input, files));
    bool ends_by_itself = files->count == 0;
    EACH (file, *files)
        ends_by_itself |=
            !file->frame_size || (!file->is_prompt && timetable_keeps_reading(&replay.timetable, file));
    if (!ends_by_itself && replay.frame_limit == NONE)
        return FAIL(THNEED_ERROR_USAGE,
                    "%s goes on without input after its first frames, expected --frames N",
                    replay.model_path);
    if (files->count ? files->items[0].frame_size == 0 : replay.frame_limit == NONE)
        return FAIL(THNEED_ERROR_USAGE, "%s takes no input, expected --frames N and no INPUT",
                    replay.model_path);
    return input_files_open(frame_source_prepare, &replay.arena, *files, replay.frame_limit, &replay.inputs);
}

static thneed_status open_outputs(void)
{
    port_file_list *files = &replay.output_ports;
    TRY(assign_files(OUTPUTS, replay.output_words, replay.steps.is_passing_output, files));
    if (replay.output_words.count == 0)
        return THNEED_OK;
    /* Outputs that nobody asked for need not be fetched. */
    files->count -= !LAST(*files).path;
    EACH (file, *files)
        if (!is_standard_stream(file->path) &&
            input_files_would_be_lost(&replay.inputs, replay.model_path, file->path))
            return FAIL(THNEED_ERROR_USAGE, "%s is also the model or the input, expected another path for -o",
                        file->path);
    return output_files_open(&replay.arena, *files, &replay.outputs);
}

/* The steps need a place for each port that has no file. */
static thneed_status attach_steps(void)
{
    const thneed_model *model = replay.model;
    struct port_places *places = &replay.places;
    *places = (struct port_places){0, NEW(&replay.arena, void *, model->inputs.count),
                                   NEW(&replay.arena, void *, model->outputs.count)};
    ENUMERATE (index, port, model->inputs) {
        void **place = &places->inputs[index];
        *place = port_files_locate(replay.input_ports, &port->info);
        if (!replay.steps.is_computed_input[index])
            continue;
        if (*place)
            return FAIL(THNEED_ERROR_USAGE, "the step computes %s, expected no file for it", port->info.name);
        *place = NEW(&replay.arena, uint8_t, port->info.size);
        TRY(thneed_session_set_input(replay.session, port->info.name, *place, port->info.size));
    }
    ENUMERATE (index, port, model->outputs) {
        void **place = &places->outputs[index];
        *place = port_files_locate(replay.output_ports, &port->info);
        *place = *place ? *place : NEW(&replay.arena, uint8_t, port->info.size);
        TRY(thneed_session_set_output(replay.session, port->info.name, *place, port->info.size));
    }
    return THNEED_OK;
}

static thneed_status create_session(void)
{
    thneed_session_options options = {sizeof options, .device = replay.device,
                                      .close_loops = replay.close_loops, .log = report_log,
                                      .threads = replay.threads};
    TRY(thneed_session_create(replay.model, &options, &replay.session));
    TRY(print_launches_if_asked(replay.session));
    TRY(port_files_attach(replay.input_ports, INPUTS, replay.session));
    TRY(port_files_attach(replay.output_ports, OUTPUTS, replay.session));
    TRY(thneed_session_select(replay.session, replay.entries));
    return replay.step_path ? attach_steps() : THNEED_OK;
}

static void print_warnings(void)
{
    const char *warning;
    for (size_t i = 0; (warning = thneed_model_warning(replay.model, i)); i++)
        report("warning from the capture: %s", warning);
    EACH (file, replay.output_ports)
        if (file->looks_named)
            report("no output is called %.*s, so %s is taken as a file's name", (int)strcspn(file->path, "="),
                   file->path, file->path);
}

static thneed_status flush_summary(void)
{
    return fflush(stdout) == 0 && !ferror(stdout)
               ? THNEED_OK
               : FAIL(THNEED_ERROR_IO, "cannot print the summary: %s", strerror(errno));
}

static thneed_status summarize_frame(size_t frame)
{
    progress_clear();
    EACH (file, replay.output_ports) {
        const uint8_t *data = file->frame;
        ENUMERATE (index, port, file->ports) {
            thneed_port given = **port;
            given.size = port_file_length(file, index);
            if (!file->lengths || file->lengths[index] != NONE)
                print_output_summary(frame, &given, data);
            data += (*port)->size;
        }
    }
    return flush_summary();
}

/* A file that only the first frames read must not hold more than they take. */
static thneed_status check_used_up(struct frame_source *source)
{
    bool ended;
    for (size_t i = 0; i < source->file->ports.count; i++)
        source->file->lengths[i] = 1;
    if (frame_source_read(source, source->frames_read, &ended) == THNEED_OK && ended)
        return THNEED_OK;
    return FAIL(THNEED_ERROR_USAGE,
                "%s is too long, expected just the %zu bytes that the app gave its first frames",
                source->name, source->file->frame_size);
}

static thneed_status read_frame(size_t frame, bool *ended)
{
    const struct schedule *schedule = &replay.timetable.schedule;
    EACH (source, replay.inputs.sources)
        if (frame > 0 && frame == schedule->frames.count - schedule->repeats &&
            !timetable_keeps_reading(&replay.timetable, source->file))
            TRY(check_used_up(source));
    timetable_set_lengths(&replay.timetable, replay.session, frame, INPUTS, replay.input_ports);
    TRY(input_files_read(&replay.inputs, frame, ended));
    EACH (source, replay.inputs.sources)
        if (source->file->is_prompt && source->has_ended)
            TRY(thneed_session_set_input(replay.session, source->file->ports.items[0]->name, NULL, 0));
    return THNEED_OK;
}

static thneed_status run_frame(size_t frame)
{
    replay.places.entries = schedule_at(&replay.timetable.schedule, frame);
    for (size_t stage = 0; stage < replay.model->stage_count; stage++) {
        if (stage > 0)
            TRY(host_steps_run(&replay.steps, stage, replay.places));
        TRY(thneed_session_run_stage(replay.session, stage));
    }
    timetable_set_lengths(&replay.timetable, replay.session, frame, OUTPUTS, replay.output_ports);
    return THNEED_OK;
}

static thneed_status run_frames(void)
{
    size_t frame = 0, total = replay.inputs.frame_count;
    bool summarizes = replay.output_words.count == 0;
    for (struct progress progress = progress_start("frames", total == NONE ? 0 : total);; frame++) {
        bool ended;
        TRY(read_frame(frame, &ended));
        if (ended)
            break;
        TRY_WITHIN(run_frame(frame), "frame %zu", frame);
        TRY(output_files_write(&replay.outputs));
        if (summarizes && frame < SUMMARIZED_FRAMES)
            TRY(summarize_frame(frame));
        else
            progress_update(&progress, frame + 1);
    }
    progress_end();
    if (summarizes && frame > SUMMARIZED_FRAMES) {
        printf("... and %zu more frames; -o FILE writes them all\n", frame - SUMMARIZED_FRAMES);
        TRY(flush_summary());
    }
    return output_files_commit(&replay.outputs);
}

static thneed_status run(word_list input_words)
{
    TRY(thneed_model_load(replay.model_path, &replay.model));
    TRY(check_loops(replay.model, replay.model_path, replay.close_loops));
    TRY(timetable_create(&replay.arena, replay.model, replay.entries, &replay.timetable));
    if (replay.step_path) {
        TRY(host_steps_load(&replay.arena, replay.model, replay.step_path, &replay.steps));
        TRY(host_steps_check(&replay.steps, replay.model_path));
    } else {
        TRY(check_has_no_host_step(replay.model, replay.model_path));
    }
    const char *warning = thneed_model_warning(replay.model, 0);
    if (!thneed_model_output(replay.model, 0) && warning && !getenv("THNEED_DEBUG"))
        return FAIL(THNEED_ERROR_UNSUPPORTED, "%s has no output: %s", replay.model_path, warning);
    TRY(open_inputs(input_words));
    TRY(open_outputs());
    TRY(create_session());
    TRY(input_files_start(&replay.inputs));
    TRY(output_files_start(&replay.outputs, replay.inputs.frame_count));
    print_warnings();
    return run_frames();
}

int main(int count, char **words)
{
    program_name = "replay";
    word_list operands = read_command_line(&replay.arena, program_name, &usage, count, words);
    if (replay.shows_version)
        return puts("replay " THNEED_VERSION) < 0;
    if (operands.count == 0)
        fail_usage("expected MODEL and INPUT");
    replay.model_path = operands.items[0];
    signal(SIGXFSZ, SIG_IGN);
    /* In a pipeline it may run for ever, which no log should have to hold. */
    progress_begin(program_name, false);
    thneed_status status = run((word_list){operands.items + 1, operands.count - 1, 0});
    progress_end();
    if (status != THNEED_OK)
        report("%s", thneed_last_error());
    output_files_close(&replay.outputs);
    input_files_close(&replay.inputs);
    thneed_session_destroy(replay.session);
    thneed_model_destroy(replay.model);
    arena_free(&replay.arena);
    return status == THNEED_OK ? EXIT_SUCCESS : failure_exit_status();
}
