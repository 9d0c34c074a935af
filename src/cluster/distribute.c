// The walk over the physical plan, and the operators that only route rows or work on each alone.
#include "cluster/coder.h"
#include "cluster/driver.h"
#include "eval/python.h"

// ---- Nodes

static bool reads_by_position(const Operator *self, size_t input) {
    return self->kind == &operator_union || self->kind == &operator_recursive ||
           self->kind == &operator_write || self->kind == &operator_extension ||
           (self->kind == &operator_with && input == 0);
}

// The physical rules put these in, and will do so again in each task.
static bool is_added_by_rule(const Operator *self) {
    return !self->plan && self->kind != &operator_project;
}

Plan *task_node(Driver *driver, Operator *self, PlanList inputs) {
    Ctx *ctx = driver->ctx;
    if (is_added_by_rule(self))
        return inputs.items[0];
    Plan *node =
        arena_copy(ctx->arena, self->plan ? self->plan : &(Plan){PLAN_PROJECT}, sizeof *node);
    node->inputs = list_clone(ctx->arena, inputs);
    node->exprs = self->exprs;
    node->estimated_rows = self->estimated_rows;
    for (size_t i = 0; i < inputs.count; i++) {
        ColumnList columns = self->inputs.items[i]->output;
        if (reads_by_position(self, i))
            node->inputs.items[i] = plan_with_output(ctx, inputs.items[i], columns);
        if (node->kind == PLAN_EXTENSION)
            list_extend(ctx->arena, &node->exprs, exprs_of_columns(ctx, columns));
    }
    if (node->kind == PLAN_WINDOW || node->kind == PLAN_GENERATE) {
        node->output = list_clone(ctx->arena, plan_input(node)->output);
        list_extend(ctx->arena, &node->output, plan_added_columns(self->plan));
    } else if (node->kind != PLAN_SCAN) {
        node->output = self->output;
    }
    *map_slot_id(&driver->owners, (uintptr_t)node) = self;
    return node;
}

void branch_add(Driver *driver, Branch *branch, Operator *self) {
    branch->tasks = list_clone(driver->ctx->arena, branch->tasks);
    FOR_EACH (task, branch->tasks)
        *task = task_node(driver, self, (PlanList){task, 1});
    branch->output = self->output;
}

void branch_absorb(Driver *driver, Branch *branch, const Branch *other) {
    Arena *arena = driver->ctx->arena;
    branch->filters = list_clone(arena, branch->filters);
    list_extend(arena, &branch->filters, other->filters);
    branch->exchanges = list_clone(arena, branch->exchanges);
    FOR_EACH (exchange, other->exchanges)
        list_push(arena, &branch->exchanges, *exchange);
    branch->may_differ |= other->may_differ;
    branch->input_size += other->input_size;
}

Status branch_combine(Driver *driver, Operator *self, Branch *inputs, const char *obstacle,
                      Branch *out) {
    for (size_t i = 0; i < self->inputs.count; i++)
        obstacle = obstacle ? obstacle : inputs[i].obstacle;
    Branch branch = {.output = self->output, .obstacle = obstacle};
    PlanList plans = {0};
    for (size_t i = 0; i < self->inputs.count; i++) {
        TRY(obstacle ? branch_bring_to_driver(driver, &inputs[i], obstacle)
                     : branch_gather(driver, &inputs[i]));
        branch_absorb(driver, &branch, &inputs[i]);
        list_push(driver->ctx->arena, &plans, inputs[i].tasks.items[0]);
    }
    branch.tasks = LIST_OF(driver->ctx->arena, PlanList, task_node(driver, self, plans));
    *out = branch;
    return OK;
}

static Status distribute_inputs(Driver *driver, Operator *self, bool shows_partitions,
                                Branch **out) {
    *out = NEW_ARRAY(driver->ctx->arena, Branch, self->inputs.count);
    for (size_t i = 0; i < self->inputs.count; i++)
        TRY(distribute(driver, self->inputs.items[i], shows_partitions, &(*out)[i]));
    return OK;
}

static Status distribute_whole(Driver *driver, Operator *self, const char *obstacle, Branch *out) {
    Branch *inputs;
    TRY(distribute_inputs(driver, self, true, &inputs));
    TRY(branch_combine(driver, self, inputs, obstacle, out));
    out->may_differ = true;
    return OK;
}

// ---- What an operator's expressions need

static bool has_counter(ExprList exprs) {
    unsigned flags = INTERNAL | READS_POSITION;
    FOR_EACH (expr, exprs)
        if (((*expr)->kind == EXPR_CALL && ((*expr)->call.function->flags & flags) == flags) ||
            has_counter((*expr)->inputs))
            return true;
    return false;
}

static bool works_row_by_row(const Operator *self) {
    return self->kind == &operator_project || self->kind == &operator_filter ||
           self->kind == &operator_expand || self->kind == &operator_generate ||
           self->kind == &operator_python || self->kind == &operator_sample ||
           is_added_by_rule(self);
}

