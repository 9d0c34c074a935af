// Spark hands `kafka.` options to the Java client. Here each is translated, or refused by name.
// Nothing passes unlisted, since librdkafka has properties that load libraries and run commands.
#include "sources/kafka/client.h"

#include "storage/allowed.h"
#include "storage/storage.h"

#define PREFIX "kafka."

typedef enum { FOR_BOTH, FOR_READING, FOR_WRITING, NO_EFFECT, SEE_BELOW, NOT_IN_SPARK } Use;

static const struct {
    const char *name;
    Use use;
    const char *property; // NULL if it has the same name
} known[] = {
    {"bootstrap.servers"},
    {"client.id"},
    {"client.rack"},
    {"connections.max.idle.ms"},
    {"metadata.max.age.ms"},
    {"reconnect.backoff.max.ms"},
    {"reconnect.backoff.ms"},
    {"security.protocol"},
    {"ssl.key.password"},
    {"ssl.keystore.password"},
    {"ssl.keystore.certificate.chain", FOR_BOTH, "ssl.certificate.pem"},
    {"ssl.keystore.key", FOR_BOTH, "ssl.key.pem"},
    {"ssl.truststore.certificates", FOR_BOTH, "ssl.ca.pem"},
    {"check.crcs", FOR_READING},
    {"fetch.max.bytes", FOR_READING},
    {"fetch.max.wait.ms", FOR_READING, "fetch.wait.max.ms"},
    {"fetch.min.bytes", FOR_READING},
    {"isolation.level", FOR_READING},
    {"max.partition.fetch.bytes", FOR_READING},
    {"acks", FOR_WRITING},
    {"batch.size", FOR_WRITING},
    {"compression.type", FOR_WRITING},
    {"delivery.timeout.ms", FOR_WRITING},
    {"enable.idempotence", FOR_WRITING},
    {"linger.ms", FOR_WRITING},
    {"max.in.flight.requests.per.connection", FOR_WRITING},
    {"max.request.size", FOR_WRITING, "message.max.bytes"},
    {"request.timeout.ms", FOR_WRITING},
    {"retries", FOR_WRITING},
    {"retry.backoff.ms", FOR_WRITING},
    // Offsets are the query's own, so no consumer group is joined.
    {"group.id", NO_EFFECT},
    {"heartbeat.interval.ms", NO_EFFECT},
    {"max.poll.interval.ms", NO_EFFECT},
    {"max.poll.records", NO_EFFECT},
    {"session.timeout.ms", NO_EFFECT},
    {"default.api.timeout.ms", SEE_BELOW},
    {"sasl.jaas.config", SEE_BELOW},
    {"sasl.mechanism", SEE_BELOW},
    {"ssl.endpoint.identification.algorithm", SEE_BELOW},
    {"ssl.keystore.location", SEE_BELOW},
    {"ssl.keystore.type", SEE_BELOW},
    {"ssl.truststore.location", SEE_BELOW},
    {"ssl.truststore.type", SEE_BELOW},
    {"auto.offset.reset", NOT_IN_SPARK},
    {"enable.auto.commit", NOT_IN_SPARK},
    {"key.deserializer", NOT_IN_SPARK},
    {"key.serializer", NOT_IN_SPARK},
    {"value.deserializer", NOT_IN_SPARK},
    {"value.serializer", NOT_IN_SPARK},
};

// As the Java client behaves, and with bounds on the memory that the pool does not see.
static const Setting reading_defaults[] = {
    {"auto.offset.reset", "error"},          {"check.crcs", "true"},
    {"enable.auto.commit", "false"},         {"enable.auto.offset.store", "false"},
    {"enable.partition.eof", "true"},        {"fetch.wait.max.ms", "10"},
    {"isolation.level", "read_uncommitted"}, {"queued.max.messages.kbytes", "16384"},
};

static const Setting writing_defaults[] = {
    {"delivery.report.only.error", "true"},
    {"delivery.timeout.ms", "120000"},
    {"partitioner", "murmur2_random"},
    {"queue.buffering.max.kbytes", "32768"},
};

static Status translate(Ctx *ctx, Setting option, bool produces, SettingList *out) {
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (!name_equal_ignoring_case(option.key + strlen(PREFIX), known[i].name))
            continue;
        if (known[i].use == NOT_IN_SPARK)
            return raise_bad_option(ctx,
                                    "Kafka option '%s' is not supported: records are bytes, "
                                    "and the query keeps its own offsets.",
                                    known[i].name);
        if (known[i].use == FOR_BOTH || known[i].use == (produces ? FOR_WRITING : FOR_READING))
            list_push(
                ctx->arena, out,
                (Setting){known[i].property ? known[i].property : known[i].name, option.value});
        return OK;
    }
    return raise_not_built(ctx, "The option `%s`", option.key);
}

static Status check_servers(Ctx *ctx, const char *list) {
    if (!list || !*list)
        return raise_bad_option(ctx, "Option '" PREFIX "bootstrap.servers' must be specified for "
                                     "configuring Kafka.");
    for (size_t length; *(list += strspn(list, ", ")); list += length) {
        length = strcspn(list, ", ");
        const char *server = str_copy(ctx->arena, (Str){list, length}),
                   *scheme = strstr(server, "://");
        server = scheme ? scheme + strlen("://") : server;
        if (strpbrk(server, "/?"))
            return raise_bad_option(ctx, "'%s' is not a host and a port.", server);
        TRY(allowed_check(ctx, arena_printf(ctx->arena, "kafka://%s", server)));
    }
    return OK;
}

