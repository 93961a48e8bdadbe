#include "base/memory_file.h"
#include "replay/cpu/backend.h"
#include "replay/cpu/session.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#ifdef __x86_64__
#include <cpuid.h>

/* A feature counts only if the system also saves its registers. */
bool cpu_has(enum instruction_set set)
{
    const unsigned basic = bit_FMA | bit_MOVBE | bit_POPCNT | bit_OSXSAVE | bit_AVX | bit_F16C;
    unsigned wanted = bit_BMI | bit_AVX2 | bit_BMI2, states = 0x6, a, b, c, d;
    if (set == SET_AVX512) {
        wanted |= bit_AVX512F | bit_AVX512DQ | bit_AVX512CD | bit_AVX512BW | bit_AVX512VL;
        states = 0xe6;
    }
    if (set == SET_NEON || !__get_cpuid(1, &a, &b, &c, &d) || (c & basic) != basic)
        return false;
    __asm__("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    return (a & states) == states && __get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & wanted) == wanted;
}
#else
bool cpu_has(enum instruction_set set)
{
#ifdef __aarch64__
    return set == SET_NEON;
#else
    return set == INSTRUCTION_SET_COUNT;
#endif
}
#endif

const struct machine_code *cpu_find_code(const thneed_model *model)
{
    const struct machine_code *best = NULL;
    uint64_t fingerprint = model->machine_code.count ? model_fingerprint(model) : 0;
    EACH (code, model->machine_code)
        if ((!best || code->set > best->set) && cpu_has(code->set) && code->fingerprint == fingerprint)
            best = code;
    return best;
}

bool is_native_device(const char *choice)
{
    return choice && strcmp(choice, NATIVE_DEVICE) == 0;
}

bool cpu_is_chosen(const thneed_model *model, const char *device)
{
    return device ? is_native_device(device) : cpu_find_code(model) != NULL;
}

struct target cpu_target(enum instruction_set set)
{
    return (struct target){"thneed", NATIVE_DEVICE, .driver = instruction_set_names[set]};
}

/* The loader knows an object by its path, and descriptors come round again. So the path spells out the inode.
 */
static void *open_by_descriptor(int descriptor, ino_t inode)
{
    char path[192] = "/proc/self/fd", *end = path + strlen(path);
    for (; inode; inode /= 2)
        end = stpcpy(end, inode % 2 ? "/." : "/");
    snprintf(end, sizeof path - (size_t)(end - path), "/%d", descriptor);
    return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

thneed_status code_load(struct bytes code, struct loaded_code *loaded)
{
    struct stat file;
    int descriptor = memfd_create("thneed-code", MFD_CLOEXEC);
    bool is_written = descriptor >= 0 && write(descriptor, code.data, code.size) == (ssize_t)code.size &&
                      fstat(descriptor, &file) == 0;
    loaded->handle = is_written ? open_by_descriptor(descriptor, file.st_ino) : NULL;
    loaded->tables = loaded->handle ? dlsym(loaded->handle, ROUTINE_TABLES) : NULL;
    thneed_status status = loaded->tables ? THNEED_OK
                                          : FAIL(THNEED_ERROR_IO, "cannot load the machine code: %s",
                                                 is_written ? dlerror() : strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    return status;
}

void code_unload(struct loaded_code *loaded)
{
    if (loaded->handle)
        dlclose(loaded->handle);
}
