#include "replay/core/host_memory.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HUGE_PAGE_SIZE = 2 << 20,
    /* Each takes two of the 65,530 mappings that Linux allows a process, so a file's smaller shares are
       copied. */
    MAX_FILE_MAPPINGS = 8192,
};

thneed_status mapping_create(size_t size, struct mapping *mapping)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), whole = add_sizes(round_up(size, page), 2 * page);
    uint8_t *start = mmap(NULL, whole, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return FAIL_MEMORY();
    *mapping = (struct mapping){start, whole, start + page};
    if (whole >= HUGE_PAGE_SIZE)
        madvise(start, whole, MADV_HUGEPAGE);
    return THNEED_OK;
}

/* The mapping is private, so a kernel's writes change neither the model nor another session. */
static thneed_status place_range(const struct mapped_file *file, const struct range *range,
                                 uint8_t *destination, size_t page)
{
    size_t in_file = (uintptr_t)range->data.data - (uintptr_t)file->bytes.data;
    size_t mapped = range->size / page * page;
    bool can_map = file->descriptor >= 0 && in_file < file->bytes.size && in_file % page == 0 &&
                   !spans_overlap(file->apart, (struct span){in_file, in_file + range->size}) &&
                   range->offset % page == 0;
    mapped = can_map && range->size >= file->bytes.size / MAX_FILE_MAPPINGS ? mapped : 0;
    /* A failure may have unmapped what was there. */
    if (mapped && mmap(destination, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, file->descriptor,
                       (off_t)in_file) == MAP_FAILED)
        return FAIL(THNEED_ERROR_MEMORY, "cannot map its weights: %s", strerror(errno));
    memcpy(destination + mapped, range->data.data + mapped, range->size - mapped);
    return THNEED_OK;
}

thneed_status mapping_create_for(const thneed_model *model, const struct allocation *allocation,
                                 struct mapping *mapping)
{
    TRY(mapping_create(allocation->size, mapping));
    thneed_status status = THNEED_OK;
    EACH (range, allocation->ranges)
        if (range->data.size && status == THNEED_OK)
            status = place_range(&model->file, range, mapping->bytes + range->offset,
                                 (size_t)sysconf(_SC_PAGESIZE));
    if (status != THNEED_OK)
        mapping_destroy(mapping);
    return status;
}

void mapping_destroy(struct mapping *mapping)
{
    if (mapping->start)
        munmap(mapping->start, mapping->size);
    mapping->start = NULL;
}
