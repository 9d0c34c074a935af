// One Avro value, with no container around it, to and from any type. Once a call is bound, its
// schema and its options are literals, from which each worker compiles its own decoder or encoder.
#include "formats/avro/values.h"
#include "functions/documents/common.h"

// ---- Arguments

static Status raise_not_constant(Binding *binding, const char *what) {
    return raise_error(binding->ctx, E_DATATYPE_MISMATCH__TYPE_CHECK_FAILURE_WITH_HINT,
                       "`%s` needs a constant %s.", binding->name, what);
}

// The text has no data if it is NULL.
static Status bind_schema(Binding *binding, size_t index, Str *out) {
    Argument *schema = &binding->arguments[index];
    *out = (Str){0};
    if (schema->given->kind == TYPE_VOID)
        return OK;
    if (schema->given->kind != TYPE_STRING || !schema->foldable)
        return raise_not_constant(binding, "string as its schema");
    TRY(binding_constant(binding, index, &schema->replacement));
    if (vector_is_valid(schema->replacement, 0))
        *out = vector_string(schema->replacement, 0);
    return OK;
}

static Status bind_options(Binding *binding, size_t index, SettingList *out) {
    Argument *options = &binding->arguments[index];
    const Type *type = options->given;
    bool is_map = type->kind == TYPE_MAP;
    for (size_t i = 0; is_map && i < type->fields.count; i++)
        is_map = type_child(type, i)->kind == TYPE_STRING || type_child(type, i)->kind == TYPE_VOID;
    if (!options->foldable || !(is_map || type->kind == TYPE_VOID))
        return raise_not_constant(binding, "map of strings as its options");
    TRY(binding_constant(binding, index, &options->replacement));
    return options_of_map(binding->ctx, options->replacement, out);
}

// ---- Decoding

typedef struct {
    const AvroSchema *written, *wanted;
    AvroOptions options;
    bool is_permissive;
    const Type *type;
    const AvroDecoder *decoder;
} Reading;

static Status open_reading(Ctx *ctx, const char *function, Str schema, SettingList options,
                           Reading *out) {
    const char *wanted = options_get(options, "avroSchema");
    RecordPolicy policy = {PARSE_FAIL_FAST};
    Field field;
    if (!schema.data)
        return raise_avro(ctx, "The schema for `%s` cannot be NULL.", function);
    if (options_get(options, "mode"))
        TRY(record_policy_read(ctx, options, NULL, &policy));
    TRY(check_keeps_rows(ctx, function, &policy));
    TRY(options_refuse(ctx, options, "avroSchemaUrl", ""));
    TRY(avro_options_parse(ctx, options, true, &out->options));
    TRY(avro_schema_parse(ctx, schema, &out->written));
    out->wanted = out->written;
    if (wanted)
        TRY(avro_schema_parse(ctx, str_of(wanted), &out->wanted));
    TRY(avro_schema_to_type(ctx, out->wanted, &out->options, &field));
    out->is_permissive = policy.mode == PARSE_PERMISSIVE;
    out->type = out->is_permissive ? type_as_nullable(ctx->arena, field.type) : field.type;
    return OK;
}

static Status bind_reading(Binding *binding, size_t first, Reading *out) {
    Str schema;
    SettingList options;
    TRY(bind_schema(binding, first, &schema));
    TRY(bind_options(binding, first + 1, &options));
    return open_reading(binding->ctx, binding->name, schema, options, out);
}

static Status bind_from_avro(Binding *binding) {
    Reading reading;
    TRY(bind_reading(binding, 1, &reading));
    binding->result = reading.type;
    return OK;
}

static Status prepare_from_avro(Call *call) {
    Ctx *ctx = call->ctx;
    Reading *reading = call->state = NEW_ARRAY(ctx->arena, Reading, 1);
    SettingList options;
    TRY(options_of_map(ctx, call->constants[2], &options));
    TRY(open_reading(ctx, "from_avro", vector_string(call->constants[1], 0), options, reading));
    return avro_decoder_new(ctx, reading->written, reading->wanted, call->type, &reading->options,
                            &reading->decoder);
}

