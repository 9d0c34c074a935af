// AND, OR, CASE and COALESCE. An input sees only the rows that reach it, which ANSI errors need.
#include "eval/node.h"

// Evaluates `node` for some of the frame's rows.
static Status evaluate_rows(Node *node, const Frame *frame, Selection rows, const Vector **out) {
    if (rows.count == frame->rows.count)
        return node_evaluate(node, frame, out);
    Frame part = frame_of_rows(node->evaluator, frame, rows.rows, rows.count);
    return node_evaluate(node, &part, out);
}

static const uint8_t *invert_flags(Arena *arena, const uint8_t *flags, size_t count) {
    uint8_t *inverted = RAW_ARRAY(arena, uint8_t, count);
    for (size_t i = 0; i < count; i++)
        inverted[i] = !flags[i];
    return inverted;
}

static const uint8_t *valid_flags(Arena *arena, const uint64_t *validity, size_t count) {
    uint8_t *flags = RAW_ARRAY(arena, uint8_t, count);
    for (size_t i = 0; i < count; i++)
        flags[i] = bitmap_get(validity, i);
    return flags;
}

typedef struct {
    uint8_t decider; // the value that settles a row: FALSE for AND, TRUE for OR
    uint8_t *open;   // rows that no input has settled
    uint8_t *saw_null;
    size_t count;
} Logic;

static void absorb_input(Arena *arena, Logic *logic, Selection rows, const Vector *input) {
    const uint8_t *restrict values = input->data;
    uint8_t *restrict open = logic->open, decider = logic->decider;
    if (input->validity) {
        if (!logic->saw_null)
            logic->saw_null = NEW_ARRAY(arena, uint8_t, logic->count);
        for (size_t i = 0; i < rows.count; i++) {
            bool is_null = !bitmap_get(input->validity, i);
            open[selection_row(rows, i)] &= is_null | (values[i] != decider);
            logic->saw_null[selection_row(rows, i)] |= is_null;
        }
    } else if (rows.rows) {
        for (size_t i = 0; i < rows.count; i++)
            open[rows.rows[i]] = values[i] ^ decider;
    } else {
        for (size_t i = 0; i < rows.count; i++)
            open[i] &= values[i] ^ decider;
    }
}

Status evaluate_logic(Node *node, const Frame *frame, const Vector **out) {
    Arena *scratch = node->evaluator->scratch;
    Selection all = {NULL, frame->rows.count}, rows = all;
    Logic logic = {node->expr->kind == EXPR_OR,
                   memset(arena_allocate(scratch, all.count), 1, all.count), NULL, all.count};
    for (size_t i = 0; i < node->expr->inputs.count; i++) {
        if (i > 0)
            rows = selection_of_flags(scratch, all, logic.open);
        if (rows.count == 0)
            break;
        if (!node->inputs[i]->needs_guard && 2 * rows.count > all.count)
            rows = all; // cheaper than picking the rows out
        const Vector *input;
        TRY(evaluate_rows(node->inputs[i], frame, rows, &input));
        absorb_input(scratch, &logic, rows, vector_flatten(scratch, input));
    }
    const uint8_t *values =
        logic.decider ? invert_flags(scratch, logic.open, all.count) : logic.open;
    Vector *result = vector_wrap(scratch, &type_boolean, values, all.count);
    for (size_t i = 0; logic.saw_null && i < all.count; i++)
        if (logic.saw_null[i] & logic.open[i])
            vector_set_null(scratch, result, i);
    *out = result;
    return OK;
}

// The result of a CASE or COALESCE, put together from its branches.
typedef struct {
    Arena *arena;
    const Type *type;
    size_t count;
    Vector *merged;
    const Vector *result;
} Merge;

static void merge_rows(Merge *merge, Selection rows, const Vector *values) {
    if (rows.count == merge->count) {
        merge->result = values;
    } else if (rows.count > 0) {
        if (!merge->merged)
            merge->result = merge->merged = vector_new(merge->arena, merge->type, merge->count);
        vector_scatter(merge->arena, merge->merged, values, rows.rows);
    }
}

static Status merge_branch(Merge *merge, Node *branch, const Frame *frame, Selection rows) {
    const Vector *values = NULL;
    if (rows.count > 0)
        TRY(evaluate_rows(branch, frame, rows, &values));
    merge_rows(merge, rows, values);
    return OK;
}

Status evaluate_case(Node *node, const Frame *frame, const Vector **out) {
    Arena *scratch = node->evaluator->scratch;
    Merge merge = {scratch, node->expr->type, frame->rows.count};
    Selection rest = {NULL, merge.count};
    size_t last = node->expr->inputs.count - 1;
    for (size_t i = 0; i < last && rest.count > 0; i += 2) {
        const Vector *condition;
        TRY(evaluate_rows(node->inputs[i], frame, rest, &condition));
        const uint8_t *flags = vector_true_flags(scratch, condition);
        TRY(merge_branch(&merge, node->inputs[i + 1], frame,
                         selection_of_flags(scratch, rest, flags)));
        rest = selection_of_flags(scratch, rest, invert_flags(scratch, flags, rest.count));
    }
    TRY(merge_branch(&merge, node->inputs[last], frame, rest));
    *out = merge.result;
    return OK;
}

Status evaluate_coalesce(Node *node, const Frame *frame, const Vector **out) {
    Arena *scratch = node->evaluator->scratch;
    Merge merge = {scratch, node->expr->type, frame->rows.count};
    Selection rest = {NULL, merge.count};
    for (size_t i = 0; rest.count > 0; i++) {
        const Vector *values;
        TRY(evaluate_rows(node->inputs[i], frame, rest, &values));
        const uint64_t *validity = vector_validity(scratch, values);
        if (!validity || i + 1 == node->expr->inputs.count) {
            merge_rows(&merge, rest, values);
            break;
        }
        const uint8_t *flags = valid_flags(scratch, validity, rest.count);
        Selection present = selection_of_flags(scratch, (Selection){NULL, rest.count}, flags);
        merge_rows(&merge, selection_of_flags(scratch, rest, flags),
                   vector_select(scratch, values, present));
        rest = selection_of_flags(scratch, rest, invert_flags(scratch, flags, rest.count));
    }
    *out = merge.result;
    return OK;
}
