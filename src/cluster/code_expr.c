// Expressions as bytes. A function travels as the way to find it again.
#include "analyzer/assignment.h"
#include "cluster/coder.h"
#include "eval/aggregate_steps.h"
#include "eval/python.h"
#include "eval/recipe.h"
#include "functions/cast.h"
#include "functions/operators/structs.h"
#include "functions/registry.h"

typedef enum {
    FOUND_IN_REGISTRY,
    FOUND_BY_RECIPE,
    FOUND_AS_CAST,
    FOUND_AS_FIELD,
    FOUND_AS_ASSIGNMENT,
    FOUND_AS_PYTHON,
    FOUND_AS_STEP,
    FINDING_COUNT,
} Finding;

static void code_expr(Coder *coder, Expr **slot);

// ---- Functions

// As its first name and its place among that name's overloads. The signature guards against a
// worker with other plug-ins.
static void code_registered(Coder *coder, const Function **function) {
    Ctx *ctx = coder->ctx;
    const char *name = NULL, *signature = NULL;
    size_t place = 0;
    if (coder->out) {
        const char *names = (*function)->names ? (*function)->names : "";
        name = str_copy(ctx->arena, (Str){names, strcspn(names, " ")});
        signature = (*function)->signature;
        FunctionList overloads = registry_find(ctx->functions, name);
        while (place < overloads.count && overloads.items[place] != *function)
            place++;
        if (place == overloads.count)
            coder_refuse(coder, arena_printf(ctx->arena, "the function `%s`", name));
    }
    CODE_AS(coder, name, name);
    CODE_AS(coder, name, signature);
    CODE(coder, place);
    if (coder->out || !wire_require(coder->in, name && signature))
        return;
    FunctionList overloads = registry_find(ctx->functions, name);
    if (place < overloads.count && strcmp(overloads.items[place]->signature, signature) == 0)
        *function = overloads.items[place];
    else
        coder_note(coder, raise_error(ctx, E_UNRESOLVED_ROUTINE,
                                      "A worker lacks the function `%s%s`. It needs the same "
                                      "plug-ins as the driver.",
                                      name, signature));
}

static void code_argument(Coder *coder, Argument *argument) {
    code_optional_type(coder, &argument->type);
    code_optional_type(coder, &argument->given);
    CODE(coder, argument->nullable);
    CODE(coder, argument->foldable);
    CODE(coder, argument->literal);
    CODE(coder, argument->defaulted);
    CODE_AS(coder, name, argument->label);
    CODE_AS(coder, name, argument->name);
    CODE(coder, argument->order.descending);
    CODE(coder, argument->order.nulls_last);
}

static void code_recipe(Coder *coder, CallInfo *call) {
    CODE_NEW(coder, call->recipe);
    Recipe *recipe = (Recipe *)call->recipe;
    Binding *binding = &recipe->binding;
    LIST(Argument) arguments = {binding->arguments, binding->count};
    code_registered(coder, &binding->function);
    CODE_AS(coder, name, binding->name);
    CODE_LIST(coder, arguments);
    FOR_EACH (argument, arguments)
        code_argument(coder, argument);
    CODE_BELOW(coder, binding->order_count, arguments.count + 1);
    CODE(coder, binding->distinct);
    CODE_AS(coder, type, binding->result);
    CODE(coder, binding->nullable);
    CODE_BELOW(coder, binding->mode, MODE_TRY + 1);
    code_settings(coder, &recipe->settings);
    CODE_LIST(coder, recipe->constants);
    FOR_EACH (constant, recipe->constants) {
        CODE(coder, constant->argument);
        CODE_AS(coder, vector, constant->value);
    }
    if (coder->out || !wire_require(coder->in, binding->function && binding->function->bind))
        return;
    binding->arguments = arguments.items;
    binding->count = arguments.count;
    coder_note(coder, recipe_follow(coder->ctx, recipe, &call->function, &call->bound));
}

static void code_python_use(Coder *coder, PythonUse *use) {
    CODE_NEW(coder, use->function);
    PythonFunction *function = (PythonFunction *)use->function;
    CODE_AS(coder, name, function->name);
    CODE(coder, function->eval_type);
    CODE_AS(coder, str, function->command);
    CODE_AS(coder, name, function->version);
    code_optional_type(coder, &function->result);
    CODE(coder, function->is_deterministic);
    CODE_AS(coder, names, function->includes);
    CODE_AS(coder, names, use->keywords);
    CODE(coder, use->source);
    CODE(coder, use->is_hidden);
}

static void code_python(Coder *coder, Expr *expr) {
    PythonTask *task = (PythonTask *)expr->call.bound;
    unsigned flags = coder->out ? expr->call.function->flags : 0;
    coder->runs_python = true;
    CODE_NEW(coder, task);
    CODE(coder, flags);
    CODE_AS(coder, name, task->action);
    CODE_LIST(coder, task->uses);
    FOR_EACH (use, task->uses)
        code_python_use(coder, use);
    code_optional_type(coder, &task->result);
    CODE_BELOW(coder, task->unit, PYTHON_GROUPS + 1);
    CODE_AS(coder, name, task->options);
    CODE_AS(coder, str, task->state);
    CODE(coder, task->first_partition);
    CODE(coder, task->partition_end);
    if (coder->in) {
        expr->call.function = python_entry(coder->ctx->arena, flags, expr->kind == EXPR_AGGREGATE);
        expr->call.bound = task;
    }
}

