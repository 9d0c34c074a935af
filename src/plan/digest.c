// Each column is known by a hash of how it is computed, so a projection that only renames vanishes.
#include "plan/digest.h"

#include "base/hash.h"

typedef struct {
    Ctx *ctx;
    uint64_t (*of_source)(Ctx *ctx, const ScanInfo *scan);
    Map meanings;      // by the id of a column, a lambda's parameter or a shared definition
    size_t leaf_count; // tells the sides of a self join apart
} Digester;

#define MIX(...) mix_all((uint64_t[]){__VA_ARGS__}, COUNT_OF(((uint64_t[]){__VA_ARGS__})))

static uint64_t mix_all(const uint64_t *values, size_t count) {
    return hash_bytes((Str){(const char *)values, count * sizeof *values});
}
static uint64_t bits_of(double value) { return load_64(&value); }
static uint64_t meaning_of(const Digester *digester, uint64_t id) {
    return (uintptr_t)map_get_id(&digester->meanings, id);
}
static void define(Digester *digester, uint64_t id, uint64_t meaning) {
    *map_slot_id(&digester->meanings, id) = (void *)(uintptr_t)meaning;
}

static uint64_t digest_vector(uint64_t digest, const Vector *vector, size_t start, size_t count) {
    Layout layout = vector->type->layout;
    size_t width = layout_width(layout);
    for (size_t row = start; row < start + count; row++) {
        digest = hash_mix(digest, vector_is_valid(vector, row));
        if (!vector_is_valid(vector, row))
            continue;
        if (layout < LAYOUT_LIST)
            digest = hash_mix(
                digest, hash_bytes(layout == LAYOUT_STRING
                                       ? vector_string(vector, row)
                                       : (Str){(const char *)vector->data + row * width, width}));
        Span span = layout == LAYOUT_LIST ? vector_span(vector, row) : (Span){(uint32_t)row, 1};
        for (size_t i = 0; i < vector->type->fields.count; i++)
            digest = digest_vector(hash_mix(digest, span.length), vector->children[i], span.start,
                                   span.length);
    }
    return digest;
}

static uint64_t digest_bound(FrameBound bound) {
    return MIX(bound.kind, (uint64_t)bound.rows, bound.range_key);
}

static uint64_t digest_call(const CallInfo *call) {
    return MIX((uintptr_t)call->function, call->mode, call->distinct, call->has_filter,
               call->ignore_nulls, call->order_count, call->frame.is_range,
               digest_bound(call->frame.start), digest_bound(call->frame.end));
}

static Status digest_exprs(Digester *digester, ExprList exprs, uint64_t *digest);
static Status digest_whole(Digester *digester, const Plan *plan, uint64_t *out);

static Status digest_expr(Digester *digester, const Expr *expr, uint64_t *out) {
    uint64_t own = 0;
    switch (expr->kind) {
    case EXPR_COLUMN:
    case EXPR_VARIABLE: *out = meaning_of(digester, expr->column); return OK;
    case EXPR_LITERAL: own = digest_vector(0, expr->literal, 0, 1); break;
    case EXPR_CALL:
    case EXPR_AGGREGATE:
    case EXPR_WINDOW:
        own = digest_call(&expr->call);
        TRY(digest_exprs(digester, expr->call.absorbed, &own));
        break;
    case EXPR_SORT_KEY: own = MIX(expr->order.descending, expr->order.nulls_last); break;
    case EXPR_LAMBDA:
        FOR_EACH (parameter, expr->parameters)
            define(digester, parameter->id, ++digester->leaf_count);
        break;
    case EXPR_SUBQUERY:
        TRY(digest_whole(digester, expr->subquery.plan, &own));
        own = hash_mix(own, expr->subquery.kind);
        break;
    default: break;
    }
    *out = MIX(expr->kind, own, hash_bytes(str_of(type_sql(digester->ctx->arena, expr->type))));
    return digest_exprs(digester, expr->inputs, out);
}

