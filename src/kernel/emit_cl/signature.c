#include "kernel/emit_cl/emit_cl.h"

static bool are_one_slot(const struct slot *slot, const struct parameter *parameter,
                         const struct argument *argument)
{
    const struct parameter *other = &slot->parameter;
    return argument->kind == ARGUMENT_VIEW && slot->argument.kind == ARGUMENT_VIEW &&
           slot->argument.view == argument->view && other->value->spaces == parameter->value->spaces &&
           strcmp(other->access, parameter->access) == 0;
}

/* The toolbox takes a tensor's type from the slot, so that must describe what was written last. */
static void share_slot(struct slot *slot, const struct parameter *parameter, const struct argument *argument)
{
    const char *element = slot->parameter.element;
    bool has_same_element = element && parameter->element ? strcmp(element, parameter->element) == 0
                                                          : element == parameter->element;
    if (parameter->is_written) {
        slot->parameter.is_written = true;
        slot->parameter.element = parameter->element;
    }
    if (argument->type || (parameter->is_written && !has_same_element))
        slot->argument.type = argument->type;
}

const char *signature_add(struct signature *signature, const struct parameter *parameter,
                          const struct argument *argument)
{
    size_t place = 0;
    while (place < signature->slots.count &&
           !are_one_slot(&signature->slots.items[place], parameter, argument))
        place++;
    if (place == signature->slots.count)
        *APPEND(signature->arena, signature->slots) = (struct slot){*parameter, *argument};
    share_slot(&signature->slots.items[place], parameter, argument);
    return arena_format(signature->arena, "thneed_argument%zu", place);
}

static bool overlaps_another(const struct signature *signature, const struct slot *slot)
{
    const struct view *views = signature->model->views.items, *view = &views[slot->argument.view];
    EACH (other, signature->slots)
        if (other != slot && other->argument.kind == ARGUMENT_VIEW &&
            views[other->argument.view].allocation == view->allocation &&
            spans_overlap(view_span(view), view_span(&views[other->argument.view])))
            return true;
    return false;
}

static void write_type(const struct signature *signature, FILE *out, const struct slot *slot,
                       bool may_restrict)
{
    const struct parameter *parameter = &slot->parameter;
    bool is_view = slot->argument.kind == ARGUMENT_VIEW;
    if (parameter->kind == PARAMETER_POINTER)
        fprintf(out, "%s %s%s *%s", space_name(parameter->value->spaces),
                is_view && !parameter->is_written ? "const " : "",
                parameter->element ? parameter->element : "void",
                may_restrict && is_view && !overlaps_another(signature, slot) ? "restrict" : "");
    else if (parameter->kind == PARAMETER_NUMBER)
        fputs(type_name(signature->arena, parameter->value->type, false), out);
    else
        fprintf(out, "%s %s", parameter->kind == PARAMETER_IMAGE ? parameter->access : "",
                parameter->type_name);
}

void signature_write(const struct signature *signature, FILE *out, const char *name, bool may_restrict)
{
    fprintf(out, "__kernel void %s(", name);
    ENUMERATE (place, slot, signature->slots) {
        fputs(place ? ",\n    " : "\n    ", out);
        write_type(signature, out, slot, may_restrict);
        fprintf(out, " thneed_argument%zu", place);
    }
    fputs(")\n", out);
}

struct launch signature_launch(const struct signature *signature, const char *original, const char *suffix)
{
    struct launch launch = {.kernel = arena_format(signature->arena, "%s_%s", original, suffix)};
    EACH (slot, signature->slots)
        *APPEND(signature->arena, launch.arguments) = slot->argument;
    return launch;
}
