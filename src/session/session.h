// Engines, sessions and queries: what every front end talks to.
#pragma once

#include "base/settings.h"
#include "spec/spec.h"
#include "vector/vector.h"

typedef struct Engine Engine;   // threads, the memory budget, the catalog and the functions
typedef struct Session Session; // settings, temporary views and variables; safe between threads
typedef struct Query Query;     // one statement; one thread at a time, query_cancel aside

enum { ENGINE_MOST_THREADS = 4096, ENGINE_LEAST_MEMORY = 1 << 20 };

typedef struct {
    size_t threads;       // 0 for one on each core
    size_t memory_limit;  // 0 for most of the machine's
    SettingList settings; // what each session starts from
    // Optional. Adds what plug-ins define, in ctx->arena. It may put a layer on
    // ctx->functions.
    Status (*extend)(Ctx *ctx, Extensions *extensions, const void *argument);
    const void *extend_argument;
    NameList plugins; // paths to add to the setting `firesteel.plugins`
} EngineOptions;

Status engine_new(const EngineOptions *options, Error *error, Engine **out);
void engine_free(Engine *engine); // after its sessions
MemoryPool *engine_pool(Engine *engine);
const Settings *engine_settings(const Engine *engine); // what each session starts from
size_t engine_threads(const Engine *engine);

Session *session_new(Engine *engine);
Session *session_clone(Session *session);
void session_release(Session *session); // it goes when its last query has

// A query takes a snapshot of the session's settings. Plan on a thread from thread_start.
Query *query_new(Session *session);
void query_free(Query *query);
// Its arena is where to build the spec, and its error is where every failure below is found.
Ctx *query_context(Query *query);
void query_cancel(Query *query);

// These change the session, not the query's snapshot.
Status query_set_setting(Query *query, const char *key, const char *value);
Status query_unset_setting(Query *query, const char *key);

// Under its name, in place of any other. It must last as long as the query's arena.
void query_register_python(Query *query, const PythonFunction *function);

// Analyses a relation, or runs a command at once and keeps the rows that it gives. SQL text is a
// kind of spec too.
Status query_prepare(Query *query, const Spec *spec);
// The same, but only query_schema may follow, so earlier analyses can serve. `borrowed` is the size
// of the request, which the query's arena must keep alive.
Status query_prepare_schema(Query *query, const Spec *spec, size_t borrowed);
bool query_was_command(const Query *query);
const Type *query_schema(const Query *query); // a STRUCT

typedef enum { EXPLAIN_PLANS, EXPLAIN_EXTENDED, EXPLAIN_VERBOSE, EXPLAIN_ANALYZE } ExplainMode;
Status query_explain(Query *query, ExplainMode mode, const char **out);

// The first call starts the execution. Flat vectors, valid until the next call; zero rows at the
// end.
Status query_next(Query *query, Batch *out);
Status query_drain(Query *query); // runs it to the end, and drops its rows
// Holds the last batch, which has rows. Retaining it keeps the values, but not their types.
Arena *query_batch_arena(const Query *query);
