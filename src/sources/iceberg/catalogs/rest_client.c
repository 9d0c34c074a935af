#include "sources/iceberg/catalogs/rest_client.h"

#include "base/thread.h"
#include "base/url.h"
#include "encoding/base64.h"
#include "sources/iceberg/document.h"
#include "sources/source_cache.h"
#include "storage/allowed.h"
#include "types/datetime/calendar.h"

enum { HTTP_UNAUTHORIZED = 401, HTTP_TOKEN_EXPIRED = 419 };
enum { SESSION_SECONDS = 3600 };

// What an engine keeps of a catalog between queries. Only sessions whose settings for the catalog
// are all the same, secrets included, share one.
typedef struct RestSession {
    pthread_mutex_t mutex; // guards what follows
    Arena *arena;
    const char *token; // one that the credential bought, or NULL
    int64_t renew_at;  // by the monotonic clock
    bool is_configured;
    SettingList options; // with the server's; they do not change once it is configured
} RestSession;

SettingList rest_options(const RestCatalog *catalog) { return catalog->session->options; }

const char *rest_escape(Ctx *ctx, const char *text) {
    Text out = {ctx->arena};
    url_encode(&out, text, "");
    return text_finish(&out);
}

const char *rest_escape_namespace(Ctx *ctx, const RestCatalog *catalog, NameList name) {
    Str separator = options_get_text(catalog->session->options, "namespace-separator", "%1F");
    Text out = {ctx->arena};
    FOR_EACH (part, name) {
        if (part > name.items)
            url_encode(&out, separator.data, "%");
        url_encode(&out, *part, "");
    }
    return text_finish(&out);
}

Status rest_check(Ctx *ctx, const RestCatalog *catalog, RestAnswer answer) {
    if (answer.status / 100 == 2)
        return OK;
    const char *message =
        json_member_text(ctx->arena, json_member(answer.body, "error"), "message");
    message =
        message ? message : json_member_text(ctx->arena, answer.body, "error"); // OAuth's form
    return raise_remote(ctx, "The catalog `%s` answers with the status %ld%s%s",
                        catalog->common.name, answer.status, message ? ": " : ".",
                        message ? message : "");
}

// ---- One exchange

static Status check_request(Ctx *ctx, const char *name, const HttpRequest *request) {
    Str url = str_of(request->url);
    if (!str_starts_with(url, STR("http://")) && !str_starts_with(url, STR("https://")))
        return raise_bad_option(ctx, "The catalog `%s` needs a `uri` that is http or https.", name);
    FOR_EACH (header, request->headers)
        if (strpbrk(header->key, "\r\n:") || strpbrk(header->value, "\r\n"))
            return raise_bad_option(ctx, "A header or token of the catalog `%s` has a line break.",
                                    name);
    return OK;
}

static Status exchange(Ctx *ctx, const RestCatalog *catalog, HttpRequest *request,
                       RestAnswer *out) {
    HttpResponse response;
    request->subject = arena_printf(ctx->arena, "the catalog `%s`", catalog->common.name);
    TRY(check_request(ctx, catalog->common.name, request));
    TRY(http_send(ctx, request, &response));
    out->status = response.status;
    if (json_parse(ctx, ctx->arena, response.body, &out->body) != OK)
        out->body = NULL;
    return OK;
}

// The server's address, without slashes at its end.
static Status server_address(Ctx *ctx, SettingList options, const char **out) {
    Str uri = options_get_text(options, "uri", "");
    while (str_ends_with(uri, STR("/")))
        uri.length--;
    *out = str_copy(ctx->arena, uri);
    return allowed_check(ctx, *out);
}

// ---- Signing in. The caller holds the session's mutex.

static const char *token_form(Ctx *ctx, SettingList options, const char *credential) {
    static const Setting fields[] = {{"scope", "catalog"}, {"audience"}, {"resource"}};
    const char *colon = strchr(credential, ':');
    Text form = {ctx->arena};
    text_printf(&form, "grant_type=client_credentials&client_secret=%s",
                rest_escape(ctx, colon ? colon + 1 : credential));
    if (colon)
        text_printf(&form, "&client_id=%s",
                    rest_escape(ctx, str_copy(ctx->arena,
                                              (Str){credential, (size_t)(colon - credential)})));
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const char *value = options_get(options, fields[i].key);
        if (value || fields[i].value)
            text_printf(&form, "&%s=%s", fields[i].key,
                        rest_escape(ctx, value ? value : fields[i].value));
    }
    return text_finish(&form);
}

static Status buy_token(Ctx *ctx, RestCatalog *catalog, const char *credential) {
    RestSession *session = catalog->session;
    const char *server, *url = options_get(session->options, "oauth2-server-uri");
    TRY(server_address(ctx, session->options, &server));
    if (!url || !strstr(url, "://"))
        url = arena_printf(ctx->arena, "%s/%s", server, url ? url : "v1/oauth/tokens");
    TRY(allowed_check(ctx, url));
    Setting type = {"Content-Type", "application/x-www-form-urlencoded"};
    HttpRequest request = {"POST", url, .headers = {&type, 1},
                           .body = str_of(token_form(ctx, session->options, credential))};
    RestAnswer answer;
    TRY(exchange(ctx, catalog, &request, &answer));
    TRY(rest_check(ctx, catalog, answer));
    session->token = json_member_text(session->arena, answer.body, "access_token");
    int64_t seconds = json_member_integer(answer.body, "expires_in", SESSION_SECONDS);
    session->renew_at =
        clock_nanoseconds() + MIN(MAX(seconds, 0), SESSION_SECONDS) * (NANOS_PER_SECOND / 10 * 9);
    return session->token
               ? OK
               : raise_remote(ctx, "The catalog `%s` gave no access token.", catalog->common.name);
}

