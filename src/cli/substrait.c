// firesteel substrait
#include "session/substrait.h"
#include "cli/options.h"
#include "cli/output.h"
#include "spec/command.h"
#include "sql/parser.h"
#include "substrait/substrait.h"

#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
    "Usage: firesteel substrait run PLAN [OPTIONS]\n"
    "       firesteel substrait validate PLAN [OPTIONS]\n"
    "       firesteel substrait emit -e SQL [OPTIONS]\n"
    "       firesteel substrait extension\n"
    "\n"
    "Runs a Substrait plan, checks that it can be run, or writes one to standard output. PLAN is\n"
    "a file, binary or JSON, or - for standard input. `extension` prints the declarations of the\n"
    "functions under Spark's URN.\n"
    "\n"
    "  --table NAME=PATH      a table, in any letter case; repeatable. PATH is Parquet unless it\n"
    "                         ends in .csv, .json, .orc, .avro or .arrow\n"
    "  --format FORMAT        run: table (the default), csv, json, tsv or arrow, an IPC stream\n"
    "                         emit: binary (the default) or json\n"
    "  -e SQL, -f FILE        emit: the query\n" COMMON_USAGE;

typedef enum { RUN, VALIDATE, EMIT } Action;

typedef struct {
    Action action;
    EngineOptions engine;
    SettingList tables;
    Str input; // the plan or the query
    Format format;
} Request;

static void take_format(Request *request, const char *name) {
    if (request->action == EMIT && strcmp(name, "binary") == 0)
        request->format = FORMAT_TABLE;
    else if (!format_parse(name, &request->format) ||
             (request->action == EMIT && request->format != FORMAT_JSON))
        exit_with(EXIT_USAGE, "--format must be %s, not '%s'",
                  request->action == EMIT ? "binary or json" : "table, csv, json, tsv or arrow",
                  name);
}

static void take_substrait_flag(Arguments *arguments, Request *request) {
    Arena *arena = arguments->arena;
    const char *value = *arguments->next;
    if (request->action != EMIT && !request->input.data && (*value != '-' || !value[1])) {
        request->input = read_bytes_or_exit(arena, *arguments->next++);
    } else if (request->action == EMIT && take_value(arguments, "-e", &value)) {
        request->input = str_of(value);
    } else if (request->action == EMIT && take_value(arguments, "-f", &value)) {
        request->input = str_of(read_file_or_exit(arena, value));
    } else if (take_value(arguments, "--table", &value)) {
        const char *equals = strchr(value, '=');
        if (!equals || equals == value || !equals[1])
            exit_with(EXIT_USAGE, "--table takes NAME=PATH, not '%s'", value);
        list_push(arena, &request->tables,
                  (Setting){str_copy(arena, (Str){value, (size_t)(equals - value)}), equals + 1});
    } else if (take_value(arguments, "--format", &value)) {
        take_format(request, value);
    } else {
        take_common_flag(arguments, &request->engine);
    }
}

static Status add_table(Query *query, Setting table) {
    static const char *const formats[] = {"csv", "json", "orc", "avro", "arrow"};
    Arena *arena = query_context(query)->arena;
    Spec *read = spec_leaf(arena, SPEC_READ);
    read->read = (SpecRead){"parquet", LIST_OF(arena, NameList, table.value)};
    const char *dot = strrchr(table.value, '.');
    for (size_t i = 0; dot && i < COUNT_OF(formats); i++)
        if (name_equal_ignoring_case(dot + 1, formats[i]))
            read->read.format = formats[i];
    if (strcmp(read->read.format, "csv") == 0)
        read->read.options =
            LIST_OF(arena, SettingList, {"header", "true"}, {"inferSchema", "true"});
    Spec *create = spec_temporary_view(arena, table.key, read);
    create->command->or_replace = false; // a name that is given twice is a mistake
    return query_prepare(query, create);
}

static Status emit(Query *query, const Request *request) {
    Ctx *ctx = query_context(query);
    Spec *spec;
    Str plan;
    TRY(sql_parse_statement(ctx, request->input.data, (SpecExprList){0}, &spec));
    if (spec->kind == SPEC_COMMAND) // which preparing would run
        return raise_not_built(ctx, "Writing a command as Substrait");
    TRY(query_prepare(query, spec));
    TRY(query_emit_substrait(query, request->format == FORMAT_JSON, &plan));
    return write_output(ctx, plan);
}

static Status act(Query *query, const Request *request) {
    Ctx *ctx = query_context(query);
    if (request->action == EMIT)
        return emit(query, request);
    if (request->action == RUN) {
        TRY(query_prepare_substrait(query, request->input));
        return print_result(query, request->format, &(size_t){0});
    }
    TRY(query_validate_substrait(query, request->input));
    return write_output(ctx, str_of(arena_printf(ctx->arena, "The plan is valid, and gives %s.\n",
                                                 type_name(ctx->arena, query_schema(query)))));
}

// The request itself comes after its tables.
static Status run_step(Session *session, const Request *request, size_t step) {
    Query *query = query_new(session);
    Ctx *ctx = query_context(query);
    Status status = step < request->tables.count ? add_table(query, request->tables.items[step])
                                                 : act(query, request);
    if (status != OK)
        fprintf(stderr, "%s\n", error_describe(ctx->arena, &ctx->error));
    query_free(query);
    return status;
}

int run_substrait(Arguments *arguments) {
    Request request = {.format = FORMAT_TABLE};
    arguments->usage = usage;
    if (take_flag(arguments, "extension"))
        return fputs(substrait_spark_extension(arguments->arena), stdout) == EOF;
    if (take_flag(arguments, "-h --help"))
        return fputs(usage, stdout) == EOF;
    if (take_flag(arguments, "emit"))
        request.action = EMIT;
    else if (take_flag(arguments, "validate"))
        request.action = VALIDATE;
    else if (!take_flag(arguments, "run"))
        exit_with(EXIT_USAGE, "substrait takes run, validate, emit or extension; try --help");
    while (*arguments->next)
        take_substrait_flag(arguments, &request);
    if (!request.input.data)
        exit_with(EXIT_USAGE, "%s",
                  request.action == EMIT ? "emit needs -e or -f" : "a plan is needed");
    use_utf8();

    Engine *engine = engine_or_exit(arguments->arena, &request.engine);
    Session *session = session_new(engine);
    Status status = OK;
    for (size_t step = 0; status == OK && step <= request.tables.count; step++)
        status = run_step(session, &request, step);
    session_release(session);
    engine_free(engine);
    return status == OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
