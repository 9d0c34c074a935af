// Nodes go into columns, through a tree of targets that mirrors the schema.
//
// Spark does not skip a value that fails to convert: it reads on from there, and takes the next
// closing tag for its own. What is kept of a malformed record depends on that, so the nodes are
// consumed here in the same way, with one cursor.
#include "base/hexadecimal.h"
#include "formats/xml/xml_format.h"

typedef struct Target {
    ScalarParser *parse;
    struct Target *children;
    Map fields;      // by folded name, each position plus one
    size_t wildcard; // the field for elements that have none of their own
} Target;

// Where a value goes.
typedef struct {
    const Target *target;
    Vector *column;
    size_t row;
} Cell;

struct XmlParser {
    XmlOptions options;
    RecordPolicy policy;
    ptrdiff_t variant_field;
    Str wildcard_name;
    Target root;
    VariantBuilder variants;
    Text name;
    // For one record.
    Arena *arena;
    const XmlNode *next;
    Status status;
};

typedef enum { READ_WHOLE, READ_PARTLY, READ_NOTHING } Outcome;

// ---- Scalars

// As it is written: [61 62].
static bool read_binary(Arena *arena, Str text, Cell cell) {
    if (!str_starts_with(text, STR("[")) || !str_ends_with(text, STR("]")))
        return false;
    Text bytes = {arena};
    for (size_t at = 1; at + 1 < text.length; at += 3) {
        int high = hex_digit(text.data[at]);
        int low = hex_digit(text.data[at + 1]);
        if (high < 0 || low < 0 || (text.data[at + 2] != ' ' && at + 3 < text.length))
            return false;
        text_push(&bytes, (char)(high << 4 | low));
    }
    return column_set_string(cell.column, cell.row, text_str(&bytes));
}

static bool set_null(Cell cell) {
    column_clear(cell.column, cell.row);
    return true;
}

static bool read_text(XmlParser *parser, Str text, Cell cell) {
    if (!xml_value_text(&parser->options, &text))
        return set_null(cell);
    if (cell.column->type->kind == TYPE_BINARY)
        return read_binary(parser->arena, text, cell);
    return cell.target->parse &&
           cell.target->parse(&parser->options.spelling, text, cell.column, cell.row);
}

static bool read_variant(XmlParser *parser, const XmlNode *node, Cell cell) {
    if (parser->status == OK)
        parser->status = xml_read_variant(&parser->options, &parser->variants, parser->arena, node,
                                          cell.column, cell.row);
    return true;
}

// An attribute, or a text among elements.
static bool read_leaf(XmlParser *parser, const XmlNode *node, Cell cell) {
    return cell.column->type->kind == TYPE_VARIANT ? read_variant(parser, node, cell)
                                                   : read_text(parser, node->text, cell);
}

// ---- Elements. The cursor is at the element's content, and ends up past its closing tag.

static Cell child_cell(Cell parent, size_t child, size_t row) {
    return (Cell){&parent.target->children[child], parent.column->children[child], row};
}

static bool skip_element(XmlParser *parser, const XmlNode *element) {
    parser->next = element + xml_node_count(element);
    return true;
}

// A STRING takes the markup inside its element as text, with nothing escaped.
static Str inner_markup(Arena *arena, const XmlNode *element) {
    const XmlNode *first = xml_content(element), *close = element + xml_node_count(element) - 1;
    if (first + 1 == close)
        return first->text;
    Text out = {arena};
    for (const XmlNode *node = first; node < close; node++) {
        const XmlNode *named = node->kind == XML_CLOSE ? xml_parent(node) : node;
        if (node->kind == XML_TEXT) {
            text_append(&out, node->text);
            continue;
        }
        text_add(&out, node->kind == XML_ELEMENT ? "<" : node->kind == XML_CLOSE ? "</" : " ");
        text_append(&out, named->name);
        if (node->kind == XML_ATTRIBUTE) {
            text_add(&out, "=\"");
            text_append(&out, node->text);
            text_push(&out, '"');
        }
        if (node[1].kind != XML_ATTRIBUTE)
            text_push(&out, '>');
    }
    return text_str(&out);
}

static bool is_blank_text(const XmlNode *node) {
    return node->kind == XML_TEXT && xml_is_blank(node->text);
}

// The next element, text that is not blank, or closing tag.
static const XmlNode *take_node(XmlParser *parser) {
    while (is_blank_text(parser->next))
        parser->next++;
    const XmlNode *node = parser->next;
    parser->next = xml_content(node);
    return node;
}

