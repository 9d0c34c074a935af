// Chooses a decoder's steps: Avro's rules resolve the written schema to the wanted one, and Spark's
// say which types that may be read as.
#include "formats/avro/decoder.h"

typedef struct {
    Ctx *ctx;
    AvroOptions *options;
} Compiler;

// Fills in a step that has its two schemas and its name.
static Status compile(Compiler compiler, AvroDecoder *step, const Type *type);

static Status raise_incompatible(Ctx *ctx, const AvroDecoder *step, const Type *type) {
    Str json = step->wanted->json->text;
    return raise_error(ctx, E_AVRO_INCOMPATIBLE_READ_TYPE,
                       "Cannot read `%s` as %s, because its Avro type is %.*s.", step->name,
                       type_sql(ctx->arena, type), (int)MIN(json.length, 500), json.data);
}

// As in Avro, schemas that do not resolve are an error only once a value needs them to.
static Status fail_later(Ctx *ctx, AvroDecoder *step, const char *problem) {
    step->read = avro_read_failure;
    step->text = str_of(arena_printf(ctx->arena, "Cannot read the Avro %s of `%s` as %s%s.",
                                     step->written->name, step->name, step->wanted->name, problem));
    return OK;
}

static AvroDecoder *add_part(Ctx *ctx, AvroDecoder *step, const AvroSchema *written,
                             const AvroSchema *wanted, ptrdiff_t field) {
    list_push(
        ctx->arena, &step->parts,
        (AvroDecoder){avro_read_skipping, written, wanted, .field = field, .name = step->name});
    return &step->parts.items[step->parts.count - 1];
}

// ---- Resolution

static bool has_alias(const Json *owner, const char *name) {
    const Json *aliases = json_member(owner, "aliases");
    for (size_t i = 0; aliases && i < aliases->items.count; i++)
        if (str_equal(aliases->items.items[i]->text, str_of(name)))
            return true;
    return false;
}

typedef enum { MATCH_NONE, MATCH_PROMOTED, MATCH_KIND, MATCH_SHORT_NAME, MATCH_EXACT } Match;

static Match match(const AvroSchema *written, const AvroSchema *wanted) {
    AvroKind from = written->kind, to = wanted->kind;
    if (from != to)
        return (from >= AVRO_INT && from < to && to <= AVRO_DOUBLE) ||
                       (MIN(from, to) == AVRO_BYTES && MAX(from, to) == AVRO_STRING)
                   ? MATCH_PROMOTED
                   : MATCH_NONE;
    if (written->size != wanted->size)
        return MATCH_NONE;
    if (strcmp(written->name, wanted->name) == 0 || has_alias(wanted->json, written->name))
        return MATCH_EXACT;
    if (strcmp(avro_short_name(written), avro_short_name(wanted)) == 0 ||
        has_alias(wanted->json, avro_short_name(written)))
        return MATCH_SHORT_NAME;
    return from == AVRO_RECORD ? MATCH_KIND : MATCH_NONE;
}

static ptrdiff_t find_written_field(const AvroSchema *written, const AvroField *wanted) {
    FOR_EACH (field, written->fields)
        if (has_alias(wanted->json, field->name))
            return field - written->fields.items;
    FOR_EACH (field, written->fields)
        if (strcmp(field->name, wanted->name) == 0)
            return field - written->fields.items;
    return -1;
}

// ---- Records

static Status compile_default(Compiler compiler, AvroDecoder *step, const AvroField *field,
                              const Type *type) {
    const Json *value = json_member(field->json, "default");
    Text bytes = {compiler.ctx->arena};
    if (!value || !avro_encode_default(field->schema, value, &bytes)) {
        step->read = avro_read_failure;
        step->text = str_of(arena_printf(compiler.ctx->arena,
                                         "The Avro data lacks `%s`, which has no valid default.",
                                         field->name));
        return OK;
    }
    step->read = avro_read_default;
    step->text = text_str(&bytes);
    return compile(compiler, add_part(compiler.ctx, step, field->schema, field->schema, NO_FIELD),
                   type);
}