// A malformed record becomes a struct of NULLs, and any other value becomes NULL.
static Status reject(Call *call, Vector *column, size_t row) {
    Ctx *ctx = call->ctx;
    TRY(check_limits(ctx));
    if (!((const Reading *)call->state)->is_permissive)
        return raise_avro(ctx,
                          "Malformed records are detected in record parsing. %s To get NULL "
                          "for them, set the option `mode` to PERMISSIVE.",
                          name_copy(call->scratch, ctx->error.message));
    column_clear(column, row);
    if (call->type->kind == TYPE_STRUCT)
        column_set_valid(column, row);
    return OK;
}

static Status from_avro(Call *call) {
    const Reading *reading = call->state;
    const Vector *values = call->arguments[0];
    Vector *column = call->result = column_new_empty(call->scratch, call->type, call->count);
    for (size_t row = 0; row < call->count; row++) {
        column_add(call->scratch, column);
        if (!vector_is_valid(values, row))
            continue;
        AvroInput input = avro_input(call->ctx, call->scratch, vector_string(values, row));
        if (avro_decode(reading->decoder, &input, column, row) != OK)
            TRY(reject(call, column, row));
    }
    column_finish(column);
    return OK;
}

static Status bind_schema_of_avro(Binding *binding) {
    Arena *arena = binding->ctx->arena;
    Reading reading;
    TRY(bind_reading(binding, 0, &reading));
    binding->value = literal_string(arena, binding->result, str_of(type_sql(arena, reading.type)));
    return OK;
}

// ---- Encoding

static Status new_encoder(Ctx *ctx, const Type *type, Str json, const AvroEncoder **out) {
    const AvroSchema *schema;
    AvroOptions options;
    TRY(avro_options_parse(ctx, (SettingList){0}, false, &options));
    TRY(avro_schema_parse(ctx, json, &schema));
    return avro_encoder_new(ctx, type, schema, &options, out);
}

static Status bind_to_avro(Binding *binding) {
    Ctx *ctx = binding->ctx;
    const Argument *value = &binding->arguments[0];
    const AvroEncoder *encoder;
    Str schema;
    TRY(bind_schema(binding, 1, &schema));
    binding->nullable = value->nullable;
    if (value->type->kind == TYPE_VOID) {
        binding->value = literal_null(ctx->arena, binding->result);
        return OK;
    }
    if (!schema.data)
        TRY(avro_schema_of_field(ctx, (Field){"topLevelRecord", value->type, value->nullable}, "",
                                 &schema));
    binding->arguments[1].replacement = literal_string(ctx->arena, &type_string, schema);
    return new_encoder(ctx, value->type, schema, &encoder);
}

static Status prepare_to_avro(Call *call) {
    return new_encoder(call->ctx, call->types[0], vector_string(call->constants[1], 0),
                       (const AvroEncoder **)&call->state);
}

INLINE bool to_avro_row(Row row) {
    return avro_encode(row.call->ctx, row.call->state, arg_vector(row, 0), row.index,
                       row_text(row)) == OK &&
           put_text(row);
}

static Status to_avro(Call *call) { return map_rows(call, to_avro_row); }

const Function avro_functions[] = {
    {.names = "from_avro",
     .signature = "(data strict binary, jsonFormatSchema any, options any = null) -> ?",
     .flags = HANDLES_NULLS | ALWAYS_NULLABLE | KEEPS_LITERALS,
     .bind = bind_from_avro,
     .prepare = prepare_from_avro,
     .kernel = from_avro,
     .doc = "The value that `data` holds in Avro's binary encoding, written with that schema. "
            "`options` is a map of the Avro reader's options.",
     .example = {"from_avro(X'066F616B', '\"string\"')", "oak"}},
    {.names = "to_avro",
     .signature = "(data any, jsonFormatSchema any = null) -> binary",
     .flags = KEEPS_LITERALS,
     .bind = bind_to_avro,
     .prepare = prepare_to_avro,
     .kernel = to_avro,
     .doc = "A value in Avro's binary encoding, under the given schema or that of its type.",
     .example = {"hex(to_avro('oak'))", "066F616B"}},
    {.names = "schema_of_avro",
     .signature = "(jsonFormatSchema any, options any = null) -> text",
     .flags = NEVER_NULL,
     .bind = bind_schema_of_avro,
     .doc = "The type that `from_avro` gives for a schema, as DDL.",
     .example = {"schema_of_avro('{\"type\": \"array\", \"items\": \"long\"}')", "ARRAY<BIGINT>"}},
    {0},
};
