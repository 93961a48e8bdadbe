/* The names that Debian's OpenCL loader, PoCL and LLVM take from glibc and musl lacks. With these, a program
 * on musl runs on a real driver. test_musl.py checks that the engine uses none. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* The name is given to the linker alone, since C reserves most of these. */
#define AS(result, name, parameters, ...)                                                                    \
    result as_##name parameters __asm__(#name);                                                              \
    result as_##name parameters                                                                              \
    {                                                                                                        \
        __VA_ARGS__                                                                                          \
    }
#define UNUSED __attribute__((unused))
#define PRINTS(call)                                                                                         \
    va_list rest;                                                                                            \
    va_start(rest, format);                                                                                  \
    int length = call;                                                                                       \
    va_end(rest);                                                                                            \
    return length;
#define NEVER_CALLED(name) AS(void, name, (void), fputs(#name " was called\n", stderr); abort();)

const char is_single_threaded __asm__("__libc_single_threaded") = 0;

/* libgcc's own, which musl does not find under their hidden version. */
int cpu_model[4] __asm__("__cpu_model");
AS(int, __cpu_indicator_init, (void), return 0;)

AS(void *, __memcpy_chk, (void *to, const void *from, size_t size), return memcpy(to, from, size);)
AS(void *, __memmove_chk, (void *to, const void *from, size_t size), return memmove(to, from, size);)
AS(void *, __memset_chk, (void *to, int byte, size_t size), return memset(to, byte, size);)
AS(void, __explicit_bzero_chk, (void *to, size_t size), memset(to, 0, size);)
AS(char *, __stpcpy_chk, (char *to, const char *from, size_t room),
   return stpncpy(to, from, strnlen(from, room) + 1);)
AS(char *, __strcpy_chk, (char *to, const char *from), return memcpy(to, from, strlen(from) + 1);)
AS(char *, __strncpy_chk, (char *to, const char *from, size_t size), return strncpy(to, from, size);)
AS(char *, __strcat_chk, (char *to, const char *from, size_t room),
   return strncat(to, from, room - strlen(to) - 1);)
AS(ssize_t, __read_chk, (int file, void *to, size_t size), return read(file, to, size);)
AS(long, __fdelt_chk, (long file), return file / 64;)
AS(void, __longjmp_chk, (jmp_buf place, int value), longjmp(place, value);)

AS(int, __printf_chk, (UNUSED int flag, const char *format, ...), PRINTS(vprintf(format, rest)))
AS(int, __fprintf_chk, (FILE * to, UNUSED int flag, const char *format, ...),
   PRINTS(vfprintf(to, format, rest)))
AS(int, __asprintf_chk, (char **to, UNUSED int flag, const char *format, ...),
   PRINTS(vasprintf(to, format, rest)))
AS(int, __sprintf_chk, (char *to, UNUSED int flag, UNUSED size_t room, const char *format, ...),
   PRINTS(vsprintf(to, format, rest)))
AS(int, __snprintf_chk, (char *to, size_t size, UNUSED int flag, UNUSED size_t room, const char *format, ...),
   PRINTS(vsnprintf(to, size, format, rest)))
AS(int, __vfprintf_chk, (FILE * to, UNUSED int flag, const char *format, va_list rest),
   return vfprintf(to, format, rest);)
AS(int, __vsnprintf_chk,
   (char *to, size_t size, UNUSED int flag, UNUSED size_t room, const char *format, va_list rest),
   return vsnprintf(to, size, format, rest);)

AS(int, __register_atfork, (void (*before)(void), void (*parent)(void), void (*child)(void)),
   return pthread_atfork(before, parent, child);)
AS(int, __cxa_thread_atexit_impl, (void), return 0;)
AS(void *, __sched_cpualloc, (size_t count), return CPU_ALLOC(count);)
AS(void, __sched_cpufree, (void *set), free(set);)
AS(int, fcntl64, (int file, int command, void *argument), return fcntl(file, command, argument);)
AS(long, statx, (int folder, const char *path, int flags, unsigned mask, void *facts),
   return syscall(SYS_statx, folder, path, flags, mask, facts);)
AS(unsigned, arc4random, (void), unsigned value = 0; getrandom(&value, sizeof value, 0); return value;)
AS(int, backtrace, (void), return 0;)

/* glibc's static initializer marks a recursive mutex in a word that musl leaves unused. */
int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    enum { MUSL_KIND = 0, GLIBC_KIND = 4 };
    int *words = (int *)mutex;
    if (words[GLIBC_KIND] == PTHREAD_MUTEX_RECURSIVE)
        words[MUSL_KIND] = PTHREAD_MUTEX_RECURSIVE;
    return pthread_mutex_timedlock(mutex, &(struct timespec){.tv_sec = (time_t)1 << 32});
}

/* musl lacks the adaptive kind, which is a normal one that spins first. */
int pthread_mutexattr_settype(pthread_mutexattr_t *attributes, int kind)
{
    *(int *)attributes |= kind > PTHREAD_MUTEX_ERRORCHECK ? PTHREAD_MUTEX_NORMAL : kind;
    return 0;
}

/* libstdc++ takes its tables of characters from inside glibc's locale. To musl, the zeros before them mean
 * "C". */
const void **character_classes(void) __asm__("__ctype_b_loc");
const void **lower_cases(void) __asm__("__ctype_tolower_loc");
const void **upper_cases(void) __asm__("__ctype_toupper_loc");

static void *plain_locale(void)
{
    static const void *locale[32];
    locale[13] = *character_classes();
    locale[14] = *lower_cases();
    locale[15] = *upper_cases();
    return (void *)locale;
}

AS(void *, __newlocale, (void), return plain_locale();)
AS(void *, __duplocale, (void), return plain_locale();)
AS(void, __freelocale, (void), )

NEVER_CALLED(__strftime_l)
NEVER_CALLED(_dl_find_object)

NEVER_CALLED(backtrace_symbols_fd)
NEVER_CALLED(mallinfo2)
NEVER_CALLED(pthread_mutex_clocklock)

/* PoCL compiles in its threads, and starts the system's linker, which cannot load a shim for musl. */
__attribute__((constructor)) static void suit_pocl(void)
{
    unsetenv("LD_PRELOAD");
    pthread_attr_t threads;
    pthread_attr_init(&threads);
    pthread_attr_setstacksize(&threads, 8 << 20);
    pthread_setattr_default_np(&threads);
}
