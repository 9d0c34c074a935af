// Spark SQL text to specs. Results live in ctx->arena, and their origins point into a copy of the
// text that is kept there too. Literals and keywords follow ctx->settings.
#pragma once

#include "spec/spec.h"

// One query, command or script, with any semicolons after it. The result is never a SPEC_SQL.
// `parameters` are as in SPEC_SQL, and take the places of the markers :name and ?.
Status sql_parse_statement(Ctx *ctx, const char *text, SpecExprList parameters, Spec **out);
// An expression with an optional alias, as in a select list.
Status sql_parse_expression(Ctx *ctx, const char *text, SpecExpr **out);
// array<int>
Status sql_parse_type(Ctx *ctx, const char *text, const Type **out);
// `a INT, b STRING` as a struct or, failing that, any single type.
Status sql_parse_schema(Ctx *ctx, const char *text, const Type **out);
// catalog.`my db`.table
Status sql_parse_name(Ctx *ctx, const char *text, NameList *out);
// The name in a DataFrame's col("a.`b c`"). It is not SQL: only dots and backticks are special.
Status sql_parse_column_name(Ctx *ctx, const char *text, NameList *out);

// The text as a C string, with each zero byte in a string literal as its escape. Refuses any other.
Status sql_spell_zeros(Ctx *ctx, Str text, const char **out);

// Cuts a script at the semicolons outside quotes, comments and BEGIN ... END. Statements come
// without their semicolon, and those that hold only blanks and comments are left out. If there is
// more after the last semicolon, `rest` points at it in `script`; otherwise it is NULL.
NameList sql_split_script(Arena *arena, const char *script, const char **rest);
