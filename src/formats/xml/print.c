// A field or a map's entry becomes an attribute, a text or an element, according to its name. An
// array repeats its element.
#include "base/hexadecimal.h"
#include "base/uuid.h"
#include "formats/xml/markup.h"
#include "formats/xml/xml_format.h"
#include "types/number_text.h"
#include "vector/variants.h"

typedef struct Node {
    ScalarPrinter *print;
    ScalarPrinter *print_stored; // for attributes and the keys of maps
    Str name;                    // of a struct's field
    struct Node *children;
} Node;

struct XmlPrinter {
    XmlOptions options;
    Str indent, item_name;
    bool checks_names;
    Node root;
};

// One record on its way out.
typedef struct {
    const XmlPrinter *printer;
    const XmlOptions *options;
    Markup markup;
    Text scalar;
} Output;

// A value to write.
typedef struct {
    const Node *node;
    const Vector *vector;
    size_t row;
} Cell;

static bool is_attribute(const XmlOptions *options, Str name) {
    return str_starts_with(name, options->attribute_prefix) && !str_equal(name, options->value_tag);
}

static void write_attribute(Output *output, Str name, Str value) {
    size_t prefix = output->options->attribute_prefix.length;
    if (value.data)
        markup_attribute(&output->markup, str_from(name, prefix), value);
}

// The value tag stands for the enclosing element itself.
static void open_element(Output *output, Str name) {
    if (!str_equal(name, output->options->value_tag))
        markup_open(&output->markup, name);
}

static void close_element(Output *output, Str name) {
    if (!str_equal(name, output->options->value_tag))
        markup_close(&output->markup, name);
}

// ---- Variants

// Without data for a null that has no spelling.
static Status variant_text(Output *output, const VariantNode *node, Str *out) {
    const Spelling *spelling = &output->options->spelling;
    Text *text = &output->scalar;
    text->length = 0;
    switch (node->kind) {
    case VARIANT_NULL: *out = output->options->null_value; return OK;
    case VARIANT_STRING: *out = node->bytes; return OK;
    case VARIANT_BINARY: text_add_hex_list(text, node->bytes); break;
    case VARIANT_UUID: text_add_uuid(text, node->bytes.data); break;
    case VARIANT_FLOAT: text_add_float(text, (float)node->real); break;
    case VARIANT_DOUBLE: text_add_double(text, node->real); break;
    case VARIANT_DATE: text_add_formatted_date(text, spelling->date, (int32_t)node->integer); break;
    case VARIANT_TIMESTAMP:
        text_add_formatted_timestamp(text, spelling->timestamp, node->integer);
        break;
    case VARIANT_TIMESTAMP_NTZ:
        text_add_formatted_timestamp(text, spelling->timestamp_ntz, node->integer);
        break;
    default: TRY(variant_write_json(output->markup.ctx, node, spelling->zones.session, text));
    }
    *out = text_str(text);
    return OK;
}

static Status write_variant(Output *output, Str name, const VariantNode *node);

static Status write_members(Output *output, const VariantNode *object, bool attributes) {
    Ctx *ctx = output->markup.ctx;
    for (size_t i = 0; i < object->count; i++) {
        VariantNode member;
        Str key, text;
        TRY(variant_key(ctx, object, i, &key));
        if (is_attribute(output->options, key) != attributes)
            continue;
        TRY(variant_item(ctx, object, i, &member));
        TRY(attributes ? variant_text(output, &member, &text)
                       : write_variant(output, key, &member));
        if (attributes)
            write_attribute(output, key, text);
    }
    return OK;
}

static Status write_variant(Output *output, Str name, const VariantNode *node) {
    Ctx *ctx = output->markup.ctx;
    TRY(check_limits(ctx));
    if (node->kind == VARIANT_ARRAY) {
        for (size_t i = 0; i < node->count; i++) {
            VariantNode item;
            TRY(variant_item(ctx, node, i, &item));
            TRY(write_variant(
                output, item.kind == VARIANT_ARRAY ? output->printer->item_name : name, &item));
        }
        return OK;
    }
    open_element(output, name);
    if (node->kind == VARIANT_OBJECT) {
        TRY(write_members(output, node, true));
        TRY(write_members(output, node, false));
    } else {
        Str text;
        TRY(variant_text(output, node, &text));
        if (text.data)
            markup_text(&output->markup, text);
    }
    close_element(output, name);
    return OK;
}

// ---- Typed values

static Cell child_cell(Cell parent, size_t child, size_t row) {
    return (Cell){&parent.node->children[child], parent.vector->children[child], row};
}

// It may be in `room`.
static Status scalar_text(Output *output, Cell cell, ScalarPrinter *print, Text *room, Str *out) {
    Ctx *ctx = output->markup.ctx;
    const Type *type = cell.vector->type;
    if (!vector_is_valid(cell.vector, cell.row)) {
        *out = output->options->null_value;
    } else if (type->kind == TYPE_STRING) {
        *out = vector_string(cell.vector, cell.row);
    } else if (print) {
        room->length = 0;
        print(&output->options->spelling, cell.vector, cell.row, room);
        *out = text_str(room);
    } else {
        return raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                        "A value of type \"%s\" cannot be written as XML here.",
                        type_sql(ctx->arena, type));
    }
    return OK;
}

