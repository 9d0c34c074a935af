#include "plan/print.h"

#include "base/log.h"
#include "functions/cast.h"
#include "plan/extension.h"

#include <inttypes.h>

// Ids differ from run to run, so they are shown only to someone who is debugging.
static void print_name(Ctx *ctx, Text *out, const char *name, ColumnId id) {
    text_add(out, name ? name : "column");
    if (log_enabled(ctx->settings, LOG_DEBUG))
        text_printf(out, "#%" PRIu64, id);
}

static void print_columns(Ctx *ctx, Text *out, ColumnList columns) {
    text_push(out, '[');
    FOR_EACH (column, columns) {
        text_add(out, column == columns.items ? "" : ", ");
        print_name(ctx, out, column->name, column->id);
    }
    text_push(out, ']');
}

static void print_list(Ctx *ctx, Text *out, const char *open, ExprList exprs, const char *separator,
                       const char *close) {
    text_add(out, open);
    FOR_EACH (expr, exprs) {
        text_add(out, expr == exprs.items ? "" : separator);
        expr_print(ctx, out, *expr);
    }
    text_add(out, close);
}

void expr_print_list(Ctx *ctx, Text *out, ExprList exprs) {
    print_list(ctx, out, "", exprs, ", ", "");
}

// ---- Expressions

static void print_bound(Text *out, const WindowFrame *frame, FrameBound bound, const char *side) {
    if (bound.kind == BOUND_UNBOUNDED)
        text_printf(out, "UNBOUNDED %s", side);
    else if (bound.kind == BOUND_CURRENT_ROW)
        text_add(out, "CURRENT ROW");
    else if (frame->is_range)
        text_printf(out, "KEY %zu", bound.range_key + 1);
    else
        text_printf(out, "%" PRId64 " %s", bound.rows < 0 ? -bound.rows : bound.rows,
                    bound.rows < 0 ? "PRECEDING" : "FOLLOWING");
}

static void print_frame(Text *out, const WindowFrame *frame) {
    text_add(out, frame->is_range ? " RANGE BETWEEN " : " ROWS BETWEEN ");
    print_bound(out, frame, frame->start, "PRECEDING");
    text_add(out, " AND ");
    print_bound(out, frame, frame->end, "FOLLOWING");
}

static void print_function(Ctx *ctx, Text *out, const Expr *expr) {
    const CallInfo *call = &expr->call;
    size_t count = expr_argument_count(expr);
    text_add(out, call->name ? call->name : call->function->names);
    print_list(ctx, out, call->distinct ? "(DISTINCT " : "(", exprs_slice(expr->inputs, 0, count),
               ", ", count == 0 && expr_role(expr) == ROLE_COUNT ? "*)" : ")");
    if (call->order_count > 0)
        print_list(ctx, out, " WITHIN GROUP (ORDER BY ",
                   exprs_slice(expr->inputs, count, call->order_count), ", ", ")");
    if (call->has_filter)
        print_list(ctx, out, " FILTER (WHERE ",
                   exprs_slice(expr->inputs, expr->inputs.count - 1, 1), "", ")");
    if (call->ignore_nulls)
        text_add(out, " IGNORE NULLS");
    if (expr->kind == EXPR_WINDOW && call->function->aggregate)
        print_frame(out, &call->frame);
}

static void print_call(Ctx *ctx, Text *out, const Expr *expr) {
    const char *name = expr->call.name;
    switch (expr_role(expr)) {
    case ROLE_CAST:
        print_list(ctx, out, expr->call.mode == MODE_TRY ? "try_cast(" : "cast(", expr->inputs, "",
                   " AS ");
        text_printf(out, "%s)", type_name(ctx->arena, expr->type));
        break;
    case ROLE_NOT: print_list(ctx, out, "NOT ", expr->inputs, "", ""); break;
    case ROLE_IN:
        print_list(ctx, out, "(", exprs_slice(expr->inputs, 0, 1), "", " IN ");
        print_list(ctx, out, "(", exprs_slice(expr->inputs, 1, expr->inputs.count - 1), ", ", "))");
        break;
    default:
        if (expr->inputs.count == 2 && name && !ascii_is_letter(name[0]) && name[0] != '_')
            print_list(ctx, out, "(", expr->inputs, arena_printf(ctx->arena, " %s ", name), ")");
        else
            print_function(ctx, out, expr);
    }
}

