// approx_top_k, and its three steps as functions of their own.
#include "functions/sketches/frequent.h"

enum { MOST_TRACKED = 1000000, AS_GIVEN = -1 };
enum { FIELD_SKETCH, FIELD_TRACKED, FIELD_ITEM, FIELD_DDL, FIELD_COUNT }; // of a state struct

typedef struct {
    const Type *item;
    const char *ddl;
    int32_t k, tracked;
} Request;

typedef struct {
    Frequent sketch;
    int32_t tracked;
} State;

static Status read_sketch(Call *call, Arena *arena, Str bytes, size_t first, Frequent *out) {
    const Request *request = call->bound;
    return frequent_read(arena, bytes, request->item, first, out)
               ? check_limits(call->ctx)
               : raise_not_a_sketch(call->ctx, E_UNNAMED, "approx_top_k");
}

static Status read_struct(Call *call, size_t row, State *out) {
    const Request *request = call->bound;
    Vector *const *fields = call->arguments[0]->children;
    Str ddl = vector_string(fields[FIELD_DDL], row);
    if (!str_equal_ignoring_case(ddl, str_of(request->ddl)))
        return raise_as(call->ctx, EXCEPTION_RUNTIME, E_APPROX_TOP_K_SKETCH_TYPE_NOT_MATCH,
                        "A sketch of `%.*s` is among those of `%s`.", STR_ARGUMENTS(ddl),
                        request->ddl);
    out->tracked = ((const int32_t *)fields[FIELD_TRACKED]->data)[row];
    return read_sketch(call, call->scratch, vector_string(fields[FIELD_SKETCH], row), 0,
                       &out->sketch);
}

static Status check_room(Ctx *ctx, int32_t k, int32_t tracked) {
    return k <= tracked ? OK
                        : raise_error(ctx, E_APPROX_TOP_K_MAX_ITEMS_TRACKED_LESS_THAN_K,
                                      "The top %d items cannot come from the %d that are tracked.",
                                      k, tracked);
}

// NULL goes after the items that are at least as frequent.
static void put_top_items(Call *call, size_t row, const Frequent *sketch) {
    const Request *request = call->bound;
    Arena *scratch = call->scratch;
    CounterList items = frequent_items(scratch, sketch);
    Vector *entries = call->result->children[0];
    size_t count = MIN(items.count + (sketch->nulls > 0), (size_t)request->k);
    int64_t nulls = sketch->nulls;
    for (size_t i = 0, next = 0; i < count; i++)
        if (next == items.count || nulls > items.items[next].count) {
            vector_append_null(scratch, entries->children[0]);
            vector_append_integer(scratch, entries->children[1], nulls);
            nulls = 0;
        } else {
            frequent_append_value(scratch, entries->children[0], &items.items[next]);
            vector_append_integer(scratch, entries->children[1], items.items[next++].count);
        }
    ((Span *)call->result->data)[row] =
        (Span){(uint32_t)vector_grow(scratch, entries, count), (uint32_t)count};
}

static bool estimate_row(Row row) {
    const Request *request = row.call->bound;
    State state;
    if (read_struct(row.call, row.index, &state) != OK ||
        check_room(row.call->ctx, request->k, state.tracked) != OK)
        return false;
    put_top_items(row.call, row.index, &state.sketch);
    return true;
}

KERNEL(estimate, map_rows, estimate_row)

// ---- Aggregates

static Frequent *started(Call *call, Arena *arena, State *state) {
    int32_t tracked = ((const Request *)call->bound)->tracked;
    if (unlikely(!state->sketch.slots))
        *state =
            (State){frequent_new(arena, tracked == AS_GIVEN ? MOST_TRACKED : tracked), tracked};
    return &state->sketch;
}

static Status add_values(Call *call, States states) {
    const Counter *counters = frequent_counters(call->scratch, call->arguments[0]);
    for (size_t i = 0; i < call->count; i++)
        frequent_add(call->heap, started(call, call->heap, state_at(states, i)), counters[i]);
    return OK;
}

static bool merge_one(Call *call, void *into, const void *from) {
    const State *other = from;
    State *state = into;
    if (!other->sketch.slots)
        return true;
    frequent_merge(call->heap, started(call, call->heap, state), &other->sketch);
    if (state->tracked == AS_GIVEN)
        state->tracked = other->tracked;
    return ((const Request *)call->bound)->tracked != AS_GIVEN ||
           state->tracked == other->tracked ||
           raise_as(call->ctx, EXCEPTION_RUNTIME, E_APPROX_TOP_K_SKETCH_SIZE_NOT_MATCH,
                    "One sketch tracks %d items and another %d. To combine them, give a size.",
                    state->tracked, other->tracked) == OK;
}

