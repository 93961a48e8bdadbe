#ifdef HDF5_SONAME
#include "serialize/arrays/hdf5.h"

#include <dlfcn.h>

struct hdf5_library hdf5;

/* In two steps, because later versions of HDF5 make some of the names macros. */
#define QUOTED(name) #name
#define FIND(name) is_whole &= (hdf5.name = (__typeof__(name) *)dlsym(library, QUOTED(name))) != NULL;

static thneed_status load(void)
{
    void *library = dlopen(HDF5_SONAME, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return FAIL(THNEED_ERROR_UNSUPPORTED, "it is an HDF5 file, and that library is missing: %s",
                    dlerror());
    bool is_whole = true;
    HDF5_FUNCTIONS(FIND)
    return is_whole
               ? THNEED_OK
               : FAIL(THNEED_ERROR_UNSUPPORTED, HDF5_SONAME " is not the library that thneed was built for");
}

thneed_status hdf5_enter(void)
{
    static bool is_loaded;
    if (!is_loaded)
        TRY(load());
    is_loaded = true;
    hdf5.H5Eset_auto2(H5E_DEFAULT, NULL, NULL); /* a setting of each thread */
    return THNEED_OK;
}

static herr_t take_innermost(unsigned depth, const H5E_error2_t *error, void *unused)
{
    (void)unused;
    if (depth == 0 && error->desc)
        error_set("%s", error->desc);
    return 0;
}

thneed_status hdf5_fail(const char *action)
{
    error_set("HDF5 gives no reason");
    hdf5.H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_innermost, NULL);
    return FAIL_WITHIN(THNEED_ERROR_FORMAT, "cannot %s", action);
}

void hdf5_release(hid_t identifier)
{
    if (identifier > 0)
        hdf5.H5Idec_ref(identifier);
}
#endif
