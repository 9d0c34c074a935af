// What the parts of the consumer share. Each consume_ function refuses a NULL message.
#pragma once

#include "base/hash.h"
#include "eval/bind.h"
#include "substrait/protocol.h"
#include "substrait/substrait.h"

typedef enum { PRODUCER_OTHER, PRODUCER_DUCKDB, PRODUCER_DATAFUSION } Producer;

// An entry of Plan.relations.
typedef struct {
    Proto *message;
    ProtoList detached_expressions, detached_rels; // each becomes NULL once it is used
    bool is_open;                                  // being consumed
    Plan *definition;                              // once it is shared
    SharedInfo shared;
} Subtree;

typedef struct {
    Ctx *ctx;
    Arena *arena;
    const Environment *environment;
    ProtoReader *reader;
    const Settings *legacy_settings; // ctx->settings, but not ANSI
    bool assumes_tables;

    Producer producer;
    uint32_t minor_version;
    bool reads_clock_per_record;
    // The producer derives decimal types by rules of its own, so they are not held to.
    bool has_own_decimal_rules;
    // By anchor.
    Map functions;    // Declared
    Map variations;   // their names
    Map type_aliases; // TypeAlias messages
    Map parameters;   // ParameterBinding messages

    LIST(Subtree) subtrees;
    Subtree *subtree;       // the one in hand
    LIST(Subtree *) shared; // each after those that it reads
    size_t depth;           // of expressions, literals and types
} Consumer;

// A relation. Its fields are columns of the plan, in any order and maybe repeated.
typedef struct {
    Plan *plan;
    ColumnList fields;
    uint32_t anchor; // or 0
} Rows;

typedef struct Lambda {
    ExprList parameters;
    const struct Lambda *outer;
} Lambda;

// What an expression may refer to.
typedef struct Scope {
    Consumer *consumer;
    ColumnList fields;
    uint32_t anchor;           // of the relation that holds the expression
    const Rows *inputs[2];     // of that relation; may be NULL
    const struct Scope *outer; // of the expression whose subquery that relation is in
    const Lambda *lambda;
    Plan **windows; // in a project, the plan to put window functions on; else NULL
} Scope;

// The relation that is being consumed.
typedef struct {
    Consumer *consumer;
    const Scope *outer;
    Proto *message;
    uint32_t anchor;
    bool has_emit;
} Site;

#define raise_invalid(consumer, ...)                                                               \
    raise_as((consumer)->ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,                               \
             "The Substrait plan is not valid: " __VA_ARGS__)
// For a message that is absent, or has none of the alternatives that we know.
#define raise_unknown(consumer, message, name)                                                     \
    (unknown_set(consumer, message, name), status_failed())
void unknown_set(Consumer *consumer, const Proto *message, const char *name);
#define raise_unknown_value(consumer, enumeration, value)                                          \
    raise_not_built((consumer)->ctx, "%s",                                                         \
                    substrait_value_name((consumer)->arena, enumeration, value))

// Counts a level of nesting, which the caller takes off `depth` again unless it fails.
Status consumer_descend(Consumer *consumer);
// Takes an entry of the subtree's detached expressions or relations.
Status take_detached(Consumer *consumer, ProtoList table, uint32_t ordinal, Proto **out);

// ---- Types and literals. Nested fields may always be NULL, and are named by position.

Status consume_type(Consumer *consumer, Proto *message, const Type **out);
// `field` is the number that `message` has in a Type.
Status consume_type_of(Consumer *consumer, uint32_t field, Proto *message, const Type **out);
// What a type's alias stands for, or NULL if that is not declared; any other type as it is.
Proto *without_alias(Consumer *consumer, Proto *type);
Status consume_schema(Consumer *consumer, Proto *named_struct, const Type **out);
// Gives the struct fields in `type` their names, depth first.
Status name_fields(Consumer *consumer, const Type *type, NameList names, const Type **out);
Status apply_variation(Consumer *consumer, uint32_t reference, const Type **type);
Status decimal_type_checked(Consumer *consumer, int precision, int scale, const Type **out);
const char *position_name(Arena *arena, size_t position);

Status consume_literal(Consumer *consumer, Proto *message, Expr **out);

// ---- Expressions

