// Commands that change what exists: ALTER, DROP, TRUNCATE, COMMENT ON and REPAIR.
#include "sql/commands/commands.h"

void parse_alter_database(Parser *parser, Spec *spec) {
    SpecCommand *command = spec->command;
    command->name = parse_name(parser);
    if (take(parser, "SET PROPERTIES", "SET DBPROPERTIES"))
        command->properties = parse_database_properties(parser);
    else if (take(parser, "UNSET PROPERTIES", "UNSET DBPROPERTIES"))
        command->unset_properties = parse_property_keys(parser);
    else if (take(parser, "SET LOCATION"))
        command->location = parse_string(parser);
    else if (take(parser, "DEFAULT COLLATION"))
        command->collation = parse_default_collation(parser);
    else
        syntax_error(parser, "SET PROPERTIES, UNSET PROPERTIES, SET LOCATION or DEFAULT COLLATION");
}

// ---- Columns

static SpecColumn parse_column_path(Parser *parser) {
    const Token *start = parser->token;
    NameList path = parse_dotted_name(parser);
    return (SpecColumn){.path = path, .origin = origin_since(parser, start)};
}

static void parse_add_columns(Parser *parser, SpecCommand *command) {
    bool is_enclosed = take(parser, "(");
    command->table.columns = parse_column_definitions(parser, COLUMN_ADDED);
    if (is_enclosed)
        expect(parser, ")");
}

static void parse_replace_columns(Parser *parser, SpecCommand *command) {
    parse_add_columns(parser, command);
    FOR_EACH (column, command->table.columns)
        if (column->not_null || column->first || column->after || column->path.count > 1)
            reject(parser, parser->statement, E_UNNAMED,
                   "REPLACE COLUMNS cannot have NOT NULL, a position or a nested field.");
}

static void parse_drop_columns(Parser *parser, SpecCommand *command) {
    command->if_exists = take(parser, "IF EXISTS");
    bool is_enclosed = take(parser, "(");
    do
        list_push(parser->arena, &command->table.columns, parse_column_path(parser));
    while (take(parser, ","));
    if (is_enclosed)
        expect(parser, ")");
}

static void parse_rename_column(Parser *parser, SpecCommand *command) {
    list_push(parser->arena, &command->table.columns, parse_column_path(parser));
    expect(parser, "TO");
    command->other_name = spec_name_of(parser->arena, parse_identifier(parser));
}

// Hive's CHANGE a a INT restates the whole column.
static void parse_restated_column(Parser *parser, SpecColumn *column) {
    const Token *start = parser->token;
    const char *name = parse_identifier(parser);
    column->type = parse_type(parser);
    bool not_null = take(parser, "NOT NULL");
    column->comment = take(parser, "COMMENT") ? parse_string(parser) : NULL;
    take_column_position(parser, column);
    if (!name_equal_ignoring_case(name, column->path.items[column->path.count - 1]))
        reject(parser, start, E_UNNAMED, "CHANGE COLUMN cannot rename. Use RENAME COLUMN.");
    else if (not_null)
        reject(parser, start, E_UNNAMED, "Use ALTER COLUMN with SET NOT NULL.");
}

static bool take_column_change(Parser *parser, SpecColumn *column) {
    if (at(parser, "SYNC IDENTITY"))
        not_built(parser, parser->token, "SYNC IDENTITY, like identity columns,");
    if (take(parser, "TYPE"))
        column->type = parse_type(parser);
    else if (is_string(parser, peek(parser, 1)) && take(parser, "COMMENT"))
        column->comment = parse_string(parser);
    else if (take(parser, "SET NOT NULL"))
        column->not_null = true;
    else if (take(parser, "DROP NOT NULL"))
        column->drop_not_null = true;
    else if (take(parser, "SET DEFAULT"))
        column->default_value = parse_stored_expression(parser);
    else if (take(parser, "DROP DEFAULT"))
        column->drop_default = true;
    else
        return take_column_position(parser, column);
    return true;
}