static void print_case(Ctx *ctx, Text *out, const Expr *expr) {
    size_t last = expr->inputs.count - 1;
    text_add(out, "CASE");
    for (size_t i = 0; i < last; i += 2)
        print_list(ctx, out, " WHEN ", exprs_slice(expr->inputs, i, 2), " THEN ", "");
    print_list(ctx, out, " ELSE ", exprs_slice(expr->inputs, last, 1), "", " END");
}

void expr_print(Ctx *ctx, Text *out, const Expr *expr) {
    switch (expr->kind) {
    case EXPR_LITERAL:
        text_add(out, vector_is_valid(expr->literal, 0) ? literal_sql(ctx, expr->literal) : "NULL");
        break;
    case EXPR_COLUMN:
    case EXPR_VARIABLE: print_name(ctx, out, expr->label, expr->column); break;
    case EXPR_CALL:
    case EXPR_AGGREGATE:
    case EXPR_WINDOW: print_call(ctx, out, expr); break;
    case EXPR_AND:
    case EXPR_OR:
        print_list(ctx, out, "(", expr->inputs, expr->kind == EXPR_AND ? " AND " : " OR ", ")");
        break;
    case EXPR_COALESCE: print_list(ctx, out, "coalesce(", expr->inputs, ", ", ")"); break;
    case EXPR_CASE: print_case(ctx, out, expr); break;
    case EXPR_LAMBDA:
        print_columns(ctx, out, expr->parameters);
        print_list(ctx, out, " -> ", expr->inputs, "", "");
        break;
    case EXPR_SORT_KEY:
        print_list(ctx, out, "", expr->inputs, "", expr->order.descending ? " DESC" : "");
        if (expr->order.nulls_last != expr->order.descending)
            text_add(out, expr->order.nulls_last ? " NULLS LAST" : " NULLS FIRST");
        break;
    case EXPR_SUBQUERY:
        if (expr->subquery.kind == SUBQUERY_IN)
            print_list(ctx, out, "(", expr->inputs, ", ", ") IN ");
        text_add(out, expr->subquery.kind == SUBQUERY_EXISTS ? "EXISTS subquery" : "subquery");
        break;
    }
}

// ---- Plans

const char *join_kind_name(JoinKind kind) {
    static const char *const names[] = {"inner", "left", "right", "full",
                                        "semi",  "anti", "mark",  "single"};
    return names[kind];
}

static void print_clause(Ctx *ctx, Text *out, const char *opening, ExprList exprs,
                         const char *separator) {
    if (exprs.count > 0)
        print_list(ctx, out, opening, exprs, separator, "");
}

// Each expression, with the name of the column that it becomes where that says anything.
static void print_named(Ctx *ctx, Text *out, ExprList exprs, const Column *columns) {
    text_add(out, " [");
    for (size_t i = 0; i < exprs.count; i++) {
        text_add(out, i == 0 ? "" : ", ");
        size_t start = out->length;
        expr_print(ctx, out, exprs.items[i]);
        Text name = {ctx->arena};
        print_name(ctx, &name, columns[i].name, columns[i].id);
        bool is_generated = exprs.items[i]->kind != EXPR_COLUMN && strchr(text_finish(&name), '(');
        if (!is_generated &&
            !str_equal(str_slice(text_str(out), start, out->length), text_str(&name)))
            text_printf(out, " AS %s", text_finish(&name));
    }
    text_push(out, ']');
}

static void print_pushed(Ctx *ctx, Text *out, const char *opening, ExprList exprs) {
    if (exprs.count > 0)
        print_list(ctx, out, opening, exprs, ", ", "]");
}

