// Requests to an Iceberg REST catalog: its configuration, its addresses, and signing in.
#pragma once

#include "sources/iceberg/catalogs/catalog.h"
#include "storage/http.h"

typedef struct {
    IcebergCatalog common;
    struct RestSession *session; // once it has been asked something
} RestCatalog;

typedef struct {
    const char *method;
    const char *path; // under /v1/ and the prefix, and escaped
    const char *body; // JSON, or NULL
    bool is_sent;     // is set once the server may have seen it
} RestRequest;

typedef struct {
    long status;
    const Json *body; // NULL if it is no JSON
} RestAnswer;

// Fetches the configuration, unless the engine has it. The functions after this one need it.
Status rest_connect(Ctx *ctx, RestCatalog *catalog);
SettingList rest_options(const RestCatalog *catalog); // with the server's
// As one part of a URL.
const char *rest_escape(Ctx *ctx, const char *text);
const char *rest_escape_namespace(Ctx *ctx, const RestCatalog *catalog, NameList name);
// Fails only if there is no answer. Only a GET is repeated, but for signing in again.
Status rest_send(Ctx *ctx, RestCatalog *catalog, RestRequest *request, RestAnswer *out);
// Fails with what the server said, unless it succeeded.
Status rest_check(Ctx *ctx, const RestCatalog *catalog, RestAnswer answer);
