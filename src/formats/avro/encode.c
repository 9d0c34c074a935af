// Compiles and runs encoders.
#include "formats/avro/values.h"
#include "types/datetime/julian.h"

typedef Status Write(Ctx *ctx, const AvroEncoder *step, const Vector *values, size_t row,
                     Text *out);

struct AvroEncoder {
    Write *write;             // for a value that is not NULL
    const AvroSchema *schema; // of that value
    ptrdiff_t branch, null;   // in the union around it, or -1
    LIST(AvroEncoder) parts;
    ptrdiff_t field;  // which of a struct's this step writes; -1 for one that is always null
    const char *name; // of its column, for messages
    Map symbols;
    int64_t unit; // microseconds in one unit of a timestamp
    Calendar *calendar;
};

// ---- Steps

#define WRITE(what)                                                                                \
    static Status write_##what(UNUSED Ctx *ctx, UNUSED const AvroEncoder *step,                    \
                               const Vector *values, size_t row, Text *out)
#define VALUE(Value) (((const Value *)values->data)[row])

static Status write_null(Ctx *ctx, const AvroEncoder *step, Text *out) {
    if (step->null >= 0)
        avro_put_long(out, step->null);
    else if (step->schema->kind != AVRO_NULL)
        return raise_error(ctx, E_AVRO_CANNOT_WRITE_NULL_FIELD,
                           "Cannot write NULL to `%s`, whose Avro type is %s. In the schema, make "
                           "it a union with \"null\".",
                           step->name, step->schema->name);
    return OK;
}

Status avro_encode(Ctx *ctx, const AvroEncoder *step, const Vector *values, size_t row, Text *out) {
    if (!vector_is_valid(values, row))
        return write_null(ctx, step, out);
    if (step->branch >= 0)
        avro_put_long(out, step->branch);
    return step->write(ctx, step, values, row, out);
}

WRITE(boolean) { return text_push(out, VALUE(char)), OK; }
WRITE(tinyint) { return avro_put_long(out, VALUE(int8_t)), OK; }
WRITE(smallint) { return avro_put_long(out, VALUE(int16_t)), OK; }
WRITE(int) { return avro_put_long(out, VALUE(int32_t)), OK; }
WRITE(long) { return avro_put_long(out, VALUE(int64_t)), OK; }
WRITE(float) { return text_append(out, (Str){(const char *)&VALUE(float), sizeof(float)}), OK; }
WRITE(double) { return text_append(out, (Str){(const char *)&VALUE(double), sizeof(double)}), OK; }
WRITE(string) { return avro_put_bytes(out, vector_string(values, row)), OK; }

WRITE(fixed) {
    Str bytes = vector_string(values, row);
    if (bytes.length != step->schema->size)
        return raise_avro(ctx, "Cannot write %zu bytes to `%s`, an Avro fixed of size %zu.",
                          bytes.length, step->name, step->schema->size);
    text_append(out, bytes);
    return OK;
}

WRITE(symbol) {
    const char **symbol = map_get(&step->symbols, vector_string(values, row));
    if (!symbol)
        return raise_avro(ctx, "Cannot write \"%.*s\" to `%s`: the Avro enum has no such symbol.",
                          STR_ARGUMENTS(vector_string(values, row)), step->name);
    avro_put_long(out, symbol - step->schema->symbols.items);
    return OK;
}

WRITE(decimal) {
    int128_t value = values->type->layout == LAYOUT_INT64 ? VALUE(int64_t) : VALUE(int128_t);
    size_t size = step->schema->size;
    if (step->schema->kind == AVRO_BYTES) {
        for (size = 1; value >> (8 * size - 1) != value >> 127;)
            size++;
        avro_put_long(out, (int64_t)size);
    }
    while (size-- > 0)
        text_push(out, (char)(value >> MIN(8 * size, 127)));
    return OK;
}

static Status rebase(Ctx *ctx, const AvroEncoder *step, const Type *type, void *value) {
    return calendar_write(ctx, step->calendar, step->name,
                          &(Vector){.type = type, .count = 1, .data = value});
}

WRITE(date) {
    int32_t days = VALUE(int32_t);
    if (unlikely(days < FIRST_GREGORIAN_DAY))
        TRY(rebase(ctx, step, values->type, &days));
    avro_put_long(out, days);
    return OK;
}