static Outcome read_fields(XmlParser *parser, Cell cell);
static bool read_element(XmlParser *parser, const XmlNode *element, Cell cell);

static bool read_node(XmlParser *parser, const XmlNode *node, Cell cell) {
    return node->kind == XML_ELEMENT ? read_element(parser, node, cell)
                                     : read_leaf(parser, node, cell);
}

// Of two entries with one key, the later value takes the earlier place.
static bool read_entry(XmlParser *parser, const XmlNode *node, Map *rows, Cell map) {
    Vector *keys = map.column->children[0];
    Str key = xml_field_name(&parser->options, node, &parser->name);
    void **slot = map_slot(rows, key);
    if (!*slot) {
        column_set_string(keys, column_add(parser->arena, keys),
                          (Str){str_copy(parser->arena, key), key.length});
        *slot = (void *)(column_add(parser->arena, map.column->children[1]) + 1);
    }
    return read_node(parser, node, child_cell(map, 1, (size_t)*slot - 1));
}

static bool read_map(XmlParser *parser, const XmlNode *element, Cell cell) {
    size_t start = cell.column->children[0]->count;
    Map rows = {parser->arena};
    const XmlNode *node = element + 1;
    for (; node->kind == XML_ATTRIBUTE; node++)
        if (!read_entry(parser, node, &rows, cell))
            return false;
    while ((node = take_node(parser))->kind != XML_CLOSE)
        if (!read_entry(parser, node, &rows, cell))
            return false;
    return column_set_list(cell.column, cell.row, start);
}

// An array that is not a field, and so has an element of its own.
static bool read_items(XmlParser *parser, Cell cell) {
    Vector *items = cell.column->children[0];
    size_t start = items->count;
    for (const XmlNode *node; (node = take_node(parser))->kind != XML_CLOSE;)
        if (!read_node(parser, node, child_cell(cell, 0, column_add(parser->arena, items))))
            return false;
    return column_set_list(cell.column, cell.row, start);
}

static bool read_element(XmlParser *parser, const XmlNode *element, Cell cell) {
    TypeKind kind = cell.column->type->kind;
    if (kind == TYPE_VARIANT)
        return skip_element(parser, element) && read_variant(parser, element, cell);
    if (kind == TYPE_STRING) {
        Str text = inner_markup(parser->arena, element);
        return skip_element(parser, element) && read_text(parser, text, cell);
    }
    while (kind != TYPE_STRUCT && is_blank_text(parser->next))
        parser->next++;
    const XmlNode *first = parser->next;
    if (first->kind == XML_CLOSE)
        return skip_element(parser, element) && set_null(cell);
    if (kind == TYPE_STRUCT)
        return set_null(cell) && (read_fields(parser, cell) == READ_WHOLE || !set_null(cell));
    if (kind == TYPE_ARRAY)
        return read_items(parser, cell);
    if (first->kind == XML_ELEMENT)
        return kind == TYPE_MAP && read_map(parser, element, cell);
    if (!read_text(parser, first->text, cell))
        return false;
    parser->next++;
    return take_node(parser)->kind == XML_CLOSE || !set_null(cell);
}

// ---- Structs

static size_t find_field(XmlParser *parser, const Target *target, const XmlNode *node) {
    Str name = xml_field_name(&parser->options, node, &parser->name);
    name = xml_fold_name(&parser->options, name, &parser->name);
    size_t field = (size_t)map_get(&target->fields, name) - 1;
    return field == NO_FIELD && node->kind == XML_ELEMENT ? target->wildcard : field;
}

static bool read_attributes(XmlParser *parser, const XmlNode *element, Cell cell) {
    if (parser->options.excludes_attributes)
        return true;
    for (const XmlNode *node = element + 1; node->kind == XML_ATTRIBUTE; node++) {
        size_t field = find_field(parser, cell.target, node);
        if (field != NO_FIELD && !read_leaf(parser, node, child_cell(cell, field, cell.row)))
            return false;
    }
    return true;
}

// Only here does a struct get its element's attributes, which prevail over elements of one name.
static bool read_occurrence(XmlParser *parser, const XmlNode *node, Cell cell) {
    if (node->kind != XML_ELEMENT || cell.column->type->kind != TYPE_STRUCT)
        return read_node(parser, node, cell);
    set_null(cell);
    bool is_read =
        read_attributes(parser, node, cell) && read_fields(parser, cell) == READ_WHOLE &&
        (parser->options.attribute_prefix.length > 0 || read_attributes(parser, node, cell));
    return is_read || !set_null(cell);
}

