#include "session/commands/definitions.h"
#include "analyzer/assignment.h"
#include "catalog/columns.h"
#include "encoding/json.h"
#include "eval/bind.h"
#include "eval/evaluator.h"
#include "functions/cast.h"
#include "functions/coercion.h"
#include "session/commands/json_text.h"
#include "types/collation.h"

static Status raise_bad_default(Ctx *ctx, Condition condition, SpecStored value, const Field *field,
                                const char *problem) {
    return raise_at(ctx, value.expr->origin, condition, "The DEFAULT of `%s` %s.", field->name,
                    problem);
}

Status default_evaluate(Command *command, SpecStored value, const Field *field,
                        const Vector **out) {
    Ctx *ctx = command->ctx;
    Environment built_in_only = {.database = command->query->environment.database};
    const Type *type = type_without_lengths(ctx->arena, field->type);
    Expr *expr;
    if (spec_has_subquery(value.expr))
        return raise_bad_default(ctx, E_INVALID_DEFAULT_VALUE__SUBQUERY_EXPRESSION, value, field,
                                 "cannot have a subquery");
    if (analyze_expression(ctx, &built_in_only, value.expr, (ColumnList){0}, &expr) != OK)
        return raise_bad_default(ctx, E_INVALID_DEFAULT_VALUE__UNRESOLVED_EXPRESSION, value, field,
                                 "must be made of literals and built-in functions");
    if (!expr_is_foldable(expr))
        return raise_bad_default(ctx,
                                 type_same(expr->type, type) ? E_INVALID_DEFAULT_VALUE__NOT_CONSTANT
                                                             : E_INVALID_DEFAULT_VALUE__DATA_TYPE,
                                 value, field, "must be a constant");
    // A narrower type will do if this one value fits it.
    bool widens = coerce_is_lossless(expr->type, type);
    bool converts = widens || (!type_is_nested(type) && type->kind != TYPE_BOOLEAN &&
                               cast_is_allowed(expr->type, type, MODE_ANSI));
    TRY(evaluate_constant(ctx, expr, out));
    if (!converts || cast_vector(ctx, ctx->arena, *out, type, MODE_ANSI, out) != OK)
        return raise_bad_default(
            ctx, E_INVALID_DEFAULT_VALUE__DATA_TYPE, value, field,
            arena_printf(ctx->arena, "is not a value of type %s", type_sql(ctx->arena, type)));
    TRY(assign_to_column(ctx, expr_literal(ctx, vector_flatten(ctx->arena, *out)), field,
                         ASSIGN_BY_POSITION, &expr));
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

Status check_reads_no_local(Command *command) {
    const char *name = command->query->reads.local_variable;
    return name
               ? raise_error(command->ctx, E_INVALID_TEMP_OBJ_REFERENCE,
                             "A view or a function would outlast the script's variable `%s`.", name)
               : OK;
}

Status check_reads_last(Command *command, FullName name) {
    NameList temporaries = command->query->reads.temporaries;
    if (temporaries.count > 0)
        return raise_error(command->ctx, E_INVALID_TEMP_OBJ_REFERENCE,
                           "%s would outlast the temporary %s, which it uses.",
                           full_name_text(command->ctx, name), temporaries.items[0]);
    return OK;
}

static Status check_type(Ctx *ctx, const char *column, const Type *type, bool is_stored) {
    if (collation_is_indeterminate(type->collation))
        return raise_error(ctx, E_INDETERMINATE_COLLATION_IN_SCHEMA,
                           "The strings of `%s` have no one collation. Give them one with COLLATE.",
                           column);
    if (is_stored && type->kind == TYPE_INTERVAL)
        return raise_error(ctx, E_UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE,
                           "The column `%s` has an INTERVAL without units, which no file can hold.",
                           column);
    if (is_stored && type->kind == TYPE_MAP && type_has_collation(type_child(type, 0)))
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNSUPPORTED_FEATURE__COLLATIONS_IN_MAP_KEYS,
                        "The keys of the map in `%s` cannot have a collation.", column);
    FOR_EACH (field, type->fields)
        TRY(check_type(ctx, column, field->type, is_stored));
    return OK;
}

