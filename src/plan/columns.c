// Columns, and lists of them.
#include "plan/expr.h"

#include <stdatomic.h>

ColumnId column_new_id(void) {
    // Engines in one process share it, which does no harm: it only counts.
    static _Atomic ColumnId last_id;
    return atomic_fetch_add_explicit(&last_id, 1, memory_order_relaxed) + 1;
}

Column column_new(const char *name, const Type *type, bool nullable) {
    return (Column){.id = column_new_id(), .name = name, .type = type, .nullable = nullable};
}

ptrdiff_t column_find(ColumnList columns, ColumnId id) {
    for (size_t i = 0; i < columns.count; i++)
        if (columns.items[i].id == id)
            return (ptrdiff_t)i;
    return -1;
}

Column column_for(const Expr *expr) {
    if (expr->kind == EXPR_COLUMN)
        return (Column){expr->column, expr->label, expr->type, expr->nullable, NULL};
    return column_new(expr->label, expr->type, expr->nullable);
}

Column column_renewed(Column column) {
    column.id = column_new_id();
    return column;
}

ColumnList columns_renewed(Ctx *ctx, ColumnList columns) {
    ColumnList renewed = list_clone(ctx->arena, columns);
    FOR_EACH (column, renewed)
        column->id = column_new_id();
    return renewed;
}

void columns_add(Ctx *ctx, ColumnList *columns, ColumnList more) {
    columns->capacity = columns->count; // its items may be shared with another list
    FOR_EACH (column, more)
        if (!columns_have(*columns, column->id))
            list_push(ctx->arena, columns, *column);
}

bool columns_identical(ColumnList a, ColumnList b) {
    for (size_t i = 0; i < a.count && i < b.count; i++)
        if (a.items[i].id != b.items[i].id)
            return false;
    return a.count == b.count;
}