static void parse_alter_columns(Parser *parser, SpecCommand *command) {
    bool said_change = token_is(parser->token - 1, "CHANGE");
    take(parser, "COLUMN");
    do {
        SpecColumn column = parse_column_path(parser);
        bool is_changed = take_column_change(parser, &column);
        if (!is_changed && said_change && is_identifier(parser, parser->token))
            parse_restated_column(parser, &column);
        else if (!is_changed)
            reject(parser, parser->statement, E_UNNAMED,
                   "Say what changes: TYPE, COMMENT, FIRST, AFTER, or SET or DROP of NOT NULL or "
                   "DEFAULT.");
        list_push(parser->arena, &command->table.columns, column);
    } while (take(parser, ","));
}

// ---- Partitions and storage

static SpecPartition parse_partition(Parser *parser) {
    if (!at(parser, "PARTITION ("))
        syntax_error(parser, "PARTITION");
    return (SpecPartition){.values = parse_optional_static_partition(parser)};
}

static void parse_add_partitions(Parser *parser, SpecCommand *command) {
    command->if_not_exists = take_if_not_exists(parser);
    do {
        SpecPartition partition = parse_partition(parser);
        partition.location = take(parser, "LOCATION") ? parse_string(parser) : NULL;
        list_push(parser->arena, &command->partitions, partition);
    } while (at(parser, "PARTITION"));
}

static void parse_drop_partitions(Parser *parser, SpecCommand *command) {
    command->if_exists = take(parser, "IF EXISTS");
    do
        list_push(parser->arena, &command->partitions, parse_partition(parser));
    while (take(parser, ","));
    command->purge = take(parser, "PURGE");
}

static void parse_rename_partition(Parser *parser, SpecCommand *command) {
    list_push(parser->arena, &command->partitions, (SpecPartition){.values = command->partition});
    list_push(parser->arena, &command->partitions, parse_partition(parser));
    command->partition = (SpecPartitionValues){0};
}

static void parse_recover_partitions(Parser *parser UNUSED, SpecCommand *command) {
    command->repair.add = true;
}

static void parse_set_location(Parser *parser, SpecCommand *command) {
    command->location = parse_string(parser);
}

static void parse_serde_properties(Parser *parser, SpecCommand *command) {
    command->properties = parse_properties(parser);
}

static void parse_set_serde(Parser *parser, SpecCommand *command) {
    command->table.serde = parse_string(parser);
    if (take(parser, "WITH SERDEPROPERTIES"))
        parse_serde_properties(parser, command);
}

static void parse_set_clustering(Parser *parser, SpecCommand *command) {
    if (!take(parser, "NONE"))
        command->table.cluster_by = parse_parenthesized_list(parser, parse_column);
}

// ---- Tables and views

static void parse_rename(Parser *parser, SpecCommand *command) {
    command->other_name = parse_name(parser);
}

static void parse_set_properties(Parser *parser, SpecCommand *command) {
    command->properties = parse_table_properties(parser);
}

static void parse_unset_properties(Parser *parser, SpecCommand *command) {
    command->if_exists = take(parser, "IF EXISTS");
    command->unset_properties = parse_property_keys(parser);
}

static void parse_set_collation(Parser *parser, SpecCommand *command) {
    command->collation = parse_default_collation(parser);
}

typedef enum { ALTERS_TABLE = 1, ALTERS_VIEW = 2, ALTERS_PARTITION = 4 } AlterTarget;

