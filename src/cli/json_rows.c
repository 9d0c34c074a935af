#include "cli/json_rows.h"

#include "encoding/json.h"
#include "functions/cast.h"

// A vector with its scalars, at every depth, already printed.
typedef struct Printed {
    const Vector *values, *texts;
    struct Printed *children;
} Printed;

static Status prepare(Ctx *ctx, Arena *arena, const Vector *values, Printed *out) {
    TRY(check_limits(ctx));
    out->values = values;
    if (!type_is_nested(values->type))
        return print_vector(ctx, arena, values, PRINT_SHOW, &out->texts);
    out->children = NEW_ARRAY(arena, Printed, values->type->fields.count);
    for (size_t i = 0; i < values->type->fields.count; i++)
        TRY(prepare(ctx, arena, values->children[i], &out->children[i]));
    return OK;
}

static void add_value(Text *text, const Printed *printed, size_t row);

static void add_fields(Text *text, FieldList fields, const Printed *columns, size_t row) {
    text_push(text, '{');
    for (size_t i = 0; i < fields.count; i++) {
        text_repeat(text, ',', i > 0);
        json_write_string(text, str_of(fields.items[i].name));
        text_push(text, ':');
        add_value(text, &columns[i], row);
    }
    text_push(text, '}');
}

static void add_key(Text *text, const Printed *keys, size_t row) {
    Text nested = {text->arena};
    if (!keys->texts)
        add_value(&nested, keys, row);
    json_write_string(text, keys->texts ? vector_string(keys->texts, row) : text_str(&nested));
    text_push(text, ':');
}

static void add_elements(Text *text, const Printed *printed, Span span) {
    bool is_map = printed->values->type->kind == TYPE_MAP;
    text_push(text, is_map ? '{' : '[');
    for (size_t i = 0; i < span.length; i++) {
        text_repeat(text, ',', i > 0);
        if (is_map)
            add_key(text, &printed->children[0], span.start + i);
        add_value(text, &printed->children[is_map], span.start + i);
    }
    text_push(text, is_map ? '}' : ']');
}

static void add_value(Text *text, const Printed *printed, size_t row) {
    const Type *type = printed->values->type;
    if (!vector_is_valid(printed->values, row)) {
        text_add(text, "null");
    } else if (type->kind == TYPE_STRUCT) {
        add_fields(text, type->fields, printed->children, row);
    } else if (type_is_nested(type)) {
        add_elements(text, printed, vector_span(printed->values, row));
    } else {
        Str value = vector_string(printed->texts, row);
        // NaN and Infinity end in letters, and JSON has no such numbers.
        bool is_number = type_is_numeric(type) && ascii_is_digit(value.data[value.length - 1]);
        if (is_number || type->kind == TYPE_BOOLEAN || type->kind == TYPE_VARIANT)
            text_append(text, value);
        else
            json_write_string(text, value);
    }
}

Status json_add_rows(Ctx *ctx, Text *out, FieldList fields, const Batch *batch) {
    Printed *columns = NEW_ARRAY(out->arena, Printed, batch->width);
    for (size_t i = 0; i < batch->width; i++)
        TRY(prepare(ctx, out->arena, batch->columns[i], &columns[i]));
    for (size_t row = 0; row < batch->count; row++) {
        add_fields(out, fields, columns, row);
        text_push(out, '\n');
    }
    return OK;
}
