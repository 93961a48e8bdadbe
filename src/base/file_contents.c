#include "base/file.h"

#include <sys/stat.h>
#include <unistd.h>

struct bytes file_take_contents(struct arena *arena, int descriptor)
{
    struct stat facts;
    size_t size = fstat(descriptor, &facts) == 0 ? (size_t)facts.st_size : 0, done = 0;
    uint8_t *data = NEW(arena, uint8_t, size + 1);
    for (ssize_t count;
         done < size && (count = pread(descriptor, data + done, size - done, (off_t)done)) > 0;)
        done += (size_t)count;
    close(descriptor);
    return (struct bytes){data, done};
}
