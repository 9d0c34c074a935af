// Tokens go straight into columns, through a tree of readers that mirrors the schema.
#include "encoding/json_shortcuts.h"
#include "formats/json/parser.h"
#include "types/powers_of_ten.h"

Status json_leniency_read(Ctx *ctx, SettingList options, unsigned *out) {
    static const struct {
        const char *key;
        JsonLeniency feature;
        bool by_default;
    } features[] = {{"allowComments", JSON_COMMENTS},
                    {"allowUnquotedFieldNames", JSON_UNQUOTED_KEYS},
                    {"allowSingleQuotes", JSON_SINGLE_QUOTES, true},
                    {"allowNumericLeadingZeros", JSON_LEADING_ZEROS},
                    {"allowNonNumericNumbers", JSON_NON_FINITE, true},
                    {"allowBackslashEscapingAnyCharacter", JSON_ANY_ESCAPE},
                    {"allowUnquotedControlChars", JSON_CONTROL_CHARACTERS}};
    *out = 0;
    for (size_t i = 0; i < COUNT_OF(features); i++) {
        bool allowed = features[i].by_default;
        TRY(options_get_flag(ctx, options, features[i].key, &allowed));
        *out |= allowed ? features[i].feature : 0;
    }
    return OK;
}

// ---- Nested values

// Reads the whole value, unless the text is invalid.
INLINE Outcome read_value(JsonParser *parser, const Node *node, JsonToken token, Vector *column,
                          size_t row) {
    if (unlikely(token.kind > JSON_OBJECT))
        return READ_NOTHING;
    if (token.kind == JSON_NULL && column->type->kind != TYPE_VARIANT) {
        column_clear(column, row);
        return READ_WHOLE;
    }
    size_t depth = parser->reader.depth - (token.kind >= JSON_ARRAY);
    Outcome outcome = node->read(parser, node, token, column, row);
    if (unlikely(outcome == READ_NOTHING)) {
        parser->misfit =
            parser->misfit ? parser->misfit : token.text.data - (token.kind == JSON_STRING);
        json_skip_to_depth(&parser->reader, depth);
    }
    return outcome;
}

static Outcome add_element(JsonParser *parser, const Node *node, JsonToken token,
                           Vector *elements) {
    return read_value(parser, node, token, elements, column_add(parser->arena, elements));
}

// The commonest values, without a token.
INLINE bool read_usual_value(JsonReader *reader, Vector *column, size_t row) {
    Str text;
    int64_t digits;
    size_t scale;
    switch (column->type->kind) {
    case TYPE_STRING:
        return json_take_string(reader, &text) && column_set_string(column, row, text);
    case TYPE_INT:
        return json_take_number(reader, 9, false, &digits, &scale) &&
               COLUMN_SET(int32_t, column, row, (int32_t)digits);
    case TYPE_BIGINT:
        return json_take_number(reader, 18, false, &digits, &scale) &&
               COLUMN_SET(int64_t, column, row, digits);
    case TYPE_DOUBLE: // both operands are exact, so the quotient is rounded only once
        return json_take_number(reader, 15, true, &digits, &scale) &&
               COLUMN_SET(double, column, row,
                          (double)digits / (double)(int64_t)small_powers_of_ten[scale]);
    default: return false;
    }
}

// A key that is not in the schema gets a node too, which reads nothing, so that it is foreseen.
static Node *find_field(JsonParser *parser, const Node *node, JsonToken key) {
    enum { MOST_NAMES = 1024, LONGEST_NAME = 256 };
    Map *names = &node->keys->nodes;
    Str name = json_unescape(parser->arena, key);
    Node *field = map_get(names, name);
    if (field || names->count >= MOST_NAMES || name.length > LONGEST_NAME)
        return field ? field : &node->keys->stranger;
    name.data = str_copy(names->arena, name);
    return *map_slot(names, name) = NEW(names->arena, Node, .plain_name = json_plain_name(name));
}

// Records mostly have their keys in one order, so the key that came next last time is tried first.
static Outcome read_struct(JsonParser *parser, const Node *node, JsonToken token, Vector *column,
                           size_t row) {
    JsonReader *reader = &parser->reader;
    if (token.kind != JSON_OBJECT)
        return READ_NOTHING;
    if (unlikely(vector_is_valid(column, row))) // its key came twice
        column_clear(column, row);
    Outcome outcome = READ_WHOLE;
    for (Node *before = &node->keys->opening; !reader->problem && !json_take_close(reader, '}');) {
        Node *field = before->follower;
        bool is_usual = field && json_take_key(reader, field->plain_name);
        if (!is_usual) {
            JsonToken key = json_next(reader);
            if (key.kind != JSON_KEY)
                break;
            field = before->follower = find_field(parser, node, key);
        }
        before = field;
        if (!field->read) {
            if (!is_usual || !json_take_scalar(reader))
                json_skip(reader, json_next(reader));
            continue;
        }
        Vector *values = column->children[field - node->children];
        if (unlikely(field->mark))
            column_set_valid(column->children[field->mark], row);
        if (!(is_usual && read_usual_value(reader, values, row)) &&
            read_value(parser, field, json_next(reader), values, row) != READ_WHOLE)
            outcome = READ_PARTLY;
    }
    return !reader->problem && column_set_valid(column, row) ? outcome : READ_NOTHING;
}

