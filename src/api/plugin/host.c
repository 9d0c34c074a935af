// The function table, and the scopes that callbacks are given.
#include "api/plugin/plugin.h"

#include <stdarg.h>
#include <stdio.h>

#define OWN_MEMBER(name) .name = host_##name,

const firesteel_host host_table = {.size = sizeof host_table,
                                   .expr_col = firesteel_col,
                                   .expr_parse = firesteel_parse,
                                   .expr_null = firesteel_null,
                                   .expr_boolean = firesteel_boolean,
                                   .expr_int = firesteel_int,
                                   .expr_bigint = firesteel_bigint,
                                   .expr_double = firesteel_double,
                                   .expr_string = firesteel_string,
                                   .expr_binary = firesteel_binary,
                                   .expr_call = firesteel_call,
                                   .expr_cast = firesteel_cast,
                                   .expr_as = firesteel_as,
                                   .expr_named = firesteel_named,
                                   .expr_order = firesteel_order,
                                   .frame_sql = firesteel_sql,
                                   .frame_table = firesteel_table,
                                   .frame_read = firesteel_read,
                                   .frame_read_stream = firesteel_read_stream,
                                   .frame_select = firesteel_select,
                                   .frame_filter = firesteel_filter,
                                   .frame_alias = firesteel_alias,
                                   .frame_join = firesteel_join,
                                   .frame_aggregate = firesteel_aggregate,
                                   .frame_sort = firesteel_sort,
                                   .frame_limit = firesteel_limit,
                                   .frame_distinct = firesteel_distinct,
                                   .frame_union = firesteel_union,
                                   HOST_FUNCTIONS(OWN_MEMBER)};

firesteel_scope scope_for_planning(Ctx *ctx, const Registrant *registrant) {
    return (firesteel_scope){ctx, registrant, ctx->arena, ctx->arena, .may_defer = true};
}

firesteel_scope scope_for_batch(Ctx *ctx, const Registrant *registrant, Arena *scratch) {
    return (firesteel_scope){ctx, registrant, scratch, scratch};
}

// A failure counts even if the plug-in went on as if there had been none.
Status scope_outcome(firesteel_scope *scope, int code) {
    if (code != 0 && !scope->has_failed)
        return raise_in_plugin(scope, "It gave no reason.");
    return scope->has_failed ? FAILED : OK;
}

int scope_code(firesteel_scope *scope, Status status) {
    scope->has_failed |= status != OK;
    return status != OK;
}

// The first failure is the cause of any others.
int host_fail(firesteel_scope *scope, const char *format, ...) {
    const Registrant *who = scope->registrant;
    char reason[ERROR_MESSAGE_SIZE];
    if (scope->has_failed)
        return 1;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    if (scope->loading)
        return scope_code(scope, raise_misuse(scope->ctx, "%s", reason));
    return scope_code(scope, raise_error(scope->ctx, E_FAILED_EXECUTE_UDF,
                                         "`%s` of the plug-in %s failed: %s", who->name,
                                         who->plugin, reason));
}

int host_check(firesteel_scope *scope) { return scope_code(scope, check_limits(scope->ctx)); }

void *host_data(const firesteel_scope *scope) { return scope->registrant->data; }

void *host_allocate(firesteel_scope *scope, size_t size) {
    void *memory = arena_reserve(scope->ctx, scope->arena, size);
    scope->has_failed |= !memory;
    return memory ? memset(memory, 0, size) : NULL;
}

int host_defer(firesteel_scope *scope, void (*cleanup)(void *), void *object) {
    if (scope->may_defer) {
        arena_defer(scope->arena, cleanup, object);
        return 0;
    }
    cleanup(object);
    return host_fail(scope, "Nothing can be deferred in this callback.");
}

int host_write(firesteel_scope *scope, const void *bytes, size_t size) {
    if (!scope->output)
        return host_fail(scope, "This callback has no output to write to.");
    if (size > pool_limit(scope->ctx->pool))
        return scope_code(scope, raise_out_of_memory(scope->ctx, size));
    text_append(scope->output, (Str){bytes, size});
    return 0;
}

const char *host_setting(const firesteel_scope *scope, const char *key) {
    const char *value = settings_get(scope->ctx->settings, key);
    const ExtensionSetting *own = value ? NULL : extension_find(scope->ctx, EXTENSION_SETTING, key);
    return own ? own->fallback : value;
}

static void *create_state(void *type) { return ((const firesteel_state_type *)type)->create(); }

void *host_session_state(firesteel_scope *scope, const firesteel_state_type *type) {
    firesteel_state_type known;
    if (!copy_sized(&known, sizeof known, type) || !known.create) {
        host_fail(scope, "A type of state has no size or no `create`, or is a later release's.");
        return NULL;
    }
    SessionStates *states = scope->ctx->states;
    void *state = states ? session_state(states, type, create_state, known.destroy, &known) : NULL;
    if (!state)
        host_fail(scope, states ? "Its state could not be made." : "There is no session here.");
    return state;
}
