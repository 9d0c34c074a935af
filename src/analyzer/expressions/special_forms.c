// Calls that are not to registered functions: those that evaluate their arguments lazily, those
// that need their arguments' names, and those that ask about the query itself.
#include "analyzer/select/select.h"
#include "catalog/names.h"
#include "eval/bind.h"

static Status require_count(Ctx *ctx, const char *name, size_t count, size_t least, size_t most) {
    if (count >= least && count <= most)
        return OK;
    return raise_error(ctx, E_WRONG_NUM_ARGS__WITHOUT_SUGGESTION,
                       "`%s` takes %s%zu argument%s, but was given %zu.", name,
                       most > least ? "at least " : "", least, least == 1 ? "" : "s", count);
}

static Status require_boolean(Ctx *ctx, const char *what, const Expr *condition) {
    if (condition->type->kind == TYPE_BOOLEAN)
        return OK;
    return raise_at(ctx, condition->origin, E_DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE,
                    "%s needs a BOOLEAN, but \"%s\" has the type %s.", what, condition->label,
                    type_sql(ctx->arena, condition->type));
}

// ---- AND and OR

// Only under ANSI is a string promoted, and then only by a BOOLEAN beside it.
static Status require_operands(Ctx *ctx, const char *name, ExprList operands) {
    TRY(require_count(ctx, name, operands.count, 2, SIZE_MAX));
    for (size_t i = 0; i < operands.count; i++) {
        Expr **operand = &operands.items[i];
        const Type *type = (*operand)->type, *other = operands.items[i == 0 ? 1 : i - 1]->type;
        if (type->kind == TYPE_VOID ||
            (type->kind == TYPE_STRING && other->kind == TYPE_BOOLEAN && ctx->settings->ansi))
            *operand = bind_implicit_cast(ctx, *operand, &type_boolean);
        else if (type->kind != TYPE_BOOLEAN)
            return raise_error(ctx,
                               type_same(type, other) ? E_DATATYPE_MISMATCH__BINARY_OP_WRONG_TYPE
                                                      : E_DATATYPE_MISMATCH__BINARY_OP_DIFF_TYPES,
                               "%s needs BOOLEAN operands, but \"%s\" has the type %s.", name,
                               (*operand)->label, type_sql(ctx->arena, type));
    }
    return OK;
}

static Status build_and(const Scope *scope, ExprList operands, Expr **out) {
    TRY(require_operands(scope->ctx, "AND", operands));
    *out = expr_and(scope->ctx, operands);
    return OK;
}

static Status build_or(const Scope *scope, ExprList operands, Expr **out) {
    TRY(require_operands(scope->ctx, "OR", operands));
    *out = expr_or(scope->ctx, operands);
    return OK;
}

// ---- Conditionals

static Status build_branches(Ctx *ctx, const char *what, ExprList inputs, Expr **out) {
    if (inputs.count % 2 == 0)
        list_push(ctx->arena, &inputs, expr_null(ctx, &type_void));
    ExprList values = {0};
    for (size_t i = 0; i < inputs.count; i++) {
        if (i % 2 == 1 || i + 1 == inputs.count)
            list_push(ctx->arena, &values, inputs.items[i]);
        else
            TRY(require_boolean(ctx, what, inputs.items[i]));
    }
    TRY(bind_common_type(ctx, what, values));
    for (size_t i = 0; i < values.count; i++)
        inputs.items[MIN(2 * i + 1, inputs.count - 1)] = values.items[i];
    *out = expr_case(ctx, inputs);
    return OK;
}

// Nothing after WHEN TRUE can be reached.
static bool case_is_nullable(ExprList inputs) {
    for (size_t i = 0; i + 1 < inputs.count; i += 2) {
        if (expr_is_boolean(inputs.items[i], true) || inputs.items[i + 1]->nullable)
            return inputs.items[i + 1]->nullable;
    }
    return inputs.items[inputs.count - 1]->nullable;
}