static Outcome read_array(JsonParser *parser, const Node *node, JsonToken token, Vector *column,
                          size_t row) {
    JsonReader *reader = &parser->reader;
    if (token.kind != JSON_ARRAY)
        return READ_NOTHING;
    Vector *elements = column->children[0];
    size_t start = elements->count;
    Outcome outcome = READ_WHOLE;
    while (outcome != READ_NOTHING && !json_take_close(reader, ']')) {
        bool is_usual = json_take_element(reader);
        if (!is_usual && (token = json_next(reader)).kind == JSON_CLOSE)
            break;
        size_t element = column_add(parser->arena, elements);
        if (is_usual && read_usual_value(reader, elements, element))
            continue;
        Outcome own = read_value(parser, node->children, is_usual ? json_next(reader) : token,
                                 elements, element);
        outcome = MAX(outcome, own);
    }
    return outcome != READ_NOTHING && column_set_list(column, row, start) ? outcome : READ_NOTHING;
}

static Outcome read_map(JsonParser *parser, const Node *node, JsonToken token, Vector *column,
                        size_t row) {
    if (token.kind != JSON_OBJECT)
        return READ_NOTHING;
    Vector *keys = column->children[0];
    size_t start = keys->count;
    Outcome outcome = READ_WHOLE;
    while (outcome != READ_NOTHING && (token = json_next(&parser->reader)).kind != JSON_CLOSE) {
        column_set_string(keys, column_add(parser->arena, keys),
                          json_unescape(parser->arena, token));
        Outcome own = add_element(parser, &node->children[1], json_next(&parser->reader),
                                  column->children[1]);
        outcome = MAX(outcome, own);
    }
    return outcome != READ_NOTHING && column_set_list(column, row, start) ? outcome : READ_NOTHING;
}

// ---- Preparing

// Of two fields with one name, the later gets the value.
static void prepare_keys(JsonParser *parser, const Type *type, Node *node) {
    Arena *arena = parser->spelling.ctx->arena;
    node->keys = NEW(arena, Keys, {arena}, .stranger = {.plain_name = JSON_NO_NAME});
    for (size_t i = 0; i < type->fields.count; i++) {
        Str name = str_of(type->fields.items[i].name);
        node->children[i].plain_name = json_plain_name(name);
        if (node != &parser->root || (ptrdiff_t)i != parser->policy.corrupt_field)
            *map_slot(&node->keys->nodes, name) = &node->children[i];
    }
}

static Status prepare_node(JsonParser *parser, const Type *type, Node *node) {
    Ctx *ctx = parser->spelling.ctx;
    TRY(check_limits(ctx));
    if (!type_is_nested(type))
        return json_prepare_scalar(parser, type, node);
    if (type->kind == TYPE_MAP && type_child(type, 0)->kind != TYPE_STRING)
        return raise_error(ctx, E_DATATYPE_MISMATCH__INVALID_JSON_MAP_KEY_TYPE,
                           "The keys of a JSON object are strings, so it cannot be \"%s\".",
                           type_sql(ctx->arena, type));
    node->read = type->kind == TYPE_STRUCT ? read_struct
                 : type->kind == TYPE_MAP  ? read_map
                                           : read_array;
    node->children = NEW_ARRAY(ctx->arena, Node, type->fields.count);
    for (size_t i = 0; i < type->fields.count; i++)
        TRY(prepare_node(parser, type_child(type, i), &node->children[i]));
    if (type->kind == TYPE_STRUCT)
        prepare_keys(parser, type, node);
    return OK;
}

Status json_parser_new(Ctx *ctx, const Type *type, SettingList options, JsonSource source,
                       JsonParser **out) {
    JsonParser *parser = *out = NEW(ctx->arena, JsonParser, .source = source);
    parser->allows_duplicate_keys = setting_flag(ctx, "spark.sql.variant.allowDuplicateKeys");
    TRY(json_leniency_read(ctx, options, &parser->reader.leniency));
    TRY(spelling_open(ctx, options, FOR_PARSING, &parser->spelling));
    spelling_default_fallback(
        &parser->spelling,
        setting_flag(ctx, "spark.sql.legacy.json.enableDateTimeParsingFallback"));
    TRY(record_policy_read(ctx, options, type, &parser->policy));
    TRY(record_variant_field(ctx, options, type, &parser->policy, &parser->variant_field));
    return prepare_node(parser, type, &parser->root);
}

