#include "base/number.h"
#include "tools/inspect/inspect.h"

#include <string.h>

static thneed_status find_launch(struct arena *arena, const thneed_model *model, const char *name,
                                 enum among_several choice, struct launch_place *place)
{
    const size_t *numbers = model_number_launches(arena, model);
    size_t wanted;
    bool is_number = parse_count(name, &wanted);
    ENUMERATE (index, command, model->commands) {
        if (command->operation != OP_LAUNCH ||
            (is_number ? numbers[index] != wanted : strcmp(command->launch.kernel, name) != 0))
            continue;
        bool is_another = place->commands.count && place->launch != numbers[index];
        if (is_another && choice == TAKE_FIRST)
            break;
        if (is_another && choice == TAKE_NONE)
            return FAIL(THNEED_ERROR_USAGE, "launches %zu and %zu both run %s, expected a launch's number",
                        place->launch, numbers[index], name);
        place->commands.count = is_another ? 0 : place->commands.count;
        place->launch = numbers[index];
        *APPEND(arena, place->commands) = index;
    }
    if (place->commands.count == 0)
        return FAIL(THNEED_ERROR_USAGE,
                    "there is no such launch as %s, expected a number below %zu or a kernel's name", name,
                    model_launch_number(model, model->commands.count));
    return THNEED_OK;
}

thneed_status find_place_among(struct arena *arena, const thneed_model *model, const char *text,
                               enum among_several choice, struct launch_place *place)
{
    *place = (struct launch_place){.argument = NONE};
    char *argument = arena_format(arena, "%s", text);
    TRY(find_launch(arena, model, strsep(&argument, ":"), choice, place));
    if (argument && !parse_count(argument, &place->argument))
        return FAIL(THNEED_ERROR_USAGE, "the argument is \"%s\", expected LAUNCH:ARGUMENT with its number",
                    argument);
    EACH (command, place->commands) {
        const struct launch *launch = &model->commands.items[*command].launch;
        if (argument && (place->argument >= launch->arguments.count ||
                         launch->arguments.items[place->argument].kind != ARGUMENT_VIEW))
            return FAIL(THNEED_ERROR_USAGE, "argument %zu of launch %zu (%s) is no buffer or image",
                        place->argument, place->launch, launch->kernel);
    }
    return THNEED_OK;
}
