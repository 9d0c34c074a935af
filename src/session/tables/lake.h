// Lake tables as the catalog's commands and a session's views see them.
#pragma once

#include "session/state.h"
#include "sources/lake/lake.h"

// The definition that its log gives it.
Table *table_of_lake(Ctx *ctx, FullName name, const LakeTable *lake);
// Gives a catalog's table its `lake` and that definition, if its format has a log.
Status table_open_lake(Query *query, Table *table, SettingList options);
// The table of a name such as delta.`/data/events`; NULL if there is none, or it is no such name.
Status table_at_path(Query *query, NameList name, Table **out);
bool name_is_delta_path(NameList name);
