/* memfd_create, which Android's C library has only from API 30 on. */
#pragma once

#include <sys/mman.h>

#if defined(__ANDROID_API__) && __ANDROID_API__ < 30
#include <linux/memfd.h>
#include <sys/syscall.h>
#include <unistd.h>
#define memfd_create(name, flags) ((int)syscall(SYS_memfd_create, name, flags))
#endif
