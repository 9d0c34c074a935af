// Spark SQL's keywords. Any of them may be a name, unless it is reserved and
// spark.sql.ansi.enforceReservedKeywords is set.
#pragma once

#include "base/text.h"

NameList sql_keywords(Arena *arena); // sorted, in upper case
bool sql_is_reserved(Str word);      // in any letter case
