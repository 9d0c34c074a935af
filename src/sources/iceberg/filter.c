#include "sources/iceberg/filter.h"

#include "sources/iceberg/values.h"

// ---- Finding the fields

typedef struct {
    Ctx *ctx;
    const IcebergSchema *schema;
    ColumnList columns;
    IcebergFilter filter;
} Binder;

// A scan's structs may have lost fields, so it goes by name.
static const IcebergField *field_read_by(const Binder *binder, const Expr *expr) {
    IcebergFieldList fields = binder->schema->root.children;
    if (expr->kind == EXPR_COLUMN) {
        ptrdiff_t index = column_find(binder->columns, expr->column);
        return index >= 0 && (size_t)index < fields.count ? &fields.items[index] : NULL;
    }
    const IcebergField *parent =
        expr_role(expr) == ROLE_GET_FIELD ? field_read_by(binder, expr_input(expr, 0)) : NULL;
    if (!parent)
        return NULL;
    size_t index = (size_t)vector_integer(expr_input(expr, 1)->literal, 0);
    return iceberg_child_named(binder->ctx, parent,
                               expr_input(expr, 0)->type->fields.items[index].name);
}

static void bind_fields(Binder *binder, Expr **slot) {
    Ctx *ctx = binder->ctx;
    IcebergFilter *filter = &binder->filter;
    const IcebergField *field = field_read_by(binder, *slot);
    if (!field) {
        FOR_EACH (input, (*slot)->inputs)
            bind_fields(binder, input);
        return;
    }
    size_t index = 0;
    while (index < filter->fields.count && filter->fields.items[index] != field)
        index++;
    if (index == filter->fields.count) {
        list_push(ctx->arena, &filter->fields, field);
        list_push(ctx->arena, &filter->columns, column_new(field->name, (*slot)->type, true));
    }
    *slot = expr_column(ctx, filter->columns.items[index]);
}

IcebergFilter iceberg_filter_new(Ctx *ctx, const IcebergSchema *schema, ColumnList columns,
                                 ExprList conjuncts) {
    Binder binder = {ctx, schema, columns};
    Expr *condition = expr_copy(ctx, expr_and(ctx, conjuncts));
    bind_fields(&binder, &condition);
    binder.filter.condition = condition;
    return binder.filter;
}

// ---- Bounds

// A UUID's bounds are bytes, whose order writers do not agree on.
static bool has_bounds(const IcebergField *field, const Type *type) {
    return type->layout <= LAYOUT_STRING && !iceberg_field_is(field, "uuid");
}

static const Vector *unless_nan(const Vector *bound) {
    return bound && type_is_floating(bound->type) && isnan(vector_double(bound, 0)) ? NULL : bound;
}

static void tighten(const Vector **bound, const Vector *other, int direction) {
    if (other && (!*bound || vector_compare(other, 0, *bound, 0) * direction > 0))
        *bound = other;
}

static bool tells_of(const IcebergPartitionField *partition, const IcebergField *field) {
    return partition->source && partition->source_id == field->id &&
           partition->transform.kind != TRANSFORM_VOID;
}

static void add_partition_bounds(Arena *arena, const IcebergPartitionField *partition,
                                 const Type *type, const Vector *low, const Vector *high,
                                 ColumnStatistics *column) {
    ColumnStatistics implied = {0};
    // In an older schema, the column may be narrower than the partition's values.
    if (!low || !high || !type_equal(type, iceberg_primitive_type(arena, partition->source->kind)))
        return;
    iceberg_transform_invert(arena, partition->transform, type, low, high, &implied);
    tighten(&column->minimum, implied.minimum, 1);
    tighten(&column->maximum, implied.maximum, -1);
}

PartStatistics iceberg_field_statistics(Arena *arena, const IcebergField *field, const Type *type,
                                        const IcebergSpec *spec, const IcebergFile *file) {
    PartStatistics part = {file->record_count, {.null_count = -1}};
    ColumnStatistics *column = &part.column;
    if (!has_bounds(field, type))
        return part;
    column->null_count = iceberg_count_of(file->null_counts, field->id);
    // Some writers count a field only where the struct around it is there.
    int64_t values = iceberg_count_of(file->value_counts, field->id);
    if (values >= 0 && values != file->record_count)
        column->null_count = -1;
    column->minimum = unless_nan(
        iceberg_value_decode(arena, type, iceberg_bound_of(file->lower_bounds, field->id)));
    // Bounds leave out NaN, which to Spark is the greatest number.
    if (!type_is_floating(type) || iceberg_count_of(file->nan_counts, field->id) == 0)
        column->maximum = unless_nan(
            iceberg_value_decode(arena, type, iceberg_bound_of(file->upper_bounds, field->id)));
    for (size_t i = 0; i < spec->fields.count; i++) {
        const Vector *value = file->partition.items[i];
        if (!tells_of(&spec->fields.items[i], field))
            continue;
        column->null_count = vector_is_valid(value, 0) ? 0 : file->record_count;
        if (vector_is_valid(value, 0))
            add_partition_bounds(arena, &spec->fields.items[i], type, value, value, column);
    }
    return part;
}

// ---- Judging

typedef struct {
    Arena *arena;
    const IcebergFilter *filter;
    const IcebergSpec *spec;
    PartStatistics *parts;      // for each of the filter's columns
    const Vector **low, **high; // for each partition field; NULL where unknown
} Judge;

