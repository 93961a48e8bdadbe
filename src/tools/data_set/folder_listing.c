#include "base/messages.h"
#include "tools/data_set/containers.h"
#include "tools/inspect/inspect.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_LISTED = 5 };

static const char DIGITS[] = "0123456789";

struct listing {
    struct arena *arena;
    word_list *paths, left_out;
};

struct ancestor {
    struct stat facts;
    const struct ancestor *parent;
};

/* Not strverscmp, which takes 010 for a fraction and puts it before 9. */
static int compare_naturally(const char *a, const char *b)
{
    while (*a && *b) {
        size_t length = 1;
        if (strchr(DIGITS, *a) && strchr(DIGITS, *b)) {
            a += strspn(a, "0");
            b += strspn(b, "0");
            length = strspn(a, DIGITS);
            if (length != strspn(b, DIGITS))
                return length < strspn(b, DIGITS) ? -1 : 1;
        }
        int order = memcmp(a, b, length);
        if (order != 0)
            return order;
        a += length;
        b += length;
    }
    return (*a != 0) - (*b != 0);
}

static int compare_entries(const struct dirent **a, const struct dirent **b)
{
    int order = compare_naturally((*a)->d_name, (*b)->d_name);
    return order ? order : strcmp((*a)->d_name, (*b)->d_name);
}

static int is_child(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* Raw frames have no signature, so any of these would pass for some if its size happened to fit. */
static bool is_document(const char *name)
{
    static const char *const patterns[] = {"README*", "LICEN[CS]E*", "*.md",   "*.txt",
                                           "*.csv",   "*.json",      "*.yaml", "*.yml"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

static thneed_status fail_to_read(const char *path)
{
    return FAIL(THNEED_ERROR_IO, "cannot read %s: %s", path, strerror(errno));
}

static thneed_status add_path(struct listing *listing, const char *path, const char *name,
                              const struct ancestor *parent);

static thneed_status add_folder(struct listing *listing, const char *path, const struct ancestor *folder)
{
    for (const struct ancestor *above = folder->parent; above; above = above->parent)
        if (same_file(&above->facts, &folder->facts))
            return FAIL(THNEED_ERROR_USAGE, "%s leads back to a folder that it is in", path);
    struct dirent **entries;
    int count = scandir(path, &entries, is_child, compare_entries);
    if (count < 0)
        return fail_to_read(path);
    const char *separator = path[strlen(path) - 1] == '/' ? "" : "/";
    thneed_status status = THNEED_OK;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (status == THNEED_OK)
            status = add_path(listing, arena_format(listing->arena, "%s%s%s", path, separator, name), name,
                              folder);
        free(entries[i]);
    }
    free(entries);
    return status;
}

static thneed_status add_path(struct listing *listing, const char *path, const char *name,
                              const struct ancestor *parent)
{
    struct ancestor self = {.parent = parent};
    bool is_hidden = *name == '.';
    if (!is_hidden && stat(path, &self.facts) != 0)
        return fail_to_read(path);
    if (S_ISDIR(self.facts.st_mode))
        return add_folder(listing, path, &self);
    if (is_hidden || is_document(name))
        *APPEND(listing->arena, listing->left_out) = path;
    else if (S_ISREG(self.facts.st_mode))
        *APPEND(listing->arena, *listing->paths) = path;
    else
        return FAIL(THNEED_ERROR_USAGE, "%s is a pipe or a device, expected only files and folders there",
                    path);
    return THNEED_OK;
}

thneed_status folder_list_data(struct arena *arena, const char *folder, word_list *paths)
{
    struct listing listing = {.arena = arena, .paths = paths};
    TRY(add_path(&listing, folder, "", NULL));
    if (listing.left_out.count)
        report("left out as hidden or as documents: %s", list_text(arena, listing.left_out, MAX_LISTED));
    if (!paths->count)
        return FAIL(THNEED_ERROR_USAGE, "%s has no data, expected files with one or more frames", folder);
    return THNEED_OK;
}
