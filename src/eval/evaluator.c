#include "eval/node.h"

// Past this, a dictionary's results would no longer stay in the cache.
enum { LARGEST_PEELED_DICTIONARY = 1 << 17 };

static Frame root_frame(Evaluator *evaluator, const Batch *batch, Selection rows) {
    return (Frame){.batch = batch, .rows = rows, .serial = ++evaluator->last_serial};
}

Frame frame_of_rows(Evaluator *evaluator, const Frame *parent, const uint32_t *rows, size_t count) {
    Frame frame = root_frame(evaluator, parent->batch, (Selection){rows, count});
    frame.peeling = parent->peeling;
    frame.parent = parent;
    frame.parent_rows = rows;
    if (parent->rows.rows) {
        uint32_t *composed = selection_buffer(evaluator->scratch, count);
        for (size_t i = 0; i < count; i++)
            composed[i] = parent->rows.rows[rows[i]];
        frame.rows.rows = composed;
    }
    return frame;
}

static const Vector *variable_values(Arena *scratch, const Frame *frame, ColumnId id) {
    ptrdiff_t position = column_find(frame->variables, id);
    if (position >= 0)
        return frame->values[position];
    return vector_take(scratch, variable_values(scratch, frame->parent, id), frame->parent_rows,
                       frame->rows.count);
}

static Status compute(Node *node, const Frame *frame, const Vector **out) {
    Arena *scratch = node->evaluator->scratch;
    switch (node->expr->kind) {
    case EXPR_LITERAL:
        *out = vector_repeat(scratch, node->expr->literal, 0, frame->rows.count);
        break;
    case EXPR_COLUMN:
        *out = vector_select(scratch, frame->batch->columns[node->position], frame->rows);
        break;
    case EXPR_VARIABLE: *out = variable_values(scratch, frame, node->expr->column); break;
    case EXPR_AND:
    case EXPR_OR: return evaluate_logic(node, frame, out);
    case EXPR_CASE: return evaluate_case(node, frame, out);
    case EXPR_COALESCE: return evaluate_coalesce(node, frame, out);
    default: return evaluate_call(node, frame, out);
    }
    return OK;
}

// An entry that no live row uses must not raise, so a failure only sends us back to the rows.
static void compute_entries(Node *node, const Vector *dictionary) {
    Evaluator *evaluator = node->evaluator;
    ArenaMark mark = arena_mark(evaluator->scratch);
    Batch entries =
        batch_new(evaluator->scratch, (size_t)node->position + 1, dictionary->count, NULL);
    entries.columns[node->position] = dictionary;
    Frame frame = root_frame(evaluator, &entries, (Selection){NULL, entries.count});
    frame.peeling = true;
    const Vector *results;
    node->peel->failed = compute(node, &frame, &results) != OK;
    if (!node->peel->failed) {
        Vector *kept = vector_copy(node->peel->arena, results);
        kept->identity = vector_new_identity();
        node->peel->results = kept;
    }
    arena_rewind(evaluator->scratch, mark);
}

// The node's value for each entry of its column's dictionary, or NULL. They are computed once the
// rows seen have cost about as much as the entries will.
static const Vector *peeled_results(Node *node, const Vector *column, size_t row_count) {
    if (column->encoding != ENCODING_DICTIONARY || column->dictionary->identity == 0 ||
        column->dictionary->count > LARGEST_PEELED_DICTIONARY)
        return NULL;
    Peel *peel = node->peel;
    if (peel->identity != column->dictionary->identity) {
        arena_reset(peel->arena);
        *peel = (Peel){.identity = column->dictionary->identity, .arena = peel->arena};
    }
    peel->rows_seen += row_count;
    if (!peel->results && !peel->failed && 2 * peel->rows_seen >= column->dictionary->count)
        compute_entries(node, column->dictionary);
    return peel->results;
}

Status node_evaluate(Node *node, const Frame *frame, const Vector **out) {
    if (node->serial != frame->serial) {
        Arena *scratch = node->evaluator->scratch;
        const Vector *column =
            node->peel && !frame->peeling ? frame->batch->columns[node->position] : NULL;
        const Vector *entries = column ? peeled_results(node, column, frame->rows.count) : NULL;
        const Vector *result;
        if (entries)
            result = vector_dictionary(scratch, entries,
                                       vector_select(scratch, column, frame->rows)->data,
                                       frame->rows.count);
        else if (frame->rows.count == 0)
            result = vector_new(scratch, node->expr->type, 0);
        else
            TRY(compute(node, frame, &result));
        node->result = result;
        node->serial = frame->serial;
    }
    *out = node->result;
    return OK;
}

Status evaluator_run(Evaluator *evaluator, const Batch *batch, const Vector **results) {
    Frame frame = root_frame(evaluator, batch, (Selection){NULL, batch->count});
    for (size_t i = 0; i < evaluator->root_count; i++)
        TRY(node_evaluate(evaluator->roots[i], &frame, &results[i]));
    return OK;
}

Status evaluator_run_one(Evaluator *evaluator, size_t index, const Batch *batch, Selection rows,
                         const Vector **out) {
    Frame frame = root_frame(evaluator, batch, rows);
    return node_evaluate(evaluator->roots[index], &frame, out);
}

Status evaluator_filter(Evaluator *evaluator, const Batch *batch, Selection *rows) {
    Frame frame = root_frame(evaluator, batch, *rows);
    for (size_t i = 0; i < evaluator->root_count && rows->count > 0; i++) {
        if (rows->count < frame.rows.count)
            frame = root_frame(evaluator, batch, *rows);
        const Vector *condition;
        TRY(node_evaluate(evaluator->roots[i], &frame, &condition));
        *rows = selection_of_true(evaluator->scratch, *rows, condition);
    }
    return OK;
}

Status evaluate_constant(Ctx *ctx, const Expr *expr, const Vector **out) {
    if (expr->kind == EXPR_LITERAL) {
        *out = expr->literal;
        return OK;
    }
    Expr *root = (Expr *)expr;
    Evaluator *evaluator;
    TRY(evaluator_new(ctx, ctx->arena, (ExprList){&root, 1}, (ColumnList){0}, &evaluator));
    const Vector *value = NULL;
    TRY(evaluator_run(evaluator, &(Batch){.count = 1}, &value));
    *out = vector_retype(ctx->arena, vector_copy(ctx->arena, value), expr->type);
    return OK;
}
