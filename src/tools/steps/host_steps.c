#include "tools/steps/host_steps.h"

#include "base/messages.h"
#include "base/number.h"
#include "base/process.h"
#include "serialize/steps/step_samples.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* An entry point's first stage follows no step of its own, and its last feeds none. */
static void find_inner_ports(struct host_steps *steps)
{
    const thneed_model *model = steps->model;
    struct span stages[MAX_ENTRIES] = {0};
    EACH (command, model->commands) {
        struct span *own = &stages[command->entry];
        *own = (struct span){own->end ? own->start : command->stage, command->stage + 1};
    }
    for (size_t entry = 0; entry < entry_count(model); entry++) {
        ENUMERATE (index, port, model->inputs)
            steps->is_computed_input[index] |= steps->input_entries[index] & ENTRY_FLAG(entry) &&
                                               port->info.stage > stages[entry].start &&
                                               !port->info.optional && !port->info.fed_back;
        ENUMERATE (index, port, model->outputs)
            steps->is_passing_output[index] |=
                steps->output_entries[index] & ENTRY_FLAG(entry) && port->info.stage + 1 < stages[entry].end;
    }
}

thneed_status host_steps_load(struct arena *arena, const thneed_model *model, const char *path,
                              struct host_steps *steps)
{
    size_t inputs = model->inputs.count, outputs = model->outputs.count;
    if (model->stage_count == 1)
        return FAIL(THNEED_ERROR_USAGE, "the model has no host step, expected no --step");
    void *library = dlopen(strchr(path, '/') ? path : arena_format(arena, "./%s", path), RTLD_NOW);
    if (!library)
        return FAIL(THNEED_ERROR_IO, "cannot load the step: %s", dlerror());
    *steps = (struct host_steps){arena,
                                 model,
                                 path,
                                 dlsym(library, "thneed_host_step"),
                                 NEW(arena, entry_set, inputs),
                                 NEW(arena, entry_set, outputs),
                                 NEW(arena, bool, inputs),
                                 NEW(arena, bool, outputs)};
    if (!steps->compute)
        return FAIL(THNEED_ERROR_USAGE, "%s does not export thneed_host_step, which thneed.h declares", path);
    find_port_entries(model, steps->input_entries, steps->output_entries);
    find_inner_ports(steps);
    return THNEED_OK;
}

static bool is_wanted(const struct host_steps *steps, size_t input, size_t stage, entry_set entries)
{
    return steps->is_computed_input[input] && steps->model->inputs.items[input].info.stage == stage &&
           steps->input_entries[input] & entries;
}

thneed_status host_steps_run(const struct host_steps *steps, size_t stage, struct port_places places)
{
    const thneed_model *model = steps->model;
    size_t room = model->inputs.count + model->outputs.count + 1, wanted_count = 0, known_count = 0;
    thneed_step_port *wanted = calloc(2 * room, sizeof *wanted), *known = wanted + room;
    if (!wanted)
        return FAIL_MEMORY();
    for (size_t earlier = stage; earlier-- > 0;) {
        ENUMERATE (index, port, model->outputs)
            if (port->info.stage == earlier && places.outputs[index] &&
                steps->output_entries[index] & places.entries)
                known[known_count++] =
                    (thneed_step_port){port->info.name, places.outputs[index], port->info.size};
        ENUMERATE (index, port, model->inputs)
            if (port->info.stage == earlier && places.inputs[index] &&
                steps->input_entries[index] & places.entries)
                known[known_count++] =
                    (thneed_step_port){port->info.name, places.inputs[index], port->info.size};
    }
    ENUMERATE (index, port, model->inputs)
        if (is_wanted(steps, index, stage, places.entries))
            wanted[wanted_count++] =
                (thneed_step_port){port->info.name, places.inputs[index], port->info.size};
    int code = wanted_count ? steps->compute(stage, wanted, known) : 0;
    free(wanted);
    return code ? FAIL(THNEED_ERROR_USAGE, "%s failed in stage %zu, with %d", steps->path, stage, code)
                : THNEED_OK;
}

