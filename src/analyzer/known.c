// Takes up a relation where an earlier statement's analysis left it.
//
// Analysis changes the plan below it in place, so that is copied, with every Resolved that points
// into it. The columns keep their ids, so that attributes can be shared. That is why a statement
// takes up one relation, once: the other side of a self join is analysed as usual.
#include "analyzer/relations.h"
#include "base/hash.h"

typedef struct {
    Ctx *ctx;
    Map copies; // by the address of the original
} Cloner;

static Status clone_plan(Cloner *cloner, Plan **slot) {
    Ctx *ctx = cloner->ctx;
    void **known = map_slot_id(&cloner->copies, (uintptr_t)*slot);
    if (*known) {
        *slot = *known;
        return OK;
    }
    TRY(check_limits(ctx));
    Plan *plan = *slot = *known = arena_copy(ctx->arena, *slot, sizeof *plan);
    plan->inputs = list_clone(ctx->arena, plan->inputs);
    plan->exprs = list_clone(ctx->arena, plan->exprs);
    plan->output = list_clone(ctx->arena, plan->output);
    FOR_EACH (expr, plan->exprs)
        *expr = expr_copy(ctx, *expr);
    FOR_EACH (input, plan->inputs)
        TRY(clone_plan(cloner, input));
    return OK;
}

// Pushing to it then leaves the original's items alone.
static void seal_list(AttributeList *list) { list->capacity = list->count; }

static Status clone_resolved(Cloner *cloner, const Resolved **slot) {
    if (!*slot)
        return OK;
    void **known = map_slot_id(&cloner->copies, (uintptr_t)*slot);
    if (*known) {
        *slot = *known;
        return OK;
    }
    TRY(check_limits(cloner->ctx));
    Resolved *resolved = *known = arena_copy(cloner->ctx->arena, *slot, sizeof *resolved);
    *slot = resolved;
    resolved->aggregation = NULL; // only that of the top counts, which has none
    seal_list(&resolved->attributes);
    seal_list(&resolved->hidden);
    seal_list(&resolved->implicit);
    if (resolved->plan)
        TRY(clone_plan(cloner, &resolved->plan));
    if (resolved->deduplication)
        TRY(clone_plan(cloner, &resolved->deduplication));
    TRY(clone_resolved(cloner, &resolved->inputs[0]));
    TRY(clone_resolved(cloner, &resolved->inputs[1]));
    return clone_resolved(cloner, &resolved->below);
}

// Whether names mean here what they do at the top of a statement.
static bool stands_alone(const Analyzer *analyzer) {
    return !analyzer->ctes && !analyzer->correlation && !analyzer->function_parameters &&
           !analyzer->expansion && analyzer->references.count == 0 && !analyzer->is_nested;
}

Status take_up_known(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    KnownRelation *known = &analyzer->statement->known;
    *out = NULL;
    if (spec != known->spec || !stands_alone(analyzer))
        return OK;
    known->spec = NULL;
    const Resolved *copy = known->resolved;
    TRY(clone_resolved(&(Cloner){analyzer->ctx, {analyzer->ctx->arena}}, &copy));
    *out = (Resolved *)copy;
    return OK;
}
