// Relations. Each has an emit that picks just the columns that are wanted of it.
#include "eval/bind.h"
#include "plan/rewrite.h"
#include "sources/files/table.h"
#include "substrait/produce/producer.h"

enum { LONGEST_RANGE = 10000 }; // that is written as rows

// A node on its way out.
typedef struct {
    Producer *producer;
    const Plan *plan;
    ColumnList wanted;
    const Frame *outer;
    Text *out;
} Node;

static Frame frame_of(Node node, ColumnList columns) {
    return (Frame){node.producer, columns, node.outer};
}

static ColumnList joined(Arena *arena, ColumnList first, ColumnList second) {
    ColumnList columns = list_clone(arena, first);
    list_extend(arena, &columns, second);
    return columns;
}

// `direct` is the relation's direct output. Every kind of relation has its `common` at one number.
static void put_common(Node node, ColumnList direct, uint32_t anchor) {
    Text *out = node.out;
    PROTO_NESTED (out, ReadRel_common) {
        if (anchor)
            put_RelCommon_rel_anchor(out, anchor);
        if (columns_identical(direct, node.wanted))
            continue;
        PROTO_NESTED (out, RelCommon_emit)
            FOR_EACH (column, node.wanted)
                put_Emit_output_mapping(out, (uint32_t)column_find(direct, column->id));
    }
}

static Status put_input(Node node, uint32_t field, const Plan *input) {
    PROTO_NESTED (node.out, field)
        TRY(produce_relation(node.producer, input, input->output, node.outer, node.out));
    return OK;
}

static Status produce_instead(Node node, const Plan *plan) {
    return produce_relation(node.producer, plan, node.wanted, node.outer, node.out);
}

// The same positions of another plan.
static Status produce_by_position(Node node, const Plan *plan) {
    node.wanted = list_clone(node.producer->arena, node.wanted);
    FOR_EACH (column, node.wanted)
        *column = plan->output.items[column_find(node.plan->output, column->id)];
    return produce_instead(node, plan);
}

// ---- Reads

static Status put_files(Node node, const TableSource *source) {
    const FileTable *table = (const FileTable *)source;
    bool is_plain = source->ops->scan == file_table_scan && !table->lake && !table->has_details &&
                    table->partition_fields.count == 0 && table->options.count == 0;
    const char *format = is_plain ? table->format->name : "";
    uint32_t field = strcmp(format, "parquet") == 0 ? FileOrFiles_parquet
                     : strcmp(format, "orc") == 0   ? FileOrFiles_orc
                     : strcmp(format, "arrow") == 0 ? FileOrFiles_arrow
                                                    : 0;
    if (field == 0)
        return raise_no_form(node.producer, "a read of %s that no table or view names",
                             node.plan->scan.name);
    PROTO_NESTED (node.out, ReadRel_local_files) {
        FOR_EACH (file, table->files) {
            PROTO_NESTED (node.out, LocalFiles_items) {
                const char *path = file->info.path;
                put_FileOrFiles_uri_file(node.out,
                                         arena_printf(node.producer->arena, "%s%s",
                                                      *path == '/' ? "file://" : "", path));
                proto_put_empty(node.out, field);
            }
        }
    }
    return OK;
}

static Status put_source(Node node) {
    const TableSource *source = node.plan->scan.source;
    if (source->ops != &named_source_ops)
        return put_files(node, source);
    PROTO_NESTED (node.out, ReadRel_named_table)
        FOR_EACH (part, ((const NamedSource *)source)->name)
            put_NamedTable_names(node.out, *part);
    return OK;
}

static Status put_row(Node node, const Batch *batch, size_t row) {
    Text *out = node.out;
    PROTO_NESTED (out, VirtualTable_expressions)
        for (size_t i = 0; i < batch->width; i++)
            PROTO_NESTED (out, Record_fields)
                PROTO_NESTED (out, Expression_literal)
                    TRY(produce_literal(node.producer, batch->columns[i], row, out));
    return OK;
}

