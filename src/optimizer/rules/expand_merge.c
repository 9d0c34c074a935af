// Turns DELETE, UPDATE and MERGE into a join, a filter and projections, for every table format. It
// is the first rule, so that all the others work on them as on any query.
#include "optimizer/build.h"
#include "optimizer/rule.h"
#include "plan/merge.h"

typedef struct {
    MergeClause clause;
    Expr *condition;
    Expr **values; // NULL if it has none
} Branch;

typedef struct {
    Ctx *ctx;
    LIST(Branch) branches;
    bool has[WHEN_NOT_MATCHED_BY_SOURCE + 1];
    Plan *rows;
    Column file, row, source_mark;
    Column choice; // the number of the branch that takes a row
} Expansion;

static void list_branches(Expansion *expansion, const Plan *merge) {
    Ctx *ctx = expansion->ctx;
    Expr **next = merge->exprs.items + 1;
    FOR_EACH (clause, merge->merge->clauses) {
        bool has_values = clause->action != MERGE_DELETE;
        list_push(ctx->arena, &expansion->branches,
                  (Branch){*clause, *next, has_values ? next + 1 : NULL});
        next += 1 + (has_values ? merge->merge->schema->fields.count : 0);
        expansion->has[clause->when] = true;
    }
    if (merge->inputs.count > 1 && expansion->has[WHEN_MATCHED])
        list_push(ctx->arena, &expansion->branches,
                  (Branch){{WHEN_MATCHED, MERGE_KEEP}, expr_boolean(ctx, true)});
}

static void match_rows(Expansion *expansion, const Plan *merge) {
    Ctx *ctx = expansion->ctx;
    Plan *target = plan_input(merge);
    ExprList conjuncts = {0};
    expr_split_conjuncts(ctx->arena, merge->exprs.items[0], &conjuncts);
    expansion->file = target->output.items[target->output.count - 2];
    expansion->row = target->output.items[target->output.count - 1];
    bool keeps_source = expansion->has[WHEN_NOT_MATCHED],
         keeps_target = expansion->has[WHEN_NOT_MATCHED_BY_SOURCE];
    if (merge->inputs.count == 1) {
        expansion->rows = plan_filter(ctx, target, conjuncts);
    } else if (!expansion->has[WHEN_MATCHED] && !keeps_target) {
        expansion->rows = plan_join(ctx, JOIN_ANTI, plan_right(merge), target, conjuncts);
    } else {
        expansion->source_mark = column_new("_is_in_source", &type_boolean, false);
        Plan *source = plan_append(ctx, plan_right(merge),
                                   LIST_OF(ctx->arena, ExprList, expr_boolean(ctx, true)),
                                   LIST_OF(ctx->arena, ColumnList, expansion->source_mark));
        JoinKind kind = keeps_source ? (keeps_target ? JOIN_FULL : JOIN_RIGHT)
                                     : (keeps_target ? JOIN_LEFT : JOIN_INNER);
        expansion->rows = plan_join(ctx, kind, target, source, conjuncts);
    }
}

// As the matched rows have it; NULL if they lack that side.
static Expr *read_column(const Expansion *expansion, Column column) {
    ptrdiff_t index = column_find(expansion->rows->output, column.id);
    return index < 0 ? expr_null(expansion->ctx, column.type ? column.type : &type_boolean)
                     : expr_column(expansion->ctx, expansion->rows->output.items[index]);
}

static Status add_side_test(const Expansion *expansion, Column mark, bool is_there,
                            ExprList *tests) {
    Expr *test, *value = read_column(expansion, mark);
    if (value->kind != EXPR_COLUMN || !value->nullable)
        return OK; // the kind of join has seen to it
    TRY(build_test(expansion->ctx, is_there ? ROLE_IS_NOT_NULL : ROLE_IS_NULL, value, NULL, &test));
    list_push(expansion->ctx->arena, tests, test);
    return OK;
}

