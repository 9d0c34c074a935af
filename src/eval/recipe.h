// What a function's `bind` was shown. The entry that it chooses and the data that it leaves are
// pointers, which cannot leave the process, so another process has it make them again.
#pragma once

#include "base/settings.h"
#include "functions/function.h"

typedef struct {
    size_t argument;
    const Vector *value;
} FoldedArgument;

typedef struct Recipe {
    Binding binding; // as it was before `bind`, without `ctx` and `fold`
    Settings settings;
    LIST(FoldedArgument) constants; // in the order in which they were asked for
} Recipe;

Recipe *recipe_new(const Binding *binding);
Status recipe_follow(Ctx *ctx, const Recipe *recipe, const Function **function, const void **bound);
