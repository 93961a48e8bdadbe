#include "kernel/options.h"
#include "kernel/text.h"
#include "tools/convert/lowering.h"

#define TEXT(...) arena_format(lowering->arena, __VA_ARGS__)

static struct program renamed(struct lowering *lowering, struct program program, const char *old,
                              const char *new)
{
    program.binaries = (__typeof__(program.binaries)){0};
    DETACH(lowering->arena, program.units);
    EACH (unit, program.units)
        unit->options = TEXT("%s -D%s=%s", unit->options ? unit->options : "", old, new);
    if (!program.linked)
        program.options = TEXT("%s -D%s=%s", program.options ? program.options : "", old, new);
    return program;
}

bool program_mentions(const struct program *program, const char *word)
{
    EACH (unit, program->units)
        if (memmem(unit->code.data, unit->code.size, word, strlen(word)))
            return true;
    return program_options_mention(program, word);
}

thneed_status add_launch(struct lowering *lowering, struct launch launch, const struct program *program)
{
    /* PoCL applies it at each launch, so not even a binary holds it. */
    if (program_options_mention(program, "-cl-denorms-are-zero"))
        return FAIL_TO_LOWER("it is built with -cl-denorms-are-zero, and the format has no build options");
    thneed_model *model = &lowering->model;
    uint64_t key = hash_bytes(program_identity(program), bytes_of_text(launch.kernel));
    size_t earlier = table_get(&lowering->launch_by_kernel, key);
    if (earlier == NONE) {
        /* A kernel's new name must not be that of anything else in its program. */
        const char *name = launch.kernel;
        for (size_t number = model->programs.count;
             table_get(&lowering->names, hash_bytes(0, bytes_of_text(name))) != NONE ||
             (name != launch.kernel && program_mentions(program, name));
             number++)
            name = TEXT("%s_%zu", launch.kernel, number);
        bool has_sources = program->units.count > 0;
        EACH (unit, program->units)
            has_sources &= unit->kind == UNIT_SOURCE;
        if (name != launch.kernel && !has_sources)
            return FAIL_TO_LOWER(
                "another program has a kernel of that name, and this one has no source to rename it in");
        table_set(&lowering->names, lowering->arena, hash_bytes(0, bytes_of_text(name)), 0);
        table_set(&lowering->launch_by_kernel, lowering->arena, key, model->commands.count);
        *APPEND(lowering->arena, model->programs) =
            name == launch.kernel ? *program : renamed(lowering, *program, launch.kernel, name);
        *APPEND(lowering->arena, lowering->first_launches) = lowering->launch;
        launch.program = model->programs.count - 1;
        launch.kernel = name;
    } else {
        launch.program = model->commands.items[earlier].launch.program;
        launch.kernel = model->commands.items[earlier].launch.kernel;
    }
    *APPEND(lowering->arena, model->commands) = (struct command){OP_LAUNCH, .launch = launch};
    return THNEED_OK;
}

static thneed_status write_option(FILE *out, const char *option, const char **lost)
{
    int name = (int)strcspn(option + 2, "=("), head = (int)strcspn(option + 2, "=");
    if (starts_with(option, "-D") || starts_with(option, "-U"))
        fprintf(out, "#undef %.*s\n", name, option + 2);
    if (starts_with(option, "-D"))
        fprintf(out, "#define %.*s %s\n", head, option + 2, option[2 + head] ? option + 3 + head : "1");
    if (strcmp(option, "-cl-fast-relaxed-math") == 0)
        fputs("#define __FAST_RELAXED_MATH__ 1\n", out);
    if (relaxes_arithmetic(option) ||
        (starts_with(option, "-cl-std=") && !starts_with(option, "-cl-std=CL1")))
        *lost = starts_with(option, "-cl-") ? option : *lost;
    else if (strcmp(option, "-cl-single-precision-constant") == 0 ||
             strcmp(option, "-cl-fp32-correctly-rounded-divide-sqrt") == 0)
        return FAIL_TO_LOWER(
            "it is built with %s, and the format has no build options. --binaries keeps them", option);
    return THNEED_OK;
}

static thneed_status flatten(struct lowering *lowering, struct program *program, const char **lost)
{
    if (program->units.count == 0 && program->binaries.count == 1)
        return THNEED_OK;
    if (program->units.count != 1 || program->units.items[0].kind != UNIT_SOURCE)
        return FAIL_TO_LOWER("its program %s. --binaries takes this device's",
                             program->units.count
                                 ? "is linked or in an intermediate language, which the format cannot hold"
                                 : "has several binaries and no source");
    word_list options = read_options(lowering->arena, program_source_options(program));
    word_list link_options = read_options(lowering->arena, program->linked ? program->options : NULL);
    EACH (option, link_options)
        *lost = relaxes_arithmetic(*option) ? *option : *lost;
    struct bytes code = program->units.items[0].code;
    struct text source;
    text_open(lowering->arena, &source);
    thneed_status status = THNEED_OK;
    EACH (option, options)
        status = status == THNEED_OK ? write_option(source.out, *option, lost) : status;
    if (ftell(source.out) > 0)
        fputs("#line 1\n", source.out);
    fwrite(code.data, 1, strnlen((const char *)code.data, code.size), source.out);
    *program = (struct program){0};
    *APPEND(lowering->arena, program->units) =
        (struct unit){UNIT_SOURCE, bytes_of_text(text_close(lowering->arena, &source)), NULL};
    return status;
}

thneed_status flatten_programs(struct lowering *lowering, const char **loss)
{
    thneed_model *model = &lowering->model;
    size_t done = 0; /* programs are numbered in the order of their first launches */
    EACH (command, model->commands) {
        if (command->operation != OP_LAUNCH || command->launch.program != done)
            continue;
        const char *lost = NULL, *place = TEXT("launch %zu (%s)", lowering->first_launches.items[done],
                                               command->launch.kernel);
        TRY_WITHIN(flatten(lowering, &model->programs.items[done++], &lost), "%s", place);
        if (lost && !*loss)
            *loss = TEXT("%s is built with %s, and the format has no build options", place, lost);
    }
    return THNEED_OK;
}
