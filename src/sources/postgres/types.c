#include "sources/postgres/types.h"

#include "formats/options.h"
#include "functions/cast.h"
#include "sources/files/table.h"
#include "sql/parser.h"
#include "types/datetime/time_zone.h"
#include "types/number_text.h"

// From pg_type.dat. They never change.
typedef enum {
    OID_BOOL = 16,
    OID_BYTEA = 17,
    OID_INT8 = 20,
    OID_INT2 = 21,
    OID_INT4 = 23,
    OID_TEXT = 25,
    OID_OID = 26,
    OID_FLOAT4 = 700,
    OID_FLOAT8 = 701,
    OID_MONEY = 790,
    OID_INET = 869,
    OID_BPCHAR = 1042,
    OID_VARCHAR = 1043,
    OID_DATE = 1082,
    OID_TIME = 1083,
    OID_TIMESTAMP = 1114,
    OID_TIMESTAMPTZ = 1184,
    OID_TIMETZ = 1266,
    OID_BIT = 1560,
    OID_NUMERIC = 1700,
} Oid;

enum { MODIFIER_BIAS = 4, DEFAULT_SCALE = 18, MOST_DIMENSIONS = 6 };

typedef struct {
    Ctx *ctx;
    bool prefers_ntz, is_utc;
} Mapper;

// A type, and the SQL to put around a value to read it as that.
typedef struct {
    const Type *type;
    const char *before, *after;
} Mapping;

static Mapping as_is(const Type *type) { return (Mapping){type, "", ""}; }

// Past 38 digits, Spark gives up those after the point.
static Mapping map_numeric(Ctx *ctx, int modifier) {
    int precision = DECIMAL_MAX_PRECISION, scale = DEFAULT_SCALE, stored_scale = INT32_MAX;
    if (modifier >= MODIFIER_BIAS) {
        stored_scale = (((modifier - MODIFIER_BIAS) & 0x7ff) ^ 1024) - 1024;
        scale = MAX(stored_scale, 0);
        precision = MAX(((modifier - MODIFIER_BIAS) >> 16) + scale - stored_scale, scale);
        scale = MAX(scale - MAX(precision - DECIMAL_MAX_PRECISION, 0), 0);
    }
    const Type *type = type_decimal(ctx->arena, MIN(precision, DECIMAL_MAX_PRECISION), scale);
    return scale >= stored_scale
               ? as_is(type)
               : (Mapping){type, "round(", arena_printf(ctx->arena, ", %d)", scale)};
}

static Mapping map_scalar(const Mapper *mapper, uint32_t oid, int modifier) {
    Arena *arena = mapper->ctx->arena;
    switch (oid) {
    case OID_BOOL: return as_is(&type_boolean);
    case OID_BYTEA: return as_is(&type_binary);
    case OID_INT2: return as_is(&type_smallint);
    case OID_INT4: return as_is(&type_int);
    case OID_INT8: return as_is(&type_bigint);
    case OID_FLOAT4: return as_is(&type_float);
    case OID_FLOAT8: return as_is(&type_double);
    case OID_NUMERIC: return map_numeric(mapper->ctx, modifier);
    case OID_OID: return (Mapping){type_decimal(arena, 20, 0), "", "::bigint::numeric"};
    case OID_TEXT:
    case OID_VARCHAR: return as_is(&type_string);
    case OID_BPCHAR: return (Mapping){&type_string, "textin(bpcharout(", "))"}; // keeps the padding
    case OID_INET: return (Mapping){&type_string, "abbrev(", ")"};
    case OID_DATE: return as_is(&type_date);
    case OID_TIMESTAMPTZ: return as_is(&type_timestamp);
    case OID_TIMESTAMP:
        return mapper->prefers_ntz
                   ? as_is(&type_timestamp_ntz)
                   : (Mapping){&type_timestamp, "", mapper->is_utc ? "" : "::timestamptz"};
    case OID_TIME:
        return mapper->prefers_ntz
                   ? (Mapping){&type_timestamp_ntz, "(date '1970-01-01' + ", ")"}
                   : (Mapping){&type_timestamp, "date_trunc('milliseconds', date '1970-01-01' + ",
                               ")::timestamptz"};
    case OID_TIMETZ: return (Mapping){&type_timestamp, "(date '1970-01-01' + ", ")"};
    case OID_BIT:
        return modifier == 1 ? (Mapping){&type_boolean, "(", " = B'1')"}
                             : (Mapping){&type_binary, "convert_to(", "::text, 'UTF8')"};
    default: return (Mapping){&type_string, "", "::text"};
    }
}

