#include "convert/named_ports.h"

#include "base/number.h"
#include "serialize/openpilot.h"

#include <string.h>

/* By its number, or by its kernel: the first such launch for an input, and the last for an output. */
static const struct launch *find_launch(const thneed_model *model, const char *text, enum operation operation)
{
    const struct launch *found = NULL;
    size_t wanted, number = 0;
    bool is_number = parse_count(text, &wanted);
    EACH (command, model->commands)
        if (command->operation == OP_LAUNCH &&
            (is_number ? number++ == wanted : strcmp(command->launch.kernel, text) == 0))
            found = found && operation == OP_WRITE ? found : &command->launch;
    return found;
}

/* The format's own word for a buffer's elements is kept only for ports, and openpilot's are floats. */
static thneed_status name_port(thneed_model *model, enum operation operation, const char *word)
{
    char *name = arena_format(&model->arena, "%s", word), *place = strrchr(name, '='),
         *argument_text = strrchr(name, ':');
    size_t argument;
    if (!argument_text || (place && place > argument_text) || !parse_count(argument_text + 1, &argument))
        return FAIL(THNEED_ERROR_USAGE, "expected [NAME=]LAUNCH:ARGUMENT, such as image=0:1");
    *argument_text = 0;
    if (place)
        *place = 0;
    const struct launch *launch = find_launch(model, place ? place + 1 : name, operation);
    if (!launch)
        return FAIL(THNEED_ERROR_USAGE, "there is no such launch. THNEED_DEBUG=2 replay lists them");
    if (argument >= launch->arguments.count || launch->arguments.items[argument].kind != ARGUMENT_VIEW)
        return FAIL(THNEED_ERROR_USAGE, "argument %zu of %s is no buffer or image", argument, launch->kernel);
    if (place &&
        port_find(operation == OP_WRITE ? &model->inputs : &model->outputs, make_printable(name)) != NONE)
        return FAIL(THNEED_ERROR_USAGE, "that name is taken");
    size_t view = launch->arguments.items[argument].view;
    const struct image_layout *image = &model->views.items[view].image;
    return openpilot_add_port(model, operation, place ? name : "", view, NONE,
                              image->type ? image_element_type(image) : THNEED_TYPE_FLOAT32);
}

thneed_status name_ports(thneed_model *model, enum operation operation, const char *const *words,
                         size_t count)
{
    if (count == 0)
        return THNEED_OK;
    if (!looks_like_openpilot(model->file.bytes))
        return FAIL(THNEED_ERROR_USAGE,
                    "inputs and outputs can be named only for a file in openpilot's format");
    size_t kept = 0;
    EACH (command, model->commands)
        if (command->operation != operation)
            model->commands.items[kept++] = *command;
    model->commands.count = kept;
    (operation == OP_WRITE ? &model->inputs : &model->outputs)->count = 0;
    kept = 0;
    EACH (warning, model->warnings)
        if (!strstr(*warning, operation == OP_WRITE ? "an input " : "the output "))
            model->warnings.items[kept++] = *warning;
    model->warnings.count = kept;
    for (size_t i = 0; i < count; i++)
        TRY_WITHIN(name_port(model, operation, words[i]), "%s", words[i]);
    return THNEED_OK;
}
