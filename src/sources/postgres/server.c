#include "sources/postgres/server.h"

#include "base/url.h"
#include "formats/options.h"
#include "storage/allowed.h"

#include <inttypes.h>

// The JDBC driver's properties, and libpq's names for them. A later one wins.
static const Setting equivalents[] = {
    {"user", "user"},
    {"password", "password"},
    {"sslmode", "sslmode"},
    {"sslcert", "sslcert"},
    {"sslkey", "sslkey"},
    {"sslpassword", "sslpassword"},
    {"sslrootcert", "sslrootcert"},
    {"channelBinding", "channel_binding"},
    {"gssEncMode", "gssencmode"},
    {"kerberosServerName", "krbsrvname"},
    {"ApplicationName", "application_name"},
    {"loginTimeout", "connect_timeout"},
    {"connectTimeout", "connect_timeout"},
    {"options", "options"},
};

static Status refuse_unbuilt(Ctx *ctx, SettingList properties) {
    static const Setting unbuilt[] = {
        {"driver", "org.postgresql.Driver"},
        {"connectionProvider", "basic"},
        {"targetServerType", "any"},
        {"keytab", ""},
        {"principal", ""},
        {"hint", ""},
        {"socketFactory", ""},
        {"sslfactory", "org.postgresql.ssl.LibPQFactory"},
        {"authenticationPluginClassName", ""},
    };
    for (size_t i = 0; i < COUNT_OF(unbuilt); i++)
        TRY(options_refuse(ctx, properties, unbuilt[i].key, unbuilt[i].value));
    return OK;
}

static void add_parameter(Ctx *ctx, Server *server, const char *key, const char *value) {
    if (value)
        list_push(ctx->arena, &server->parameters, (Setting){key, name_copy(ctx->arena, value)});
}

// host, host:port or [::1]:port, separated by commas.
static void add_hosts(Ctx *ctx, Server *server, char *addresses) {
    Text hosts = {ctx->arena}, ports = {ctx->arena};
    while (addresses) {
        char *host = strsep(&addresses, ","), *rest = host;
        if (*host == '[' && strchr(host, ']')) {
            rest = ++host;
            strsep(&rest, "]");
        }
        strsep(&rest, ":");
        text_printf(&hosts, "%s%s", *host ? host : "localhost", addresses ? "," : "");
        text_printf(&ports, "%s%s", rest ? rest : "5432", addresses ? "," : "");
    }
    add_parameter(ctx, server, "host", text_finish(&hosts));
    add_parameter(ctx, server, "port", text_finish(&ports));
}

// jdbc:postgresql://hosts/database?name=value&..., or jdbc:postgresql:database
static Status read_url(Ctx *ctx, const char *url, Server *server, SettingList *properties) {
    Str prefix = STR("jdbc:postgresql:");
    if (!url)
        return raise_bad_option(ctx, "The option `url` is required.");
    if (!str_starts_with(str_of(url), prefix))
        return raise_not_built(ctx, "A JDBC URL that does not begin with jdbc:postgresql:");
    char *query = name_copy(ctx->arena, url + prefix.length), *database = strsep(&query, "?");
    char *addresses = name_copy(ctx->arena, "");
    if (strchr(database, '@'))
        return raise_bad_option(ctx, "A JDBC URL cannot hold a user before its host. Use the "
                                     "options `user` and `password`.");
    if (name_starts_with(database, "//")) {
        database += 2;
        addresses = strsep(&database, "/");
    }
    add_hosts(ctx, server, addresses);
    if (database)
        add_parameter(ctx, server, "dbname",
                      url_decode(ctx->arena, str_of(database + (*database == '/'))));
    while (query) {
        char *value = strsep(&query, "&"), *key = strsep(&value, "=");
        list_push(ctx->arena, properties,
                  (Setting){key, value ? url_decode(ctx->arena, str_of(value)) : "true"});
    }
    return OK;
}

static Status add_settings(Ctx *ctx, SettingList properties, Server *server) {
    int64_t seconds = 0;
    TRY(options_get_integer(ctx, properties, "queryTimeout", &seconds));
    const Setting settings[] = {
        // Spark reads a timestamp without a zone in that of the machine, and not of the session.
        {"TimeZone", ctx->settings->machine_time_zone},
        {"DateStyle", "ISO"}, // as the driver sets it, for dates within what is read as text
        {"search_path", options_get(properties, "currentSchema")},
        {"statement_timeout", seconds ? arena_printf(ctx->arena, "%" PRId64 "s", seconds) : NULL},
    };
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (settings[i].value)
            list_push(ctx->arena, &server->settings,
                      (Setting){settings[i].key, name_copy(ctx->arena, settings[i].value)});
    return OK;
}

Status server_from_options(Ctx *ctx, SettingList options, Server *out) {
    SettingList properties = list_clone(ctx->arena, options);
    *out = (Server){.init_statement =
                        name_copy(ctx->arena, options_get(options, "sessionInitStatement"))};
    TRY(read_url(ctx, options_get(options, "url"), out, &properties));
    TRY(allowed_check(ctx, options_get(options, "url")));
    TRY(refuse_unbuilt(ctx, properties));
    bool wants_tls = false;
    TRY(options_get_flag(ctx, properties, "ssl", &wants_tls));
    add_parameter(ctx, out, "sslmode", wants_tls ? "verify-full" : NULL);
    add_parameter(ctx, out, "connect_timeout", "10");
    add_parameter(ctx, out, "application_name", "Firesteel");
    add_parameter(ctx, out, "client_encoding", "UTF8");
    for (size_t i = 0; i < COUNT_OF(equivalents); i++)
        add_parameter(ctx, out, equivalents[i].value, options_get(properties, equivalents[i].key));
    return add_settings(ctx, properties, out);
}
