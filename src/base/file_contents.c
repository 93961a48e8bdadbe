#include "base/file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

thneed_status file_take_contents(struct arena *arena, int descriptor, struct bytes *contents)
{
    struct stat facts;
    bool is_readable = fstat(descriptor, &facts) == 0;
    size_t size = is_readable ? (size_t)facts.st_size : 0, done = 0;
    uint8_t *data = NEW(arena, uint8_t, size + 1);
    for (ssize_t count;
         done < size && (count = pread(descriptor, data + done, size - done, (off_t)done)) > 0;)
        done += (size_t)count;
    thneed_status status = is_readable && done == size
                               ? THNEED_OK
                               : FAIL(THNEED_ERROR_IO, "cannot read a child's answer: %s", strerror(errno));
    close(descriptor);
    *contents = (struct bytes){data, done};
    return status;
}
