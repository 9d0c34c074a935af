#include "base/secrets.h"

static const char *const secret_words[] = {"secret",     "password",    "token",        "accesskey",
                                           "access.key", ".credential", "authorization"};

static bool has_any_word(Str text, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        for (size_t at = 0, length = strlen(words[i]); at + length <= text.length; at++)
            if (str_equal_ignoring_case(str_slice(text, at, at + length), str_of(words[i])))
                return true;
    return false;
}

bool text_names_secret(const char *text) {
    return has_any_word(str_of(text), secret_words, COUNT_OF(secret_words));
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

// `text` follows the name of a secret. Returns where its value ends.
static char *hide_value(char *text, bool may_be_bare) {
    text += *text && strchr("'\"`", *text); // the name's own closing quote
    text += strspn(text, " \t\r\n=");
    bool is_quoted = *text == '\'' || *text == '"';
    char end = (char)(is_quoted ? *text++ : ';');
    for (bool is_escaped = false;
         (is_quoted || may_be_bare) && *text && (*text != end || is_escaped);) {
        is_escaped = !is_escaped && *text == '\\';
        *text++ = '*';
    }
    return text;
}

const char *sql_without_secrets(Arena *arena, const char *sql) {
    char *copy = name_copy(arena, sql);
    url_hide_secrets(copy);
    bool follows_set = false;
    for (char *at = copy; *at;) {
        Str word = {at, 0};
        while (ascii_is_alphanumeric(*at) || (*at && strchr("._-", *at)))
            at++;
        word.length = (size_t)(at - word.data);
        if (word.length == 0) {
            at++;
            continue;
        }
        if (has_any_word(word, secret_words, COUNT_OF(secret_words)))
            at = hide_value(at, follows_set);
        follows_set = str_equal_ignoring_case(word, STR("set"));
    }
    return copy;
}