void scan_print_pushed(Ctx *ctx, Text *out, const Plan *scan) {
    const ScanBuilder *builder = scan->scan.builder;
    if (!builder)
        return;
    if (builder->sample)
        text_printf(out, " PushedSample: %g%% seed %" PRId64,
                    100 * (builder->sample->upper - builder->sample->lower), builder->sample->seed);
    print_pushed(ctx, out, " PushedFilters: [", scan->exprs);
    print_pushed(ctx, out, " PostScanFilters: [", builder->post_scan_filters);
    print_pushed(ctx, out, " PushedAggregates: [", builder->aggregates);
    print_pushed(ctx, out, " PushedGroupByExpressions: [", builder->group_by);
    print_pushed(ctx, out, " PushedTopN: ORDER BY [", builder->order);
    if (scan->scan.limit >= 0)
        text_printf(out, "%s LIMIT %" PRId64,
                    builder->order.count > 0 ? "" : " PushedLimit:", scan->scan.limit);
}

static void print_scan(Ctx *ctx, Text *out, const Plan *scan) {
    text_printf(out, " %s ", scan->scan.name);
    print_columns(ctx, out, scan->output);
    scan_print_pushed(ctx, out, scan);
}

static void print_values(Ctx *ctx, Text *out, const Plan *values) {
    size_t rows = values_row_count(values);
    text_printf(out, " %zu row%s ", rows, rows == 1 ? "" : "s");
    print_columns(ctx, out, values->output);
}

static void print_join(Ctx *ctx, Text *out, const Plan *join) {
    bool is_cross = join->join.kind == JOIN_INNER && join->exprs.count == 0;
    text_printf(out, " %s%s%s", is_cross ? "cross" : join_kind_name(join->join.kind),
                join->join.lateral ? " lateral" : "", join->join.null_aware ? " null-aware" : "");
    print_clause(ctx, out, " on ", join->exprs, " AND ");
    if (join->join.build_left)
        text_add(out, ", build left");
}

static void print_aggregate(Ctx *ctx, Text *out, const Plan *plan) {
    size_t keys = plan->key_count;
    if (plan->exprs.count > keys)
        print_named(ctx, out, aggregate_calls(plan), plan->output.items + keys);
    if (keys > 0) {
        text_add(out, " by");
        print_named(ctx, out, aggregate_keys(plan), plan->output.items);
    }
}

static void print_window(Ctx *ctx, Text *out, const Plan *plan) {
    WindowInfo window = plan->window;
    ColumnList added = plan_added_columns(plan);
    print_named(ctx, out, exprs_slice(plan->exprs, plan->exprs.count - added.count, added.count),
                added.items);
    print_clause(ctx, out, " partition by ", exprs_slice(plan->exprs, 0, window.partition_count),
                 ", ");
    print_clause(ctx, out, " order by ",
                 exprs_slice(plan->exprs, window.partition_count, window.order_count), ", ");
    print_clause(ctx, out, " range keys ",
                 exprs_slice(plan->exprs, window.partition_count + window.order_count,
                             window.range_key_count),
                 ", ");
}

static void print_limit(Text *out, LimitInfo limit) {
    if (limit.count >= 0)
        text_printf(out, " %s%" PRId64, limit.from_end ? "last " : "", limit.count);
    if (limit.offset > 0)
        text_printf(out, " offset %" PRId64, limit.offset);
}

static void print_row_details(Ctx *ctx, Text *out, const Plan *plan) {
    static const char *const spreads[] = {"hash", "range", "round robin", "coalesce", "direct"};
    switch (plan->kind) {
    case PLAN_RANGE:
        text_printf(out, " %" PRId64 " to %" PRId64 " by %" PRId64, plan->range.start,
                    plan->range.end, plan->range.step);
        break;
    case PLAN_SORT:
        print_clause(ctx, out, plan->sort.within_partitions ? " partitions by " : " by ",
                     plan->exprs, ", ");
        if (plan->sort.limit >= 0)
            text_printf(out, ", top %" PRId64, plan->sort.limit);
        break;
    case PLAN_LIMIT: print_limit(out, plan->limit); break;
    case PLAN_SAMPLE:
        text_printf(out, " %g to %g%s", plan->sample.lower, plan->sample.upper,
                    plan->sample.with_replacement ? " with replacement" : "");
        break;
    case PLAN_REPARTITION:
        text_printf(out, " %s %zu", spreads[plan->repartition.spread],
                    plan->repartition.partitions);
        print_clause(ctx, out, " by ", plan->exprs, ", ");
        break;
    case PLAN_WITH:
    case PLAN_RECURSIVE:
    case PLAN_REFERENCE:
        text_push(out, ' ');
        print_name(ctx, out, plan->shared.name, plan->shared.id);
        break;
    case PLAN_TAG: text_printf(out, " %s", plan->tag->cache_id ? "cached" : plan->tag->name); break;
    case PLAN_EXTENSION:
        text_push(out, ' ');
        extension_describe(ctx, &plan->extension, out);
        print_clause(ctx, out, " of ", plan->exprs, ", ");
        break;
    case PLAN_WRITE: text_printf(out, " %s", plan->write.description); break;
    default: break;
    }
}

