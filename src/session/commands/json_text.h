// Small values as JSON, for what commands show and for a table's history.
#pragma once

#include "base/settings.h"

const char *json_quoted(Ctx *ctx, const char *text);
const char *json_of_names(Ctx *ctx, NameList names);
const char *json_of_pairs(Ctx *ctx, SettingList pairs); // a NULL value is null
