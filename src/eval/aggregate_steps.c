// A step keeps the very state of the aggregate that it wraps, and passes each call on to that.
#include "eval/aggregate_steps.h"

#include "eval/evaluator.h"
#include "functions/aggregate.h"

static Status prepare_step(Call *call) {
    const AggregateStep *step = call->bound;
    call->state = NEW_ARRAY(call->ctx->arena, Call, 1);
    return call_init(call->ctx, call->scratch, step->whole, call->state);
}

static Call *inner_call(const Call *call) {
    Call *inner = call->state;
    inner->scratch = call->scratch;
    inner->heap = call->heap;
    inner->count = call->count;
    inner->result = call->result;
    return inner;
}

static Status add_rows(Call *call, States states) {
    Call *inner = inner_call(call);
    copy_bytes(inner->arguments, call->arguments, call->argument_count * sizeof *call->arguments);
    return inner->function->aggregate->update(inner, states);
}

static Status merge(Call *call, States into, States from) {
    Call *inner = inner_call(call);
    return inner->function->aggregate->merge(inner, into, from);
}

static Status save(Call *call, const void *state, Text *out) {
    Call *inner = inner_call(call);
    return inner->function->aggregate->save(inner, state, out);
}

static Status load(Call *call, Str saved, void *state) {
    Call *inner = inner_call(call);
    return inner->function->aggregate->load(inner, saved, state);
}

static Status add_states(Call *call, States states) {
    const AggregateOps *ops = call->function->aggregate;
    size_t size = ops->state_size, stride = round_up(size, 16);
    States from = {arena_zeroed(call->scratch, call->count * stride), stride,
                   selection_range(call->scratch, 0, call->count)};
    for (size_t row = 0; row < call->count; row++) {
        Str saved = vector_string(call->arguments[0], row);
        if (ops->load)
            TRY(load(call, saved, state_at(from, row)));
        else if (saved.length == size)
            copy_bytes(state_at(from, row), saved.data, size);
        else
            return raise_as(call->ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                            "A value of %zu bytes is not a state of `%s`.", saved.length,
                            ((const AggregateStep *)call->bound)->whole->call.name);
    }
    return merge(call, (States){states.base, states.stride, states.groups}, from);
}

static Status give_states(Call *call, States states) {
    const AggregateOps *ops = call->function->aggregate;
    View *views = call->result->data;
    for (size_t row = 0; row < call->count; row++) {
        if (!ops->save) {
            views[row] =
                view_copy(call->scratch, view_of((Str){state_at(states, row), ops->state_size}));
            continue;
        }
        Text saved = {call->scratch};
        TRY(save(call, state_at(states, row), &saved));
        if (saved.length > VIEW_MAX_LENGTH)
            return raise_out_of_memory(call->ctx, saved.length);
        views[row] = view_of(text_str(&saved));
    }
    return OK;
}

static Status give_results(Call *call, States states) {
    Call *inner = inner_call(call);
    TRY(inner->function->aggregate->finish(inner, states));
    call->result = inner->result;
    return OK;
}

static const Function *step_function(Arena *arena, StepKind kind, const Function *whole) {
    const AggregateOps *inner = whole->aggregate;
    const AggregateOps *ops =
        NEW(arena, AggregateOps, inner->state_size, kind == STEP_PARTIAL ? add_rows : add_states,
            merge, kind == STEP_FINAL ? give_results : give_states, inner->save ? save : NULL,
            inner->load ? load : NULL, inner->is_large);
    unsigned kept = kind == STEP_PARTIAL ? ~0U : ORDER_SENSITIVE | NONDETERMINISTIC;
    return NEW(arena, Function, .names = whole->names, .flags = (whole->flags & kept) | INTERNAL,
               .prepare = prepare_step, .aggregate = ops);
}

Expr *aggregate_step(Ctx *ctx, StepKind kind, const Expr *whole, Expr *states) {
    static const char *const prefixes[] = {"partial", "merge", "final"};
    Arena *arena = ctx->arena;
    Expr *step = expr_copy(ctx, whole);
    step->call = (CallInfo){step_function(arena, kind, whole->call.function),
                            arena_printf(arena, "%s_%s", prefixes[kind], whole->call.name),
                            NEW(arena, AggregateStep, kind, expr_copy(ctx, whole)),
                            .mode = whole->call.mode};
    if (kind == STEP_PARTIAL) {
        step->call.has_filter = whole->call.has_filter;
        step->call.order_count = whole->call.order_count;
    } else {
        step->inputs = LIST_OF(arena, ExprList, states);
    }
    if (kind != STEP_FINAL) {
        step->type = &type_binary;
        step->nullable = false;
    }
    return step;
}

const AggregateStep *aggregate_step_of(const Expr *call) {
    bool is_step = call->kind == EXPR_AGGREGATE && call->call.function->prepare == prepare_step;
    return is_step ? call->call.bound : NULL;
}
