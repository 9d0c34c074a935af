// Lists of options and properties.
#include "base/hash.h"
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
static const char *parse_property_value(Parser *parser) {
    if (!take(parser, "=", "==") && at(parser, ",", ")"))
        return NULL;
    const Token *start = parser->token;
    if (take(parser, "TRUE", "FALSE"))
        return token_is(start, "TRUE") ? "true" : "false";
    if (peek(parser, at(parser, "-"))->kind == TOKEN_NUMBER) {
        parse_constant(parser);
        return text_since(parser, start);
    }
    Str value = {0};
    if (!constant_string(parser, parse_expression(parser), &value))
        not_built(parser, start, "An option whose value is not a literal");
    return str_copy(parser->arena, value);
}

static SettingList parse_property_list(Parser *parser, bool needs_values) {
    SettingList properties = {0};
    Map seen = {parser->arena};
    expect(parser, "(");
    do {
        const Token *start = parser->token;
        // In 'key' 'value', the two strings are not one.
        bool is_pair = start->kind != TOKEN_SYMBOL && at_string(parser) &&
                       is_string(parser, peek(parser, 1)) && ahead(parser, 2, ",", ")");
        Setting property = {.key =
                                is_pair ? parse_single_string(parser) : parse_property_key(parser)};
        property.value = parse_property_value(parser);
        void **slot = map_slot(&seen, str_of(property.key));
        if (*slot)
            reject(parser, start, E_DUPLICATE_KEY, "The key `%s` is given twice.", property.key);
        *slot = parser;
        if (needs_values != (property.value != NULL))
            reject(parser, start, E_UNNAMED, "The key `%s` %s a value.", property.key,
                   needs_values ? "needs" : "cannot have");
        list_push(parser->arena, &properties, property);
    } while (take(parser, ","));
    expect(parser, ")");
    return properties;
}

SettingList parse_properties(Parser *parser) { return parse_property_list(parser, true); }

NameList parse_property_keys(Parser *parser) {
    NameList keys = {0};
    SettingList properties = parse_property_list(parser, false);
    FOR_EACH (property, properties)
        list_push(parser->arena, &keys, property->key);
    return keys;
}
