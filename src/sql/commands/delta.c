// The statements that Delta Lake adds to Spark's.
#include "sql/commands/commands.h"

// A path in quotes stands for delta.`path`.
static SpecName parse_table_or_path(Parser *parser) {
    if (!at_string(parser))
        return parse_name(parser);
    return (SpecName){LIST_OF(parser->arena, NameList, "delta", parse_string(parser))};
}

void parse_optimize(Parser *parser, Spec *spec) {
    spec->command->name = parse_table_or_path(parser);
    spec->command->is_full = take(parser, "FULL");
    if (take(parser, "WHERE"))
        spec->exprs = EXPRS(parser, parse_expression(parser));
    if (take(parser, "ZORDER BY"))
        spec->command->table.cluster_by =
            (at(parser, "(") ? parse_parenthesized_list : parse_list)(parser, parse_column);
}

void parse_vacuum(Parser *parser, Spec *spec) {
    spec->command->name = parse_table_or_path(parser);
    while (at(parser, "FULL", "DRY RUN", "RETAIN")) {
        if (take(parser, "RETAIN")) {
            spec->exprs = EXPRS(parser, parse_constant(parser));
            expect(parser, "HOURS");
        } else if (!take(parser, "FULL")) {
            spec->command->dry_run = take(parser, "DRY RUN");
        }
    }
    if (at(parser, "LITE", "USING INVENTORY"))
        not_built(parser, parser->token,
                  at(parser, "LITE") ? "VACUUM LITE" : "VACUUM with an inventory");
}

void parse_restore(Parser *parser, Spec *spec) {
    if (is_identifier(parser, peek(parser, 1)) && !ahead(parser, 1, "TO"))
        take(parser, "TABLE");
    spec->command->name = parse_table_or_path(parser);
    Spec *past = spec_table(parser->arena, spec->command->name);
    take(parser, "TO");
    take(parser, "FOR");
    if (take(parser, "VERSION AS OF", "SYSTEM_VERSION AS OF")) {
        past->table.version = parse_constant(parser);
    } else {
        expect(parser, "TIMESTAMP AS OF", "SYSTEM_TIME AS OF", "VERSION AS OF");
        past->table.timestamp = parse_value(parser);
    }
    list_push(parser->arena, &spec->inputs, past);
}

void parse_convert(Parser *parser, Spec *spec) {
    spec->command->name = parse_name(parser);
    take(parser, "NO STATISTICS");
    if (take(parser, "PARTITIONED BY (")) {
        spec->command->table.columns = parse_column_definitions(parser, COLUMN_OF_TABLE);
        expect(parser, ")");
    }
}

bool take_delta_description(Parser *parser, Spec *spec) {
    bool is_history = at(parser, "HISTORY");
    const Token *next = peek(parser, 1);
    if (!at(parser, "HISTORY", "DETAIL") ||
        !(is_identifier(parser, next) || is_string(parser, next)))
        return false;
    advance(parser);
    spec->command->kind = is_history ? COMMAND_DESCRIBE_HISTORY : COMMAND_DESCRIBE_DETAIL;
    spec->command->name = parse_table_or_path(parser);
    if (is_history && take(parser, "LIMIT"))
        spec->exprs = EXPRS(parser, parse_constant(parser));
    return true;
}

bool take_constraint_change(Parser *parser, SpecCommand *command) {
    if (take(parser, "DROP CONSTRAINT")) {
        command->kind = COMMAND_DROP_CONSTRAINT;
        command->if_exists = take(parser, "IF EXISTS");
        command->setting.key = parse_identifier(parser);
        take(parser, "RESTRICT", "CASCADE");
        return true;
    }
    if (!ahead(parser, 3, "CHECK (") || !take(parser, "ADD CONSTRAINT"))
        return false;
    command->kind = COMMAND_ADD_CONSTRAINT;
    command->setting.key = parse_identifier(parser);
    expect(parser, "CHECK (");
    command->setting.value = parse_stored_expression(parser).text;
    expect(parser, ")");
    return true;
}
