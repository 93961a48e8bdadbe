#include "base/command.h"
#include "kernel/import/import.h"
#include "kernel/ir/analyses.h"
#include "kernel/options.h"

#include <unistd.h>

thneed_status find_compiler(struct arena *arena, const char **path)
{
    *path = beside_program(arena, "thneed-compiler");
    return access(*path, X_OK) == 0
               ? THNEED_OK
               : FAIL(THNEED_ERROR_UNSUPPORTED,
                      "there is no %s, which is built only where LLVM 19 is installed", *path);
}

static thneed_status ask_compiler(struct arena *arena, const char *question, word_list options,
                                  const char *source, struct bytes *answer)
{
    word_list words = {0};
    TRY(find_compiler(arena, APPEND(arena, words)));
    *APPEND(arena, words) = question;
    EACH (option, options)
        if (changes_meaning(*option))
            *APPEND(arena, words) = *option;
    return command_run(arena, words, bytes_of_text(source), answer);
}

const char *front_end_problem(struct arena *arena, struct front_end *front_end)
{
    struct bytes macros;
    if (front_end->macros || front_end->problem)
        return front_end->problem;
    if (ask_compiler(arena, "macros", (word_list){0}, "", &macros) == THNEED_OK)
        front_end->macros = (const char *)macros.data;
    else
        front_end->problem = arena_format(arena, "%s", thneed_last_error());
    return front_end->problem;
}

static thneed_status read_kernels(struct arena *arena, const char *macros, const struct program *program,
                                  struct bytes *kernels)
{
    if (program->units.count != 1 || program->units.items[0].kind != UNIT_SOURCE)
        return FAIL(THNEED_ERROR_UNSUPPORTED, "its program %s",
                    program->units.count > 1 ? "is linked from several units" : "has no source");
    word_list options = read_options(arena, program_source_options(program));
    struct bytes code = program->units.items[0].code;
    const char *source = arena_copy(arena, code.data, code.size);
    thneed_status status = ask_compiler(
        arena, "kernels", options, guard_source(&(struct guard){arena, macros, options}, source), kernels);
    if (status != THNEED_ERROR_UNSUPPORTED)
        return status;
    TRY_WITHIN(ask_compiler(arena, "kernels", options, source, kernels), "clang cannot read its source");
    /* It compiles as it was written, so the guard has stopped it. */
    return FAIL(THNEED_ERROR_UNSUPPORTED, "its source depends on the driver's macros");
}

thneed_status import_program(struct arena *arena, struct front_end *front_end, const struct program *program,
                             struct bytes *kernels)
{
    if (front_end_problem(arena, front_end))
        return FAIL(THNEED_ERROR_UNSUPPORTED, "%s", front_end->problem);
    uint64_t key = program_identity(program);
    if (table_get(&front_end->by_program, key) == NONE) {
        struct imported new = {0};
        if (read_kernels(arena, front_end->macros, program, &new.kernels) != THNEED_OK)
            new.problem = arena_format(arena, "%s", thneed_last_error());
        table_set(&front_end->by_program, arena, key, front_end->programs.count);
        *APPEND(arena, front_end->programs) = new;
    }
    struct imported known = front_end->programs.items[table_get(&front_end->by_program, key)];
    *kernels = known.kernels;
    return known.problem ? FAIL(THNEED_ERROR_UNSUPPORTED, "%s", known.problem) : THNEED_OK;
}

thneed_status import_kernel(struct arena *arena, struct bytes kernels, const char *name,
                            struct kernel *kernel)
{
    const char *problem = unpack_kernel(arena, kernels, name, kernel);
    return problem ? FAIL(THNEED_ERROR_UNSUPPORTED, "it has %s", problem) : ir_describe(kernel);
}