static Status check_role(Ctx *ctx, const Table *table, const Field *field) {
    const Type *type = field->type;
    bool is_plain = type->layout < LAYOUT_LIST && !type->collation;
    if (!is_plain && names_find(ctx, table->partition_columns, field->name) >= 0)
        return raise_error(ctx, E_INVALID_PARTITION_COLUMN_DATA_TYPE,
                           "`%s` cannot be a partition column, because it is %s.", field->name,
                           type_sql(ctx->arena, type));
    if (type_has_collation(type) && names_find(ctx, table->bucket_columns, field->name) >= 0)
        return raise_error(ctx, E_INVALID_BUCKET_COLUMN_DATA_TYPE,
                           "`%s` cannot be a bucket column, because it has a collation.",
                           field->name);
    return OK;
}

static bool format_has_defaults(const char *format) {
    static const char *const formats[] = {"csv", "json", "orc", "parquet"};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (name_equal_ignoring_case(format, formats[i]))
            return true;
    return false;
}

Status table_check_columns(Ctx *ctx, const Table *table) {
    TRY(check_distinct_columns(ctx, field_names(ctx, table->schema->fields)));
    FOR_EACH (field, table->schema->fields) {
        TRY(check_type(ctx, field->name, field->type, table->format != NULL));
        TRY(check_role(ctx, table, field));
        if (table->format && !format_has_defaults(table->format) &&
            metadata_get(ctx, field->metadata, METADATA_DEFAULT))
            return raise_error(ctx, E_DEFAULT_UNSUPPORTED,
                               "A column of a table in the %s format cannot have a DEFAULT.",
                               table->format);
    }
    return OK;
}

Status table_set_properties(Ctx *ctx, Table *table, SettingList properties) {
    static const char *const reserved[] = {"provider", "location",  "owner",
                                           "external", "collation", "is_managed_location"};
    FOR_EACH (property, properties) {
        for (size_t i = 0; i < COUNT_OF(reserved); i++)
            if (strcmp(property->key, reserved[i]) == 0)
                return raise_as(ctx, EXCEPTION_PARSE, E_UNSUPPORTED_FEATURE__SET_TABLE_PROPERTY,
                                "The table property `%s` is reserved.", property->key);
        if (strcmp(property->key, "comment") == 0)
            table->comment = property->value;
        else
            pairs_set(ctx->arena, &table->properties, property->key, property->value);
    }
    return OK;
}

Status find_cluster_columns(Command *command, Table *table) {
    Ctx *ctx = command->ctx;
    NameList paths = {0};
    FOR_EACH (column, command->asked->table.cluster_by) {
        NameList path;
        TRY(command_resolve_name(command, (*column)->reference.name, &path));
        if (!field_at_path(ctx, table->schema, path))
            return raise_no_column(ctx, table, path);
        list_push(ctx->arena, &paths, json_of_names(ctx, path));
    }
    pairs_set(ctx->arena, &table->properties, PROPERTY_CLUSTERING,
              arena_printf(ctx->arena, "[%s]", names_join(ctx->arena, paths, ",")));
    return OK;
}

PathList table_cluster_paths(Ctx *ctx, const Table *table) {
    const char *text = pairs_get(table->properties, PROPERTY_CLUSTERING);
    const Json *json;
    PathList paths = {0};
    if (!text || json_parse(ctx, ctx->arena, str_of(text), &json) != OK)
        return paths;
    FOR_EACH (parts, json->items) {
        NameList path = {0};
        FOR_EACH (part, (*parts)->items)
            list_push(ctx->arena, &path, str_copy(ctx->arena, (*part)->text));
        if (path.count > 0)
            list_push(ctx->arena, &paths, path);
    }
    return paths;
}

const char *statistic_key(Ctx *ctx, const Field *column, const char *statistic) {
    return arena_printf(ctx->arena, "%s.%s", column->name, statistic);
}

const char *current_owner(Ctx *ctx) {
    Expr *call;
    const Vector *user;
    if (bind_call(ctx, "current_user", (ExprList){0}, &call) != OK ||
        evaluate_constant(ctx, call, &user) != OK)
        return NULL;
    return str_copy(ctx->arena, vector_string(user, 0));
}
