#include "base/temporary.h"

#include <errno.h>
#include <ftw.h>
#include <string.h>
#include <unistd.h>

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

thneed_status temporary_folder_open(struct arena *arena, struct temporary_folder *folder)
{
    char *path = arena_format(arena, "%s/thneed-XXXXXX", temporary_root());
    struct watch watch = {.folder = path};
    if (pipe(watch.ends) != 0 || !mkdtemp(path))
        return FAIL(THNEED_ERROR_IO, "cannot make %s: %s", path, strerror(errno));
    *folder = (struct temporary_folder){
        path, watch.ends[1],
        process_start(remove_folder_at_end, &watch, (struct process_options){.may_outlive = true})};
    close(watch.ends[0]);
    return THNEED_OK;
}

void temporary_folder_close(struct temporary_folder *folder)
{
    if (!folder->path)
        return;
    close(folder->lifeline);
    process_wait(folder->janitor);
}
