#include "base/extensions.h"

#include "base/thread.h"

#include <stdlib.h>

ExtensionList extensions_at(const Ctx *ctx, ExtensionPoint point) {
    return ctx->extensions ? ctx->extensions->lists[point] : (ExtensionList){0};
}

const void *extension_find(const Ctx *ctx, ExtensionPoint point, const char *name) {
    bool ignores_case = point == EXTENSION_SOURCE || point == EXTENSION_TABLE_FUNCTION;
    ExtensionList all = extensions_at(ctx, point);
    FOR_EACH (extension, all)
        if (ignores_case ? name_equal_ignoring_case(extension->name, name)
                         : strcmp(extension->name, name) == 0)
            return extension->definition;
    return NULL;
}

typedef struct State {
    const void *key;
    void *object;
    void (*destroy)(void *object);
    struct State *earlier;
} State;

struct SessionStates {
    pthread_mutex_t mutex;
    State *latest;
};

SessionStates *session_states_new(void) {
    SessionStates *states = heap_allocate(sizeof *states);
    pthread_mutex_init(&states->mutex, NULL);
    return states;
}

void session_states_free(SessionStates *states) {
    for (State *state = states->latest, *earlier; state; state = earlier) {
        earlier = state->earlier;
        if (state->destroy)
            state->destroy(state->object);
        free(state);
    }
    pthread_mutex_destroy(&states->mutex);
    free(states);
}

void *session_state(SessionStates *states, const void *key, void *(*create)(void *argument),
                    void (*destroy)(void *object), void *argument) {
    LOCKED(&states->mutex);
    for (const State *state = states->latest; state; state = state->earlier)
        if (state->key == key)
            return state->object;
    void *object = create(argument);
    if (!object)
        return NULL;
    State *state = heap_allocate(sizeof *state);
    *state = (State){key, object, destroy, states->latest};
    states->latest = state;
    return object;
}
