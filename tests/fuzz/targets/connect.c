// A Plan message of Spark Connect.
#include "../fuzz.h"

#include "server/connect/plans/translate.h"
#include "sql/parser.h"

// A command would change the engine for later inputs.
static bool is_command(Ctx *ctx, const Spec *spec) {
    Spec *parsed;
    if (spec->kind == SPEC_SQL && sql_parse_statement(ctx, spec->text, spec->exprs, &parsed) == OK)
        spec = parsed;
    return spec->kind == SPEC_COMMAND;
}

static Status translate(Translator *translator, Str plan, Spec **out) {
    Proto *relation, *command;
    TRY(open_plan(translator, plan, &relation, &command));
    if (proto_has(command, Command_write_operation))
        TRY(translate_write(translator, get_Command_write_operation(command), out));
    else if (proto_has(command, Command_write_operation_v2))
        TRY(translate_write_to(translator, get_Command_write_operation_v2(command), out));
    else
        TRY(translate_relation(translator, relation, out));
    return proto_check(translator->ctx, translator->reader);
}

FUZZ_TARGET(connect) {
    static Service service = {.lock = PTHREAD_MUTEX_INITIALIZER};
    Ctx *ctx = query_context(query);
    Client *client = NEW(ctx->arena, Client, &service, ctx->arena, "key", "id", "server's id");
    Translator translator = translator_new(query, client);
    Spec *spec;
    if (fuzz_succeeded(ctx, translate(&translator, input, &spec)) && !is_command(ctx, spec))
        fuzz_run(query, spec);
}
