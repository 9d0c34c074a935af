// PostgreSQL tables, under Spark's format("jdbc") and its options.
#pragma once

#include "sources/write/writer.h"

// An option with this key may be given many times: each is the condition of one partition.
#define POSTGRES_PREDICATE_OPTION "partitionPredicate"

Status postgres_open(Ctx *ctx, const SourceOptions *options, TableSource **out);
// As write_plan.
Status postgres_write_plan(Ctx *ctx, const WriteOptions *options, Plan *input, Plan **out);
