// The forms of ALTER TABLE that Iceberg's extensions add.
#include "sql/commands/commands.h"

static bool take_partition_change(Parser *parser, SpecPartitionChange *change) {
    bool replaces = take(parser, "REPLACE PARTITION FIELD");
    if (replaces || take(parser, "DROP PARTITION FIELD"))
        change->dropped = parse_transform(parser);
    if (replaces)
        expect(parser, "WITH");
    if (replaces || (!change->dropped && take(parser, "ADD PARTITION FIELD"))) {
        change->added = parse_transform(parser);
        change->name = take(parser, "AS") ? parse_identifier(parser) : NULL;
    }
    return change->dropped || change->added;
}

static void parse_reference_change(Parser *parser, SpecCommand *command) {
    bool drops = take(parser, "DROP");
    command->kind = drops ? COMMAND_DROP_REFERENCE : COMMAND_CREATE_REFERENCE;
    command->table.replace_only = at(parser, "REPLACE");
    command->or_replace = take(parser, "CREATE OR REPLACE", "REPLACE");
    take(parser, "CREATE");
    command->reference.is_branch = at(parser, "BRANCH");
    expect(parser, "BRANCH", "TAG");
    command->if_exists = drops && take(parser, "IF EXISTS");
    command->if_not_exists = !drops && take_if_not_exists(parser);
    command->reference.name = parse_identifier(parser);
    const Token *version = parser->token;
    if (!drops && take(parser, "AS OF VERSION")) {
        command->reference.snapshot = parse_integer(parser);
        if (command->reference.snapshot == 0) // which would stand for the current one
            succeeded(parser, version,
                      raise_as(parser->ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                               "AS OF VERSION takes the id of a snapshot, which cannot be 0."));
    }
    if (!drops && at(parser, "RETAIN", "WITH SNAPSHOT RETENTION"))
        not_built(parser, parser->token, "Setting the retention of a branch or a tag");
}

bool take_iceberg_alteration(Parser *parser, SpecCommand *command) {
    if (at(parser, "WRITE", "SET IDENTIFIER FIELDS", "DROP IDENTIFIER FIELDS"))
        not_built(parser, parser->token, "Setting a table's order of rows or identifier fields");
    if (take_partition_change(parser, &command->partition_change))
        command->kind = COMMAND_ALTER_PARTITIONING;
    else if (at(parser, "CREATE", "REPLACE BRANCH", "REPLACE TAG", "DROP BRANCH", "DROP TAG"))
        parse_reference_change(parser, command);
    else
        return false;
    return true;
}
