// Reads a column of an ORC file, with all that is nested in it, as vectors of a table's type.
#pragma once

#include "sources/orc/runs.h"
#include "sources/orc/stripe.h"

typedef struct OrcColumn OrcColumn;

struct OrcColumn {
    OrcDirectory *directory;
    const OrcNode *node; // NULL if the file lacks it
    const Type *type;
    const Vector *fill; // its value in that case, or NULL
    LIST(OrcColumn *) children;
    bool needs_conversion;
    // For the current stripe.
    int64_t next_row; // of a column that is not nested in another
    OrcRuns present, first, second;
    Vector *dictionary, *full_dictionary; // once needed; the first has NULL as its last entry
    OrcStream entries;
    const TimeZone *writer_zone;
};

// The arena is never rewound, and lasts as long as the file is open.
Status orc_column_new(Arena *arena, OrcDirectory *directory, const FileTable *table, size_t field,
                      OrcColumn **out);
// For the directory's stripe. It adds the streams that it may read, in the stripe's arena.
Status orc_column_start(OrcColumn *column, FileRangeList *streams);
// Rows of that stripe, from one that no earlier call has passed. The result is in `arena`, and
// lasts until the next call.
Status orc_column_read(OrcColumn *column, Arena *arena, int64_t first, size_t count,
                       const Vector **out);

// ---- Its parts

// Starts the streams of a column that has no children, or of a list's lengths.
Status orc_values_start(OrcColumn *column);
// Fills in the first `count` values of a vector of the node's own type. For a column with a
// dictionary it gives codes, and the vector becomes one of those.
Status orc_values_read(OrcColumn *column, Arena *arena, size_t count, Vector *out);

// Whether values of the one type are those of the other as they are.
bool orc_is_stored_as(const Type *stored, const Type *type);
// Fails unless orc_convert takes the column.
Status orc_check_conversion(const OrcColumn *column);
// As ORC's readers do when a column's type has changed. What does not fit becomes NULL.
Status orc_convert(const OrcColumn *column, Arena *arena, const Vector *values, const Vector **out);
