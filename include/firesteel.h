/* Firesteel's C API: embed the engine (part 1), or extend it with a plug-in (part 2).
 *
 * This header is C99 and C++11. It only ever grows:
 *  - Handles are opaque.
 *  - A struct that begins with `size` may gain members at its end. Whoever fills one in sets `size`
 *    to its sizeof and zeroes what they do not use. The other structs never change.
 *  - Constants keep their values.
 *
 * Text is UTF-8 and ends with a zero byte. Arguments are copied or used before a call returns,
 * unless its comment says otherwise. A list of pointers ends with NULL, a list of options ends with
 * a NULL key, and NULL itself is an empty list.
 */
#ifndef FIRESTEEL_H
#define FIRESTEEL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FIRESTEEL_ABI_VERSION 1 /* changes only if the promise above has to be broken */
#define FIRESTEEL_API __attribute__((visibility("default")))

/* ---- Arrow's C data and stream interfaces, as their specification defines them */

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};

#endif

/* =================================================================================================
 * Part 1: embedding
 *
 * Any thread with 64 KiB of stack may call anything: planning runs on a stack of the engine's own.
 * Engines and sessions may be used by several threads at once. A builder, with what it has built,
 * and a stream are each for one thread at a time. Handles, streams and arrays may be freed in any
 * order, because each keeps alive what it needs. Every `_free` accepts NULL.
 */

typedef struct firesteel_error firesteel_error;
typedef struct firesteel_engine firesteel_engine;
typedef struct firesteel_session firesteel_session;
typedef struct firesteel_builder firesteel_builder;
typedef struct firesteel_frame firesteel_frame;
typedef struct firesteel_expr firesteel_expr;
typedef struct firesteel_plugin firesteel_plugin;

typedef struct firesteel_option {
    const char *key, *value;
} firesteel_option;

/* The release, such as "0.1.0". */
FIRESTEEL_API const char *firesteel_version(void);
/* For the text and bytes that a call gives through an `out` parameter. */
FIRESTEEL_API void firesteel_free(void *memory);

/* ---- Errors. A call that can fail returns NULL, or an error that the caller frees. After an
 * error, nothing has been written to `out`. */

/* "[CONDITION] What went wrong. SQLSTATE: 12345", and the place in the SQL if it has one. */
FIRESTEEL_API const char *firesteel_error_message(const firesteel_error *error);
/* Such as "DIVIDE_BY_ZERO" and "22012". Both are "" for an error that Spark does not classify. */
FIRESTEEL_API const char *firesteel_error_condition(const firesteel_error *error);
FIRESTEEL_API const char *firesteel_error_sqlstate(const firesteel_error *error);
FIRESTEEL_API void firesteel_error_free(firesteel_error *error);

/* ---- Engines: threads, a memory budget, a catalog and plug-ins. A process may have several. */

typedef struct firesteel_engine_options {
    size_t size;
    size_t threads;                         /* 0 for one on each core */
    size_t memory_limit;                    /* in bytes; 0 for four fifths of the machine's */
    const firesteel_option *settings;       /* what each session starts with */
    const char *const *plugin_paths;        /* shared objects to load */
    const firesteel_plugin *const *plugins; /* and plug-ins that are linked in already */
} firesteel_engine_options;

/* `options` may be NULL. */
FIRESTEEL_API firesteel_error *firesteel_engine_new(const firesteel_engine_options *options,
                                                    firesteel_engine **out);
FIRESTEEL_API void firesteel_engine_free(firesteel_engine *engine);

/* ---- Sessions: settings, temporary views, functions and variables */

FIRESTEEL_API firesteel_session *firesteel_session_new(firesteel_engine *engine);
FIRESTEEL_API void firesteel_session_free(firesteel_session *session);
/* A NULL value unsets the key. */
FIRESTEEL_API firesteel_error *firesteel_session_set(firesteel_session *session, const char *key,
                                                     const char *value);
/* Gives NULL for a key that has neither a value nor a default. */
FIRESTEEL_API firesteel_error *firesteel_session_get(firesteel_session *session, const char *key,
                                                     char **out);
/* Makes the actions and open streams of the session fail soon, with OPERATION_CANCELED. Later ones
 * are not affected. Not for a signal handler. */
FIRESTEEL_API void firesteel_session_cancel(firesteel_session *session);

