/* Memory that is freed all at once, and the lists that grow in it. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

struct arena {
    struct arena_block *blocks;
    void (*exhausted)(void); /* if set, it ends the process, so callers need not check for NULL */
};

/* Zeroed and aligned for any type. All of these give NULL when memory runs out. */
void *arena_allocate(struct arena *arena, size_t count, size_t size);
/* The copy is followed by a NUL. */
void *arena_copy(struct arena *arena, const void *data, size_t size);
char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
/* Two digits for each byte. */
char *arena_hex(struct arena *arena, struct bytes bytes);
void arena_free(struct arena *arena);

#define NEW(arena, type, count) ((type *)arena_allocate(arena, count, sizeof(type)))

#define LIST(type)                                                                                           \
    struct {                                                                                                 \
        type *items;                                                                                         \
        size_t count, capacity;                                                                              \
    }

/* Gives a new, zeroed last item. The others may move. */
#define APPEND(arena, list)                                                                                  \
    ((__typeof__((list).items))list_append(arena, &(list).items, &(list).count, &(list).capacity,            \
                                           sizeof(__typeof__(*(list).items))))
void *list_append(struct arena *arena, void *items_pointer, size_t *count, size_t *capacity, size_t size);

/* Gives the list items of its own. The arena must not give NULL. */
#define DETACH(arena, list)                                                                                  \
    ((list).items = arena_copy(arena, (list).items, (list).count * sizeof *(list).items),                    \
     (list).capacity = (list).count)

#define EACH(item, list)                                                                                     \
    for (__typeof__(*(list).items) *item = (list).items; item && item < (list).items + (list).count; item++)
#define ENUMERATE(index, item, list)                                                                         \
    for (size_t index = 0, item##_once = 1; item##_once; item##_once = 0)                                    \
        for (__typeof__(*(list).items) *item = (list).items; item && index < (list).count; item++, index++)
#define INDEX_IN(list, item) ((size_t)((item) - (list).items))
#define LAST(list) ((list).items[(list).count - 1])

typedef LIST(size_t) index_list;
typedef LIST(const char *) word_list;
