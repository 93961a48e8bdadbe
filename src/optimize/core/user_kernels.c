#include "kernel/text.h"
#include "optimize/core/optimizer.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char EXTENSION[] = ".cl", BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

const struct user_kernel *find_user_kernel(const struct user_kernels *kernels, const struct command *command)
{
    EACH (kernel, kernels->list)
        if (command->operation == OP_LAUNCH && strcmp(kernel->name, command->launch.kernel) == 0)
            return kernel;
    return NULL;
}

static thneed_status read_user_kernel(struct arena *arena, const thneed_model *model,
                                      struct user_kernels *kernels, const char *file_name)
{

    const char *path = arena_format(arena, "%s/%s", kernels->folder, file_name);
    struct mapped_file file;
    TRY(file_map(path, &file));
    const char *source = arena_copy(arena, file.bytes.data, file.bytes.size);
    size_t size = file.bytes.size;
    file_unmap(&file);
    if (size == 0 || strlen(source) != size)
        return FAIL(THNEED_ERROR_USAGE, "%s is %s, expected OpenCL C in UTF-8", path,
                    size ? "UTF-16 or binary" : "empty");
    struct user_kernel *kernel = APPEND(arena, kernels->list);
    kernel->name = arena_copy(arena, file_name, strlen(file_name) - strlen(EXTENSION));
    kernel->source = source + (starts_with(source, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    EACH (command, model->commands)
        if (find_user_kernel(kernels, command) == kernel)
            return THNEED_OK;
    return FAIL(THNEED_ERROR_USAGE, "%s: the model launches no kernel named %s", path, kernel->name);
}

/* Editors and archivers leave files whose names begin with a dot. */
static int is_kernel_file(const struct dirent *entry)
{
    const char *dot = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && dot && strcasecmp(dot, EXTENSION) == 0;
}

thneed_status read_user_kernels(struct arena *arena, const thneed_model *model, struct user_kernels *kernels)
{
    const char *folder = kernels->folder;
    struct dirent **entries;
    int count = scandir(folder, &entries, is_kernel_file, alphasort);
    if (count < 0)
        return FAIL(THNEED_ERROR_IO, "cannot read the folder %s: %s", folder, strerror(errno));
    thneed_status status =
        count ? THNEED_OK
              : FAIL(THNEED_ERROR_USAGE, "%s has no kernel, expected files named NAME.cl", folder);
    for (int i = 0; i < count; i++) {
        status = status == THNEED_OK ? read_user_kernel(arena, model, kernels, entries[i]->d_name) : status;
        free(entries[i]);
    }
    free((void *)entries);
    return status;
}