static Status produce_read(Node node) {
    const Plan *plan = node.plan;
    Text *out = node.out;
    ColumnList columns = plan->kind == PLAN_SCAN ? plan->scan.columns : plan->output;
    const Type *schema = plan_schema(node.producer->ctx, &(Plan){.output = columns});
    PROTO_NESTED (out, Rel_read) {
        put_common(node, columns, 0);
        PROTO_NESTED (out, ReadRel_base_schema) {
            produce_names(schema, NamedStruct_names, out);
            PROTO_NESTED (out, NamedStruct_struct)
                TRY(produce_struct_type(node.producer, schema, false, out));
        }
        if (plan->kind == PLAN_SCAN)
            TRY(put_source(node));
        else
            PROTO_NESTED (out, ReadRel_virtual_table)
                FOR_EACH (batch, plan->values)
                    for (size_t row = 0; row < batch->count; row++)
                        TRY(put_row(node, batch, row));
    }
    return OK;
}

static Status produce_range(Node node) {
    Arena *arena = node.producer->arena;
    RangeInfo range = node.plan->range;
    Vector *ids = vector_new(arena, &type_bigint, 0);
    for (int128_t id = range.start; range.step > 0 ? id < range.end : id > range.end;
         id += range.step) {
        if (ids->count == LONGEST_RANGE)
            return raise_no_form(node.producer, "a range of more than %d rows", LONGEST_RANGE);
        vector_append_integer(arena, ids, id);
    }
    Batch batch = batch_new(arena, 1, ids->count, NULL);
    batch.columns[0] = ids;
    return produce_instead(
        node, plan_values(node.producer->ctx, node.plan->output, LIST_OF(arena, BatchList, batch)));
}

// ---- Relations of one input

// One that only picks columns becomes its input's emit.
static Status produce_project(Node node) {
    Arena *arena = node.producer->arena;
    const Plan *plan = node.plan, *input = plan_input(plan);
    ColumnList direct = list_clone(arena, input->output);
    ExprList computed = {0};
    node.wanted = list_clone(arena, node.wanted);
    FOR_EACH (column, node.wanted) {
        Expr *expr = plan->exprs.items[column_find(plan->output, column->id)];
        if (expr->kind == EXPR_COLUMN && columns_have(input->output, expr->column)) {
            column->id = expr->column;
        } else if (!columns_have(direct, column->id)) {
            list_push(arena, &direct, *column);
            list_push(arena, &computed, expr);
        }
    }
    if (computed.count == 0)
        return produce_instead(node, input);
    Frame frame = frame_of(node, input->output);
    PROTO_NESTED (node.out, Rel_project) {
        put_common(node, direct, 0);
        TRY(put_input(node, ProjectRel_input, input));
        FOR_EACH (expr, computed)
            TRY(put_expression(&frame, ProjectRel_expressions, *expr, node.out));
    }
    return OK;
}

static Status produce_window(Node node) {
    const Plan *plan = node.plan;
    Frame frame = frame_of(node, plan_input(plan)->output);
    PROTO_NESTED (node.out, Rel_project) {
        put_common(node, plan->output, 0);
        TRY(put_input(node, ProjectRel_input, plan_input(plan)));
        for (size_t i = plan->exprs.count - plan_added_count(plan); i < plan->exprs.count; i++)
            PROTO_NESTED (node.out, ProjectRel_expressions)
                TRY(produce_window_call(&frame, plan, plan->exprs.items[i], node.out));
    }
    return OK;
}

static Status produce_filter(Node node) {
    const Plan *input = plan_input(node.plan);
    Frame frame = frame_of(node, input->output);
    PROTO_NESTED (node.out, Rel_filter) {
        put_common(node, input->output, 0);
        TRY(put_input(node, FilterRel_input, input));
        TRY(put_expression(&frame, FilterRel_condition,
                           expr_and(node.producer->ctx, node.plan->exprs), node.out));
    }
    return OK;
}

