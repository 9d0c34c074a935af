#include "encoding/base64.h"
#include "formats/json/json_format.h"
#include "formats/scalars.h"
#include "vector/variants.h"

typedef struct Node Node;

// One record on its way out.
typedef struct {
    const JsonPrinter *printer;
    Ctx *ctx;
    Text *out;
    size_t depth; // of objects; only they are indented
    Status status;
} Output;

// The row is not NULL.
typedef void ValueWriter(Output *output, const Node *node, const Vector *vector, size_t row);

struct Node {
    ValueWriter *write;
    ScalarPrinter *print;
    Str key; // of a struct's field, in quotes
    bool omits_null;
    Node *children;
};

struct JsonPrinter {
    Spelling spelling;
    bool is_pretty, omits_nulls;
    JsonEscaping escaping;
    Node root;
};

INLINE void write_value(Output *output, const Node *node, const Vector *vector, size_t row) {
    if (vector_is_valid(vector, row))
        node->write(output, node, vector, row);
    else
        text_append(output->out, STR("null"));
}

// ---- Scalars

static void write_bare(Output *output, const Node *node, const Vector *vector, size_t row) {
    node->print(&output->printer->spelling, vector, row, output->out);
}

// Makes a string of all that was written after `start`.
static void quote_since(Output *output, size_t start) {
    Text *out = output->out;
    Str text = str_slice(text_str(out), start, out->length);
    bool is_plain = true;
    for (size_t i = 0; i < text.length; i++)
        is_plain &= (int8_t)text.data[i] >= ' ' && text.data[i] != '"' && text.data[i] != '\\';
    if (is_plain) {
        text_append(out, STR("\"\""));
        memmove(out->data + start + 1, out->data + start, text.length);
        out->data[start] = '"';
        return;
    }
    // Growing leaves the old bytes where they are, so `text` stays good.
    size_t end = out->length;
    json_write_escaped(out, text, output->printer->escaping);
    memmove(out->data + start, out->data + end, out->length - end);
    out->length -= end - start;
}

static void write_quoted(Output *output, const Node *node, const Vector *vector, size_t row) {
    size_t start = output->out->length;
    write_bare(output, node, vector, row);
    quote_since(output, start);
}

static void write_real(Output *output, const Node *node, const Vector *vector, size_t row) {
    Text *out = output->out;
    size_t start = out->length;
    write_bare(output, node, vector, row);
    if (unlikely(!ascii_is_digit(out->data[out->length - 1]))) // NaN and Infinity
        quote_since(output, start);
}

static void write_string(Output *output, const Node *node UNUSED, const Vector *vector,
                         size_t row) {
    json_write_escaped(output->out, vector_string(vector, row), output->printer->escaping);
}

static void write_binary(Output *output, const Node *node UNUSED, const Vector *vector,
                         size_t row) {
    text_push(output->out, '"');
    text_add_base64(output->out, vector_string(vector, row));
    text_push(output->out, '"');
}

static void write_variant(Output *output, const Node *node UNUSED, const Vector *vector,
                          size_t row) {
    VariantNode root;
    if (variant_open(output->ctx, vector_variant(vector, row), &root) != OK ||
        variant_write_json(output->ctx, &root, output->printer->spelling.zones.session,
                           output->out) != OK)
        output->status = FAILED;
}

// ---- Nested values

static void begin_line(Output *output) {
    text_push(output->out, '\n');
    text_repeat(output->out, ' ', 2 * output->depth);
}

INLINE void open_object(Output *output) {
    text_push(output->out, '{');
    output->depth++;
}

INLINE void begin_key(Output *output, bool is_first) {
    if (!is_first)
        text_push(output->out, ',');
    if (output->printer->is_pretty)
        begin_line(output);
}

INLINE void end_key(Output *output) {
    if (output->printer->is_pretty)
        text_append(output->out, STR(" : "));
    else
        text_push(output->out, ':');
}

INLINE void close_object(Output *output, bool is_empty) {
    output->depth--;
    if (output->printer->is_pretty && is_empty)
        text_push(output->out, ' ');
    else if (output->printer->is_pretty)
        begin_line(output);
    text_push(output->out, '}');
}

static void write_struct(Output *output, const Node *node, const Vector *vector, size_t row) {
    bool is_empty = true;
    open_object(output);
    for (size_t i = 0; i < vector->type->fields.count; i++) {
        if (node->children[i].omits_null && !vector_is_valid(vector->children[i], row))
            continue;
        begin_key(output, is_empty);
        text_append(output->out, node->children[i].key);
        end_key(output);
        write_value(output, &node->children[i], vector->children[i], row);
        is_empty = false;
    }
    close_object(output, is_empty);
}

