/* One message per thread, which gains context on its way up. */
#pragma once

#include "thneed.h"

#include <stdarg.h>
#include <stdio.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
/* Inside such a function: fills an array, and cuts off what does not fit. */
#define FORMAT_INTO(line, format)                                                                            \
    do {                                                                                                     \
        va_list arguments;                                                                                   \
        va_start(arguments, format);                                                                         \
        vsnprintf(line, sizeof(line), format, arguments);                                                    \
        va_end(arguments);                                                                                   \
    } while (0)

/* Of the text's first character; 0 at its end, and for stray bytes, overlong forms and surrogates. */
size_t utf8_character_size(const char *character);
/* Both give the text. This one puts ? for each byte that is not UTF-8, and for the controls from 0x80 on. */
char *repair_encoding(char *text);
/* Names come from files and logs from drivers: neither may break a line or steer a terminal. */
char *make_printable(char *text);

void error_set(const char *format, ...) PRINTF_LIKE(1);
void error_set_out_of_memory(void);
void error_prefix(const char *format, ...) PRINTF_LIKE(1);
/* Set for good by FAIL_MEMORY. THNEED_ERROR_MEMORY by itself may also mean the device's. */
extern _Thread_local bool host_memory_ran_out;
/* Likewise, when the choice of a device matches none, which for a command is a mistake on its command line.
 */
extern _Thread_local bool device_was_unknown;

/* Macros, so that static analysis sees which status comes back. */
#define FAIL(status, ...) (error_set(__VA_ARGS__), (status))
#define FAIL_WITHIN(status, ...) (error_prefix(__VA_ARGS__), (status))
#define FAIL_MEMORY() (error_set_out_of_memory(), THNEED_ERROR_MEMORY)

#define TRY(call)                                                                                            \
    do {                                                                                                     \
        thneed_status tried = (call);                                                                        \
        if (tried != THNEED_OK)                                                                              \
            return tried;                                                                                    \
    } while (0)

#define TRY_WITHIN(call, ...)                                                                                \
    do {                                                                                                     \
        thneed_status tried = (call);                                                                        \
        if (tried != THNEED_OK)                                                                              \
            return FAIL_WITHIN(tried, __VA_ARGS__);                                                          \
    } while (0)
