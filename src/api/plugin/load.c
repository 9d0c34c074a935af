// Loading plug-ins, and the registrations that need no more than that.
#include "api/plugin/load.h"

#include "api/plugin/plugin.h"
#include "catalog/columns.h"
#include "sql/parser.h"
#include "vector/arrow/c_data.h"

#include <dlfcn.h>

Status registration_begin(firesteel_scope *scope, const void *given, void *copy, size_t size,
                          const char **name, Registrant *out) {
    if (!scope->loading)
        return raise_in_plugin(scope, "Only `load` can register anything.");
    if (!copy_sized(copy, size, given))
        return raise_in_plugin(scope, "What it registers has no size, or is a later release's.");
    if (!*name || !**name)
        return raise_in_plugin(scope, "What it registers has no name.");
    *name = name_copy(scope->arena, *name);
    *out = (Registrant){scope->registrant->plugin, *name};
    return OK;
}

Status registration_add(firesteel_scope *scope, ExtensionPoint point, const char *name,
                        const void *definition) {
    if (extension_find(scope->ctx, point, name))
        return raise_in_plugin(scope, "`%s` is registered already.", name);
    list_push(scope->arena, &scope->loading->extensions->lists[point], {name, definition});
    return OK;
}

// ---- Settings

typedef struct {
    ExtensionSetting setting;
    firesteel_setting given;
    Registrant registrant;
} PluginSetting;

static Status check_setting(Ctx *ctx, const ExtensionSetting *setting, const char *value) {
    const PluginSetting *own = (const PluginSetting *)setting;
    firesteel_scope scope = scope_for_batch(ctx, &own->registrant, ctx->arena);
    if (!own->given.check || scope_outcome(&scope, own->given.check(&scope, value)) == OK)
        return OK;
    return raise_error(ctx, E_INVALID_CONF_VALUE__REQUIREMENT, "%s", ctx->error.message);
}

static Status register_setting(firesteel_scope *scope, const firesteel_setting *given) {
    PluginSetting *own = NEW_ARRAY(scope->arena, PluginSetting, 1);
    TRY(registration_begin(scope, given, &own->given, sizeof own->given, &own->given.key,
                           &own->registrant));
    Str key = str_of(own->given.key);
    if (str_starts_with(key, STR("spark.")) || str_starts_with(key, STR("firesteel.")))
        return raise_in_plugin(scope, "The setting %s needs a prefix of its own.", key.data);
    own->setting =
        (ExtensionSetting){name_copy(scope->arena, own->given.default_value), check_setting};
    return registration_add(scope, EXTENSION_SETTING, key.data, own);
}

int host_register_setting(firesteel_scope *scope, const firesteel_setting *setting) {
    return scope_code(scope, register_setting(scope, setting));
}

// ---- Types

static Status register_type(firesteel_scope *scope, const firesteel_type *given) {
    Ctx *ctx = scope->ctx;
    firesteel_type type;
    TRY(registration_begin(scope, given, &type, sizeof type, &type.name, &(Registrant){0}));
    if (!strchr(type.name, '.') || !type.storage)
        return raise_in_plugin(scope, "The type %s needs a dot in its name, and a storage type.",
                               type.name);
    ExtensionType *own = NEW_ARRAY(scope->arena, ExtensionType, 1);
    TRY(sql_parse_type(ctx, type.storage, &own->storage));
    own->metadata = metadata_set(ctx, metadata_set(ctx, NULL, ARROW_EXTENSION_NAME, type.name),
                                 ARROW_EXTENSION_METADATA, type.metadata ? type.metadata : "");
    return registration_add(scope, EXTENSION_ARROW_TYPE, type.name, own);
}

int host_register_type(firesteel_scope *scope, const firesteel_type *type) {
    return scope_code(scope, register_type(scope, type));
}

// ---- Loading

static Status start_plugin(Ctx *ctx, Loading *loading, const firesteel_plugin *plugin) {
    if (plugin->abi_version != FIRESTEEL_ABI_VERSION)
        return raise_misuse(ctx, "It was built for ABI version %u, and this engine has version %d.",
                            plugin->abi_version, FIRESTEEL_ABI_VERSION);
    if (plugin->host_size > sizeof host_table)
        return raise_misuse(ctx, "It was built for a later release than " FIRESTEEL_VERSION ".");
    if (!plugin->name || !plugin->load)
        return raise_misuse(ctx, "It has no name, or no `load`.");
    const char *name = name_copy(ctx->arena, plugin->name);
    firesteel_scope scope = scope_for_planning(ctx, &(Registrant){name, "load"});
    scope.loading = loading;
    return scope_outcome(&scope, plugin->load(&host_table, &scope));
}

// It is never closed: its code may be needed for as long as the process lasts.
static Status open_plugin(Ctx *ctx, const char *path, const firesteel_plugin **out) {
    const char *file = strchr(path, '/') ? path : arena_printf(ctx->arena, "./%s", path);
    void *handle = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        return raise_misuse(ctx, "%s.", dlerror());
    __typeof__(firesteel_plugin_entry) *entry = dlsym(handle, "firesteel_plugin_entry");
    *out = entry ? entry() : NULL;
    return *out ? OK : raise_misuse(ctx, "It has no entry point, firesteel_plugin_entry.");
}

static Status blame_plugin(Ctx *ctx, const char *which) {
    return raise_misuse(ctx, "The plug-in %s cannot be loaded. %s", which, ctx->error.message);
}

typedef LIST(const firesteel_plugin *) PluginList;

// One that is named twice, as by a flag and by a Python package, is loaded once.
static Status start_once(Ctx *ctx, Loading *loading, const firesteel_plugin *plugin,
                         PluginList *started) {
    FOR_EACH (earlier, *started)
        if (*earlier == plugin)
            return OK;
    list_push(ctx->arena, started, plugin);
    return start_plugin(ctx, loading, plugin);
}

Status plugins_load(Ctx *ctx, Extensions *extensions, const void *linked) {
    const firesteel_plugin *const *plugins = linked, *plugin;
    char *paths = name_copy(ctx->arena, setting_text(ctx, "firesteel.plugins")), *rest;
    if (!paths && !plugins)
        return OK;
    Loading loading = {extensions, registry_new_layer(ctx->arena, ctx->functions)};
    PluginList started = {0};
    ctx->functions = loading.functions;
    for (char *path = paths ? strtok_r(paths, ",", &rest) : NULL; path;
         path = strtok_r(NULL, ",", &rest))
        if (open_plugin(ctx, path, &plugin) != OK ||
            start_once(ctx, &loading, plugin, &started) != OK)
            return blame_plugin(ctx, path);
    for (size_t i = 0; plugins && plugins[i]; i++)
        if (start_once(ctx, &loading, plugins[i], &started) != OK)
            return blame_plugin(ctx, arena_printf(ctx->arena, "plugins[%zu]", i));
    return rules_place(ctx, extensions);
}