/* ---- Builders. A builder owns the frames and expressions that are made with it, and only those
 * go together. Both are immutable and may be used any number of times.
 *
 * Building is lazy and cannot fail: a mistake travels with its result, and is the error of the
 * action that needs it. */

FIRESTEEL_API firesteel_builder *firesteel_builder_new(firesteel_session *session);
FIRESTEEL_API void firesteel_builder_free(firesteel_builder *builder);
/* firesteel_session_cancel, for what was begun on this builder's frames. From any thread. */
FIRESTEEL_API void firesteel_builder_cancel(firesteel_builder *builder);

/* ---- Expressions */

#ifndef __cplusplus
/* A list: firesteel_select(frame, FIRESTEEL_EXPRS(a, b)). */
#define FIRESTEEL_EXPRS(...) ((firesteel_expr *const[]){__VA_ARGS__, NULL})
#endif

/* As PySpark's col(): "a", "t.a", "`a.b`", "*" or "t.*". */
FIRESTEEL_API firesteel_expr *firesteel_col(firesteel_builder *builder, const char *name);
/* An expression in SQL, with an optional alias. */
FIRESTEEL_API firesteel_expr *firesteel_parse(firesteel_builder *builder, const char *sql);
FIRESTEEL_API firesteel_expr *firesteel_null(firesteel_builder *builder);
FIRESTEEL_API firesteel_expr *firesteel_boolean(firesteel_builder *builder, int value);
FIRESTEEL_API firesteel_expr *firesteel_int(firesteel_builder *builder, int32_t value);
FIRESTEEL_API firesteel_expr *firesteel_bigint(firesteel_builder *builder, int64_t value);
FIRESTEEL_API firesteel_expr *firesteel_double(firesteel_builder *builder, double value);
FIRESTEEL_API firesteel_expr *firesteel_string(firesteel_builder *builder, const char *value);
FIRESTEEL_API firesteel_expr *firesteel_binary(firesteel_builder *builder, const void *bytes,
                                               size_t size);
/* Any function or operator: "sum", "upper", "+", "=", "!=", "and", "not", "in", "when". */
FIRESTEEL_API firesteel_expr *firesteel_call(firesteel_builder *builder, const char *name,
                                             firesteel_expr *const *arguments);
/* `type` is SQL, such as "decimal(10,2)". Literals of other types are casts of strings. */
FIRESTEEL_API firesteel_expr *firesteel_cast(firesteel_expr *value, const char *type);
FIRESTEEL_API firesteel_expr *firesteel_as(firesteel_expr *value, const char *alias);
/* The value of the parameter :name, or a named argument. */
FIRESTEEL_API firesteel_expr *firesteel_named(firesteel_expr *value, const char *name);

/* Without a flag for NULLs, they are the least of values. */
enum { FIRESTEEL_DESCENDING = 1, FIRESTEEL_NULLS_FIRST = 2, FIRESTEEL_NULLS_LAST = 4 };
FIRESTEEL_API firesteel_expr *firesteel_order(firesteel_expr *value, unsigned flags);

/* ---- Frames */

/* One query or command. `parameters` are for its markers: in order for ?, and from firesteel_named
 * for :name. A command, too, runs only when an action is called, and each time. */
FIRESTEEL_API firesteel_frame *firesteel_sql(firesteel_builder *builder, const char *sql,
                                             firesteel_expr *const *parameters);
FIRESTEEL_API firesteel_frame *firesteel_table(firesteel_builder *builder, const char *name);
/* As spark.read. `path` is a file, a folder or a glob. It is NULL for a format that needs none, and
 * `schema`, such as "a INT, b STRING", is NULL to take the data's. */
FIRESTEEL_API firesteel_frame *firesteel_read(firesteel_builder *builder, const char *format,
                                              const char *path, const char *schema,
                                              const firesteel_option *options);

/* Takes the stream over, and calls it from the engine's threads, one at a time. The first scan
 * takes all of its batches and keeps them, without a copy, for as long as the builder or a view
 * needs the frame. With FIRESTEEL_READ_ONCE each batch is released as soon as it has been read, on
 * one thread, and a second scan fails. A view of one of the session's own streams keeps the
 * session until that has been read to its end, or the view is dropped. */
enum { FIRESTEEL_READ_ONCE = 1 };
FIRESTEEL_API firesteel_frame *
firesteel_read_stream(firesteel_builder *builder, struct ArrowArrayStream *stream, unsigned flags);

