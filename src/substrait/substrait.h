// Substrait, both ways. docs/substrait.md says what each part of a plan is taken to mean.
#pragma once

#include "analyzer/analyzer.h"

// From a Plan, binary or JSON, to a SPEC_PLAN or a command, which borrows from `plan`. It changes
// ctx->settings to those that Substrait's rules need, for the rest of the query. With
// `assumes_tables`, a table that does not exist is taken to be an empty one.
Status substrait_consume(Ctx *ctx, const Environment *environment, Str plan, bool assumes_tables,
                         Spec **out);

// From a relation to a binary Plan. Tables, and views that are not defined in SQL, go by name.
Status substrait_produce(Ctx *ctx, const Environment *environment, const Spec *relation, Str *out);

// The simple extension, in YAML, that declares the functions under Spark's URN.
const char *substrait_spark_extension(Arena *arena);
