#include "base/error.h"

#include <stdint.h>
#include <string.h>

static _Thread_local char message[1024];
_Thread_local bool host_memory_ran_out, device_was_unknown;

size_t utf8_character_size(const char *character)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char *text = (const unsigned char *)character;
    if (*text < 0x80)
        return *text != 0;
    size_t length = *text >= 0xf8 ? 0 : *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : *text >= 0xc0 ? 2 : 0;
    uint32_t code = *text & 0x7f >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    bool is_surrogate = code >= 0xd800 && code < 0xe000;
    return code >= least[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

char *repair_encoding(char *text)
{
    for (char *at = text; *at;) {
        bool is_control = *at == '\xc2' && (unsigned char)at[1] < 0xa0;
        size_t length = is_control ? 0 : utf8_character_size(at);
        if (length == 0)
            *at = '?';
        at += length ? length : 1;
    }
    return text;
}

char *make_printable(char *text)
{
    for (char *at = repair_encoding(text); *at; at++)
        if ((unsigned char)*at < ' ' || *at == 0x7f)
            *at = ' ';
    return text;
}

void error_set(const char *format, ...)
{
    char line[sizeof message];
    FORMAT_INTO(line, format);
    memcpy(message, make_printable(line), strlen(line) + 1);
}

void error_set_out_of_memory(void)
{
    host_memory_ran_out = true;
    error_set("out of host memory");
}

void error_prefix(const char *format, ...)
{
    char context[sizeof message];
    FORMAT_INTO(context, format);
    error_set("%s: %s", context, message);
}

const char *thneed_last_error(void)
{
    return message;
}
