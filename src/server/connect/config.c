// Config: spark.conf, the builder's options, and what the client reads for itself.
#include "base/secrets.h"
#include "server/connect/service.h"

static void put_pair(Request *request, const char *key, const char *value) {
    PROTO_NESTED (&request->reply, ConfigResponse_pairs) {
        put_KeyValue_key(&request->reply, key);
        if (value)
            put_KeyValue_value(&request->reply, value);
    }
}

static const char *pair_value(Proto *pair) {
    return proto_has(pair, KeyValue_value) ? get_KeyValue_value(pair) : NULL;
}

static Status set_one(Request *request, const char *key, const char *value) {
    if (!value)
        return raise_as(request->ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                        "The setting \"%s\" cannot be set to null.", key);
    return query_set_setting(request->query, key, value);
}

static Status config_set(Request *request, Proto *set) {
    ProtoList pairs = get_ConfigSet_pairs(set);
    bool is_silent = get_ConfigSet_silent(set);
    FOR_EACH (pair, pairs) {
        if (set_one(request, get_KeyValue_key(*pair), pair_value(*pair)) == OK)
            continue;
        if (!is_silent)
            return FAILED;
        put_ConfigResponse_warnings(&request->reply,
                                    error_describe(request->arena, &request->ctx->error));
    }
    return OK;
}

static Status config_unset(Request *request, Proto *unset) {
    NameList keys = get_ConfigUnset_keys(unset);
    FOR_EACH (key, keys)
        TRY(query_unset_setting(request->query, *key));
    return OK;
}

static Status config_get(Request *request, Proto *get) {
    NameList keys = get_ConfigGet_keys(get);
    FOR_EACH (key, keys) {
        const char *value = settings_get(request->ctx->settings, *key);
        if (!value && !setting_is_known(*key))
            return raise_error(request->ctx, E_SQL_CONF_NOT_FOUND, "There is no setting \"%s\".",
                               *key);
        put_pair(request, *key, value);
    }
    return OK;
}

static Status config_get_option(Request *request, Proto *get) {
    NameList keys = get_ConfigGetOption_keys(get);
    FOR_EACH (key, keys)
        put_pair(request, *key, settings_get(request->ctx->settings, *key));
    return OK;
}

// The caller's default wins over the built-in one.
static Status config_get_with_default(Request *request, Proto *get) {
    ProtoList pairs = get_ConfigGetWithDefault_pairs(get);
    FOR_EACH (pair, pairs) {
        const char *key = get_KeyValue_key(*pair), *fallback = pair_value(*pair);
        const char *value = settings_explicit(request->ctx->settings, key);
        put_pair(request, key, value ? value : fallback);
    }
    return OK;
}

static Status config_get_all(Request *request, Proto *get) {
    Str prefix = str_of(get_ConfigGetAll_prefix(get));
    FOR_EACH (entry, request->ctx->settings->entries)
        if (str_starts_with(str_of(entry->key), prefix))
            put_pair(request, entry->key + prefix.length,
                     text_names_secret(entry->key) ? REDACTED : entry->value);
    return OK;
}

static Status config_is_modifiable(Request *request, Proto *question) {
    NameList keys = get_ConfigIsModifiable_keys(question);
    FOR_EACH (key, keys)
        put_pair(request, *key,
                 setting_is_known(*key) && !setting_is_static(*key) ? "true" : "false");
    return OK;
}

static const struct {
    Proto *(*get)(Proto *operation);
    Status (*run)(Request *request, Proto *message);
} operations[] = {
    {get_ConfigOperation_get, config_get},
    {get_ConfigOperation_get_with_default, config_get_with_default},
    {get_ConfigOperation_get_option, config_get_option},
    {get_ConfigOperation_get_all, config_get_all},
    {get_ConfigOperation_set, config_set},
    {get_ConfigOperation_unset, config_unset},
    {get_ConfigOperation_is_modifiable, config_is_modifiable},
};

Status handle_config(Request *request) {
    request_start_query(request);
    Proto *operation = get_ConfigRequest_operation(request->message);
    for (size_t i = 0; i < COUNT_OF(operations); i++) {
        Proto *message = operations[i].get(operation);
        if (message)
            return operations[i].run(request, message);
    }
    return proto_refuse(request->ctx, operation ? operation : request->message);
}
