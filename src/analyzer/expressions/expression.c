// Resolves an expression of any kind, and names it.
#include "analyzer/select/select.h"
#include "catalog/columns.h"
#include "eval/bind.h"
#include "eval/evaluator.h"
#include "sql/parser.h"
#include "types/collation.h"
#include "types/datetime/text.h"

// What comes after the analyzer recurses over expressions without checking the stack.
enum { DEEPEST_EXPRESSION = 4000 };

const char *labels_joined(Ctx *ctx, ExprList exprs) {
    Text text = {ctx->arena};
    for (size_t i = 0; i < exprs.count; i++) {
        text_add(&text, i > 0 ? ", " : "");
        text_add(&text, exprs.items[i]->label);
    }
    return text_finish(&text);
}

const char *label_with_alias(Ctx *ctx, const Expr *value, const char *name) {
    bool is_plain = *name != '\0' && !ascii_is_digit(*name);
    for (const char *at = name; *at; at++)
        is_plain &= ascii_is_word(*at);
    return arena_printf(ctx->arena, is_plain ? "%s AS %s" : "%s AS `%s`", value->label, name);
}

Status spec_unwrap_text(Ctx *ctx, const SpecExpr *spec, const SpecExpr **out) {
    SpecExpr *parsed = NULL;
    if (spec->kind == SPEC_EXPR_TEXT)
        TRY(sql_parse_expression(ctx, spec->text, &parsed));
    *out = parsed ? parsed : spec;
    return OK;
}

static Status evaluate_identifier(const Analyzer *analyzer, const SpecExpr *spec,
                                  const char **out) {
    Ctx *ctx = analyzer->ctx;
    Scope scope = scope_of(analyzer, CLAUSE_SELECT, NULL);
    Expr *value = NULL;
    if (spec->kind != SPEC_EXPR_SUBQUERY)
        TRY(resolve_expr(&scope, spec, &value));
    if (!value || !expr_is_foldable(value))
        return raise_at(ctx, spec->origin, E_NOT_A_CONSTANT_STRING__NOT_CONSTANT,
                        "The argument of IDENTIFIER must be a constant.");
    if (value->type->kind != TYPE_STRING)
        return raise_at(ctx, spec->origin, E_NOT_A_CONSTANT_STRING__WRONG_TYPE,
                        "The argument of IDENTIFIER must be a string, not %s.",
                        type_sql(ctx->arena, value->type));
    const Vector *text;
    TRY(evaluate_constant(ctx, value, &text));
    if (!vector_is_valid(text, 0))
        return raise_at(ctx, spec->origin, E_NOT_A_CONSTANT_STRING__NULL,
                        "The argument of IDENTIFIER is NULL.");
    *out = str_copy(ctx->arena, vector_string(text, 0));
    return OK;
}

Status resolve_name(const Analyzer *analyzer, SpecName name, NameList *out) {
    *out = name.parts;
    if (name.computed)
        TRY(evaluate_identifier(analyzer, name.computed, &name.text));
    return name.text ? sql_parse_name(analyzer->ctx, name.text, out) : OK;
}

Status resolve_type(Ctx *ctx, SpecType type, const Type **out) {
    *out = type.type;
    return type.text ? sql_parse_schema(ctx, type.text, out) : OK;
}

// ---- Building

Expr *build_string(Ctx *ctx, const char *text) {
    return expr_literal(ctx, literal_string(ctx->arena, &type_string, str_of(text)));
}

Status build_struct(Ctx *ctx, NamedList fields, Expr **out) {
    CallRequest request = {"named_struct"};
    FOR_EACH (field, fields) {
        list_extend(ctx->arena, &request.arguments,
                    LIST_OF(ctx->arena, ExprList, build_string(ctx, field->name), field->value));
        list_extend(ctx->arena, &request.metadata,
                    LIST_OF(ctx->arena, NameList, NULL, field->metadata));
    }
    return bind_request(ctx, &request, out);
}

Expr *build_value_or_null(Ctx *ctx, Expr *condition, Expr *chosen) {
    return expr_case(
        ctx, LIST_OF(ctx->arena, ExprList, condition, chosen, expr_null(ctx, chosen->type)));
}

Status build_cast(Ctx *ctx, Expr *value, const Type *to, EvalMode mode, Expr **out) {
    const char *label = value->label;
    *out = value;
    if (!type_equal(value->type, to))
        TRY(bind_cast(ctx, value, to, mode, out));
    (*out)->label = label;
    return OK;
}

