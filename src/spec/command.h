// Commands: statements that change or describe something instead of querying it.
//
// A SPEC_COMMAND's `inputs` hold the query that it takes, if it takes one. What is optional and
// absent is NULL, an empty list, or a name without parts.
#pragma once

#include "spec/spec.h"

// Each comment names the fields that the command uses, beside `name`.
typedef enum {
    // ---- Settings and variables
    COMMAND_SET,              // setting: without a value it shows the key, and without a key, all
    COMMAND_SHOW_SETTINGS,    // SET -v
    COMMAND_RESET,            // setting.key, or none for all
    COMMAND_SET_TIME_ZONE,    // the spec's one expression is a string or an interval; none is LOCAL
    COMMAND_DECLARE_VARIABLE, // variables.targets, .type, or_replace; any expression is the default
    COMMAND_SET_VARIABLE,     // variables.targets, from the spec's expressions or from its input
    COMMAND_DROP_VARIABLE,    // if_exists
    // The first expression is the statement, and the others, maybe aliased, are those of USING.
    COMMAND_EXECUTE_IMMEDIATE, // variables.targets for INTO
    COMMAND_SCRIPT,            // script
    COMMAND_EXPLAIN,           // explain; the input is a query or a command

    // ---- Databases
    COMMAND_USE,          // a database or a catalog
    COMMAND_USE_DATABASE, // USE DATABASE, NAMESPACE or SCHEMA
    COMMAND_SET_CATALOG,
    COMMAND_CREATE_DATABASE,   // if_not_exists, comment, location, collation, properties
    COMMAND_ALTER_DATABASE,    // one of location, collation, properties and unset_properties
    COMMAND_DROP_DATABASE,     // if_exists, cascade
    COMMAND_COMMENT_DATABASE,  // comment, which is NULL for IS NULL
    COMMAND_DESCRIBE_DATABASE, // extended
    COMMAND_SHOW_DATABASES,    // pattern; the name is that of the catalog, if given
    COMMAND_SHOW_CURRENT_DATABASE,
    COMMAND_SHOW_CATALOGS, // pattern

    // ---- Tables and views
    // table, if_not_exists, or_replace, comment, location, collation, properties; maybe an input.
    COMMAND_CREATE_TABLE,
    COMMAND_CREATE_TABLE_LIKE, // other_name, table.format, if_not_exists, location, properties
    // view, persistence, if_not_exists, or_replace, comment, collation, properties; an input,
    // which is a SPEC_READ for CREATE TEMPORARY VIEW ... USING.
    COMMAND_CREATE_VIEW,
    COMMAND_ALTER_VIEW_QUERY,    // view.text; an input
    COMMAND_ALTER_VIEW_SCHEMA,   // view.schema_mode
    COMMAND_DROP_TABLE,          // if_exists, purge
    COMMAND_DROP_VIEW,           // if_exists
    COMMAND_TRUNCATE,            // partition
    COMMAND_RENAME,              // other_name, is_view
    COMMAND_SET_PROPERTIES,      // properties, is_view
    COMMAND_UNSET_PROPERTIES,    // unset_properties, if_exists, is_view
    COMMAND_SET_LOCATION,        // location, partition
    COMMAND_SET_SERDE,           // table.serde, properties, partition
    COMMAND_SET_COLLATION,       // collation
    COMMAND_SET_CLUSTERING,      // table.cluster_by, which is empty for NONE
    COMMAND_COMMENT_TABLE,       // comment, which is NULL for IS NULL
    COMMAND_ADD_COLUMNS,         // table.columns
    COMMAND_REPLACE_COLUMNS,     // table.columns
    COMMAND_ALTER_COLUMNS,       // table.columns, each with what changes
    COMMAND_RENAME_COLUMN,       // table.columns: the path of one; other_name
    COMMAND_DROP_COLUMNS,        // table.columns: their paths; if_exists
    COMMAND_ADD_PARTITIONS,      // partitions, if_not_exists
    COMMAND_RENAME_PARTITION,    // partitions: the old and the new
    COMMAND_DROP_PARTITIONS,     // partitions, if_exists, purge
    COMMAND_REPAIR_TABLE,        // repair
    COMMAND_ANALYZE_TABLE,       // analyze, partition
    COMMAND_ANALYZE_TABLES,      // analyze.no_scan; the name is that of the database, if given
    COMMAND_INSERT,              // insert, partition, if_not_exists; an input
    COMMAND_INSERT_DIRECTORY,    // location, table.format, table.options; an input
    COMMAND_SAVE,                // save, location, table.format, table.options; an input
    COMMAND_SAVE_TABLE,          // save.mode, and all that CREATE TABLE has
    COMMAND_MULTI_INSERT,        // its inputs are the inserts
    COMMAND_DESCRIBE_TABLE,      // extended, as_json, partition; other_name for one column
    COMMAND_DESCRIBE_QUERY,      // an input
    COMMAND_SHOW_TABLES,         // pattern; the name is that of the database, if given
    COMMAND_SHOW_VIEWS,          // likewise
    COMMAND_SHOW_TABLE_EXTENDED, // likewise, and partition
    COMMAND_SHOW_PROPERTIES,     // setting.key for only one
    COMMAND_SHOW_COLUMNS,        // other_name for the database
    COMMAND_SHOW_PARTITIONS,     // partition
    COMMAND_SHOW_CREATE_TABLE,   // as_serde
    COMMAND_CACHE,               // lazy, properties; with AS, view.text and an input
    COMMAND_UNCACHE,             // if_exists
    COMMAND_CLEAR_CACHE,
    COMMAND_REFRESH_TABLE,
    COMMAND_REFRESH_PATH, // location

    // ---- Tables with a log
    COMMAND_CHANGE_ROWS, // an input: a SPEC_MERGE, or a relation with one as its body
    COMMAND_OPTIMIZE,    // is_full, table.cluster_by for ZORDER; any expressions choose partitions
    COMMAND_VACUUM,      // dry_run; any expression is the hours to retain
    COMMAND_RESTORE,     // an input: the SPEC_TABLE as it is to be again
    COMMAND_DESCRIBE_HISTORY, // any expression is the limit
    COMMAND_DESCRIBE_DETAIL,
    COMMAND_ADD_CONSTRAINT,   // setting: its name and its SQL
    COMMAND_DROP_CONSTRAINT,  // setting.key, if_exists
    COMMAND_CONVERT_TO_DELTA, // table.columns: those of the partitions
    COMMAND_IS_DELTA_TABLE,

    // ---- Iceberg tables
    COMMAND_ALTER_PARTITIONING, // partition_change
    COMMAND_CREATE_REFERENCE,   // reference, if_not_exists, or_replace, table.replace_only
    COMMAND_DROP_REFERENCE,     // reference, if_exists

    // ---- Functions
    // function, persistence, if_not_exists, or_replace, comment. The body is the spec's one
    // expression or its input.
    COMMAND_CREATE_FUNCTION,
    COMMAND_DROP_FUNCTION, // persistence, if_exists
    COMMAND_REFRESH_FUNCTION,
    COMMAND_DESCRIBE_FUNCTION, // extended
    COMMAND_SHOW_FUNCTIONS, // function.scope, pattern; the name is that of the database, if given

    // ---- What spark.catalog asks. The name is that of the one thing, or of the database to list.
    COMMAND_INQUIRE, // inquiry, pattern
} CommandKind;