WRITE(timestamp) {
    int64_t micros = VALUE(int64_t);
    if (unlikely(micros < FIRST_MICRO_OF_1900))
        TRY(rebase(ctx, step, values->type, &micros));
    avro_put_long(out, step->unit == 1 ? micros : floor_divide(micros, MICROS_PER_MILLI));
    return OK;
}

WRITE(record) {
    FOR_EACH (part, step->parts)
        TRY(part->field < 0 ? write_null(ctx, part, out)
                            : avro_encode(ctx, part, values->children[part->field], row, out));
    return OK;
}

// The first that is not NULL.
WRITE(member) {
    FOR_EACH (part, step->parts)
        if (vector_is_valid(values->children[part->field], row))
            return avro_encode(ctx, part, values->children[part->field], row, out);
    return write_null(ctx, step, out);
}

WRITE(items) {
    Span span = vector_span(values, row);
    bool is_map = step->schema->kind == AVRO_MAP;
    if (span.length > 0)
        avro_put_long(out, span.length);
    for (size_t i = span.start; i < (size_t)span.start + span.length; i++) {
        if (is_map)
            avro_put_bytes(out, vector_string(values->children[0], i));
        TRY(avro_encode(ctx, step->parts.items, values->children[is_map], i, out));
    }
    avro_put_long(out, 0);
    return OK;
}

// ---- Compiling

typedef struct {
    Ctx *ctx;
    AvroOptions *options;
} Compiler;

static Status compile(Compiler compiler, AvroEncoder *step, const Type *type);

static AvroEncoder *add_part(Ctx *ctx, AvroEncoder *step, const AvroSchema *schema,
                             ptrdiff_t field) {
    list_push(
        ctx->arena, &step->parts,
        (AvroEncoder){
            .schema = schema, -1, avro_null_branch(schema), .field = field, .name = step->name});
    return &step->parts.items[step->parts.count - 1];
}

static Status raise_incompatible(Ctx *ctx, const AvroEncoder *step, const Type *type) {
    Str json = step->schema->json->text;
    return raise_avro(ctx, "Cannot write `%s`, which is %s, as the Avro type %.*s.", step->name,
                      type_sql(ctx->arena, type), (int)MIN(json.length, 500), json.data);
}

static Status compile_record(Compiler compiler, AvroEncoder *step, const Type *type) {
    Ctx *ctx = compiler.ctx;
    step->write = write_record;
    FOR_EACH (field, step->schema->fields)
        add_part(ctx, step, field->schema, -1)->name = field->name;
    for (size_t i = 0; i < type->fields.count; i++) {
        ptrdiff_t found;
        TRY(avro_match_field(ctx, step->schema, compiler.options, type, i, &found));
        if (found < 0 || step->parts.items[found].field >= 0)
            return raise_avro(ctx, "The Avro record `%s` has no field for `%s`.",
                              step->schema->name, type->fields.items[i].name);
        step->parts.items[found].field = (ptrdiff_t)i;
        TRY(compile(compiler, &step->parts.items[found], type_child(type, i)));
    }
    FOR_EACH (part, step->parts)
        if (part->field < 0 && part->null < 0)
            return raise_avro(ctx, "There is no column for `%s`, which the Avro record `%s` needs.",
                              part->name, step->schema->name);
    return OK;
}

static Status compile_members(Compiler compiler, AvroEncoder *step, const Type *type) {
    Ctx *ctx = compiler.ctx;
    if (type->kind != TYPE_STRUCT ||
        type->fields.count != step->schema->fields.count - (step->null >= 0))
        return raise_incompatible(ctx, step, type);
    step->write = write_member;
    FOR_EACH (branch, step->schema->fields) {
        if (branch->schema->kind == AVRO_NULL)
            continue;
        size_t number = step->parts.count;
        const Field *member = &type->fields.items[number];
        if (!compiler.options->matches_by_position &&
            strcmp(member->name, arena_printf(ctx->arena, "member%zu", number)) != 0)
            return raise_incompatible(ctx, step, type);
        AvroEncoder *part = add_part(ctx, step, branch->schema, (ptrdiff_t)number);
        part->branch = branch - step->schema->fields.items;
        TRY(compile(compiler, part, member->type));
    }
    return OK;
}

