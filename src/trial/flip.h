#pragma once

#include <stddef.h>
#include <stdint.h>

/* Another value in every byte, and in place of a float of any width, most likely no NaN. */
static inline uint8_t flipped_byte(uint8_t byte, size_t offset)
{
    return byte ^ (offset % 2 ? 0xc3 : 0x5a);
}