static Mapping map_array(const Mapper *mapper, uint32_t element, int modifier, int64_t dimensions) {
    Ctx *ctx = mapper->ctx;
    Mapping mapping = map_scalar(mapper, element, modifier);
    const Type *type = mapping.type;
    for (int64_t i = 0; i < MIN(MAX(dimensions, 1), MOST_DIMENSIONS); i++)
        type = type_array(ctx->arena, type, true);
    if (!*mapping.before && !*mapping.after)
        return as_is(type);
    if (element == OID_TIME || element == OID_TIMETZ)
        return (Mapping){type, "regexp_replace(",
                         arena_printf(ctx->arena,
                                      "::text, '([{,])(?=[0-9])', E'\\\\11970-01-01 ', 'g')::%s",
                                      remote_type_name(ctx, type))};
    return (Mapping){type, "", arena_printf(ctx->arena, "::text::%s", remote_type_name(ctx, type))};
}

// Gives each column's element type, or 0, and its declared number of dimensions.
static Status describe_arrays(Ctx *ctx, Client *client, const Result *shape, Result *out) {
    Text sql = {ctx->arena};
    text_add(&sql, "SELECT CASE WHEN typcategory = 'A' THEN typelem ELSE 0 END, coalesce(attndims, "
                   "0) FROM (VALUES ");
    for (size_t i = 0; i < shape->columns.count; i++) {
        const ResultColumn *column = &shape->columns.items[i];
        text_printf(&sql, "%s(%zu, %u::oid, %u::oid, %d)", i > 0 ? ", " : "", i, column->type,
                    column->table, column->table_column);
    }
    text_add(&sql,
             ") AS c(place, type, relation, number) LEFT JOIN pg_catalog.pg_type t ON t.oid = "
             "type LEFT JOIN pg_catalog.pg_attribute ON attrelid = relation AND attnum = "
             "number ORDER BY place");
    TRY(client_query(ctx, client, text_finish(&sql), (NameList){0}, out));
    if (out->values.count != 2 * shape->columns.count)
        return raise_error(ctx, E_FAILED_JDBC__LOAD_TABLE,
                           "PostgreSQL did not describe the columns.");
    return OK;
}

static RemoteColumn map_column(const Mapper *mapper, const ResultColumn *column,
                               const char *const *array) {
    Arena *arena = mapper->ctx->arena;
    int64_t element = 0, dimensions = 0;
    bool is_array = array[0] && array[1] && integer_parse(str_of(array[0]), &element) &&
                    integer_parse(str_of(array[1]), &dimensions) && element != 0;
    Mapping mapping = is_array ? map_array(mapper, (uint32_t)element, column->modifier, dimensions)
                               : map_scalar(mapper, column->type, column->modifier);
    Text name = {arena};
    sql_add_name(&name, column->name);
    const char *stored = text_finish(&name);
    Field field = {column->name, mapping.type, true};
    if (column->type == OID_BPCHAR && column->modifier > MODIFIER_BIAS) // so comparisons pad
        field.metadata = arena_printf(arena, "{\"__CHAR_VARCHAR_TYPE_STRING\":\"char(%d)\"}",
                                      column->modifier - MODIFIER_BIAS);
    return (RemoteColumn){field,
                          arena_printf(arena, "%s%s%s", mapping.before, stored, mapping.after),
                          stored, is_array ? (uint32_t)element : column->type};
}

Status remote_columns(Ctx *ctx, Client *client, const char *prelude, const char *from,
                      SettingList options, RemoteColumnList *out) {
    const TimeZone *zone = time_zone_find(ctx->arena, str_of(ctx->settings->machine_time_zone));
    Mapper mapper = {ctx,
                     strcmp(setting_text(ctx, "spark.sql.timestampType"), "TIMESTAMP_NTZ") == 0,
                     zone && !zone->rules && zone->offset == 0};
    TRY(options_get_flag(ctx, options, "preferTimestampNTZ", &mapper.prefers_ntz));
    Result shape, arrays;
    const char *sql = arena_printf(ctx->arena, "%sSELECT * FROM %s WHERE 1=0", prelude, from);
    if (client_query(ctx, client, sql, (NameList){0}, &shape) != OK) {
        if (ctx->error.condition == E_JDBC_EXTERNAL_ENGINE_SYNTAX_ERROR__DURING_QUERY_EXECUTION)
            ctx->error.condition =
                E_JDBC_EXTERNAL_ENGINE_SYNTAX_ERROR__DURING_OUTPUT_SCHEMA_RESOLUTION;
        return FAILED;
    }
    *out = (RemoteColumnList){0};
    if (shape.columns.count > 0)
        TRY(describe_arrays(ctx, client, &shape, &arrays));
    for (size_t i = 0; i < shape.columns.count; i++)
        list_push(ctx->arena, out,
                  map_column(&mapper, &shape.columns.items[i], arrays.values.items + 2 * i));
    return OK;
}

