// The evaluator's insides: compiled nodes, and the frames that they are evaluated in.
#pragma once

#include "base/hash.h"
#include "eval/evaluator.h"

typedef struct Node Node;
typedef struct Frame Frame;

// The rows that an expression is being evaluated for. A branch or a lambda makes a frame of its
// own, so every result is dense, and no kernel ever sees a row that a condition excluded.
struct Frame {
    const Batch *batch;
    Selection rows;  // of the batch
    uint64_t serial; // unique in the evaluator
    bool peeling;    // the batch is a dictionary's entries
    const Frame *parent;
    const uint32_t *parent_rows;
    ColumnList variables; // a lambda's parameters, and their values
    const Vector *const *values;
};

// What a node that reads one column has worked out for that column's current dictionary.
typedef struct {
    uint64_t identity;
    size_t rows_seen;
    bool failed;
    const Vector *results;
    Arena *arena;
} Peel;

enum { READS_NO_COLUMN = -1, READS_MORE = -2 };

struct Node {
    Call call; // first, so that run_lambda can find the node
    Evaluator *evaluator;
    const Expr *expr;
    Node **inputs;
    ptrdiff_t position; // of the only column that it is a pure function of, or as above
    bool needs_guard;   // it may raise or draw random numbers, so it must see no spare row
    Peel *peel;
    // Equal expressions share a node, so this is how each is computed once.
    uint64_t serial;
    const Vector *result;
    const Frame *frame;      // while its kernel runs
    const Vector *spread[2]; // a literal, repeated: flat, and narrow
    Node *same_hash;
    Map rows_seen; // for a function that reads positions: in each partition that it has left
};

struct Evaluator {
    Ctx *ctx;
    Arena *scratch;
    Node **roots;
    size_t root_count;
    uint64_t last_serial;
};

Status node_evaluate(Node *node, const Frame *frame, const Vector **out);
// The given rows of `parent`, which may repeat.
Frame frame_of_rows(Evaluator *evaluator, const Frame *parent, const uint32_t *rows, size_t count);

Status evaluate_call(Node *node, const Frame *frame, const Vector **out);
Status evaluate_logic(Node *node, const Frame *frame, const Vector **out);
Status evaluate_case(Node *node, const Frame *frame, const Vector **out);
Status evaluate_coalesce(Node *node, const Frame *frame, const Vector **out);
