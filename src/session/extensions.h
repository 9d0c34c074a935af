// The definitions of the extensions that sessions and their front ends use.
#pragma once

#include "base/extensions.h"
#include "spec/spec.h"

typedef struct ExtensionSetting ExtensionSetting;

struct ExtensionSetting {
    const char *fallback; // may be NULL
    Status (*check)(Ctx *ctx, const ExtensionSetting *setting, const char *value);
};

// Translates the messages of Spark Connect's own that are nested in an extension's.
typedef struct {
    Ctx *ctx; // has the error after a failure
    void *translator;
    Status (*relation)(void *translator, Str bytes, Spec **out);
    Status (*expression)(void *translator, Str bytes, SpecExpr **out);
} MessageReader;

typedef struct MessageHandler MessageHandler;

// It gives a new Spec, a SpecExpr, or for a command a Spec to run or NULL.
struct MessageHandler {
    Status (*handle)(Ctx *ctx, const MessageHandler *handler, const MessageReader *reader,
                     Str bytes, Spec **relation, SpecExpr **expression);
};
