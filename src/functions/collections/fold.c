// Folding an array into one value. The lambda runs once for each position, on every array that is
// that long.
#include "functions/collections/lambdas.h"
#include "vector/selection.h"

enum { STEPS_BETWEEN_SWEEPS = 32 };

typedef struct {
    // The rows that are still going, and for each its state and its next element.
    uint32_t *owners, *elements;
    const Vector *states;
    // The last states of the others, in the order they finished, and each row's place among them.
    Arena *arena;
    Vector *finished;
    uint32_t *places;
} Fold;

// Sets aside the rows that have no element at `step`.
static void retire_rows(Call *call, Fold *fold, size_t step) {
    size_t count = fold->states->count, going_count = 0, done_count = 0;
    uint32_t *going = selection_buffer(call->scratch, count);
    uint32_t *done = selection_buffer(call->scratch, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t owner = fold->owners[i];
        Span span = list_at(call, call->arguments[0], owner);
        fold->owners[going_count] = owner;
        fold->elements[going_count] = span.start + (uint32_t)step;
        fold->places[owner] = (uint32_t)(fold->finished->count + done_count);
        going[going_count] = done[done_count] = i;
        going_count += step < span.length;
        done_count += step >= span.length;
    }
    if (done_count == 0)
        return;
    vector_append_rows(fold->arena, fold->finished, fold->states, done, done_count);
    fold->states = vector_take(call->scratch, fold->states, going, going_count);
}

// Frees the states of earlier steps, which a long array would otherwise pile up.
static void sweep(Call *call, Fold *fold, ArenaMark scratch_mark) {
    ArenaMark mark = arena_mark(fold->arena);
    const Vector *saved = vector_copy(fold->arena, fold->states);
    call_rewind(call, scratch_mark);
    fold->states = vector_copy(call->scratch, saved);
    arena_rewind(fold->arena, mark);
}

static Status run_steps(Call *call, Fold *fold) {
    Arena *scratch = call->scratch;
    ArenaMark mark = arena_mark(scratch);
    for (size_t step = 0;; step++) {
        retire_rows(call, fold, step);
        size_t count = fold->states->count;
        if (count == 0)
            return OK;
        const Vector *parameters[] = {
            fold->states,
            vector_take(scratch, call->arguments[0]->children[0], fold->elements, count)};
        TRY(call->run_lambda(call, 2, parameters, fold->owners, count, &fold->states));
        if ((step + 1) % STEPS_BETWEEN_SWEEPS == 0)
            sweep(call, fold, mark);
    }
}

// The last state of each row; for a NULL array, the first.
static Status fold_rows(Call *call, const Vector **out) {
    Arena *scratch = call->scratch;
    Fold fold = {.owners = selection_range(scratch, 0, call->count),
                 .elements = selection_buffer(scratch, call->count),
                 .states = call->arguments[1],
                 .arena = arena_create(call->ctx->pool),
                 .places = selection_buffer(scratch, call->count)};
    fold.finished = vector_new(fold.arena, call->types[1], 0);
    Status status = run_steps(call, &fold);
    if (status == OK)
        *out = vector_take(scratch, vector_copy(scratch, fold.finished), fold.places, call->count);
    arena_release(fold.arena);
    return status;
}

static Status aggregate(Call *call) {
    Arena *scratch = call->scratch;
    const Vector *values;
    TRY(fold_rows(call, &values));
    uint32_t *owners = selection_buffer(scratch, call->count), count = 0;
    uint32_t *places = selection_buffer(scratch, call->count);
    for (uint32_t i = 0; i < call->count; i++) {
        owners[count] = i;
        places[i] = vector_is_valid(call->arguments[0], i) ? count++ : NO_ELEMENT;
    }
    const Vector *states = values = vector_take(scratch, values, owners, count);
    if (call->argument_count == 4)
        TRY(call->run_lambda(call, 3, &states, owners, count, &values));
    call->result = elements_take(scratch, values, places, call->count);
    return OK;
}

static Status bind_aggregate(Binding *binding) {
    TRY(bind_higher_order(binding));
    binding->nullable |= binding->count < 4 || binding->arguments[3].nullable;
    return OK;
}

const Function fold_functions[] = {
    {.names = "aggregate reduce",
     .signature = "(array array<T>, start A, merge strict lambda(A, T) -> A) -> A",
     .flags = HANDLES_NULLS | NEVER_FAILS,
     .bind = bind_aggregate,
     .kernel = aggregate,
     .label = "$0($*, lambdafunction(" LAMBDA_VARIABLE_LABEL ", " LAMBDA_VARIABLE_LABEL "))",
     .doc = "Merges each element in turn into a state that begins as `start`, and gives the last "
            "state, or what `finish` makes of it.",
     .example = {"aggregate(array(7, 4), 0, (sum, x) -> sum + x, sum -> sum * 2)", "22"}},
    {.names = "aggregate reduce",
     .signature =
         "(array array<T>, start A, merge strict lambda(A, T) -> A, finish lambda(A) -> U) -> U",
     .flags = HANDLES_NULLS | NEVER_FAILS,
     .bind = bind_aggregate,
     .kernel = aggregate},
    {0},
};
