// Casts to STRING, which are also how results are shown.
#include "base/hexadecimal.h"
#include "functions/cast/kernels.h"
#include "types/datetime/interval.h"
#include "types/datetime/text.h"
#include "types/decimal.h"
#include "types/number_text.h"

static bool is_for_show(const Call *call) {
    return ((const CastState *)call->state)->style == PRINT_SHOW;
}

INLINE bool boolean_row(Row row) {
    return put_view(row, arg_bool(row, 0) ? STR("true") : STR("false"));
}

INLINE bool bigint_row(Row row) {
    char text[NUMBER_TEXT_SIZE];
    return put_str(row, (Str){text, integer_print(text, arg_int64(row, 0))});
}

INLINE bool float_row(Row row) {
    char text[NUMBER_TEXT_SIZE];
    return put_str(row, (Str){text, float_print(text, ARG(float, row, 0))});
}

INLINE bool double_row(Row row) {
    char text[NUMBER_TEXT_SIZE];
    return put_str(row, (Str){text, double_print(text, arg_double(row, 0))});
}

INLINE bool decimal_row(Row row) {
    char text[DECIMAL_TEXT_SIZE];
    int128_t value = arg_decimal(row, 0);
    int scale = row.call->types[0]->scale;
    return put_str(row, (Str){text, row.call->mode == MODE_LEGACY
                                        ? decimal_print_scientific(text, value, scale)
                                        : decimal_print(text, value, scale)});
}

INLINE bool hexadecimal_row(Row row) {
    text_add_hex_list(row_text(row), arg_str(row, 0));
    return put_text(row);
}

INLINE bool date_row(Row row) {
    char text[DATETIME_TEXT_SIZE];
    return put_str(row, (Str){text, date_print(text, arg_int32(row, 0))});
}

INLINE bool time_row(Row row) {
    char text[DATETIME_TEXT_SIZE];
    return put_str(row, (Str){text, time_print(text, arg_int64(row, 0))});
}

INLINE bool put_timestamp_text(Row row, const TimeZone *zone) {
    char text[DATETIME_TEXT_SIZE];
    return put_str(row,
                   (Str){text, timestamp_print(text, timestamp_to_local(zone, arg_int64(row, 0)))});
}

INLINE bool timestamp_row(Row row) {
    return put_timestamp_text(row, cast_zones(row.call)->session);
}
INLINE bool timestamp_ntz_row(Row row) { return put_timestamp_text(row, &time_zone_utc); }

INLINE bool year_month_row(Row row) {
    text_add_year_month(row_text(row), arg_int32(row, 0), row.call->types[0]);
    return put_text(row);
}

INLINE bool day_time_row(Row row) {
    text_add_day_time(row_text(row), arg_int64(row, 0), row.call->types[0]);
    return put_text(row);
}

INLINE bool interval_row(Row row) {
    text_add_interval(row_text(row), arg_interval(row, 0));
    return put_text(row);
}

KERNEL(print_booleans, map_rows, boolean_row)
KERNEL(print_bigints, map_rows, bigint_row)
KERNEL(print_floats, map_rows, float_row)
KERNEL(print_doubles, map_rows, double_row)
KERNEL(print_decimals, map_rows, decimal_row)
KERNEL(print_dates, map_rows, date_row)
KERNEL(print_times, map_rows, time_row)
KERNEL(print_timestamps, map_rows, timestamp_row)
KERNEL(print_timestamps_ntz, map_rows, timestamp_ntz_row)
KERNEL(print_year_months, map_rows, year_month_row)
KERNEL(print_day_times, map_rows, day_time_row)
KERNEL(print_intervals, map_rows, interval_row)

static Status print_binaries(Call *call) {
    return is_for_show(call) ? map_rows(call, hexadecimal_row) : cast_retype.kernel(call);
}

// ---- Nested values: their parts are printed first, a column at a time, and then joined

static void add_part(Text *text, const Call *call, const Vector *strings, size_t row) {
    text_append(text, vector_is_valid(strings, row) ? vector_string(strings, row)
                      : is_for_show(call)           ? STR("NULL")
                                                    : STR("null"));
}

INLINE bool list_row(Row row) {
    const Vector *lists = arg_vector(row, 0);
    bool is_map = lists->type->kind == TYPE_MAP;
    Span span = arg_span(row, 0);
    Text *text = row_text(row);
    text_push(text, is_map ? '{' : '[');
    for (size_t i = span.start; i < span.start + span.length; i++) {
        if (i > span.start)
            text_append(text, STR(", "));
        add_part(text, row.call, lists->children[0], i);
        if (is_map) {
            text_append(text, STR(" -> "));
            add_part(text, row.call, lists->children[1], i);
        }
    }
    text_push(text, is_map ? '}' : ']');
    return put_text(row);
}

INLINE bool struct_row(Row row) {
    const Vector *structs = arg_vector(row, 0);
    Text *text = row_text(row);
    text_push(text, '{');
    for (size_t i = 0; i < structs->type->fields.count; i++) {
        if (i > 0)
            text_append(text, STR(", "));
        add_part(text, row.call, structs->children[i], row.index);
    }
    text_push(text, '}');
    return put_text(row);
}

static Status print_nested(Call *call) {
    Vector *nested = nested_without_spare_parts(call->scratch, call->arguments[0]);
    for (size_t i = 0; i < nested->type->fields.count; i++) {
        const Vector *strings;
        TRY(print_part(call, nested->children[i], &strings));
        nested->children[i] = (Vector *)strings;
    }
    Call joining = *call;
    joining.arguments = (const Vector *[]){nested};
    joining.text = (Text){call->scratch};
    return nested->type->kind == TYPE_STRUCT ? map_rows(&joining, struct_row)
                                             : map_rows(&joining, list_row);
}

const Function *printing_cast(const Type *from) {
    switch (from->kind) {
    case TYPE_BOOLEAN: return CAST_WITH(print_booleans);
    case TYPE_BIGINT: return CAST_WITH(print_bigints);
    case TYPE_FLOAT: return CAST_WITH(print_floats);
    case TYPE_DOUBLE: return CAST_WITH(print_doubles);
    case TYPE_DECIMAL: return CAST_WITH(print_decimals);
    case TYPE_BINARY: return CAST_WITH(print_binaries);
    case TYPE_DATE: return CAST_WITH(print_dates);
    case TYPE_TIME: return CAST_WITH(print_times);
    case TYPE_TIMESTAMP: return CAST_WITH(print_timestamps);
    case TYPE_TIMESTAMP_NTZ: return CAST_WITH(print_timestamps_ntz);
    case TYPE_YEAR_MONTH: return CAST_WITH(print_year_months);
    case TYPE_DAY_TIME: return CAST_WITH(print_day_times);
    case TYPE_INTERVAL: return CAST_WITH(print_intervals);
    default: return type_is_nested(from) ? CAST_WITH(print_nested) : &cast_widened;
    }
}