static const char *basic_authorization(Ctx *ctx, SettingList options, const char *user) {
    Str pair = str_of(arena_printf(ctx->arena, "%s:%s", user,
                                   options_get_text(options, "rest.auth.basic.password", "").data));
    Text text = {ctx->arena};
    text_add(&text, "Basic ");
    text_add_base64(&text, pair);
    return text_finish(&text);
}

// `refused` is what the server just turned down, or NULL. `out` is NULL if nothing is needed.
static Status authorization(Ctx *ctx, RestCatalog *catalog, const char *refused, const char **out) {
    RestSession *session = catalog->session;
    LOCKED(&session->mutex);
    const char *credential = options_get(session->options, "credential");
    const char *user = options_get(session->options, "rest.auth.basic.username");
    const char *token = session->token ? session->token : options_get(session->options, "token");
    bool is_spent = !token || (refused && str_ends_with(str_of(refused), str_of(token))) ||
                    (session->token && clock_nanoseconds() >= session->renew_at);
    if (credential && is_spent) {
        TRY(buy_token(ctx, catalog, credential));
        token = session->token;
    }
    *out = token  ? arena_printf(ctx->arena, "Bearer %s", token)
           : user ? basic_authorization(ctx, session->options, user)
                  : NULL;
    return OK;
}

// ---- Requests

static Status send_signed(Ctx *ctx, RestCatalog *catalog, SettingList options, const char *url,
                          RestRequest *asked, RestAnswer *out) {
    const char *refused = NULL, *signature;
    for (int round = 0; round < 2; round++, refused = signature) {
        TRY(authorization(ctx, catalog, refused, &signature));
        HttpRequest request = {asked->method, url, .body = str_of(asked->body ? asked->body : ""),
                               .attempts = strcmp(asked->method, "GET") == 0 ? 0 : 1};
        list_push(ctx->arena, &request.headers, (Setting){"Content-Type", "application/json"});
        FOR_EACH (option, options)
            if (name_starts_with(option->key, "header."))
                list_push(ctx->arena, &request.headers,
                          (Setting){option->key + strlen("header."), option->value});
        if (signature && !options_get(request.headers, "Authorization"))
            list_push(ctx->arena, &request.headers, (Setting){"Authorization", signature});
        asked->is_sent = true;
        TRY(exchange(ctx, catalog, &request, out));
        if (out->status != HTTP_UNAUTHORIZED && out->status != HTTP_TOKEN_EXPIRED)
            break;
        asked->is_sent = false;
        if (!options_get(options, "credential"))
            break;
    }
    return OK;
}

Status rest_send(Ctx *ctx, RestCatalog *catalog, RestRequest *request, RestAnswer *out) {
    SettingList options = catalog->session->options;
    const char *server, *prefix = options_get_text(options, "prefix", "").data;
    TRY(server_address(ctx, options, &server));
    Text url = {ctx->arena};
    text_printf(&url, "%s/v1/", server);
    url_encode(&url, prefix, "%/:@=,"); // a server gives it as it is to be sent
    text_printf(&url, "%s%s", *prefix ? "/" : "", request->path);
    return send_signed(ctx, catalog, options, text_finish(&url), request, out);
}

// ---- Configuration

static Status session_new(UNUSED Ctx *ctx, Arena *arena, UNUSED const FileInfo *key, void **out) {
    *out = NEW(arena, RestSession, PTHREAD_MUTEX_INITIALIZER, arena);
    return OK;
}

// A key that is there already takes the new value.
static void overlay(Arena *arena, SettingList *options, SettingList more) {
    FOR_EACH (option, more) {
        size_t at = 0;
        while (at < options->count && strcmp(options->items[at].key, option->key) != 0)
            at++;
        if (at == options->count)
            list_push(arena, options, (Setting){name_copy(arena, option->key)});
        options->items[at].value = name_copy(arena, option->value);
    }
}

static void adopt_options(RestCatalog *catalog, const Json *configuration) {
    RestSession *session = catalog->session;
    Arena *arena = session->arena;
    LOCKED(&session->mutex);
    if (session->is_configured)
        return;
    SettingList options = member_pairs(arena, configuration, "defaults");
    overlay(arena, &options, catalog->common.options);
    overlay(arena, &options, member_pairs(arena, configuration, "overrides"));
    session->options = options;
    session->is_configured = configuration != NULL;
}

static bool is_configured(RestSession *session) {
    LOCKED(&session->mutex);
    return session->is_configured;
}

Status rest_connect(Ctx *ctx, RestCatalog *catalog) {
    SettingList options = catalog->common.options;
    FileInfo key = {document_pairs(ctx->arena, options),
                    .modified = clock_nanoseconds() / NANOS_PER_SECOND / SESSION_SECONDS};
    if (!catalog->session)
        TRY(source_cache_get(ctx, catalog->common.cache, &key, session_new,
                             (void **)&catalog->session));
    if (is_configured(catalog->session))
        return OK;
    const char *server, *warehouse = options_get(options, "warehouse");
    RestAnswer answer;
    adopt_options(catalog, NULL);
    TRY(server_address(ctx, options, &server));
    TRY(send_signed(ctx, catalog, options,
                    arena_printf(ctx->arena, "%s/v1/config%s%s", server,
                                 warehouse ? "?warehouse=" : "",
                                 warehouse ? rest_escape(ctx, warehouse) : ""),
                    &(RestRequest){"GET"}, &answer));
    TRY(rest_check(ctx, catalog, answer));
    if (!json_is(answer.body, JSON_OBJECT))
        return raise_remote(ctx, "The server of `%s` is no Iceberg REST catalog.",
                            catalog->common.name);
    adopt_options(catalog, answer.body);
    return OK;
}