static void code_step(Coder *coder, Expr *expr) {
    AggregateStep step = coder->out ? *aggregate_step_of(expr) : (AggregateStep){0};
    CODE_BELOW(coder, step.kind, STEP_FINAL + 1);
    code_expr(coder, (Expr **)&step.whole);
    if (coder->out || !wire_require(coder->in, step.whole->kind == EXPR_AGGREGATE))
        return;
    const Expr *made = aggregate_step(coder->ctx, step.kind, step.whole, NULL);
    expr->call.function = made->call.function;
    expr->call.bound = made->call.bound;
}

static void code_assignment(Coder *coder, CallInfo *call) {
    size_t which = coder->out ? (size_t)(call->function - assignment_functions) : 0;
    CODE_BELOW(coder, which, ASSIGNMENT_FUNCTION_COUNT);
    const char *column = call->bound;
    const Type *declared = call->bound;
    if (which == ASSIGNMENT_NARROW)
        CODE_AS(coder, name, column);
    else
        code_optional_type(coder, &declared);
    if (coder->in) {
        call->function = &assignment_functions[which];
        call->bound = which == ASSIGNMENT_NARROW ? (const void *)column : declared;
    }
}

static const Function *cast_of(const Expr *expr) {
    return cast_function(expr_input(expr, 0)->type, expr->type);
}

static Finding finding_of(const Expr *expr) {
    const Function *function = expr->call.function;
    for (size_t i = 0; i < ASSIGNMENT_FUNCTION_COUNT; i++)
        if (function == &assignment_functions[i])
            return FOUND_AS_ASSIGNMENT;
    if (expr->call.recipe)
        return FOUND_BY_RECIPE;
    if (function->role == ROLE_CAST && function == cast_of(expr))
        return FOUND_AS_CAST;
    return function == &get_field_function ? FOUND_AS_FIELD
           : function->flags & RUNS_PYTHON ? FOUND_AS_PYTHON
           : aggregate_step_of(expr)       ? FOUND_AS_STEP
                                           : FOUND_IN_REGISTRY;
}

static void code_function(Coder *coder, Expr *expr) {
    CallInfo *call = &expr->call;
    Finding finding = coder->out ? finding_of(expr) : 0;
    CODE_BELOW(coder, finding, FINDING_COUNT);
    switch (finding) {
    case FOUND_BY_RECIPE: code_recipe(coder, call); break;
    case FOUND_AS_ASSIGNMENT: code_assignment(coder, call); break;
    case FOUND_AS_PYTHON: code_python(coder, expr); break;
    case FOUND_AS_STEP: code_step(coder, expr); break;
    case FOUND_AS_CAST:
        if (coder->in && wire_require(coder->in, expr->inputs.count == 1))
            call->function = cast_of(expr);
        break;
    case FOUND_AS_FIELD:
        if (coder->in)
            call->function = &get_field_function;
        break;
    default:
        code_registered(coder, &call->function);
        if (call->bound)
            coder_refuse(coder, arena_printf(coder->ctx->arena, "the function `%s`", call->name));
    }
}

// ---- Nodes

static void code_bound(Coder *coder, FrameBound *bound) {
    CODE_BELOW(coder, bound->kind, BOUND_OFFSET + 1);
    CODE(coder, bound->rows);
    CODE(coder, bound->range_key);
}

static void code_call(Coder *coder, Expr *expr) {
    CallInfo *call = &expr->call;
    CODE_AS(coder, name, call->name);
    code_exprs(coder, &call->absorbed);
    CODE_BELOW(coder, call->mode, MODE_TRY + 1);
    CODE_AS(coder, name, call->time_zone);
    CODE(coder, call->distinct);
    CODE(coder, call->has_filter);
    CODE(coder, call->ignore_nulls);
    CODE_BELOW(coder, call->order_count, expr->inputs.count + 1);
    CODE(coder, call->frame.is_range);
    code_bound(coder, &call->frame.start);
    code_bound(coder, &call->frame.end);
    code_function(coder, expr);
}

static void code_expr(Coder *coder, Expr **slot) {
    CODE_NEW(coder, *slot);
    Expr *expr = *slot;
    if (coder->has_failed || !coder_note(coder, check_limits(coder->ctx)))
        return;
    CODE_BELOW(coder, expr->kind, EXPR_SUBQUERY);
    code_optional_type(coder, &expr->type);
    CODE(coder, expr->nullable);
    CODE_AS(coder, name, expr->label);
    code_origin(coder, &expr->origin);
    code_exprs(coder, &expr->inputs);
    switch (expr->kind) {
    case EXPR_LITERAL: CODE_AS(coder, vector, expr->literal); break;
    case EXPR_COLUMN:
    case EXPR_VARIABLE: code_id(coder, &expr->column); break;
    case EXPR_CALL:
    case EXPR_AGGREGATE:
    case EXPR_WINDOW: code_call(coder, expr); break;
    case EXPR_LAMBDA: code_columns(coder, &expr->parameters); break;
    case EXPR_SORT_KEY:
        CODE(coder, expr->order.descending);
        CODE(coder, expr->order.nulls_last);
        break;
    case EXPR_SUBQUERY: coder_refuse(coder, "a subquery"); break;
    default: break;
    }
}

void code_exprs(Coder *coder, ExprList *exprs) {
    CODE_LIST(coder, *exprs);
    FOR_EACH (expr, *exprs)
        code_expr(coder, expr);
}