FIRESTEEL_API firesteel_frame *firesteel_select(firesteel_frame *frame,
                                                firesteel_expr *const *columns);
FIRESTEEL_API firesteel_frame *firesteel_filter(firesteel_frame *frame, firesteel_expr *condition);
/* Names the frame, so that its columns can be told from another's: "name.column". */
FIRESTEEL_API firesteel_frame *firesteel_alias(firesteel_frame *frame, const char *name);
/* `kind` is "inner", "left", "right", "full", "semi", "anti" or "cross". The condition is
 * optional. */
FIRESTEEL_API firesteel_frame *firesteel_join(firesteel_frame *left, firesteel_frame *right,
                                              const char *kind, firesteel_expr *condition);
/* Its columns are the keys, and then the aggregates. */
FIRESTEEL_API firesteel_frame *firesteel_aggregate(firesteel_frame *frame,
                                                   firesteel_expr *const *keys,
                                                   firesteel_expr *const *aggregates);
/* A key that is not from firesteel_order ascends. */
FIRESTEEL_API firesteel_frame *firesteel_sort(firesteel_frame *frame, firesteel_expr *const *keys);
FIRESTEEL_API firesteel_frame *firesteel_limit(firesteel_frame *frame, int32_t count);
FIRESTEEL_API firesteel_frame *firesteel_distinct(firesteel_frame *frame);
/* UNION ALL, by position. */
FIRESTEEL_API firesteel_frame *firesteel_union(firesteel_frame *first, firesteel_frame *second);

/* ---- Actions. Each plans the frame anew, under the session's settings as they are then. */

/* Analyses a query, or runs a command. The rows are computed as the stream is read, and releasing
 * it stops that. Its arrays are the engine's own memory, and count against the limit until they are
 * released. */
FIRESTEEL_API firesteel_error *firesteel_execute(firesteel_frame *frame,
                                                 struct ArrowArrayStream *out);
/* Why a call on a stream of ours failed. It belongs to the stream. NULL if none has. */
FIRESTEEL_API const firesteel_error *firesteel_stream_error(const struct ArrowArrayStream *stream);
/* Executes it to the end, and drops any rows. */
FIRESTEEL_API firesteel_error *firesteel_run(firesteel_frame *frame);
/* The first rows, as DataFrame.show() prints them. `truncate` is 0 to leave values whole. */
FIRESTEEL_API firesteel_error *firesteel_show(firesteel_frame *frame, size_t rows, size_t truncate,
                                              char **out);
/* As DataFrame.write. `mode` is "error" (or NULL), "ignore", "append" or "overwrite". */
FIRESTEEL_API firesteel_error *firesteel_write(firesteel_frame *frame, const char *format,
                                               const char *path, const char *mode,
                                               const char *const *partition_columns,
                                               const firesteel_option *options);
/* Creates or replaces a temporary view, which SQL and Substrait plans can then read. */
FIRESTEEL_API firesteel_error *firesteel_create_view(firesteel_frame *frame, const char *name);

/* These two refuse a command rather than run it. `mode` is NULL for the optimized and the physical
 * plan, or "extended", "verbose" or "analyze", as in EXPLAIN. */
FIRESTEEL_API firesteel_error *firesteel_schema(firesteel_frame *frame, struct ArrowSchema *out);
FIRESTEEL_API firesteel_error *firesteel_explain(firesteel_frame *frame, const char *mode,
                                                 char **out);

/* ---- Substrait. A plan is binary or JSON, and its named tables are the session's tables and
 * views. So a host feeds it with firesteel_read_stream and firesteel_create_view. */

FIRESTEEL_API firesteel_error *firesteel_substrait_execute(firesteel_session *session,
                                                           const void *plan, size_t size,
                                                           struct ArrowArrayStream *out);
/* Runs nothing, and fails with the name of whatever is not supported. Its tables need not exist
 * yet. `out`, for the result's schema, may be NULL. */
FIRESTEEL_API firesteel_error *firesteel_substrait_validate(firesteel_session *session,
                                                            const void *plan, size_t size,
                                                            struct ArrowSchema *out);
enum { FIRESTEEL_AS_JSON = 1 };
/* A zero byte follows the plan, and is not counted in its size. */
FIRESTEEL_API firesteel_error *firesteel_substrait_emit(firesteel_frame *frame, unsigned flags,
                                                        char **out, size_t *size);

