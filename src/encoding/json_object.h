// Writes JSON objects a member at a time, and lists of names and of pairs.
#pragma once

#include "base/settings.h"
#include "encoding/json.h"

void json_write_names(Text *out, NameList names);    // as an array
void json_write_pairs(Text *out, SettingList pairs); // as an object; a NULL value is null

// Each adds a member to the object that `out` ends in.
void json_put_name(Text *out, const char *key, const char *value); // none for NULL
void json_put_integer(Text *out, const char *key, int64_t value);
void json_put_flag(Text *out, const char *key, bool value);
void json_put_names(Text *out, const char *key, NameList names);
void json_put_pairs(Text *out, const char *key, SettingList pairs);
