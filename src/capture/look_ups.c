/* The way in through dlsym, for an app that opens its OpenCL library by itself, where that has no layers. */
#include "capture/hooks/extension.h"
#include "capture/state/recording.h"
#include "capture/ways_in.h"

#include <ctype.h>
#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>

/* A sanitizer calls dlsym before it is ready to check anything. */
#define UNCHECKED __attribute__((no_sanitize("address", "thread", "undefined")))

#if defined(__GLIBC__) || defined(__BIONIC__)
UNCHECKED static void *find_dlsym(void)
{
    /* The first version of each architecture, which later C libraries still have. */
    static const char *const versions[] = {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17", "GLIBC_2.4", "LIBC"};
    void *found = NULL;
    for (size_t i = 0; !found && i < COUNT_OF(versions); i++)
        found = dlvsym(RTLD_NEXT, "dlsym", versions[i]);
    return found;
}
#else
/* musl has no other function that looks a name up, so its table of symbols is read. */
static void *find_dlsym(void)
{
    struct link_map *libc;
    if (dlinfo(dlopen("libc.so", RTLD_LAZY), RTLD_DI_LINKMAP, &libc) != 0)
        return NULL;
    uintptr_t tables[DT_SYMTAB + 1] = {0};
    for (const ElfW(Dyn) *entry = libc->l_ld; entry->d_tag != DT_NULL; entry++)
        if ((size_t)entry->d_tag < COUNT_OF(tables))
            tables[entry->d_tag] = libc->l_addr + entry->d_un.d_ptr;
    const ElfW(Sym) *symbol = (const void *)tables[DT_SYMTAB];
    while (strcmp((const char *)tables[DT_STRTAB] + symbol->st_name, "dlsym") != 0)
        symbol++;
    return (void *)(libc->l_addr + symbol->st_value);
}
#endif

UNCHECKED symbol_finder *real_dlsym(void)
{
    static symbol_finder *_Atomic found;
    if (!found)
        found = (symbol_finder *)find_dlsym();
    return found;
}

/* What an ICD loader asks of a driver or a layer. Neither is the app's library. */
static bool is_loaders_question(const char *name)
{
    return strcmp(name, "clGetPlatformInfo") == 0 || strcmp(name, "clGetExtensionFunctionAddress") == 0 ||
           !export_find(name);
}

static void *intercept(struct library library, const char *name)
{
    bool is_ours = library_is_ours(library, !is_loaders_question(name));
    /* Last, so that dlerror tells of it. */
    void *address = library_find(library, name);
    if (!address || !is_ours)
        return address;
    return export_find(name) ? export_find(name) : extension_intercept(address, name);
}

/* Pixel phones' library gives its functions through one of its own. */
static void *(*real_load_pointer)(const char *name);

static void *load_pointer(const char *name)
{
    return intercept((struct library){NULL, real_load_pointer}, name);
}

static void *look_up(void *handle, const char *name)
{
    if (settings()->passive)
        return real_dlsym()(handle, name);
    if (name[0] == 'c')
        return intercept((struct library){handle, NULL}, name);
    void *address = real_dlsym()(handle, name);
    if (address && !real_load_pointer)
        real_load_pointer = (__typeof__(real_load_pointer))address;
    return address && address == (void *)real_load_pointer ? (void *)load_pointer : address;
}

/* RTLD_NEXT and RTLD_DEFAULT depend on who calls, so those must be passed on by a jump, in any build. */
#ifndef __clang__
__attribute__((optimize("O2")))
#endif
UNCHECKED EXPORT void *
dlsym(void *handle, const char *name)
{
    if (handle != RTLD_NEXT && handle != RTLD_DEFAULT &&
        ((name[0] == 'c' && name[1] == 'l' && isupper((unsigned char)name[2])) ||
         strcmp(name, "loadOpenCLPointer") == 0))
        return look_up(handle, name);
#ifdef __clang__
    __attribute__((musttail))
#endif
    return real_dlsym()(handle, name);
}
