// The relations that read nothing: a client's own rows, and ranges.
#include "analyzer/relations.h"
#include "functions/cast.h"
#include "types/datetime/text.h"
#include "vector/nullability.h"

static Status convert_batches(Ctx *ctx, BatchList batches, const Type *schema, BatchList *out) {
    FOR_EACH (batch, batches) {
        Batch converted = batch_new(ctx->arena, batch->width, batch->count, batch);
        for (size_t i = 0; i < batch->width; i++) {
            const Vector *column = batch->columns[i];
            const Type *type = type_child(schema, i);
            if (!type_equal(column->type, type)) {
                if (!cast_is_allowed(column->type, type_as_nullable(ctx->arena, type), MODE_LEGACY))
                    return raise_error(ctx, E_INVALID_COLUMN_OR_FIELD_DATA_TYPE,
                                       "The column `%s` holds %s, but the schema says %s.",
                                       schema->fields.items[i].name,
                                       type_sql(ctx->arena, column->type),
                                       type_sql(ctx->arena, type));
                TRY(cast_vector(ctx, ctx->arena, column, type, MODE_ANSI, &column));
            }
            converted.columns[i] = vector_flatten(ctx->arena, column);
            TRY(vector_check_nulls(ctx, &schema->fields.items[i], converted.columns[i]));
        }
        list_push(ctx->arena, out, converted);
    }
    return OK;
}

Status analyze_local(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    const SpecLocal *local = &spec->local;
    const Type *schema;
    TRY(resolve_type(ctx, local->schema, &schema));
    schema = schema ? schema : local->type;
    if (schema->kind != TYPE_STRUCT)
        schema = type_struct(ctx->arena, LIST_OF(ctx->arena, FieldList, {"value", schema, true}));
    if (local->type && local->type->fields.count != schema->fields.count)
        return raise_error(ctx, E_ASSIGNMENT_ARITY_MISMATCH,
                           "The rows have %zu columns, but the schema has %zu.",
                           local->type->fields.count, schema->fields.count);
    TRY(time_type_check(ctx, schema));
    BatchList batches = {0};
    TRY(convert_batches(ctx, local->batches, schema, &batches));
    ColumnList output = {0};
    FOR_EACH (field, schema->fields)
        list_push(
            ctx->arena, &output,
            (Column){column_new_id(), field->name, field->type, field->nullable, field->metadata});
    *out = resolved_new(ctx, plan_values(ctx, output, batches));
    return OK;
}

Plan *build_range(Ctx *ctx, RangeInfo range) {
    if (range.partitions == 0)
        range.partitions = (size_t)setting_integer(ctx, "spark.sql.leafNodeDefaultParallelism");
    return NEW(ctx->arena, Plan, .kind = PLAN_RANGE, .range = range,
               .output = LIST_OF(ctx->arena, ColumnList, column_new("id", &type_bigint, false)));
}

Status analyze_range(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    if (spec->range.step == 0)
        return raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                        "The step of a range cannot be 0.");
    *out = resolved_new(ctx, build_range(ctx, spec->range));
    return OK;
}
