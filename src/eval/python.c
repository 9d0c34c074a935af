#include "eval/python.h"

#include "base/hash.h"
#include "functions/aggregates/rows.h"

static Status run_rows(Call *call, const Vector **columns, size_t width) {
    Batch input = {call->count, width, columns}, output;
    TRY(python_run(call->ctx, call->scratch, call->bound, &input, &output));
    if (output.count != input.count)
        return raise_error(call->ctx, E_INTERNAL_ERROR, "A Python worker lost rows.");
    *call->result = *output.columns[0];
    return OK;
}

static Status run_scalar(Call *call) {
    return run_rows(call, call->arguments, call->argument_count);
}

// Each argument becomes an array for each group.
static Status finish_groups(Call *call, States states) {
    const Span *spans;
    TRY(collection_gather(call, states, &spans));
    const Vector **groups = RAW_ARRAY(call->scratch, const Vector *, call->argument_count);
    for (size_t i = 0; i < call->argument_count; i++) {
        const Type *type = type_array(call->scratch, call->types[i], true);
        groups[i] = NEW(call->scratch, Vector, type, .count = call->count, .data = (Span *)spans,
                        .children = (Vector **)&call->arguments[i]);
    }
    return run_rows(call, groups, call->argument_count);
}

static const AggregateOps group_ops = COLLECTION_OPS(finish_groups);

const Function *python_entry(Arena *arena, unsigned flags, bool aggregates) {
    return NEW(arena, Function, "python",
               .flags = flags | RUNS_PYTHON | HANDLES_NULLS | ALWAYS_NULLABLE | INTERNAL,
               .kernel = aggregates || flags & GENERATOR ? NULL : run_scalar,
               .aggregate = aggregates ? &group_ops : NULL);
}

static Expr *call_new(Ctx *ctx, const PythonTask *task, unsigned flags, bool aggregates,
                      ExprList arguments) {
    // Calls are equal when their names are, so the name has to tell tasks apart.
    uint64_t hash = hash_mix(hash_bytes(task->state), hash_bytes(str_of(task->action)));
    hash = hash_mix(hash, task->options ? hash_bytes(str_of(task->options)) : 0);
    Text name = {ctx->arena};
    FOR_EACH (use, task->uses) {
        const PythonFunction *function = use->function;
        flags |= function->is_deterministic ? 0 : NONDETERMINISTIC;
        hash = hash_mix(hash_mix(hash, function->eval_type), hash_bytes(function->command));
        hash = hash_mix(hash, use->source << 1 | use->is_hidden);
        FOR_EACH (keyword, use->keywords)
            hash = hash_mix(hash, *keyword ? hash_bytes(str_of(*keyword)) : 0);
        text_printf(&name, "%s%s", name.length > 0 ? "+" : "", function->name);
    }
    text_printf(&name, "@%016llx", (unsigned long long)hash);
    return NEW(ctx->arena, Expr, .kind = aggregates ? EXPR_AGGREGATE : EXPR_CALL, .nullable = true,
               .inputs = arguments, .label = task->uses.items[0].function->name,
               .call = {python_entry(ctx->arena, flags, aggregates), text_finish(&name), task});
}

Expr *python_call(Ctx *ctx, const PythonFunction *function, NameList keywords, ExprList arguments) {
    Arena *arena = ctx->arena;
    bool aggregates = python_aggregates(function);
    bool iterates = function->eval_type == PYTHON_PANDAS_ITERATOR ||
                    function->eval_type == PYTHON_ARROW_ITERATOR;
    const char *action = aggregates ? "aggregate" : iterates ? "iterate" : "scalar";
    PythonTask *task = python_task_new(arena, action, function, keywords);
    task->result = type_struct(arena, LIST_OF(arena, FieldList, {"_0", function->result, true}));
    task->unit = iterates ? PYTHON_PARTITION : PYTHON_ANY_ROWS;
    Expr *call = call_new(ctx, task, aggregates ? ORDER_SENSITIVE : 0, aggregates, arguments);
    call->type = function->result;
    return call;
}

static bool is_scalar_call(const Expr *expr) {
    return expr_runs_python(expr) && !(expr->call.function->flags & GENERATOR) &&
           python_task_of(expr)->unit == PYTHON_ANY_ROWS;
}

bool python_chains(const Expr *call, const Expr *argument) {
    if (!is_scalar_call(call) || call->inputs.count != 1 || !is_scalar_call(argument))
        return false;
    const PythonUse *outer = python_task_of(call)->uses.items;
    const PythonUse *inner = python_task_of(argument)->uses.items;
    return !outer->keywords.items[0] && outer->function->eval_type == inner->function->eval_type;
}

Expr *python_generator(Ctx *ctx, const PythonTask *task, ExprList arguments) {
    Expr *call = call_new(ctx, task, GENERATOR, false, arguments);
    call->type = type_array(ctx->arena, task->result, false);
    return call;
}
