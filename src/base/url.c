#include "base/url.h"

static int hex_value(char c) {
    c = ascii_lower(c);
    return ascii_is_digit(c) ? c - '0' : c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

char *url_decode(Arena *arena, Str text) {
    Text plain = {arena};
    for (size_t i = 0; i < text.length; i++) {
        const char *at = text.data + i;
        if (*at == '%' && i + 2 < text.length && hex_value(at[1]) >= 0 && hex_value(at[2]) >= 0) {
            text_push(&plain, (char)(hex_value(at[1]) * 16 + hex_value(at[2])));
            i += 2;
        } else {
            text_push(&plain, (char)(*at == '+' ? ' ' : *at));
        }
    }
    return text_finish(&plain);
}

void url_encode(Text *out, const char *text, const char *kept) {
    for (; *text; text++)
        if (ascii_is_letter(*text) || ascii_is_digit(*text) || strchr("-._~", *text) ||
            strchr(kept, *text))
            text_push(out, *text);
        else
            text_printf(out, "%%%02X", (uint8_t)*text);
}
