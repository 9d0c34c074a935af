#include "functions/documents/common.h"

// ---- Options

Status options_of_map(Ctx *ctx, const Vector *map, SettingList *out) {
    *out = (SettingList){0};
    Span span = map && vector_is_valid(map, 0) ? vector_span(map, 0) : (Span){0};
    for (size_t i = span.start; i < span.start + span.length; i++) {
        if (!vector_is_valid(map->children[1], i))
            continue;
        const char *key = str_copy(ctx->arena, vector_string(map->children[0], i));
        const char *value = option_spell(ctx->arena, key, vector_string(map->children[1], i));
        if (!value)
            return raise_not_built(ctx, "A zero byte in the option `%s`", key);
        list_push(ctx->arena, out, (Setting){key, value});
    }
    return OK;
}

// The literal map at `index`, or an empty one if the call has none.
static Status fold_options(Binding *binding, size_t index, const Vector **out) {
    Ctx *ctx = binding->ctx;
    if (index >= binding->count || binding->arguments[index].defaulted) {
        *out = vector_new(ctx->arena, type_map(ctx->arena, &type_string, &type_string, false), 1);
        return OK;
    }
    const Type *type = binding->arguments[index].given;
    bool is_map = type->kind == TYPE_MAP && binding->arguments[index].foldable;
    if (is_map)
        TRY(binding_constant(binding, index, out));
    if (!is_map || !vector_is_valid(*out, 0))
        return raise_error(ctx, E_INVALID_OPTIONS__NON_MAP_FUNCTION,
                           "The options of `%s` must be a constant map(...).", binding->name);
    if (type_child(type, 0)->kind != TYPE_STRING || type_child(type, 1)->kind != TYPE_STRING)
        return raise_error(ctx, E_INVALID_OPTIONS__NON_STRING_TYPE,
                           "The options of `%s` must map strings to strings, but are \"%s\".",
                           binding->name, type_sql(ctx->arena, type));
    return OK;
}

// Makes them the second and last argument.
static Status bind_options(Binding *binding, size_t index, SettingList *out) {
    const Vector *map;
    TRY(fold_options(binding, index, &map));
    binding->arguments[1].replacement = map;
    binding->count = 2;
    return options_of_map(binding->ctx, map, out);
}

// ---- Parsing

Status check_keeps_rows(Ctx *ctx, const char *function, const RecordPolicy *policy) {
    if (policy->mode != PARSE_DROP_MALFORMED)
        return OK;
    return raise_error(ctx, E_PARSE_MODE_UNSUPPORTED,
                       "`%s` cannot drop rows. Its mode is PERMISSIVE or FAILFAST.", function);
}

Status bind_record_parsing(Binding *binding) {
    Ctx *ctx = binding->ctx;
    const DocumentFormat *format = binding->function->variant;
    const Type *schema = binding->result = binding->arguments[1].given;
    SettingList options;
    RecordPolicy policy;
    void *parser;
    binding->nullable =
        binding->function->flags & ALWAYS_NULLABLE || binding->arguments[0].nullable;
    TRY(bind_options(binding, 2, &options));
    TRY(format->check_schema(binding, schema));
    TRY(record_policy_read(ctx, options, schema, &policy));
    TRY(check_keeps_rows(ctx, binding->name, &policy));
    if (schema->kind == TYPE_MAP)
        binding->label = "entries";
    return format->new_parser(ctx, schema, options, &parser);
}

Status prepare_record_parsing(Call *call) {
    const DocumentFormat *format = call->function->variant;
    SettingList options;
    TRY(options_of_map(call->ctx, call->constants[1], &options));
    return format->new_parser(call->ctx, call->type, options, &call->state);
}

Status parse_records(Call *call) {
    const DocumentFormat *format = call->function->variant;
    const Vector *texts = call->arguments[0];
    if (format->parse_all)
        return format->parse_all(call->state, call->scratch, texts, call->count,
                                 (Vector **)&call->result);
    Vector *column = column_new_empty(call->scratch, call->type, call->count);
    for (size_t row = 0; row < call->count; row++) {
        if (vector_is_valid(texts, row))
            TRY(format->parse(call->state, call->scratch, vector_string(texts, row), column));
        if (column->count == row)
            column_add(call->scratch, column);
    }
    column_finish(column);
    call->result = column;
    return OK;
}

// ---- Printing

Status bind_record_printing(Binding *binding) {
    const DocumentFormat *format = binding->function->variant;
    const Type *type = binding->arguments[0].type;
    SettingList options;
    void *printer;
    TRY(bind_options(binding, 1, &options));
    if (type->kind == TYPE_VOID) {
        binding->value = literal_null(binding->ctx->arena, binding->result);
        return OK;
    }
    TRY(format->check_printable(binding, type));
    return format->new_printer(binding->ctx, type, options, &printer);
}

Status prepare_record_printing(Call *call) {
    const DocumentFormat *format = call->function->variant;
    SettingList options;
    TRY(options_of_map(call->ctx, call->constants[1], &options));
    return format->new_printer(call->ctx, call->types[0], options, &call->state);
}

INLINE bool print_row(Row row) {
    Call *call = row.call;
    const DocumentFormat *format = call->function->variant;
    if (format->print(call->state, call->ctx, arg_vector(row, 0), row.index, row_text(row)) != OK)
        return false;
    return call->text.length == 0 && format->empty_text_is_null ? put_null(row) : put_text(row);
}

Status print_records(Call *call) { return map_rows(call, print_row); }

// ---- Inferring

Status bind_schema_inference(Binding *binding) {
    Ctx *ctx = binding->ctx;
    const DocumentFormat *format = binding->function->variant;
    const Vector *text, *options;
    const Type *type;
    TRY(fold_options(binding, 1, &options));
    TRY(binding_constant(binding, 0, &text));
    if (!vector_is_valid(text, 0))
        return raise_error(ctx, E_DATATYPE_MISMATCH__UNEXPECTED_NULL,
                           "The text for `%s` cannot be NULL.", binding->name);
    SettingList settings;
    TRY(options_of_map(ctx, options, &settings));
    TRY(format->infer(ctx, settings, vector_string(text, 0), &type));
    binding->value =
        literal_string(ctx->arena, binding->result, str_of(type_sql(ctx->arena, type)));
    return OK;
}
