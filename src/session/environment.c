// What the analyzer may ask of a session.
#include "session/commands/command.h"

static const char *global_database(const Ctx *ctx) {
    return setting_text(ctx, "spark.sql.globalTempDatabase");
}

ViewSet *query_view_set(Query *query, NameList name) {
    Ctx *ctx = &query->ctx;
    if (name.count == 1)
        return query->session->views;
    if (name.count == 2 && catalog_names_match(ctx, name.items[0], global_database(ctx)))
        return query->session->engine->global_views;
    return NULL;
}

static Relation relation_of_view(Ctx *ctx, const TempView *view) {
    NameList name = {0};
    if (view->is_global)
        list_push(ctx->arena, &name, global_database(ctx));
    list_push(ctx->arena, &name, view->name);
    if (view->plan)
        return (Relation){.name = name, .plan = view->plan};
    return (Relation){.name = name,
                      .sql = view->sql,
                      .schema = view->schema,
                      .query_columns = view->query_columns,
                      .settings = view->settings,
                      .database = view->database};
}

static Status find_relation(Ctx *ctx, const Environment *environment, Lookup lookup,
                            Relation *out) {
    Query *query = environment->session;
    ViewSet *views = lookup.skip_temporary ? NULL : query_view_set(query, lookup.parts);
    const char *name = lookup.parts.items[lookup.parts.count - 1];
    const TempView *view = views ? view_set_find(ctx, views, name) : NULL;
    if (view) {
        list_push(ctx->arena, &query->views_read, view);
        *out = relation_of_view(ctx, view);
    }
    return OK;
}

static NameList relation_names(Ctx *ctx, const Environment *environment) {
    Query *query = environment->session;
    return view_set_names(ctx, query->session->views);
}

static Status run_command(UNUSED Ctx *ctx, const Environment *environment, const Spec *command,
                          Plan **out) {
    return command_run(environment->session, command, out);
}

static Status collect(UNUSED Ctx *ctx, const Environment *environment, Plan *plan, Batch *out) {
    return query_collect(environment->session, plan, out);
}

Environment environment_of(Query *query) {
    return (Environment){.session = query,
                         .sources = query->session->engine->sources,
                         .database = "default",
                         .find_relation = find_relation,
                         .relation_names = relation_names,
                         .run_command = run_command,
                         .collect = collect};
}