static Status add_structs(Call *call, States states) {
    for (size_t i = 0; i < call->count; i++) {
        ArenaMark mark = arena_mark(call->scratch);
        State other;
        TRY(read_struct(call, i, &other));
        if (!merge_one(call, state_at(states, i), &other))
            return FAILED;
        arena_rewind(call->scratch, mark);
    }
    return OK;
}

static Status merge(Call *call, States into, States from) {
    return merge_states(call, into, from, merge_one);
}

static Status save(Call *call, const void *data, Text *out) {
    const State *state = data;
    if (state->sketch.slots) {
        sketch_write(out, (uint32_t)state->tracked, 4);
        sketch_write(out, frequent_leading_run(&state->sketch), 4);
        frequent_write(&state->sketch, ((const Request *)call->bound)->item, out);
    }
    return OK;
}

static Status load(Call *call, Str saved, void *data) {
    State *state = data;
    SketchReader in = {saved};
    state->tracked = (int32_t)sketch_read(&in, 4);
    size_t first = sketch_read(&in, 4);
    return saved.length > 0 ? read_sketch(call, call->heap, in.rest, first, &state->sketch) : OK;
}

// Spark's last step merges the saved state into an empty one, which decides the order of ties.
static Status final_state(Call *call, const State *state, State *out) {
    Call last = *call;
    last.heap = call->scratch;
    State loaded = *state;
    if (state->sketch.slots) {
        Text bytes = {call->scratch};
        frequent_write(&state->sketch, ((const Request *)call->bound)->item, &bytes);
        TRY(read_sketch(call, call->scratch, text_str(&bytes), 0, &loaded.sketch));
    }
    *out = (State){0};
    started(&last, last.heap, out);
    return merge_one(&last, out, &loaded) ? check_limits(call->ctx) : FAILED;
}

static void put_struct(Call *call, size_t row, const State *state) {
    const Request *request = call->bound;
    Vector **fields = call->result->children;
    Text bytes = {call->scratch};
    frequent_write(&state->sketch, request->item, &bytes);
    ((View *)fields[FIELD_SKETCH]->data)[row] = view_of(text_str(&bytes));
    ((int32_t *)fields[FIELD_TRACKED]->data)[row] = state->tracked;
    vector_set_null(call->scratch, fields[FIELD_ITEM], row);
    ((View *)fields[FIELD_DDL]->data)[row] = view_of(str_of(request->ddl));
}

static Status finish(Call *call, States states) {
    for (size_t i = 0; i < call->count; i++) {
        State state;
        TRY(final_state(call, state_at(states, i), &state));
        if (call->type->kind == TYPE_STRUCT)
            put_struct(call, i, &state);
        else
            put_top_items(call, i, &state.sketch);
    }
    return OK;
}

// ---- Binding

static bool is_countable(const Type *type) {
    return type_is_numeric(type) || type_is_timestamp(type) || type->kind == TYPE_BOOLEAN ||
           type->kind == TYPE_DATE || type->kind == TYPE_STRING;
}

static const Type *item_of_struct(const Type *type) {
    return type->fields.count == FIELD_COUNT &&
                   type_child(type, FIELD_SKETCH)->kind == TYPE_BINARY &&
                   type_child(type, FIELD_TRACKED)->kind == TYPE_INT &&
                   type_child(type, FIELD_DDL)->kind == TYPE_STRING
               ? type_child(type, FIELD_ITEM)
               : &type_void;
}

static Status read_positive(Binding *binding, size_t at, const char *what, int32_t *out) {
    const Vector *given;
    TRY(sketch_bind_size(binding, at, E_DATATYPE_MISMATCH__TYPE_CHECK_FAILURE_WITH_HINT, out));
    TRY(binding_constant(binding, at, &given));
    bool may_defer = *out == AS_GIVEN && strcmp(binding->name, "approx_top_k_combine") == 0;
    if (*out <= 0 && !may_defer)
        return raise_error(binding->ctx,
                           vector_is_valid(given, 0) ? E_APPROX_TOP_K_NON_POSITIVE_ARG
                                                     : E_APPROX_TOP_K_NULL_ARG,
                           "The %s of `%s` must be a positive number.", what, binding->name);
    return OK;
}