static Status write_element(Output *output, Str name, Cell cell);

static Status write_member(Output *output, Str name, Cell cell, bool attributes) {
    if (is_attribute(output->options, name) != attributes)
        return OK;
    if (attributes) {
        Str text;
        TRY(scalar_text(output, cell, cell.node->print_stored, &output->scalar, &text));
        write_attribute(output, name, text);
        return OK;
    }
    if (cell.vector->type->kind != TYPE_ARRAY || !vector_is_valid(cell.vector, cell.row))
        return write_element(output, name, cell);
    Span span = vector_span(cell.vector, cell.row);
    for (size_t i = span.start; i < span.start + span.length; i++)
        TRY(write_element(output, name, child_cell(cell, 0, i)));
    return OK;
}

// Either the attributes of a nested value, or all the rest.
static Status write_parts(Output *output, Cell cell, bool attributes) {
    const Type *type = cell.vector->type;
    if (type->kind == TYPE_STRUCT) {
        for (size_t i = 0; i < type->fields.count; i++)
            TRY(write_member(output, cell.node->children[i].name, child_cell(cell, i, cell.row),
                             attributes));
        return OK;
    }
    bool is_map = type->kind == TYPE_MAP;
    Span span = vector_span(cell.vector, cell.row);
    Text room = {output->scalar.arena};
    for (size_t i = span.start; i < span.start + span.length; i++) {
        Str name = output->printer->item_name;
        if (is_map)
            TRY(scalar_text(output, child_cell(cell, 0, i), cell.node->children->print_stored,
                            &room, &name));
        TRY(write_member(output, name, child_cell(cell, is_map, i), attributes));
    }
    return OK;
}

static Status write_element(Output *output, Str name, Cell cell) {
    bool is_valid = vector_is_valid(cell.vector, cell.row);
    if (!is_valid && !output->options->null_value.data)
        return OK;
    if (is_valid && cell.vector->type->kind == TYPE_VARIANT) {
        VariantNode node;
        TRY(variant_open(output->markup.ctx, vector_variant(cell.vector, cell.row), &node));
        return write_variant(output, name, &node);
    }
    open_element(output, name);
    if (is_valid && type_is_nested(cell.vector->type)) {
        TRY(write_parts(output, cell, true));
        TRY(write_parts(output, cell, false));
    } else {
        Str text;
        TRY(scalar_text(output, cell, cell.node->print, &output->scalar, &text));
        markup_text(&output->markup, text);
    }
    close_element(output, name);
    return OK;
}

Status xml_printer_add(const XmlPrinter *printer, Ctx *ctx, const Vector *vector, size_t row,
                       size_t depth, Text *out) {
    Output output = {printer,
                     &printer->options,
                     {ctx, out, printer->indent, printer->checks_names, depth},
                     {out->arena}};
    TRY(write_element(&output, printer->options.row_tag, (Cell){&printer->root, vector, row}));
    if (printer->indent.length == 0)
        text_push(out, '\n');
    return output.markup.status;
}

// ---- Preparing

static Status prepare_node(Spelling *spelling, const Type *type, Node *node) {
    TRY(check_limits(spelling->ctx));
    if (type->kind == TYPE_VARIANT) {
        TRY(spelling_prepare(spelling, TYPE_DATE));
        TRY(spelling_prepare(spelling, TYPE_TIMESTAMP_NTZ));
        return spelling_prepare(spelling, TYPE_TIMESTAMP);
    }
    if (!type_is_nested(type)) {
        if (type->kind < TYPE_YEAR_MONTH)
            TRY(scalar_printer_find(spelling, type, &node->print));
        return scalar_printer_find(spelling, type_as_stored(type), &node->print_stored);
    }
    node->children = NEW_ARRAY(spelling->ctx->arena, Node, type->fields.count);
    for (size_t i = 0; i < type->fields.count; i++) {
        node->children[i].name = str_of(type->fields.items[i].name);
        TRY(prepare_node(spelling, type_child(type, i), &node->children[i]));
    }
    return OK;
}

Status xml_printer_new(Ctx *ctx, const Type *type, SettingList options, XmlPrinter **out) {
    XmlPrinter *printer = *out = NEW(
        ctx->arena, XmlPrinter, .indent = options_get_text(options, "indent", "    "),
        .item_name = options_get_text(options, "arrayElementName", "item"), .checks_names = true);
    TRY(xml_options_read(ctx, options, FOR_FORMATTING, &printer->options));
    TRY(options_get_flag(ctx, options, "validateName", &printer->checks_names));
    if (printer->options.attribute_prefix.length == 0)
        return raise_bad_option(ctx, "To write XML, the option `attributePrefix` cannot be empty.");
    return prepare_node(&printer->options.spelling, type, &printer->root);
}
