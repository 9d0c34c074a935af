#include "analyzer/lake_rows.h"

#include "analyzer/relations.h"
#include "plan/rewrite.h"
#include "sql/parser.h"

static bool stores_without_cast(const Type *from, const Type *to) {
    return type_same(from, to) || from->kind == TYPE_VOID ||
           (type_is_integral(from) && from->kind < to->kind && to->kind <= TYPE_INT);
}

static Status merge_field(Ctx *ctx, Field *field, const Type *data, bool casts) {
    const Type *own = field->type;
    if (own->kind == data->kind && type_is_nested(own))
        return schema_merged(ctx, own, data, casts, &field->type);
    if (own->kind == TYPE_VOID && data->kind != TYPE_VOID)
        field->type = type_as_nullable(ctx->arena, data);
    else if (!casts && !stores_without_cast(data, own))
        return raise_error(
            ctx, E_DELTA_FAILED_TO_MERGE_FIELDS,
            "Failed to merge fields '%s' and '%s': the table has %s, and the data %s.", field->name,
            field->name, type_sql(ctx->arena, own), type_sql(ctx->arena, data));
    return OK;
}

Status schema_merged(Ctx *ctx, const Type *table, const Type *data, bool casts, const Type **out) {
    Type *merged = arena_copy(ctx->arena, table, sizeof *table);
    merged->fields = list_clone(ctx->arena, table->fields);
    *out = table;
    FOR_EACH (given, data->fields) {
        ptrdiff_t index = table->kind == TYPE_STRUCT ? field_position(ctx, table, given->name)
                                                     : given - data->fields.items;
        if (index < 0)
            list_push(ctx->arena, &merged->fields,
                      (Field){given->name, type_as_nullable(ctx->arena, given->type), true,
                              metadata_set(ctx, given->metadata, METADATA_GENERATED_NAME, NULL)});
        else
            TRY(merge_field(ctx, &merged->fields.items[index], given->type, casts));
        if (index < 0 || merged->fields.items[index].type != type_child(table, (size_t)index))
            *out = merged;
    }
    return OK;
}

// Whether the fields of structs can be arranged without losing any.
static bool is_within(const Ctx *ctx, const Type *part, const Type *whole) {
    if (!type_is_nested(part) && !type_is_nested(whole))
        return true;
    if (part->kind != whole->kind || part->kind == TYPE_MAP)
        return type_same(part, whole);
    FOR_EACH (field, part->fields) {
        ptrdiff_t index = whole->kind == TYPE_STRUCT ? field_position(ctx, whole, field->name) : 0;
        if (index < 0 || (field->type->kind != TYPE_VOID &&
                          !is_within(ctx, field->type, type_child(whole, (size_t)index))))
            return false;
    }
    return true;
}

Status assign_by_name(Ctx *ctx, const LakeTable *table, Expr *value, const Field *field,
                      Expr **out) {
    Field declared = *field;
    TRY(field_as_declared(ctx, &declared));
    return assign_to_column(ctx, value, &declared, lake_assignment_rules(table, true), out);
}

Status assign_filling(Ctx *ctx, const LakeTable *table, Expr *value, const Field *field,
                      Expr **out) {
    if (type_is_nested(value->type) && is_within(ctx, value->type, field->type))
        TRY(arrange_fields(ctx, value, field->type, &value));
    return assign_by_name(ctx, table, value, field, out);
}

Status analyze_kept_sql(Ctx *ctx, const char *sql, ColumnList columns, Expr **out) {
    SpecExpr *spec;
    TRY(sql_parse_expression(ctx, sql, &spec));
    return analyze_expression(ctx, &(Environment){0}, spec, columns, out);
}

Status default_value(Ctx *ctx, const Field *field, Expr **out) {
    const char *sql = metadata_get(ctx, field->metadata, METADATA_DEFAULT);
    *out = expr_null(ctx, type_as_nullable(ctx->arena, field->type));
    if (!sql)
        return OK;
    TRY(analyze_kept_sql(ctx, sql, (ColumnList){0}, out));
    TRY(build_cast(ctx, *out, type_as_nullable(ctx->arena, field->type), MODE_ANSI, out));
    return assign_by_name(ctx, NULL, *out, field, out);
}

ColumnList columns_of_schema(Ctx *ctx, const Type *schema) {
    ColumnList columns = {0};
    FOR_EACH (field, schema->fields)
        list_push(ctx->arena, &columns,
                  (Column){column_new_id(), field->name, type_as_nullable(ctx->arena, field->type),
                           true, field->metadata});
    return columns;
}

Status complete_row(Ctx *ctx, const LakeTable *table, const Type *schema, Expr **values) {
    FieldList fields = schema->fields;
    ColumnList all = columns_of_schema(ctx, schema), plain = {0};
    ExprList given = {0};
    for (size_t i = 0; i < fields.count; i++) {
        if (lake_generation(table, i))
            continue;
        if (!values[i])
            TRY(default_value(ctx, &fields.items[i], &values[i]));
        list_push(ctx->arena, &plain, all.items[i]);
        list_push(ctx->arena, &given, values[i]);
    }
    Substitution substitution = substitution_new(ctx, plain, given);
    for (size_t i = 0; i < fields.count; i++) {
        if (values[i])
            continue;
        TRY(analyze_kept_sql(ctx, lake_generation(table, i), plain, &values[i]));
        TRY(substitute_in_expr(ctx, &substitution, &values[i]));
        TRY(assign_filling(ctx, table, values[i], &fields.items[i], &values[i]));
    }
    return OK;
}
