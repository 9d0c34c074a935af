// Runs a SQL script. Each statement and condition is a query of its own, so that it sees what the
// one before did, and so that a loop holds no more memory than one round of it.
#include "spec/script.h"

#include "session/commands/command.h"

typedef struct {
    Query *query; // NULL when there are none; the rest is in its arena
    ColumnList columns;
    Batch batch;
} Rows;

typedef struct {
    Command *command;
    const Locals *locals;
    const Step *jump; // the LEAVE or ITERATE that is under way
    Rows result;      // of the last query
} Script;

static void Rows_cleanup(Rows *rows) {
    if (rows->query)
        query_free(rows->query);
}

static void Script_cleanup(Script *script) { Rows_cleanup(&script->result); }

static void Locals_cleanup(Locals *locals) { temporary_set_free(locals->variables); }

static Locals locals_new(const Script *script, const char *qualifier) {
    return (Locals){qualifier, temporary_set_new(script->command->ctx->pool), script->locals};
}

// ---- Queries

static Rows rows_new(const Script *script) {
    Command *command = script->command;
    Query *query = query_new(command->query->session);
    query->ctx.canceled = command->ctx->canceled;
    query_describe(command->query, "(a script)");
    query->tracker = command->query->tracker;
    query->locals = script->locals;
    arena_depend_on(query->ctx.arena, command->ctx->arena); // a view may keep a part of the text
    return (Rows){query};
}

static Status collect(Rows *rows, const Spec *spec) {
    Query *query = rows->query;
    TRY(query_prepare(query, spec));
    rows->columns = list_clone(query->ctx.arena, query->statement.plan->output);
    return query_collect(query, query->statement.plan, &rows->batch);
}

static Status fetch(Script *script, const Spec *spec, Rows *rows) {
    if (collect(rows, spec) == OK)
        return OK;
    Error *error = &script->command->ctx->error;
    *error = rows->query->ctx.error;
    if (error->origin.text != script->command->spec->origin.text)
        error->origin = spec->origin;
    return FAILED;
}

static Status fetch_value(Script *script, SpecExpr *value, Rows *rows) {
    Arena *arena = rows->query->ctx.arena;
    Spec *select = spec_unary(arena, SPEC_PROJECT, spec_leaf(arena, SPEC_ONE_ROW),
                              LIST_OF(arena, SpecExprList, value));
    select->origin = value->origin;
    TRY(fetch(script, select, rows));
    if (rows->batch.count != 1 || rows->batch.width != 1)
        return raise_at(script->command->ctx, value->origin, E_INVALID_BOOLEAN_STATEMENT,
                        "A single value is needed here.");
    return OK;
}

// With an operand, whether the value equals it. NULL counts as false.
static Status test(Script *script, const Vector *operand, SpecExpr *value, bool *out) {
    AUTO(Rows) rows = rows_new(script);
    Arena *arena = rows.query->ctx.arena;
    Origin origin = value->origin;
    if (operand)
        value = spec_operator(arena, "=",
                              LIST_OF(arena, SpecExprList, spec_literal(arena, operand), value));
    TRY(fetch_value(script, value, &rows));
    const Vector *truth = rows.batch.columns[0];
    if (truth->type->kind != TYPE_BOOLEAN)
        return raise_at(script->command->ctx, origin, E_INVALID_BOOLEAN_STATEMENT,
                        "The condition has the type %s, and must be a BOOLEAN.",
                        type_sql(arena, truth->type));
    *out = vector_is_valid(truth, 0) && vector_integer(truth, 0);
    return OK;
}

static Status run_statement(Script *script, const Spec *statement) {
    AUTO(Rows) rows = rows_new(script);
    TRY(fetch(script, statement, &rows));
    bool is_query = statement->kind != SPEC_COMMAND ||
                    (statement->command->kind == COMMAND_EXECUTE_IMMEDIATE && rows.columns.count);
    if (is_query) {
        Rows earlier = script->result;
        script->result = rows;
        rows = earlier;
    }
    return OK;
}

// ---- Steps

static Status run_step(Script *script, const Step *step);

static Status run_steps(Script *script, const Locals *locals, StepList steps) {
    const Locals *outer = script->locals;
    Status status = OK;
    script->locals = locals;
    for (size_t i = 0; i < steps.count && status == OK && !script->jump; i++)
        status = run_step(script, steps.items[i]);
    script->locals = outer;
    return status;
}

// Ends a jump that was aimed at this block or loop, and says whether a loop goes round again.
static bool land(Script *script, const Step *step) {
    const Step *jump = script->jump;
    if (jump && jump->target == step)
        script->jump = NULL;
    return !jump || (jump->target == step && jump->kind == STEP_ITERATE);
}