static Status compile_record(Compiler compiler, AvroDecoder *step, const Type *type) {
    Ctx *ctx = compiler.ctx;
    step->read = avro_read_record;
    FOR_EACH (field, step->written->fields)
        add_part(ctx, step, field->schema, NULL, NO_FIELD);
    for (size_t i = 0; i < type->fields.count; i++) {
        ptrdiff_t found;
        TRY(avro_match_field(ctx, step->wanted, compiler.options, type, i, &found));
        if (found < 0)
            continue;
        const AvroField *wanted = &step->wanted->fields.items[found];
        if (step->written != step->wanted)
            found = find_written_field(step->written, wanted);
        if (found >= 0 && step->parts.items[found].field != NO_FIELD)
            return raise_avro(ctx, "Two fields would be read from `%s`.", wanted->name);
        AvroDecoder *part = found >= 0 ? &step->parts.items[found]
                                       : add_part(ctx, step, wanted->schema, NULL, NO_FIELD);
        part->wanted = wanted->schema;
        part->field = (ptrdiff_t)i;
        part->name = wanted->name;
        TRY(found >= 0 ? compile(compiler, part, type_child(type, i))
                       : compile_default(compiler, part, wanted, type_child(type, i)));
    }
    return OK;
}

// ---- Unions

static Status compile_written_union(Compiler compiler, AvroDecoder *step, const Type *type) {
    step->read = avro_read_union;
    FOR_EACH (branch, step->written->fields)
        TRY(compile(compiler, add_part(compiler.ctx, step, branch->schema, step->wanted, NO_FIELD),
                    type));
    return OK;
}

// A union of several types is a struct, of which one member is set.
static Status compile_wanted_union(Compiler compiler, AvroDecoder *step, const Type *type) {
    const AvroSchema *wanted = step->wanted;
    ptrdiff_t best = -1, null = avro_null_branch(wanted);
    Match best_match = MATCH_NONE;
    FOR_EACH (branch, wanted->fields)
        if (match(step->written, branch->schema) > best_match) {
            best_match = match(step->written, branch->schema);
            best = branch - wanted->fields.items;
        }
    if (best < 0)
        return fail_later(compiler.ctx, step, ", which has no branch for it");
    step->read = avro_read_nothing;
    if (best == null)
        return OK;
    const AvroSchema *branch = wanted->fields.items[best].schema;
    size_t members = wanted->fields.count - (null >= 0);
    if (members == 1 || (avro_main_branch(wanted) >= 0 && type->kind != TYPE_STRUCT)) {
        if (members > 1 && type->kind != (branch->kind <= AVRO_LONG ? TYPE_BIGINT : TYPE_DOUBLE))
            return raise_incompatible(compiler.ctx, step, type);
        step->wanted = branch;
        return compile(compiler, step, type);
    }
    if (type->kind != TYPE_STRUCT || type->fields.count != members)
        return raise_incompatible(compiler.ctx, step, type);
    ptrdiff_t member = best - (null >= 0 && null < best);
    step->read = avro_read_record;
    return compile(compiler, add_part(compiler.ctx, step, step->written, branch, member),
                   type_child(type, (size_t)member));
}

// ---- Scalars

static const Str *resolve_symbols(Arena *arena, const AvroDecoder *step) {
    Map wanted = {arena};
    FOR_EACH (symbol, step->wanted->symbols)
        *map_slot(&wanted, str_of(*symbol)) = symbol;
    const Json *otherwise = json_member(step->wanted->json, "default");
    Str *symbols = NEW_ARRAY(arena, Str, step->written->symbols.count);
    for (size_t i = 0; i < step->written->symbols.count; i++) {
        Str symbol = str_of(step->written->symbols.items[i]);
        if (map_get(&wanted, symbol))
            symbols[i] = symbol;
        else if (json_is(otherwise, JSON_STRING))
            symbols[i] = otherwise->text;
    }
    return symbols;
}

// A long with no logical type counts milliseconds.
static AvroRead *choose_timestamp(AvroDecoder *step, AvroLogical millis, AvroLogical micros) {
    AvroLogical logical = step->wanted->logical;
    step->unit = logical == micros ? 1 : MICROS_PER_MILLI;
    return logical == AVRO_PLAIN || logical == millis || logical == micros ? avro_read_timestamp
                                                                           : NULL;
}

static AvroRead *choose_for_int(const AvroDecoder *step, TypeKind kind) {
    switch (kind) {
    case TYPE_TINYINT:
    case TYPE_SMALLINT: return avro_read_small;
    case TYPE_INT:
    case TYPE_YEAR_MONTH: return avro_read_int;
    case TYPE_BIGINT: return avro_read_long;
    case TYPE_DOUBLE: return avro_read_widened;
    case TYPE_DATE: return avro_read_date;
    case TYPE_TIMESTAMP_NTZ: return step->wanted->logical == AVRO_DATE ? avro_read_date : NULL;
    default: return NULL;
    }
}

