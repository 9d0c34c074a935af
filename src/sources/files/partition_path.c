#include "sources/files/partition_path.h"

#include "base/settings.h"
#include "base/url.h"
#include "types/datetime/text.h"
#include "types/decimal.h"
#include "types/number_text.h"

#include <fnmatch.h>

static const char null_partition[] = "__HIVE_DEFAULT_PARTITION__";

static void add_escaped(Text *out, Str text) {
    for (size_t i = 0; i < text.length; i++) {
        uint8_t c = (uint8_t)text.data[i];
        if (c < ' ' || strchr("\"#%'*/:=?\\\x7f{[]^", c))
            text_printf(out, "%%%02X", c);
        else
            text_push(out, (char)c);
    }
}

void partition_name_print(Text *out, const char *column, Str value) {
    add_escaped(out, str_of(column));
    text_push(out, '=');
    add_escaped(out, value.length > 0 ? value : str_of(null_partition));
}

bool partition_name_parse(Arena *arena, const char *folder_name, const char **column,
                          const char **value) {
    const char *equals = strchr(folder_name, '=');
    if (!equals || equals == folder_name || !equals[1])
        return false;
    *column = url_decode_path(arena, (Str){folder_name, (size_t)(equals - folder_name)});
    *value =
        strcmp(equals + 1, null_partition) == 0 ? NULL : url_decode_path(arena, str_of(equals + 1));
    return true;
}

static const Type *infer_temporal_type(Ctx *ctx, const char *value) {
#define DATE_PATTERN "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"
#define TIMESTAMP_PATTERN DATE_PATTERN " [0-2][0-9]:[0-5][0-9]:[0-5][0-9]"
    int32_t days;
    int64_t nanoseconds;
    if (!date_parse(str_of(value), &days))
        return NULL;
    if (fnmatch(DATE_PATTERN, value, 0) == 0)
        return &type_date;
    bool is_timestamp = (fnmatch(TIMESTAMP_PATTERN, value, 0) == 0 ||
                         fnmatch(TIMESTAMP_PATTERN ".[0-9]", value, 0) == 0) &&
                        time_parse(str_of(strchr(value, ' ') + 1), &nanoseconds);
    return is_timestamp ? timestamp_type_of_session(ctx) : NULL;
}

static const Type *infer_value_type(Ctx *ctx, const char *value) {
    int64_t integer;
    Decimal decimal;
    double real;
    if (integer_parse(str_of(value), &integer))
        return integer == (int32_t)integer ? &type_int : &type_bigint;
    if (decimal_parse_exact(str_of(value), &decimal) == DECIMAL_PARSED && decimal.scale == 0)
        return type_decimal(ctx->arena, decimal.precision, 0);
    if (double_parse(str_of(value), &real))
        return &type_double;
    const Type *temporal = infer_temporal_type(ctx, value);
    return temporal ? temporal : &type_string;
}

// Spark goes to STRING wherever a common type could lose digits.
static const Type *widen(Arena *arena, const Type *a, const Type *b) {
    if (a->kind > b->kind)
        return widen(arena, b, a);
    if (b->kind == TYPE_DECIMAL && a->kind != TYPE_VOID && a->kind != TYPE_DOUBLE) {
        int digits = a->kind == TYPE_INT ? 10 : a->kind == TYPE_BIGINT ? 20 : a->precision;
        return type_decimal(arena, MAX(digits, b->precision), 0);
    }
    bool fits = a->kind == b->kind || a->kind == TYPE_VOID || a->kind == TYPE_DATE ||
                (a->kind == TYPE_INT && type_is_numeric(b));
    return fits ? b : &type_string;
}

const Type *partition_infer_type(Ctx *ctx, NameList values) {
    bool infers = setting_flag(ctx, "spark.sql.sources.partitionColumnTypeInference.enabled");
    const Type *type = &type_void;
    FOR_EACH (value, values)
        if (*value)
            type = infers ? widen(ctx->arena, type, infer_value_type(ctx, *value)) : &type_string;
    return type;
}
