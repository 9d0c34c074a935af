// NULLs and nesting. A stream has nothing for a row in which the column, or one around it, is NULL,
// so values are decoded side by side and then spread out.
#include "sources/orc/column.h"

enum { SMALL_DICTIONARY = 256, ROWS_FOR_EACH_ENTRY = 4 }; // a larger one is of no use to operators
enum { MOST_BYTES_FOR_A_ROW = 48 };                       // while one node is decoded

// ---- Setting up

static void free_streams(void *object) {
    OrcColumn *column = object;
    buffer_free(&column->present.stream.plain);
    buffer_free(&column->first.stream.plain);
    buffer_free(&column->second.stream.plain);
    buffer_free(&column->entries.plain);
}

static Status open_column(Arena *arena, OrcDirectory *directory, const OrcNode *node,
                          const Type *type, OrcColumn **out) {
    Ctx *ctx = directory->input->ctx;
    TRY(check_limits(ctx));
    OrcColumn *column = *out = NEW_ARRAY(arena, OrcColumn, 1);
    column->directory = directory;
    column->node = node;
    column->type = type;
    if (!node)
        return OK;
    arena_defer(arena, free_streams, column);
    bool nests_alike = (node->kind == ORC_STRUCT && type->kind == TYPE_STRUCT) ||
                       (node->kind == ORC_LIST && type->kind == TYPE_ARRAY) ||
                       (node->kind == ORC_MAP && type->kind == TYPE_MAP);
    if (!nests_alike) {
        column->needs_conversion = !node->type || !orc_is_stored_as(node->type, type);
        return orc_check_conversion(column);
    }
    for (size_t i = 0; i < type->fields.count; i++) {
        const OrcNode *inner;
        OrcColumn *child;
        if (node->kind == ORC_STRUCT)
            TRY(orc_find_child(ctx, node, type->fields.items[i].name, &inner));
        else
            inner = &node->children.items[i];
        TRY(open_column(arena, directory, inner, type_child(type, i), &child));
        list_push(arena, &column->children, child);
    }
    return OK;
}

Status orc_column_new(Arena *arena, OrcDirectory *directory, const FileTable *table, size_t field,
                      OrcColumn **out) {
    const OrcNode *node;
    TRY(orc_find_column(directory->input->ctx, table, directory->input->footer, field, &node));
    TRY(open_column(arena, directory, node, table->data_fields.items[field].type, out));
    (*out)->fill = file_table_fill(table, field);
    return OK;
}

Status orc_column_start(OrcColumn *column, FileRangeList *streams) {
    OrcDirectory *directory = column->directory;
    column->next_row = 0;
    if (!column->node)
        return OK;
    const FileRange *own = directory->columns[column->node->column].streams;
    for (size_t kind = 0; kind <= ORC_ROW_INDEX; kind++)
        if (own[kind].size > 0)
            list_push(directory->arena, streams, own[kind]);
    orc_runs_start(&column->present, directory->input, own[ORC_PRESENT], RUNS_OF_BITS, false);
    FOR_EACH (child, column->children)
        TRY(orc_column_start(*child, streams));
    return orc_values_start(column);
}

// ---- NULLs

// Which rows have a value.
typedef struct {
    size_t count, values;
    const uint8_t *flags; // NULL if all do
} Presence;

static bool has_nulls(const OrcColumn *column) { return column->present.stream.range.size > 0; }

INLINE void spread_as(char *data, Presence rows, const void *filler, size_t width) {
    for (size_t row = rows.count, value = rows.values; row > value;) {
        row--;
        value -= rows.flags[row];
        memcpy(data + row * width, rows.flags[row] ? data + value * width : filler, width);
    }
}

// Moves values from the start of `data` to their rows, and gives the other rows the filler.
static void spread(void *data, Presence rows, const void *filler, size_t width) {
    switch (width) {
    case 1: spread_as(data, rows, filler, 1); break;
    case 2: spread_as(data, rows, filler, 2); break;
    case 4: spread_as(data, rows, filler, 4); break;
    case 8: spread_as(data, rows, filler, 8); break;
    case 16: spread_as(data, rows, filler, 16); break;
    default: break;
    }
}

static Status read_presence(OrcColumn *column, Arena *arena, Presence *rows) {
    if (!has_nulls(column))
        return OK;
    uint8_t *flags = RAW_ARRAY(arena, uint8_t, rows->count);
    size_t values = 0;
    TRY(orc_runs_read(&column->present, rows->values, flags));
    for (size_t i = 0; i < rows->values; i++)
        values += flags[i];
    spread(flags, *rows, &(uint8_t){0}, 1);
    *rows = (Presence){rows->count, values, values < rows->count ? flags : NULL};
    return OK;
}

static void add_nulls(Arena *arena, Vector *vector, Presence rows) {
    static const char zeros[sizeof(View)];
    if (!rows.flags)
        return;
    if (vector->dictionary) {
        spread(vector->data, rows, &(uint32_t){(uint32_t)vector->dictionary->count - 1},
               sizeof(uint32_t));
        return;
    }
    spread(vector->data, rows, zeros, layout_width(vector->type->layout));
    vector->validity = NEW_ARRAY(arena, uint64_t, bitmap_words(rows.count));
    for (size_t row = 0; row < rows.count; row++)
        vector->validity[row / 64] |= (uint64_t)rows.flags[row] << row % 64;
}

