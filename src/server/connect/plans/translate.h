// From Spark Connect's plans to specs.
#pragma once

#include "server/connect/service.h"
#include "session/dataframes.h"

typedef struct {
    Ctx *ctx;
    Arena *arena; // ctx->arena; the plan's bytes must last as long
    Client *client;
    ProtoReader *reader;
    Query *query;
} Translator;

Translator translator_new(Query *query, Client *client);
// Unpacks a Plan message. One of the two results is NULL.
Status open_plan(Translator *translator, Str plan, Proto **relation, Proto **command);
// Refuses the plan if any part of it was not translated, and prepares the query otherwise.
Status prepare_translated(Translator *translator, const Spec *spec);
// For a plan that breaks the protocol's own rules.
Status raise_invalid_plan(Translator *translator, const char *problem);

// Protobuf does not tell an empty string from none.
static inline const char *unless_empty(const char *text) { return *text ? text : NULL; }

// A list in the caller's `arena`. Unlike LIST_OF, it may be nested.
#define EXPRS(...) exprs_until_null(arena, (SpecExpr *[]){__VA_ARGS__, NULL})
SpecExprList exprs_until_null(Arena *arena, SpecExpr *const *exprs);

// A message that is required may be NULL in all of these, which is an error.

typedef Status RelationTranslation(Translator *translator, Proto *message, Spec **out);

// ---- relations.c

RelationTranslation translate_relation;
// Makes a node over the translation of `input`.
Status translate_above(Translator *translator, SpecKind kind, Proto *input, Spec **out);

// ---- sources.c

RelationTranslation translate_sql, translate_read, translate_local, translate_cached,
    translate_chunked, translate_range, translate_table_function, translate_checkpoint,
    translate_parse;
SettingList translate_options(Translator *translator, ProtoList entries);

// ---- joins.c and groups.c

RelationTranslation translate_join, translate_lateral_join, translate_as_of_join,
    translate_set_operation, translate_with_relations;
RelationTranslation translate_aggregate, translate_unpivot, translate_transpose;

// ---- statistics.c

RelationTranslation translate_fill, translate_drop_nulls, translate_replace;
RelationTranslation translate_summary, translate_describe, translate_crosstab, translate_sample_by;
RelationTranslation translate_covariance, translate_correlation, translate_quantiles,
    translate_frequent_items;

// ---- writes.c

RelationTranslation translate_write, translate_write_to;
void take_path_option(Arena *arena, SpecCommand *command); // to be the table's location

// ---- merges.c, and delta.c, whose messages are packed in an Any

RelationTranslation translate_merge_into, translate_delta_relation, translate_delta_command;

// ---- catalog.c

// `plan_id` is that of the relation that holds the call.
Status translate_catalog(Translator *translator, Proto *catalog, PlanId plan_id, Spec **out);
Status translate_storage_level(Ctx *ctx, Proto *level, StorageLevel *out); // NULL for the default

// ---- python.c

RelationTranslation translate_map_partitions, translate_group_map, translate_cogroup_map;
RelationTranslation translate_python_table, translate_group_state;
// `out` is NULL if the message is.
Status translate_foreach(Translator *translator, const char *name, Proto *message,
                         const PythonFunction **out);
Status translate_python_call(Translator *translator, Proto *message, SpecExpr **out);
bool command_registers_python(Proto *command);
Status register_python(Translator *translator, Proto *command);

// ---- expressions.c and literals.c

typedef Status ExprTranslation(Translator *translator, Proto *message, SpecExpr **out);

ExprTranslation translate_expression, translate_alias, translate_sort_order, translate_literal;
// Adds the translation of each message to `list`.
Status translate_each(Translator *translator, ExprTranslation *translate, ProtoList messages,
                      SpecExprList *list);
Status translate_expressions(Translator *translator, ProtoList expressions, SpecExprList *list);
Status translate_onto(Translator *translator, Proto *expression, SpecExprList *list);
// The fields of a Literal, for a row of a flat vector.
Status put_literal(Ctx *ctx, Text *out, const Vector *vector, size_t row);
PlanId plan_id_in(Proto *message, uint32_t field);

// ---- extensions.c

RelationTranslation translate_relation_extension;
ExprTranslation translate_expression_extension;
Status run_command_extension(Translator *translator, Proto *any);

// ---- types.c

Status translate_type(Translator *translator, Proto *type, const Type **out);
// As sql_parse_schema, but PySpark may also write "a: int, b: string".
Status parse_type_string(Ctx *ctx, const char *text, const Type **out);
// DDL or JSON. Empty text gives no type.
Status translate_schema_text(Translator *translator, Str text, SpecType *out);
Status put_type(Ctx *ctx, Text *out, const Type *type); // the fields of a DataType
Status put_type_as(Ctx *ctx, Text *out, uint32_t field, const Type *type); // a whole one