// For a relation's own expressions.
Status consume_value(const Scope *scope, Proto *message, Expr **out);
Status consume_values(const Scope *scope, ProtoList messages, ExprList *values);
Status consume_condition(const Scope *scope, Proto *message, ExprList *conjuncts);
Status consume_sort_keys(const Scope *scope, ProtoList messages, ExprList *keys);
Status consume_constant(Consumer *consumer, Proto *message, const Vector **out);
// For the parts of an expression. Its whole must then go through settle_memberships.
Status consume_operand(const Scope *scope, Proto *message, Expr **out);
Status consume_operands(const Scope *scope, ProtoList messages, ExprList *operands);
Status settle_memberships(Ctx *ctx, Expr **slot, bool is_condition);

Status consume_reference(const Scope *scope, Proto *message, Expr **out);
// The fields that a mask picks from `fields`.
Status consume_mask(Consumer *consumer, Proto *mask, ExprList fields, ExprList *out);
Status consume_subquery(const Scope *scope, Proto *message, Expr **out);
Status consume_scalar_call(const Scope *scope, Proto *message, Expr **out);
// With the keys of a window relation, or NULL for its own.
Status consume_window_call(const Scope *scope, Proto *message, Proto *relation, Expr **out);
Status consume_lambda_body(const Scope *scope, Proto *lambda, ExprList parameters, Expr **out);

// ---- Building expressions

#define EXPRS(ctx, ...) LIST_OF((ctx)->arena, ExprList, __VA_ARGS__)

// Casts the values to one type. Unlike Spark's rules, this drops no digit of a decimal.
Status unify(Ctx *ctx, const char *what, ExprList values);
// The value itself, if only names, nullability or units tell the types apart.
Status convert(Ctx *ctx, const Type *to, Expr **value);
Status negate(Ctx *ctx, Expr **test);
Status build_comparison(Ctx *ctx, const char *symbol, Expr *left, Expr *right, Expr **out);
Status build_case(Ctx *ctx, ExprList inputs, Expr **out);
Status build_record(Ctx *ctx, ExprList values, Expr **out);
Status build_list(Ctx *ctx, ExprList values, Expr **out);
Status build_map(Ctx *ctx, ExprList keys, ExprList values, Expr **out);
// `*value`, but NULL where any of `arguments` is. They are copied.
Status null_if_any_is(Ctx *ctx, ExprList arguments, Expr **value);
Status require_boolean(Ctx *ctx, const Expr *value);
Status require_key(Consumer *consumer, const Expr *key);
Expr *expr_string(Ctx *ctx, const char *text);

// ---- Relations

Status consume_relation(Consumer *consumer, const Scope *outer, Proto *message, Rows *out);
Status consume_subtree(Consumer *consumer, const Scope *outer, size_t ordinal, Rows *out);
// A WriteRel, an UpdateRel or a DdlRel. Leaves `out` alone for any other relation.
Status consume_command(Consumer *consumer, Proto *message, Spec **out);
Status consume_table_name(Consumer *consumer, Proto *named_table, SpecName *out);
Status read_named_table(Consumer *consumer, Proto *named_table, const Type *schema, Rows *out);
// The plan under its shared definitions.
Spec *finished_spec(Consumer *consumer, Plan *plan);

typedef Status RelationConsumer(const Site *site, Rows *out);
RelationConsumer consume_read, consume_aggregate, consume_expand, consume_set, consume_cross,
    consume_join, consume_lateral_join, consume_hash_join, consume_merge_join,
    consume_nested_loop_join;

// DuckDB and DataFusion once left a project's input out of its fields, and the index out of an
// aggregate's. Since they stopped, they write an emit.
bool follows_old_layout(const Site *site);

Rows rows_of(Ctx *ctx, Plan *plan);
Scope scope_over(const Site *site, const Rows *input);
// Makes these values the fields. Any that is not a column of the plan is added to it.
void rows_compute(Ctx *ctx, Rows *rows, ExprList values);
// A plan whose columns are exactly the fields.
Plan *fields_plan(Ctx *ctx, Rows rows);
// Likewise, cast to the types of a schema's fields, and with their names.
Status fields_plan_as(Consumer *consumer, Rows rows, const Type *schema, Plan **out);
// UNION ALL, with the columns cast to common types.
Status build_union(Consumer *consumer, PlanList inputs, Plan **out);
