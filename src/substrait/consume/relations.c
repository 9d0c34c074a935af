// What all relations share, and the simple ones.
#include "substrait/consume/consumer.h"

enum { LAST_OLD_DUCKDB = 53, LAST_OLD_DATAFUSION = 56 }; // versions of the specification

bool follows_old_layout(const Site *site) {
    const Consumer *consumer = site->consumer;
    return !site->has_emit && consumer->producer != PRODUCER_OTHER &&
           consumer->minor_version <=
               (consumer->producer == PRODUCER_DUCKDB ? LAST_OLD_DUCKDB : LAST_OLD_DATAFUSION);
}

Rows rows_of(Ctx *ctx, Plan *plan) { return (Rows){plan, list_clone(ctx->arena, plan->output)}; }

Scope scope_over(const Site *site, const Rows *input) {
    return (Scope){site->consumer, input->fields, site->anchor, {input}, site->outer};
}

void rows_compute(Ctx *ctx, Rows *rows, ExprList values) {
    ExprList exprs = {0};
    ColumnList added = {0};
    rows->fields = (ColumnList){0};
    FOR_EACH (value, values) {
        const Expr *expr = *value;
        ptrdiff_t at =
            expr->kind == EXPR_COLUMN ? column_find(rows->plan->output, expr->column) : -1;
        Column column = at >= 0 ? rows->plan->output.items[at]
                                : column_new(expr->label, expr->type, expr->nullable);
        list_push(ctx->arena, &rows->fields, column);
        if (at < 0) {
            list_push(ctx->arena, &exprs, *value);
            list_push(ctx->arena, &added, column);
        }
    }
    if (added.count == 0)
        return;
    FOR_EACH (column, rows->plan->output) {
        if (columns_have(rows->fields, column->id)) {
            list_push(ctx->arena, &exprs, expr_column(ctx, *column));
            list_push(ctx->arena, &added, *column);
        }
    }
    rows->plan = plan_project(ctx, rows->plan, exprs, added);
}

Plan *fields_plan(Ctx *ctx, Rows rows) {
    return columns_identical(rows.fields, rows.plan->output)
               ? rows.plan
               : plan_project(ctx, rows.plan, exprs_of_columns(ctx, rows.fields),
                              columns_renewed(ctx, rows.fields));
}

Status fields_plan_as(Consumer *consumer, Rows rows, const Type *schema, Plan **out) {
    Ctx *ctx = consumer->ctx;
    if (rows.fields.count != schema->fields.count)
        return raise_invalid(consumer, "a relation has %zu fields, and its schema %zu.",
                             rows.fields.count, schema->fields.count);
    ExprList values = exprs_of_columns(ctx, rows.fields);
    ColumnList output = {0};
    for (size_t i = 0; i < values.count; i++) {
        const Field *field = &schema->fields.items[i];
        Expr **value = &values.items[i];
        TRY(convert(ctx, field->type, value));
        if (type_is_nested(field->type)) // for the names
            *value = bind_implicit_cast(ctx, *value, field->type);
        list_push(ctx->arena, &output, column_new(field->name, (*value)->type, (*value)->nullable));
    }
    *out = plan_project(ctx, rows.plan, values, output);
    return OK;
}

// ---- Relations of one input

static Status consume_input(const Site *site, Proto *input, Rows *out) {
    return consume_relation(site->consumer, site->outer, input, out);
}

static Status consume_filter(const Site *site, Rows *out) {
    TRY(consume_input(site, get_FilterRel_input(site->message), out));
    Scope scope = scope_over(site, out);
    ExprList conjuncts = {0};
    TRY(consume_condition(&scope, get_FilterRel_condition(site->message), &conjuncts));
    out->plan = plan_filter(site->consumer->ctx, out->plan, conjuncts);
    return OK;
}

static Status consume_project(const Site *site, Rows *out) {
    Ctx *ctx = site->consumer->ctx;
    TRY(consume_input(site, get_ProjectRel_input(site->message), out));
    Scope scope = scope_over(site, out);
    scope.windows = &out->plan;
    ExprList values = follows_old_layout(site) ? (ExprList){0} : exprs_of_columns(ctx, out->fields);
    TRY(consume_values(&scope, get_ProjectRel_expressions(site->message), &values));
    rows_compute(ctx, out, values);
    return OK;
}

