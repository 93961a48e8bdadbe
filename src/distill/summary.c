#include "base/messages.h"
#include "base/number.h"
#include "distill/job.h"

enum { MAX_LISTED = 12 };

static const char *describe_port(struct arena *arena, const thneed_model *model, const thneed_port *port)
{
    const char *type = port->type == THNEED_TYPE_UNKNOWN
                           ? ""
                           : arena_format(arena, ", %s[%zu]", thneed_type_name(port->type),
                                          port->size / thneed_type_size(port->type));
    const char *stage = model->stage_count > 1 ? arena_format(arena, ", stage %zu", port->stage) : "";
    return arena_format(arena, "%s: %zu byte%s%s%s%s", port->name, port->size, plural(port->size), type,
                        stage, port->optional ? ", optional" : "");
}

static bool is_listed(const struct port_decision *decision, size_t port)
{
    return decision->use == PORT_REQUIRED || (decision->use == PORT_OPTIONAL && port < MAX_LISTED);
}

static void print_ports(struct arena *arena, const struct assembly *assembly)
{
    const thneed_model *model = &assembly->model;
    const struct candidates *candidates = assembly->plan.candidates;
    EACH (input, candidates->inputs) {
        size_t index = assembly->input_ports[INDEX_IN(candidates->inputs, input)];
        if (!is_listed(input_decision(&assembly->plan, input), index))
            continue;
        const struct port *port = &model->inputs.items[index];
        const char *remark = "";
        if (is_scalar(input))
            remark = arena_format(arena, ", argument %zu of %s", input->argument,
                                  describe_candidate(candidates, input).text);
        if (port->info.fed_back)
            remark = arena_format(arena,
                                  "%s, fed back from the previous frame's %s (replay --close-loop does that)",
                                  remark, model->outputs.items[port->feedback_output].info.name);
        report("  %s%s", describe_port(arena, model, &port->info), remark);
    }
    for (size_t i = 0; i < candidates->outputs.count; i++)
        if (is_listed(&assembly->plan.outputs[i], assembly->output_ports[i]))
            report("  %s", describe_port(arena, model, output_port(assembly, i)));
}

static size_t stored_weights(const thneed_model *model)
{
    size_t size = 0;
    EACH (allocation, model->allocations)
        EACH (range, allocation->ranges)
            size += range->role == ROLE_WEIGHTS ? range->data.size : 0;
    return size;
}

static void print_guess(const struct frames *frames)
{
    const event_list *uploads = &frames->trace->uploads;
    if (frames->count > 1 || frame_operation(frames, 0, 0)->counterpart)
        return;
    for (size_t i = 0; i < min_size(uploads->count, 4 * (size_t)MAX_LISTED); i++)
        report("  upload%zu: %zu bytes, taken for %s", i, uploads->items[i]->data.size,
               is_guessed_input(uploads->items[i]) ? "an input" : "weights");
}

thneed_status refuse_differences(struct arena *arena, const struct job *job, const struct frames *frames,
                                 const struct notes *notes)
{
    word_list refused = list_differences(notes, ~job->options->accepted);
    if (refused.count == 0)
        return THNEED_OK;
    report("no model written: replay could differ from the app: %s", refused.items[0]);
    for (size_t i = 1; i < refused.count; i++)
        report("  also: %s", refused.items[i]);
    print_guess(frames);
    const char *names = name_differences(arena, notes->found);
    report("to accept that, capture with THNEED_ACCEPT=%s%s", names,
           job->options->cut_short
               ? ""
               : arena_format(arena, ", or give the journal to thneed distill --accept %s", names));
    job->state->has_told_why = true;
    return FAIL(THNEED_ERROR_UNSUPPORTED, "replay could differ from the app");
}

static const char *describe_verification(struct arena *arena, const struct verification *verification)
{
    const struct frames *frames = verification->candidates.layout->frames;
    size_t count = 0;
    for (size_t frame = 0; frame < verification->frame_count; frame++)
        count += !has_stand_ins(frames, frame);
    return arena_format(arena, "%zu frame%s verified %s", count, plural(count),
                        !verification->is_deterministic     ? "as far as they are deterministic"
                        : verification->has_unwritten_bytes ? "in all bytes that were written"
                                                            : "byte for byte");
}

void print_summary(struct arena *arena, const char *path, const struct assembly *assembly,
                   const struct verification *verification, const struct notes *notes)
{
    const thneed_model *model = &assembly->model;
    const struct frames *frames = assembly->plan.candidates->layout->frames;
    size_t launches = model_launch_number(model, model->commands.count);
    report("wrote %s: %zu launch%s of %zu program%s, %s", path, launches, launches == 1 ? "" : "es",
           model->programs.count, plural(model->programs.count), describe_verification(arena, verification));
    print_ports(arena, assembly);
    report("  weights %s, state %s, scratch %s (not stored)", format_size(stored_weights(model)).text,
           format_size(model_role_size(model, ROLE_STATE)).text,
           format_size(model_role_size(model, ROLE_SCRATCH)).text);
    for (size_t stage = 1; stage < model->stage_count; stage++)
        report("warning: %s: the app's CPU code computes there, so the model is in stages, which only the "
               "library can run",
               thneed_model_host_step(model, stage));
    EACH (remark, notes->remarks)
        report("%s", *remark);
    word_list accepted = list_differences(notes, notes->found);
    EACH (difference, accepted)
        report("warning: %s", *difference);
    print_guess(frames);
}
