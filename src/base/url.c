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

static bool grants_access(Str name) {
    static const char *const words[] = {"sig",  "token",      "key", "secret",
                                        "pass", "credential", "auth"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        for (size_t at = 0, length = strlen(words[i]); at + length <= name.length; at++)
            if (str_equal_ignoring_case(str_slice(name, at, at + length), str_of(words[i])))
                return true;
    return false;
}

void url_hide_secrets(char *text) {
    while ((text = strstr(text, "://"))) {
        text += strlen("://");
        char *end = text + strcspn(text, " \n\"'`");
        char *host = memrchr(text, '@', MIN(strcspn(text, "/?"), (size_t)(end - text)));
        char *colon = host ? memchr(text, ':', (size_t)(host - text)) : NULL;
        if (colon)
            memset(colon + 1, '*', (size_t)(host - colon - 1));
        for (text += strcspn(text, "? \n\"'`"); text < end;) {
            char *name = text + 1, *value = name + strcspn(name, "=&");
            text = MIN(name + strcspn(name, "&"), end);
            if (value < text && grants_access((Str){name, (size_t)(value - name)}))
                memset(value + 1, '*', (size_t)(text - value - 1));
        }
    }
}