// A long with no logical type counts milliseconds.
static Write *choose_timestamp(AvroEncoder *step, AvroLogical millis, AvroLogical micros) {
    AvroLogical logical = step->schema->logical;
    step->unit = logical == micros ? 1 : MICROS_PER_MILLI;
    return step->schema->kind == AVRO_LONG &&
                   (logical == AVRO_PLAIN || logical == millis || logical == micros)
               ? write_timestamp
               : NULL;
}

// NULL if Spark does not write the one as the other.
static Write *choose_scalar(AvroEncoder *step, const Type *type) {
    static const struct {
        TypeKind type;
        AvroKind kind;
        Write *write;
    } choices[] = {
        {TYPE_VOID, AVRO_NULL, write_boolean}, // never called
        {TYPE_BOOLEAN, AVRO_BOOLEAN, write_boolean}, {TYPE_TINYINT, AVRO_INT, write_tinyint},
        {TYPE_SMALLINT, AVRO_INT, write_smallint},   {TYPE_INT, AVRO_INT, write_int},
        {TYPE_BIGINT, AVRO_LONG, write_long},        {TYPE_FLOAT, AVRO_FLOAT, write_float},
        {TYPE_DOUBLE, AVRO_DOUBLE, write_double},    {TYPE_STRING, AVRO_STRING, write_string},
        {TYPE_STRING, AVRO_ENUM, write_symbol},      {TYPE_BINARY, AVRO_BYTES, write_string},
        {TYPE_BINARY, AVRO_FIXED, write_fixed},      {TYPE_DATE, AVRO_INT, write_date},
        {TYPE_YEAR_MONTH, AVRO_INT, write_int},      {TYPE_DAY_TIME, AVRO_LONG, write_long},
    };
    const AvroSchema *schema = step->schema;
    if (type->kind == TYPE_TIMESTAMP)
        return choose_timestamp(step, AVRO_TIMESTAMP_MILLIS, AVRO_TIMESTAMP_MICROS);
    if (type->kind == TYPE_TIMESTAMP_NTZ)
        return choose_timestamp(step, AVRO_LOCAL_MILLIS, AVRO_LOCAL_MICROS);
    if (type->kind == TYPE_DECIMAL && schema->logical == AVRO_DECIMAL &&
        schema->kind != AVRO_LONG && schema->precision == type->precision &&
        schema->scale == type->scale)
        return write_decimal;
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if (choices[i].type == type->kind && choices[i].kind == schema->kind)
            return choices[i].write;
    return NULL;
}

static Status compile(Compiler compiler, AvroEncoder *step, const Type *type) {
    Ctx *ctx = compiler.ctx;
    TRY(check_limits(ctx));
    if (step->schema->kind == AVRO_UNION) {
        ptrdiff_t branch = avro_main_branch(step->schema);
        bool has_several = step->schema->fields.count - (step->null >= 0) > 1;
        if (branch < 0 || (has_several && type->kind == TYPE_STRUCT))
            return compile_members(compiler, step, type);
        step->branch = branch;
        step->schema = step->schema->fields.items[branch].schema;
    }
    const AvroSchema *schema = step->schema;
    if (schema->kind == AVRO_RECORD && type->kind == TYPE_STRUCT)
        return compile_record(compiler, step, type);
    bool is_map = schema->kind == AVRO_MAP && type->kind == TYPE_MAP &&
                  type_child(type, 0)->kind == TYPE_STRING;
    if (is_map || (schema->kind == AVRO_ARRAY && type->kind == TYPE_ARRAY)) {
        step->write = write_items;
        return compile(compiler, add_part(ctx, step, schema->fields.items[0].schema, 0),
                       type_child(type, is_map));
    }
    step->calendar = &compiler.options->calendar;
    step->symbols.arena = ctx->arena;
    FOR_EACH (symbol, schema->symbols)
        *map_slot(&step->symbols, str_of(*symbol)) = symbol;
    step->write = choose_scalar(step, type);
    return step->write ? OK : raise_incompatible(ctx, step, type);
}

Status avro_encoder_new(Ctx *ctx, const Type *type, const AvroSchema *schema,
                        const AvroOptions *options, const AvroEncoder **out) {
    AvroEncoder *root = add_part(ctx, &(AvroEncoder){.name = avro_short_name(schema)}, schema, 0);
    *out = root;
    return compile((Compiler){ctx, arena_copy(ctx->arena, options, sizeof *options)}, root, type);
}
