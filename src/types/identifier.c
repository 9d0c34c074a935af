#include "types/identifier.h"

static bool needs_quotes(Str name) {
    for (size_t i = 0; i < name.length; i++)
        if (!ascii_is_letter(name.data[i]) && name.data[i] != '_' &&
            !(i > 0 && ascii_is_digit(name.data[i])))
            return true;
    return name.length == 0;
}

void text_add_identifier(Text *text, Str name) {
    bool quoted = needs_quotes(name);
    text_repeat(text, '`', quoted);
    for (size_t i = 0; i < name.length; i++)
        text_repeat(text, name.data[i], name.data[i] == '`' ? 2 : 1);
    text_repeat(text, '`', quoted);
}
