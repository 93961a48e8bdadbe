#include "wrapper.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define FAILS_WITH(kind, failure, name)                                                                      \
    WRAP(name)                                                                                               \
    {                                                                                                        \
        return fault_strikes(kind, #name) ? (failure) : REAL(name);                                          \
    }

FAILS_WITH(FAULT_IO, -1, open64)
FAILS_WITH(FAULT_IO, -1, fstat64)
FAILS_WITH(FAULT_IO, -1, write)
FAILS_WITH(FAULT_IO, -1, read)
FAILS_WITH(FAULT_IO, -1, pwrite64)
FAILS_WITH(FAULT_IO, -1, pread64)
FAILS_WITH(FAULT_IO, -1, sendfile64)
FAILS_WITH(FAULT_IO, -1, fsync)
FAILS_WITH(FAULT_IO, -1, rename)
FAILS_WITH(FAULT_IO, -1, linkat)
FAILS_WITH(FAULT_IO, -1, mkdir)
FAILS_WITH(FAULT_IO, -1, mkostemp64)
FAILS_WITH(FAULT_IO, -1, mkostemps64)
FAILS_WITH(FAULT_IO, -1, memfd_create)
FAILS_WITH(FAULT_IO, -1, socketpair)
FAILS_WITH(FAULT_IO, -1, send)
FAILS_WITH(FAULT_IO, -1, recv)
FAILS_WITH(FAULT_IO, -1, shutdown)
FAILS_WITH(FAULT_IO, -1, fseeko64)
FAILS_WITH(FAULT_IO, 0, fopen64)
FAILS_WITH(FAULT_IO, 0, fdopen)
FAILS_WITH(FAULT_IO, 0, tmpfile64)
FAILS_WITH(FAULT_MEMORY, -1, fork)
FAILS_WITH(FAULT_MEMORY, ENOMEM, posix_spawn)
FAILS_WITH(FAULT_MEMORY, ENOMEM, posix_spawn_file_actions_adddup2)
FAILS_WITH(FAULT_MEMORY, ENOMEM, posix_spawn_file_actions_addopen)
FAILS_WITH(FAULT_MEMORY, EAGAIN, pthread_create)

/* As with a real failure, the stream remembers it. */
#define FAILS_IN_STREAM(place, failure, name)                                                                \
    WRAP(name)                                                                                               \
    {                                                                                                        \
        if (!fault_strikes(FAULT_IO, #name))                                                                 \
            return REAL(name);                                                                               \
        ((FILE *)as_pointer(ARGUMENT(place)))->_flags |= _IO_ERR_SEEN;                                       \
        return (failure);                                                                                    \
    }

FAILS_IN_STREAM(3, 0, fread)
FAILS_IN_STREAM(0, EOF, fflush)

/* Compilers turn plain messages into fwrite, and those must get through. */
WRAP(fwrite)
{
    FILE *stream = as_pointer(d);
    if (stream == stderr || !fault_strikes(FAULT_IO, "fwrite"))
        return REAL(fwrite);
    stream->_flags |= _IO_ERR_SEEN;
    return 0;
}

/* The stream is gone all the same. */
WRAP(fclose)
{
    word result = REAL(fclose);
    return fault_strikes(FAULT_IO, "fclose") ? EOF : result;
}

static word hold_block(word block)
{
    fault_hold((struct holdings){.blocks = block != 0});
    return block;
}

#define ALLOCATES(name)                                                                                      \
    WRAP(name)                                                                                               \
    {                                                                                                        \
        return fault_strikes(FAULT_MEMORY, #name) ? 0 : hold_block(REAL(name));                              \
    }

ALLOCATES(malloc)
ALLOCATES(calloc)
ALLOCATES(strdup)
ALLOCATES(strndup)
ALLOCATES(open_memstream) /* whose buffer outlives it */

WRAP(realloc)
{
    return fault_strikes(FAULT_MEMORY, "realloc") ? 0 : a ? REAL(realloc) : hold_block(REAL(realloc));
}

WRAP(realpath)
{
    return fault_strikes(FAULT_IO, "realpath") ? 0 : b ? REAL(realpath) : hold_block(REAL(realpath));
}

WRAP(free)
{
    fault_hold((struct holdings){.blocks = -(a != 0)});
    return REAL(free);
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
int __wrap_asprintf(char **text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = fault_strikes(FAULT_MEMORY, "asprintf") ? -1 : vasprintf(text, format, arguments);
    va_end(arguments);
    hold_block(length >= 0);
    return length;
}

WRAP(mmap64)
{
    word mapping = fault_strikes(FAULT_MEMORY, "mmap") ? -1 : REAL(mmap64);
    fault_hold((struct holdings){.mappings = mapping != -1 && !(d & MAP_FIXED)});
    return mapping;
}

WRAP(munmap)
{
    fault_hold((struct holdings){.mappings = -1});
    return REAL(munmap);
}

#ifndef FAULT_SHIM /* which must leave the app's cJSON alone */
__attribute__((constructor)) static void hook_json(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){malloc, free});
}
#endif
