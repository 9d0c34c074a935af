// DROP TABLE and DROP VIEW.
#include "session/commands/cache.h"

static Status drop_stored(Command *command, const Target *target) {
    Ctx *ctx = command->ctx;
    Table *table;
    TRY(command_begin(command));
    TRY(table_find(ctx, command->catalog, target->name, &table));
    if (!table)
        return command->asked->if_exists ? OK : raise_no_relation(ctx, target->written);
    bool is_view = table_is_view(table);
    if (is_view != (command->asked->kind == COMMAND_DROP_VIEW))
        return raise_error(ctx, E_WRONG_COMMAND_FOR_OBJECT_TYPE, "%s is a %s. Use DROP %s.",
                           full_name_text(ctx, table->name), is_view ? "view" : "table",
                           is_view ? "VIEW" : "TABLE");
    uncache_table_readers(command, table);
    return table_drop(&command->transaction, table);
}

// DROP TABLE drops a temporary view too. Only dropTempView and its kin say which kind they mean.
Status command_drop_relation(Command *command) {
    Ctx *ctx = command->ctx;
    Query *query = command->query;
    Persistence persistence = command->asked->persistence;
    Target target = {0};
    TRY(command_resolve_name(command, command->asked->name, &target.written));
    TemporarySet *views = persistence == GLOBAL_TEMPORARY && target.written.count == 1
                              ? query->session->engine->global_views
                              : query_view_set(query, target.written);
    const char *name = target.written.items[target.written.count - 1];
    const TempView *view = views ? temporary_find(ctx, views, name) : NULL;
    if (view) {
        TRY(check_view_may_change(ctx, view));
        uncache_view(command, view);
        temporary_drop(ctx, views, name);
        return OK;
    }
    if (persistence != PERSISTENT)
        return command->asked->if_exists ? OK : raise_no_relation(ctx, target.written);
    TRY(full_name_of(ctx, target.written, query->environment.database, &target.name));
    return drop_stored(command, &target);
}
