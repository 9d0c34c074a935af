#include "exec/planner.h"

#include "base/hash.h"
#include "eval/python.h"
#include "exec/join/join.h"
#include "exec/operators/shared.h"
#include "exec/sort/sort.h"
#include "plan/extension.h"

typedef struct {
    Ctx *ctx;
    Map definitions; // by the id that references name them with
} Planner;

static Status plan_operator(Planner *planner, const Plan *plan, ColumnList needed, Operator **out);

static Map id_set(Ctx *ctx, ColumnList columns) {
    Map set = {ctx->arena};
    FOR_EACH (column, columns)
        *map_slot_id(&set, column->id) = column;
    return set;
}

// Those of `columns` that are among `wanted`.
static ColumnList columns_among(Ctx *ctx, ColumnList columns, ColumnList wanted) {
    Map set = id_set(ctx, wanted);
    ColumnList kept = {0};
    FOR_EACH (column, columns)
        if (map_get_id(&set, column->id))
            list_push(ctx->arena, &kept, *column);
    return kept;
}

static void add_columns_read(Ctx *ctx, const Expr *expr, ColumnList *columns) {
    if (expr->kind == EXPR_COLUMN)
        list_push(ctx->arena, columns, (Column){.id = expr->column});
    FOR_EACH (input, expr->inputs)
        add_columns_read(ctx, *input, columns);
}

// An operator that gives just these columns, in this order.
static Status plan_exactly(Planner *planner, const Plan *plan, ColumnList columns, Operator **out) {
    Ctx *ctx = planner->ctx;
    TRY(plan_operator(planner, plan, columns, out));
    if (columns_identical((*out)->output, columns))
        return OK;
    *out = operator_over(ctx, &operator_project, *out);
    (*out)->output = columns;
    (*out)->exprs = exprs_of_columns(ctx, columns);
    return OK;
}

static const OperatorKind *kind_for(const Plan *plan) {
    switch (plan->kind) {
    case PLAN_SCAN: return &operator_scan;
    case PLAN_VALUES: return &operator_values;
    case PLAN_RANGE: return &operator_range;
    case PLAN_PROJECT: return &operator_project;
    case PLAN_FILTER: return &operator_filter;
    case PLAN_JOIN: return &operator_join;
    case PLAN_AGGREGATE: return &operator_aggregate;
    case PLAN_EXPAND: return &operator_expand;
    case PLAN_WINDOW: return &operator_window;
    case PLAN_SORT: return sort_suits_top(plan) ? &operator_top : &operator_sort;
    case PLAN_LIMIT: return &operator_limit;
    case PLAN_UNION: return &operator_union;
    case PLAN_GENERATE:
        return expr_runs_python(plan->exprs.items[0]) ? &operator_python : &operator_generate;
    case PLAN_SAMPLE: return &operator_sample;
    case PLAN_REPARTITION: return &operator_repartition;
    case PLAN_WITH: return &operator_with;
    case PLAN_RECURSIVE: return &operator_recursive;
    case PLAN_REFERENCE: return &operator_reference;
    case PLAN_WRITE: return &operator_write;
    case PLAN_EXTENSION: return &operator_extension;
    case PLAN_MERGE:
    case PLAN_TAG: break;
    }
    return NULL;
}

static bool reads_by_position(const Plan *plan, size_t input) {
    return plan->kind == PLAN_UNION || plan->kind == PLAN_RECURSIVE || plan->kind == PLAN_WRITE ||
           (plan->kind == PLAN_WITH && input == 0);
}

// Whether it keeps whole rows of its input, so that a spare column would cost memory.
static bool keeps_rows(const Plan *plan) {
    return plan->kind == PLAN_SORT || plan->kind == PLAN_WINDOW || plan->kind == PLAN_REPARTITION;
}

// A plug-in's operator is handed the values of its expressions, and evaluates nothing itself.
static void project_extension_inputs(Ctx *ctx, Operator *self) {
    for (size_t i = 0; i < self->inputs.count; i++) {
        Operator *project = operator_over(ctx, &operator_project, self->inputs.items[i]);
        project->exprs = extension_input_exprs(self->plan, i);
        project->output = (ColumnList){0};
        FOR_EACH (expr, project->exprs)
            list_push(ctx->arena, &project->output,
                      column_new((*expr)->label, (*expr)->type, (*expr)->nullable));
        self->inputs.items[i] = project;
    }
    self->exprs = (ExprList){0};
    self->details = (void *)&self->plan->extension;
}

