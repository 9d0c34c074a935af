// Fitting rows to a lake table, by the names of their columns.
#pragma once

#include "analyzer/analyzer.h"
#include "analyzer/assignment.h"
#include "sources/lake/lake.h"

// The table's schema with the fields that only the data has, at any depth; or the very same pointer
// if there are none. Unless it `casts`, types must agree as they must for Delta's save().
Status schema_merged(Ctx *ctx, const Type *table, const Type *data, bool casts, const Type **out);
// `table` is NULL for one of plain files.
static inline AssignmentRules lake_assignment_rules(const LakeTable *table, bool by_name) {
    return (by_name ? ASSIGN_BY_NAME : ASSIGN_BY_POSITION) |
           (table && table->format->casts_freely ? ASSIGN_ANY_CAST : 0);
}
// As assign_to_column, for a field as queries see it.
Status assign_by_name(Ctx *ctx, const LakeTable *table, Expr *value, const Field *field,
                      Expr **out);
// Likewise, but the fields that a struct lacks are NULL.
Status assign_filling(Ctx *ctx, const LakeTable *table, Expr *value, const Field *field,
                      Expr **out);
Status default_value(Ctx *ctx, const Field *field, Expr **out); // NULL if it has no DEFAULT
static inline const char *lake_generation(const LakeTable *table, size_t field) {
    return field < table->generated.count ? table->generated.items[field] : NULL;
}
// `values` has one for each field of `schema`, which is the table's or has grown from it. Each that
// is missing becomes the field's default, or is generated from the others.
Status complete_row(Ctx *ctx, const LakeTable *table, const Type *schema, Expr **values);
// SQL that a table keeps, which may use only these columns and built-in functions.
Status analyze_kept_sql(Ctx *ctx, const char *sql, ColumnList columns, Expr **out);
ColumnList columns_of_schema(Ctx *ctx, const Type *schema);
