// Lists of options and properties.
#include "base/hash.h"
#include "formats/options.h"
#include "sql/grammar.h"

const char *parse_property_key(Parser *parser) {
    if (at_string(parser))
        return parse_string(parser);
    Text key = {parser->arena};
    NameList parts = parse_dotted_name(parser);
    FOR_EACH (part, parts)
        text_printf(&key, part == parts.items ? "%s" : ".%s", *part);
    return text_finish(&key);
}

// Numbers stay as they were written. NULL when there is no value.
static const char *parse_property_value(Parser *parser, const char *key) {
    if (!take(parser, "=", "==") && at(parser, ",", ")"))
        return NULL;
    const Token *start = parser->token;
    if (take(parser, "TRUE", "FALSE"))
        return token_is(start, "TRUE") ? "true" : "false";
    const Token *after_sign = peek(parser, at(parser, "-"));
    const SpecExpr *expr = parse_expression(parser);
    if (after_sign->kind == TOKEN_NUMBER && expr->kind == SPEC_EXPR_LITERAL)
        return text_since(parser, start);
    Str value = {0};
    if (!constant_string(parser, expr, &value))
        not_built(parser, start, "An option whose value is not a literal");
    const char *spelled = option_spell(parser->arena, key, value);
    if (!spelled)
        not_built(parser, start, "A zero byte in the value of this option");
    return spelled ? spelled : "";
}

static Setting parse_property(Parser *parser, bool needs_value) {
    const Token *start = parser->token;
    // In 'key' 'value', the two strings are not one.
    bool is_pair = start->kind != TOKEN_SYMBOL && at_string(parser) &&
                   is_string(parser, peek(parser, 1)) && ahead(parser, 2, ",", ")");
    Setting property = {.key = is_pair ? parse_single_string(parser) : parse_property_key(parser)};
    property.value = parse_property_value(parser, property.key);
    if (needs_value != (property.value != NULL))
        reject(parser, start, E_UNNAMED, "The key `%s` %s a value.", property.key,
               needs_value ? "needs" : "cannot have");
    return property;
}

typedef enum { UNIQUE_KEYS, UNIQUE_PAIRS, PAIRS_OF_WHICH_THE_LAST_WINS } PropertyListKind;

static SettingList parse_property_list(Parser *parser, PropertyListKind kind) {
    SettingList properties = {0};
    Map positions = {parser->arena};
    expect(parser, "(");
    do {
        const Token *start = parser->token;
        Setting property = parse_property(parser, kind != UNIQUE_KEYS);
        void **position = map_slot(&positions, str_of(property.key));
        if (!*position) {
            *position = NEW(parser->arena, size_t, properties.count);
            list_push(parser->arena, &properties, property);
        } else if (kind == PAIRS_OF_WHICH_THE_LAST_WINS) {
            properties.items[*(size_t *)*position] = property;
        } else {
            reject(parser, start, E_DUPLICATE_KEY, "The key `%s` is given twice.", property.key);
        }
    } while (take(parser, ","));
    expect(parser, ")");
    return properties;
}

SettingList parse_properties(Parser *parser) { return parse_property_list(parser, UNIQUE_PAIRS); }

SettingList parse_table_options(Parser *parser) {
    return parse_property_list(parser, PAIRS_OF_WHICH_THE_LAST_WINS);
}

NameList parse_property_keys(Parser *parser) {
    NameList keys = {0};
    SettingList properties = parse_property_list(parser, UNIQUE_KEYS);
    FOR_EACH (property, properties)
        list_push(parser->arena, &keys, property->key);
    return keys;
}