/* =================================================================================================
 * Part 2: plug-ins
 *
 * A plug-in links against nothing. It exports firesteel_plugin_entry, and reaches the engine only
 * through the table that its `load` is given.
 *
 * Every callback is given a scope, which is valid until it returns. One that returns int gives 0,
 * or else the result of `fail`; so do the functions of the table, and one of those that returns a
 * pointer gives NULL, after which the callback need only return 1. Callbacks run on many threads at
 * once, and must not let a C++ exception out. What is registered is copied, with its strings.
 */

typedef struct firesteel_host firesteel_host;
typedef struct firesteel_scope firesteel_scope;
typedef struct firesteel_column firesteel_column;
typedef struct firesteel_node firesteel_node;         /* of a logical plan */
typedef struct firesteel_term firesteel_term;         /* an expression with names and types known */
typedef struct firesteel_operator firesteel_operator; /* of a physical plan */

struct firesteel_plugin {
    uint32_t abi_version; /* FIRESTEEL_ABI_VERSION; it is checked before anything else is read */
    uint32_t host_size;   /* sizeof(firesteel_host): an engine whose table is shorter refuses it */
    const char *name;
    /* Runs once for each engine. The table is the same for all, and lasts for ever. */
    int (*load)(const firesteel_host *host, firesteel_scope *scope);
};

FIRESTEEL_API const firesteel_plugin *firesteel_plugin_entry(void);

/* Defines the entry point. */
#define FIRESTEEL_PLUGIN(name, load)                                                               \
    const firesteel_plugin *firesteel_plugin_entry(void) {                                         \
        static const firesteel_plugin plugin = {FIRESTEEL_ABI_VERSION, sizeof(firesteel_host),     \
                                                name, load};                                       \
        return &plugin;                                                                            \
    }

/* Columns of equal length. Those that a callback is given to read must not be changed. */
typedef struct firesteel_batch {
    size_t rows, width;
    firesteel_column **columns;
} firesteel_batch;

typedef struct firesteel_terms {
    size_t count;
    const firesteel_term *const *items;
} firesteel_terms;

/* ---- Functions */

typedef struct firesteel_extent {
    uint32_t start, end; /* the end is just past the last */
} firesteel_extent;

/* Where the rows of a window function's result are. Positions follow the window's order. */
typedef struct firesteel_window {
    size_t size;
    uint32_t first;                     /* the position of the result's row 0 */
    const firesteel_extent *partitions; /* of positions; these three have one for each result */
    const firesteel_extent *peers;      /* the rows that tie with it */
    const firesteel_extent *frames;
    const uint32_t *rows; /* for each position, its row of the arguments */
} firesteel_window;

enum {
    /* Without it, a scalar's result is NULL already wherever an argument is, and those rows hold
     * junk; and an aggregate is not shown them. */
    FIRESTEEL_HANDLES_NULLS = 1,
    FIRESTEEL_NEVER_NULL = 2,       /* the result is NULL only as that flag says */
    FIRESTEEL_NEVER_FAILS = 4,      /* so it may be run on rows that a condition would drop */
    FIRESTEEL_NONDETERMINISTIC = 8, /* never folded, shared or moved */
    FIRESTEEL_ORDER_SENSITIVE = 16  /* an aggregate that must see its rows in order */
};

/* It has one of `scalar`, `update` and `window`. Functions that share a name are overloads, and one
 * with the parameter types of a built-in takes its place. */
typedef struct firesteel_function {
    size_t size;
    const char *name;
    /* Such as "(text string, count int = 1) -> array<string>", or "(a T:numeric, b T) -> T".
     * Arguments are cast to fit. A whole parameter or the result may be a registered type. */
    const char *signature;
    const char *doc; /* for DESCRIBE FUNCTION */
    unsigned flags;
    void *data;

    int (*scalar)(firesteel_scope *scope, const firesteel_batch *arguments,
                  firesteel_column *result);

    /* An aggregate's state starts as zero bytes, is aligned to 16, and may be moved. What it points
     * to must come from `allocate`, and then it needs `save` and `load`, for the disk and for other
     * processes. Row i belongs to states[i]. `from` holds later rows, and outlives `into`. `finish`
     * sets one row of the result, and leaves the state usable. */
    size_t state_size;
    int (*update)(firesteel_scope *scope, const firesteel_batch *arguments, void *const *states);
    int (*merge)(firesteel_scope *scope, void *into, const void *from);
    int (*finish)(firesteel_scope *scope, const void *state, firesteel_column *result, size_t row);
    int (*save)(firesteel_scope *scope, const void *state); /* calls `write` */
    int (*load)(firesteel_scope *scope, void *state, const void *bytes, size_t size);

    /* `arguments` has whole partitions, unsorted, and `result` is for a stretch of them. */
    int (*window)(firesteel_scope *scope, const firesteel_batch *arguments,
                  const firesteel_window *window, firesteel_column *result);
} firesteel_function;

