/* Where pointers lead, and what is done through them. */
#pragma once

#include "kernel/ir/ir.h"

struct access_site {
    const struct value *pointer; /* or an image */
    bool writes;
    /* At most one of these is set. With none, it may touch anything that the pointer leads to. */
    size_t size;
    const struct value *size_operand, *pixel;
};

enum { MAX_SITES = 16 };

size_t value_access_sites(const struct value *value, struct access_site sites[MAX_SITES]);

/* Follows the pointers and fills in the kernel's flags. */
THNEED_CHECKED thneed_status ir_describe(struct kernel *kernel);
