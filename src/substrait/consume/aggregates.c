// The aggregate and expand relations.
#include "substrait/consume/calls.h"

// The last version of the specification under which DataFusion writes an index of its own.
enum { DATAFUSION_WITH_GROUPING_ID = 85 };

typedef struct {
    ExprList keys;
    LIST(IndexList) sets;
} Groupings;

static size_t add_key(Ctx *ctx, Groupings *groupings, Expr *key, bool merges) {
    ptrdiff_t at = merges ? exprs_find(groupings->keys, key) : -1;
    if (at < 0)
        list_push(ctx->arena, &groupings->keys, key);
    return at < 0 ? groupings->keys.count - 1 : (size_t)at;
}

static bool set_has(IndexList set, size_t key) {
    FOR_EACH (member, set)
        if (*member == key)
            return true;
    return false;
}

// A set either refers to the relation's keys or, in the retired form, spells out its own.
static Status read_groupings(const Scope *scope, Proto *message, Groupings *out) {
    Consumer *consumer = scope->consumer;
    ProtoList sets = get_AggregateRel_groupings(message);
    ExprList listed = {0};
    IndexList places = {0};
    TRY(consume_values(scope, get_AggregateRel_grouping_expressions(message), &listed));
    FOR_EACH (key, listed)
        list_push(consumer->arena, &places,
                  add_key(consumer->ctx, out, *key,
                          sets.count > 1 && consumer->producer == PRODUCER_DATAFUSION));
    FOR_EACH (set, sets) {
        ProtoList spelled = get_Grouping_grouping_expressions(*set);
        IndexList members = get_Grouping_expression_references(*set);
        FOR_EACH (member, members) {
            if (*member >= places.count)
                return raise_invalid(consumer, "a grouping refers to key %zu of only %zu.", *member,
                                     places.count);
            *member = places.items[*member];
        }
        bool refers = members.count > 0;
        FOR_EACH (expression, spelled) {
            Expr *key;
            TRY(consume_value(scope, *expression, &key));
            if (!refers)
                list_push(consumer->arena, &members,
                          add_key(consumer->ctx, out, key, sets.count > 1 || listed.count > 0));
        }
        list_push(consumer->arena, &out->sets, members);
    }
    for (size_t i = 0; i < out->keys.count; i++) {
        TRY(require_key(consumer, out->keys.items[i]));
        if (sets.count == 1 && !set_has(out->sets.items[0], i)) // which would group by it anyway
            return raise_invalid(consumer, "no grouping refers to key %zu.", i);
    }
    return OK;
}

static Status expand_rows(Ctx *ctx, Plan *input, ExprList exprs, size_t width, Plan **out) {
    ColumnList output = {0};
    for (size_t i = 0; i < width; i++) {
        ExprList cells = {0};
        for (size_t at = i; at < exprs.count; at += width)
            list_push(ctx->arena, &cells, exprs.items[at]);
        TRY(unify(ctx, "expand", cells));
        Column column = column_new(cells.items[0]->label, cells.items[0]->type, false);
        for (size_t row = 0; row < cells.count; row++) {
            exprs.items[i + row * width] = cells.items[row];
            column.nullable |= cells.items[row]->nullable;
        }
        list_push(ctx->arena, &output, column);
    }
    *out = plan_expand(ctx, input, exprs, output);
    return OK;
}

// A row for a set: the input's fields, the keys, the set's index, and whether the row is a real
// one.
static void add_set_row(Ctx *ctx, ColumnList fields, const Groupings *groupings, size_t set,
                        bool is_real, ExprList *exprs) {
    FOR_EACH (field, fields)
        list_push(ctx->arena, exprs,
                  is_real ? expr_column(ctx, *field) : expr_null(ctx, field->type));
    for (size_t i = 0; i < groupings->keys.count; i++) {
        const Expr *key = groupings->keys.items[i];
        list_push(ctx->arena, exprs,
                  set_has(groupings->sets.items[set], i) ? expr_copy(ctx, key)
                                                         : expr_null(ctx, key->type));
    }
    list_push(ctx->arena, exprs, expr_integer(ctx, &type_int, (int64_t)set));
    list_push(ctx->arena, exprs, expr_boolean(ctx, is_real));
}

