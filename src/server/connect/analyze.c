// AnalyzePlan: questions about a plan or a type that run nothing.
#include "server/connect/plans/translate.h"
#include "session/streaming/streams.h"

#include "base/version.h"
#include "catalog/columns.h"
#include "catalog/names.h"
#include "types/type_json.h"
#include "types/type_tree.h"

static Status translate_plan_in(Request *request, Proto *question, uint32_t field, Spec **out) {
    Translator translator = translator_new(request->query, request->client);
    Proto *relation, *command;
    TRY(open_plan(&translator, proto_get_bytes(question, field), &relation, &command));
    TRY(translate_relation(&translator, relation, out));
    return proto_check(translator.ctx, translator.reader);
}

static Status prepare_plan_in(Request *request, Proto *question, uint32_t field, Spec **out) {
    TRY(translate_plan_in(request, question, field, out));
    return query_prepare(request->query, *out);
}

// Every question about a plan has it as its first field, and likewise for a relation.
static Status prepare_plan(Request *request, Proto *question, Spec **out) {
    return prepare_plan_in(request, question, SchemaRequest_plan, out);
}

static Status prepare_schema(Request *request, Proto *question) {
    Spec *spec;
    TRY(translate_plan_in(request, question, SchemaRequest_plan, &spec));
    return query_prepare_schema(request->query, spec, arena_size(request->arena));
}

static Status prepare_relation(Request *request, Proto *question) {
    Translator translator = translator_new(request->query, request->client);
    Spec *spec;
    TRY(translate_relation(&translator,
                           proto_open(translator.reader, "Relation",
                                      proto_get_bytes(question, PersistRequest_relation)),
                           &spec));
    return prepare_translated(&translator, spec);
}

static Status answer_schema(Request *request, Proto *question, Text *out) {
    TRY(prepare_schema(request, question));
    return put_type_as(request->ctx, out, SchemaResponse_schema, query_schema(request->query));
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
    TRY(prepare_schema(request, question));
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

static Status answer_is_streaming(Request *request, Proto *question, Text *out) {
    TRY(prepare_plan(request, question, &(Spec *){0}));
    put_IsStreamingResponse_is_streaming(out, query_is_streaming(request->query));
    return OK;
}

static Status answer_version(UNUSED Request *request, UNUSED Proto *question, Text *out) {
    put_SparkVersionResponse_version(out, SPARK_VERSION);
    return OK;
}

static Status answer_ddl_parse(Request *request, Proto *question, Text *out) {
    const Type *type;
    TRY(parse_type_string(request->ctx, get_DDLParseRequest_ddl_string(question), &type));
    return put_type_as(request->ctx, out, DDLParseResponse_parsed, type);
}

static Status answer_json_to_ddl(Request *request, Proto *question, Text *out) {
    Ctx *ctx = request->ctx;
    const Type *type;
    TRY(type_from_json(ctx, ctx->arena, str_of(get_JsonToDDLRequest_json_string(question)), &type));
    if (type->kind != TYPE_STRUCT)
        return raise_error(ctx, E_INVALID_SCHEMA__NON_STRUCT_TYPE,
                           "Only a struct has DDL, and not %s.", type_sql(ctx->arena, type));
    NameList fields = {0};
    FOR_EACH (field, type->fields)
        list_push(ctx->arena, &fields, field_sql(ctx, field));
    put_JsonToDDLResponse_ddl_string(out, names_joined(ctx, fields, ","));
    return OK;
}

static Status answer_input_files(Request *request, Proto *question, Text *out) {
    NameList files;
    TRY(prepare_plan(request, question, &(Spec *){0}));
    TRY(query_input_files(request->query, &files));
    FOR_EACH (file, files)
        put_InputFilesResponse_files(out, *file);
    return OK;
}

static Status hash_plan_in(Request *request, Proto *question, uint32_t field, uint64_t *out) {
    TRY(prepare_plan_in(request, question, field, &(Spec *){0}));
    return query_semantic_hash(request->query, out);
}

static Status answer_same_semantics(Request *request, Proto *question, Text *out) {
    uint64_t target, other;
    TRY(hash_plan_in(request, question, SameSemanticsRequest_target_plan, &target));
    TRY(hash_plan_in(request, question, SameSemanticsRequest_other_plan, &other));
    put_SameSemanticsResponse_result(out, target == other);
    return OK;
}

static Status answer_semantic_hash(Request *request, Proto *question, Text *out) {
    uint64_t hash;
    TRY(hash_plan_in(request, question, SemanticHashRequest_plan, &hash));
    put_SemanticHashResponse_result(out, (int32_t)hash);
    return OK;
}

// ---- Caching

static Status answer_persist(Request *request, Proto *question, UNUSED Text *out) {
    StorageLevel level;
    TRY(translate_storage_level(request->ctx, get_PersistRequest_storage_level(question), &level));
    TRY(prepare_relation(request, question));
    return query_persist(request->query, level);
}

static Status answer_unpersist(Request *request, Proto *question, UNUSED Text *out) {
    TRY(prepare_relation(request, question));
    query_unpersist(request->query);
    return OK;
}

static Status answer_storage_level(Request *request, Proto *question, Text *out) {
    TRY(prepare_relation(request, question));
    StorageLevel level = query_storage_level(request->query);
    PROTO_NESTED (out, StorageLevelResponse_storage_level) {
        put_StorageLevel_use_disk(out, level.on_disk);
        put_StorageLevel_use_memory(out, level.in_memory);
        put_StorageLevel_use_off_heap(out, level.off_heap);
        put_StorageLevel_deserialized(out, level.deserialized);
        put_StorageLevel_replication(out, level.replication);
    }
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
    {get_AnalyzePlanRequest_json_to_ddl, AnalyzePlanResponse_json_to_ddl, answer_json_to_ddl},
    {get_AnalyzePlanRequest_input_files, AnalyzePlanResponse_input_files, answer_input_files},
    {get_AnalyzePlanRequest_same_semantics, AnalyzePlanResponse_same_semantics,
     answer_same_semantics},
    {get_AnalyzePlanRequest_semantic_hash, AnalyzePlanResponse_semantic_hash, answer_semantic_hash},
    {get_AnalyzePlanRequest_persist, AnalyzePlanResponse_persist, answer_persist},
    {get_AnalyzePlanRequest_unpersist, AnalyzePlanResponse_unpersist, answer_unpersist},
    {get_AnalyzePlanRequest_get_storage_level, AnalyzePlanResponse_get_storage_level,
     answer_storage_level},
};

Status handle_analyze_plan(Request *request) {
    request_start_query(request);
    request->client_type = get_AnalyzePlanRequest_client_type(request->message);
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