// ---- Reading

static Status read_rows(OrcColumn *column, Arena *arena, Presence rows, const Vector **out);

static Status read_children(OrcColumn *column, Arena *arena, Presence rows, Vector *vector) {
    vector->children = RAW_ARRAY(arena, Vector *, column->children.count);
    for (size_t i = 0; i < column->children.count; i++) {
        const Vector *child;
        TRY(read_rows(column->children.items[i], arena, rows, &child));
        vector->children[i] = (Vector *)vector_flatten(arena, child);
    }
    if (column->type->kind == TYPE_MAP && vector->children[0]->validity)
        return raise_damaged_orc(column->directory->input, "a map has a key that is NULL");
    return OK;
}

static Status read_lists(OrcColumn *column, Arena *arena, size_t count, Vector *vector) {
    uint64_t *lengths = RAW_ARRAY(arena, uint64_t, count);
    size_t total = 0;
    TRY(orc_runs_read(&column->first, count, lengths));
    for (size_t i = 0; i < count; i++) {
        if (lengths[i] > INT32_MAX - total)
            return raise_damaged_orc(column->directory->input, "its lists are too long");
        ((Span *)vector->data)[i] = (Span){(uint32_t)total, (uint32_t)lengths[i]};
        total += lengths[i];
    }
    return read_children(column, arena, (Presence){total, total}, vector);
}

// The rows are those that the column around it has.
static Status read_rows(OrcColumn *column, Arena *arena, Presence rows, const Vector **out) {
    Ctx *ctx = column->directory->input->ctx;
    const OrcNode *node = column->node;
    TRY(check_limits(ctx));
    if (rows.count > BATCH_ROWS &&
        pool_used(ctx->pool) + rows.count * MOST_BYTES_FOR_A_ROW > pool_limit(ctx->pool))
        return raise_out_of_memory(ctx, rows.count * MOST_BYTES_FOR_A_ROW);
    if (!node || rows.values == 0) {
        *out = vector_nulls(arena, column->type, rows.count);
        if (rows.count == 0)
            ((Vector *)*out)->validity = NULL;
        return OK;
    }
    const Type *type = column->needs_conversion ? node->type : column->type;
    Vector *vector = vector_wrap(
        arena, type, arena_allocate(arena, rows.count * layout_width(type->layout)), rows.count);
    TRY(read_presence(column, arena, &rows));
    TRY(node->type                 ? orc_values_read(column, arena, rows.values, vector)
        : node->kind == ORC_STRUCT ? read_children(column, arena, rows, vector)
                                   : read_lists(column, arena, rows.values, vector));
    add_nulls(arena, vector, rows);
    *out = vector;
    return column->needs_conversion ? orc_convert(column, arena, vector_flatten(arena, vector), out)
                                    : OK;
}

// ---- Moving on

static Status check_indexed(OrcColumn *column, size_t group, bool *is_indexed) {
    const OrcIndexEntry *entry;
    if (!column->node)
        return OK;
    TRY(orc_index_entry(column->directory, column->node, group, &entry));
    *is_indexed &= entry != NULL;
    FOR_EACH (child, column->children)
        TRY(check_indexed(*child, group, is_indexed));
    return OK;
}

static Status seek(OrcColumn *column, size_t group) {
    if (!column->node)
        return OK;
    Str positions = column->directory->columns[column->node->column].index.items[group].positions;
    if (has_nulls(column))
        TRY(orc_runs_seek(&column->present, &positions));
    if (column->first.stream.input)
        TRY(orc_runs_seek(&column->first, &positions));
    if (column->second.stream.input)
        TRY(orc_runs_seek(&column->second, &positions));
    FOR_EACH (child, column->children)
        TRY(seek(*child, group));
    return OK;
}

// The index leads to the start of a row group. Other rows on the way have to be decoded.
static Status move_to(OrcColumn *column, Arena *arena, int64_t row) {
    int64_t group_rows = column->directory->group_rows, group = row / group_rows;
    bool jumps = group * group_rows > column->next_row;
    if (jumps)
        TRY(check_indexed(column, (size_t)group, &jumps));
    if (jumps) {
        TRY(seek(column, (size_t)group));
        column->next_row = group * group_rows;
    }
    for (ArenaMark mark = arena_mark(arena); column->next_row < row; arena_rewind(arena, mark)) {
        size_t count = (size_t)MIN(row - column->next_row, BATCH_ROWS);
        TRY(read_rows(column, arena, (Presence){count, count}, &(const Vector *){0}));
        column->next_row += (int64_t)count;
    }
    return OK;
}

Status orc_column_read(OrcColumn *column, Arena *arena, int64_t first, size_t count,
                       const Vector **out) {
    if (!column->node) {
        *out = vector_repeat(arena, column->fill ? column->fill : literal_null(arena, column->type),
                             0, count);
        return OK;
    }
    TRY(move_to(column, arena, first));
    TRY(read_rows(column, arena, (Presence){count, count}, out));
    column->next_row += (int64_t)count;
    int64_t entries = (*out)->dictionary ? (int64_t)(*out)->dictionary->count : 0;
    if (entries > MAX(column->directory->stripe->row_count / ROWS_FOR_EACH_ENTRY, SMALL_DICTIONARY))
        *out = vector_flatten(arena, *out);
    return OK;
}
