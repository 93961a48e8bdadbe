/* Descriptors that are held inside someone else's process. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

/* An app that has closed a standard stream may still print to it, or count on its number. Takes the
 * descriptor, which may be a failure's. */
static inline int above_standard_streams(int descriptor)
{
    if (descriptor < 0 || descriptor > STDERR_FILENO)
        return descriptor;
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), error = errno;
    close(descriptor);
    errno = error;
    return moved;
}

/* To tell whether it is still ours. Only EBADF says that it is not, so another failure gets a second try. */
static inline bool stat_descriptor(int descriptor, struct stat *facts)
{
    return fstat(descriptor, facts) == 0 || (errno != EBADF && fstat(descriptor, facts) == 0);
}
