// Builders, and the expressions that they make.
#include "api/api.h"
#include "base/hash.h"
#include "spec/calls.h"
#include "sql/parser.h"

#include <stdlib.h>

firesteel_builder *firesteel_builder_new(firesteel_session *session) {
    firesteel_builder *builder = heap_allocate(sizeof *builder);
    session->references++;
    builder->ctx.pool = session_pool(session);
    builder->ctx.arena = arena_create(builder->ctx.pool);
    builder->streams = arena_create(builder->ctx.pool);
    builder->number = column_new_id();
    builder->session = session;
    return builder;
}

void firesteel_builder_free(firesteel_builder *builder) {
    if (!builder)
        return;
    arena_release(builder->streams);
    arena_release(builder->ctx.arena);
    firesteel_session_free(builder->session);
    free(builder);
}

void firesteel_builder_cancel(firesteel_builder *builder) {
    session_cancel_runs(builder->session, builder->number);
}

Run *builder_run(firesteel_builder *builder, const firesteel_frame *frame) {
    Run *run = run_new(builder->session, builder->number);
    arena_depend_on(query_context(run->query)->arena, builder->ctx.arena);
    if (frame && frame->streams)
        arena_depend_on(query_context(run->query)->arena, frame->streams);
    return run;
}

Status builder_text(firesteel_builder *builder, const char *text, const char **out) {
    *out = name_copy(builder->ctx.arena, text);
    return text ? OK : raise_misuse(&builder->ctx, "A name or a text is NULL.");
}

// ---- Mistakes

static const Error *keep_mistake(firesteel_builder *builder, Status status) {
    return status == OK ? NULL : arena_copy(builder->ctx.arena, &builder->ctx.error, sizeof(Error));
}

static Status check_part(firesteel_builder *builder, const firesteel_builder *maker,
                         const Error *mistake) {
    if (maker != builder)
        return raise_misuse(&builder->ctx,
                            "A frame or an expression is NULL, or is another builder's.");
    if (mistake)
        builder->ctx.error = *mistake;
    return mistake ? FAILED : OK;
}

// The cache tells DataFrames apart by their digests. A handler's frame is known by its message's.
firesteel_frame *frame_new(firesteel_builder *builder, Status status, Spec *spec) {
    if (status == OK && builder->session)
        spec->digest = hash_integer(column_new_id());
    return NEW(builder->ctx.arena, firesteel_frame, builder, keep_mistake(builder, status), spec);
}

firesteel_expr *expr_new(firesteel_builder *builder, Status status, SpecExpr *spec) {
    return NEW(builder->ctx.arena, firesteel_expr, builder, keep_mistake(builder, status), spec);
}

Status frame_spec(firesteel_builder *builder, const firesteel_frame *frame, Spec **out) {
    TRY(check_part(builder, frame ? frame->builder : NULL, frame ? frame->mistake : NULL));
    *out = frame->spec;
    return OK;
}

Status expr_spec(firesteel_builder *builder, const firesteel_expr *expr, SpecExpr **out) {
    TRY(check_part(builder, expr ? expr->builder : NULL, expr ? expr->mistake : NULL));
    *out = expr->spec;
    return OK;
}

Status expr_specs(firesteel_builder *builder, firesteel_expr *const *exprs, SpecExprList *list) {
    for (; exprs && *exprs; exprs++) {
        SpecExpr *spec;
        TRY(expr_spec(builder, *exprs, &spec));
        list_push(builder->ctx.arena, list, spec);
    }
    return OK;
}

// ---- Leaves

static SpecExpr *leaf(firesteel_builder *builder, SpecExprKind kind) {
    return spec_expr_new(builder->ctx.arena, kind, (SpecExprList){0});
}

static Status name_column(firesteel_builder *builder, const char *name, SpecExpr *column) {
    TRY(builder_text(builder, name, &name));
    Str text = str_of(name);
    if (str_equal(text, STR("*")) || str_ends_with(text, STR(".*"))) {
        column->kind = SPEC_EXPR_STAR;
        if (text.length == 1)
            return OK;
        name = str_copy(builder->ctx.arena, str_slice(text, 0, text.length - 2));
    }
    return sql_parse_column_name(&builder->ctx, name, &column->reference.name.parts);
}

firesteel_expr *firesteel_col(firesteel_builder *builder, const char *name) {
    SpecExpr *column = leaf(builder, SPEC_EXPR_COLUMN);
    return expr_new(builder, name_column(builder, name, column), column);
}

firesteel_expr *firesteel_parse(firesteel_builder *builder, const char *sql) {
    SpecExpr *text = leaf(builder, SPEC_EXPR_TEXT);
    return expr_new(builder, builder_text(builder, sql, &text->text), text);
}