static Status consume_window(const Site *site, Rows *out) {
    Ctx *ctx = site->consumer->ctx;
    TRY(consume_input(site, get_WindowRel_input(site->message), out));
    Scope scope = scope_over(site, out);
    scope.windows = &out->plan;
    ExprList values = exprs_of_columns(ctx, out->fields);
    ProtoList functions = get_WindowRel_window_functions(site->message);
    FOR_EACH (function, functions) {
        Expr *value;
        TRY(consume_window_call(&scope, *function, site->message, &value));
        list_push(ctx->arena, &values, value);
    }
    rows_compute(ctx, out, values);
    return OK;
}

static Status consume_sort(const Site *site, Rows *out) {
    TRY(consume_input(site, get_SortRel_input(site->message), out));
    Scope scope = scope_over(site, out);
    ExprList keys = {0};
    TRY(consume_sort_keys(&scope, get_SortRel_sorts(site->message), &keys));
    if (keys.count > 0)
        out->plan = plan_sort(site->consumer->ctx, out->plan, keys);
    return OK;
}

// Leaves `out` alone if it is absent or NULL.
static Status read_count(Consumer *consumer, Proto *expression, int64_t *out) {
    const Vector *count;
    if (!expression)
        return OK;
    TRY(consume_constant(consumer, expression, &count));
    if (!vector_is_valid(count, 0))
        return OK;
    if (!type_is_integral(count->type) || vector_integer(count, 0) < 0)
        return raise_invalid(consumer, "the offset or the count of a fetch is not a count.");
    *out = (int64_t)vector_integer(count, 0);
    return OK;
}

static Plan *limited(Ctx *ctx, Plan *input, int64_t offset, int64_t count) {
    enum { BITS_OF_ANY_COUNT = 61 }; // so that sums of these cannot overflow
    int64_t most = BIT(BITS_OF_ANY_COUNT);
    return plan_limit(ctx, input, MIN(offset, most), count > most ? -1 : count);
}

// A missing count is all rows, but it was 0 before the field became optional.
static Status consume_fetch(const Site *site, Rows *out) {
    Proto *message = site->message;
    TRY(consume_input(site, get_FetchRel_input(message), out));
    int64_t offset = get_FetchRel_offset(message);
    bool omits_zero = follows_old_layout(site) && !proto_has(message, FetchRel_count_expr);
    int64_t count =
        proto_has(message, FetchRel_count) || omits_zero ? get_FetchRel_count(message) : -1;
    TRY(read_count(site->consumer, get_FetchRel_offset_expr(message), &offset));
    TRY(read_count(site->consumer, get_FetchRel_count_expr(message), &count));
    if (offset < 0 || count < -1)
        return raise_invalid(site->consumer, "the offset or the count of a fetch is negative.");
    out->plan = limited(site->consumer->ctx, out->plan, offset, count);
    return OK;
}

// Keeps the rows whose rank is at most `end`.
static Status keep_ranks(Ctx *ctx, ExprList keys, int64_t end, Plan **plan) {
    Expr *rank, *test;
    TRY(bind_call(ctx, "rank", (ExprList){0}, &rank));
    Column column = column_new("rank", rank->type, false);
    Plan *window = plan_unary(ctx, PLAN_WINDOW, *plan);
    window->window.order_count = keys.count;
    window->exprs = exprs_copy(ctx, keys);
    list_push(ctx->arena, &window->exprs, rank);
    list_push(ctx->arena, &window->output, column);
    TRY(build_comparison(ctx, "<=", expr_column(ctx, column), expr_integer(ctx, &type_bigint, end),
                         &test));
    *plan = plan_filter(ctx, window, EXPRS(ctx, test));
    return OK;
}

