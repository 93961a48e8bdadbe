#include "base/messages.h"
#include "base/number.h"
#include "distill/draft.h"

enum { MAX_LISTED = 12 };

static const char *describe_port(const struct draft *draft, const thneed_port *port)
{
    const char *type = port->type == THNEED_TYPE_UNKNOWN
                           ? ""
                           : arena_format(draft->arena, ", %s[%zu]", thneed_type_name(port->type),
                                          port->size / thneed_type_size(port->type));
    const char *stage =
        draft->model.stage_count > 1 ? arena_format(draft->arena, ", stage %zu", port->stage) : "";
    return arena_format(draft->arena, "%s: %zu byte%s%s%s%s", port->name, port->size, plural(port->size),
                        type, stage, port->optional ? ", optional" : "");
}

static void print_ports(const struct draft *draft, const channel_list *channels, const port_list *ports)
{
    EACH (channel, *channels) {
        if (channel->fate > FATE_OPTIONAL || (channel->port >= MAX_LISTED && channel->fate == FATE_OPTIONAL))
            continue;
        const struct port *port = &ports->items[channel->port];
        const char *remark = "";
        if (channel->argument != NONE)
            remark = arena_format(draft->arena, ", argument %zu of %s", channel->argument,
                                  describe_column(draft, channel->column));
        if (channel->fed_back)
            remark = arena_format(draft->arena,
                                  "%s, fed back from the previous frame's %s (replay --close-loop does that)",
                                  remark, draft->model.outputs.items[port->feedback_output].info.name);
        report("  %s%s", describe_port(draft, &port->info), remark);
    }
}

static size_t stored_weights(const thneed_model *model)
{
    size_t size = 0;
    EACH (allocation, model->allocations)
        EACH (range, allocation->ranges)
            size += range->role == ROLE_WEIGHTS ? range->data.size : 0;
    return size;
}

static void print_guess(const struct draft *draft)
{
    const event_list *uploads = &draft->trace->uploads;
    report("warning: the app ran one frame only, so this is a guess: data given at creation is weights, "
           "later writes "
           "are inputs, and the final reads are outputs");
    for (size_t i = 0; i < min_size(uploads->count, 4 * (size_t)MAX_LISTED); i++)
        report("  upload%zu: %zu bytes, taken for %s", i, uploads->items[i]->data.size,
               is_guessed_input(uploads->items[i]) ? "an input" : "weights");
}

void print_summary(const struct draft *draft, const char *path)
{
    const thneed_model *model = &draft->model;
    size_t launches = model_launch_number(model, model->commands.count);
    bool exact = true;
    EACH (output, draft->outputs)
        exact &= !output->is_erratic;
    report("wrote %s: %zu launch%s of %zu program%s, %zu frame%s verified%s", path, launches,
           launches == 1 ? "" : "es", model->programs.count, plural(model->programs.count),
           draft->frame_count, plural(draft->frame_count),
           exact ? " byte for byte" : " as far as they are deterministic");
    print_ports(draft, &draft->inputs, &model->inputs);
    print_ports(draft, &draft->outputs, &model->outputs);
    report("  weights %s, state %s, scratch %s (not stored)", format_size(stored_weights(model)).text,
           format_size(model_role_size(model, ROLE_STATE)).text,
           format_size(model_role_size(model, ROLE_SCRATCH)).text);
    for (size_t stage = 1; stage < model->stage_count; stage++)
        report("warning: %s: the app's CPU code computes there, so the model is in stages, which only the "
               "library can run",
               thneed_model_host_step(model, stage));
    EACH (note, draft->notes)
        report("%s", *note);
    EACH (warning, model->warnings)
        report("warning: %s", *warning);
    if (draft->frame_count == 1 && !frame_operation(draft->trace, &draft->frames, 0, 0)->twin)
        print_guess(draft);
}
