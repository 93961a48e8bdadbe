/* Runs launches on names, to learn what each element that they write is made of. One probe a process. */
#pragma once

#include "compile/item/item.h"
#include "compile/lift/names.h"

/* A value in one element's expression. */
struct value {
    enum { VALUE_CONSTANT, VALUE_ELEMENT, VALUE_RESULT } kind;
    struct arithmetic arithmetic;
    uint32_t operand_count, name;
    const struct value *operands[MOST_OPERANDS];
    size_t memory;
    uint64_t number;  /* a constant's bits, or an element's place; for a result, that of its first operand */
    uint64_t shape;   /* equal where expressions differ only in their elements' places */
    uint64_t outline; /* likewise, but all long runs of one operation are alike */
    uint64_t areas;   /* a flag for each that it loads from, modulo 64 */
    size_t depth, run_length, element_count;
    bool has_long_run;
};

/* For each element of an area. */
struct written {
    uint32_t *writers; /* 0 if nothing wrote it. NULL if that goes for all. */
    uint32_t *names, *shapes;
};

struct probe {
    struct names *memories; /* each area's names before the launches */
    struct written *written;
};

THNEED_CHECKED thneed_status probe_open(struct item item, const struct plan *plan, const struct batch *batch,
                                        struct probe *probe);
/* Of a written element. It lasts until the next call. */
const struct value *probe_expression(size_t area, size_t place);
/* Operands of one shape come in the order of their places, or from now on as the kernel has them. */
void probe_keep_order(bool keeps);