static Status produce_sort(Node node) {
    const Plan *input = plan_input(node.plan);
    Frame frame = frame_of(node, input->output);
    if (node.plan->sort.within_partitions)
        return raise_no_form(node.producer, "a sort within partitions");
    PROTO_NESTED (node.out, Rel_sort) {
        put_common(node, input->output, 0);
        TRY(put_input(node, SortRel_input, input));
        FOR_EACH (key, node.plan->exprs)
            TRY(put_sort_key(&frame, SortRel_sorts, *key, node.out));
    }
    return OK;
}

static Status produce_limit(Node node) {
    Ctx *ctx = node.producer->ctx;
    LimitInfo limit = node.plan->limit;
    Frame frame = {node.producer};
    if (limit.from_end)
        return raise_no_form(node.producer, "a tail");
    PROTO_NESTED (node.out, Rel_fetch) {
        put_common(node, plan_input(node.plan)->output, 0);
        TRY(put_input(node, FetchRel_input, plan_input(node.plan)));
        if (limit.offset > 0)
            TRY(put_expression(&frame, FetchRel_offset_expr,
                               expr_integer(ctx, &type_bigint, limit.offset), node.out));
        if (limit.count >= 0)
            TRY(put_expression(&frame, FetchRel_count_expr,
                               expr_integer(ctx, &type_bigint, limit.count), node.out));
    }
    return OK;
}

// An expand has a field for each of its input's, so the input is first given room for the new ones.
static Status produce_expand(Node node) {
    Ctx *ctx = node.producer->ctx;
    const Plan *plan = node.plan;
    Plan *input = plan_input(plan);
    size_t width = plan->output.count;
    ExprList exprs = {0};
    FOR_EACH (column, plan->output)
        list_push(ctx->arena, &exprs, expr_null(ctx, column->type));
    ColumnList columns = columns_renewed(ctx, plan->output);
    list_extend(ctx->arena, &exprs, exprs_of_columns(ctx, input->output));
    list_extend(ctx->arena, &columns, input->output);
    Frame frame = frame_of(node, columns);
    ColumnList direct = joined(ctx->arena, plan->output, input->output);
    list_push(ctx->arena, &direct, column_new("copy", &type_bigint, false));
    Text *out = node.out;
    PROTO_NESTED (out, Rel_expand) {
        put_common(node, direct, 0);
        TRY(put_input(node, ExpandRel_input, plan_project(ctx, input, exprs, columns)));
        for (size_t i = 0; i < width; i++)
            PROTO_NESTED (out, ExpandRel_fields)
                PROTO_NESTED (out, ExpandField_switching_field)
                    for (size_t at = i; at < plan->exprs.count; at += width)
                        TRY(put_expression(&frame, SwitchingField_duplicates, plan->exprs.items[at],
                                           out));
    }
    return OK;
}

// ---- Aggregates

static Status put_measure(const Frame *frame, const Expr *call, const Translation *translation,
                          Text *out) {
    size_t first_key = expr_argument_count(call);
    PROTO_NESTED (out, AggregateRel_measures) {
        PROTO_NESTED (out, Measure_measure) {
            TRY(produce_call(frame, translation, call->nullable, CALL_FIELDS(AggregateFunction),
                             out));
            put_AggregateFunction_phase(out, Phase_INITIAL_TO_RESULT);
            put_AggregateFunction_invocation(out, call->call.distinct ? Invocation_DISTINCT
                                                                      : Invocation_ALL);
            for (size_t i = 0; i < call->call.order_count; i++)
                TRY(put_sort_key(frame, AggregateFunction_sorts, expr_input(call, first_key + i),
                                 out));
        }
        if (call->call.has_filter)
            TRY(put_expression(frame, Measure_filter, expr_input(call, call->inputs.count - 1),
                               out));
    }
    return OK;
}

