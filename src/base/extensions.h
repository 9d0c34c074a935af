// What plug-ins have added to an engine, by kind and name. It is filled in while the engine starts
// and never changes afterwards. Each folder says what the definitions of its own kinds are.
#pragma once

#include "base/context.h"

typedef enum {
    EXTENSION_SETTING,        // session/extensions.h
    EXTENSION_ARROW_TYPE,     // api/plugin/plugin.h
    EXTENSION_NODE,           // an ExtensionKind
    EXTENSION_SOURCE,         // sources/source.h
    EXTENSION_TABLE_FUNCTION, // likewise
    // These three are ExtensionRules, in the order in which they run.
    EXTENSION_ANALYZER_RULE,
    EXTENSION_LOGICAL_RULE,
    EXTENSION_PHYSICAL_RULE,
    // By the type URL of Spark Connect's message: session/extensions.h.
    EXTENSION_RELATION_MESSAGE,
    EXTENSION_EXPRESSION_MESSAGE,
    EXTENSION_COMMAND_MESSAGE,
    EXTENSION_KIND_COUNT,
} ExtensionPoint;

typedef struct {
    const char *name;
    const void *definition;
} Extension;

typedef LIST(Extension) ExtensionList;

struct Extensions {
    ExtensionList lists[EXTENSION_KIND_COUNT];
};

typedef struct ExtensionRule ExtensionRule;

struct ExtensionRule {
    size_t position; // of the built-in rule before which it runs
    // `root` is the slot of a Plan or, for a physical rule, of an Operator.
    Status (*apply)(Ctx *ctx, const ExtensionRule *rule, void *root);
};

ExtensionList extensions_at(const Ctx *ctx, ExtensionPoint point);
// NULL if there is none. Sources and table functions match in any letter case.
const void *extension_find(const Ctx *ctx, ExtensionPoint point, const char *name);

// The state that plug-ins keep for one session: an object for each key. Safe between threads.
SessionStates *session_states_new(void);
void session_states_free(SessionStates *states);
// Gives the key's object, which `create` makes at first use. NULL if that gives NULL.
void *session_state(SessionStates *states, const void *key, void *(*create)(void *argument),
                    void (*destroy)(void *object), void *argument);