static Status digest_exprs(Digester *digester, ExprList exprs, uint64_t *digest) {
    FOR_EACH (expr, exprs) {
        uint64_t part;
        TRY(digest_expr(digester, *expr, &part));
        *digest = hash_mix(*digest, part);
    }
    return OK;
}

static uint64_t digest_values(const Plan *plan) {
    uint64_t digest = 0;
    FOR_EACH (batch, plan->values) {
        digest = hash_mix(digest, batch->count);
        for (size_t i = 0; i < batch->width; i++)
            digest = digest_vector(digest, batch->columns[i], 0, batch->count);
    }
    return digest;
}

static uint64_t digest_details(Digester *digester, const Plan *plan) {
    switch (plan->kind) {
    case PLAN_SCAN: return digester->of_source(digester->ctx, &plan->scan);
    case PLAN_VALUES: return digest_values(plan);
    case PLAN_RANGE:
        return MIX((uint64_t)plan->range.start, (uint64_t)plan->range.end,
                   (uint64_t)plan->range.step, plan->range.partitions);
    case PLAN_JOIN: return MIX(plan->join.kind, plan->join.null_aware);
    case PLAN_AGGREGATE: return plan->key_count;
    case PLAN_WINDOW: return MIX(plan->window.partition_count, plan->window.order_count);
    case PLAN_SORT: return MIX(plan->sort.within_partitions, (uint64_t)plan->sort.limit);
    case PLAN_LIMIT:
        return MIX((uint64_t)plan->limit.offset, (uint64_t)plan->limit.count, plan->limit.from_end);
    case PLAN_GENERATE: return plan->outer;
    case PLAN_SAMPLE:
        return MIX(bits_of(plan->sample.lower), bits_of(plan->sample.upper),
                   plan->sample.with_replacement, (uint64_t)plan->sample.seed);
    case PLAN_REPARTITION: return MIX(plan->repartition.spread, plan->repartition.partitions);
    case PLAN_REFERENCE: return meaning_of(digester, plan->shared.id);
    case PLAN_EXPAND:
    case PLAN_FILTER:
    case PLAN_UNION:
    case PLAN_WITH:
    case PLAN_RECURSIVE: return 0;
    default: return column_new_id(); // it is like no other
    }
}

// The digest of its rows, whatever their columns.
static Status digest_plan(Digester *digester, const Plan *plan, uint64_t *out) {
    TRY(check_limits(digester->ctx));
    uint64_t part;
    if (plan->kind == PLAN_PROJECT || plan->kind == PLAN_TAG) {
        TRY(digest_plan(digester, plan_input(plan), out));
        for (size_t i = 0; plan->kind == PLAN_PROJECT && i < plan->exprs.count; i++) {
            TRY(digest_expr(digester, plan->exprs.items[i], &part));
            define(digester, plan->output.items[i].id, part);
        }
        return OK;
    }
    if (plan->kind == PLAN_WITH || plan->kind == PLAN_RECURSIVE)
        define(digester, plan->shared.id, ++digester->leaf_count);
    *out = MIX(plan->kind, digest_details(digester, plan),
               plan->inputs.count == 0 ? ++digester->leaf_count : 0);
    FOR_EACH (input, plan->inputs) {
        TRY(digest_whole(digester, *input, &part));
        *out = hash_mix(*out, part);
    }
    TRY(digest_exprs(digester, plan->exprs, out));
    for (size_t i = 0; i < plan->output.count; i++)
        if (!meaning_of(digester, plan->output.items[i].id))
            define(digester, plan->output.items[i].id,
                   MIX(*out, i, plan->output.items[i].type->kind));
    return OK;
}

static Status digest_whole(Digester *digester, const Plan *plan, uint64_t *out) {
    TRY(digest_plan(digester, plan, out));
    FOR_EACH (column, plan->output)
        *out = hash_mix(*out, meaning_of(digester, column->id));
    return OK;
}

Status plan_digest(Ctx *ctx, const Plan *plan,
                   uint64_t (*of_source)(Ctx *ctx, const ScanInfo *scan), uint64_t *out) {
    return digest_whole(&(Digester){ctx, of_source, {ctx->arena}}, plan, out);
}
