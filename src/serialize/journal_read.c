#include "serialize/journal.h"

#include <string.h>

thneed_status journal_open(struct bytes journal, size_t *position)
{
    if (journal.size < JOURNAL_MAGIC_SIZE || memcmp(journal.data, JOURNAL_MAGIC, JOURNAL_MAGIC_SIZE) != 0)
        return FAIL(THNEED_ERROR_FORMAT, "it is not a journal, expected it to begin with \"%s\"",
                    JOURNAL_MAGIC);
    *position = JOURNAL_MAGIC_SIZE;
    return THNEED_OK;
}

bool journal_next(struct bytes journal, size_t *position, struct record *record)
{
    struct record_header header;
    size_t start = *position + sizeof header;
    if (start > journal.size)
        return false;
    memcpy(&header, journal.data + *position, sizeof header);
    if (header.size > journal.size - start)
        return false;
    *record = (struct record){header.type, {journal.data + start, header.size}};
    if ((digest_of(record->payload).low ^ header.type) != header.checksum)
        return false;
    *position = start + round_up(header.size, JOURNAL_ALIGNMENT);
    return true;
}