typedef enum { PERSISTENT, TEMPORARY, GLOBAL_TEMPORARY } Persistence;
typedef LIST(SpecName) SpecNameList;

// An expression that the catalog keeps, and so needs as it was written.
typedef struct {
    SpecExpr *expr;
    const char *text;
} SpecStored;

// A column of a table or a view, or a parameter of a function.
typedef struct {
    NameList path; // one name, or several to reach a nested field
    const Type *type;
    bool not_null;
    const char *comment;
    SpecStored default_value, generated;
    bool first; // where ADD and ALTER put it: first, or after another column
    const char *after;
    bool drop_not_null, drop_default; // ALTER COLUMN
    Origin origin;
} SpecColumn;

typedef LIST(SpecColumn) SpecColumnList;

typedef struct {
    const char *column;
    SpecExpr *value; // a literal; NULL when the column is only named
} SpecPartitionValue;

typedef LIST(SpecPartitionValue) SpecPartitionValues;

typedef struct {
    SpecPartitionValues values;
    const char *location;
} SpecPartition;

typedef struct {
    SpecColumnList columns; // with those that PARTITIONED BY defines, last
    const char *format;     // USING, or STORED AS when `hive_syntax` is set
    bool hive_syntax;       // it has STORED AS or ROW FORMAT
    const char *serde;
    SettingList options;
    bool external;
    bool replace_only;         // REPLACE TABLE, which needs the table to exist
    SpecExprList partitioning; // columns, and calls such as days(t)
    SpecExprList cluster_by;   // columns
    int64_t bucket_count;      // or 0
    NameList bucket_columns, bucket_sort_columns;
    size_t parts_after_buckets; // of `partitioning`, where the buckets were among those
} SpecTableDefinition;