static Status consume_top_n(const Site *site, Rows *out) {
    Consumer *consumer = site->consumer;
    Ctx *ctx = consumer->ctx;
    TRY(consume_input(site, get_TopNRel_input(site->message), out));
    Scope scope = scope_over(site, out);
    ExprList keys = {0};
    int64_t offset = 0, count = -1, end;
    int32_t mode = get_TopNRel_mode(site->message);
    TRY(consume_sort_keys(&scope, get_TopNRel_sorts(site->message), &keys));
    TRY(read_count(consumer, get_TopNRel_offset(site->message), &offset));
    TRY(read_count(consumer, get_TopNRel_count(site->message), &count));
    if (keys.count == 0)
        return raise_unknown(consumer, NULL, "sort key");
    if (mode < 0 || mode > FetchMode_WITH_TIES)
        return raise_unknown_value(consumer, "FetchMode", mode);
    if (mode == FetchMode_WITH_TIES && count > 0 && !__builtin_add_overflow(offset, count, &end)) {
        TRY(keep_ranks(ctx, keys, end, &out->plan));
        count = -1;
    }
    out->plan = limited(ctx, plan_sort(ctx, out->plan, keys), offset, count);
    return OK;
}

static Status consume_exchange(const Site *site, Rows *out) {
    return consume_input(site, get_ExchangeRel_input(site->message), out);
}

// ---- Any relation

static Status apply_common(Consumer *consumer, Proto *common, Rows *rows) {
    get_RelCommon_advanced_extension(common);
    rows->anchor = get_RelCommon_rel_anchor(common);
    if (proto_has(common, RelCommon_emit)) {
        IndexList mapping = get_Emit_output_mapping(get_RelCommon_emit(common));
        ColumnList fields = {0};
        FOR_EACH (position, mapping) {
            if (*position >= rows->fields.count)
                return raise_invalid(consumer, "it emits field %d of only %zu.", (int32_t)*position,
                                     rows->fields.count);
            list_push(consumer->arena, &fields, rows->fields.items[*position]);
        }
        rows->fields = fields;
    }
    NameList labels = get_Hint_output_names(get_RelCommon_hint(common));
    for (size_t i = 0; labels.count == rows->fields.count && i < labels.count; i++)
        rows->fields.items[i].name = labels.items[i];
    return OK;
}

static const struct {
    uint32_t field;
    const char *message;
    uint32_t common, extension;
    RelationConsumer *consume;
} kinds[] = {
#define KIND(field, Message)                                                                       \
    { Rel_##field, #Message, Message##_common, Message##_advanced_extension, consume_##field }
    KIND(read, ReadRel),
    KIND(project, ProjectRel),
    KIND(filter, FilterRel),
    KIND(fetch, FetchRel),
    KIND(sort, SortRel),
    KIND(top_n, TopNRel),
    KIND(aggregate, AggregateRel),
    KIND(window, WindowRel),
    KIND(expand, ExpandRel),
    KIND(exchange, ExchangeRel),
    KIND(set, SetRel),
    KIND(cross, CrossRel),
    KIND(join, JoinRel),
    KIND(lateral_join, JoinRel),
    KIND(hash_join, HashJoinRel),
    KIND(merge_join, MergeJoinRel),
    KIND(nested_loop_join, NestedLoopJoinRel),
};

Status consume_relation(Consumer *consumer, const Scope *outer, Proto *message, Rows *out) {
    TRY(check_limits(consumer->ctx));
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        Proto *relation = proto_get_child(message, kinds[i].field, kinds[i].message);
        if (!relation)
            continue;
        Proto *common = proto_get_child(relation, kinds[i].common, "RelCommon");
        proto_get_child(relation, kinds[i].extension, "AdvancedExtension");
        Site site = {consumer, outer, relation, get_RelCommon_rel_anchor(common),
                     proto_has(common, RelCommon_emit)};
        TRY(kinds[i].consume(&site, out));
        return apply_common(consumer, common, out);
    }
    if (proto_has(message, Rel_reference))
        return consume_subtree(
            consumer, outer, (uint32_t)get_ReferenceRel_subtree_ordinal(get_Rel_reference(message)),
            out);
    if (proto_has(message, Rel_write) || proto_has(message, Rel_update) ||
        proto_has(message, Rel_ddl))
        return raise_not_built(consumer->ctx,
                               "A write, update or DDL relation under another relation");
    if (!proto_has(message, Rel_detached_rel_ordinal))
        return raise_unknown(consumer, message, "relation");
    TRY(take_detached(consumer, consumer->subtree->detached_rels,
                      get_Rel_detached_rel_ordinal(message), &message));
    return consume_relation(consumer, outer, message, out);
}
