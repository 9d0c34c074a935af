// Plug-ins' kinds of plan node: their codecs and operators, and physical plans as rules see them.
#include "api/plugin/plugin.h"
#include "exec/store.h"

typedef struct {
    ExtensionKind kind;
    firesteel_node_kind given;
    Registrant registrant;
} PluginNodeKind;

static const PluginNodeKind *kind_of(const ExtensionInfo *node) {
    return (const PluginNodeKind *)node->kind;
}

static Status write_state(Ctx *ctx, const ExtensionInfo *node,
                          int (*write)(firesteel_scope *, const void *), Text *out) {
    firesteel_scope scope = scope_for_planning(ctx, &kind_of(node)->registrant);
    scope.output = out;
    return scope_outcome(&scope, write(&scope, node->state));
}

static void describe_node(Ctx *ctx, const ExtensionInfo *node, Text *out) {
    Text words = {ctx->arena};
    if (kind_of(node)->given.describe &&
        write_state(ctx, node, kind_of(node)->given.describe, &words) == OK)
        text_printf(out, " %s", text_finish(&words));
}

static Status encode_node(Ctx *ctx, const ExtensionInfo *node, Text *out) {
    return write_state(ctx, node, kind_of(node)->given.encode, out);
}

static Status decode_node(Ctx *ctx, Str bytes, ExtensionInfo *node) {
    firesteel_scope scope = scope_for_planning(ctx, &kind_of(node)->registrant);
    return scope_outcome(
        &scope, kind_of(node)->given.decode(&scope, bytes.data, bytes.length, &node->state));
}

// ---- Running

typedef struct {
    const Operator *self;
    const PluginNodeKind *kind;
    Arena *arena;
    const void *shared;
} Running;

static void Running_cleanup(Running *running) { arena_release(running->arena); }

static Status step_open(Task *task) {
    task->local = NEW(task->ctx->arena, firesteel_step, sizeof(firesteel_step));
    return OK;
}

static Status check_output(firesteel_scope *scope, const firesteel_step *step, ColumnList wanted) {
    if (step->output.rows > step->most_rows)
        return raise_in_plugin(scope, "It gave %zu rows, with room for %zu.", step->output.rows,
                               step->most_rows);
    for (size_t i = 0; i < wanted.count && step->output.rows > 0; i++) {
        const Vector *given = vector_of(step->output.columns[i]);
        const Column *column = &wanted.items[i];
        if (!given || given->count != step->output.rows || !type_same(given->type, column->type))
            return raise_in_plugin(scope, "Its column `%s` is not %zu values of type %s.",
                                   column->name, step->output.rows,
                                   type_name(scope->scratch, column->type));
        TRY(check_declared_nulls(scope, column, given));
    }
    return OK;
}

static Status step_push(Task *task, const Batch *in, Batch *out) {
    const Running *running = task->shared;
    firesteel_step *step = task->local;
    Arena *scratch = task->scratch;
    ColumnList output = running->self->output;
    if (!step->resume) {
        const Vector **flat = RAW_ARRAY(scratch, const Vector *, in->width);
        for (size_t i = 0; i < in->width; i++)
            flat[i] = vector_flatten(scratch, in->columns[i]);
        step->input = batch_of(flat, in->width, in->count);
    }
    step->most_rows = MAX(job_batch_rows(task->job), in->count);
    step->output = batch_of(NEW_ARRAY(scratch, const Vector *, output.count), output.count, 0);
    firesteel_scope scope = scope_for_batch(task->ctx, &running->kind->registrant, scratch);
    TRY(scope_outcome(&scope, running->kind->given.push(&scope, running->shared, step)));
    TRY(check_output(&scope, step, output));
    *out = (Batch){step->output.rows, output.count, (const Vector **)step->output.columns,
                   in->morsel, in->partition};
    task->flow = step->resume ? FLOW_AGAIN : FLOW_MORE;
    return OK;
}

static Status hold_input(Job *job, Operator *self, Operator *input, Arena *keeper,
                         firesteel_batch *out) {
    AUTO(Store) store = store_new(job);
    AUTO(Table) table = {0};
    TRY(store_fill(job, self, input, (ExprList){0}, &store));
    TRY(table_from_store(job, &store, stored_types(keeper, input->output, (ExprList){0}), false,
                         &table));
    arena_depend_on(keeper, table.arena);
    *out = batch_of((const Vector **)table.columns, table.width, table.count);
    return OK;
}

