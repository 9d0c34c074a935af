// What a writer's options mean to an Iceberg table, where that is not what they mean to others.
#include "session/commands/iceberg/iceberg.h"

static bool reads_no_column(const SpecExpr *expr) {
    if (stack_is_low() || (expr->kind != SPEC_EXPR_LITERAL && expr->kind != SPEC_EXPR_CALL))
        return false;
    FOR_EACH (input, expr->inputs)
        if (!reads_no_column(*input))
            return false;
    return true;
}

static Status is_always_true(Command *command, SpecExpr *condition, bool *out) {
    const Vector *value = NULL;
    if (condition && reads_no_column(condition))
        TRY(command_evaluate(command, condition, &value));
    *out = value && value->type->kind == TYPE_BOOLEAN && vector_is_valid(value, 0) &&
           vector_integer(value, 0);
    return OK;
}

// Of two options with one key, the later counts.
static void override_option(Arena *arena, SettingList *options, const char *key,
                            const char *value) {
    *options = list_clone(arena, *options);
    list_push(arena, options, (Setting){key, value});
}

Status external_settle_insert(Command *command, bool names_partition, SpecInsert *insert) {
    Ctx *ctx = command->ctx;
    SettingList *options = &insert->options;
    const char *merges = options_get(*options, "merge-schema");
    if (merges)
        override_option(ctx->arena, options, "mergeSchema", merges);
    if (!insert->overwrite && !insert->replace_where && !insert->replaces_partitions)
        return OK;
    TRY(options_refuse(ctx, *options, "isolation-level", ""));
    TRY(options_refuse(ctx, *options, "replaceWhere", ""));
    // Spark takes this from the session alone, and not from the option.
    const char *mode = setting_text(ctx, "spark.sql.sources.partitionOverwriteMode");
    bool replaces_all;
    TRY(is_always_true(command, insert->replace_where, &replaces_all));
    if (replaces_all) {
        insert->replace_where = NULL;
        insert->overwrite = true;
        mode = "static";
    }
    // Iceberg's own option narrows only an overwrite of the whole table.
    if (!names_partition &&
        str_equal_ignoring_case(options_get_text(*options, "overwrite-mode", ""), STR("dynamic")))
        mode = "dynamic";
    override_option(ctx->arena, options, "partitionOverwriteMode", mode);
    return OK;
}