static const struct {
    const char *phrase;
    unsigned targets;
    CommandKind kind;
    void (*rule)(Parser *parser, SpecCommand *command);
} alterations[] = {
    {"ADD COLUMN", ALTERS_TABLE, COMMAND_ADD_COLUMNS, parse_add_columns},
    {"ADD COLUMNS", ALTERS_TABLE, COMMAND_ADD_COLUMNS, parse_add_columns},
    {"ADD", ALTERS_TABLE, COMMAND_ADD_PARTITIONS, parse_add_partitions},
    {"ALTER", ALTERS_TABLE, COMMAND_ALTER_COLUMNS, parse_alter_columns},
    {"CHANGE", ALTERS_TABLE, COMMAND_ALTER_COLUMNS, parse_alter_columns},
    {"CLUSTER BY", ALTERS_TABLE, COMMAND_SET_CLUSTERING, parse_set_clustering},
    {"DEFAULT COLLATION", ALTERS_TABLE, COMMAND_SET_COLLATION, parse_set_collation},
    {"DROP COLUMN", ALTERS_TABLE, COMMAND_DROP_COLUMNS, parse_drop_columns},
    {"DROP COLUMNS", ALTERS_TABLE, COMMAND_DROP_COLUMNS, parse_drop_columns},
    {"DROP", ALTERS_TABLE, COMMAND_DROP_PARTITIONS, parse_drop_partitions},
    {"RECOVER PARTITIONS", ALTERS_TABLE, COMMAND_REPAIR_TABLE, parse_recover_partitions},
    {"RENAME COLUMN", ALTERS_TABLE, COMMAND_RENAME_COLUMN, parse_rename_column},
    {"RENAME TO", ALTERS_TABLE | ALTERS_VIEW, COMMAND_RENAME, parse_rename},
    {"RENAME TO", ALTERS_PARTITION, COMMAND_RENAME_PARTITION, parse_rename_partition},
    {"REPLACE COLUMNS", ALTERS_TABLE, COMMAND_REPLACE_COLUMNS, parse_replace_columns},
    {"SET LOCATION", ALTERS_TABLE | ALTERS_PARTITION, COMMAND_SET_LOCATION, parse_set_location},
    {"SET SERDE", ALTERS_TABLE | ALTERS_PARTITION, COMMAND_SET_SERDE, parse_set_serde},
    {"SET SERDEPROPERTIES", ALTERS_TABLE | ALTERS_PARTITION, COMMAND_SET_SERDE,
     parse_serde_properties},
    {"SET TBLPROPERTIES", ALTERS_TABLE | ALTERS_VIEW, COMMAND_SET_PROPERTIES, parse_set_properties},
    {"UNSET TBLPROPERTIES", ALTERS_TABLE | ALTERS_VIEW, COMMAND_UNSET_PROPERTIES,
     parse_unset_properties},
};

static bool take_alteration(Parser *parser, AlterTarget target, SpecCommand *command) {
    for (size_t i = 0; i < COUNT_OF(alterations); i++) {
        if ((alterations[i].targets & target) && take(parser, alterations[i].phrase)) {
            command->kind = alterations[i].kind;
            alterations[i].rule(parser, command);
            return true;
        }
    }
    return false;
}

void parse_alter_table(Parser *parser, Spec *spec) {
    SpecCommand *command = spec->command;
    command->name = parse_name(parser);
    command->partition = parse_optional_static_partition(parser);
    if (command->partition.count == 0 && take_constraint_change(parser, command))
        return;
    if (at(parser, "DROP FEATURE"))
        not_built(parser, parser->token, "ALTER TABLE with DROP FEATURE");
    if (at(parser, "ADD CONSTRAINT", "ADD PRIMARY", "ADD FOREIGN", "ADD UNIQUE", "ADD CHECK"))
        refuse_constraint(parser, COLUMN_OF_TABLE);
    if (command->partition.count == 0 && take_iceberg_alteration(parser, command))
        return;
    if (take_alteration(parser, command->partition.count > 0 ? ALTERS_PARTITION : ALTERS_TABLE,
                        command))
        return;
    if (at(parser, "ARCHIVE PARTITION", "CHANGE", "CLUSTERED BY", "COMPACT", "CONCATENATE",
           "EXCHANGE PARTITION", "NOT CLUSTERED", "NOT SKEWED", "NOT SORTED", "NOT STORED",
           "REPLACE COLUMNS", "SET FILEFORMAT", "SET SKEWED", "SKEWED BY", "TOUCH",
           "UNARCHIVE PARTITION"))
        refuse_hive_syntax(parser, "this form of ALTER TABLE");
    syntax_error(parser, NULL);
}

