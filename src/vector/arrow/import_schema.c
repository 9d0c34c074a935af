// Reads the schemas of Arrow's C data interface.
#include "encoding/json.h"
#include "types/utf8.h"
#include "vector/arrow/c_data.h"

#include <stdlib.h>

enum { MOST_FIELDS = 1 << 20 };

// The formats that have no parameters and no children.
static const struct {
    const char *format; // a timestamp's is followed by its zone
    const Type *type;
    ArrowKind kind;
    size_t offset_size;
    ArrowIntegers integers;
} plain_formats[] = {
    {"n", &type_void, ARROW_NULL},
    {"b", &type_boolean, ARROW_BOOL},
    {"c", &type_tinyint, ARROW_INT},
    {"s", &type_smallint, ARROW_INT},
    {"i", &type_int, ARROW_INT},
    {"l", &type_bigint, ARROW_INT},
    {"C", &type_smallint, ARROW_INT, 0, {1, true, 1, 1}},
    {"S", &type_int, ARROW_INT, 0, {2, true, 1, 1}},
    {"I", &type_bigint, ARROW_INT, 0, {4, true, 1, 1}},
    {"L", &(const Type){TYPE_DECIMAL, LAYOUT_INT128, 20}, ARROW_INT, 0, {8, true, 1, 1}},
    {"f", &type_float, ARROW_FLOAT},
    {"g", &type_double, ARROW_FLOAT},
    {"z", &type_binary, ARROW_BINARY, 4},
    {"Z", &type_binary, ARROW_LARGE_BINARY, 8},
    {"vz", &type_binary, ARROW_BINARY_VIEW},
    {"u", &type_string, ARROW_UTF8, 4},
    {"U", &type_string, ARROW_LARGE_UTF8, 8},
    {"vu", &type_string, ARROW_UTF8_VIEW},
    {"tdD", &type_date, ARROW_DATE},
    {"tdm", &type_date, ARROW_DATE, 0, {8, false, 1, 86400000}},
    {"tts", &type_time, ARROW_TIME, 0, {4, false, 1000000000, 1}},
    {"ttm", &type_time, ARROW_TIME, 0, {4, false, 1000000, 1}},
    {"ttu", &type_time, ARROW_TIME, 0, {8, false, 1000, 1}},
    {"ttn", &type_time, ARROW_TIME},
    {"tss:", &type_timestamp_ntz, ARROW_TIMESTAMP, 0, {8, false, 1000000, 1}},
    {"tsm:", &type_timestamp_ntz, ARROW_TIMESTAMP, 0, {8, false, 1000, 1}},
    {"tsu:", &type_timestamp_ntz, ARROW_TIMESTAMP},
    {"tsn:", &type_timestamp_ntz, ARROW_TIMESTAMP, 0, {8, false, 1, 1000}},
    {"tDs", &type_day_time, ARROW_DURATION, 0, {8, false, 1000000, 1}},
    {"tDm", &type_day_time, ARROW_DURATION, 0, {8, false, 1000, 1}},
    {"tDu", &type_day_time, ARROW_DURATION},
    {"tDn", &type_day_time, ARROW_DURATION, 0, {8, false, 1, 1000}},
    {"tiM", &type_year_month, ARROW_INTERVAL},
    {"tin", &type_interval, ARROW_INTERVAL},
};

// These give NULL for a format that Spark has no type for.

static const Type *plain_type(const char *format, ArrowColumn *column) {
    for (size_t i = 0; i < COUNT_OF(plain_formats); i++) {
        Str known = str_of(plain_formats[i].format);
        if (!str_starts_with(str_of(format), known))
            continue;
        bool has_more = format[known.length] != '\0';
        if (has_more && plain_formats[i].kind != ARROW_TIMESTAMP)
            continue;
        column->kind = plain_formats[i].kind;
        column->offset_size = plain_formats[i].offset_size;
        column->integers = plain_formats[i].integers;
        return has_more ? &type_timestamp : plain_formats[i].type;
    }
    return NULL;
}

