// A running join: what building leaves for probing.
#pragma once

#include "exec/join/index.h"
#include "exec/sort/sort.h"

// Where a column comes from.
typedef struct {
    enum { FROM_PROBE, FROM_BUILD, FROM_MARK } side;
    size_t position;
} JoinColumn;

typedef LIST(JoinColumn) JoinColumnList;

// What is known of a row. MATCH_UNKNOWN is SQL's: an IN that compared NULL.
typedef enum { MATCH_NONE, MATCH_FOUND, MATCH_UNKNOWN } Match;

typedef struct {
    Operator *self;
    JoinPlan *plan;
    SortKeys build_keys;
    Table table; // the build side; where it is padded, row `table.count` is NULL
    JoinIndex index;
    bool has_build_rows, has_null_key; // in the whole build side, of which this may be a piece
    JoinColumnList output;
    ColumnList paired; // what the residual and the IN comparison read
    JoinColumnList paired_from;
    _Atomic uint8_t *matches; // of each build row, if they are emitted after probing
    Buffer match_memory;
} Join;

extern const TransformOps join_probe_ops;

static inline Operator *join_build_side(const Join *join) {
    return join->self->inputs.items[join->plan->build_input];
}

static inline Operator *join_probe_side(const Join *join) {
    return join->self->inputs.items[1 - join->plan->build_input];
}

// Joins the build rows, which it takes into `pool`, to the probe rows: if NULL, the probe side's.
Status join_piece(Job *job, const Join *whole, MemoryPool *pool, Store *build, const Store *probe,
                  Stage *into);
// The same for build rows of any size.
Status join_in_pieces(Job *job, const Join *whole, Store *build, Stage *into);

// The BOOLEAN column of a JOIN_MARK, from one Match for each row.
const Vector *join_marks(Arena *arena, const uint8_t *matches, size_t count);
// The left rows that a semi, anti or mark join gives, or the unmatched rows of an outer one.
Selection join_select_rows(Arena *arena, JoinKind kind, const uint8_t *matches, size_t count);