typedef enum {
    VIEW_SCHEMA_DEFAULT,
    VIEW_SCHEMA_BINDING,
    VIEW_SCHEMA_COMPENSATION,
    VIEW_SCHEMA_TYPE_EVOLUTION,
    VIEW_SCHEMA_EVOLUTION,
} ViewSchemaMode;

typedef struct {
    SpecColumnList columns; // names and comments
    const char *text;       // of the query; NULL for a DataFrame
    ViewSchemaMode schema_mode;
} SpecView;

typedef struct {
    bool overwrite, by_name;
    NameList columns;
    SettingList options;
    SpecExpr *replace_where;
    bool is_from_writer; // its options are a DataFrameWriter's, which plain files mostly ignore
    bool is_write_to;    // it is from writeTo, which a table of plain files refuses
    bool replaces_partitions; // whatever partitionOverwriteMode says
} SpecInsert;

typedef enum { SAVE_ERROR_IF_EXISTS, SAVE_IGNORE, SAVE_APPEND, SAVE_OVERWRITE } SaveMode;

// What a DataFrameWriter was told.
typedef struct {
    SaveMode mode;
    NameList partition_columns;
    bool keeps_definition; // overwriting a table replaces only its rows
    bool is_streamed;
} SpecSave;

// ADD, DROP or REPLACE PARTITION FIELD. Each is a column, or a call such as days(t).
typedef struct {
    SpecExpr *dropped, *added;
    const char *name; // for the added one
} SpecPartitionChange;

// Of a branch or a tag.
typedef struct {
    const char *name;
    bool is_branch;
    int64_t snapshot; // or 0 for the current one
} SpecReferenceChange;

typedef enum { FUNCTIONS_ALL, FUNCTIONS_USER, FUNCTIONS_SYSTEM } FunctionScope;

typedef struct {
    SpecColumnList parameters;
    const Type *return_type; // NULL if it is to be inferred, or is a table
    bool returns_table;
    SpecColumnList return_columns;
    const char *text; // of the body
    bool deterministic, not_deterministic;
    bool contains_sql, reads_sql_data;
    FunctionScope scope;
} SpecFunction;

typedef enum {
    SPEC_EXPLAIN_SIMPLE,
    SPEC_EXPLAIN_EXTENDED,
    SPEC_EXPLAIN_FORMATTED,
    SPEC_EXPLAIN_CODEGEN,
    SPEC_EXPLAIN_COST,
    SPEC_EXPLAIN_VERBOSE,
    SPEC_EXPLAIN_ANALYZE,
} SpecExplainMode;

typedef enum {
    ABOUT_CATALOGS,
    ABOUT_DATABASES,
    ABOUT_TABLES,
    ABOUT_FUNCTIONS,
    ABOUT_COLUMNS
} InquirySubject;
typedef enum { INQUIRE_ALL, INQUIRE_ONE, INQUIRE_EXISTS, INQUIRE_IS_CACHED } InquiryForm;

typedef struct {
    InquirySubject subject;
    InquiryForm form;
} SpecInquiry;

struct SpecCommand {
    CommandKind kind;
    SpecName name, other_name;
    Persistence persistence;
    bool if_exists, if_not_exists, or_replace;
    bool is_view; // the statement said VIEW and not TABLE
    bool cascade, purge, lazy, extended, as_json, as_serde, dry_run, is_full;
    const char *comment, *location, *collation, *pattern;
    SettingList properties;
    NameList unset_properties;
    SpecPartitionValues partition;
    LIST(SpecPartition) partitions;
    Setting setting;
    SpecExplainMode explain;
    SpecTableDefinition table;
    SpecView view;
    SpecInsert insert;
    SpecSave save;
    SpecPartitionChange partition_change;
    SpecReferenceChange reference;
    SpecInquiry inquiry;
    SpecFunction function;
    const struct Step *script; // see spec/script.h
    struct {
        SpecNameList targets;
        const Type *type;
        const char *default_text;
    } variables;
    struct {
        bool no_scan, all_columns;
        NameList columns;
    } analyze;
    struct {
        bool add, drop; // partitions
    } repair;
};

// A SPEC_COMMAND with all else unset. `input` may be NULL.
Spec *spec_command(Arena *arena, CommandKind kind, Spec *input);
// Creates the view, or replaces it.
Spec *spec_temporary_view(Arena *arena, const char *name, Spec *rows);