// ---- SASL

// The value in a JAAS entry such as: module required username="me" password="secret";
static const char *jaas_value(Arena *arena, const char *entry, const char *key) {
    while (*(entry += strspn(entry, " \t\r\n;"))) {
        Str name = {entry, strcspn(entry, " \t\r\n;=")};
        entry += name.length;
        entry += strspn(entry, " \t");
        if (*entry != '=')
            continue;
        entry += 1 + strspn(entry + 1, " \t");
        const char *ends = *entry == '"' ? "\"" : *entry == '\'' ? "'" : " \t\r\n;";
        Text value = {arena};
        for (entry += *ends != ' '; *entry && !strchr(ends, *entry); entry++)
            text_push(&value, *(entry += *entry == '\\' && entry[1]));
        entry += *entry != 0;
        if (str_equal(name, str_of(key)))
            return text_finish(&value);
    }
    return NULL;
}

// Kerberos, which is the default, would run kinit.
static Status add_sasl(Ctx *ctx, SettingList options, SettingList *out) {
    const char *protocol = options_get(options, PREFIX "security.protocol");
    if (!protocol || !strcasestr(protocol, "sasl"))
        return OK;
    const char *mechanism = options_get(options, PREFIX "sasl.mechanism");
    const char *entry = options_get(options, PREFIX "sasl.jaas.config");
    if (!mechanism || (strcmp(mechanism, "PLAIN") != 0 && strcmp(mechanism, "SCRAM-SHA-256") != 0 &&
                       strcmp(mechanism, "SCRAM-SHA-512") != 0))
        return raise_not_built(ctx, "The `" PREFIX "sasl.mechanism` %s",
                               mechanism ? mechanism : "GSSAPI");
    const char *user = entry ? jaas_value(ctx->arena, entry, "username") : NULL;
    const char *password = entry ? jaas_value(ctx->arena, entry, "password") : NULL;
    if (!user || !password)
        return raise_bad_option(ctx, "The option `" PREFIX
                                     "sasl.jaas.config` must give a username and a password.");
    list_extend(ctx->arena, out,
                LIST_OF(ctx->arena, SettingList, {"sasl.mechanism", mechanism},
                        {"sasl.username", user}, {"sasl.password", password}));
    return OK;
}

// ---- TLS

// `path` is NULL if the options name no such file.
static Status find_store(Ctx *ctx, SettingList options, const char *store, const char **path,
                         bool *is_pem) {
    const char *key = arena_printf(ctx->arena, PREFIX "ssl.%s.type", store),
               *type = options_get(options, key);
    *path = options_get(options, arena_printf(ctx->arena, PREFIX "ssl.%s.location", store));
    *is_pem = type && name_equal_ignoring_case(type, "PEM");
    if (!*path)
        return OK;
    if (!*is_pem &&
        !(type && name_equal_ignoring_case(type, "PKCS12") && strcmp(store, "keystore") == 0))
        return raise_not_built(ctx, "The `%s` %s, rather than PEM,", key, type ? type : "JKS");
    TRY(path_resolve(ctx, *path, path));
    return path_is_local(*path) ? OK : raise_bad_option(ctx, "The %s must be a local file.", store);
}

static Status add_tls(Ctx *ctx, SettingList options, SettingList *out) {
    const char *check = options_get(options, PREFIX "ssl.endpoint.identification.algorithm"), *path;
    bool is_pem;
    list_push(ctx->arena, out,
              (Setting){"ssl.endpoint.identification.algorithm", !check   ? "https"
                                                                 : *check ? check
                                                                          : "none"});
    TRY(find_store(ctx, options, "truststore", &path, &is_pem));
    if (path)
        list_push(ctx->arena, out, (Setting){"ssl.ca.location", path});
    TRY(find_store(ctx, options, "keystore", &path, &is_pem));
    if (path && is_pem)
        list_push(ctx->arena, out, (Setting){"ssl.certificate.location", path});
    if (path)
        list_push(ctx->arena, out,
                  (Setting){is_pem ? "ssl.key.location" : "ssl.keystore.location", path});
    return OK;
}

Status kafka_properties(Ctx *ctx, SettingList options, bool produces, SettingList *out) {
    const char *acks = options_get(options, PREFIX "acks");
    *out = (SettingList){0};
    list_extend(ctx->arena, out,
                produces
                    ? ((SettingList){(Setting *)writing_defaults, COUNT_OF(writing_defaults)})
                    : ((SettingList){(Setting *)reading_defaults, COUNT_OF(reading_defaults)}));
    // So that a record that is sent again is neither doubled nor overtaken.
    if (produces && (!acks || strcmp(acks, "all") == 0 || strcmp(acks, "-1") == 0))
        list_push(ctx->arena, out, (Setting){"enable.idempotence", "true"});
    FOR_EACH (option, options)
        if (str_starts_with(str_of(name_lower(ctx->arena, option->key)), STR(PREFIX)))
            TRY(translate(ctx, *option, produces, out));
    TRY(check_servers(ctx, options_get(options, PREFIX "bootstrap.servers")));
    TRY(add_sasl(ctx, options, out));
    return add_tls(ctx, options, out);
}