// Each row is copied for each set. A set with no keys has a result even when there are no rows, so
// it also gets one that no measure sees: `is_real` is the filter for that, or NULL.
static Status expand_sets(Consumer *consumer, Rows *input, Groupings *groupings, Expr **is_real) {
    Ctx *ctx = consumer->ctx;
    size_t field_count = input->fields.count, width = field_count + groupings->keys.count + 2;
    ExprList real = {0}, empty = {0};
    for (size_t set = 0; set < groupings->sets.count; set++) {
        TRY(check_limits(ctx));
        add_set_row(ctx, input->fields, groupings, set, true, &real);
        if (groupings->sets.items[set].count == 0)
            add_set_row(ctx, input->fields, groupings, set, false, &empty);
    }
    TRY(expand_rows(ctx, input->plan, real, width, &input->plan));
    if (empty.count > 0) {
        Plan *placeholders;
        TRY(expand_rows(ctx, plan_one_row(ctx), empty, width, &placeholders));
        TRY(build_union(consumer, LIST_OF(ctx->arena, PlanList, input->plan, placeholders),
                        &input->plan));
        *is_real = expr_column(ctx, input->plan->output.items[width - 1]);
    }
    Column *columns = input->plan->output.items;
    input->fields = (ColumnList){columns, field_count};
    groupings->keys =
        exprs_of_columns(ctx, (ColumnList){columns + field_count, width - field_count - 1});
    return OK;
}

static Status place_measure(Invocation *call, Expr *function, Expr **out) {
    if (function->kind != EXPR_AGGREGATE)
        return raise_invalid(call->consumer, "`%s` is not an aggregate.", call->name);
    Plan *aggregate = call->node;
    ptrdiff_t at = exprs_find(aggregate->exprs, function);
    *out = expr_column(call->ctx, at >= 0 ? aggregate->output.items[at]
                                          : plan_add_output(call->ctx, aggregate, function));
    return OK;
}

static Status consume_measure(const Scope *scope, Proto *measure, const Expr *is_real,
                              Plan *aggregate, Expr **out) {
    Ctx *ctx = scope->consumer->ctx;
    Proto *message = get_Measure_measure(measure);
    Invocation call = {scope,
                       message,
                       get_AggregateFunction_function_reference(message),
                       get_AggregateFunction_args(message),
                       get_AggregateFunction_arguments(message),
                       get_AggregateFunction_options(message),
                       get_AggregateFunction_output_type(message),
                       get_AggregateFunction_phase(message),
                       get_AggregateFunction_invocation(message),
                       .place = place_measure,
                       .node = aggregate};
    ExprList conjuncts = is_real ? EXPRS(ctx, expr_copy(ctx, is_real)) : (ExprList){0};
    if (proto_has(measure, Measure_filter))
        TRY(consume_condition(scope, get_Measure_filter(measure), &conjuncts));
    call.filter = conjuncts.count > 0 ? expr_and(ctx, conjuncts) : NULL;
    TRY(consume_sort_keys(scope, get_AggregateFunction_sorts(message), &call.sorts));
    return consume_call(&call, out);
}

// DataFusion's own column, before the measures, has a bit for each key that the set leaves out.
static Status build_grouping_id(Ctx *ctx, const Groupings *groupings, size_t key_count, Expr *index,
                                Expr **out) {
    ExprList ids = {0};
    FOR_EACH (set, groupings->sets) {
        uint64_t id = 0;
        for (size_t i = 0; i < key_count; i++)
            id = id << 1 | !set_has(*set, i);
        list_push(ctx->arena, &ids, expr_integer(ctx, &type_bigint, (int64_t)id));
    }
    TRY(bind_call(ctx, "array", ids, out));
    return bind_call(ctx, "get", EXPRS(ctx, *out, index), out);
}