const JsonReader *json_parser_reader(const JsonParser *parser) { return &parser->reader; }

const Type *json_parser_mark_keys(JsonParser *parser, const Type *type, IndexList fields) {
    Arena *arena = parser->spelling.ctx->arena;
    FieldList all = list_clone(arena, type->fields);
    FOR_EACH (field, fields) {
        parser->root.children[*field].mark = all.count;
        list_push(arena, &all, (Field){"", &type_boolean, true});
    }
    return type_struct(arena, all);
}

// ---- Records

static Status reject(JsonParser *parser, Outcome outcome, Vector *column) {
    if (outcome == READ_NOTHING)
        column_clear(column, column->count - 1);
    const char *problem = parser->reader.problem;
    if (!problem && parser->misfit && parser->policy.mode == PARSE_FAIL_FAST)
        parser->reader.position = (size_t)(parser->misfit - parser->reader.input.data);
    return record_reject(parser->spelling.ctx, &parser->policy, parser->reader.input,
                         problem ? problem : RECORD_DOES_NOT_FIT, column);
}

// One bad element spoils them all.
static Status add_each_element(JsonParser *parser, Vector *column) {
    size_t first = column->count;
    Outcome outcome = READ_WHOLE;
    JsonToken token;
    while (outcome != READ_NOTHING && (token = json_next(&parser->reader)).kind != JSON_CLOSE) {
        TRY(check_limits(parser->spelling.ctx));
        Outcome element = add_element(parser, &parser->root, token, column);
        outcome = token.kind == JSON_NULL ? READ_NOTHING : MAX(outcome, element);
    }
    if (outcome == READ_WHOLE)
        return OK;
    while ((outcome == READ_NOTHING || parser->policy.mode == PARSE_DROP_MALFORMED) &&
           column->count > first + 1)
        column_drop_last(column);
    for (size_t row = first; row + 1 < column->count && parser->policy.corrupt_field >= 0; row++)
        column_set_string(column->children[parser->policy.corrupt_field], row,
                          parser->reader.input);
    return reject(parser, outcome, column);
}

// Where an array of structs is expected, a lone object is one of one.
static Outcome read_lone_element(JsonParser *parser, JsonToken token, Vector *column, size_t row) {
    size_t start = column->children[0]->count;
    Outcome outcome = add_element(parser, parser->root.children, token, column->children[0]);
    column_set_list(column, row, start);
    return outcome;
}

static Status add_as_variant(JsonParser *parser, JsonToken token, Vector *column) {
    size_t row = column_add(parser->arena, column), field = (size_t)parser->variant_field;
    column_set_valid(column, row);
    Outcome outcome =
        read_value(parser, &parser->root.children[field], token, column->children[field], row);
    return outcome == READ_WHOLE ? OK : reject(parser, outcome, column);
}

Status json_parser_add_malformed(JsonParser *parser, Arena *arena, Str text, const char *problem,
                                 Vector *column) {
    json_restart(&parser->reader, text);
    parser->reader.problem = problem;
    column_add(arena, column);
    return reject(parser, READ_NOTHING, column);
}

Status json_parser_add(JsonParser *parser, Arena *arena, Str text, Vector *column) {
    const Type *type = column->type;
    parser->arena = arena;
    parser->misfit = NULL;
    json_restart(&parser->reader, text);
    JsonToken token = json_next(&parser->reader);
    if (unlikely(token.kind == JSON_END))
        return OK;
    if (parser->variant_field >= 0)
        return add_as_variant(parser, token, column);
    if (token.kind == JSON_ARRAY && parser->source == JSON_FROM_FILE)
        return add_each_element(parser, column);
    if (token.kind == JSON_ARRAY && type->kind == TYPE_STRUCT &&
        parser->policy.mode == PARSE_FAIL_FAST)
        return raise_error(parser->spelling.ctx,
                           E_MALFORMED_RECORD_IN_PARSING__CANNOT_PARSE_JSON_ARRAYS_AS_STRUCTS,
                           "The JSON '%.*s' is an array, but the schema is a struct.",
                           STR_ARGUMENTS(text));
    size_t row = column_add(arena, column);
    Outcome outcome;
    if (type->kind == TYPE_ARRAY && token.kind == JSON_OBJECT &&
        type_child(type, 0)->kind == TYPE_STRUCT)
        outcome = read_lone_element(parser, token, column, row);
    else
        outcome = read_value(parser, &parser->root, token, column, row);
    return likely(outcome == READ_WHOLE && vector_is_valid(column, row))
               ? OK
               : reject(parser, outcome, column);
}
