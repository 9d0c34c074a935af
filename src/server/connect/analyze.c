// AnalyzePlan: questions about a plan or a type that run nothing.
#include "server/connect/translate.h"

#include "base/version.h"
#include "types/type_tree.h"

// Every question about a plan has it as its first field.
static Status prepare_plan(Request *request, Proto *question, Spec **out) {
    Translator translator = translator_new(request->ctx, request->client);
    Proto *relation, *command;
    TRY(open_plan(&translator, proto_get_bytes(question, SchemaRequest_plan), &relation, &command));
    TRY(translate_relation(&translator, relation, out));
    return prepare_translated(&translator, request->query, *out);
}

static Status answer_schema(Request *request, Proto *question, Text *out) {
    TRY(prepare_plan(request, question, &(Spec *){0}));
    PROTO_NESTED (out, SchemaResponse_schema)
        TRY(put_type(request->ctx, out, query_schema(request->query)));
    return OK;
}

static Status answer_explain(Request *request, Proto *question, Text *out) {
    enum { MODE_OF_EXTENDED = 2 };
    bool is_extended = get_ExplainRequest_explain_mode(question) == MODE_OF_EXTENDED;
    const char *text;
    TRY(prepare_plan(request, question, &(Spec *){0}));
    TRY(query_explain(request->query, is_extended ? EXPLAIN_EXTENDED : EXPLAIN_PLANS, &text));
    put_ExplainResponse_explain_string(out, text);
    return OK;
}

static Status answer_tree_string(Request *request, Proto *question, Text *out) {
    TRY(prepare_plan(request, question, &(Spec *){0}));
    PROTO_NESTED (out, TreeStringResponse_tree_string)
        TRY(type_to_tree(request->ctx, out, query_schema(request->query),
                         get_TreeStringRequest_level(question)));
    return OK;
}

static Status answer_is_local(Request *request, Proto *question, Text *out) {
    Spec *spec;
    TRY(prepare_plan(request, question, &spec));
    put_IsLocalResponse_is_local(out,
                                 spec->kind == SPEC_LOCAL || query_was_command(request->query));
    return OK;
}

// A plan that reads a stream is refused, so any other does not.
static Status answer_is_streaming(Request *request, Proto *question, Text *out) {
    put_IsStreamingResponse_is_streaming(out, false);
    return prepare_plan(request, question, &(Spec *){0});
}

static Status answer_version(UNUSED Request *request, UNUSED Proto *question, Text *out) {
    put_SparkVersionResponse_version(out, SPARK_VERSION);
    return OK;
}

static Status answer_ddl_parse(Request *request, Proto *question, Text *out) {
    const Type *type;
    TRY(parse_type_string(request->ctx, get_DDLParseRequest_ddl_string(question), &type));
    PROTO_NESTED (out, DDLParseResponse_parsed)
        TRY(put_type(request->ctx, out, type));
    return OK;
}

static const struct {
    Proto *(*get)(Proto *request);
    uint32_t response_field;
    Status (*answer)(Request *request, Proto *question, Text *out);
} questions[] = {
    {get_AnalyzePlanRequest_schema, AnalyzePlanResponse_schema, answer_schema},
    {get_AnalyzePlanRequest_explain, AnalyzePlanResponse_explain, answer_explain},
    {get_AnalyzePlanRequest_tree_string, AnalyzePlanResponse_tree_string, answer_tree_string},
    {get_AnalyzePlanRequest_is_local, AnalyzePlanResponse_is_local, answer_is_local},
    {get_AnalyzePlanRequest_is_streaming, AnalyzePlanResponse_is_streaming, answer_is_streaming},
    {get_AnalyzePlanRequest_spark_version, AnalyzePlanResponse_spark_version, answer_version},
    {get_AnalyzePlanRequest_ddl_parse, AnalyzePlanResponse_ddl_parse, answer_ddl_parse},
};

Status handle_analyze_plan(Request *request) {
    request_start_query(request);
    arena_depend_on(request->ctx->arena, request->arena);
    for (size_t i = 0; i < COUNT_OF(questions); i++) {
        Proto *question = questions[i].get(request->message);
        if (!question)
            continue;
        PROTO_NESTED (&request->reply, questions[i].response_field)
            TRY(questions[i].answer(request, question, &request->reply));
        return OK;
    }
    return proto_refuse(request->ctx, request->message);
}