static AvroRead *choose_for_long(AvroDecoder *step, TypeKind kind) {
    switch (kind) {
    case TYPE_BIGINT:
    case TYPE_DAY_TIME: return avro_read_long;
    case TYPE_DATE: return avro_read_day_of_millis;
    case TYPE_TIMESTAMP:
        return choose_timestamp(step, AVRO_TIMESTAMP_MILLIS, AVRO_TIMESTAMP_MICROS);
    case TYPE_TIMESTAMP_NTZ: return choose_timestamp(step, AVRO_LOCAL_MILLIS, AVRO_LOCAL_MICROS);
    default: return NULL;
    }
}

// NULL if Spark does not read the one as the other.
static AvroRead *choose_scalar(AvroDecoder *step, const Type *type) {
    const AvroSchema *wanted = step->wanted;
    TypeKind kind = type->kind;
    if (kind == TYPE_DECIMAL)
        return wanted->logical == AVRO_DECIMAL && wanted->precision <= DECIMAL_MAX_PRECISION &&
                       wanted->precision - wanted->scale <= type->precision - type->scale
                   ? avro_read_decimal
                   : NULL;
    bool is_interval = json_member(wanted->json, "spark.sql.catalyst.type") != NULL;
    if (is_interval && wanted->logical == AVRO_PLAIN && type_is_date_or_timestamp(type))
        return NULL;
    switch (wanted->kind) {
    case AVRO_NULL: return kind == TYPE_VOID ? avro_read_nothing : NULL;
    case AVRO_BOOLEAN: return kind == TYPE_BOOLEAN ? avro_read_boolean : NULL;
    case AVRO_INT: return choose_for_int(step, kind);
    case AVRO_LONG: return choose_for_long(step, kind);
    case AVRO_FLOAT:
        if (kind == TYPE_FLOAT && step->written->kind == AVRO_FLOAT)
            return avro_read_float;
        return type_is_floating(type) ? avro_read_widened : NULL;
    case AVRO_DOUBLE:
        if (kind != TYPE_DOUBLE)
            return NULL;
        return step->written->kind == AVRO_DOUBLE ? avro_read_double : avro_read_widened;
    case AVRO_BYTES: return kind == TYPE_BINARY ? avro_read_string : NULL;
    case AVRO_FIXED: return kind == TYPE_BINARY ? avro_read_fixed : NULL;
    case AVRO_STRING: return kind == TYPE_STRING ? avro_read_string : NULL;
    case AVRO_ENUM: return kind == TYPE_STRING ? avro_read_symbol : NULL;
    default: return NULL;
    }
}

static Status compile(Compiler compiler, AvroDecoder *step, const Type *type) {
    Ctx *ctx = compiler.ctx;
    TRY(check_limits(ctx));
    const AvroSchema *written = step->written, *wanted = step->wanted;
    if (written->kind == AVRO_UNION)
        return compile_written_union(compiler, step, type);
    if (wanted->kind == AVRO_UNION)
        return compile_wanted_union(compiler, step, type);
    if (match(written, wanted) == MATCH_NONE)
        return fail_later(ctx, step, "");
    if (wanted->kind == AVRO_RECORD && type->kind == TYPE_STRUCT)
        return compile_record(compiler, step, type);
    bool is_map = wanted->kind == AVRO_MAP && type->kind == TYPE_MAP &&
                  type_child(type, 0)->kind == TYPE_STRING;
    if (is_map || (wanted->kind == AVRO_ARRAY && type->kind == TYPE_ARRAY)) {
        step->read = is_map ? avro_read_map : avro_read_array;
        AvroDecoder *item = add_part(ctx, step, written->fields.items[0].schema,
                                     wanted->fields.items[0].schema, NO_FIELD);
        return compile(compiler, item, type_child(type, is_map));
    }
    step->calendar = &compiler.options->calendar;
    if (wanted->kind == AVRO_ENUM)
        step->symbols = resolve_symbols(ctx->arena, step);
    step->read = choose_scalar(step, type);
    return step->read ? OK : raise_incompatible(ctx, step, type);
}

Status avro_decoder_new(Ctx *ctx, const AvroSchema *written, const AvroSchema *wanted,
                        const Type *type, const AvroOptions *options, const AvroDecoder **out) {
    AvroDecoder *root = NEW(ctx->arena, AvroDecoder, .written = written, .wanted = wanted,
                            .name = avro_short_name(wanted));
    *out = root;
    return compile((Compiler){ctx, arena_copy(ctx->arena, options, sizeof *options)}, root, type);
}