/* ---- Sources and table functions */

typedef struct firesteel_table_request {
    size_t size;
    const char *const *paths;        /* never NULL */
    const firesteel_option *options; /* likewise; keys are in lower case */
    const char *schema;              /* the user's, as a struct type, or NULL */
    firesteel_batch arguments;       /* of a table function: one row */
} firesteel_table_request;

typedef struct firesteel_table_info {
    size_t size;
    const char *schema; /* such as "id BIGINT NOT NULL, name STRING" */
    void *table;        /* for the other callbacks, which must not change it */
    double rows;        /* an estimate, or 0 */
} firesteel_table_info;

/* What a scan is to do, in the order of the members. */
typedef struct firesteel_scan {
    size_t size;
    const firesteel_node *node; /* for term_position: its columns are the table's */
    int has_sample;             /* keep the rows whose draw, from 0 to 1, is in [lower, upper) */
    double sample_lower, sample_upper;
    int64_t sample_seed;
    firesteel_terms filters;
    int has_aggregates; /* the rows are then groups, whose columns follow the table's */
    firesteel_terms keys, aggregates;
    firesteel_terms order; /* the limit is of the first rows in this order */
    int64_t limit;         /* or -1 */
    size_t column_count;   /* the only columns to produce; not known yet in an offer */
    const size_t *columns;
} firesteel_scan;

/* The answers to an offer. After a hint, the engine does the work again: a filter may let other
 * rows through, a group may come in several rows, and a limit may be passed. */
enum { FIRESTEEL_REFUSED = 0, FIRESTEEL_HINT = 1, FIRESTEEL_EXACT = 2 };

typedef int firesteel_offer(firesteel_scope *scope, const void *table, const firesteel_scan *scan);

typedef struct firesteel_source {
    size_t size;
    const char *name; /* of the format, or of the function */
    void *data;
    /* What it allocates and defers lasts as long as the table. */
    int (*open)(firesteel_scope *scope, const firesteel_table_request *request,
                firesteel_table_info *info);

    /* Optional. `scan` has what was taken so far, and what is offered: for a filter, the last one.
     * Each returns an answer, and cannot fail. A sample is taken only exactly. */
    firesteel_offer *offer_sample, *offer_filter, *offer_aggregates, *offer_limit;

    /* Optional: how many partitions to read in parallel. Without it, there is one. */
    int (*partitions)(firesteel_scope *scope, const void *table, const firesteel_scan *scan,
                      size_t *count);
    /* What it allocates and defers lasts until the partition has been read, as `scan` does. */
    int (*begin)(firesteel_scope *scope, const void *table, const firesteel_scan *scan,
                 size_t partition, void **reader);
    /* Fills in the columns, and lowers out->rows to what it filled in: to 0 at the end. */
    int (*next)(firesteel_scope *scope, void *reader, firesteel_batch *out);
} firesteel_source;

/* ---- Rules, plan nodes and operators */

/* Analyzer rules run on every analysed plan, and may meet their own work again in a view. The
 * others are dropped by the settings that drop optional rules. */
enum { FIRESTEEL_ANALYZER = 0, FIRESTEEL_LOGICAL = 1, FIRESTEEL_PHYSICAL = 2 };

/* It is shown every node or operator, inputs first, and may set a replacement, whose columns must
 * have the same types. What it allocates lasts as long as the plan. */
typedef struct firesteel_rule {
    size_t size;
    const char *name;
    int phase;
    /* Optional: rules of the same phase, built in or of any plug-in. It runs just after the last
     * run of `after`; failing that, just before the first run of `before`; failing that, as late as
     * it can. An unknown name or a cycle stops the engine from starting. */
    const char *before, *after;
    void *data;
    int (*on_node)(firesteel_scope *scope, firesteel_node *node, firesteel_node **replacement);
    int (*on_operator)(firesteel_scope *scope, firesteel_operator *op,
                       firesteel_operator **replacement); /* for FIRESTEEL_PHYSICAL */
} firesteel_rule;

