/* NAME.cl takes the place of the source of the launches of the kernel NAME. */
#include "optimize/passes/swap.h"

#include "kernel/ir/options.h"
#include "optimize/search/search.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>

static const char EXTENSION[] = ".cl", BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

static const struct own_kernel *find_own_kernel(const struct optimizer *optimizer,
                                                const struct command *command)
{
    EACH (own, optimizer->own_kernels)
        if (command->operation == OP_LAUNCH && strcmp(own->name, command->launch.kernel) == 0)
            return own;
    return NULL;
}

static thneed_status read_own_kernel(struct optimizer *optimizer, const thneed_model *model,
                                     const char *file_name)
{
    struct arena *arena = optimizer->arena;
    const char *path = arena_format(arena, "%s/%s", optimizer->options->kernel_folder, file_name);
    struct mapped_file file;
    TRY(file_map(path, &file));
    const char *source = arena_copy(arena, file.bytes.data, file.bytes.size);
    size_t size = file.bytes.size;
    file_unmap(&file);
    if (size == 0 || strlen(source) != size)
        return FAIL(THNEED_ERROR_USAGE, "%s is %s, expected OpenCL C in UTF-8", path,
                    size ? "UTF-16 or binary" : "empty");
    struct own_kernel *own = APPEND(arena, optimizer->own_kernels);
    own->name = arena_copy(arena, file_name, strlen(file_name) - strlen(EXTENSION));
    own->source = source + (starts_with(source, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    EACH (command, model->commands)
        if (find_own_kernel(optimizer, command) == own)
            return THNEED_OK;
    return FAIL(THNEED_ERROR_USAGE, "%s: the model launches no kernel named %s", path, own->name);
}

/* Editors and archivers leave files whose names begin with a dot. */
static int is_kernel_file(const struct dirent *entry)
{
    const char *dot = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && dot && strcasecmp(dot, EXTENSION) == 0;
}

thneed_status read_kernel_folder(struct optimizer *optimizer, const thneed_model *model)
{
    const char *folder = optimizer->options->kernel_folder;
    struct dirent **entries;
    int count = scandir(folder, &entries, is_kernel_file, alphasort);
    if (count < 0)
        return FAIL(THNEED_ERROR_IO, "cannot read the folder %s: %s", folder, strerror(errno));
    thneed_status status =
        count ? THNEED_OK
              : FAIL(THNEED_ERROR_USAGE, "%s has no kernel, expected files named NAME.cl", folder);
    for (int i = 0; i < count; i++) {
        status = status == THNEED_OK ? read_own_kernel(optimizer, model, entries[i]->d_name) : status;
        free(entries[i]);
    }
    free((void *)entries);
    return status;
}

static bool propose(const struct request *request, struct proposal *proposal)
{
    const thneed_model *model = &request->version->model;
    const struct command *command = &model->commands.items[request->run.first];
    const struct program *program = &model->programs.items[command->launch.program];
    const char *options = program_source_options(program);
    const char *source = find_own_kernel(request->optimizer, command)->source;
    *proposal = (struct proposal){command->launch, *requested_effect(request, 0)};
    proposal->effect.is_pinned |= strstr(source, "printf") != NULL;
    proposal->launch.program = add_program(request, source, options, program->linked ? program : NULL);
    return true;
}

size_t swap_kernels(struct optimizer *optimizer, struct version *version)
{
    struct search search = {.variant_count = 1, .propose = propose, .is_asked_for = true};
    EACH (command, version->model.commands)
        if (find_own_kernel(optimizer, command))
            *APPEND(optimizer->arena, search.runs) =
                (struct run){INDEX_IN(version->model.commands, command), 1};
    size_t changes = search_sites(optimizer, version, &search);
    if (changes < search.runs.count && !has_time(optimizer))
        note(optimizer, "warning: the budget ended before all of %s was tried",
             optimizer->options->kernel_folder);
    return changes;
}
