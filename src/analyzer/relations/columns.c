// Renaming, dropping and rearranging columns.
#include "analyzer/expressions/schema_argument.h"
#include "analyzer/relations.h"
#include "eval/bind.h"
#include "functions/coercion.h"

Resolved *rename_columns(Ctx *ctx, const Resolved *input, NameList names) {
    return resolved_project(ctx, input, resolved_values(ctx, input), names);
}

Status analyze_to_df(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    Resolved *input;
    TRY(analyze(analyzer, spec_input(spec), &input));
    if (spec->names.count != input->attributes.count)
        return raise_error(ctx, E_ASSIGNMENT_ARITY_MISMATCH,
                           "There are %zu columns, but %zu names.", input->attributes.count,
                           spec->names.count);
    *out = rename_columns(ctx, input, spec->names);
    return OK;
}

Status analyze_rename(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    Resolved *input;
    TRY(analyze(analyzer, spec_input(spec), &input));
    Plan *plan = input->plan;
    AttributeList attributes = list_clone(ctx->arena, input->attributes);
    FOR_EACH (attribute, attributes) {
        Column old = (*attribute)->column, renamed = old;
        for (size_t i = 0; i < spec->rename.from.count; i++)
            if (names_match(ctx, renamed.name, spec->rename.from.items[i]))
                renamed.name = spec->rename.to.items[i];
        if (renamed.name == old.name)
            continue;
        renamed.id = column_new_id();
        renamed.metadata = metadata_when_renamed(old);
        TRY(plan_add_column(ctx, &plan, expr_column(ctx, old), renamed));
        *attribute = attribute_new(ctx, renamed, (NameList){0});
    }
    *out = resolved_over(ctx, input, plan);
    (*out)->attributes = attributes;
    (*out)->below = input;
    return OK;
}

static bool is_missing_column(Condition condition) {
    return condition == E_UNRESOLVED_COLUMN__WITH_SUGGESTION ||
           condition == E_UNRESOLVED_COLUMN__WITHOUT_SUGGESTION ||
           condition == E_CANNOT_RESOLVE_DATAFRAME_COLUMN;
}

Status analyze_drop(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    Resolved *input;
    TRY(analyze(analyzer, spec_input(spec), &input));
    Scope scope = scope_of(analyzer, CLAUSE_OTHER, input);
    AttributeList dropped = {0}, kept = {0};
    FOR_EACH (column, spec->exprs) {
        Named named = {0};
        if (resolve_named(&scope, *column, &named) != OK &&
            !is_missing_column(ctx->error.condition))
            return FAILED;
        if (named.attribute)
            list_push(ctx->arena, &dropped, named.attribute);
    }
    FOR_EACH (attribute, input->attributes) {
        bool is_dropped = attributes_have(dropped, (*attribute)->column.id);
        FOR_EACH (name, spec->names)
            is_dropped |= names_match(ctx, (*attribute)->column.name, *name);
        if (!is_dropped)
            list_push(ctx->arena, &kept, *attribute);
    }
    *out = resolved_over(ctx, input, input->plan);
    (*out)->attributes = kept;
    (*out)->below = input;
    return OK;
}

// ---- Matching fields by name

ptrdiff_t field_position(const Ctx *ctx, const Type *type, const char *name) {
    for (size_t i = 0; i < type->fields.count; i++)
        if (names_match(ctx, type->fields.items[i].name, name))
            return (ptrdiff_t)i;
    return -1;
}

// Only DataFrame.to matches the structs inside a map by name.
typedef struct {
    Ctx *ctx;
    bool enters_maps;
} Arranger;

static Status arrange(Arranger arranger, Expr *value, const Type *shape, Expr **out);

static bool is_arranged(Arranger arranger, const Type *type, const Type *shape) {
    if (type->kind != shape->kind || (type->kind == TYPE_MAP && !arranger.enters_maps))
        return true;
    bool same = type->fields.count == shape->fields.count;
    for (size_t i = 0; same && i < type->fields.count; i++)
        same = names_match(arranger.ctx, type->fields.items[i].name, shape->fields.items[i].name) &&
               is_arranged(arranger, type_child(type, i), type_child(shape, i));
    return same;
}

// The elements of an array, or the keys or values of a map.
typedef struct {
    Arranger arranger;
    const Type *container;
    size_t child;
} ChildArranger;

static Status make_arranging_lambda(const CallRequest *request, size_t index UNUSED,
                                    FieldList offered, size_t required, Expr **out) {
    const ChildArranger *how = request->resolver;
    Ctx *ctx = how->arranger.ctx;
    ColumnList parameters = {0};
    for (size_t i = 0; i < required; i++)
        list_push(ctx->arena, &parameters,
                  column_new("element", offered.items[i].type, offered.items[i].nullable));
    Expr *body = expr_column(ctx, parameters.items[how->child]);
    body->kind = EXPR_VARIABLE;
    TRY(arrange(how->arranger, body, type_child(how->container, how->child), &body));
    *out = NEW(ctx->arena, Expr, .kind = EXPR_LAMBDA, .type = body->type,
               .nullable = body->nullable, .label = body->label,
               .inputs = LIST_OF(ctx->arena, ExprList, body), .parameters = parameters);
    return OK;
}

