#include "sources/orc/pruning.h"

// A conjunct or a run-time filter.
typedef struct {
    const Expr *condition;
    const KeyFilter *keys;
    ColumnList columns;
    const Expr *path;  // the field of its one column that the condition stands for, or NULL
    VectorList listed; // the only values that pass, if it has such
    // For the current file.
    const OrcNode **nodes;
    bool is_usable;
} Test;

struct OrcPruner {
    Ctx *ctx;
    const FileScan *scan;
    const OrcFooter *footer;
    LIST(Test) tests;
};

static Test test_of_conjunct(Arena *arena, const Expr *conjunct) {
    Test test = {conjunct};
    expr_collect_columns(arena, conjunct, &test.columns);
    if (test.columns.count != 1)
        return test;
    Column *column = test.columns.items;
    const Expr *path = NULL, *plain = condition_without_path(arena, conjunct, column->id, &path);
    if (plain && path) {
        test.condition = plain;
        test.path = path;
        column->type = path->type;
    }
    if (column->type->collation || !condition_lists_values(arena, test.condition, &test.listed))
        test.listed.count = 0;
    return test;
}

OrcPruner *orc_pruner_new(Ctx *ctx, const FileScan *scan) {
    OrcPruner *pruner = NEW(ctx->arena, OrcPruner, ctx, scan);
    FOR_EACH (conjunct, scan->conjuncts)
        list_push(ctx->arena, &pruner->tests, test_of_conjunct(ctx->arena, *conjunct));
    FOR_EACH (filter, scan->runtime_filters) {
        Column *column = &scan->columns.items[column_find(scan->columns, filter->column)];
        if (filter->filter->active)
            list_push(ctx->arena, &pruner->tests,
                      (Test){.keys = filter->filter, .columns = {column, 1, 1}});
    }
    FOR_EACH (test, pruner->tests)
        test->nodes = NEW_ARRAY(ctx->arena, const OrcNode *, test->columns.count);
    return pruner;
}

// Moves from a column's node to that of its field.
static Status follow_path(Ctx *ctx, const Expr *path, Test *test) {
    if (path->kind == EXPR_COLUMN)
        return OK;
    const Expr *owner = expr_input(path, 0);
    TRY(follow_path(ctx, owner, test));
    size_t index = (size_t)vector_integer(expr_input(path, 1)->literal, 0);
    const OrcNode *node = *test->nodes;
    test->is_usable &= !node || node->kind == ORC_STRUCT;
    return node && test->is_usable
               ? orc_find_child(ctx, node, owner->type->fields.items[index].name, test->nodes)
               : OK;
}

Status orc_pruner_open_file(OrcPruner *pruner, const OrcFooter *footer) {
    const FileScan *scan = pruner->scan;
    pruner->footer = footer;
    FOR_EACH (test, pruner->tests) {
        test->is_usable = true;
        for (size_t i = 0; i < test->columns.count; i++) {
            size_t field = (size_t)column_find(scan->columns, test->columns.items[i].id);
            TRY(orc_find_column(pruner->ctx, scan->table, footer, field, &test->nodes[i]));
            test->is_usable &= test->nodes[i] || !file_table_fill(scan->table, field);
        }
        if (test->path)
            TRY(follow_path(pruner->ctx, test->path, test));
    }
    return OK;
}

// `messages` has the statistics of each of the test's columns.
static Verdict judge(const OrcPruner *pruner, Arena *arena, const Test *test, const Str *messages,
                     int64_t row_count) {
    if (!test->is_usable)
        return test->keys ? PASSES_ALL : PASSES_SOME;
    PartStatistics *parts = RAW_ARRAY(arena, PartStatistics, test->columns.count);
    for (size_t i = 0; i < test->columns.count; i++)
        parts[i] = orc_statistics_read(arena, pruner->footer, pruner->scan->table->prepared,
                                       test->nodes[i], test->columns.items[i].type, messages[i],
                                       row_count);
    if (test->keys)
        return statistics_overlap_keys(parts, test->keys) ? PASSES_ALL : PASSES_NONE;
    return statistics_judge(test->condition, test->columns, parts);
}

// A stripe that has no statistics goes by those of its file.
Verdict orc_judge_stripe(const OrcPruner *pruner, Arena *scratch, const OrcStripe *stripe) {
    bool has_own = stripe->statistics.count > 0;
    OrcMessages all = has_own ? stripe->statistics : pruner->footer->statistics;
    Verdict verdict = PASSES_ALL;
    FOR_EACH (test, pruner->tests) {
        Str *messages = NEW_ARRAY(scratch, Str, test->columns.count);
        for (size_t i = 0; i < test->columns.count && all.count > 0; i++)
            if (test->nodes[i])
                messages[i] = all.items[test->nodes[i]->column];
        Verdict own = judge(pruner, scratch, test, messages,
                            has_own ? stripe->row_count : pruner->footer->row_count);
        verdict = MIN(verdict, own);
    }
    return verdict;
}

// Older versions of the C++ writer hashed integers wrongly.
static Status consult_filter(const OrcPruner *pruner, Arena *scratch, OrcDirectory *directory,
                             const Test *test, size_t group, Verdict *verdict) {
    const OrcNode *node = test->listed.count > 0 && test->is_usable ? *test->nodes : NULL;
    const Str *filter;
    if (!node || !orc_kind_has_filter(node->kind) ||
        node->type->kind != test->columns.items->type->kind ||
        (pruner->footer->writer == ORC_WRITER_CPP && node->type->kind != TYPE_STRING))
        return OK;
    TRY(orc_bloom_filter(directory, node, group, &filter));
    if (filter && !orc_filter_may_hold(scratch, *filter, test->listed))
        *verdict = PASSES_NONE;
    return OK;
}

Status orc_judge_group(const OrcPruner *pruner, Arena *scratch, OrcDirectory *directory,
                       size_t group, Verdict *out) {
    int64_t rest = directory->stripe->row_count - (int64_t)group * directory->group_rows;
    *out = PASSES_ALL;
    for (size_t t = 0; t < pruner->tests.count && *out != PASSES_NONE; t++) {
        const Test *test = &pruner->tests.items[t];
        Str *messages = NEW_ARRAY(scratch, Str, test->columns.count);
        for (size_t i = 0; i < test->columns.count; i++) {
            const OrcIndexEntry *entry = NULL;
            if (test->nodes[i])
                TRY(orc_index_entry(directory, test->nodes[i], group, &entry));
            messages[i] = entry ? entry->statistics : STR("");
        }
        Verdict own = judge(pruner, scratch, test, messages, MIN(rest, directory->group_rows));
        if (own == PASSES_SOME)
            TRY(consult_filter(pruner, scratch, directory, test, group, &own));
        *out = MIN(*out, own);
    }
    return OK;
}