Status check_sort_key(Ctx *ctx, const Expr *key) {
    TRY(collation_require_known(ctx, E_INDETERMINATE_COLLATION, key->label, key->type));
    if (type_is_orderable(key->type))
        return OK;
    return raise_at(ctx, key->origin, E_DATATYPE_MISMATCH__INVALID_ORDERING_TYPE,
                    "Cannot sort by \"%s\", because the type %s has no order.", key->label,
                    type_sql(ctx->arena, key->type));
}

// ---- Resolving

static Status resolve_literal(const Scope *scope, const Vector *literal, Expr **out) {
    Ctx *ctx = scope->ctx;
    const Type *type =
        type_with_default_collation(ctx->arena, literal->type, scope->analyzer->collation);
    *out = expr_literal(ctx,
                        type == literal->type ? literal : vector_retype(ctx->arena, literal, type));
    return time_type_check(ctx, type);
}

static Status resolve_cast(const Scope *scope, const SpecExpr *spec, Named *out) {
    Ctx *ctx = scope->ctx;
    const SpecExpr *input;
    Named value;
    const Type *target;
    TRY(spec_unwrap_text(ctx, spec_expr_input(spec, 0), &input));
    TRY(resolve_named(scope, input, &value));
    TRY(resolve_type(ctx, spec->cast.target, &target));
    target = type_with_default_collation(ctx->arena, target, scope->analyzer->collation);
    const EvalMode modes[] = {[SPEC_CAST_DEFAULT] = session_mode(ctx),
                              [SPEC_CAST_LEGACY] = MODE_LEGACY,
                              [SPEC_CAST_ANSI] = MODE_ANSI,
                              [SPEC_CAST_TRY] = MODE_TRY};
    // The cast of a column or a variable goes by that one's name.
    bool is_plain = value.value->kind == EXPR_COLUMN || value.value->kind == EXPR_LITERAL;
    if ((input->kind == SPEC_EXPR_COLUMN && is_plain) || input->kind == SPEC_EXPR_ALIAS)
        out->name = value.name;
    return bind_cast(ctx, value.value, target, modes[spec->cast.mode], &out->value);
}

static Status resolve_inner_alias(const Scope *scope, const SpecExpr *spec, Named *out) {
    Named inner;
    TRY(resolve_named(scope, spec_expr_input(spec, 0), &inner));
    out->value = inner.value;
    out->metadata = spec->alias.metadata ? spec->alias.metadata : inner.metadata;
    if (spec->alias.names.count != 1)
        return raise_error(scope->ctx, E_MULTI_ALIAS_WITHOUT_GENERATOR,
                           "\"%s\" is not a generator, so it takes only one name.",
                           out->value->label);
    out->name = spec->alias.names.items[0];
    out->value->label = label_with_alias(scope->ctx, out->value, out->name);
    return OK;
}

static Status resolve_extract(const Scope *scope, const SpecExpr *spec, Expr **out) {
    Expr *container, *key;
    TRY(resolve_expr(scope, spec_expr_input(spec, 0), &container));
    TRY(resolve_expr(scope, spec_expr_input(spec, 1), &key));
    return extract_value(scope->ctx, container, key, out);
}

static Status resolve_variant_path(const Scope *scope, const SpecExpr *spec, Named *out) {
    Ctx *ctx = scope->ctx;
    Expr *variant;
    TRY(resolve_expr(scope, spec_expr_input(spec, 0), &variant));
    if (variant->type->kind != TYPE_VARIANT)
        return raise_error(ctx, E_DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE,
                           "\"%s\" has the type %s, and a path after a colon needs a VARIANT.",
                           variant->label, type_sql(ctx->arena, variant->type));
    Expr *path = build_string(ctx, spec->text);
    return build_call(scope->analyzer, "variant_get", LIST_OF(ctx->arena, ExprList, variant, path),
                      &out->value);
}

static Status resolve_sort_key(const Scope *scope, const SpecExpr *spec, Expr **out) {
    Expr *value;
    TRY(resolve_expr(scope, spec_expr_input(spec, 0), &value));
    TRY(check_sort_key(scope->ctx, value));
    *out = expr_sort_key(scope->ctx, value, spec->order);
    return OK;
}