// An array gathers every occurrence of its name.
static bool read_field(XmlParser *parser, const XmlNode *node, Cell cell) {
    Vector *column = cell.column;
    if (column->type->kind != TYPE_ARRAY)
        return read_occurrence(parser, node, cell);
    size_t item = column_add(parser->arena, column->children[0]);
    if (!read_occurrence(parser, node, child_cell(cell, 0, item))) {
        column_drop_last(column->children[0]);
        return false;
    }
    bool is_first = !vector_is_valid(column, cell.row);
    return column_set_list(column, cell.row, is_first ? item : vector_span(column, cell.row).start);
}

static Outcome read_fields(XmlParser *parser, Cell cell) {
    Outcome outcome = READ_WHOLE;
    for (const XmlNode *node; (node = take_node(parser))->kind != XML_CLOSE;) {
        size_t field = find_field(parser, cell.target, node);
        if (field == NO_FIELD) {
            parser->next = node + xml_node_count(node);
        } else if (!read_field(parser, node, child_cell(cell, field, cell.row))) {
            if (node->kind == XML_TEXT)
                return READ_NOTHING;
            outcome = READ_PARTLY;
        }
    }
    column_set_valid(cell.column, cell.row);
    return outcome;
}

Status xml_parser_add(XmlParser *parser, Arena *arena, const XmlNode *record, Vector *column,
                      bool *fits) {
    Cell cell = {&parser->root, column, column_add(arena, column)};
    parser->arena = arena;
    parser->next = xml_content(record);
    parser->status = OK;
    Outcome outcome = READ_WHOLE;
    if (column->type->kind == TYPE_VARIANT)
        read_variant(parser, record, cell);
    else if (parser->variant_field >= 0 && column_set_valid(column, cell.row))
        read_variant(parser, record, child_cell(cell, (size_t)parser->variant_field, cell.row));
    else
        outcome = read_attributes(parser, record, cell) ? read_fields(parser, cell) : READ_NOTHING;
    if (outcome == READ_NOTHING)
        set_null(cell);
    *fits = outcome == READ_WHOLE;
    return parser->status;
}

// ---- Preparing

static Status prepare_target(XmlParser *parser, const Type *type, Target *target) {
    Ctx *ctx = parser->options.spelling.ctx;
    TRY(check_limits(ctx));
    if (!type_is_nested(type))
        return xml_scalar_parser_find(&parser->options.spelling, type, &target->parse);
    if (type->kind == TYPE_MAP && type_child(type, 0)->kind != TYPE_STRING)
        return raise_error(ctx, E_DATATYPE_MISMATCH__INVALID_XML_MAP_KEY_TYPE,
                           "The names of XML elements are strings, so they cannot be \"%s\".",
                           type_sql(ctx->arena, type));
    *target = (Target){.children = NEW_ARRAY(ctx->arena, Target, type->fields.count),
                       .fields = {ctx->arena},
                       .wildcard = NO_FIELD};
    for (size_t i = 0; i < type->fields.count; i++) {
        TRY(prepare_target(parser, type_child(type, i), &target->children[i]));
        if (type->kind != TYPE_STRUCT ||
            (target == &parser->root && (ptrdiff_t)i == parser->policy.corrupt_field))
            continue;
        Str name = str_of(type->fields.items[i].name);
        if (str_equal(name, parser->wildcard_name))
            target->wildcard = i;
        *map_slot(&target->fields, xml_fold_name(&parser->options, name, &parser->name)) =
            (void *)(i + 1);
    }
    return OK;
}

Status xml_parser_new(Ctx *ctx, const Type *type, SettingList options, XmlParser **out) {
    XmlParser *parser = *out =
        NEW(ctx->arena, XmlParser, .variants = variant_builder(ctx->arena, false),
            .wildcard_name = options_get_text(options, "wildcardColName", "xs_any"),
            .name = {ctx->arena});
    TRY(xml_options_read(ctx, options, FOR_PARSING, &parser->options));
    TRY(record_policy_read(ctx, options, type, &parser->policy));
    TRY(record_variant_field(ctx, options, type, &parser->policy, &parser->variant_field));
    return prepare_target(parser, type, &parser->root);
}

const RecordPolicy *xml_parser_policy(const XmlParser *parser) { return &parser->policy; }
