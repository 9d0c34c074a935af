#include "base/url.h"
#include "base/hexadecimal.h"

static char *decode(Arena *arena, Str text, char plus) {
    Text plain = {arena};
    for (size_t i = 0; i < text.length; i++) {
        char c = text.data[i], escaped;
        if (c == '%' && i + 2 < text.length && hex_parse(&escaped, str_slice(text, i + 1, i + 3))) {
            text_push(&plain, escaped);
            i += 2;
        } else {
            text_push(&plain, (char)(c == '+' ? plus : c));
        }
    }
    return text_finish(&plain);
}

char *url_decode(Arena *arena, Str text) { return decode(arena, text, ' '); }
char *url_decode_path(Arena *arena, Str text) { return decode(arena, text, '+'); }

void url_encode(Text *out, const char *text, const char *kept) {
    for (; *text; text++)
        if (ascii_is_alphanumeric(*text) || strchr("-._~", *text) || strchr(kept, *text))
            text_push(out, *text);
        else
            text_printf(out, "%%%02X", (uint8_t)*text);
}