static void write_map(Output *output, const Node *node, const Vector *vector, size_t row) {
    Span span = vector_span(vector, row);
    open_object(output);
    for (size_t i = span.start; i < span.start + span.length; i++) {
        begin_key(output, i == span.start);
        size_t start = output->out->length;
        write_value(output, &node->children[0], vector->children[0], i);
        quote_since(output, start);
        end_key(output);
        write_value(output, &node->children[1], vector->children[1], i);
    }
    close_object(output, span.length == 0);
}

static void write_array(Output *output, const Node *node, const Vector *vector, size_t row) {
    Span span = vector_span(vector, row);
    bool is_pretty = output->printer->is_pretty;
    text_push(output->out, '[');
    for (size_t i = span.start; i < span.start + span.length; i++) {
        if (i > span.start)
            text_push(output->out, ',');
        if (is_pretty)
            text_push(output->out, ' ');
        write_value(output, node->children, vector->children[0], i);
    }
    text_append(output->out, is_pretty ? STR(" ]") : STR("]"));
}

// A key that is an array or a struct is a bare list of its parts.
static void write_key_parts(Output *output, const Node *node, const Vector *vector, size_t row) {
    bool is_array = vector->type->kind == TYPE_ARRAY;
    Span span =
        is_array ? vector_span(vector, row) : (Span){0, (uint32_t)vector->type->fields.count};
    text_push(output->out, '[');
    for (size_t i = 0; i < span.length; i++) {
        size_t child = is_array ? 0 : i;
        if (i > 0)
            text_push(output->out, ',');
        write_value(output, &node->children[child], vector->children[child],
                    is_array ? span.start + i : row);
    }
    text_push(output->out, ']');
}

// ---- Preparing

static ValueWriter *writer_of(const Type *type) {
    switch (type->kind) {
    case TYPE_FLOAT:
    case TYPE_DOUBLE: return write_real;
    case TYPE_STRING: return write_string;
    case TYPE_BINARY: return write_binary;
    case TYPE_ARRAY: return write_array;
    case TYPE_MAP: return write_map;
    case TYPE_STRUCT: return write_struct;
    case TYPE_VARIANT: return write_variant;
    default: return type->kind <= TYPE_DECIMAL ? write_bare : write_quoted;
    }
}

static Status prepare_node(JsonPrinter *printer, const Type *type, bool in_key, Node *node) {
    Ctx *ctx = printer->spelling.ctx;
    TRY(check_limits(ctx));
    node->write = !in_key ? writer_of(type) : type_is_nested(type) ? write_key_parts : write_bare;
    if (node->write == write_variant)
        return OK;
    if (!type_is_nested(type)) {
        TRY(scalar_printer_find(&printer->spelling, in_key ? type_as_stored(type) : type,
                                &node->print));
        return node->print ? OK : raise_unsupported_type(ctx, "JSON", type);
    }
    node->children = NEW_ARRAY(ctx->arena, Node, type->fields.count);
    for (size_t i = 0; i < type->fields.count; i++) {
        Text key = {ctx->arena};
        json_write_escaped(&key, str_of(type->fields.items[i].name), printer->escaping);
        node->children[i].key = text_str(&key);
        // A key that is left out would be read back as the column's default.
        const char *metadata = type->fields.items[i].metadata;
        node->children[i].omits_null =
            printer->omits_nulls && !(metadata && strstr(metadata, "\"EXISTS_DEFAULT\""));
        TRY(prepare_node(printer, type_child(type, i), in_key || (type->kind == TYPE_MAP && i == 0),
                         &node->children[i]));
    }
    return OK;
}

Status json_printer_new(Ctx *ctx, const Type *type, SettingList options, JsonPrinter **out) {
    JsonPrinter *printer = *out = NEW_ARRAY(ctx->arena, JsonPrinter, 1);
    bool only_ascii = false;
    printer->omits_nulls = setting_flag(ctx, "spark.sql.jsonGenerator.ignoreNullFields");
    TRY(options_get_flag(ctx, options, "ignoreNullFields", &printer->omits_nulls));
    TRY(options_get_flag(ctx, options, "pretty", &printer->is_pretty));
    TRY(options_get_flag(ctx, options, "writeNonAsciiCharacterAsCodePoint", &only_ascii));
    printer->escaping = only_ascii ? JSON_ESCAPE_NON_ASCII : JSON_ESCAPE_NONE;
    TRY(spelling_open(ctx, options, FOR_FORMATTING, &printer->spelling));
    return prepare_node(printer, type, false, &printer->root);
}

Status json_printer_add(const JsonPrinter *printer, Ctx *ctx, const Vector *vector, size_t row,
                        Text *out) {
    Output output = {printer, ctx, out};
    write_value(&output, &printer->root, vector, row);
    return output.status;
}