static Status build_when(const Scope *scope, ExprList inputs, Expr **out) {
    Ctx *ctx = scope->ctx;
    TRY(require_count(ctx, "when", inputs.count, 2, SIZE_MAX));
    TRY(build_branches(ctx, "CASE", inputs, out));
    (*out)->nullable = case_is_nullable((*out)->inputs);
    if (inputs.count % 2 == 0) {
        int length = (int)(strlen((*out)->label) - strlen(" ELSE NULL END"));
        (*out)->label = arena_printf(ctx->arena, "%.*s END", length, (*out)->label);
    }
    return OK;
}

static Status build_if(const Scope *scope, ExprList inputs, Expr **out) {
    Ctx *ctx = scope->ctx;
    TRY(require_count(ctx, "if", inputs.count, 3, 3));
    if (inputs.items[0]->type->kind == TYPE_VOID)
        inputs.items[0] = bind_implicit_cast(ctx, inputs.items[0], &type_boolean);
    TRY(build_branches(ctx, "IF", inputs, out));
    (*out)->label = arena_printf(ctx->arena, "(IF(%s))", labels_joined(ctx, inputs));
    return OK;
}

static Status build_coalesce(const Scope *scope, ExprList inputs, Expr **out) {
    TRY(require_count(scope->ctx, "coalesce", inputs.count, 1, SIZE_MAX));
    TRY(bind_common_type(scope->ctx, "coalesce", inputs));
    *out = expr_coalesce(scope->ctx, inputs);
    return OK;
}

// decode(value, search, result, ..., default) is a CASE in which NULL equals NULL.
static Status build_decode(const Scope *scope, ExprList inputs, Expr **out) {
    Ctx *ctx = scope->ctx;
    if (inputs.count <= 2)
        return bind_call(ctx, "decode", inputs, out);
    ExprList branches = {0};
    for (size_t i = 1; i < inputs.count; i++) {
        Expr *branch = inputs.items[i];
        if (i % 2 == 1 && i + 1 < inputs.count) {
            ExprList pair = LIST_OF(ctx->arena, ExprList, inputs.items[0], branch);
            TRY(pad_compared_chars(scope, "<=>", pair));
            TRY(bind_call(ctx, "<=>", pair, &branch));
        }
        list_push(ctx->arena, &branches, branch);
    }
    if (branches.count % 2 == 0)
        list_push(ctx->arena, &branches, expr_null(ctx, &type_string));
    TRY(build_branches(ctx, "decode", branches, out));
    (*out)->label = arena_printf(ctx->arena, "decode(%s)", labels_joined(ctx, inputs));
    return OK;
}

Status resolve_case(const Scope *scope, const SpecExpr *spec, Expr **out) {
    ExprList inputs = {0};
    TRY(resolve_list(scope, spec->inputs, &inputs));
    return build_when(scope, inputs, out);
}

// ---- Structs

// Whether it takes a value out of a map or an array. df["m.key"] does not count: it has a name.
static bool reads_collection(const SpecExpr *spec, const Expr *value) {
    const SpecReference *column = spec->kind == SPEC_EXPR_COLUMN ? &spec->reference : NULL;
    bool is_path = column && !column->plan_id.present && column->name.parts.count > 1;
    if ((!is_path && spec->kind != SPEC_EXPR_EXTRACT) || value->inputs.count == 0)
        return false;
    TypeKind container = expr_input(value, 0)->type->kind;
    return container == TYPE_MAP || container == TYPE_ARRAY;
}

// A column, a field or an alias gives its name to a field. Anything else is named by position.
static bool take_name(Ctx *ctx, const SpecExpr *spec, Named *field) {
    const SpecExpr *key = spec->kind == SPEC_EXPR_EXTRACT ? spec_expr_input(spec, 1) : NULL;
    if (!key || key->kind != SPEC_EXPR_LITERAL || key->literal->type->kind != TYPE_STRING ||
        !vector_is_valid(key->literal, 0))
        return spec->kind == SPEC_EXPR_COLUMN || spec->kind == SPEC_EXPR_ALIAS;
    field->name = str_copy(ctx->arena, vector_string(key->literal, 0));
    return true;
}