// Reads the numbers after `prefix`, which commas separate. Zero if the format is anything else.
static size_t read_parameters(const char *format, const char *prefix, long values[3]) {
    if (!name_starts_with(format, prefix))
        return 0;
    const char *at = format + strlen(prefix);
    for (size_t count = 0; count < 3 && ascii_is_digit(*at);) {
        char *end;
        values[count] = strtol(at, &end, 10);
        if (values[count++] > INT32_MAX || (*end != ',' && *end != '\0'))
            return 0;
        if (*end == '\0')
            return count;
        at = end + 1;
    }
    return 0;
}

static const Type *leaf_type(Arena *arena, const char *format, ArrowColumn *column) {
    long values[3] = {0, 0, 128};
    if (read_parameters(format, "w:", values) == 1) {
        column->kind = ARROW_FIXED_BINARY;
        column->fixed_size = (size_t)values[0];
        return &type_binary;
    }
    if (read_parameters(format, "d:", values) < 2)
        return plain_type(format, column);
    long precision = values[0], scale = values[1], bits = values[2];
    column->kind = ARROW_DECIMAL;
    column->fixed_size = (size_t)bits / 8;
    bool fits = precision >= 1 && precision <= DECIMAL_MAX_PRECISION && scale <= precision &&
                (bits == 32 || bits == 64 || bits == 128 || bits == 256);
    return fits ? type_decimal(arena, (int)precision, (int)scale) : NULL;
}

static const Type *struct_type(Arena *arena, ArrowColumn *column) {
    FieldList fields = {0};
    for (size_t i = 0; i < column->child_count; i++)
        list_push(arena, &fields, column->children[i].field);
    const Field *parts = fields.items;
    bool is_variant = fields.count == 2 && strcmp(parts[0].name, "value") == 0 &&
                      strcmp(parts[1].name, "metadata") == 0 && parts[0].type == &type_binary &&
                      parts[1].type == &type_binary && parts[1].metadata &&
                      strstr(parts[1].metadata, "\"variant\":");
    column->kind = ARROW_STRUCT;
    return is_variant ? &type_variant : type_struct(arena, fields);
}

static const Type *list_type(Arena *arena, const char *format, ArrowColumn *column) {
    Field child = column->children[0].field;
    long values[3];
    column->offset_size = strchr(format, 'L') ? 8 : 4;
    if (strcmp(format, "+m") == 0) {
        const Field *entry = child.type->fields.items;
        column->kind = ARROW_MAP;
        bool is_pair = child.type->kind == TYPE_STRUCT && child.type->fields.count == 2;
        return is_pair ? type_map(arena, entry[0].type, entry[1].type, entry[1].nullable) : NULL;
    }
    if (read_parameters(format, "+w:", values) == 1) {
        column->kind = ARROW_FIXED_LIST;
        column->offset_size = 0;
        column->fixed_size = (size_t)values[0];
    } else if (strcmp(format, "+l") == 0 || strcmp(format, "+L") == 0) {
        column->kind = ARROW_LIST;
    } else {
        return NULL;
    }
    return type_array(arena, child.type, child.nullable);
}

static Status take_counted(Ctx *ctx, const char **at, Str *out) {
    *out = (Str){*at + sizeof(int32_t), load_32(*at)};
    if (out->length > INT32_MAX)
        return raise_damaged_arrow(ctx, "a field's metadata has a negative length");
    *at = out->data + out->length;
    return OK;
}

// A pair that is not text has no place in JSON, and is left out.
static Status import_metadata(Ctx *ctx, const char *bytes, const char **out) {
    Text json = {ctx->arena};
    const char *at = bytes + sizeof(int32_t);
    for (int32_t left = (int32_t)load_32(bytes); left > 0; left--) {
        Str key, value;
        TRY(check_limits(ctx));
        TRY(take_counted(ctx, &at, &key));
        TRY(take_counted(ctx, &at, &value));
        if (!utf8_is_valid(key) || !utf8_is_valid(value))
            continue;
        text_push(&json, json.length == 0 ? '{' : ',');
        json_write_string(&json, key);
        text_push(&json, ':');
        json_write_string(&json, value);
    }
    *out = json.length > 0 ? arena_printf(ctx->arena, "%s}", text_finish(&json)) : NULL;
    return OK;
}

