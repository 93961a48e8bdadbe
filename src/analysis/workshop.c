#include "analysis/workshop.h"
#include "base/messages.h"
#include "kernel/import/import.h"
#include "serialize/model/format.h"

#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MODEL_FILE "model"

struct watch {
    const char *folder;
    int ends[2];
};

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static int remove_folder_at_end(const void *data)
{
    const struct watch *watch = data;
    setsid();
    close(watch->ends[1]);
    return read(watch->ends[0], &(char){0}, 1) != 0 ||
           nftw(watch->folder, remove_entry, 2, FTW_DEPTH | FTW_PHYS) != 0;
}

const char *workshop_path(const struct workshop *workshop, const char *name)
{
    return arena_format(workshop->arena, "%s/%s", workshop->folder, name);
}

thneed_status workshop_open(struct arena *arena, const thneed_model *model, struct workshop *workshop)
{
    const char *temporary = getenv("TMPDIR");
    char *folder = arena_format(arena, "%s/thneed-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    struct watch watch = {.folder = folder};
    workshop->arena = arena;
    TRY(find_compiler(arena, &workshop->compiler));
    if (pipe(watch.ends) != 0 || !mkdtemp(folder))
        return FAIL(THNEED_ERROR_IO, "cannot make %s: %s", folder, strerror(errno));
    workshop->folder = folder;
    workshop->janitor =
        process_start(remove_folder_at_end, &watch, (struct process_options){.may_outlive = true});
    workshop->lifeline = watch.ends[1];
    close(watch.ends[0]);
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
    const char *words[4 + COUNT_OF(numbers) + 1] = {workshop->compiler, "model",
                                                    workshop_path(workshop, MODEL_FILE), workshop->folder};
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
    if (!workshop->folder)
        return;
    close(workshop->lifeline);
    process_wait(workshop->janitor);
}