// Where a standard measure has another type than ours, a project above casts it.
static Status produce_aggregate(Node node) {
    Ctx *ctx = node.producer->ctx;
    const Plan *plan = node.plan;
    Translation *translations = NEW_ARRAY(ctx->arena, Translation, plan->exprs.count);
    Plan *standard = arena_copy(ctx->arena, plan, sizeof *plan);
    standard->output = list_clone(ctx->arena, plan->output);
    ExprList results = exprs_of_columns(ctx, plan->output);
    bool casts = false;
    for (size_t i = plan->key_count; i < plan->exprs.count; i++) {
        Column *column = &standard->output.items[i];
        TRY(translate_call(node.producer, plan->exprs.items[i], &translations[i]));
        if (column->type->kind != TYPE_DECIMAL || type_same(column->type, translations[i].type))
            continue;
        *column = column_new(column->name, translations[i].type, column->nullable);
        TRY(bind_cast(ctx, expr_column(ctx, *column), results.items[i]->type, MODE_ANSI,
                      &results.items[i]));
        casts = true;
    }
    if (casts)
        return produce_instead(node, plan_project(ctx, standard, results, plan->output));
    if (plan->output.count == 0)
        return produce_instead(node, plan_one_row(ctx));
    Frame frame = frame_of(node, plan_input(plan)->output);
    Text *out = node.out;
    PROTO_NESTED (out, Rel_aggregate) {
        put_common(node, plan->output, 0);
        TRY(put_input(node, AggregateRel_input, plan_input(plan)));
        for (size_t i = 0; i < plan->key_count; i++)
            TRY(put_expression(&frame, AggregateRel_grouping_expressions, plan->exprs.items[i],
                               out));
        PROTO_NESTED (out, AggregateRel_groupings)
            for (uint32_t i = 0; i < plan->key_count; i++)
                put_Grouping_expression_references(out, i);
        for (size_t i = plan->key_count; i < plan->exprs.count; i++)
            TRY(put_measure(&frame, plan->exprs.items[i], &translations[i], out));
    }
    return OK;
}

// ---- Relations of several inputs

static Status produce_join(Node node) {
    static const int32_t types[] = {
        [JOIN_INNER] = JoinType_INNER,       [JOIN_LEFT] = JoinType_LEFT,
        [JOIN_RIGHT] = JoinType_RIGHT,       [JOIN_FULL] = JoinType_OUTER,
        [JOIN_SEMI] = JoinType_LEFT_SEMI,    [JOIN_ANTI] = JoinType_LEFT_ANTI,
        [JOIN_SINGLE] = JoinType_LEFT_SINGLE};
    Producer *producer = node.producer;
    const Plan *plan = node.plan, *left = plan_left(plan), *right = plan_right(plan);
    if (plan->join.kind == JOIN_MARK || plan->join.null_aware)
        return raise_no_form(producer, "a mark join");
    ColumnList both = joined(producer->arena, left->output, right->output);
    Frame frame = frame_of(node, both), beside = frame_of(node, left->output);
    Node second = node;
    if (plan->join.lateral) {
        beside.anchor = ++producer->last_anchor;
        second.outer = &beside;
    }
    bool is_cross = plan->join.kind == JOIN_INNER && plan->exprs.count == 0 && !plan->join.lateral;
    PROTO_NESTED (node.out, is_cross             ? Rel_cross
                            : plan->join.lateral ? Rel_lateral_join
                                                 : Rel_join) {
        put_common(node, join_outputs_right(plan->join.kind) ? both : left->output, beside.anchor);
        TRY(put_input(node, is_cross ? CrossRel_left : JoinRel_left, left));
        TRY(put_input(second, is_cross ? CrossRel_right : JoinRel_right, right));
        if (is_cross)
            continue;
        TRY(put_expression(&frame, JoinRel_expression, expr_and(producer->ctx, plan->exprs),
                           node.out));
        put_JoinRel_type(node.out, types[plan->join.kind]);
    }
    return OK;
}

static Status produce_union(Node node) {
    if (node.plan->inputs.count == 1)
        return produce_by_position(node, plan_input(node.plan));
    PROTO_NESTED (node.out, Rel_set) {
        put_common(node, node.plan->output, 0);
        FOR_EACH (input, node.plan->inputs)
            TRY(put_input(node, SetRel_inputs, *input));
        put_SetRel_op(node.out, SetOp_UNION_ALL);
    }
    return OK;
}

