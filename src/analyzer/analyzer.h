// Turns a spec into a logical plan: resolves names and types, and raises what Spark refuses.
#pragma once

#include "catalog/columns.h"
#include "sources/source.h"
#include "spec/spec.h"

// The metadata of a column that was given no name, and so is named after its expression.
#define GENERATED_NAME_METADATA "{\"" METADATA_GENERATED_NAME "\":\"true\"}"

// A table or a view. All of it must last as long as ctx->arena: see arena_depend_on.
typedef struct {
    // What its columns may be qualified with: {v}, {global_temp, v} or {spark_catalog, db, t}. It
    // is empty when nothing has the name.
    NameList name;
    // One of these two. A plan is copied before use. SQL is analysed anew for each use.
    const Plan *plan;
    const char *sql;
    uint64_t digest;             // see Lineage
    bool has_history;            // so it heeded any option that travels in time
    const SourceOptions *stored; // of a table: how to read it as a stream
    // The rest goes with `sql`, and is optional.
    const Type *schema;       // a STRUCT: the query's columns are renamed and up-cast to its fields
    NameList query_columns;   // the query's column for each field; without them, go by position
    bool compensates;         // use an ANSI cast where an up-cast will not do
    bool follows_types;       // cast nothing, and only rename
    const Settings *settings; // those that it was created under
    const char *database;     // the current one when it was created
    const char *collation;    // the default for its strings
    const NameList *visible_temporaries; // see Lookup
} Relation;

// A session variable.
typedef struct {
    const char *name;
    const Vector *value; // a literal; NULL when nothing has the name
} Variable;

// A function defined in SQL.
typedef struct {
    NameList name; // in full; empty when nothing has the name
    FieldList parameters;
    NameList defaults;  // none, or for each parameter its SQL or NULL
    const Type *result; // for a table function, a STRUCT; NULL to take the body's
    const char *body;   // an expression or a query
    bool body_is_query, returns_table;
    const Settings *settings; // as in Relation
    const char *database;
    const NameList *visible_temporaries;
    const PythonFunction *python; // if it is defined in Python instead; then only `name` is set
} SqlFunction;

// A name as the user wrote it, and where to look for it.
typedef struct {
    NameList parts;
    const char *database; // completes a name of one part
    // Inside a view or a function, its list of the temporary objects that it may see; else NULL.
    const NameList *visible_temporaries;
    SettingList options; // of a table: those after WITH, and the one that AS OF stands for
    bool only_temporary; // a built-in function has the name, and hides any persistent one
} Lookup;

// The cache knows a relation by its digest: a hash of its spelling and of what its names stood for.
// Plans would not do, because those of one DataFrame differ with what is built on top of it.
typedef struct {
    uint64_t open;     // of the relation being analysed, so far
    uint64_t finished; // of the last one
} Lineage;

// What the analyzer knows of the session. Any callback may be NULL. A `find` is given a zeroed
// `out`, and leaves it so when nothing has the name: the analyzer raises that error itself.
typedef struct Environment Environment;

struct Environment {
    void *session; // for the callbacks
    SourceCache *sources;
    const char *database;  // the current one
    const char *collation; // for strings that are given none; NULL for UTF8_BINARY

    // These two go together. The callback gives the id of the relation's cached rows, or 0.
    Lineage *lineage;
    uint64_t (*find_cached)(const Environment *environment, const Spec *spec, uint64_t digest);

    // Is set when analysis reads what may change unseen, such as a file or a Python function's
    // answer.
    bool *is_fleeting;

    Status (*find_relation)(Ctx *ctx, const Environment *environment, Lookup lookup, Relation *out);
    Status (*find_variable)(Ctx *ctx, const Environment *environment, Lookup lookup, Variable *out);
    Status (*find_function)(Ctx *ctx, const Environment *environment, Lookup lookup,
                            SqlFunction *out);
    // Opens what a DataFrame reads, or gives what was opened for it before.
    Status (*open_source)(const Environment *environment, const Spec *read,
                          const SourceOptions *options, TableSource **out);
    // The Python data source of that name, or NULL.
    const PythonFunction *(*find_source)(const Environment *environment, const char *format);
    // The tables and views that a name of one part can reach, for "did you mean".
    NameList (*relation_names)(Ctx *ctx, const Environment *environment);

    // Runs a command that stands where a relation does, and gives its rows as a plan.
    Status (*run_command)(Ctx *ctx, const Environment *environment, const Spec *command,
                          Plan **out);
    // Runs a plan whose rows decide a schema, such as the values of a pivot. It may change the
    // plan. The rows come as one batch of flat vectors in ctx->arena.
    // `owner`, which may be NULL, is the relation whose columns they are.
    Status (*collect)(const Environment *environment, const Spec *owner, Plan *plan, Batch *out);
};

// The plan is in ctx->arena. The spec is left as it was, so it may be analysed again.
Status analyze_relation(Ctx *ctx, const Environment *environment, const Spec *spec, Plan **out);

// Those of plug-ins. analyze_relation ends with this, and so must whatever else makes a plan.
Status apply_analyzer_rules(Ctx *ctx, Plan **plan);

typedef struct Resolved Resolved;

// A part of a spec, and what analyze_schema made of it before. Zero for none.
typedef struct {
    const Spec *spec;
    const Resolved *resolved;
} KnownRelation;

// Gives only the schema, a STRUCT. `reusable` is for a later KnownRelation, or is NULL.
Status analyze_schema(Ctx *ctx, const Environment *environment, const Spec *spec,
                      KnownRelation known, const Resolved **reusable, const Type **out);

// An expression on its own, such as a default or a constraint, that may read `columns`.
Status analyze_expression(Ctx *ctx, const Environment *environment, const SpecExpr *spec,
                          ColumnList columns, Expr **out);

// Checks the body of a function that is being created, for any arguments.
Status analyze_function(Ctx *ctx, const Environment *environment, const SqlFunction *function,
                        const Type **result, bool *is_deterministic);

// Numbers the copies of each row, so that the nth on one side can meet the nth on the other.
Status number_copies(Ctx *ctx, Plan **plan);
// As coerce_wider, but types that differ only in the names of their fields take the first's.
const Type *common_type_by_position(Ctx *ctx, const Type *const pair[2]);

const char *name_quoted(Ctx *ctx, NameList parts); // `a`.`b`
