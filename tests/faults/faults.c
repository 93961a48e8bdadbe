#include "faults.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *const kind_names[FAULT_KIND_COUNT] = {"memory:", "io:", "opencl:"};

static atomic_size_t calls[FAULT_KIND_COUNT];
static atomic_long blocks, mappings, objects;
static const char *_Atomic first_failure;
static enum fault_kind armed_kind;
static size_t armed_number;
static bool armed_persists, is_set_up;

/* With system calls, which are not wrapped. */
static void log_line(const char *format, ...)
{
    const char *path = getenv("FAULT_LOG");
    long file =
        path ? syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666) : -1;
    if (file < 0)
        return;
    char line[256];
    va_list arguments;
    va_start(arguments, format);
    syscall(SYS_write, file, line, vsnprintf(line, sizeof line, format, arguments));
    va_end(arguments);
    syscall(SYS_close, file);
}

void fault_arm(enum fault_kind kind, size_t number, bool persists)
{
    is_set_up = true;
    calls[kind] = 0;
    first_failure = NULL;
    armed_kind = kind;
    armed_number = number;
    armed_persists = persists;
}

/* Not as a constructor alone, since others may run first. */
__attribute__((constructor)) static void set_up(void)
{
    if (is_set_up)
        return;
    is_set_up = true;
    const char *fault = getenv("FAULT"), *module = getenv("FAULT_IN");
    if (!fault || (module && strcmp(module, FAULT_MODULE) != 0))
        return;
    for (enum fault_kind kind = 0; kind < FAULT_KIND_COUNT; kind++)
        if (strncmp(fault, kind_names[kind], strlen(kind_names[kind])) == 0)
            fault_arm(kind, strtoul(fault + strlen(kind_names[kind]), NULL, 10), strchr(fault, '+') != NULL);
}

static int count_descriptors(void)
{
    int count = 0;
    for (int descriptor = 0; descriptor < 256; descriptor++)
        count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
}

/* After the module's own destructors. */
__attribute__((destructor(101))) static void log_totals(void)
{
    log_line(FAULT_MODULE " descriptors %d\n", count_descriptors());
    log_line(FAULT_MODULE " calls %zu %zu %zu\n" FAULT_MODULE " holds %ld %ld %ld\n", calls[FAULT_MEMORY],
             calls[FAULT_IO], calls[FAULT_OPENCL], blocks, mappings, objects);
}

bool fault_strikes(enum fault_kind kind, const char *function)
{
    set_up();
    size_t number = ++calls[kind];
    if (kind != armed_kind || !armed_number || number < armed_number ||
        (number > armed_number && !armed_persists))
        return false;
    if (number == armed_number)
        first_failure = function;
    log_line(FAULT_MODULE " failed %s\n", function);
    errno = kind == FAULT_MEMORY ? ENOMEM : EIO;
    return true;
}

const char *fault_fired(void)
{
    return first_failure;
}

void fault_hold(struct holdings change)
{
    blocks += change.blocks;
    mappings += change.mappings;
    objects += change.objects;
}

struct holdings fault_holdings(void)
{
    return (struct holdings){blocks, mappings, objects};
}