static Status plan_inputs(Planner *planner, Operator *self, ColumnList needed) {
    Ctx *ctx = planner->ctx;
    const Plan *plan = self->plan;
    bool passes_columns =
        plan->kind != PLAN_PROJECT && plan->kind != PLAN_AGGREGATE && plan->kind != PLAN_EXPAND;
    ColumnList read = passes_columns ? list_clone(ctx->arena, needed) : (ColumnList){0};
    FOR_EACH (expr, self->exprs)
        add_columns_read(ctx, *expr, &read);
    for (size_t i = 0; i < plan->inputs.count; i++) {
        const Plan *input = plan->inputs.items[i];
        Operator *planned;
        if (reads_by_position(plan, i))
            TRY(plan_exactly(planner, input, input->output, &planned));
        else if (keeps_rows(plan))
            TRY(plan_exactly(planner, input, columns_among(ctx, input->output, read), &planned));
        else
            TRY(plan_operator(planner, input, columns_among(ctx, input->output, read), &planned));
        list_push(ctx->arena, &self->inputs, planned);
    }
    return OK;
}

// The input's columns, then those that the plan adds to its own input's.
static ColumnList extended_output(Ctx *ctx, const Operator *self, ColumnList passed) {
    ColumnList output = list_clone(ctx->arena, passed);
    list_extend(ctx->arena, &output, plan_added_columns(self->plan));
    return output;
}

static ColumnList output_of(Ctx *ctx, const Operator *self, ColumnList needed) {
    switch (self->plan->kind) {
    case PLAN_SCAN:
    case PLAN_JOIN: return columns_among(ctx, self->plan->output, needed);
    case PLAN_FILTER:
    case PLAN_SORT: return columns_among(ctx, operator_input(self)->output, needed);
    case PLAN_LIMIT:
    case PLAN_SAMPLE:
    case PLAN_REPARTITION: return operator_input(self)->output;
    case PLAN_WITH: return self->inputs.items[1]->output;
    case PLAN_WINDOW: return extended_output(ctx, self, operator_input(self)->output);
    case PLAN_GENERATE:
        return extended_output(ctx, self, columns_among(ctx, operator_input(self)->output, needed));
    default: return self->plan->output;
    }
}

static bool needs_order(const Plan *plan) {
    unsigned flags = READS_POSITION | (plan->kind == PLAN_AGGREGATE ? ORDER_SENSITIVE : 0);
    return plan->kind == PLAN_SAMPLE || exprs_have_flag(plan->exprs, flags);
}

static Status link_definition(Planner *planner, Operator *self) {
    const Plan *plan = self->plan;
    if (plan->kind == PLAN_WITH || plan->kind == PLAN_RECURSIVE)
        *map_slot_id(&planner->definitions, plan->shared.id) = self->details =
            NEW_ARRAY(planner->ctx->arena, SharedRows, 1);
    else if (plan->kind == PLAN_REFERENCE &&
             !(self->details = map_get_id(&planner->definitions, plan->shared.id)))
        return raise_error(planner->ctx, E_INTERNAL_ERROR, "%s has no definition.",
                           plan->shared.name);
    return OK;
}

static Status plan_operator(Planner *planner, const Plan *plan, ColumnList needed, Operator **out) {
    Ctx *ctx = planner->ctx;
    TRY(check_limits(ctx));
    Operator *self = *out =
        NEW(ctx->arena, Operator, .kind = kind_for(plan), .plan = plan, .exprs = plan->exprs,
            .estimated_rows = plan->estimated_rows, .needs_order = needs_order(plan));
    TRY(link_definition(planner, self));
    TRY(plan_inputs(planner, self, needed));
    self->output = output_of(ctx, self, needed);
    if (plan->kind == PLAN_JOIN)
        self->details = join_plan(ctx, self);
    else if (plan->kind == PLAN_EXTENSION)
        project_extension_inputs(ctx, self);
    else if (self->kind == &operator_top)
        self->details = NEW_ARRAY(ctx->arena, FilterSlot, 1);
    operator_derive_properties(self);
    return OK;
}

Status operators_from_plan(Ctx *ctx, const Plan *plan, Operator **out) {
    Planner planner = {ctx, {ctx->arena}};
    return plan_exactly(&planner, plan, plan->output, out);
}