// Whether it has to see all rows in one task, as a counter does. So does an operator with random
// keys, which would be drawn twice: once to route a row, and once where it lands.
static bool needs_all_rows(const Operator *self) {
    if (works_row_by_row(self))
        return has_counter(self->exprs);
    return exprs_have_flag(self->exprs,
                           self->kind == &operator_aggregate || self->kind == &operator_join
                               ? READS_POSITION
                               : NONDETERMINISTIC);
}

static bool maps_partitions(const Operator *self) {
    return self->kind == &operator_python &&
           python_task_of(self->exprs.items[0])->unit == PYTHON_PARTITION;
}

static bool reads_partitions(const Operator *self) {
    return exprs_have_flag(self->exprs, READS_POSITION) || self->kind == &operator_sample ||
           maps_partitions(self) ||
           (self->kind == &operator_sort && self->plan->sort.within_partitions);
}

// ---- Operators that leave each row in its task

// The function is called for empty partitions too, so each task has to know which are its own.
static void share_partitions(Ctx *ctx, const Branch *branch) {
    for (size_t i = 0; i < branch->tasks.count; i++) {
        Plan *node = branch->tasks.items[i];
        Expr *call = expr_copy(ctx, node->exprs.items[0]);
        PythonTask *task = arena_copy(ctx->arena, python_task_of(call), sizeof *task);
        task->first_partition = i > 0 ? branch->partition_ends.items[i - 1] : 0;
        task->partition_end = branch->partition_ends.items[i];
        call->call.bound = task;
        node->exprs = LIST_OF(ctx->arena, ExprList, call);
    }
}

static Status distribute_in_place(Driver *driver, Operator *self, bool shows_partitions,
                                  Branch *out) {
    bool reads = reads_partitions(self);
    TRY(distribute(driver, operator_input(self), shows_partitions || reads, out));
    if (reads)
        TRY(branch_settle_partitions(driver, out));
    branch_add(driver, out, self);
    if (maps_partitions(self) && out->tasks.count > 1)
        share_partitions(driver->ctx, out);
    if (self->kind == &operator_expand)
        out->hashed_by = (ColumnList){0};
    out->may_differ |= reads;
    return OK;
}

// ---- Unions

// Each input's partitions are numbered after those of the one before.
static Status distribute_union(Driver *driver, Operator *self, bool shows_partitions, Branch *out) {
    Ctx *ctx = driver->ctx;
    Branch *inputs, branch = {.output = self->output, .numbering = NUMBERING_NONE};
    TRY(distribute_inputs(driver, self, shows_partitions, &inputs));
    size_t task_count = 0;
    double size = 0;
    for (size_t i = 0; i < self->inputs.count; i++) {
        task_count += inputs[i].tasks.count;
        size += inputs[i].input_size;
    }
    if (task_count == self->inputs.count && size <= driver->smallest_task * (double)task_count)
        return branch_combine(driver, self, inputs, NULL, out);
    for (Branch *input = inputs; input < inputs + self->inputs.count; input++) {
        if (shows_partitions) {
            Exchange *exchange;
            TRY(stage_spread(driver, input, (Spreading){ROUTE_WHOLE}, &exchange));
            *input = exchange_read_partitions(driver, exchange, 0, branch.partition_count);
            branch.numbering = NUMBERING_WHOLE;
            branch.partition_count = input->partition_count;
            list_extend(ctx->arena, &branch.partition_ends, input->partition_ends);
        }
        TRY(branch_send_to_workers(driver, input));
        branch_absorb(driver, &branch, input);
        FOR_EACH (task, input->tasks) {
            Plan *node =
                plan_project(ctx, *task, exprs_of_columns(ctx, input->output), self->output);
            *map_slot_id(&driver->owners, (uintptr_t)node) = self;
            list_push(ctx->arena, &branch.tasks, node);
        }
    }
    *out = branch;
    return OK;
}

// ---- Shared subplans

static Status distribute_with(Driver *driver, Operator *self, bool shows_partitions, Branch *out) {
    Exchange *exchange;
    TRY(distribute(driver, self->inputs.items[0], true, out));
    TRY(stage_spread(driver, out, (Spreading){ROUTE_WHOLE}, &exchange));
    exchange->is_held = true;
    *map_slot_id(&driver->definitions, self->plan->shared.id) = exchange;
    return distribute(driver, self->inputs.items[1], shows_partitions, out);
}

static Branch read_definition(Driver *driver, Operator *self, Exchange *exchange,
                              bool in_one_task) {
    Ctx *ctx = driver->ctx;
    Branch branch = (in_one_task ? exchange_read_all : exchange_read_in_order)(driver, exchange);
    FOR_EACH (task, branch.tasks) {
        *task = plan_project(ctx, *task, exprs_of_columns(ctx, branch.output), self->output);
        *map_slot_id(&driver->owners, (uintptr_t)*task) = self;
    }
    branch.output = self->output;
    return branch;
}