static thneed_status compare_with_app(const thneed_port *port, const uint8_t *ours, const uint8_t *theirs)
{
    size_t unit = thneed_type_size(port->type), count = port->size / unit, different = 0, first = 0;
    double largest = 0;
    for (size_t i = count; i-- > 0;)
        if (memcmp(ours + i * unit, theirs + i * unit, unit) != 0) {
            largest = fmax(largest,
                           fabs(element_value(port->type, ours, i) - element_value(port->type, theirs, i)));
            different++;
            first = i;
        }
    if (!different)
        return THNEED_OK;
    return FAIL(THNEED_ERROR_USAGE,
                "%zu of the %zu %s of %s differ, by up to %g. The first, number %zu, is %.9g, expected %.9g",
                different, count, port->type ? "values" : "bytes", port->name, largest, first,
                element_value(port->type, ours, first), element_value(port->type, theirs, first));
}

static void **copy_values(struct arena *arena, const bytes_list *values, const bool *is_blank)
{
    void **copies = NEW(arena, void *, values->count);
    ENUMERATE (index, value, *values)
        copies[index] = is_blank && is_blank[index] ? NEW(arena, uint8_t, value->size)
                                                    : arena_copy(arena, value->data, value->size);
    return copies;
}

static thneed_status check_sample(const struct host_steps *steps, const struct step_sample *sample)
{
    struct port_places places = {sample->entries,
                                 copy_values(steps->arena, &sample->frame.inputs, steps->is_computed_input),
                                 copy_values(steps->arena, &sample->frame.outputs, NULL)};
    for (size_t stage = 1; stage < steps->model->stage_count; stage++) {
        TRY(host_steps_run(steps, stage, places));
        ENUMERATE (index, port, steps->model->inputs)
            if (is_wanted(steps, index, stage, places.entries))
                TRY_WITHIN(compare_with_app(&port->info, places.inputs[index],
                                            sample->frame.inputs.items[index].data),
                           "stage %zu", stage);
    }
    return THNEED_OK;
}

struct check {
    const struct host_steps *steps;
    step_sample_list samples;
};

static int check_in_child(const void *data)
{
    const struct check *check = data;
    ENUMERATE (frame, sample, check->samples)
        if (check_sample(check->steps, sample) != THNEED_OK) {
            report("recorded frame %zu: %s", frame, thneed_last_error());
            return EXIT_FAILURE;
        }
    return EXIT_SUCCESS;
}

thneed_status host_steps_check(const struct host_steps *steps, const char *model_path)
{
    const char *path = arena_format(steps->arena, "%s" STEP_SAMPLES_SUFFIX, model_path);
    if (access(path, F_OK) != 0) {
        report("warning: %s is not checked, since there is no %s, which the capture writes", steps->path,
               path);
        return THNEED_OK;
    }
    struct mapped_file file;
    struct check check = {.steps = steps};
    TRY_WITHIN(file_map(path, &file), "reading %s", path);
    thneed_status status = step_samples_read(steps->arena, steps->model, file.bytes, &check.samples);
    struct process_end end = {0};
    if (status == THNEED_OK)
        end = process_run(check_in_child, &check, (struct process_options){.may_crash = true});
    file_unmap(&file);
    TRY_WITHIN(status, "reading %s", path);
    if (end.kind == PROCESS_NOT_STARTED)
        return FAIL(THNEED_ERROR_IO, "cannot start a process to check the step: %s", strerror(end.code));
    if (end.kind == PROCESS_SIGNALLED)
        return FAIL(THNEED_ERROR_USAGE, "%s ends in a signal on the recorded values: %s", steps->path,
                    strsignal(end.code));
    return end.code ? FAIL(THNEED_ERROR_USAGE, "%s does not compute what the app did", steps->path)
                    : THNEED_OK;
}
