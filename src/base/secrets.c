#include "base/secrets.h"

static bool has_any_word(Str text, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        for (size_t at = 0, length = strlen(words[i]); at + length <= text.length; at++)
            if (str_equal_ignoring_case(str_slice(text, at, at + length), str_of(words[i])))
                return true;
    return false;
}

bool text_names_secret(const char *text) {
    static const char *const words[] = {"secret", "password", "token", "accesskey", "access.key"};
    return has_any_word(str_of(text), words, COUNT_OF(words));
}

static bool grants_access(Str name) {
    static const char *const words[] = {"sig",  "token",      "key", "secret",
                                        "pass", "credential", "auth"};
    return has_any_word(name, words, COUNT_OF(words));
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

const char *text_without_secrets(Arena *arena, const char *text) {
    char *copy = name_copy(arena, text_names_secret(text) ? REDACTED : text);
    url_hide_secrets(copy);
    return copy;
}