static Exchange *definition_of(const Driver *driver, const Operator *self) {
    return self->kind == &operator_reference
               ? map_get_id(&driver->definitions, self->plan->shared.id)
               : NULL;
}

// The rounds of a recursion are many and mostly small, so all of it is one task.
static Status copy_subtree(Driver *driver, Operator *self, Plan **out) {
    TRY(check_limits(driver->ctx));
    Exchange *definition = definition_of(driver, self);
    PlanList inputs = {NEW_ARRAY(driver->ctx->arena, Plan *, self->inputs.count),
                       self->inputs.count};
    for (size_t i = 0; i < inputs.count; i++)
        TRY(copy_subtree(driver, self->inputs.items[i], &inputs.items[i]));
    *out = definition ? read_definition(driver, self, definition, true).tasks.items[0]
                      : task_node(driver, self, inputs);
    return OK;
}

static Status distribute_recursion(Driver *driver, Operator *self, Branch *out) {
    *out = (Branch){LIST_OF(driver->ctx->arena, PlanList, NULL), self->output, "a recursive query"};
    return copy_subtree(driver, self, out->tasks.items);
}

// ---- Writes

// Where partitions mean nothing and the rows are many, each task is one.
static Status distribute_write(Driver *driver, Operator *self, Branch *out) {
    const WriteInfo *write = &self->plan->write;
    Ctx *ctx = driver->ctx;
    Branch branch;
    TRY(distribute(driver, operator_input(self), true, &branch));
    if (!write->codec || branch.obstacle)
        return branch_combine(driver, self, &branch,
                              branch.obstacle
                                  ? branch.obstacle
                                  : arena_printf(ctx->arena, "writing %s", write->description),
                              out);
    if (branch.numbering != NUMBERING_NONE || branch.input_size <= SMALL_EXCHANGE_BYTES)
        TRY(branch_settle_partitions(driver, &branch));
    *out = (Branch){0};
    return stage_write(driver, &branch, write);
}

// ---- The walk

typedef Status Distribution(Driver *driver, Operator *self, Branch *branch);

static Distribution *distribution_of(const Operator *self) {
    const OperatorKind *kind = self->kind;
    return kind == &operator_aggregate                       ? distribute_aggregate
           : kind == &operator_window                        ? distribute_window
           : kind == &operator_sort || kind == &operator_top ? distribute_sort
           : kind == &operator_limit                         ? distribute_limit
           : kind == &operator_repartition                   ? distribute_repartition
                                                             : NULL;
}

static Status distribute_kind(Driver *driver, Operator *self, bool shows_partitions, Branch *out) {
    const OperatorKind *kind = self->kind;
    const char *obstacle = NULL;
    if (kind == &operator_recursive)
        return distribute_recursion(driver, self, out);
    if (self->plan)
        TRY(plan_obstacle(driver->ctx, self->plan, &obstacle));
    else
        TRY(plan_obstacle(driver->ctx, &(Plan){PLAN_PROJECT, .exprs = self->exprs}, &obstacle));
    if (obstacle || needs_all_rows(self) || kind == &operator_extension)
        return distribute_whole(driver, self, obstacle, out);
    if (definition_of(driver, self)) {
        *out = read_definition(driver, self, definition_of(driver, self), false);
        return OK;
    }
    if (self->inputs.count == 0)
        return distribute_leaf(driver, self, shows_partitions, out);
    if (kind == &operator_join)
        return distribute_join(driver, self, shows_partitions, out);
    if (kind == &operator_union)
        return distribute_union(driver, self, shows_partitions, out);
    if (kind == &operator_with)
        return distribute_with(driver, self, shows_partitions, out);
    if (kind == &operator_write)
        return distribute_write(driver, self, out);
    if (works_row_by_row(self) || reads_partitions(self))
        return distribute_in_place(driver, self, shows_partitions, out);
    if (!distribution_of(self))
        return distribute_whole(driver, self, kind->name, out);
    Spread spread = kind == &operator_repartition ? self->plan->repartition.spread : SPREAD_HASH;
    TRY(distribute(driver, operator_input(self),
                   spread == SPREAD_ROUND_ROBIN || spread == SPREAD_COALESCE, out));
    return distribution_of(self)(driver, self, out);
}

Status distribute(Driver *driver, Operator *self, bool shows_partitions, Branch *out) {
    TRY(check_limits(driver->ctx));
    TRY(distribute_kind(driver, self, shows_partitions, out));
    out->rows = self->estimated_rows;
    out->may_differ |=
        exprs_have_flag(self->exprs, NONDETERMINISTIC | ORDER_SENSITIVE | RUNS_PYTHON);
    if (out->tasks.count == 1)
        out->numbering = NUMBERING_WHOLE;
    if (out->numbering != NUMBERING_NONE)
        out->partition_count = MAX(out->partition_count, self->properties.partition_count);
    if (self->properties.partitioning == PARTITIONS_SINGLE && out->tasks.count == 1)
        out->partition_count = 1;
    return OK;
}
