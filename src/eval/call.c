// Calling a kernel. Encodings stop here, so that it sees only flat columns.
#include "base/settings.h"
#include "eval/node.h"

static Status run_lambda(Call *call, size_t argument, const Vector *const *parameters,
                         const uint32_t *owners, size_t count, const Vector **out) {
    const Node *node = (const Node *)call;
    const Node *lambda = node->inputs[argument];
    TRY(check_limits(call->ctx));
    Frame frame = frame_of_rows(node->evaluator, node->frame, owners, count);
    frame.variables = lambda->expr->parameters;
    frame.values = parameters;
    TRY(node_evaluate(lambda->inputs[0], &frame, out));
    *out = vector_flatten(call->scratch, *out);
    return OK;
}

bool call_has_own_zone(const Ctx *ctx, const Expr *call) {
    return call->call.time_zone && strcmp(call->call.time_zone, ctx->settings->time_zone) != 0;
}

// Runs `prepare` or the kernel in the time zone that the call was bound in.
static Status run_in_zone(Call *call, const Expr *expr, Status (*step)(Call *call)) {
    Ctx *ctx = call->ctx;
    const Settings *settings = ctx->settings;
    Settings zoned;
    if (call_has_own_zone(ctx, expr)) {
        zoned = *settings;
        zoned.time_zone = expr->call.time_zone;
        ctx->settings = &zoned;
    }
    Status status = step(call);
    ctx->settings = settings;
    return status == OK ? OK : error_locate(ctx, expr->origin);
}

Status call_init(Ctx *ctx, Arena *scratch, const Expr *expr, Call *call) {
    size_t count = expr->inputs.count - expr->call.has_filter;
    size_t first_key = count - expr->call.order_count;
    const Type **types = NEW_ARRAY(ctx->arena, const Type *, count);
    const Vector **constants = NEW_ARRAY(ctx->arena, const Vector *, count);
    SortOrder *orders = NEW_ARRAY(ctx->arena, SortOrder, expr->call.order_count);
    for (size_t i = 0; i < count; i++) {
        const Expr *input = expr_input(expr, i);
        if (i >= first_key)
            orders[i - first_key] = input->order;
        if (input->kind == EXPR_LAMBDA || input->kind == EXPR_SORT_KEY)
            input = expr_input(input, 0);
        types[i] = input->type;
        constants[i] = expr_input(expr, i)->kind == EXPR_LITERAL ? input->literal : NULL;
    }
    *call = (Call){.ctx = ctx,
                   .function = expr->call.function,
                   .mode = expr->call.mode,
                   .bound = expr->call.bound,
                   .type = expr->type,
                   .argument_count = count,
                   .types = types,
                   .constants = constants,
                   .scratch = scratch,
                   .arguments = NEW_ARRAY(ctx->arena, const Vector *, count),
                   .text = {ctx->arena},
                   .run_lambda = run_lambda,
                   .orders = orders,
                   .order_count = expr->call.order_count};
    return call->function->prepare ? run_in_zone(call, expr, call->function->prepare) : OK;
}

static bool fits_narrow(const Vector *literal) {
    return literal->type->layout == LAYOUT_INT128 && vector_is_valid(literal, 0) &&
           vector_integer(literal, 0) == (int64_t)vector_integer(literal, 0);
}

static const Vector *repeat_flat(Arena *arena, const Vector *literal, size_t count, bool narrow) {
    if (!narrow)
        return vector_flatten(arena, vector_repeat(arena, literal, 0, count));
    const Vector *low_word = vector_wrap(arena, &type_bigint, literal->data, 1);
    Vector *values =
        vector_retype(arena, repeat_flat(arena, low_word, count, false), literal->type);
    values->encoding = ENCODING_NARROW;
    return values;
}

// A literal is spread over a batch's rows once, not for each batch.
static const Vector *spread_literal(Node *node, size_t count, bool takes_narrow) {
    const Vector *literal = node->expr->literal;
    Arena *scratch = node->evaluator->scratch;
    bool narrow = takes_narrow && fits_narrow(literal);
    if (count > BATCH_ROWS || count < 64)
        return repeat_flat(scratch, literal, count, narrow);
    if (!node->spread[narrow])
        node->spread[narrow] =
            repeat_flat(node->evaluator->ctx->arena, literal, BATCH_ROWS, narrow);
    return vector_slice(scratch, node->spread[narrow], 0, count);
}

static const Vector *flat_argument(const Call *call, Node *input, const Vector *values) {
    bool takes_narrow = call->function->flags & TAKES_NARROW;
    if (input->expr->kind == EXPR_LITERAL)
        return spread_literal(input, call->count, takes_narrow);
    if (values->encoding == ENCODING_NARROW && takes_narrow)
        return values;
    return vector_flatten(call->scratch, vector_slice(call->scratch, values, 0, call->count));
}

static void inherit_nulls(Call *call, const Vector *argument) {
    if (!argument->validity)
        return;
    uint64_t *validity = vector_writable_validity(call->scratch, call->result);
    for (size_t i = 0; i < bitmap_words(call->count); i++)
        validity[i] &= argument->validity[i];
}

static void prepare_batch(Node *node) {
    Call *call = &node->call;
    call->result = vector_new(call->scratch, call->type, call->count);
    for (size_t i = 0; i < call->argument_count; i++) {
        if (!call->arguments[i])
            continue;
        if (i > 0 && call->constants[i] && call->function->flags & KEEPS_LITERALS)
            continue;
        call->arguments[i] = flat_argument(call, node->inputs[i], call->arguments[i]);
        if (!(call->function->flags & HANDLES_NULLS))
            inherit_nulls(call, call->arguments[i]);
    }
}

// A partition may come back, as when an outer join ends with the rows that had no match.
static void enter_partition(Node *node, uint32_t partition) {
    Call *call = &node->call;
    if (call->function->flags & READS_POSITION) {
        node->rows_seen.arena = call->ctx->arena;
        *map_slot_id(&node->rows_seen, call->partition) = (void *)(uintptr_t)call->first_row;
    }
    call->partition = partition;
    call->first_row = (uintptr_t)map_get_id(&node->rows_seen, partition);
}

Status evaluate_call(Node *node, const Frame *frame, const Vector **out) {
    Call *call = &node->call;
    unsigned flags = call->function->flags;
    bool is_constant = !(flags & (NONDETERMINISTIC | READS_POSITION | RUNS_PYTHON | TAKES_ENCODED));
    for (size_t i = 0; i < call->argument_count; i++) {
        call->arguments[i] = NULL;
        if (node->inputs[i]->expr->kind != EXPR_LAMBDA)
            TRY(node_evaluate(node->inputs[i], frame, &call->arguments[i]));
        is_constant &= call->arguments[i] && call->arguments[i]->encoding == ENCODING_CONSTANT;
    }
    call->count = is_constant ? 1 : frame->rows.count;
    call->result = NULL;
    if (!(flags & TAKES_ENCODED))
        prepare_batch(node);
    if (call->partition != frame->batch->partition)
        enter_partition(node, frame->batch->partition);
    node->frame = frame;
    TRY(run_in_zone(call, node->expr, call->function->kernel));
    call->first_row += call->count;
    *out = is_constant ? vector_repeat(call->scratch, call->result, 0, frame->rows.count)
                       : call->result;
    return OK;
}
