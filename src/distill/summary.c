#include "base/messages.h"
#include "base/number.h"
#include "distill/job.h"
#include "graph/naming.h"
#include "graph/words.h"

enum { MAX_LISTED = 12 };

static const char *describe_port(struct arena *arena, const thneed_model *model, const struct port *whole,
                                 entry_set entries)
{
    const thneed_port *port = &whole->info;
    const char *type = port->type ? arena_format(arena, ", %s", port_type_text(arena, port)) : "";
    const char *stage = model->stage_count > 1 ? arena_format(arena, ", stage %zu", port->stage) : "";
    const char *users = entries_text(arena, model, entries), *remarks = port_remarks(arena, model, whole);
    return arena_format(arena, "%s: %zu byte%s%s%s%s%s%s%s", port->name, port->size, plural(port->size), type,
                        stage, *users ? ", of " : "", users, *remarks ? ", " : "", remarks);
}

static bool is_listed(const struct port_decision *decision, size_t port)
{
    return decision->use == PORT_REQUIRED || (decision->use == PORT_OPTIONAL && port < MAX_LISTED &&
                                              decision->formula.kind != FORMULA_OF_INPUT);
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
        if (is_field(input))
            remark = arena_format(arena, ", a size or an offset at %s",
                                  describe_candidate(candidates, input).text);
        else if (is_scalar(input))
            remark = arena_format(arena, ", argument %zu of %s", input->argument,
                                  describe_candidate(candidates, input).text);
        report("  %s%s%s", describe_port(arena, model, port, input_decision(&assembly->plan, input)->entries),
               remark, port->info.fed_back ? " (replay --close-loop feeds it)" : "");
    }
    for (size_t i = 0; i < candidates->outputs.count; i++)
        if (is_listed(&assembly->plan.outputs[i], assembly->output_ports[i]))
            report("  %s", describe_port(arena, model, &model->outputs.items[assembly->output_ports[i]],
                                         assembly->plan.outputs[i].entries));
}

static void print_entries(struct arena *arena, const thneed_model *model, const struct frames *frames)
{
    if (!frames->timeline)
        return;
    EACH (entry, frames->timeline->entries) {
        size_t last = entry->runs.length - 1;
        size_t launches = entry->runs.launches_before[last] +
                          (sample_operation(&entry->runs, last)->operation == OP_LAUNCH);
        report("  %s: %zu launch%s, run %zu time%s, up to %s",
               model->entries.items[INDEX_IN(frames->timeline->entries, entry)], launches,
               launches == 1 ? "" : "es", entry->runs.count, plural(entry->runs.count),
               describe_position(frames, entry->first_position + last).text);
    }
    report("  schedule: %s", schedule_text(arena, model));
}

static size_t stored_weights(const thneed_model *model)
{
    size_t size = 0;
    EACH (allocation, model->allocations)
        EACH (range, allocation->ranges)
            size += range->role == ROLE_WEIGHTS ? range->data.size : 0;
    return size;
}

static word_list describe_guess(struct arena *arena, const struct frames *frames)
{
    const event_list *uploads = &frames->trace->uploads;
    word_list lines = {0};
    for (size_t i = 0; frames->count == 1 && !first_operation(frames)->counterpart &&
                       i < min_size(uploads->count, 4 * (size_t)MAX_LISTED);
         i++)
        *APPEND(arena, lines) =
            arena_format(arena, "  upload%zu: %zu bytes, taken for %s", i, uploads->items[i]->data.size,
                         is_guessed_input(uploads->items[i]) ? "an input" : "weights");
    return lines;
}

thneed_status refuse_differences(const struct job *job, const struct frames *frames,
                                 const struct notes *notes, struct refusal *refusal)
{
    struct arena *arena = refusal->arena;
    word_list refused = list_differences(notes, ~job->options->accepted),
              guess = describe_guess(arena, frames);
    if (refused.count == 0)
        return THNEED_OK;
    refusal->found = notes->found & ~job->options->accepted;
    ENUMERATE (index, line, refused)
        *APPEND(arena, refusal->lines) = arena_format(
            arena, "%s: %s", index ? "  also" : "no model written: replay could differ from the app", *line);
    EACH (line, guess)
        *APPEND(arena, refusal->lines) = *line;
    const char *names = name_differences(arena, notes->found);
    *APPEND(arena, refusal->lines) =
        arena_format(arena, "to accept that, capture with THNEED_ACCEPT=%s%s", names,
                     job->options->cut_short
                         ? ""
                         : arena_format(arena, ", or give the journal to thneed distill --accept %s", names));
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
    print_entries(arena, model, frames);
    print_ports(arena, assembly);
    report("  weights %s, state %s, scratch %s (not stored)", format_size(stored_weights(model)).text,
           format_size(model_role_size(model, ROLE_STATE)).text,
           format_size(model_role_size(model, ROLE_SCRATCH)).text);
    for (size_t stage = 1; stage < model->stage_count; stage++)
        report("warning: %s: the app's CPU code computes there, so the model is in stages. Supply that "
               "step with replay --step, or through the library",
               thneed_model_host_step(model, stage));
    EACH (remark, notes->remarks)
        report("%s", *remark);
    word_list accepted = list_differences(notes, notes->found);
    EACH (difference, accepted)
        report("warning: %s", *difference);
    word_list guess = describe_guess(arena, frames);
    EACH (line, guess)
        report("%s", *line);
}