static Status raise_misplaced(Ctx *ctx, const SpecExpr *spec) {
    switch (spec->kind) {
    case SPEC_EXPR_STAR:
    case SPEC_EXPR_REGEX:
        return raise_error(ctx, E_INVALID_USAGE_OF_STAR_OR_REGEX,
                           "A star or a pattern for columns cannot be used here.");
    case SPEC_EXPR_LAMBDA:
        return raise_error(ctx, E_INVALID_LAMBDA_FUNCTION_CALL__NON_HIGHER_ORDER_FUNCTION,
                           "A lambda can only be an argument of a higher-order function.");
    case SPEC_EXPR_NAMED_ARGUMENT:
        return raise_error(ctx, E_NAMED_PARAMETERS_NOT_SUPPORTED,
                           "The argument `%s` cannot be passed by name here.", spec->text);
    case SPEC_EXPR_TABLE_ARGUMENT:
        return raise_error(ctx, E_DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE,
                           "This function does not take a table as an argument.");
    default:
        return raise_error(ctx, E_UNSUPPORTED_GROUPING_EXPRESSION,
                           "ROLLUP, CUBE and GROUPING SETS can only be used in GROUP BY.");
    }
}

static Status resolve_by_kind(const Scope *scope, const SpecExpr *spec, Named *out) {
    switch (spec->kind) {
    case SPEC_EXPR_LITERAL: return resolve_literal(scope, spec->literal, &out->value);
    case SPEC_EXPR_COLUMN: return resolve_column(scope, spec, out);
    case SPEC_EXPR_CALL: return resolve_call(scope, spec, &out->value);
    case SPEC_EXPR_ALIAS: return resolve_inner_alias(scope, spec, out);
    case SPEC_EXPR_CAST: return resolve_cast(scope, spec, out);
    case SPEC_EXPR_CASE: return resolve_case(scope, spec, &out->value);
    case SPEC_EXPR_ROW: return resolve_row(scope, spec, &out->value);
    case SPEC_EXPR_EXTRACT: return resolve_extract(scope, spec, &out->value);
    case SPEC_EXPR_VARIANT_PATH: return resolve_variant_path(scope, spec, out);
    case SPEC_EXPR_UPDATE_FIELD: return resolve_update_field(scope, spec, &out->value);
    case SPEC_EXPR_WINDOW: return resolve_window(scope, spec, &out->value);
    case SPEC_EXPR_SORT_KEY: return resolve_sort_key(scope, spec, &out->value);
    case SPEC_EXPR_SUBQUERY: return resolve_subquery(scope, spec, &out->value);
    case SPEC_EXPR_TEXT:
        TRY(spec_unwrap_text(scope->ctx, spec, &spec));
        return resolve_named(scope, spec, out);
    default: return raise_misplaced(scope->ctx, spec);
    }
}

static const char *metadata_read_by(const SpecExpr *spec, Named named) {
    if (named.attribute)
        return metadata_when_renamed(named.attribute->column);
    if (expr_role(named.value) != ROLE_GET_FIELD ||
        (spec->kind != SPEC_EXPR_COLUMN && spec->kind != SPEC_EXPR_EXTRACT))
        return NULL;
    return expr_input(named.value, 0)->type->fields.items[expr_field_index(named.value)].metadata;
}

Status resolve_named(const Scope *scope, const SpecExpr *spec, Named *out) {
    Ctx *ctx = scope->ctx;
    size_t *depth = &scope->analyzer->statement->expression_depth;
    TRY(check_limits(ctx));
    if (*depth >= DEEPEST_EXPRESSION)
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_FAILED_TO_PARSE_TOO_COMPLEX,
                        "An expression is nested more than %d levels deep.", DEEPEST_EXPRESSION);
    *out = (Named){0};
    ++*depth;
    Status status = resolve_by_kind(scope, spec, out);
    --*depth;
    if (status != OK)
        return error_locate(ctx, spec->origin);
    if (!out->value->origin.text)
        out->value->origin = spec->origin;
    if (!out->name)
        out->name = out->value->label;
    if (!out->metadata)
        out->metadata = metadata_read_by(spec, *out);
    return OK;
}

Status resolve_expr(const Scope *scope, const SpecExpr *spec, Expr **out) {
    Named named;
    TRY(resolve_named(scope, spec, &named));
    *out = named.value;
    return OK;
}

Status resolve_named_list(const Scope *scope, SpecExprList specs, NamedList *out) {
    FOR_EACH (item, specs) {
        const SpecExpr *spec;
        TRY(spec_unwrap_text(scope->ctx, *item, &spec));
        if (spec_is_star(spec)) {
            TRY(expand_star(scope, spec, out));
            continue;
        }
        Named named;
        TRY(resolve_named(scope, spec, &named));
        list_push(scope->ctx->arena, out, named);
    }
    return OK;
}

Status resolve_list(const Scope *scope, SpecExprList specs, ExprList *out) {
    NamedList list = {0};
    TRY(resolve_named_list(scope, specs, &list));
    FOR_EACH (named, list)
        list_push(scope->ctx->arena, out, named->value);
    return OK;
}
