// The aggregates whose result is a value from one of their rows.
#include "functions/aggregates/rows.h"

typedef struct {
    const Vector *const *columns; // NULL until a row is picked
    size_t row;
} Pick;

typedef struct {
    PickRule rule;
    RowComparator *compare;
} Judge;

static Judge judge_of(const Call *call) {
    const PickRule *rule = call->bound;
    return (Judge){*rule, comparator_for(call->types[rule->key])};
}

INLINE void challenge(const Judge *judge, Pick *best, Pick later) {
    PickRule rule = judge->rule;
    int order = !best->columns ? 1
                : rule.direction == 0
                    ? 0
                    : rule.direction * judge->compare(later.columns[rule.key], later.row,
                                                      best->columns[rule.key], best->row);
    if (order + rule.takes_later > 0)
        *best = later;
}

// States point into the batch while it is read, and only its winners are then copied.
static Status pick_update(Call *call, States states) {
    Judge judge = judge_of(call);
    const Vector *key = call->arguments[judge.rule.key];
    for (size_t i = 0; i < call->count; i++)
        if (judge.rule.takes_nulls || vector_is_valid(key, i))
            challenge(&judge, state_at(states, i), (Pick){call->arguments, i});
    uint32_t *winners = RAW_ARRAY(call->scratch, uint32_t, call->count);
    size_t count = 0;
    for (uint32_t i = 0; i < call->count; i++) {
        const Pick *best = state_at(states, i);
        winners[count] = i;
        count += best->columns == call->arguments && best->row == i;
    }
    if (count == 0)
        return OK;
    Batch rows =
        batch_take(call->scratch, &(Batch){call->count, call->argument_count, call->arguments},
                   winners, count);
    rows = batch_copy(call->heap, &rows);
    for (size_t i = 0; i < count; i++)
        *(Pick *)state_at(states, winners[i]) = (Pick){rows.columns, i};
    return OK;
}

static Status pick_merge(Call *call, States into, States from) {
    Judge judge = judge_of(call);
    for (size_t i = 0; i < call->count; i++) {
        const Pick *other = state_at(from, i);
        if (other->columns)
            challenge(&judge, state_at(into, i), *other);
    }
    return OK;
}

static Status pick_finish(Call *call, States states) {
    call->result = vector_new(call->scratch, call->type, 0);
    vector_reserve(call->scratch, call->result, call->count);
    for (size_t i = 0; i < call->count; i++) {
        const Pick *best = state_at(states, i);
        if (best->columns)
            vector_append_range(call->scratch, call->result, best->columns[0], best->row, 1);
        else
            vector_append_null(call->scratch, call->result);
    }
    return OK;
}

static Status pick_save(Call *call, const void *state, Text *out) {
    const Pick *best = state;
    if (best->columns)
        rows_save(call, best->columns, (Span){(uint32_t)best->row, 1}, out);
    return OK;
}

static Status pick_load(Call *call, Str saved, void *state) {
    Batch rows;
    TRY(rows_load(call, saved, &rows));
    *(Pick *)state = (Pick){rows.count > 0 ? rows.columns : NULL};
    return OK;
}

const AggregateOps pick_ops = {sizeof(Pick), pick_update, pick_merge,
                               pick_finish,  pick_save,   pick_load};

static Status bind_position(Binding *binding) {
    const Argument *flag = &binding->arguments[1];
    const Vector *ignores_nulls = NULL;
    if (flag->literal && flag->type->kind == TYPE_BOOLEAN)
        TRY(binding_constant(binding, 1, &ignores_nulls));
    if (!ignores_nulls || !vector_is_valid(ignores_nulls, 0))
        return raise_as(binding->ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                        "The second argument of `%s` must be TRUE or FALSE.", binding->name);
    binding->data = NEW(binding->ctx->arena, PickRule,
                        .takes_later = str_starts_with(str_of(binding->name), STR("last")),
                        .takes_nulls = vector_integer(ignores_nulls, 0) == 0);
    binding->label =
        arena_printf(binding->ctx->arena, "%s(%s%s)", binding->name,
                     binding->distinct ? "DISTINCT " : "", binding->arguments[0].label);
    binding->count = 1;
    return OK;
}

static Status bind_by(Binding *binding) {
    binding->data =
        NEW(binding->ctx->arena, PickRule, .key = 1,
            .direction = strcmp(binding->name, "max_by") == 0 ? 1 : -1, .takes_later = true);
    return OK;
}

enum { PICKS = HANDLES_NULLS | ALWAYS_NULLABLE | NEVER_FAILS | ORDER_SENSITIVE };

const Function pick_functions[] = {
    {.names = "first first_value any_value",
     .signature = "(expr any, ignoreNulls any = false) -> $1",
     .flags = PICKS,
     .bind = bind_position,
     .aggregate = &pick_ops,
     .doc = "The first row's value or, with `ignoreNulls`, the first value that is not NULL.",
     .example = {"first(x, true) FROM VALUES (NULL), (7), (9) AS t(x)", "7"}},
    {.names = "last last_value",
     .signature = "(expr any, ignoreNulls any = false) -> $1",
     .flags = PICKS,
     .bind = bind_position,
     .aggregate = &pick_ops,
     .doc = "The last row's value or, with `ignoreNulls`, the last value that is not NULL.",
     .example = {"last(x) FROM VALUES (7), (9) AS t(x)", "9"}},
    {.names = "max_by",
     .signature = "(x any, y orderable) -> $1",
     .flags = PICKS & ~ORDER_SENSITIVE,
     .bind = bind_by,
     .aggregate = &pick_ops,
     .doc = "`x` from the row with the greatest `y`.",
     .example = {"max_by(x, y) FROM VALUES ('oak', 7), ('ash', 9) AS t(x, y)", "ash"}},
    {.names = "min_by",
     .signature = "(x any, y orderable) -> $1",
     .flags = PICKS & ~ORDER_SENSITIVE,
     .bind = bind_by,
     .aggregate = &pick_ops,
     .doc = "`x` from the row with the least `y`.",
     .example = {"min_by(x, y) FROM VALUES ('oak', 7), ('ash', 9) AS t(x, y)", "oak"}},
    {0},
};
