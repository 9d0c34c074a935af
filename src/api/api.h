// What is behind the handles of firesteel.h.
#pragma once

#include "base/thread.h"
#include "firesteel.h"
#include "session/extensions.h"
#include "session/session.h"

// ---- Errors and arguments

struct firesteel_error {
    Condition condition;
    Exception exception;
    char name[CONDITION_NAME_SIZE];
    char message[];
};

firesteel_error *error_export(const Error *error);
firesteel_error *error_of_misuse(const char *format, ...) PRINTF(1, 2);
#define raise_misuse(ctx, ...) raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED, __VA_ARGS__)

// Copies a struct that begins with its size, and zeroes the members that its maker did not know.
// False if it has no size, or sets a member that is unknown here.
bool copy_sized(void *to, size_t size, const void *from);
NameList names_of_list(Arena *arena, const char *const *names);
// False if one has no value.
bool settings_of_list(Arena *arena, const firesteel_option *options, SettingList *out);
char *heap_bytes(Str bytes); // for firesteel_free; a zero follows them

// ---- Runs: the queries that the API has open, which can be canceled

typedef struct Run Run;

struct Run {
    firesteel_session *session;
    Query *query;
    uint64_t owner; // a builder's or a statement's number, or 0
    Run *next;
};

struct firesteel_session {
    atomic_size_t references;
    firesteel_engine *engine;
    Session *session;
    pthread_mutex_t mutex; // over the runs
    Run *runs;
};

MemoryPool *session_pool(const firesteel_session *session);
void session_cancel_runs(firesteel_session *session, uint64_t owner);

typedef Status RunStep(Query *query, void *argument);

Run *run_new(firesteel_session *session, uint64_t owner);
void run_free(Run *run);
// Takes the step on a thread whose stack is deep enough to plan on, and waits for it.
firesteel_error *run_step(Run *run, RunStep *step, void *argument);
// These take a step and free the run: at once, or with the stream of the query that was prepared.
firesteel_error *run_once(Run *run, RunStep *step, void *argument);
firesteel_error *run_to_stream(Run *run, RunStep *step, void *argument,
                               struct ArrowArrayStream *out);
// Calls `call` on such a thread. The error is in `ctx`.
Status call_deeply(Ctx *ctx, Status (*call)(void *argument), void *argument);

Status query_export_schema(Query *query, struct ArrowSchema *out);
// As query_prepare, but it refuses a command.
Status query_prepare_relation(Query *query, const Spec *spec);

// ---- Builders

struct firesteel_builder {
    Ctx ctx; // its arena holds the specs
    // Keeps the host's streams. A query retains only those that it reads, so that its own results
    // can become another of them without a cycle.
    Arena *streams;
    uint64_t number;
    firesteel_session *session;    // NULL in a plug-in's message handler,
    const MessageReader *messages; // which has this instead
};

// A frame or an expression has a spec, or else the mistake that was made in building it.
struct firesteel_frame {
    firesteel_builder *builder;
    const Error *mistake;
    Spec *spec;
    Arena *streams; // keeps those that it reads; may be NULL
};

struct firesteel_expr {
    firesteel_builder *builder;
    const Error *mistake;
    SpecExpr *spec;
};

// A run that canceling the builder stops. It keeps the builder's specs, and the streams of `frame`,
// which may be NULL.
Run *builder_run(firesteel_builder *builder, const firesteel_frame *frame);
// Unless the status is OK, these keep the builder's error.
firesteel_frame *frame_new(firesteel_builder *builder, Status status, Spec *spec);
firesteel_expr *expr_new(firesteel_builder *builder, Status status, SpecExpr *spec);
// These raise the mistake, or that it is missing or another builder's.
Status frame_spec(firesteel_builder *builder, const firesteel_frame *frame, Spec **out);
Status expr_spec(firesteel_builder *builder, const firesteel_expr *expr, SpecExpr **out);
Status expr_specs(firesteel_builder *builder, firesteel_expr *const *exprs, SpecExprList *list);
// A copy of an argument that must not be NULL.
Status builder_text(firesteel_builder *builder, const char *text, const char **out);