typedef struct firesteel_step {
    size_t size;
    firesteel_batch input;
    /* It begins with no rows, and with NULL for each column. Set those from `take`, `column_new`
     * or an input, with at most `most_rows` rows. */
    firesteel_batch output;
    size_t most_rows;
    /* NULL in the first call for an input. While it is left set, the same input comes again. What
     * the first call allocated lasts until then. */
    void *resume;
} firesteel_step;

/* A kind of plan node, with its operator. A node's `state` must not change once it is made. */
typedef struct firesteel_node_kind {
    size_t size;
    const char *name;
    void *data;
    int (*describe)(firesteel_scope *scope, const void *state); /* optional; calls `write` */
    /* The codec, by which a node travels to another process. `encode` calls `write`. */
    int (*encode)(firesteel_scope *scope, const void *state);
    int (*decode)(firesteel_scope *scope, const void *bytes, size_t size, void **state);

    /* The first input streams through `push`, on many threads, and the others are held whole in
     * memory. If this is set, all are held, and `push` gets one input of one row and no columns. */
    int holds_all_inputs;
    /* Optional; runs before any `push`, with a batch for each held input. Those, and what it
     * allocates and defers, last until the last `push`. `*shared` begins as the state. */
    int (*open)(firesteel_scope *scope, const void *state, const firesteel_batch *held,
                const void **shared);
    int (*push)(firesteel_scope *scope, const void *shared, firesteel_step *step);
} firesteel_node_kind;

/* ---- Settings, state, types and messages */

typedef struct firesteel_setting {
    size_t size;
    const char *key; /* which may not begin with "spark." or "firesteel." */
    const char *default_value;
    int (*check)(firesteel_scope *scope, const char *value); /* optional */
} firesteel_setting;

/* Its address identifies it, so it must be static. `create` gives NULL if it fails. */
typedef struct firesteel_state_type {
    size_t size;
    void *(*create)(void);
    void (*destroy)(void *state); /* optional; when the session ends */
} firesteel_state_type;

/* An Arrow extension type. A column that is computed by a function with this result carries its
 * name and metadata, to Arrow consumers and in PySpark's StructField.metadata. */
typedef struct firesteel_type {
    size_t size;
    const char *name;     /* with a dot in it, such as "spatial.point" */
    const char *storage;  /* a SQL type */
    const char *metadata; /* optional */
} firesteel_type;

/* Handles Spark Connect's extension messages of one type, in the places for which it has a
 * callback. The bytes are the client's, and may be anything. A relation or an expression may be
 * translated many times. A command may leave `out` NULL, or set it to a frame that is then run. */
typedef struct firesteel_message_handler {
    size_t size;
    const char *type_name; /* what follows the last slash of the Any's type URL */
    void *data;
    int (*relation)(firesteel_scope *scope, firesteel_builder *builder, const void *bytes,
                    size_t size, firesteel_frame **out);
    int (*expression)(firesteel_scope *scope, firesteel_builder *builder, const void *bytes,
                      size_t size, firesteel_expr **out);
    int (*command)(firesteel_scope *scope, firesteel_builder *builder, const void *bytes,
                   size_t size, firesteel_frame **out);
} firesteel_message_handler;

/* ---- The function table */

struct firesteel_host {
    size_t size;

    /* Only in `load`. A type must be registered before the functions that name it. */
    int (*register_function)(firesteel_scope *scope, const firesteel_function *function);
    int (*register_source)(firesteel_scope *scope, const firesteel_source *source);
    int (*register_table_function)(firesteel_scope *scope, const firesteel_source *function);
    int (*register_rule)(firesteel_scope *scope, const firesteel_rule *rule);
    int (*register_node_kind)(firesteel_scope *scope, const firesteel_node_kind *kind);
    int (*register_setting)(firesteel_scope *scope, const firesteel_setting *setting);
    int (*register_type)(firesteel_scope *scope, const firesteel_type *type);
    int (*register_message_handler)(firesteel_scope *scope,
                                    const firesteel_message_handler *handler);

    /* ---- In any callback */