// SQL names the fields as they are written. The DataFrame function names them once they are
// resolved, when a star has become its columns and a map's key is no longer a name.
static Status resolve_fields(const Scope *scope, SpecExprList specs, bool is_sql, NamedList *out) {
    Ctx *ctx = scope->ctx;
    FOR_EACH (item, specs) {
        const SpecExpr *spec;
        TRY(spec_unwrap_text(ctx, *item, &spec));
        TRY(resolve_named_list(scope, (SpecExprList){(SpecExpr **)&spec, 1, 1}, out));
        if (spec_is_star(spec))
            continue;
        Named *field = &out->items[out->count - 1];
        size_t position = is_sql ? (size_t)(item - specs.items) + 1 : out->count;
        if (!take_name(ctx, spec, field) || (!is_sql && reads_collection(spec, field->value)))
            field->name = arena_printf(ctx->arena, "col%zu", position);
    }
    return OK;
}

Status resolve_row(const Scope *scope, const SpecExpr *spec, Expr **out) {
    NamedList fields = {0};
    TRY(resolve_fields(scope, spec->inputs, true, &fields));
    return build_struct(scope->ctx, fields, out);
}

static Status resolve_struct(const Scope *scope, const SpecExpr *spec, Expr **out) {
    NamedList fields = {0};
    ExprList values = {0};
    TRY(resolve_fields(scope, spec->inputs, spec->call.is_operator, &fields));
    FOR_EACH (field, fields)
        list_push(scope->ctx->arena, &values, field->value);
    const char *label =
        arena_printf(scope->ctx->arena, "struct(%s)", labels_joined(scope->ctx, values));
    TRY(build_struct(scope->ctx, fields, out));
    (*out)->label = label;
    return OK;
}

// ---- The query and the session

static Status build_grouping(const Scope *scope, ExprList arguments, Expr **out) {
    TRY(require_count(scope->ctx, "grouping", arguments.count, 1, 1));
    return resolve_grouping_call(scope, arguments, false, out);
}

static Status build_grouping_id(const Scope *scope, ExprList arguments, Expr **out) {
    return resolve_grouping_call(scope, arguments, true, out);
}

static Status build_current_schema(const Scope *scope, ExprList arguments, Expr **out) {
    Ctx *ctx = scope->ctx;
    TRY(require_count(ctx, "current_schema", arguments.count, 0, 0));
    const char *database = scope->analyzer->environment->database;
    *out = build_string(ctx, database_is_external(database)
                                 ? path_as_sql(ctx, database_namespace(ctx, database))
                                 : database);
    (*out)->label = "current_schema()";
    return OK;
}

static Status build_current_catalog(const Scope *scope, ExprList arguments, Expr **out) {
    Ctx *ctx = scope->ctx;
    TRY(require_count(ctx, "current_catalog", arguments.count, 0, 0));
    *out = build_string(ctx, database_catalog(ctx, scope->analyzer->environment->database));
    (*out)->label = "current_catalog()";
    return OK;
}

static const struct {
    const char *name;
    Status (*build)(const Scope *scope, ExprList arguments, Expr **out);
    bool reads_keys; // its arguments are resolved like those of an aggregate
} forms[] = {
    {"and", build_and},
    {"or", build_or},
    {"when", build_when},
    {"if", build_if},
    {"coalesce", build_coalesce},
    {"decode", build_decode},
    {"grouping", build_grouping, true},
    {"grouping_id", build_grouping_id, true},
    {"current_catalog", build_current_catalog},
    {"current_database", build_current_schema},
    {"current_schema", build_current_schema},
};

Status resolve_special_form(const Scope *scope, const char *name, const SpecExpr *call,
                            Expr **out) {
    *out = NULL;
    if (strcmp(name, "struct") == 0)
        return resolve_struct(scope, call, out);
    if (spec_is_time_window(call))
        return resolve_time_window(scope, call, out);
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (strcmp(name, forms[i].name) != 0)
            continue;
        Scope inner = *scope;
        inner.in_aggregate |= forms[i].reads_keys;
        ExprList arguments = {0};
        TRY(resolve_list(&inner, call->inputs, &arguments));
        return forms[i].build(scope, arguments, out);
    }
    return OK;
}