void plan_print_node(Ctx *ctx, Text *out, const Plan *plan) {
    static const char *const names[] = {"Scan",  "Values",    "Range",     "Project", "Filter",
                                        "Join",  "Aggregate", "Expand",    "Window",  "Sort",
                                        "Limit", "Union",     "Generate",  "Sample",  "Repartition",
                                        "With",  "Recursive", "Reference", "Write",   "Tag",
                                        "Merge", "Extension"};
    text_add(out, names[plan->kind]);
    switch (plan->kind) {
    case PLAN_SCAN: print_scan(ctx, out, plan); break;
    case PLAN_VALUES: print_values(ctx, out, plan); break;
    case PLAN_PROJECT:
    case PLAN_EXPAND:
        for (size_t i = 0, width = plan->output.count; i < plan->exprs.count && width; i += width)
            print_named(ctx, out, exprs_slice(plan->exprs, i, MIN(width, plan->exprs.count - i)),
                        plan->output.items);
        break;
    case PLAN_FILTER: print_clause(ctx, out, " ", plan->exprs, " AND "); break;
    case PLAN_JOIN: print_join(ctx, out, plan); break;
    case PLAN_AGGREGATE: print_aggregate(ctx, out, plan); break;
    case PLAN_WINDOW: print_window(ctx, out, plan); break;
    case PLAN_GENERATE:
        print_clause(ctx, out, plan->outer ? " outer " : " ", plan->exprs, "");
        text_add(out, " AS ");
        print_columns(ctx, out, plan_added_columns(plan));
        break;
    default: print_row_details(ctx, out, plan);
    }
    if (plan->kind == PLAN_UNION || plan->kind == PLAN_REFERENCE || plan->kind == PLAN_EXTENSION) {
        text_push(out, ' ');
        print_columns(ctx, out, plan->output);
    }
}

static Status print_tree(Ctx *ctx, Text *out, const Plan *plan, size_t depth);

static Status print_subqueries(Ctx *ctx, Text *out, ExprList exprs, size_t depth) {
    FOR_EACH (expr, exprs) {
        TRY(print_subqueries(ctx, out, (*expr)->inputs, depth));
        if ((*expr)->kind != EXPR_SUBQUERY)
            continue;
        text_repeat(out, ' ', 2 * depth);
        text_add(out, "Subquery\n");
        TRY(print_tree(ctx, out, (*expr)->subquery.plan, depth + 1));
    }
    return OK;
}

static Status print_tree(Ctx *ctx, Text *out, const Plan *plan, size_t depth) {
    TRY(check_limits(ctx));
    text_repeat(out, ' ', 2 * depth);
    plan_print_node(ctx, out, plan);
    if (plan->estimated_rows > 0)
        text_printf(out, " (~%.0f rows)", MAX(plan->estimated_rows, 1));
    text_push(out, '\n');
    TRY(print_subqueries(ctx, out, plan->exprs, depth + 1));
    FOR_EACH (input, plan->inputs)
        TRY(print_tree(ctx, out, *input, depth + 1));
    return OK;
}

Status plan_print(Ctx *ctx, Text *out, const Plan *plan) { return print_tree(ctx, out, plan, 0); }
