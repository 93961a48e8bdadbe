#include "analysis/workshop.h"
#include "base/messages.h"
#include "kernel/import/import.h"
#include "serialize/model/format.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MODEL_FILE "model"

const char *workshop_path(const struct workshop *workshop, const char *name)
{
    return arena_format(workshop->arena, "%s/%s", workshop->folder.path, name);
}

thneed_status workshop_open(struct arena *arena, const thneed_model *model, struct workshop *workshop)
{
    workshop->arena = arena;
    TRY(find_compiler(arena, &workshop->compiler));
    TRY(temporary_folder_open(arena, &workshop->folder));
    struct pending_file file;
    TRY(pending_file_open(workshop_path(workshop, MODEL_FILE), &file));
    thneed_status status = model_write(model, &file);
    status = status == THNEED_OK ? pending_file_commit(&file) : status;
    pending_file_close(&file);
    return status;
}

static int become_compiler(const void *words)
{
    execv(*(char *const *)words, words);
    report("cannot run %s: %s", *(char *const *)words, strerror(errno));
    return EXIT_FAILURE;
}

thneed_status workshop_ask(const struct workshop *workshop, struct code_request request)
{
    const unsigned numbers[] = {request.set, request.fusing, request.may_round_otherwise,
                                request.has_plain_table, request.product};
    const char *words[4 + COUNT_OF(numbers) + 1] = {
        workshop->compiler, "model", workshop_path(workshop, MODEL_FILE), workshop->folder.path};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        words[4 + i] = arena_format(workshop->arena, "%u", numbers[i]);
    struct process_end end =
        process_run(become_compiler, words, (struct process_options){.timeout = workshop->timeout});
    return end.kind == PROCESS_EXITED && end.code == EXIT_SUCCESS
               ? THNEED_OK
               : FAIL(THNEED_ERROR_UNSUPPORTED, "the compiler has written nothing");
}

thneed_status workshop_take(const struct workshop *workshop, const char *name, struct bytes *contents)
{
    struct mapped_file file;
    const char *path = workshop_path(workshop, name);
    TRY_WITHIN(file_map(path, &file), "reading %s", path);
    *contents =
        (struct bytes){arena_copy(workshop->arena, file.bytes.data, file.bytes.size), file.bytes.size};
    file_unmap(&file);
    return THNEED_OK;
}

void workshop_close(struct workshop *workshop)
{
    temporary_folder_close(&workshop->folder);
}
