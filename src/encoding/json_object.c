#include "encoding/json_object.h"

#include <inttypes.h>

void json_write_names(Text *out, NameList names) {
    text_push(out, '[');
    FOR_EACH (name, names) {
        json_separate(out);
        json_write_name(out, *name);
    }
    text_push(out, ']');
}

void json_write_pairs(Text *out, SettingList pairs) {
    text_push(out, '{');
    FOR_EACH (pair, pairs) {
        json_write_key(out, pair->key);
        json_write_name(out, pair->value);
    }
    text_push(out, '}');
}

void json_put_name(Text *out, const char *key, const char *value) {
    if (!value)
        return;
    json_write_key(out, key);
    json_write_name(out, value);
}

void json_put_integer(Text *out, const char *key, int64_t value) {
    json_write_key(out, key);
    text_printf(out, "%" PRId64, value);
}

void json_put_flag(Text *out, const char *key, bool value) {
    json_write_key(out, key);
    text_add(out, value ? "true" : "false");
}

void json_put_names(Text *out, const char *key, NameList names) {
    json_write_key(out, key);
    json_write_names(out, names);
}

void json_put_pairs(Text *out, const char *key, SettingList pairs) {
    json_write_key(out, key);
    json_write_pairs(out, pairs);
}
