// Work for a Python worker. Every kind has one shape: rows go in, and other rows come out.
#pragma once

#include "encoding/json.h"
#include "vector/vector.h"

// The kinds of function that the engine tells apart, by PySpark's numbers for them.
enum {
    PYTHON_DATA_SOURCE = -1, // PySpark has none for it
    PYTHON_PANDAS_AGGREGATE = 202,
    PYTHON_PANDAS_ITERATOR = 204,
    PYTHON_ARROW_ITERATOR = 251,
    PYTHON_ARROW_AGGREGATE = 252,
    PYTHON_FIRST_TABLE_FUNCTION = 300,
};

// A user's function or class, as a client sent it.
typedef struct PythonFunction {
    const char *name;
    int eval_type;
    Str command;         // a pickle, which only workers open
    const char *version; // of the client's Python
    const Type *result;  // NULL for a data source, or a table function that has `analyze`
    bool is_deterministic;
    NameList includes; // for its import path; relative to the session's artifacts
} PythonFunction;

static inline bool python_aggregates(const PythonFunction *function) {
    return function->eval_type == PYTHON_PANDAS_AGGREGATE ||
           function->eval_type == PYTHON_ARROW_AGGREGATE;
}

static inline bool python_gives_table(const PythonFunction *function) {
    return function->eval_type >= PYTHON_FIRST_TABLE_FUNCTION;
}

typedef struct {
    const PythonFunction *function;
    NameList keywords; // one for each argument: its name, or NULL if it is passed by position
    size_t source;     // from 1: an earlier use whose result, as Python has it, is the one argument
    bool is_hidden;    // its result is only a source, and no field of the task's
} PythonUse;

typedef LIST(PythonUse) PythonUseList;

// Which rows one run of a task is to see.
typedef enum {
    PYTHON_ANY_ROWS,
    PYTHON_PARTITION, // all those of one of Spark's partitions
    PYTHON_GROUPS,    // any, but each holds a whole group, so that a few are a lot of work
} PythonUnit;

typedef struct {
    const char *action; // see ACTIONS in python/firesteel_worker/worker.py
    PythonUseList uses; // the input has the arguments of each in turn
    const Type *result; // a STRUCT
    PythonUnit unit;
    const char *options; // a JSON object for the action, or NULL
    Str state;           // from python_ask
    size_t passed;       // so many columns come before the arguments, and before the results too
    bool outer;          // a row that gives nothing gives NULLs
    size_t first_partition, partition_end; // those of one task of a cluster; both zero for all
} PythonTask;

PythonTask *python_task_new(Arena *arena, const char *action, const PythonFunction *function,
                            NameList keywords);

// ---- A worker on loan, for one task and one thread

typedef struct PythonRunner PythonRunner;

// Waiting ends when the query is canceled, or when `*stopping`, which is optional, becomes true.
// `out` is set even on failure, and must be closed.
Status python_open(Ctx *ctx, const PythonTask *task, TypeList input, const atomic_bool *stopping,
                   PythonRunner **out);
void python_close(PythonRunner *runner); // takes NULL; kills the worker if a run is unfinished

Status python_begin(PythonRunner *runner, uint32_t partition);
// Gives the next rows, which last until the next call, and feeds the worker from the flat vectors
// of `input` as it asks. Call again with the same input until there are no rows. An input of NULL
// says that there is no more, and then no rows mean that the run is over.
Status python_step(PythonRunner *runner, const Batch *input, Batch *out);

// ---- Whole runs

// The result is flat, in `arena`.
Status python_run(Ctx *ctx, Arena *arena, const PythonTask *task, const Batch *input, Batch *out);
// For planning. The action gives one answer and a state for later tasks, and needs no `result`.
// `input` and `state` may be NULL.
Status python_ask(Ctx *ctx, const PythonTask *task, const Batch *input, const Json **answer,
                  Str *state);
