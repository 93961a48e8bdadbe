#include "serialize/journal/journal.h"

#include <string.h>

thneed_status journal_open(struct bytes journal, size_t *position)
{
    if (journal.size < JOURNAL_MAGIC_SIZE || memcmp(journal.data, JOURNAL_MAGIC, JOURNAL_MAGIC_SIZE) != 0)
        return FAIL(THNEED_ERROR_FORMAT, "it is not a journal, expected it to begin with \"%s\"",
                    JOURNAL_MAGIC);
    *position = JOURNAL_MAGIC_SIZE;
    return THNEED_OK;
}

/* False unless all of the record lies in the journal. */
static bool read_header(struct bytes journal, size_t position, struct record_header *header)
{
    if (position + sizeof *header > journal.size)
        return false;
    memcpy(header, journal.data + position, sizeof *header);
    return header->size <= journal.size - position - sizeof *header;
}

bool journal_next(struct bytes journal, size_t *position, struct record *record)
{
    struct record_header header;
    if (!read_header(journal, *position, &header) || header.type < RECORD_BLOB ||
        header.type >= RECORD_TYPE_COUNT)
        return false;
    size_t start = *position + sizeof header;
    *record = (struct record){header.type, {journal.data + start, header.size}};
    if ((digest_of(record->payload).low ^ header.type) != header.checksum)
        return false;
    *position = start + round_up(header.size, JOURNAL_ALIGNMENT);
    return true;
}

/* A damaged size looks like a torn record, but a journal that was closed has none. */
static bool ends_later(struct bytes journal, size_t position)
{
    size_t size = sizeof(struct record_header) + sizeof(struct record_end), last = journal.size - size;
    struct record record;
    return journal.size - position > size && journal_next(journal, &last, &record) &&
           record.type == RECORD_END;
}

thneed_status journal_check_tail(struct bytes journal, size_t position)
{
    /* After a loss of power, a file may end in zeros. */
    if (position >= journal.size ||
        bytes_all_equal((struct bytes){journal.data + position, journal.size - position}, 0))
        return THNEED_OK;
    struct record_header header;
    if (read_header(journal, position, &header) || ends_later(journal, position))
        return FAIL(THNEED_ERROR_FORMAT, "the journal's record at byte %zu is damaged", position);
    return THNEED_OK;
}
