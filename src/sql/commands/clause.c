// Clauses that several commands share.
#include "sql/commands/commands.h"
#include "types/collation.h"

bool take_clause(Parser *parser, NameList *seen, const char *phrase) {
    const Token *start = parser->token;
    if (!take(parser, phrase))
        return false;
    FOR_EACH (earlier, *seen) {
        if (strcmp(*earlier, phrase) == 0) {
            reject(parser, start, E_DUPLICATE_CLAUSES, "%s is given twice.", phrase);
            return true;
        }
    }
    list_push(parser->arena, seen, phrase);
    return true;
}

bool take_if_not_exists(Parser *parser) {
    if (!at(parser, "IF NOT EXISTS", "IF ! EXISTS"))
        return false;
    advance(parser);
    take_not(parser);
    advance(parser);
    return true;
}

const char *parse_default_collation(Parser *parser) {
    const Token *start = parser->token;
    const char *name = parse_collation(parser), *collation = NULL;
    succeeded(parser, start, collation_resolve(parser->ctx, name, &collation));
    return collation ? collation : "UTF8_BINARY";
}

static SettingList parse_unreserved_properties(Parser *parser, Condition condition,
                                               const char *const *reserved) {
    const Token *start = parser->token;
    SettingList properties = parse_properties(parser);
    for (; *reserved; reserved++)
        FOR_EACH (property, properties)
            if (strcmp(property->key, *reserved) == 0)
                reject(parser, start, condition, "The property `%s` is reserved.", *reserved);
    return properties;
}

SettingList parse_table_properties(Parser *parser) {
    return parse_unreserved_properties(
        parser, E_UNSUPPORTED_FEATURE__SET_TABLE_PROPERTY,
        (const char *[]){"provider", "location", "owner", "external", NULL});
}

SettingList parse_database_properties(Parser *parser) {
    return parse_unreserved_properties(parser, E_UNSUPPORTED_FEATURE__SET_NAMESPACE_PROPERTY,
                                       (const char *[]){"location", "owner", NULL});
}

static SpecPartitionValue parse_partition_value(Parser *parser) {
    const Token *start = parser->token;
    SpecPartitionValue value = {.column = parse_identifier(parser)};
    if (take(parser, "= DEFAULT"))
        reject(parser, start, E_REF_DEFAULT_VALUE_IS_NOT_ALLOWED_IN_PARTITION,
               "A partition's value cannot be DEFAULT.");
    else if (take(parser, "=", "=="))
        value.value = parse_constant(parser);
    return value;
}

SpecPartitionValues parse_optional_partition(Parser *parser) {
    SpecPartitionValues values = {0};
    if (!take(parser, "PARTITION ("))
        return values;
    do {
        const Token *start = parser->token;
        SpecPartitionValue value = parse_partition_value(parser);
        FOR_EACH (earlier, values)
            if (settings_same_name(parser->ctx->settings, earlier->column, value.column))
                reject(parser, start, E_DUPLICATE_KEY, "The partition column `%s` is given twice.",
                       value.column);
        list_push(parser->arena, &values, value);
    } while (take(parser, ","));
    expect(parser, ")");
    return values;
}

SpecPartitionValues parse_optional_static_partition(Parser *parser) {
    const Token *start = parser->token;
    SpecPartitionValues values = parse_optional_partition(parser);
    FOR_EACH (value, values)
        if (!value->value)
            reject(parser, start, E_INVALID_SQL_SYNTAX__EMPTY_PARTITION_VALUE,
                   "The partition column `%s` needs a value.", value->column);
    return values;
}

SpecStored parse_stored_expression(Parser *parser) {
    const Token *start = parser->token;
    SpecExpr *expr = parse_expression(parser);
    return (SpecStored){expr, stored_text(parser, start)};
}

void refuse_hive_syntax(Parser *parser, const char *what) {
    parser_stop(parser, E_INVALID_STATEMENT_OR_CLAUSE,
                arena_printf(parser->arena, "Spark SQL does not have %s.", what));
}
