// DISTINCT and dropDuplicates.
#include "analyzer/relations.h"
#include "analyzer/streams.h"
#include "types/collation.h"

Status check_set_columns(Ctx *ctx, ColumnList columns) {
    FOR_EACH (column, columns) {
        TRY(collation_require_known(ctx, E_INDETERMINATE_COLLATION, column->name, column->type));
        bool has_map = type_contains(column->type, TYPE_MAP);
        if (has_map || type_contains(column->type, TYPE_VARIANT))
            return raise_error(ctx,
                               has_map ? E_UNSUPPORTED_FEATURE__SET_OPERATION_ON_MAP_TYPE
                                       : E_UNSUPPORTED_FEATURE__SET_OPERATION_ON_VARIANT_TYPE,
                               "Rows cannot be compared, because the column `%s` has the type %s.",
                               column->name, type_sql(ctx->arena, column->type));
    }
    return OK;
}

static Resolved *over_aggregate(Ctx *ctx, const Resolved *input, Plan *plan) {
    Resolved *result = resolved_over(ctx, input, plan);
    resolved_seal(result);
    return result;
}

static Status distinct_rows(Ctx *ctx, const Resolved *input, Resolved **out) {
    ColumnList columns = resolved_columns(ctx, input);
    TRY(check_set_columns(ctx, columns));
    Plan *plan = input->plan;
    if (plan->output.count != columns.count)
        plan = plan_keep_columns(ctx, plan, columns);
    *out = over_aggregate(ctx, input, plan_distinct(ctx, plan));
    return OK;
}

Status analyze_distinct(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Resolved *input;
    TRY(analyze(analyzer, spec_input(spec), &input));
    return distinct_rows(analyzer->ctx, input, out);
}

// With no names, every column is a key.
static Status find_keys(Ctx *ctx, const Resolved *input, NameList names, ColumnList *keys) {
    ColumnList columns = resolved_columns(ctx, input);
    if (names.count == 0)
        *keys = columns;
    FOR_EACH (name, names) {
        bool found = false;
        FOR_EACH (column, columns) {
            if (!names_match(ctx, column->name, *name))
                continue;
            found = true;
            if (!columns_have(*keys, column->id))
                list_push(ctx->arena, keys, *column);
        }
        if (!found)
            return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED, "There is no column named `%s`.",
                            *name);
    }
    return check_set_columns(ctx, *keys);
}

static Status deduplicate_stream(Ctx *ctx, const Spec *spec, const Resolved *input,
                                 Resolved **out) {
    ColumnList keys = {0};
    TRY(find_keys(ctx, input, spec->names, &keys));
    StreamMark mark = {STREAM_DEDUPLICATE,
                       .within_watermark = spec->kind == SPEC_DEDUPLICATE_RECENT};
    input = stateful_input(ctx, input);
    *out = resolved_over(ctx, input,
                         plan_with_mark(ctx, input->plan, mark, exprs_of_columns(ctx, keys)));
    return OK;
}

// Replaces each attribute that is no key by its value in the first row of the group.
static Status take_first(Ctx *ctx, Plan *aggregate, AttributeList *attributes) {
    *attributes = list_clone(ctx->arena, *attributes);
    FOR_EACH (attribute, *attributes)
        TRY(plan_expose_first(ctx, aggregate, attribute));
    return OK;
}

static Status first_rows(Ctx *ctx, const Resolved *input, NameList names, Resolved **out) {
    ColumnList keys = {0};
    TRY(find_keys(ctx, input, names, &keys));
    Plan *plan = plan_aggregate(ctx, input->plan, exprs_of_columns(ctx, keys), keys.count, keys);
    *out = over_aggregate(ctx, input, plan);
    (*out)->hidden = input->hidden;
    TRY(take_first(ctx, plan, &(*out)->attributes));
    return take_first(ctx, plan, &(*out)->hidden);
}

// Takes the first row of each key. The keys that a join merged can still be read afterwards, and
// a filter or sort can still read what a projection left out.
Status analyze_deduplicate(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    Resolved *input;
    TRY(analyze(analyzer, spec_input(spec), &input));
    if (reads_stream(analyzer, input->plan))
        return deduplicate_stream(ctx, spec, input, out);
    if (spec->kind == SPEC_DEDUPLICATE_RECENT)
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                        "dropDuplicatesWithinWatermark needs a stream.");
    if (spec->names.count == 0 && input->hidden.count == 0)
        TRY(distinct_rows(ctx, input, out));
    else
        TRY(first_rows(ctx, input, spec->names, out));
    if (input->below && (*out)->plan->kind == PLAN_AGGREGATE) // with no columns, it is a limit
        (*out)->below =
            NEW(ctx->arena, Resolved, .below = input->below, .deduplication = (*out)->plan);
    return OK;
}