Status consume_aggregate(const Site *site, Rows *out) {
    Consumer *consumer = site->consumer;
    Ctx *ctx = consumer->ctx;
    Rows input;
    TRY(consume_relation(consumer, site->outer, get_AggregateRel_input(site->message), &input));
    Scope scope = scope_over(site, &input);
    Groupings groupings = {0};
    TRY(read_groupings(&scope, site->message, &groupings));
    size_t key_count = groupings.keys.count;
    Expr *is_real = NULL, *index = NULL;
    if (groupings.sets.count > 1)
        TRY(expand_sets(consumer, &input, &groupings, &is_real));
    scope.fields = input.fields;

    Plan *aggregate = plan_aggregate(ctx, input.plan, (ExprList){0}, 0, (ColumnList){0});
    ExprList fields = {0};
    FOR_EACH (key, groupings.keys) {
        Column column = column_new((*key)->label, (*key)->type, (*key)->nullable);
        list_push(ctx->arena, &aggregate->exprs, *key);
        list_push(ctx->arena, &aggregate->output, column);
        list_push(ctx->arena, &fields, expr_column(ctx, column));
    }
    aggregate->key_count = aggregate->exprs.count;
    if (groupings.sets.count > 1)
        index = fields.items[--fields.count];

    if (follows_old_layout(site))
        index = NULL;
    bool has_own_layout = consumer->producer == PRODUCER_DATAFUSION && !site->has_emit &&
                          consumer->minor_version <= DATAFUSION_WITH_GROUPING_ID;
    if (index && has_own_layout) {
        TRY(build_grouping_id(ctx, &groupings, key_count, index, &index));
        list_push(ctx->arena, &fields, index);
    }
    ProtoList measures = get_AggregateRel_measures(site->message);
    FOR_EACH (measure, measures) {
        Expr *value;
        TRY(consume_measure(&scope, *measure, is_real, aggregate, &value));
        list_push(ctx->arena, &fields, value);
    }
    if (index && !has_own_layout)
        list_push(ctx->arena, &fields, index);
    *out = (Rows){aggregate};
    rows_compute(ctx, out, fields);
    return fields.count > 0 ? OK : raise_invalid(consumer, "an aggregate has no fields.");
}

// ---- Expand

// One value for each copy, or one for all.
static Status read_expand_field(const Scope *scope, Proto *field, ExprList *values) {
    Proto *consistent = get_ExpandField_consistent_field(field);
    TRY(consume_values(scope,
                       consistent
                           ? (ProtoList){&consistent, 1}
                           : get_SwitchingField_duplicates(get_ExpandField_switching_field(field)),
                       values));
    return values->count > 0 ? OK : raise_unknown(scope->consumer, field, "field");
}

Status consume_expand(const Site *site, Rows *out) {
    Ctx *ctx = site->consumer->ctx;
    Rows input;
    TRY(consume_relation(site->consumer, site->outer, get_ExpandRel_input(site->message), &input));
    Scope scope = scope_over(site, &input);
    ProtoList fields = get_ExpandRel_fields(site->message);
    size_t width = MAX(fields.count, input.fields.count), copies = 1;
    ExprList *values = NEW_ARRAY(ctx->arena, ExprList, width), exprs = {0};
    for (size_t i = 0; i < width; i++) {
        if (i < fields.count)
            TRY(read_expand_field(&scope, fields.items[i], &values[i]));
        else
            values[i] = EXPRS(ctx, expr_column(ctx, input.fields.items[i]));
        copies = MAX(copies, values[i].count);
    }
    for (size_t copy = 0; copy < copies; copy++) {
        TRY(check_limits(ctx));
        for (size_t i = 0; i < width; i++) {
            bool switches =
                i < fields.count && proto_has(fields.items[i], ExpandField_switching_field);
            list_push(ctx->arena, &exprs,
                      !switches                ? expr_copy(ctx, values[i].items[0])
                      : copy < values[i].count ? values[i].items[copy]
                                               : expr_null(ctx, values[i].items[0]->type));
        }
        list_push(ctx->arena, &exprs, expr_integer(ctx, &type_bigint, (int64_t)copy));
    }
    TRY(expand_rows(ctx, input.plan, exprs, width + 1, &input.plan));
    *out = rows_of(ctx, input.plan);
    return OK;
}
