#include "sources/iceberg/document.h"

#include "encoding/json_object.h"

JsonList member_items(const Json *object, const char *key) {
    const Json *member = json_member(object, key);
    return member ? member->items : (JsonList){0};
}

SettingList member_pairs(Arena *arena, const Json *object, const char *key) {
    const Json *member = json_member(object, key);
    SettingList pairs = {0};
    if (json_is(member, JSON_OBJECT))
        FOR_EACH (pair, member->items)
            if ((*pair)->kind != JSON_NULL)
                list_push(arena, &pairs,
                          (Setting){str_copy(arena, (*pair)->key), str_copy(arena, (*pair)->text)});
    return pairs;
}

NameList document_names(Arena *arena, JsonList strings) {
    NameList names = {0};
    FOR_EACH (string, strings)
        list_push(arena, &names, str_copy(arena, (*string)->text));
    return names;
}

const char *document_text(Arena *arena, const Json *value) {
    Text out = {arena};
    json_write(&out, value);
    return text_finish(&out);
}

const char *document_string(Arena *arena, const char *text) {
    return document_text(arena, &(Json){JSON_STRING, .text = str_of(text)});
}

const char *document_strings(Arena *arena, NameList texts) {
    Text out = {arena};
    json_write_names(&out, texts);
    return text_finish(&out);
}

const char *document_pairs(Arena *arena, SettingList pairs) {
    Text out = {arena};
    json_write_pairs(&out, pairs);
    return text_finish(&out);
}

const char *document_array(Arena *arena, NameList items) {
    return arena_printf(arena, "[%s]", names_join(arena, items, ","));
}