static const Type *result_type(Arena *arena, const Request *request) {
    if (request->k == 0)
        return type_struct(arena, LIST_OF(arena, FieldList, {"sketch", &type_binary},
                                          {"maxItemsTracked", &type_int},
                                          {"itemDataType", request->item, true},
                                          {"itemDataTypeDDL", &type_string}));
    FieldList fields =
        LIST_OF(arena, FieldList, {"item", request->item, true}, {"count", &type_bigint});
    return type_array(arena, type_struct(arena, fields), false);
}

// What a function takes and gives.
typedef struct {
    bool takes_struct, gives_items;
} Step;

static Status bind_step(Binding *binding) {
    Ctx *ctx = binding->ctx;
    const Step *step = binding->function->variant;
    const Type *given = binding->arguments[0].type,
               *item = step->takes_struct ? item_of_struct(given) : given;
    if (!is_countable(item))
        return raise_error(ctx, E_DATATYPE_MISMATCH__TYPE_CHECK_FAILURE_WITH_HINT,
                           "`%s` cannot take the type %s.", binding->name,
                           type_sql(ctx->arena, given));
    Request *request = NEW(ctx->arena, Request, item,
                           item->kind == TYPE_STRING ? "item string not null"
                                                     : arena_printf(ctx->arena, "item %s NOT NULL",
                                                                    type_sql(ctx->arena, item)));
    if (step->gives_items)
        TRY(read_positive(binding, 1, "k", &request->k));
    if (binding->function->aggregate)
        TRY(read_positive(binding, binding->count - 1, "maxItemsTracked", &request->tracked));
    if (request->tracked > MOST_TRACKED)
        return raise_error(ctx, E_APPROX_TOP_K_MAX_ITEMS_TRACKED_EXCEEDS_LIMIT,
                           "`%s` can track at most %d items.", binding->name, MOST_TRACKED);
    if (!step->takes_struct)
        TRY(check_room(ctx, request->k, request->tracked));
    binding->result = result_type(ctx->arena, request);
    binding->data = request;
    binding->count = 1;
    return OK;
}

static const AggregateOps values_ops = {sizeof(State), add_values, merge, finish, save, load, true},
                          structs_ops = {sizeof(State), add_structs, merge, finish,
                                         save,          load,        true};

#define TREES " FROM VALUES ('oak'), ('ash'), ('oak') AS t(x)"

const Function top_k_functions[] = {
    {.names = "approx_top_k",
     .signature = "(expr any, k int = 5, maxItemsTracked int = 10000) -> ?",
     .flags = HANDLES_NULLS | NEVER_NULL | ORDER_SENSITIVE,
     .bind = bind_step,
     .aggregate = &values_ops,
     .variant = &(const Step){.gives_items = true},
     .doc = "The `k` most frequent values, each an `item` with its `count`. They are exact while "
            "there are at most `maxItemsTracked` distinct ones.",
     .example = {"approx_top_k(x, 1)" TREES, "[{oak, 2}]"}},
    {.names = "approx_top_k_accumulate",
     .signature = "(expr any, maxItemsTracked int = 10000) -> ?",
     .flags = HANDLES_NULLS | NEVER_NULL | ORDER_SENSITIVE,
     .bind = bind_step,
     .aggregate = &values_ops,
     .variant = &(const Step){0},
     .doc = "A sketch of the most frequent values, to store or combine.",
     .example = {"approx_top_k_estimate(approx_top_k_accumulate(x), 1)" TREES, "[{oak, 2}]"}},
    {.names = "approx_top_k_combine",
     .signature = "(state struct, maxItemsTracked int = -1) -> ?",
     .flags = NEVER_NULL | ORDER_SENSITIVE,
     .bind = bind_step,
     .aggregate = &structs_ops,
     .variant = &(const Step){.takes_struct = true},
     .doc = "The merger of sketches from `approx_top_k_accumulate`.",
     .example = {"approx_top_k_estimate(approx_top_k_combine(s), 1) FROM (SELECT "
                 "approx_top_k_accumulate(x) s" TREES " GROUP BY x)",
                 "[{oak, 2}]"}},
    {.names = "approx_top_k_estimate",
     .signature = "(state struct, k int = 5) -> ?",
     .bind = bind_step,
     .kernel = estimate,
     .variant = &(const Step){.takes_struct = true, .gives_items = true},
     .doc = "The `k` most frequent values in such a sketch, with their counts.",
     .example = {"approx_top_k_estimate(approx_top_k_accumulate(x))" TREES,
                 "[{oak, 2}, {ash, 1}]"}},
    {0},
};
