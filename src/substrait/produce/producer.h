// What the parts of the producer share. Each produce_ function writes the fields of one message.
#pragma once

#include "base/hash.h"
#include "base/settings.h"
#include "sources/source.h"
#include "substrait/protocol.h"

typedef struct {
    Ctx *ctx;
    Arena *arena;
    const Registry *built_in;
    const Settings *modes[2]; // those that a consumer will bind under, not ANSI and ANSI
    NameList urns;            // each one's anchor is its position from 1
    Map functions;            // anchors, by URN and name
    Text declarations;        // Plan.extensions
    Text subtrees;            // Plan.relations, but for the root
    size_t subtree_count;
    Map definitions; // by shared id
    uint32_t last_anchor;
} Producer;

typedef struct Variables {
    ColumnList parameters;
    const struct Variables *outer;
} Variables;

// The row that an expression reads, and those of the relations around its subquery.
typedef struct Frame {
    Producer *producer;
    ColumnList columns;
    const struct Frame *outer;
    uint32_t anchor; // of a lateral join; else 0
    const Variables *variables;
} Frame;

// A scan of this stands for a table that the consumer is to look up.
typedef struct {
    TableSource source;
    NameList name;
} NamedSource;

extern const TableSourceOps named_source_ops;

#define raise_no_form(producer, subject, ...)                                                      \
    raise_not_built((producer)->ctx, "Writing " subject " as Substrait", ##__VA_ARGS__)

// A Rel whose fields are `wanted`, which are any of the plan's columns.
Status produce_relation(Producer *producer, const Plan *plan, ColumnList wanted, const Frame *outer,
                        Text *out);

Status produce_type(Producer *producer, const Type *type, bool nullable, Text *out);
Status produce_struct_type(Producer *producer, const Type *type, bool nullable, Text *out);
// The names of its struct fields, depth first.
void produce_names(const Type *type, uint32_t field, Text *out);
Status produce_literal(Producer *producer, const Vector *vector, size_t row, Text *out);
// Whether a consumer gives this very type back, nullability aside.
bool type_survives(const Type *type);

// These write a whole field.
Status put_expression(const Frame *frame, uint32_t field, const Expr *expr, Text *out);
Status put_sort_key(const Frame *frame, uint32_t field, const Expr *key, Text *out);

// A call as a plan has it.
typedef struct {
    const char *extension; // the end of a standard URN, or NULL for Spark's
    const char *name, *signature;
    NameList enumerations;
    ExprList arguments;
    SettingList options;
    const Type *type; // of its result; the caller casts that to the call's own
} Translation;

// The numbers of the fields that all kinds of call have.
typedef struct {
    uint32_t reference, arguments, options, output_type;
} CallFields;

#define CALL_FIELDS(Message)                                                                       \
    (CallFields) {                                                                                 \
        Message##_function_reference, Message##_arguments, Message##_options,                      \
            Message##_output_type                                                                  \
    }

// For an EXPR_CALL, an EXPR_AGGREGATE or an EXPR_WINDOW.
Status translate_call(Producer *producer, const Expr *call, Translation *out);
Translation translate_spark_cast(Producer *producer, Expr *value, const Type *to, EvalMode mode);
Status produce_call(const Frame *frame, const Translation *call, bool nullable, CallFields fields,
                    Text *out);
// An Expression, for a call of a PLAN_WINDOW.
Status produce_window_call(const Frame *frame, const Plan *window, const Expr *call, Text *out);
