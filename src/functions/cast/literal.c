// Literals as SQL, and as they appear in generated column names.
#include "base/hexadecimal.h"
#include "base/settings.h"
#include "functions/cast.h"
#include "types/datetime/interval.h"
#include "types/datetime/text.h"
#include "types/decimal.h"
#include "types/number_text.h"

static void add_quoted(Text *text, Str value) {
    text_push(text, '\'');
    for (size_t i = 0; i < value.length; i++) {
        if (value.data[i] == '\'' || value.data[i] == '\\')
            text_push(text, '\\');
        if (value.data[i] == '\0')
            text_add(text, "\\u0000");
        else
            text_push(text, value.data[i]);
    }
    text_push(text, '\'');
}

static void add_binary(Text *text, Str bytes) {
    text_add(text, "X'");
    text_add_hex(text, bytes, true);
    text_push(text, '\'');
}

static void add_bare_number(Text *text, const Vector *vector, size_t row) {
    switch (vector->type->kind) {
    case TYPE_FLOAT: text_add_float(text, (float)vector_double(vector, row)); break;
    case TYPE_DOUBLE: text_add_double(text, vector_double(vector, row)); break;
    default:
        text->length += decimal_print_scientific(text_room(text, DECIMAL_TEXT_SIZE),
                                                 vector_integer(vector, row), vector->type->scale);
    }
}

static void add_number(Text *text, const Vector *vector, size_t row) {
    static const char *const suffixes[] = {
        [TYPE_TINYINT] = "Y", [TYPE_SMALLINT] = "S", [TYPE_INT] = "",
        [TYPE_BIGINT] = "L",  [TYPE_DOUBLE] = "D",   [TYPE_DECIMAL] = "BD"};
    TypeKind kind = vector->type->kind;
    bool cast =
        kind == TYPE_FLOAT || (kind == TYPE_DOUBLE && !isfinite(vector_double(vector, row)));
    if (cast)
        text_add(text, "CAST('");
    add_bare_number(text, vector, row);
    text_add(text, !cast ? suffixes[kind] : kind == TYPE_FLOAT ? "' AS FLOAT)" : "' AS DOUBLE)");
}

static void add_typed(Ctx *ctx, Text *text, const Vector *vector, size_t row) {
    TypeKind kind = vector->type->kind;
    text_add(text, kind == TYPE_TIME ? "TIME" : type_sql(ctx->arena, vector->type));
    text_add(text, " '");
    if (kind == TYPE_INTERVAL) {
        text_add_interval(text, ((const Interval *)vector->data)[row]);
    } else if (kind == TYPE_DATE) {
        text_add_date(text, (int64_t)vector_integer(vector, row));
    } else if (kind == TYPE_TIME) {
        text_add_time(text, (int64_t)vector_integer(vector, row));
    } else {
        const TimeZone *zone = kind == TYPE_TIMESTAMP
                                   ? time_zone_find(ctx->arena, str_of(ctx->settings->time_zone))
                                   : NULL;
        text_add_timestamp(text, timestamp_to_local(zone ? zone : &time_zone_utc,
                                                    (int64_t)vector_integer(vector, row)));
    }
    text_push(text, '\'');
}

static void add_sql(Ctx *ctx, Text *text, const Vector *vector, size_t row);

static void add_list(Ctx *ctx, Text *text, const Vector *vector, size_t row) {
    Span span = vector_span(vector, row);
    text_add(text, vector->type->kind == TYPE_MAP ? "MAP(" : "ARRAY(");
    for (size_t i = 0; i < span.length; i++) {
        for (size_t part = 0; part < vector->type->fields.count; part++) {
            text_add(text, i + part > 0 ? ", " : "");
            add_sql(ctx, text, vector->children[part], span.start + i);
        }
    }
    text_push(text, ')');
}

static void add_struct(Ctx *ctx, Text *text, const Vector *vector, size_t row) {
    text_add(text, "NAMED_STRUCT(");
    for (size_t i = 0; i < vector->type->fields.count; i++) {
        text_add(text, i > 0 ? ", " : "");
        add_quoted(text, str_of(vector->type->fields.items[i].name));
        text_add(text, ", ");
        add_sql(ctx, text, vector->children[i], row);
    }
    text_push(text, ')');
}

static void add_variant(Ctx *ctx, Text *text, const Vector *vector, size_t row) {
    const Vector *json;
    text_add(text, "PARSE_JSON(");
    if (print_vector(ctx, ctx->arena, vector_slice(ctx->arena, vector, row, 1), PRINT_SHOW,
                     &json) == OK)
        add_quoted(text, vector_string(json, 0));
    text_push(text, ')');
}

static void add_sql(Ctx *ctx, Text *text, const Vector *vector, size_t row) {
    const Type *type = vector->type;
    if (type->kind == TYPE_VOID) {
        text_add(text, "NULL");
    } else if (!vector_is_valid(vector, row)) {
        text_printf(text, "CAST(NULL AS %s)", type_sql(ctx->arena, type));
    } else if (type_is_numeric(type)) {
        add_number(text, vector, row);
    } else {
        switch (type->kind) {
        case TYPE_BOOLEAN: text_add(text, vector_integer(vector, row) ? "true" : "false"); break;
        case TYPE_STRING:
            add_quoted(text, vector_string(vector, row));
            if (type->collation)
                text_printf(text, " collate %s", type->collation);
            break;
        case TYPE_BINARY: add_binary(text, vector_string(vector, row)); break;
        case TYPE_YEAR_MONTH:
            text_add_year_month(text, (int32_t)vector_integer(vector, row), type);
            break;
        case TYPE_DAY_TIME:
            text_add_day_time(text, (int64_t)vector_integer(vector, row), type);
            break;
        case TYPE_ARRAY:
        case TYPE_MAP: add_list(ctx, text, vector, row); break;
        case TYPE_STRUCT: add_struct(ctx, text, vector, row); break;
        case TYPE_VARIANT: add_variant(ctx, text, vector, row); break;
        default: add_typed(ctx, text, vector, row);
        }
    }
}

const char *literal_sql(Ctx *ctx, const Vector *literal) {
    Text text = {ctx->arena};
    add_sql(ctx, &text, literal, 0);
    return text_finish(&text);
}

const char *literal_label(Ctx *ctx, const Vector *literal) {
    if (!vector_is_valid(literal, 0))
        return "NULL";
    if (literal->type->kind == TYPE_STRING && !literal->type->collation)
        return str_copy(ctx->arena, vector_string(literal, 0));
    if (!type_is_numeric(literal->type))
        return literal_sql(ctx, literal);
    Text text = {ctx->arena};
    add_bare_number(&text, literal, 0);
    return text_finish(&text);
}