void parse_alter_view(Parser *parser, Spec *spec) {
    SpecCommand *command = spec->command;
    command->is_view = true;
    command->name = parse_name(parser);
    if (at(parser, "ADD", "DROP"))
        refuse_hive_syntax(parser, "partitioned views");
    if (take(parser, "WITH SCHEMA")) {
        command->kind = COMMAND_ALTER_VIEW_SCHEMA;
        command->view.schema_mode = parse_schema_mode(parser);
    } else if (!take_alteration(parser, ALTERS_VIEW, command)) {
        command->kind = COMMAND_ALTER_VIEW_QUERY;
        take(parser, "AS");
        parse_view_query(parser, spec);
    }
}

// ---- The others

static CommandKind parse_dropped_kind(Parser *parser, Persistence persistence) {
    if (take(parser, "FUNCTION"))
        return COMMAND_DROP_FUNCTION;
    if (persistence == TEMPORARY) {
        expect(parser, "FUNCTION", "VARIABLE", "VAR");
        return COMMAND_DROP_VARIABLE;
    }
    if (take(parser, "TABLE"))
        return COMMAND_DROP_TABLE;
    if (take(parser, "VIEW"))
        return COMMAND_DROP_VIEW;
    if (!take(parser, "DATABASE", "NAMESPACE", "SCHEMA"))
        syntax_error(parser, "DATABASE, TABLE, VIEW, FUNCTION or TEMPORARY VARIABLE");
    return COMMAND_DROP_DATABASE;
}

void parse_drop(Parser *parser, Spec *spec) {
    SpecCommand *command = spec->command;
    command->persistence = take(parser, "TEMPORARY", "TEMP") ? TEMPORARY : PERSISTENT;
    command->kind = parse_dropped_kind(parser, command->persistence);
    command->if_exists = take(parser, "IF EXISTS");
    command->name = parse_name(parser);
    if (command->kind == COMMAND_DROP_TABLE)
        command->purge = take(parser, "PURGE");
    else if (command->kind == COMMAND_DROP_DATABASE)
        command->cascade = !take(parser, "RESTRICT") && take(parser, "CASCADE");
    else if (command->kind == COMMAND_DROP_FUNCTION && command->persistence == TEMPORARY &&
             command->name.parts.count > 1)
        reject(parser, parser->statement, E_INVALID_SQL_SYNTAX__MULTI_PART_NAME,
               "The name of a temporary function has one part.");
}

void parse_truncate(Parser *parser, Spec *spec) {
    spec->command->name = parse_name(parser);
    spec->command->partition = parse_optional_static_partition(parser);
}

void parse_comment(Parser *parser, Spec *spec) {
    SpecCommand *command = spec->command;
    command->kind = at(parser, "TABLE") ? COMMAND_COMMENT_TABLE : COMMAND_COMMENT_DATABASE;
    expect(parser, "TABLE", "DATABASE", "NAMESPACE", "SCHEMA");
    command->name = parse_name(parser);
    expect(parser, "IS");
    command->comment = take(parser, "NULL") ? NULL : parse_string(parser);
}

void parse_repair(Parser *parser, Spec *spec) {
    SpecCommand *command = spec->command;
    command->name = parse_name(parser);
    command->repair.add = !at(parser, "DROP");
    command->repair.drop = at(parser, "DROP", "SYNC");
    if (take(parser, "ADD", "DROP", "SYNC"))
        expect(parser, "PARTITIONS");
}
