#include "analyzer/expressions/file_columns.h"

#include "analyzer/select/select.h"
#include "eval/bind.h"
#include "functions/misc/input_file.h"
#include "sources/files/details.h"
#include "sources/files/input_files.h"

// Above an aggregate, they can only be parts of its keys and arguments.
static const Resolved *rows_in_view(const Scope *scope) {
    return scope->aggregation && scope->aggregation->plan ? scope->aggregation->input
                                                          : scope->input;
}

// Whether the node's rows carry those of its input.
static bool passes_rows(const Plan *plan, size_t input) {
    switch (plan->kind) {
    case PLAN_AGGREGATE:
    case PLAN_UNION:
    case PLAN_RECURSIVE: return false;
    case PLAN_WITH: return input == 1;
    case PLAN_JOIN: return input == 0 || join_outputs_right(plan->join.kind);
    default: return true;
    }
}

// Adds the nodes where the plan's rows begin.
static Status list_origins(Ctx *ctx, Plan *plan, PlanList *out) {
    TRY(check_limits(ctx));
    if (plan->kind == PLAN_SCAN ? source_is_files(plan->scan.source)
                                : plan->kind == PLAN_UNION || plan->kind == PLAN_REFERENCE)
        list_push(ctx->arena, out, plan);
    for (size_t i = 0; i < plan->inputs.count; i++)
        if (passes_rows(plan, i))
            TRY(list_origins(ctx, plan->inputs.items[i], out));
    return OK;
}

// Leaves `out` NULL if the column cannot get to the top.
static Status carry_up(Ctx *ctx, Plan *top, Column column, const char *label, Expr **out) {
    TRY(plan_expose(ctx, top, column.id));
    ptrdiff_t index = column_find(top->output, column.id);
    *out = index < 0 ? NULL : expr_column(ctx, top->output.items[index]);
    if (*out)
        (*out)->label = label;
    return OK;
}

// ---- _metadata

static bool scan_goes_by(Ctx *ctx, const Resolved *input, const Plan *scan, NameList qualifier) {
    FOR_EACH (attribute, input->attributes)
        if (qualifier_ends_with(ctx, (*attribute)->qualifier, qualifier) &&
            columns_have(scan->scan.columns, (*attribute)->column.id))
            return true;
    return qualifier.count == 0;
}

static Status find_scan(Ctx *ctx, const Resolved *input, NameList qualifier, Plan **out) {
    PlanList origins = {0};
    TRY(list_origins(ctx, input->plan, &origins));
    *out = NULL;
    FOR_EACH (origin, origins) {
        if ((*origin)->kind != PLAN_SCAN || !scan_goes_by(ctx, input, *origin, qualifier))
            continue;
        if (*out)
            return raise_error(ctx, E_AMBIGUOUS_REFERENCE,
                               "`_metadata` is ambiguous, since several tables have one.");
        *out = *origin;
    }
    return OK;
}

static Status read_whole_metadata(Ctx *ctx, Plan *top, Plan *scan, Expr **out) {
    NamedList fields = {0};
    for (FileDetail detail = 0; detail < scan_metadata_width(scan); detail++) {
        Named field = {.name = detail_name(detail)};
        TRY(carry_up(ctx, top, scan_add_detail(ctx, scan, detail), field.name, &field.value));
        if (!field.value)
            return OK;
        list_push(ctx->arena, &fields, field);
    }
    TRY(build_struct(ctx, fields, out));
    if (fields.items[0].value->nullable) { // an outer join has padded it
        Expr *path = expr_copy(ctx, fields.items[0].value), *is_there;
        TRY(bind_call(ctx, "isnotnull", LIST_OF(ctx->arena, ExprList, path), &is_there));
        *out = build_value_or_null(ctx, is_there, *out);
    }
    (*out)->label = "_metadata";
    return OK;
}

Status resolve_file_metadata(const Scope *scope, PlanId plan_id, NameList parts, size_t *used,
                             Expr **out) {
    Ctx *ctx = scope->ctx;
    const Resolved *input = rows_in_view(scope);
    const Resolved *owner = plan_id.present ? find_by_plan_id(input, plan_id) : input;
    size_t at = 0;
    while (at < parts.count && !names_match(ctx, parts.items[at], "_metadata"))
        at++;
    Plan *scan = NULL;
    *out = NULL;
    if (owner && at < parts.count)
        TRY(find_scan(ctx, owner, (NameList){parts.items, at, at}, &scan));
    if (!scan)
        return OK;
    *used = at + 1;
    for (FileDetail detail = 0; *used < parts.count && detail < scan_metadata_width(scan); detail++)
        if (names_match(ctx, parts.items[*used], detail_name(detail)))
            return carry_up(ctx, input->plan, scan_add_detail(ctx, scan, detail),
                            arena_printf(ctx->arena, "_metadata.%s", parts.items[(*used)++]), out);
    return read_whole_metadata(ctx, input->plan, scan, out);
}

// ---- input_file_name and its like

static Status read_input_file(Ctx *ctx, Plan *plan, FileDetail detail, Expr *otherwise, Expr **out);

static Status add_to_union(Ctx *ctx, Plan *plan, FileDetail detail, Expr *otherwise, Column *out) {
    *out = column_new(otherwise->label, otherwise->type, false);
    FOR_EACH (input, plan->inputs) {
        ColumnList own = list_clone(ctx->arena, (*input)->output);
        ExprList values = exprs_of_columns(ctx, own);
        Expr *value;
        TRY(read_input_file(ctx, *input, detail, expr_copy(ctx, otherwise), &value));
        list_push(ctx->arena, &values, value);
        list_push(ctx->arena, &own, column_new(out->name, out->type, false));
        *input = plan_project(ctx, *input, values, own);
    }
    list_push(ctx->arena, &plan->output, *out);
    return OK;
}

static Status read_input_file(Ctx *ctx, Plan *plan, FileDetail detail, Expr *otherwise,
                              Expr **out) {
    PlanList origins = {0};
    TRY(list_origins(ctx, plan, &origins));
    *out = otherwise;
    if (origins.count == 0)
        return OK;
    if (origins.count > 1)
        return raise_error(ctx, E_MULTI_SOURCES_UNSUPPORTED_FOR_EXPRESSION,
                           "\"%s\" cannot tell which of the joined tables is meant.",
                           otherwise->label);
    Plan *origin = origins.items[0];
    Column column;
    if (origin->kind == PLAN_REFERENCE)
        return raise_not_built(ctx, "%s outside the CTE that reads the files", otherwise->label);
    if (origin->kind == PLAN_UNION)
        TRY(add_to_union(ctx, origin, detail, otherwise, &column));
    else
        column = scan_add_detail(ctx, origin, detail);
    TRY(carry_up(ctx, plan, column, otherwise->label, out));
    if ((*out)->nullable) {
        *out = expr_coalesce(ctx, LIST_OF(ctx->arena, ExprList, *out, otherwise));
        (*out)->label = otherwise->label;
    }
    return OK;
}

Status resolve_input_file(const Scope *scope, const Function *function, Expr *call, Expr **out) {
    static const FileDetail details[] = {[INPUT_FILE_NAME] = DETAIL_INPUT_NAME,
                                         [INPUT_FILE_BLOCK_START] = DETAIL_BLOCK_START,
                                         [INPUT_FILE_BLOCK_LENGTH] = DETAIL_BLOCK_LENGTH};
    const Resolved *input = rows_in_view(scope);
    *out = call;
    return input ? read_input_file(scope->ctx, input->plan,
                                   details[*(const InputFileFact *)function->variant], call, out)
                 : OK;
}