// The JDBC driver converts the text of the stored value. This gives SQL from which a cast does the
// same, so nothing is lost to the column's usual type on the way.
static const char *value_to_convert(Arena *arena, const RemoteColumn *column, const Type *type) {
    const Type *own = column->field.type;
    if (type->kind == TYPE_STRING)
        return column->oid == OID_BOOL && own->kind == TYPE_BOOLEAN
                   ? arena_printf(arena, "left(%s::text, 1)", column->stored)
                   : column->stored;
    if (own->kind == TYPE_STRING && type->kind == TYPE_BINARY) // a cast would read escapes
        return arena_printf(arena, "convert_to(%s, 'UTF8')", column->sql);
    if (type_is_floating(own) && (type->kind == TYPE_DECIMAL || type->kind == TYPE_DOUBLE))
        return arena_printf(arena, "%s::text", column->stored); // a cast keeps 6 or 15 digits
    if (column->oid == OID_MONEY && type_is_numeric(type))
        return arena_printf(arena, "%s::numeric", column->stored);
    return column->oid == OID_NUMERIC || column->oid == OID_TIMESTAMP ? column->stored
                                                                      : column->sql;
}

void remote_column_retype(Ctx *ctx, RemoteColumn *column, const Type *type) {
    const Type *own = column->field.type;
    type = type_as_nullable(ctx->arena, type_without_lengths(ctx->arena, type));
    if (type_equal(own, type))
        return;
    // The driver drops a fraction where PostgreSQL's cast would round it.
    bool has_fraction =
        column->oid == OID_MONEY || (type_is_numeric(own) && !type_is_integral(own));
    column->sql = arena_printf(
        ctx->arena, "%s(%s)::%s", has_fraction && type_is_integral(type) ? "trunc" : "",
        value_to_convert(ctx->arena, column, type), remote_type_name(ctx, type));
    column->field = (Field){column->field.name, type, true};
}

const char *remote_type_name(Ctx *ctx, const Type *type) {
    switch (type->kind) {
    case TYPE_BOOLEAN: return "boolean";
    case TYPE_TINYINT:
    case TYPE_SMALLINT: return "smallint";
    case TYPE_INT: return "integer";
    case TYPE_BIGINT: return "bigint";
    case TYPE_FLOAT: return "float4";
    case TYPE_DOUBLE: return "float8";
    case TYPE_DECIMAL:
        return arena_printf(ctx->arena, "numeric(%d,%d)", type->precision, type->scale);
    case TYPE_STRING:
        return type->string_kind == STRING_PLAIN ? "text" : type_name(ctx->arena, type);
    case TYPE_BINARY: return "bytea";
    case TYPE_DATE: return "date";
    case TYPE_TIMESTAMP: return "timestamptz";
    case TYPE_TIMESTAMP_NTZ: return "timestamp";
    case TYPE_ARRAY: {
        const char *element = remote_type_name(ctx, type_child(type, 0));
        return element ? arena_printf(ctx->arena, "%s[]", element) : NULL;
    }
    default: return NULL;
    }
}

Status fields_of_option(Ctx *ctx, SettingList options, const char *key, FieldList known,
                        FieldList *out) {
    const char *text = options_get(options, key);
    const Type *schema;
    *out = (FieldList){0};
    if (!text || !*text)
        return OK;
    TRY(sql_parse_schema(ctx, text, &schema));
    if (schema->kind != TYPE_STRUCT)
        return raise_bad_option(ctx, "The option `%s` must list columns and their types.", key);
    FOR_EACH (field, schema->fields) {
        if (fields_find(ctx, known, field->name) < 0)
            return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                            "The option `%s` names `%s`, which is not a column.", key, field->name);
        if (!remote_type_name(ctx, field->type))
            return raise_bad_option(ctx, "The option `%s` names %s, which PostgreSQL lacks.", key,
                                    type_sql(ctx->arena, field->type));
    }
    *out = schema->fields;
    return fields_check_unique(ctx, *out);
}
