#include "sources/iceberg/document.h"

#include "types/number_text.h"

int64_t member_integer(const Json *object, const char *key, int64_t otherwise) {
    const Json *member = json_member(object, key);
    int64_t value;
    return json_is(member, JSON_NUMBER) && integer_parse(member->text, &value) ? value : otherwise;
}

const char *member_text(Arena *arena, const Json *object, const char *key) {
    const Json *member = json_member(object, key);
    return json_is(member, JSON_STRING) ? str_copy(arena, member->text) : NULL;
}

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
    texts = list_clone(arena, texts);
    FOR_EACH (text, texts)
        *text = document_string(arena, *text);
    return document_array(arena, texts);
}

const char *document_pairs(Arena *arena, SettingList pairs) {
    Json object = {JSON_OBJECT};
    FOR_EACH (pair, pairs)
        list_push(arena, &object.items,
                  NEW(arena, Json, JSON_STRING, str_of(pair->key), str_of(pair->value)));
    return document_text(arena, &object);
}

const char *document_array(Arena *arena, NameList items) {
    Text out = {arena};
    text_push(&out, '[');
    FOR_EACH (item, items)
        text_printf(&out, "%s%s", item > items.items ? "," : "", *item);
    text_push(&out, ']');
    return text_finish(&out);
}
