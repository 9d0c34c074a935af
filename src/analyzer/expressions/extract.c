// Reading a part of a struct, an array or a map, and changing one field of a struct.
#include "analyzer/scope.h"
#include "eval/bind.h"
#include "sql/parser.h"

static Status find_field(Ctx *ctx, const Type *type, const char *name, size_t *out) {
    size_t matches = 0;
    for (size_t i = 0; i < type->fields.count; i++) {
        if (names_match(ctx, type->fields.items[i].name, name)) {
            *out = i;
            matches++;
        }
    }
    if (matches > 1)
        return raise_error(ctx, E_AMBIGUOUS_REFERENCE_TO_FIELDS, "%s has %zu fields named `%s`.",
                           type_sql(ctx->arena, type), matches, name);
    if (matches == 0)
        return raise_error(ctx, E_FIELD_NOT_FOUND, "There is no field `%s` in %s.", name,
                           type_sql(ctx->arena, type));
    return OK;
}

static Status extract_field(Ctx *ctx, Expr *container, const char *name, Expr **out) {
    const Type *type = container->type;
    const char *label = arena_printf(ctx->arena, "%s.%s", container->label, name);
    size_t index = 0;
    TRY(find_field(ctx, type->kind == TYPE_STRUCT ? type : type_child(type, 0), name, &index));
    if (type->kind == TYPE_STRUCT) {
        *out = bind_get_field(ctx, container, index);
    } else {
        Expr *position = expr_integer(ctx, &type_int, (int64_t)index);
        TRY(bind_call(ctx, "get_array_field", LIST_OF(ctx->arena, ExprList, container, position),
                      out));
    }
    (*out)->label = label;
    return OK;
}

static bool is_string_literal(const Expr *expr) {
    return expr->kind == EXPR_LITERAL && expr->type->kind == TYPE_STRING &&
           vector_is_valid(expr->literal, 0);
}

Status extract_value(Ctx *ctx, Expr *container, Expr *key, Expr **out) {
    const Type *type = container->type;
    if (!type_is_nested(type))
        return raise_error(
            ctx, E_INVALID_EXTRACT_BASE_FIELD_TYPE,
            "\"%s\" has the type %s, and only a struct, an array or a map has parts.",
            container->label, type_sql(ctx->arena, type));
    bool has_fields = type->kind == TYPE_STRUCT ||
                      (type->kind == TYPE_ARRAY && type_child(type, 0)->kind == TYPE_STRUCT);
    if (has_fields && is_string_literal(key))
        return extract_field(ctx, container, str_copy(ctx->arena, vector_string(key->literal, 0)),
                             out);
    if (type->kind == TYPE_STRUCT)
        return raise_error(ctx, E_INVALID_EXTRACT_FIELD_TYPE,
                           "A field must be named by a string literal, not by \"%s\".", key->label);
    const char *label = arena_printf(ctx->arena, "%s[%s]", container->label, key->label);
    TRY(bind_call(ctx, type->kind == TYPE_ARRAY ? "get_array_item" : "get_map_value",
                  LIST_OF(ctx->arena, ExprList, container, key), out));
    (*out)->label = label;
    return OK;
}

Status extract_by_name(Ctx *ctx, Expr *container, const char *name, Expr **out) {
    Expr *key = build_string(ctx, name);
    return extract_value(ctx, container, key, out);
}

NamedList extract_all_fields(Ctx *ctx, const Expr *value) {
    NamedList fields = {0};
    for (size_t i = 0; i < value->type->fields.count; i++)
        list_push(ctx->arena, &fields,
                  (Named){bind_get_field(ctx, expr_copy(ctx, value), i),
                          value->type->fields.items[i].name,
                          .metadata = value->type->fields.items[i].metadata});
    return fields;
}

Status rebuild_struct(Ctx *ctx, Expr *original, NamedList fields, Expr **out) {
    FOR_EACH (field, fields) { // where the original is not NULL, its fields are as it declares
        const Expr *value = field->value;
        if (expr_role(value) == ROLE_GET_FIELD && expr_equal(expr_input(value, 0), original))
            field->value->nullable = original->type->fields.items[expr_field_index(value)].nullable;
    }
    TRY(build_struct(ctx, fields, out));
    if (!original->nullable)
        return OK;
    Expr *is_present;
    TRY(bind_call(ctx, "isnotnull", LIST_OF(ctx->arena, ExprList, original), &is_present));
    *out = build_value_or_null(ctx, is_present, *out);
    return OK;
}

// `replacement` is NULL to drop the field.
static Status update_field(Ctx *ctx, Expr *value, NameList path, Expr *replacement, Expr **out) {
    TRY(check_limits(ctx));
    if (value->type->kind != TYPE_STRUCT)
        return raise_error(ctx, E_DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE,
                           "\"%s\" has the type %s, and only a struct has fields to change.",
                           value->label, type_sql(ctx->arena, value->type));
    const char *name = path.items[0];
    if (path.count > 1) {
        Expr *inner;
        TRY(extract_by_name(ctx, expr_copy(ctx, value), name, &inner));
        NameList rest = {path.items + 1, path.count - 1, path.count - 1};
        TRY(update_field(ctx, inner, rest, replacement, &replacement));
    }
    NamedList old_fields = extract_all_fields(ctx, value), fields = {0};
    bool found = false;
    FOR_EACH (field, old_fields) {
        bool matches = names_match(ctx, field->name, name);
        found |= matches;
        if (!matches || replacement)
            list_push(ctx->arena, &fields,
                      matches ? (Named){expr_copy(ctx, replacement), name} : *field);
    }
    if (!found && replacement)
        list_push(ctx->arena, &fields, (Named){replacement, name});
    if (fields.count == 0)
        return raise_error(ctx, E_DATATYPE_MISMATCH__CANNOT_DROP_ALL_FIELDS,
                           "Dropping `%s` would leave the struct with no fields.", name);
    return rebuild_struct(ctx, value, fields, out);
}

Status resolve_update_field(const Scope *scope, const SpecExpr *spec, Expr **out) {
    Ctx *ctx = scope->ctx;
    ExprList inputs = {0};
    NameList path;
    TRY(resolve_list(scope, spec->inputs, &inputs));
    TRY(sql_parse_column_name(ctx, spec->text, &path));
    Expr *replacement = inputs.count > 1 ? inputs.items[1] : NULL;
    const char *label = arena_printf(
        ctx->arena, "update_fields(%s, %s(%s))", inputs.items[0]->label,
        replacement ? "WithField" : "dropfield", replacement ? replacement->label : "");
    TRY(update_field(ctx, inputs.items[0], path, replacement, out));
    (*out)->label = label;
    return OK;
}