static firesteel_expr *literal(firesteel_builder *builder, const Vector *value) {
    return expr_new(builder, OK, spec_literal(builder->ctx.arena, value));
}

firesteel_expr *firesteel_null(firesteel_builder *builder) {
    return literal(builder, literal_null(builder->ctx.arena, &type_void));
}

firesteel_expr *firesteel_boolean(firesteel_builder *builder, int value) {
    return literal(builder, literal_boolean(builder->ctx.arena, value));
}

firesteel_expr *firesteel_int(firesteel_builder *builder, int32_t value) {
    return literal(builder, literal_integer(builder->ctx.arena, &type_int, value));
}

firesteel_expr *firesteel_bigint(firesteel_builder *builder, int64_t value) {
    return literal(builder, literal_integer(builder->ctx.arena, &type_bigint, value));
}

firesteel_expr *firesteel_double(firesteel_builder *builder, double value) {
    return literal(builder, literal_double(builder->ctx.arena, &type_double, value));
}

static firesteel_expr *bytes_literal(firesteel_builder *builder, const Type *type, Str bytes) {
    if (bytes.length > VIEW_MAX_LENGTH || (!bytes.data && bytes.length > 0))
        return expr_new(builder, raise_misuse(&builder->ctx, "A literal is NULL or too long."),
                        NULL);
    return literal(builder, literal_string(builder->ctx.arena, type, bytes));
}

firesteel_expr *firesteel_string(firesteel_builder *builder, const char *value) {
    return value ? bytes_literal(builder, &type_string, str_of(value))
                 : literal(builder, literal_null(builder->ctx.arena, &type_string));
}

firesteel_expr *firesteel_binary(firesteel_builder *builder, const void *bytes, size_t size) {
    return bytes_literal(builder, &type_binary, (Str){bytes, size});
}

// ---- Expressions of others

firesteel_expr *firesteel_call(firesteel_builder *builder, const char *name,
                               firesteel_expr *const *arguments) {
    Arena *arena = builder->ctx.arena;
    SpecExprList inputs = {0};
    if (builder_text(builder, name, &name) != OK || expr_specs(builder, arguments, &inputs) != OK)
        return expr_new(builder, FAILED, NULL);
    SpecExpr *call =
        strcmp(name, "!=") == 0 && inputs.count == 2
            ? spec_operator(arena, "not",
                            LIST_OF(arena, SpecExprList, spec_operator(arena, "=", inputs)))
            : spec_dataframe_call(arena, name, inputs);
    return expr_new(builder, OK, call);
}

// A node around the value, which the caller completes with the copy of `text`.
static firesteel_expr *around(firesteel_expr *value, SpecExprKind kind, const char **text) {
    firesteel_builder *builder = value->builder;
    SpecExpr *outer = leaf(builder, kind);
    Status status = expr_specs(builder, FIRESTEEL_EXPRS(value), &outer->inputs);
    return expr_new(builder, status == OK && text ? builder_text(builder, *text, text) : status,
                    outer);
}

firesteel_expr *firesteel_cast(firesteel_expr *value, const char *type) {
    firesteel_expr *cast = around(value, SPEC_EXPR_CAST, &type);
    cast->spec->cast.target.text = type;
    return cast;
}

firesteel_expr *firesteel_as(firesteel_expr *value, const char *alias) {
    firesteel_expr *named = around(value, SPEC_EXPR_ALIAS, &alias);
    named->spec->alias.names = LIST_OF(value->builder->ctx.arena, NameList, alias);
    return named;
}

firesteel_expr *firesteel_named(firesteel_expr *value, const char *name) {
    firesteel_expr *named = around(value, SPEC_EXPR_NAMED_ARGUMENT, &name);
    named->spec->text = name;
    return named;
}

firesteel_expr *firesteel_order(firesteel_expr *value, unsigned flags) {
    enum { NULLS = FIRESTEEL_NULLS_FIRST | FIRESTEEL_NULLS_LAST };
    firesteel_builder *builder = value->builder;
    if (flags & ~(unsigned)(FIRESTEEL_DESCENDING | NULLS) || (flags & NULLS) == NULLS)
        return expr_new(builder, raise_misuse(&builder->ctx, "%u is not an order.", flags), NULL);
    firesteel_expr *key = around(value, SPEC_EXPR_SORT_KEY, NULL);
    key->spec->order.descending = flags & FIRESTEEL_DESCENDING;
    key->spec->order.nulls_last =
        flags & NULLS ? flags & FIRESTEEL_NULLS_LAST : flags & FIRESTEEL_DESCENDING;
    return key;
}
