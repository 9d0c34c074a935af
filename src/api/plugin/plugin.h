// What the parts of the plug-in interface share. To the engine, a firesteel_column is a flat
// Vector, a firesteel_term an Expr, a firesteel_node a Plan and a firesteel_operator an Operator.
#pragma once

#include "api/api.h"
#include "functions/registry.h"
#include "plan/extension.h"

// What is being filled in while plug-ins load.
typedef struct {
    Extensions *extensions;
    Registry *functions;
} Loading;

// Who registered something.
typedef struct {
    const char *plugin, *name;
    void *data;
} Registrant;

struct firesteel_scope {
    Ctx *ctx;
    const Registrant *registrant;
    Arena *scratch; // for columns
    Arena *arena;   // for `allocate`
    bool may_defer; // that arena is never rewound
    bool has_failed;
    Text *output;     // for `write`, or NULL
    Loading *loading; // only in `load`
};

extern const firesteel_host host_table;

// What it allocates and defers lasts as long as ctx->arena.
firesteel_scope scope_for_planning(Ctx *ctx, const Registrant *registrant);
firesteel_scope scope_for_batch(Ctx *ctx, const Registrant *registrant, Arena *scratch);
// The outcome of a callback that returned `code`.
Status scope_outcome(firesteel_scope *scope, int code);
// What a function of the table returns. It notes a failure.
int scope_code(firesteel_scope *scope, Status status);
// Raises an error that names the plug-in.
#define raise_in_plugin(scope, ...) (host_fail(scope, __VA_ARGS__), status_failed())

// Copies what is being registered, whose name is `*name` once it is copied, and fills in `out`
// but for the data.
Status registration_begin(firesteel_scope *scope, const void *given, void *copy, size_t size,
                          const char **name, Registrant *out);
// Fails if the name is taken.
Status registration_add(firesteel_scope *scope, ExtensionPoint point, const char *name,
                        const void *definition);

// An EXTENSION_ARROW_TYPE.
typedef struct {
    const Type *storage;
    const char *metadata; // of its columns
} ExtensionType;

static inline Vector *vector_of(const firesteel_column *column) { return (Vector *)column; }
static inline firesteel_column *column_of(const Vector *vector) {
    return (firesteel_column *)vector;
}

static inline firesteel_terms terms_of(ExprList exprs) {
    return (firesteel_terms){exprs.count, (const firesteel_term *const *)exprs.items};
}

static inline firesteel_batch batch_of(const Vector *const *columns, size_t width, size_t rows) {
    return (firesteel_batch){rows, width, (firesteel_column **)columns};
}

// Sets the numbers of a new vector to zero, so that what a plug-in leaves unset is not junk.
Vector *vector_zeroed(Vector *vector);
// Checks the NULLs of what a plug-in filled in, because the optimizer has relied on the schema.
Status check_declared_nulls(firesteel_scope *scope, const Column *column, const Vector *vector);

// Puts each phase's rules in order, once all are registered.
Status rules_place(Ctx *ctx, Extensions *extensions);

// host_NAME is the table's member NAME.
// clang-format off
#define HOST_FUNCTIONS(X)                                                                          \
    X(register_function) X(register_source) X(register_table_function) X(register_rule)            \
    X(register_node_kind) X(register_setting) X(register_type) X(register_message_handler)         \
    X(fail) X(check) X(data) X(allocate) X(defer) X(write) X(setting) X(session_state)             \
    X(length) X(column_type) X(values) X(validity) X(set_null) X(bytes) X(set_bytes) X(child)      \
    X(elements) X(set_elements) X(column_new) X(take)                                              \
    X(term_function) X(term_inputs) X(term_name) X(term_type) X(term_constant) X(term_order)       \
    X(term_position) X(term_follows_from) X(term_call) X(term_literal) X(term_declare)             \
    X(node_kind) X(node_input) X(node_terms) X(node_columns) X(node_state) X(node_project)         \
    X(node_filter) X(node_extension)                                                               \
    X(operator_kind) X(operator_input) X(operator_columns) X(operator_rows) X(operator_extension)  \
    X(connect_relation) X(connect_expression)
// clang-format on

#define DECLARE_HOST_FUNCTION(name) __typeof__(*((firesteel_host *)0)->name) host_##name;
HOST_FUNCTIONS(DECLARE_HOST_FUNCTION)

// The registered kind of that name, or NULL with the scope failed.
const ExtensionKind *scope_node_kind(firesteel_scope *scope, const char *name);
