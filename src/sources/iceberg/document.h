// Reading and writing the JSON that Iceberg's metadata and its REST protocol are made of.
#pragma once

#include "base/settings.h"
#include "encoding/json.h"

// A member that is absent, or of another kind, gives an empty list.
JsonList member_items(const Json *object, const char *key);
SettingList member_pairs(Arena *arena, const Json *object, const char *key);
NameList document_names(Arena *arena, JsonList strings);

// Each of these gives JSON text.
const char *document_text(Arena *arena, const Json *value);
const char *document_string(Arena *arena, const char *text);
const char *document_strings(Arena *arena, NameList texts);
const char *document_pairs(Arena *arena, SettingList pairs);
const char *document_array(Arena *arena, NameList items); // which are JSON already