static ArrowIntegers codes_of(const char *format) {
    static const char letters[] = "cCsSiIlL";
    const char *found = strlen(format) == 1 ? strchr(letters, *format) : NULL;
    return found ? (ArrowIntegers){(size_t)1 << (found - letters) / 2, (found - letters) % 2, 1, 1}
                 : (ArrowIntegers){0};
}

static Status check_shape(Ctx *ctx, const struct ArrowSchema *schema) {
    TRY(check_limits(ctx));
    if (!schema || !schema->format || schema->n_children < 0 || schema->n_children > MOST_FIELDS ||
        (schema->n_children > 0 && !schema->children))
        return raise_damaged_arrow(ctx, "a field of its schema is incomplete");
    return OK;
}

static Status import_field(Ctx *ctx, const struct ArrowSchema *schema, ArrowColumn *column) {
    Arena *arena = ctx->arena;
    TRY(check_shape(ctx, schema));
    const struct ArrowSchema *values = schema->dictionary ? schema->dictionary : schema;
    TRY(check_shape(ctx, values));
    *column = (ArrowColumn){.child_count = (size_t)values->n_children};
    column->children = NEW_ARRAY(arena, ArrowColumn, column->child_count);
    for (size_t i = 0; i < column->child_count; i++)
        TRY(import_field(ctx, values->children[i], &column->children[i]));
    Field *field = &column->field;
    field->name = name_copy(arena, schema->name ? schema->name : "");
    field->type = strcmp(values->format, "+s") == 0 ? struct_type(arena, column)
                  : column->child_count == 1        ? list_type(arena, values->format, column)
                  : column->child_count == 0        ? leaf_type(arena, values->format, column)
                                                    : NULL;
    if (schema->dictionary)
        column->codes = codes_of(schema->format);
    if (!field->type || (schema->dictionary && (column->codes.size == 0 || values->dictionary)))
        return raise_error(ctx, E_UNSUPPORTED_ARROWTYPE,
                           "The field `%s` has the Arrow format '%s', which no Spark type matches.",
                           field->name, values->format);
    field->nullable = schema->flags & ARROW_FLAG_NULLABLE || field->type->kind == TYPE_VOID;
    return schema->metadata ? import_metadata(ctx, schema->metadata, &field->metadata) : OK;
}

Status arrow_import_schema(Ctx *ctx, const struct ArrowSchema *schema, ArrowColumn *root) {
    if (!schema || !schema->release)
        return raise_damaged_arrow(ctx, "its schema was released");
    TRY(import_field(ctx, schema, root));
    return root->field.type->kind == TYPE_STRUCT && root->codes.size == 0
               ? OK
               : raise_damaged_arrow(ctx, "its schema is not a struct of columns");
}

Status arrow_stream_check(Ctx *ctx, struct ArrowArrayStream *stream, int code) {
    if (code == 0)
        return OK;
    const char *message = stream->get_last_error ? stream->get_last_error(stream) : NULL;
    return raise_as(ctx, EXCEPTION_SPARK, E_UNNAMED, "The Arrow stream failed: %s",
                    message ? message : strerror(code));
}

Status arrow_import_stream_schema(Ctx *ctx, struct ArrowArrayStream *stream, ArrowColumn *root) {
    if (!stream->release || !stream->get_schema || !stream->get_next)
        return raise_damaged_arrow(ctx, "its stream was released");
    struct ArrowSchema schema = {0};
    TRY(arrow_stream_check(ctx, stream, stream->get_schema(stream, &schema)));
    Status status = arrow_import_schema(ctx, &schema, root);
    if (schema.release)
        schema.release(&schema);
    return status;
}
