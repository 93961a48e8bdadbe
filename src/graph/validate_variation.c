#include "graph/validate.h"
#include "graph/variation.h"

#include <string.h>

static bool has_only_entries(const thneed_model *model, entry_set set)
{
    return set >> (entry_count(model) - 1) <= 1;
}

static thneed_status check_entries(const thneed_model *model)
{
    REQUIRE(model->entries.count <= MAX_ENTRIES, "it has %zu entry points, and the limit is %d",
            model->entries.count, MAX_ENTRIES);
    REQUIRE(!model->entry_aliases.count || model->entry_aliases.count == model->entries.count,
            "it has %zu aliases for %zu entry points", model->entry_aliases.count, model->entries.count);
    EACH (name, model->entries) {
        REQUIRE(**name && !strchr(*name, ','), "an entry point's name is empty, or has a comma");
        for (const char **earlier = model->entries.items; earlier < name; earlier++)
            REQUIRE(strcmp(*earlier, *name) != 0, "two entry points are named %s", *name);
    }
    const struct schedule *schedule = &model->schedule;
    REQUIRE(schedule->repeats <= schedule->frames.count && !schedule->repeats == !schedule->frames.count,
            "its schedule repeats %zu of %zu frames", schedule->repeats, schedule->frames.count);
    EACH (frame, schedule->frames)
        REQUIRE(*frame && has_only_entries(model, *frame),
                "its schedule names an unknown entry point, or none");
    return THNEED_OK;
}

static thneed_status check_formula(const thneed_model *model, const struct port *port)
{
    const struct formula *formula = &port->formula;
    size_t size = port->info.size;
    REQUIRE(port->info.optional && !port->info.fed_back, "it has a formula, but is required or fed back");
    REQUIRE(formula->later.size ? formula->later.size == size
                                : formula->divisor && size <= sizeof(uint64_t) &&
                                      (!formula->denominator || size % sizeof(float) == 0),
            "its formula does not suit its size");
    if (formula->kind == FORMULA_COUNTER) {
        REQUIRE(has_only_entries(model, formula->counts | formula->restarts),
                "it counts an unknown entry point");
        return THNEED_OK;
    }
    bool of_input = formula->kind == FORMULA_OF_INPUT;
    const port_list *ports = of_input ? &model->inputs : &model->outputs;
    REQUIRE(formula->source < (of_input ? INDEX_IN(model->inputs, port) : ports->count),
            "its formula's source is no output, and no earlier input");
    const struct port *source = &ports->items[formula->source];
    REQUIRE(!is_computed(source) && source->info.stage <= port->info.stage && formula->width >= 1 &&
                formula->width <= sizeof(uint64_t) &&
                add_sizes(formula->offset, formula->width) <= source->info.size,
            "its formula does not suit %s", source->info.name);
    return THNEED_OK;
}

thneed_status check_varying(const thneed_model *model, const struct command *command)
{
    enum operation operation = command->operation;
    REQUIRE(!command->varying.count || operation == OP_LAUNCH || !command->is_direct,
            "it is direct, but varies");
    EACH (varying, command->varying) {
        bool has_field[] = {
            operation == OP_LAUNCH, operation == OP_LAUNCH, operation == OP_READ || operation == OP_COPY,
            operation != OP_LAUNCH && operation != OP_READ, operation != OP_LAUNCH && operation != OP_WRITE};
        REQUIRE(has_field[varying->field] &&
                    varying->axis < (operation == OP_LAUNCH ? command->launch.dimensions : 3),
                "it has no such size or offset as varies");
        REQUIRE_INDEX(varying->input, model->inputs, "input");
        const struct port *input = &model->inputs.items[varying->input];
        REQUIRE(input->info.size <= sizeof(uint64_t) && input->info.stage <= command->stage,
                "%s cannot be its size or offset", input->info.name);
    }
    return THNEED_OK;
}

thneed_status check_variation(const thneed_model *model)
{
    TRY(check_entries(model));
    ENUMERATE (index, port, model->inputs) {
        if (port->formula.kind)
            TRY_WITHIN(check_formula(model, port), "%s", port->info.name);
        REQUIRE(!port->limit || port->info.size <= sizeof(uint64_t), "%s has a limit, but is no number",
                port->info.name);
        REQUIRE(index == 0 || is_computed(port) || !is_computed(port - 1), "%s follows a computed input",
                port->info.name);
    }
    EACH (port, model->outputs)
        REQUIRE(!port->formula.kind, "%s has a formula, but is an output", port->info.name);
    return THNEED_OK;
}