    int (*fail)(firesteel_scope *scope, const char *format, ...)
        __attribute__((format(printf, 2, 3)));
    /* Fails if the query was canceled or is out of memory. Call it in long loops. */
    int (*check)(firesteel_scope *scope);
    void *(*data)(const firesteel_scope *scope); /* of what was registered */
    /* Zeroed, aligned to 16, and counted against the memory limit. It lasts for the batch, unless
     * the callback's comment says more; in `load`, as long as the engine. */
    void *(*allocate)(firesteel_scope *scope, size_t size);
    /* Calls `cleanup` when that memory goes, or at once if it fails. It works in `load`, in rules,
     * in `decode`, and where a comment says so. */
    int (*defer)(firesteel_scope *scope, void (*cleanup)(void *object), void *object);
    /* Adds to the output of `save`, `describe` or `encode`. */
    int (*write)(firesteel_scope *scope, const void *bytes, size_t size);
    /* Any setting, as it was when the query began. NULL, and no failure, if it has no value. */
    const char *(*setting)(const firesteel_scope *scope, const char *key);
    /* The session's object of that type, made at first use. Its queries share it, with no lock. */
    void *(*session_state)(firesteel_scope *scope, const firesteel_state_type *type);

    /* ---- Columns. One that is to be filled in begins with zeros, empty strings and lists. */

    size_t (*length)(const firesteel_column *column);
    const char *(*column_type)(firesteel_scope *scope, const firesteel_column *column);
    /* An array with a value for each row:
     *   uint8_t   boolean, as 0 or 1          float, double     themselves
     *   int8_t    tinyint                     int16_t           smallint
     *   int32_t   int, date (days), year-month interval (months)
     *   int64_t   bigint, timestamps and day-time interval (microseconds), time (nanoseconds),
     *             decimal of up to 18 digits (unscaled)
     *   __int128  wider decimal               int32_t, int32_t, int64_t    calendar interval */
    void *(*values)(const firesteel_column *column);
    /* Bit `row % 64` of word `row / 64` is clear for a NULL. The result is NULL if no row is. */
    const uint64_t *(*validity)(const firesteel_column *column);
    void (*set_null)(firesteel_scope *scope, firesteel_column *column, size_t row);
    /* Of a string or a binary. No zero byte follows. Setting copies. */
    const char *(*bytes)(const firesteel_column *column, size_t row, size_t *size);
    int (*set_bytes)(firesteel_scope *scope, firesteel_column *column, size_t row,
                     const void *bytes, size_t size);
    /* A struct's field, an array's elements, or a map's keys (0) or values (1); else NULL. */
    firesteel_column *(*child)(const firesteel_column *column, size_t index);
    /* The rows of its children that an array or a map has. Setting adds `count` new ones, which may
     * move the children's values. */
    firesteel_extent (*elements)(const firesteel_column *column, size_t row);
    int (*set_elements)(firesteel_scope *scope, firesteel_column *column, size_t row, size_t count,
                        firesteel_extent *out);
    firesteel_column *(*column_new)(firesteel_scope *scope, const char *type, size_t rows);
    /* The listed rows, as a column for reading or for output. */
    firesteel_column *(*take)(firesteel_scope *scope, const firesteel_column *column,
                              const uint32_t *rows, size_t count);

    /* ---- Terms */

    /* The function, in lower case, or the operator: "sum", "<=", "and", "in", "cast". It is "" for
     * a column, a constant, and whatever a name and inputs would not describe in full. */
    const char *(*term_function)(firesteel_scope *scope, const firesteel_term *term);
    firesteel_terms (*term_inputs)(const firesteel_term *term);
    const char *(*term_name)(const firesteel_term *term); /* that a column of it would have */
    const char *(*term_type)(firesteel_scope *scope, const firesteel_term *term);
    /* One row; NULL, and no failure, unless it is a constant. */
    const firesteel_column *(*term_constant)(const firesteel_term *term);
    /* For "order", whose one input is the key: the flags of firesteel_order, with one for NULLs. */
    unsigned (*term_order)(const firesteel_term *term);
    /* Which of the node's columns it is, or -1. */
    ptrdiff_t (*term_position)(const firesteel_term *term, const firesteel_node *node);
    /* Whether it is deterministic, and needs nothing but the node's columns. */
    int (*term_follows_from)(const firesteel_term *term, const firesteel_node *node);
    /* A scalar function or an operator. */
    const firesteel_term *(*term_call)(firesteel_scope *scope, const char *name,
                                       firesteel_terms arguments);
    /* Row 0 of the column. */
    const firesteel_term *(*term_literal)(firesteel_scope *scope, const firesteel_column *column);
    /* A nullable column that nothing gives yet, for node_extension. */
    const firesteel_term *(*term_declare)(firesteel_scope *scope, const char *name,
                                          const char *type);