static bool catches(const ScriptHandler *handler, const Error *error) {
    char buffer[CONDITION_NAME_SIZE];
    const char *name = condition_name(error->condition, buffer);
    const char *state = name ? condition_sqlstate(error->condition) : "";
    size_t length = strlen(handler->name);
    switch (handler->kind) {
    case CATCH_CONDITION:
        return name && strncmp(name, handler->name, length) == 0 && strchr(".", name[length]);
    case CATCH_SQLSTATE: return strcmp(state, handler->name) == 0;
    case CATCH_NOT_FOUND: return strncmp(state, "02", 2) == 0;
    default: return strncmp(state, "02", 2) != 0 && strncmp(state, "XX", 2) != 0;
    }
}

// The most particular one, or NULL.
static const ScriptHandler *find_handler(const Step *block, const Error *error) {
    const ScriptHandler *best = NULL;
    FOR_EACH (handler, block->handlers)
        if (catches(handler, error) &&
            (!best || handler->kind < best->kind ||
             (handler->kind == best->kind && strlen(handler->name) > strlen(best->name))))
            best = handler;
    return best;
}

static Status run_block(Script *script, const Step *block) {
    Ctx *ctx = script->command->ctx;
    AUTO(Locals) locals = locals_new(script, block->label);
    if (run_steps(script, &locals, block->steps) != OK) {
        const ScriptHandler *handler = find_handler(block, &ctx->error);
        if (!handler || atomic_load(ctx->canceled))
            return FAILED;
        TRY(run_steps(script, &locals, (StepList){(Step **)&handler->action, 1}));
    }
    land(script, block);
    return OK;
}

static Status run_choice(Script *script, const Step *choice) {
    AUTO(Rows) operand = {0};
    if (choice->condition) {
        operand = rows_new(script);
        TRY(fetch_value(script, choice->condition, &operand));
    }
    FOR_EACH (branch, choice->steps) {
        bool holds = true;
        if ((*branch)->condition)
            TRY(test(script, operand.query ? operand.batch.columns[0] : NULL, (*branch)->condition,
                     &holds));
        if (holds)
            return run_step(script, *branch);
    }
    return OK;
}

static Status run_loop(Script *script, const Step *loop) {
    for (bool goes_on = true, is_done = false; !is_done;) {
        if (loop->condition)
            TRY(test(script, NULL, loop->condition, &goes_on));
        if (goes_on)
            TRY(run_steps(script, script->locals, loop->steps));
        if (!goes_on || !land(script, loop))
            break;
        if (loop->until)
            TRY(test(script, NULL, loop->until, &is_done));
    }
    return OK;
}

// Each column of the row is a variable.
static Status run_for_row(Script *script, const Step *loop, const Rows *rows, size_t row) {
    AUTO(Rows) scratch = rows_new(script);
    AUTO(Locals) locals = locals_new(script, loop->row_name);
    Ctx *ctx = &scratch.query->ctx;
    for (size_t i = 0; i < rows->columns.count; i++)
        variable_store(ctx, locals.variables, rows->columns.items[i].name,
                       vector_slice(ctx->arena, rows->batch.columns[i], row, 1), NULL);
    return run_steps(script, &locals, loop->steps);
}

static Status run_for(Script *script, const Step *loop) {
    AUTO(Rows) rows = rows_new(script);
    TRY(fetch(script, loop->statement, &rows));
    for (size_t row = 0; row < rows.batch.count; row++) {
        TRY(run_for_row(script, loop, &rows, row));
        if (!land(script, loop))
            break;
    }
    return OK;
}

static Status run_step(Script *script, const Step *step) {
    TRY(check_limits(script->command->ctx));
    switch (step->kind) {
    case STEP_STATEMENT: return run_statement(script, step->statement);
    case STEP_BLOCK: return run_block(script, step);
    case STEP_CHOICE: return run_choice(script, step);
    case STEP_BRANCH: return run_steps(script, script->locals, step->steps);
    case STEP_LOOP: return run_loop(script, step);
    case STEP_FOR: return run_for(script, step);
    default: script->jump = step; return OK;
    }
}

Status command_script(Command *command) {
    Arena *arena = command->ctx->arena;
    AUTO(Script) script = {command};
    TRY(run_step(&script, command->asked->script));
    const Rows *rows = &script.result;
    for (size_t i = 0; i < rows->columns.count; i++) {
        const Column *column = &rows->columns.items[i];
        Vector *values = command_add_column(command, name_copy(arena, column->name),
                                            type_copy(arena, column->type), column->nullable);
        vector_append_range(arena, values, rows->batch.columns[i], 0, rows->batch.count);
    }
    return OK;
}
