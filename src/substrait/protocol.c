// The table of fields, and protobuf's JSON form, which is translated to and from the binary one.
#include "substrait/protocol.h"

#include "encoding/base64.h"
#include "encoding/json.h"
#include "types/number_text.h"

#include <math.h>

typedef enum {
    FORM_none,
    FORM_bool,
    FORM_int32,
    FORM_uint32,
    FORM_int64,
    FORM_float,
    FORM_double,
    FORM_name,
    FORM_text,
    FORM_bytes,
    FORM_enumeration,
    FORM_message,
} Form;

typedef struct {
    Form form;
    bool repeats;
    const char *type; // of an enumeration or a message
} Shape;

#define SCALAR(Message, field, number, type) FIELD(#Message, #field, number, HANDLED, FORM_##type)
#define ENUM(Message, field, number, Type)                                                         \
    FIELD(#Message, #field, number, HANDLED, FORM_enumeration, false, #Type)
#define NAMES(Message, field, number) FIELD(#Message, #field, number, HANDLED, FORM_name, true)
#define INDEXES(Message, field, number) FIELD(#Message, #field, number, HANDLED, FORM_int32, true)
#define CHILD(Message, field, number, Type)                                                        \
    FIELD(#Message, #field, number, HANDLED, FORM_message, false, #Type)
#define CHILDREN(Message, field, number, Type)                                                     \
    FIELD(#Message, #field, number, HANDLED, FORM_message, true, #Type)
#define IGNORED(Message, field, number) FIELD(#Message, #field, number, IGNORED, FORM_none)
#define REFUSED(Message, field, number) FIELD(#Message, #field, number, REFUSED, FORM_none)
#define VALUE(Enumeration, prefix, name, number)

static const ProtoField fields[] = {
#define FIELD(message, name, number, treatment, ...) {message, name, number, PROTO_##treatment},
#include "substrait/fields.def"
#undef FIELD
};

static const Shape shapes[] = {
#define FIELD(message, name, number, treatment, ...) {__VA_ARGS__},
#include "substrait/fields.def"
#undef FIELD
};

#undef VALUE
static const struct {
    const char *enumeration, *name;
    int32_t number;
} values[] = {
#define FIELD(...)
#define VALUE(Enumeration, prefix, name, number) {#Enumeration, #prefix "_" #name, number},
#include "substrait/fields.def"
};

ProtoReader *substrait_reader_new(Arena *arena) {
    return NEW(arena, ProtoReader, arena, fields, COUNT_OF(fields));
}

const char *substrait_value_name(Arena *arena, const char *enumeration, int32_t value) {
    for (size_t i = 0; i < COUNT_OF(values); i++)
        if (values[i].number == value && strcmp(values[i].enumeration, enumeration) == 0)
            return values[i].name;
    return arena_printf(arena, "%s %d", enumeration, value);
}

// A message's fields stand together.
static size_t first_field(const char *message) {
    size_t at = 0;
    while (at < COUNT_OF(fields) && strcmp(fields[at].message, message) != 0)
        at++;
    return at;
}

static bool is_field_of(size_t at, const char *message) {
    return at < COUNT_OF(fields) && strcmp(fields[at].message, message) == 0;
}

enum { LONGEST_FIELD_NAME = 40 };

static Str camel_case(const char *name, char room[LONGEST_FIELD_NAME]) {
    size_t length = 0;
    for (; *name; name++)
        room[length++] = *name == '_' ? ascii_upper(*++name) : *name;
    return (Str){room, length};
}

// ---- From JSON

static Status raise_bad_value(Ctx *ctx, size_t at, const Json *value) {
    return raise_error(ctx, E_MALFORMED_PROTOBUF_MESSAGE, "%s.%s cannot be %.*s.",
                       fields[at].message, fields[at].name, (int)MIN(value->text.length, 80),
                       value->text.data);
}

static bool read_enumeration(const char *enumeration, Str name, int64_t *out) {
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        *out = values[i].number;
        if (str_equal(name, str_of(values[i].name)) &&
            strcmp(values[i].enumeration, enumeration) == 0)
            return true;
    }
    return false;
}

// In either alphabet, with or without padding.
static bool read_base64(Str text, Text *out) {
    while (text.length > 0 && text.data[text.length - 1] == '=')
        text.length--;
    unsigned bits = 0;
    for (size_t i = 0; i < text.length; i++) {
        char c = text.data[i];
        int digit = c == '-' ? 62 : c == '_' ? 63 : base64_value(c);
        if (digit < 0)
            return false;
        bits = bits << 6 | (unsigned)digit;
        if (i % 4 != 0)
            text_push(out, (char)(bits >> (6 - 2 * (i % 4))));
    }
    return text.length % 4 != 1;
}

static bool read_number(Shape shape, uint32_t number, Str text, Text *out) {
    int64_t integer;
    float single;
    double real;
    if (shape.form == FORM_float && float_parse(text, &single))
        proto_put_float(out, number, single);
    else if (shape.form == FORM_double && double_parse(text, &real))
        proto_put_double(out, number, real);
    else if (shape.form == FORM_enumeration && read_enumeration(shape.type, text, &integer))
        proto_put_int64(out, number, integer);
    else if (integer_parse(text, &integer) &&
             (shape.form == FORM_int64 ||
              integer ==
                  (shape.form == FORM_uint32 ? (int64_t)(uint32_t)integer : (int32_t)integer)))
        proto_put_int64(out, number, integer);
    else
        return false;
    return true;
}

static Status read_message(Ctx *ctx, const char *message, const Json *object, Text *out);

static Status read_value(Ctx *ctx, size_t at, const Json *value, Text *out) {
    uint32_t number = fields[at].number;
    bool suits = value->kind == JSON_STRING;
    switch (shapes[at].form) {
    case FORM_none:
        proto_put_empty(out, number); // it is ignored or refused, whatever it holds
        return OK;
    case FORM_message:
        suits = value->kind == JSON_OBJECT;
        PROTO_NESTED (out, number)
            TRY(suits ? read_message(ctx, shapes[at].type, value, out) : OK);
        break;
    case FORM_bool:
        suits = value->kind == JSON_TRUE || value->kind == JSON_FALSE;
        proto_put_bool(out, number, value->kind == JSON_TRUE);
        break;
    case FORM_name:
    case FORM_text: proto_put_bytes(out, number, value->text); break;
    case FORM_bytes:
        PROTO_NESTED (out, number)
            suits = suits && read_base64(value->text, out);
        break;
    default: suits = read_number(shapes[at], number, value->text, out); break;
    }
    return suits ? OK : raise_bad_value(ctx, at, value);
}

static Status read_message(Ctx *ctx, const char *message, const Json *object, Text *out) {
    TRY(check_limits(ctx));
    size_t first = first_field(message);
    FOR_EACH (item, object->items) {
        const Json *member = *item;
        char room[LONGEST_FIELD_NAME];
        size_t at = first;
        while (is_field_of(at, message) && !str_equal(member->key, str_of(fields[at].name)) &&
               !str_equal(member->key, camel_case(fields[at].name, room)))
            at++;
        if (!is_field_of(at, message))
            return raise_not_built(ctx, "The field `%.*s` of the message %s",
                                   STR_ARGUMENTS(member->key), message);
        if (member->kind == JSON_NULL)
            continue;
        if (member->kind == JSON_ARRAY && (shapes[at].repeats || shapes[at].form == FORM_none))
            FOR_EACH (element, member->items)
                TRY(read_value(ctx, at, *element, out));
        else
            TRY(shapes[at].repeats ? raise_bad_value(ctx, at, member)
                                   : read_value(ctx, at, member, out));
    }
    return OK;
}

Status substrait_from_json(Ctx *ctx, Str json, Str *out) {
    const Json *plan;
    Text binary = {ctx->arena};
    TRY(json_parse(ctx, ctx->arena, json, &plan));
    TRY(read_message(ctx, "Plan", plan, &binary));
    *out = text_str(&binary);
    return OK;
}

// ---- To JSON

static void write_real(Text *out, double value, Form form) {
    text_repeat(out, '"', !isfinite(value));
    if (form == FORM_float)
        text_add_float(out, (float)value);
    else
        text_add_double(out, value);
    text_repeat(out, '"', !isfinite(value));
}

static void write_base64(Text *out, Str bytes) {
    text_push(out, '"');
    text_add_base64(out, bytes);
    text_push(out, '"');
}

static void write_scalar(Text *out, Proto *message, size_t at) {
    uint32_t number = fields[at].number;
    switch (shapes[at].form) {
    case FORM_bool: text_add(out, proto_get_bool(message, number) ? "true" : "false"); break;
    case FORM_int32: text_add_integer(out, proto_get_int32(message, number)); break;
    case FORM_uint32: text_add_integer(out, proto_get_uint32(message, number)); break;
    case FORM_int64:
        text_printf(out, "\"%lld\"", (long long)proto_get_int64(message, number));
        break;
    case FORM_float: write_real(out, proto_get_float(message, number), FORM_float); break;
    case FORM_double: write_real(out, proto_get_double(message, number), FORM_double); break;
    case FORM_bytes: write_base64(out, proto_get_bytes(message, number)); break;
    case FORM_enumeration:
        text_printf(
            out, "\"%s\"",
            substrait_value_name(out->arena, shapes[at].type, proto_get_int32(message, number)));
        break;
    default: json_write_string(out, proto_get_bytes(message, number)); break;
    }
}

static Status write_message(Ctx *ctx, const char *name, Proto *message, Text *out);

// Each is followed by a comma.
static Status write_values(Ctx *ctx, Proto *message, size_t at, Text *out) {
    uint32_t number = fields[at].number;
    if (shapes[at].form == FORM_message) {
        ProtoList children = proto_get_children(message, number, shapes[at].type);
        FOR_EACH (child, children) {
            TRY(write_message(ctx, shapes[at].type, *child, out));
            text_push(out, ',');
        }
    } else if (!shapes[at].repeats) {
        write_scalar(out, message, at);
        text_push(out, ',');
    } else if (shapes[at].form == FORM_name) {
        NameList names = proto_get_names(message, number);
        FOR_EACH (name, names) {
            json_write_string(out, str_of(*name));
            text_push(out, ',');
        }
    } else {
        IndexList indexes = proto_get_indexes(message, number);
        FOR_EACH (index, indexes)
            text_printf(out, "%zu,", *index);
    }
    return OK;
}

static void close_with(Text *out, char bracket) {
    out->length -= out->data[out->length - 1] == ',';
    text_push(out, bracket);
}

static Status write_message(Ctx *ctx, const char *name, Proto *message, Text *out) {
    TRY(check_limits(ctx));
    text_push(out, '{');
    for (size_t at = first_field(name); is_field_of(at, name); at++) {
        if (!proto_has(message, fields[at].number) || shapes[at].form == FORM_none)
            continue;
        char room[LONGEST_FIELD_NAME];
        json_write_string(out, camel_case(fields[at].name, room));
        text_add(out, shapes[at].repeats ? ":[" : ":");
        TRY(write_values(ctx, message, at, out));
        if (shapes[at].repeats) {
            close_with(out, ']');
            text_push(out, ',');
        }
    }
    close_with(out, '}');
    return OK;
}

Status substrait_to_json(Ctx *ctx, Str binary, Str *out) {
    Text json = {ctx->arena};
    TRY(write_message(ctx, "Plan", proto_open(substrait_reader_new(ctx->arena), "Plan", binary),
                      &json));
    text_push(&json, '\n');
    *out = text_str(&json);
    return OK;
}
