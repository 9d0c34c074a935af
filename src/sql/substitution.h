// ${name} in SQL text, which Spark replaces by the value of a setting before it parses.
#pragma once

#include "base/context.h"

// Also ${hivevar:name}, with hiveconf, spark or sparkconf likewise, and ${env:NAME}. Does nothing
// when spark.sql.variable.substitute is off.
Status sql_substitute_variables(Ctx *ctx, const char *text, const char **out);