static Status arrange_collection(Arranger arranger, const Type *shape, Expr **value) {
    Ctx *ctx = arranger.ctx;
    for (size_t child = 0; child < shape->fields.count; child++) {
        if (is_arranged(arranger, type_child((*value)->type, child), type_child(shape, child)))
            continue;
        const char *function = shape->kind == TYPE_ARRAY ? "transform"
                               : child == 0              ? "transform_keys"
                                                         : "transform_values";
        TRY(bind_request(ctx,
                         &(CallRequest){function, LIST_OF(ctx->arena, ExprList, *value, NULL),
                                        .resolve_lambda = make_arranging_lambda,
                                        .resolver = &(ChildArranger){arranger, shape, child}},
                         value));
    }
    return OK;
}

static Status arrange(Arranger arranger, Expr *value, const Type *shape, Expr **out) {
    Ctx *ctx = arranger.ctx;
    TRY(check_limits(ctx));
    *out = value;
    if (is_arranged(arranger, value->type, shape))
        return OK;
    if (shape->kind != TYPE_STRUCT)
        return arrange_collection(arranger, shape, out);
    NamedList present = extract_all_fields(ctx, value), fields = {0};
    FOR_EACH (field, shape->fields) {
        ptrdiff_t position = field_position(ctx, value->type, field->name);
        Expr *part = expr_null(ctx, field->type);
        if (position >= 0)
            TRY(arrange(arranger, present.items[position].value, field->type, &part));
        list_push(ctx->arena, &fields, (Named){part, field->name});
    }
    return rebuild_struct(ctx, value, fields, out);
}

Status arrange_fields(Ctx *ctx, Expr *value, const Type *shape, Expr **out) {
    return arrange((Arranger){ctx}, value, shape, out);
}

// ---- DataFrame.to

// `have` is NULL for a column or field that is missing.
static Status check_fits(Ctx *ctx, const Field *have, const Field *want, const char *path) {
    if (!have)
        return want->nullable
                   ? OK
                   : raise_error(ctx, E_UNRESOLVED_COLUMN__WITH_SUGGESTION,
                                 "There is no column or field %s, and it cannot be NULL.", path);
    if (have->nullable && !want->nullable)
        return raise_error(ctx, E_NULLABLE_COLUMN_OR_FIELD,
                           "%s may be NULL, which the schema does not allow.", path);
    const Type *from = have->type, *to = want->type;
    if (from->kind != to->kind || !type_is_nested(to))
        return coerce_is_assignable(from, to)
                   ? OK
                   : raise_error(ctx, E_INVALID_COLUMN_OR_FIELD_DATA_TYPE,
                                 "%s has the type %s, which cannot be stored as %s.", path,
                                 type_sql(ctx->arena, from), type_sql(ctx->arena, to));
    FOR_EACH (field, to->fields) {
        ptrdiff_t position = field_position(ctx, from, field->name);
        TRY(check_fits(ctx, position < 0 ? NULL : &from->fields.items[position], field,
                       arena_printf(ctx->arena, "%s.`%s`", path, field->name)));
    }
    return OK;
}

static Status convert_column(Ctx *ctx, const Resolved *input, const Field *field, Expr **out) {
    NameList name = LIST_OF(ctx->arena, NameList, field->name);
    Match match;
    if (match_attribute(ctx, input->attributes, name, &match) != OK)
        return raise_error(ctx, E_AMBIGUOUS_COLUMN_OR_FIELD, "Several columns are named `%s`.",
                           field->name);
    const Column *column = match.attribute ? &match.attribute->column : NULL;
    TRY(check_fits(ctx, column ? &(Field){column->name, column->type, column->nullable} : NULL,
                   field, name_quoted(ctx, name)));
    *out = column ? expr_column(ctx, *column) : expr_null(ctx, field->type);
    TRY(arrange((Arranger){ctx, .enters_maps = true}, *out, field->type, out));
    return build_cast(ctx, *out, field->type, MODE_ANSI, out);
}

Status analyze_to_schema(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    Resolved *input;
    const Type *schema;
    TRY(analyze(analyzer, spec_input(spec), &input));
    TRY(resolve_type(ctx, spec->schema, &schema));
    TRY(refuse_lengths(ctx, (Origin){0}, &schema));
    ExprList values = {0};
    NameList names = {0};
    FOR_EACH (field, schema->fields) {
        Expr *value;
        TRY(convert_column(ctx, input, field, &value));
        list_push(ctx->arena, &values, value);
        list_push(ctx->arena, &names, field->name);
    }
    *out = resolved_project(ctx, input, values, names);
    return OK;
}
