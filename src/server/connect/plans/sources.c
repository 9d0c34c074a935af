// The relations that have no input.
#include "server/connect/plans/translate.h"

#include "formats/options.h"
#include "sources/postgres/postgres.h"
#include "sql/parser.h"
#include "vector/arrow/ipc.h"

static Status translate_named_values(Translator *translator, ExprTranslation *translate,
                                     ProtoList entries, Proto *(*value_of)(Proto *),
                                     SpecExprList *list) {
    FOR_EACH (entry, entries) {
        SpecExpr *value;
        TRY(translate(translator, value_of(*entry), &value));
        SpecExpr *named = spec_expr_unary(translator->arena, SPEC_EXPR_NAMED_ARGUMENT, value);
        named->text = get_TextEntry_key(*entry);
        list_push(translator->arena, list, named);
    }
    return OK;
}

Status translate_sql(Translator *translator, Proto *sql, Spec **out) {
    const char *text;
    TRY(sql_spell_zeros(translator->ctx, get_SQL_query(sql), &text));
    *out = spec_sql(translator->arena, text);
    SpecExprList *values = &(*out)->exprs;
    TRY(translate_expressions(translator, get_SQL_pos_arguments(sql), values));
    TRY(translate_each(translator, translate_literal, get_SQL_pos_args(sql), values));
    TRY(translate_named_values(translator, translate_expression, get_SQL_named_arguments(sql),
                               get_ExpressionEntry_value, values));
    return translate_named_values(translator, translate_literal, get_SQL_args(sql),
                                  get_LiteralEntry_value, values);
}

SettingList translate_options(Translator *translator, ProtoList entries) {
    SettingList options = {0};
    FOR_EACH (entry, entries) {
        const char *key = get_TextEntry_key(*entry);
        const char *value =
            option_spell(translator->arena, key, proto_get_bytes(*entry, TextEntry_value));
        // Reading it as a name is what refuses its zero byte.
        list_push(translator->arena, &options, {key, value ? value : get_TextEntry_value(*entry)});
    }
    return options;
}

static Status translate_bounded_read(Translator *translator, Proto *read, Spec **out) {
    Arena *arena = translator->arena;
    Proto *table = get_Read_named_table(read);
    if (table) {
        *out = spec_table(arena, (SpecName){.text = get_NamedTable_unparsed_identifier(table)});
        (*out)->table.options = translate_options(translator, get_NamedTable_options(table));
        return OK;
    }
    Proto *source = get_Read_data_source(read);
    if (!source)
        return proto_refuse(translator->ctx, read);
    const char *format = spec_format(get_DataSource_format(source));
    *out = spec_leaf(arena, SPEC_READ);
    (*out)->read = (SpecRead){*format ? format : NULL, get_DataSource_paths(source),
                              translate_options(translator, get_DataSource_options(source))};
    NameList predicates = get_DataSource_predicates(source);
    FOR_EACH (predicate, predicates)
        list_push(arena, &(*out)->read.options, (Setting){POSTGRES_PREDICATE_OPTION, *predicate});
    return translate_schema_text(translator, str_of(get_DataSource_schema(source)),
                                 &(*out)->read.schema);
}

Status translate_read(Translator *translator, Proto *read, Spec **out) {
    TRY(translate_bounded_read(translator, read, out));
    if (get_Read_is_streaming(read))
        *out = spec_unary(translator->arena, SPEC_STREAM, *out, (SpecExprList){0});
    return OK;
}

static Status add_stream(Translator *translator, Str stream, SpecLocal *local) {
    const Type *type;
    TRY(arrow_read_stream(translator->ctx, stream, &type, &local->batches));
    if (local->type && !type_equal(local->type, type))
        return raise_invalid_plan(translator, "the chunks of a local relation differ in schema");
    local->type = type;
    return OK;
}

Status translate_local(Translator *translator, Proto *message, Spec **out) {
    *out = spec_leaf(translator->arena, SPEC_LOCAL);
    SpecLocal *local = &(*out)->local;
    TRY(translate_schema_text(translator, str_of(get_LocalRelation_schema(message)),
                              &local->schema));
    if (proto_has(message, LocalRelation_data))
        return add_stream(translator, get_LocalRelation_data(message), local);
    if (!local->schema.type && !local->schema.text)
        return raise_invalid_plan(translator, "a local relation has neither data nor a schema");
    return OK;
}

Status translate_cached(Translator *translator, Proto *cached, Spec **out) {
    Str bytes;
    TRY(artifact_find_cached(translator->ctx, translator->client,
                             get_CachedLocalRelation_hash(cached), &bytes));
    return translate_local(translator, proto_open(translator->reader, "LocalRelation", bytes), out);
}

Status translate_chunked(Translator *translator, Proto *chunked, Spec **out) {
    *out = spec_leaf(translator->arena, SPEC_LOCAL);
    NameList hashes = get_ChunkedCachedLocalRelation_dataHashes(chunked);
    const char *schema_hash = get_ChunkedCachedLocalRelation_schemaHash(chunked);
    if (hashes.count == 0)
        return raise_invalid_plan(translator, "a cached local relation has no chunks");
    Str bytes;
    FOR_EACH (hash, hashes) {
        TRY(artifact_find_cached(translator->ctx, translator->client, *hash, &bytes));
        TRY(add_stream(translator, bytes, &(*out)->local));
    }
    if (!*schema_hash)
        return OK;
    TRY(artifact_find_cached(translator->ctx, translator->client, schema_hash, &bytes));
    return translate_schema_text(translator, bytes, &(*out)->local.schema);
}

Status translate_range(Translator *translator, Proto *range, Spec **out) {
    int32_t partitions = get_Range_num_partitions(range);
    if (proto_has(range, Range_num_partitions) && partitions <= 0)
        return raise_as(translator->ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                        "The number of partitions must be positive, not %d.", partitions);
    if (get_Range_step(range) == 0)
        return raise_as(translator->ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                        "The step of a range cannot be 0.");
    *out = spec_leaf(translator->arena, SPEC_RANGE);
    (*out)->range = (RangeInfo){get_Range_start(range), get_Range_end(range), get_Range_step(range),
                                (size_t)partitions};
    return OK;
}

Status translate_table_function(Translator *translator, Proto *function, Spec **out) {
    *out = spec_leaf(translator->arena, SPEC_TABLE_FUNCTION);
    (*out)->function.name.text = get_UnresolvedTableValuedFunction_function_name(function);
    return translate_expressions(translator, get_UnresolvedTableValuedFunction_arguments(function),
                                 &(*out)->exprs);
}

Status translate_checkpoint(Translator *translator, Proto *checkpoint, Spec **out) {
    return query_read_checkpoint(translator->query,
                                 get_CachedRemoteRelation_relation_id(checkpoint), out);
}

Status translate_parse(Translator *translator, Proto *parse, Spec **out) {
    enum { FORMAT_CSV = 1, FORMAT_JSON };
    int32_t format = get_Parse_format(parse);
    if (format != FORMAT_CSV && format != FORMAT_JSON)
        return raise_invalid_plan(translator, "strings are to be parsed in an unknown format");
    Spec *lines;
    SpecRead read = {.format = format == FORMAT_CSV ? "csv" : "json",
                     .options = translate_options(translator, get_Parse_options(parse))};
    if (proto_has(parse, Parse_schema))
        TRY(translate_type(translator, get_Parse_schema(parse), &read.schema.type));
    TRY(translate_relation(translator, get_Parse_input(parse), &lines));
    return query_read_strings(translator->query, lines, read, out);
}
