#include "eval/recipe.h"

static Binding binding_copy(Arena *arena, const Binding *binding) {
    Binding copy = *binding;
    copy.arguments = arena_copy(arena, binding->arguments, binding->count * sizeof(Argument));
    copy.ctx = NULL;
    copy.fold = NULL;
    return copy;
}

Recipe *recipe_new(const Binding *binding) {
    Ctx *ctx = binding->ctx;
    return NEW(ctx->arena, Recipe, binding_copy(ctx->arena, binding), *ctx->settings);
}

typedef struct {
    Binding binding; // first, so that `fold` can find the rest
    const Recipe *recipe;
    size_t constants_used;
} Replay;

// An argument that is not next on the list could not be folded the first time either.
static Status fold_again(Binding *binding, size_t index, const Vector **out) {
    Replay *replay = (Replay *)binding;
    size_t next = replay->constants_used;
    if (next == replay->recipe->constants.count ||
        replay->recipe->constants.items[next].argument != index)
        return raise_error(binding->ctx, E_INTERNAL_ERROR, "Argument %zu of `%s` has no value.",
                           index + 1, binding->name);
    *out = replay->recipe->constants.items[replay->constants_used++].value;
    return OK;
}

Status recipe_follow(Ctx *ctx, const Recipe *recipe, const Function **function,
                     const void **bound) {
    Replay replay = {binding_copy(ctx->arena, &recipe->binding), recipe};
    replay.binding.ctx = ctx;
    replay.binding.fold = fold_again;
    const Settings *settings = ctx->settings;
    ctx->settings = &recipe->settings;
    Status status = recipe->binding.function->bind(&replay.binding);
    ctx->settings = settings;
    *function = replay.binding.function;
    *bound = replay.binding.data;
    return status;
}
