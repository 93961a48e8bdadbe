#include "replay/cpu/backend.h"
#include "replay/cpu/session.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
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
    EACH (code, model->machine_code)
        if ((!best || code->set > best->set) && cpu_has(code->set) &&
            code->fingerprint == model_fingerprint(model))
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

thneed_status code_load(struct bytes code, struct loaded_code *loaded)
{
    char path[32];
    loaded->descriptor = memfd_create("thneed-code", MFD_CLOEXEC);
    if (loaded->descriptor < 0 || write(loaded->descriptor, code.data, code.size) != (ssize_t)code.size)
        return FAIL(THNEED_ERROR_IO, "cannot load the machine code: %s", strerror(errno));
    snprintf(path, sizeof path, "/proc/self/fd/%d", loaded->descriptor);
    loaded->handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    loaded->table = loaded->handle ? dlsym(loaded->handle, ROUTINE_TABLE) : NULL;
    return loaded->table ? THNEED_OK
                         : FAIL(THNEED_ERROR_UNSUPPORTED, "cannot load the machine code: %s", dlerror());
}

void code_unload(struct loaded_code *loaded)
{
    if (loaded->handle)
        dlclose(loaded->handle);
    if (loaded->descriptor >= 0)
        close(loaded->descriptor);
}
