// What is inside engines, sessions and queries. Only this folder sees it.
#pragma once

#include "analyzer/analyzer.h"
#include "base/thread.h"
#include "catalog/catalog.h"
#include "catalog/temporary.h"
#include "cluster/cluster.h"
#include "exec/execution.h"
#include "exec/kept_rows.h"
#include "pyworker/process.h"
#include "session/activity/records.h"
#include "session/activity/system_tables.h"
#include "session/dataframes.h"
#include "session/janitor.h"
#include "session/session.h"

typedef struct {
    Temporary temporary;
    Table definition; // its name has a database only if it is global
    // A view of a DataFrame keeps its analysed plan. One defined in SQL is analysed
    // anew for each use, as in Spark, and sees only the temporary objects that it saw at first.
    const Plan *plan;
    const Spec *files; // for CREATE TEMPORARY VIEW ... USING, which lists them anew each time
    NameList temporaries_read;
    TableList tables_read;
    uint64_t digest; // see Lineage
} TempView;

typedef struct {
    Temporary temporary;
    Routine definition;
    NameList temporaries_read;
    const PythonFunction *python; // or NULL; with it, the definition has no parameters or body
} TempFunction;

typedef struct {
    Temporary temporary;
    const Vector *value;     // a literal of its type
    const char *default_sql; // or NULL
} TempVariable;

typedef struct Cache Cache;
typedef struct OpenedSources OpenedSources;
typedef struct Recent Recent;

// The variables of a script's block, or of one round of its FOR.
typedef struct Locals {
    const char *qualifier; // may be NULL
    TemporarySet *variables;
    const struct Locals *outer;
} Locals;

// What analysis has come across so far.
typedef struct {
    NameList temporaries;         // those that the statement names itself, such as: view `v`
    LIST(const TempView *) views; // these two at any depth
    TableList tables;
    TableList loaded;           // from other catalogs,
    uint64_t loaded_at;         // when the engine had run so many commands
    const char *local_variable; // one of a script's, or NULL
    bool is_fleeting;           // see Environment
} Reads;

struct Engine {
    Arena *arena; // not allocated from once the engine has started
    MemoryPool *pool;
    ThreadPool *threads;
    Janitor *janitor;
    SourceCache *sources;
    const Registry *functions;
    const Extensions *extensions;
    const Settings *settings; // what each session starts from, and RESET goes back to
    Catalog *catalog;
    TemporarySet *global_views, *system_views;
    Activity *activity;
    Cache *cache;
    PythonHost *python;
    struct Streams *streams;
    RayCluster *ray; // or NULL
    _Atomic uint64_t commands_run;
};

struct Session {
    Engine *engine;
    atomic_size_t references;
    Warnings *warnings;
    SessionRecord *record;
    SessionStates *states;
    TemporarySet *views, *functions, *variables, *checkpoints;
    OpenedSources *opened;
    Recent *recent;
    _Atomic uint64_t losses;   // rises when it lets go of a checkpoint or an opened source
    _Atomic uint64_t revision; // rises when a setting, a variable or a function changes
    TemporarySet *sources;     // Python data sources, as TempFunctions
    PythonSession *python;
    struct SessionStreams *streams; // made on first use
    pthread_mutex_t mutex;          // guards what follows
    char *database;                 // the current one; empty until one is chosen
    // Replaced and never changed, so that a query's snapshot is only a reference to the arena.
    const Settings *settings;
    Arena *settings_arena;
};

typedef enum {
    STAGE_WRITTEN,
    STAGE_PARSED,
    STAGE_ANALYZED,
    STAGE_OPTIMIZED,
    STAGE_PLANNED,
    STAGE_RUNNING,
} StatementStage;

// A relation on its way from text to rows. It may begin at any stage.
typedef struct {
    StatementStage stage;
    const Spec *spec;
    Plan *plan;
    Operator *physical;
    Execution *execution;
    Text *trace;       // if set, gets the plan after each rule
    bool shows_stages; // if it runs on a cluster
    bool is_explained; // so it must not fill the cache
    Tracker *tracker;  // once it runs
} Statement;

struct Query {
    Ctx ctx;
    Session *session;
    Environment environment;
    atomic_bool canceled;
    struct Deadline *deadline;     // or NULL
    Tracker own_tracker, *tracker; // in a script, the script's
    Statement statement;
    const Type *schema;
    uint64_t stamp; // see recent_stamp; from before anything of the session was read
    Reads reads;
    Lineage lineage;
    ObservationList observations;
    const Locals *locals; // in a script, the innermost; else NULL
};

// Takes the statement through the stages up to `goal`. Analysing a command runs it.
Status statement_advance(Query *query, Statement *statement, StatementStage goal);
// As execution_next, with reports of progress while it waits.
Status statement_next(Statement *statement, Batch *out);
void Statement_cleanup(Statement *statement);
// Runs an analysed plan, which it may change, and gives its rows as one batch in the query's arena.
Status query_collect(Query *query, Plan *plan, Batch *out);
// Likewise, for rows that may be many, and may outlast the query.
Status query_keep_rows(Query *query, Plan *plan, bool on_disk, KeptRows **out);
// Takes out the PLAN_TAGs. With `runs`, that may run parts of the plan.
Status query_resolve_tags(Query *query, bool runs, Plan **plan);
// Leaves the analysed plan as it was.
Status explain_plan(Query *query, const Plan *plan, ExplainMode mode, Text *out);

void session_retain(Session *session);
// The settings as they are now. They last as long as `arena`.
const Settings *session_settings(Session *session, Arena *arena);
void session_reset_settings(Session *session);
const char *session_database(Session *session, Arena *arena);
void query_use_database(Query *query, const char *name); // for the query and its session
// settings_set, with the checks that need more of the engine than src/base can see.
Status settings_set_checked(Ctx *ctx, Arena *arena, Settings *settings, Setting setting);

Environment environment_of(Query *query);
// The set in which a temporary view of this name would be; NULL if there cannot be one.
TemporarySet *query_view_set(Query *query, NameList name);
// The global temporary views or the system tables, if that is their database; else NULL.
TemporarySet *query_shared_views(Query *query, const char *database);
bool view_is_system(const TempView *view);
Status check_view_may_change(Ctx *ctx, const TempView *view);
// All but the name and what it may see.
Status function_of_routine(Ctx *ctx, const Routine *routine, SqlFunction *out);
const PythonFunction *query_python_source(Query *query, const char *format); // or NULL
const char *global_database(const Ctx *ctx);
// Reads v, session.v or system.session.v; NULL for anything else.
const char *variable_name_of(const Ctx *ctx, NameList parts);
// The innermost of a script's variables that is v or label.v; NULL when there is none.
const Locals *query_find_locals(Query *query, NameList parts);

static inline Cluster engine_cluster(const Engine *engine) {
    return (Cluster){engine->ray, engine->threads, engine->sources};
}

static inline Catalog *query_catalog(const Query *query) { return query->session->engine->catalog; }