    /* ---- Logical plans. The inputs of a new node may be any nodes from below the rule's. */

    /* "scan", "project", "filter", "aggregate", "sort", "limit", "union", "window"; "inner join",
     * "left join", "right join", "full join", "semi join", "anti join"; the name of a registered
     * kind; or "". */
    const char *(*node_kind)(const firesteel_node *node);
    firesteel_node *(*node_input)(const firesteel_node *node,
                                  size_t index); /* NULL past the last */
    /* A project's values, the conjuncts of a filter or a join, a sort's keys, and so on. */
    firesteel_terms (*node_terms)(const firesteel_node *node);
    firesteel_terms (*node_columns)(firesteel_scope *scope, const firesteel_node *node);
    const void *(*node_state)(const firesteel_node *node); /* of a registered kind; else NULL */
    firesteel_node *(*node_project)(firesteel_scope *scope, firesteel_node *input,
                                    firesteel_terms values);
    firesteel_node *(*node_filter)(firesteel_scope *scope, firesteel_node *input,
                                   firesteel_terms conjuncts);
    /* A node of a registered kind, which reads all the columns of its inputs. Its own have the
     * names and types of `columns`, and take the place of those that are columns already. */
    firesteel_node *(*node_extension)(firesteel_scope *scope, const char *kind, void *state,
                                      firesteel_node *const *inputs, firesteel_terms columns);

    /* ---- Physical plans */

    const char *(*operator_kind)(const firesteel_operator *op); /* as EXPLAIN shows it */
    firesteel_operator *(*operator_input)(const firesteel_operator *op, size_t index);
    firesteel_terms (*operator_columns)(firesteel_scope *scope, const firesteel_operator *op);
    double (*operator_rows)(const firesteel_operator *op); /* an estimate, or 0 */
    /* The operator of a registered kind of node, which gives the columns that `like` does. */
    firesteel_operator *(*operator_extension)(firesteel_scope *scope, const char *kind, void *state,
                                              firesteel_operator *const *inputs,
                                              const firesteel_operator *like);

    /* ---- For message handlers: a Relation or an Expression of Spark Connect's that is nested in
     * the message, and the builder's functions from part 1. None of them returns NULL. */

    firesteel_frame *(*connect_relation)(firesteel_builder *builder, const void *bytes,
                                         size_t size);
    firesteel_expr *(*connect_expression)(firesteel_builder *builder, const void *bytes,
                                          size_t size);
    __typeof__(firesteel_col) *expr_col;
    __typeof__(firesteel_parse) *expr_parse;
    __typeof__(firesteel_null) *expr_null;
    __typeof__(firesteel_boolean) *expr_boolean;
    __typeof__(firesteel_int) *expr_int;
    __typeof__(firesteel_bigint) *expr_bigint;
    __typeof__(firesteel_double) *expr_double;
    __typeof__(firesteel_string) *expr_string;
    __typeof__(firesteel_binary) *expr_binary;
    __typeof__(firesteel_call) *expr_call;
    __typeof__(firesteel_cast) *expr_cast;
    __typeof__(firesteel_as) *expr_as;
    __typeof__(firesteel_named) *expr_named;
    __typeof__(firesteel_order) *expr_order;
    __typeof__(firesteel_sql) *frame_sql;
    __typeof__(firesteel_table) *frame_table;
    __typeof__(firesteel_read) *frame_read;
    __typeof__(firesteel_read_stream) *frame_read_stream;
    __typeof__(firesteel_select) *frame_select;
    __typeof__(firesteel_filter) *frame_filter;
    __typeof__(firesteel_alias) *frame_alias;
    __typeof__(firesteel_join) *frame_join;
    __typeof__(firesteel_aggregate) *frame_aggregate;
    __typeof__(firesteel_sort) *frame_sort;
    __typeof__(firesteel_limit) *frame_limit;
    __typeof__(firesteel_distinct) *frame_distinct;
    __typeof__(firesteel_union) *frame_union;
};

#ifdef __cplusplus
}
#endif

#endif
