// The parts of a definition that tables, views, functions and variables share.
#include "analyzer/assignment.h"
#include "catalog/columns.h"
#include "eval/bind.h"
#include "eval/evaluator.h"
#include "functions/cast.h"
#include "functions/coercion.h"
#include "session/commands/targets.h"

static Status raise_bad_default(Ctx *ctx, Condition condition, SpecStored value, const Field *field,
                                const char *problem) {
    return raise_at(ctx, value.expr->origin, condition, "The DEFAULT of `%s` %s.", field->name,
                    problem);
}

static bool has_subquery(const SpecExpr *spec) {
    FOR_EACH (input, spec->inputs)
        if (has_subquery(*input))
            return true;
    return spec->kind == SPEC_EXPR_SUBQUERY;
}

Status default_evaluate(Command *command, SpecStored value, const Field *field,
                        const Vector **out) {
    Ctx *ctx = command->ctx;
    Environment built_in_only = {.database = command->query->environment.database};
    const Type *type = type_without_lengths(ctx->arena, field->type);
    Expr *expr;
    if (has_subquery(value.expr))
        return raise_bad_default(ctx, E_INVALID_DEFAULT_VALUE__SUBQUERY_EXPRESSION, value, field,
                                 "cannot have a subquery");
    if (analyze_expression(ctx, &built_in_only, value.expr, (ColumnList){0}, &expr) != OK)
        return raise_bad_default(ctx, E_INVALID_DEFAULT_VALUE__UNRESOLVED_EXPRESSION, value, field,
                                 "must be made of literals and built-in functions");
    if (!expr_is_foldable(expr))
        return raise_bad_default(ctx, E_INVALID_DEFAULT_VALUE__NON_DETERMINISTIC, value, field,
                                 "must be deterministic");
    // A narrower type will do if this one value fits it.
    bool widens = coerce_is_lossless(expr->type, type);
    bool converts = widens || (!type_is_nested(type) && type->kind != TYPE_BOOLEAN &&
                               cast_is_allowed(expr->type, type, MODE_ANSI));
    TRY(evaluate_constant(ctx, expr, out));
    if (!converts || cast_vector(ctx, ctx->arena, *out, type, MODE_ANSI, out) != OK)
        return raise_bad_default(
            ctx, E_INVALID_DEFAULT_VALUE__DATA_TYPE, value, field,
            arena_printf(ctx->arena, "is not a value of type %s", type_sql(ctx->arena, type)));
    TRY(assign_to_column(ctx, expr_literal(ctx, vector_flatten(ctx->arena, *out)), field, false,
                         &expr));
    return evaluate_constant(ctx, expr, out);
}

static const Type *treat_char_as_varchar(Arena *arena, const Type *string,
                                         UNUSED const void *none) {
    return string->string_kind == STRING_CHAR
               ? type_string_of(arena, STRING_VARCHAR, string->length, string->collation)
               : string;
}

Status field_of_column(Command *command, const SpecColumn *column, const char *collation,
                       Field *out) {
    Ctx *ctx = command->ctx;
    const Type *type = type_with_default_collation(ctx->arena, column->type, collation);
    if (setting_flag(ctx, "spark.sql.legacy.charVarcharAsString"))
        type = type_without_lengths(ctx->arena, type);
    else if (setting_flag(ctx, "spark.sql.charAsVarchar"))
        type = type_change_strings(ctx->arena, type, treat_char_as_varchar, NULL);
    *out = (Field){column->path.items[column->path.count - 1], type, !column->not_null,
                   metadata_set(ctx, NULL, METADATA_COMMENT, column->comment)};
    if (!column->default_value.expr)
        return OK;
    const Vector *value;
    TRY(default_evaluate(command, column->default_value, out, &value));
    out->metadata = metadata_set(ctx, out->metadata, METADATA_DEFAULT, column->default_value.text);
    out->metadata =
        metadata_set(ctx, out->metadata, METADATA_EXISTS_DEFAULT, literal_sql(ctx, value));
    return OK;
}

Status fields_of_query(Ctx *ctx, const Plan *query, FieldList *out) {
    *out = list_clone(ctx->arena, plan_schema(ctx, query)->fields);
    FOR_EACH (field, *out) {
        field->metadata = metadata_set(ctx, field->metadata, METADATA_GENERATED_NAME, NULL);
        TRY(field_as_declared(ctx, field));
    }
    return OK;
}

Status command_analyze_input(Command *command, const char *collation, Plan **out) {
    Environment environment = command->query->environment;
    environment.collation = collation;
    command->query->reads = (Reads){0};
    return analyze_relation(command->ctx, &environment, spec_input(command->spec), out);
}

Status check_reads_last(Command *command, FullName name) {
    NameList temporaries = command->query->reads.temporaries;
    if (temporaries.count > 0)
        return raise_error(command->ctx, E_INVALID_TEMP_OBJ_REFERENCE,
                           "%s would outlast the temporary %s, which it uses.",
                           full_name_text(command->ctx, name), temporaries.items[0]);
    return OK;
}

Status check_table_property(Ctx *ctx, const char *key) {
    static const char *const reserved[] = {"provider", "location",  "owner",
                                           "external", "collation", "is_managed_location"};
    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        if (strcmp(key, reserved[i]) == 0)
            return raise_as(ctx, EXCEPTION_PARSE, E_UNSUPPORTED_FEATURE__SET_TABLE_PROPERTY,
                            "The table property `%s` is reserved.", key);
    return OK;
}

Status table_properties_add(Ctx *ctx, SettingList added, SettingList *properties) {
    FOR_EACH (property, added) {
        TRY(check_table_property(ctx, property->key));
        pairs_set(ctx->arena, properties, property->key, property->value);
    }
    return OK;
}

const char *current_owner(Ctx *ctx) {
    Expr *call;
    const Vector *user;
    if (bind_call(ctx, "current_user", (ExprList){0}, &call) != OK ||
        evaluate_constant(ctx, call, &user) != OK)
        return NULL;
    return str_copy(ctx->arena, vector_string(user, 0));
}