static Status choose_branches(Expansion *expansion) {
    Ctx *ctx = expansion->ctx;
    ExprList cases = {0};
    FOR_EACH (branch, expansion->branches) {
        ExprList sides = {0};
        TRY(add_side_test(expansion, expansion->row, branch->clause.when != WHEN_NOT_MATCHED,
                          &sides));
        TRY(add_side_test(expansion, expansion->source_mark,
                          branch->clause.when != WHEN_NOT_MATCHED_BY_SOURCE, &sides));
        list_push(ctx->arena, &sides, branch->condition);
        list_push(ctx->arena, &cases, expr_and(ctx, sides));
        list_push(ctx->arena, &cases,
                  expr_integer(ctx, &type_int, branch - expansion->branches.items));
    }
    list_push(ctx->arena, &cases, expr_null(ctx, &type_int));
    expansion->choice = column_new("_branch", &type_int, true);
    Expr *is_taken;
    TRY(build_test(ctx, ROLE_IS_NOT_NULL, expr_column(ctx, expansion->choice), NULL, &is_taken));
    Plan *chosen =
        plan_append(ctx, expansion->rows, LIST_OF(ctx->arena, ExprList, expr_case(ctx, cases)),
                    LIST_OF(ctx->arena, ColumnList, expansion->choice));
    expansion->rows = plan_filter(ctx, chosen, LIST_OF(ctx->arena, ExprList, is_taken));
    return OK;
}

// The value of an output column in each branch that has one. With `UPDATE SET *` and `INSERT *` it
// is one column throughout, which then need not be copied.
static Status build_value(const Expansion *expansion, size_t index, const Type *type, Expr **out) {
    Ctx *ctx = expansion->ctx;
    ExprList cases = {0};
    bool is_one_column = true;
    FOR_EACH (branch, expansion->branches) {
        Expr *is_chosen, *value = index == MERGE_ACTION
                                      ? expr_integer(ctx, type, branch->clause.action)
                                  : branch->values ? branch->values[index - MERGE_FIRST_VALUE]
                                                   : NULL;
        if (!value)
            continue;
        TRY(build_test(ctx, ROLE_EQUAL, expr_column(ctx, expansion->choice),
                       expr_integer(ctx, &type_int, branch - expansion->branches.items),
                       &is_chosen));
        list_push(ctx->arena, &cases, is_chosen);
        list_push(ctx->arena, &cases, value);
        is_one_column &= value->kind == EXPR_COLUMN && expr_equal(value, cases.items[1]);
    }
    list_push(ctx->arena, &cases, expr_null(ctx, type));
    *out = cases.count == 1                                   ? cases.items[0]
           : expansion->branches.count == 1 && !is_one_column ? cases.items[1]
           : is_one_column ? read_column(expansion, column_for(cases.items[1]))
                           : expr_case(ctx, cases);
    if (expansion->branches.count > 1 &&
        (*out)->kind == EXPR_CASE) // its branches may differ in what they allow to be NULL
        (*out)->type = type;
    return OK;
}

static Status expand_merge(Rewriter *rewriter, Plan **slot) {
    Ctx *ctx = rewriter->ctx;
    const Plan *merge = *slot;
    Expansion expansion = {ctx};
    list_branches(&expansion, merge);
    match_rows(&expansion, merge);
    TRY(choose_branches(&expansion));
    size_t width = merge->output.count;
    ExprList values = {NEW_ARRAY(ctx->arena, Expr *, width), width, width};
    values.items[MERGE_FILE] = read_column(&expansion, expansion.file);
    values.items[MERGE_ROW] = read_column(&expansion, expansion.row);
    for (size_t i = 0; i < width; i++)
        if (!values.items[i])
            TRY(build_value(&expansion, i, merge->output.items[i].type, &values.items[i]));
    *slot = plan_project(ctx, expansion.rows, values, merge->output);
    return OK;
}

const Rule rule_expand_merge = {"expand_merge", .required = true, .plans = BIT(PLAN_MERGE),
                                .on_plan = expand_merge};
