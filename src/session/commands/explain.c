// EXPLAIN as a statement.
#include "session/commands/command.h"

static ExplainMode explain_mode(SpecExplainMode asked) {
    switch (asked) {
    case SPEC_EXPLAIN_EXTENDED: return EXPLAIN_EXTENDED;
    case SPEC_EXPLAIN_VERBOSE: return EXPLAIN_VERBOSE;
    case SPEC_EXPLAIN_ANALYZE: return EXPLAIN_ANALYZE;
    default: return EXPLAIN_PLANS; // which shows estimates, and there is no generated code
    }
}

// A command is not run: only the query that it takes has a plan to show.
static Status explain_spec(Query *query, const Spec *spec, ExplainMode mode, Text *out) {
    if (spec->kind == SPEC_COMMAND) {
        TRY(check_limits(&query->ctx));
        if (spec->inputs.count == 1)
            return explain_spec(query, spec_input(spec), mode, out);
        text_add(out, "== Physical Plan ==\nCommand\n");
        return OK;
    }
    Plan *plan;
    TRY(analyze_relation(&query->ctx, &query->environment, spec, &plan));
    return explain_plan(query, plan, mode, out);
}

static void add_lines(Arena *arena, Vector *column, const char *text) {
    for (const char *end = text; *end; text = end + 1) {
        end = strchrnul(text, '\n');
        vector_append_string(arena, column, (Str){text, (size_t)(end - text)});
    }
}

Status command_explain(Command *command) {
    Ctx *ctx = command->ctx;
    const Spec *explained = spec_input(command->spec);
    ExplainMode mode = explain_mode(command->asked->explain);
    if (mode == EXPLAIN_ANALYZE && explained->kind == SPEC_COMMAND)
        return raise_not_built(ctx, "EXPLAIN ANALYZE of a command");

    Vector *column = command_add_column(command, "plan", &type_string, true);
    Text text = {ctx->arena};
    if (explain_spec(command->query, explained, mode, &text) == OK) {
        vector_append_string(ctx->arena, column, text_str(&text));
        return OK;
    }
    if (mode == EXPLAIN_ANALYZE || atomic_load(ctx->canceled))
        return FAILED;
    // As in Spark, a query that cannot be planned is an answer and not an error.
    add_lines(ctx->arena, column, "Error occurred during query planning: ");
    add_lines(ctx->arena, column, error_describe(ctx->arena, &ctx->error));
    ctx->error.origin = (Origin){0};
    return OK;
}