static Status open_node(Job *job, Operator *self, size_t first_held, Running *running) {
    const firesteel_node_kind *given = &running->kind->given;
    firesteel_batch *held = NEW_ARRAY(running->arena, firesteel_batch, self->inputs.count);
    for (size_t i = first_held; i < self->inputs.count; i++)
        TRY(hold_input(job, self, self->inputs.items[i], running->arena, &held[i - first_held]));
    TIMED(&self->metrics);
    firesteel_scope scope =
        scope_for_batch(job_context(job), &running->kind->registrant, running->arena);
    scope.may_defer = true;
    return given->open
               ? scope_outcome(&scope, given->open(&scope, running->shared, held, &running->shared))
               : OK;
}

static Status run_node(Job *job, Operator *self, Stage *into) {
    static const TransformOps ops = {.open = step_open, .push = step_push};
    const ExtensionInfo *node = self->details;
    AUTO(Running)
    running = {self, kind_of(node), arena_create(job_context(job)->pool), node->state};
    bool streams = self->inputs.count > 0 && !running.kind->given.holds_all_inputs;
    TRY(open_node(job, self, streams, &running));
    AUTO(Stage) stage = stage_of_transform(job, (Transform){&ops, &running}, into, &self->metrics);
    return streams ? operator_run(job, operator_input(self), &stage)
                   : batches_run(job, (BatchList){&(Batch){.count = 1}, 1}, NULL, &stage);
}

static Status register_node_kind(firesteel_scope *scope, const firesteel_node_kind *kind) {
    PluginNodeKind *own = NEW_ARRAY(scope->arena, PluginNodeKind, 1);
    firesteel_node_kind *given = &own->given;
    TRY(registration_begin(scope, kind, given, sizeof *given, &given->name, &own->registrant));
    if (!given->encode || !given->decode || !given->push)
        return raise_in_plugin(scope, "`%s` needs `encode`, `decode` and `push`.", given->name);
    own->registrant.data = given->data;
    own->kind = (ExtensionKind){given->name, describe_node, encode_node, decode_node, run_node};
    return registration_add(scope, EXTENSION_NODE, given->name, own);
}

int host_register_node_kind(firesteel_scope *scope, const firesteel_node_kind *kind) {
    return scope_code(scope, register_node_kind(scope, kind));
}

// ---- Physical plans

static Operator *operator_of(const firesteel_operator *op) { return (Operator *)op; }

const char *host_operator_kind(const firesteel_operator *op) {
    const Operator *self = operator_of(op);
    return self->kind == &operator_extension ? ((ExtensionInfo *)self->details)->kind->name
                                             : self->kind->name;
}

firesteel_operator *host_operator_input(const firesteel_operator *op, size_t index) {
    OperatorList inputs = operator_of(op)->inputs;
    return index < inputs.count ? (firesteel_operator *)inputs.items[index] : NULL;
}

firesteel_terms host_operator_columns(firesteel_scope *scope, const firesteel_operator *op) {
    return terms_of(exprs_of_columns(scope->ctx, operator_of(op)->output));
}

double host_operator_rows(const firesteel_operator *op) { return operator_of(op)->estimated_rows; }

firesteel_operator *host_operator_extension(firesteel_scope *scope, const char *kind, void *state,
                                            firesteel_operator *const *inputs,
                                            const firesteel_operator *like) {
    Arena *arena = scope->ctx->arena;
    const ExtensionKind *found = scope_node_kind(scope, kind);
    if (!found)
        return NULL;
    ExtensionInfo *node = NEW(arena, ExtensionInfo, found, state);
    Operator *self = NEW(arena, Operator, &operator_extension, .details = node,
                         .output = operator_of(like)->output,
                         .estimated_rows = operator_of(like)->estimated_rows);
    for (; inputs && *inputs; inputs++) {
        list_push(arena, &self->inputs, operator_of(*inputs));
        list_push(arena, &node->widths, operator_of(*inputs)->output.count);
    }
    operator_derive_properties(self);
    return (firesteel_operator *)self;
}