static bool may_be_in_buckets(const Judge *judge, const Expr *column, const Expr *value) {
    ptrdiff_t index =
        column->kind == EXPR_COLUMN ? column_find(judge->filter->columns, column->column) : -1;
    if (index < 0 || value->kind != EXPR_LITERAL || !vector_is_valid(value->literal, 0) ||
        !type_equal(column->type, value->type))
        return true;
    const IcebergField *field = judge->filter->fields.items[index];
    for (size_t i = 0; i < judge->spec->fields.count; i++) {
        const IcebergPartitionField *partition = &judge->spec->fields.items[i];
        if (partition->transform.kind != TRANSFORM_BUCKET || !tells_of(partition, field) ||
            !has_bounds(field, column->type) || !judge->low[i] || !judge->high[i] ||
            !iceberg_transform_type(partition->transform, column->type))
            continue;
        const Vector *bucket =
            iceberg_transform_apply(judge->arena, partition->transform, value->literal);
        if (vector_compare(bucket, 0, judge->low[i], 0) < 0 ||
            vector_compare(bucket, 0, judge->high[i], 0) > 0)
            return false;
    }
    return true;
}

static bool buckets_allow(const Judge *judge, const Expr *call) {
    Role role = expr_role(call);
    if (role != ROLE_EQUAL && role != ROLE_NULL_SAFE_EQUAL && role != ROLE_IN)
        return true;
    for (size_t i = 1; i < call->inputs.count; i++)
        if (may_be_in_buckets(judge, expr_input(call, 0), expr_input(call, i)) &&
            may_be_in_buckets(judge, expr_input(call, i), expr_input(call, 0)))
            return true;
    return call->inputs.count < 2;
}

static Verdict judge_condition(const Judge *judge, const Expr *condition) {
    if (condition->kind == EXPR_LITERAL)
        return vector_is_valid(condition->literal, 0) && vector_integer(condition->literal, 0)
                   ? PASSES_ALL
                   : PASSES_NONE;
    if (condition->kind != EXPR_AND && condition->kind != EXPR_OR)
        return buckets_allow(judge, condition)
                   ? statistics_judge(condition, judge->filter->columns, judge->parts)
                   : PASSES_NONE;
    bool is_and = condition->kind == EXPR_AND;
    Verdict verdict = is_and ? PASSES_ALL : PASSES_NONE;
    FOR_EACH (input, condition->inputs) {
        Verdict next = judge_condition(judge, *input);
        verdict = is_and ? MIN(verdict, next) : MAX(verdict, next);
    }
    return verdict;
}

static Judge judge_new(Arena *scratch, const IcebergFilter *filter, const IcebergSpec *spec) {
    arena_reset(scratch);
    return (Judge){scratch,
                   filter,
                   spec,
                   NEW_ARRAY(scratch, PartStatistics, filter->fields.count),
                   NEW_ARRAY(scratch, const Vector *, spec->fields.count),
                   NEW_ARRAY(scratch, const Vector *, spec->fields.count)};
}

Verdict iceberg_judge_file(Arena *scratch, const IcebergFilter *filter, const IcebergSpec *spec,
                           const IcebergFile *file) {
    Judge judge = judge_new(scratch, filter, spec);
    for (size_t i = 0; i < spec->fields.count; i++)
        if (vector_is_valid(file->partition.items[i], 0))
            judge.low[i] = judge.high[i] = file->partition.items[i];
    for (size_t i = 0; i < filter->fields.count; i++)
        judge.parts[i] = iceberg_field_statistics(scratch, filter->fields.items[i],
                                                  filter->columns.items[i].type, spec, file);
    return judge_condition(&judge, filter->condition);
}

static PartStatistics summary_statistics(const Judge *judge, const IcebergManifest *manifest,
                                         size_t column) {
    const IcebergField *field = judge->filter->fields.items[column];
    const Type *type = judge->filter->columns.items[column].type;
    PartStatistics part = {1, {.null_count = -1}};
    for (size_t i = 0; i < manifest->summaries.count && has_bounds(field, type); i++) {
        const IcebergPartitionField *partition = &judge->spec->fields.items[i];
        if (!tells_of(partition, field))
            continue;
        part.column.null_count = manifest->summaries.items[i].contains_null ? -1 : 0;
        add_partition_bounds(judge->arena, partition, type, judge->low[i], judge->high[i],
                             &part.column);
    }
    return part;
}

bool iceberg_manifest_may_match(Arena *scratch, const IcebergFilter *filter,
                                const IcebergSpec *spec, const IcebergManifest *manifest) {
    if (manifest->summaries.count != spec->fields.count)
        return true;
    Judge judge = judge_new(scratch, filter, spec);
    for (size_t i = 0; i < spec->fields.count; i++) {
        const IcebergSummary *summary = &manifest->summaries.items[i];
        const Type *type = spec->fields.items[i].type;
        if (!type || (type_is_floating(type) && summary->contains_nan))
            continue;
        judge.low[i] = unless_nan(iceberg_value_decode(scratch, type, summary->lower));
        judge.high[i] = unless_nan(iceberg_value_decode(scratch, type, summary->upper));
    }
    for (size_t i = 0; i < filter->fields.count; i++)
        judge.parts[i] = summary_statistics(&judge, manifest, i);
    return judge_condition(&judge, filter->condition) != PASSES_NONE;
}
