#include "serialize/openpilot/openpilot.h"
#include "tools/convert/convert.h"
#include "tools/inspect/inspect.h"

#include <string.h>

/* The format's own word for a buffer's elements is kept only for ports, and openpilot's are floats. */
static thneed_status name_port(thneed_model *model, enum operation operation, const char *word)
{
    const char *sign = strrchr(word, '='), *text = sign ? sign + 1 : word;
    if (!strchr(text, ':'))
        return FAIL(THNEED_ERROR_USAGE, "expected [NAME=]LAUNCH:ARGUMENT, such as image=0:1");
    struct launch_place place;
    TRY(find_place_among(&model->arena, model, text, operation == OP_WRITE ? TAKE_FIRST : TAKE_LAST, &place));
    char *name = make_printable(arena_copy(&model->arena, word, sign ? (size_t)(sign - word) : 0));
    if (port_find(operation == OP_WRITE ? &model->inputs : &model->outputs, name) != NONE)
        return FAIL(THNEED_ERROR_USAGE, "that name is taken");
    size_t view = model->commands.items[place.commands.items[0]].launch.arguments.items[place.argument].view;
    const struct image_layout *image = &model->views.items[view].image;
    return openpilot_add_port(model, operation, name, view, NONE,
                              image->type ? image_element_type(image) : THNEED_TYPE_FLOAT32);
}

/* The reader of this format gives two warnings at most: that it could not find an input, and after that,
 * that it found no output. */
static void drop_warning(thneed_model *model, enum operation operation)
{
    bool warns_of_output = model->warnings.count && model->outputs.count == 0;
    if (operation == OP_WRITE && warns_of_output)
        model->warnings.items[0] = LAST(model->warnings);
    model->warnings.count = operation == OP_WRITE ? warns_of_output : model->warnings.count - warns_of_output;
}

static void drop_ports(thneed_model *model, enum operation operation)
{
    size_t kept = 0;
    EACH (command, model->commands)
        if (command->operation != operation)
            model->commands.items[kept++] = *command;
    model->commands.count = kept;
    (operation == OP_WRITE ? &model->inputs : &model->outputs)->count = 0;
}

thneed_status name_ports(thneed_model *model, enum operation operation, const char *const *words,
                         size_t count)
{
    if (count == 0)
        return THNEED_OK;
    if (!looks_like_openpilot(model->file.bytes))
        return FAIL(THNEED_ERROR_USAGE,
                    "inputs and outputs can be named only for a file in openpilot's format");
    drop_warning(model, operation);
    drop_ports(model, operation);
    for (size_t i = 0; i < count; i++)
        TRY_WITHIN(name_port(model, operation, words[i]), "%s", words[i]);
    return THNEED_OK;
}