// ---- Shared definitions

typedef struct {
    const Plan *plan;
    bool is_copied; // written out at each reference
    int32_t ordinal;
} Definition;

typedef struct {
    uint64_t id;
    size_t references;
} Tally;

static Status count_reference(Rewriter *rewriter, Plan **slot) {
    Tally *counted = rewriter->state;
    counted->references += (*slot)->shared.id == counted->id;
    return OK;
}

// Not every consumer takes a reference, so one is made only where copies would cost something.
static bool is_cheap_to_copy(const Plan *plan) {
    for (; plan->inputs.count == 1; plan = plan_input(plan))
        if (!exprs_are_deterministic(plan->exprs) || plan->kind == PLAN_LIMIT)
            return false;
    return plan->kind == PLAN_SCAN;
}

static Status produce_with(Node node) {
    Producer *producer = node.producer;
    const Plan *plan = plan_left(node.plan);
    ColumnList outer = {0};
    plan_collect_outer_columns(producer->arena, plan, &outer);
    Tally counted = {node.plan->shared.id};
    TRY(rewrite_plan(&(Rewriter){producer->ctx, BIT(PLAN_REFERENCE), .on_plan = count_reference,
                                 .state = &counted},
                     &node.plan->inputs.items[1]));
    Definition *definition =
        NEW(producer->arena, Definition, plan,
            outer.count > 0 || counted.references <= 1 || is_cheap_to_copy(plan));
    *map_slot_id(&producer->definitions, counted.id) = definition;
    if (!definition->is_copied) {
        Text relation = {producer->arena};
        TRY(put_input((Node){producer, .out = &relation}, PlanRel_rel, plan));
        proto_put_bytes(&producer->subtrees, Plan_relations, text_str(&relation));
        definition->ordinal = (int32_t)producer->subtree_count++;
    }
    return produce_instead(node, plan_right(node.plan));
}

// A reference has no emit, so to pick among its fields it goes under a filter that keeps every row.
static Status produce_reference(Node node) {
    Ctx *ctx = node.producer->ctx;
    const Definition *definition = map_get_id(&node.producer->definitions, node.plan->shared.id);
    if (definition->is_copied)
        return produce_by_position(node, definition->plan);
    if (!columns_identical(node.wanted, node.plan->output))
        return produce_instead(node, plan_unary(ctx, PLAN_FILTER, (Plan *)node.plan));
    PROTO_NESTED (node.out, Rel_reference)
        put_ReferenceRel_subtree_ordinal(node.out, definition->ordinal);
    return OK;
}

Status produce_relation(Producer *producer, const Plan *plan, ColumnList wanted, const Frame *outer,
                        Text *out) {
    Node node = {producer, plan, wanted, outer, out};
    TRY(check_limits(producer->ctx));
    switch (plan->kind) {
    case PLAN_SCAN:
    case PLAN_VALUES: return produce_read(node);
    case PLAN_RANGE: return produce_range(node);
    case PLAN_PROJECT: return produce_project(node);
    case PLAN_FILTER: return produce_filter(node);
    case PLAN_JOIN: return produce_join(node);
    case PLAN_AGGREGATE: return produce_aggregate(node);
    case PLAN_EXPAND: return produce_expand(node);
    case PLAN_WINDOW: return produce_window(node);
    case PLAN_SORT: return produce_sort(node);
    case PLAN_LIMIT: return produce_limit(node);
    case PLAN_UNION: return produce_union(node);
    case PLAN_WITH: return produce_with(node);
    case PLAN_REFERENCE: return produce_reference(node);
    case PLAN_REPARTITION:
    case PLAN_TAG: return produce_by_position(node, plan_input(plan));
    case PLAN_GENERATE: return raise_no_form(producer, "a generator");
    case PLAN_SAMPLE: return raise_no_form(producer, "a sample");
    case PLAN_RECURSIVE: return raise_no_form(producer, "a recursive query");
    default: return raise_no_form(producer, "this kind of relation");
    }
}
