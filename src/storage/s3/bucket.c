#include "storage/s3/bucket.h"

#include "formats/options.h"
#include "storage/storage.h"
#include "types/number_text.h"

#include <stdlib.h>

enum { USUAL_PART_SIZE = 16 << 20, SMALLEST_PART_SIZE = 5 << 20, MOST_PROFILE_BYTES = 1 << 20 };

// ---- Where values come from

// The fs.s3a settings without their prefix. Those for this bucket alone come last, and so win.
static SettingList settings_for(Ctx *ctx, const char *bucket) {
    const char *own = arena_printf(ctx->arena, "fs.s3a.bucket.%s.", bucket);
    const char *prefixes[] = {"spark.hadoop.fs.s3a.", "fs.s3a.",
                              arena_printf(ctx->arena, "spark.hadoop.%s", own), own};
    SettingList found = {0};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        FOR_EACH (entry, ctx->settings->entries)
            if (*entry->value && name_starts_with(entry->key, prefixes[i]))
                list_push(ctx->arena, &found,
                          (Setting){entry->key + strlen(prefixes[i]),
                                    name_copy(ctx->arena, entry->value)});
    return found;
}

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static const char *either(const char *first, const char *second) { return first ? first : second; }

static char *trimmed(Ctx *ctx, const char *text) {
    return str_copy(ctx->arena, str_trim_blanks(str_of(text)));
}

// Adds the `key = value` lines of one section of a file in ~/.aws, if it exists.
static Status read_section(Ctx *ctx, const char *path_variable, const char *name,
                           const char *section, SettingList *out) {
    const char *path = variable(path_variable), *home = variable("HOME");
    FileInfo found;
    if (!path && !home)
        return OK;
    path = either(path, arena_printf(ctx->arena, "%s/.aws/%s", either(home, ""), name));
    if (path_resolve(ctx, path, &path) != OK || !path_is_local(path) ||
        storage_inspect(ctx, path, &found) != OK || found.kind != ENTRY_FILE)
        return OK;
    AUTO(File) file = {0};
    size_t size = (size_t)MIN(found.size, MOST_PROFILE_BYTES);
    char *rest = arena_zeroed(ctx->arena, size + 1);
    TRY(file_open(ctx, path, &file));
    TRY(file_read(ctx, &file, 0, size, rest));
    for (bool is_inside = false; rest;) {
        char *value = trimmed(ctx, strsep(&rest, "\n")), *key = strsep(&value, "=");
        if (*key++ == '[')
            is_inside = strcmp(trimmed(ctx, strsep(&key, "]")), section) == 0;
        else if (is_inside && value)
            list_push(ctx->arena, out, (Setting){trimmed(ctx, key - 1), trimmed(ctx, value)});
    }
    return OK;
}

static Status read_profile(Ctx *ctx, SettingList *out) {
    const char *name = either(variable("AWS_PROFILE"), "default");
    const char *section =
        strcmp(name, "default") == 0 ? name : arena_printf(ctx->arena, "profile %s", name);
    TRY(read_section(ctx, "AWS_CONFIG_FILE", "config", section, out));
    return read_section(ctx, "AWS_SHARED_CREDENTIALS_FILE", "credentials", name, out);
}

// ---- Credentials

static Status refuse_any(Ctx *ctx, SettingList values, const char *where, const char *keys) {
    for (char *rest = name_copy(ctx->arena, keys), *key; (key = strsep(&rest, " "));) {
        const char *value = options_get(values, key);
        if (value && !name_equal_ignoring_case(value, "false"))
            return raise_not_built(ctx, "%s%s", where, key);
    }
    return OK;
}

static bool may_ask_instance(const Ctx *ctx, const char *providers) {
    return (setting_flag(ctx, "firesteel.s3.instanceMetadata.enabled") ||
            strstr(providers, "IAMInstance") || strstr(providers, "InstanceProfile")) &&
           !name_equal_ignoring_case(either(variable("AWS_EC2_METADATA_DISABLED"), ""), "true");
}

static Status find_credentials(Ctx *ctx, SettingList settings, SettingList profile,
                               Credentials *out) {
    const char *providers = either(options_get(settings, "aws.credentials.provider"), "");
    const Credentials candidates[] = {
        {options_get(settings, "access.key"), options_get(settings, "secret.key"),
         options_get(settings, "session.token")},
        {variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"),
         variable("AWS_SESSION_TOKEN")},
        {options_get(profile, "aws_access_key_id"), options_get(profile, "aws_secret_access_key"),
         options_get(profile, "aws_session_token")},
    };
    if (strstr(providers, "Anonymous") && !strchr(providers, ','))
        return OK;
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        if (i + 1 == COUNT_OF(candidates))
            TRY(refuse_any(ctx, profile, "An AWS profile with ",
                           "role_arn sso_session sso_start_url credential_process"));
        *out = candidates[i];
        if (!out->access_key != !out->secret_key)
            return raise_bad_option(ctx, "S3 needs both an access key and a secret key.");
        if (out->access_key)
            return OK;
    }
    return may_ask_instance(ctx, providers)
               ? credentials_of_instance(ctx, variable("AWS_EC2_METADATA_SERVICE_ENDPOINT"), out)
               : OK;
}

// ---- The address

static bool is_made_of(const char *text, const char *punctuation) {
    for (; text && *text; text++)
        if (!ascii_is_alphanumeric(*text) && !strchr(punctuation, *text))
            return false;
    return true;
}

static Status find_endpoint(Ctx *ctx, SettingList settings, SettingList profile, Bucket *bucket) {
    const char *given =
        either(either(options_get(settings, "endpoint"), variable("AWS_ENDPOINT_URL_S3")),
               either(variable("AWS_ENDPOINT_URL"), options_get(profile, "endpoint_url")));
    bool uses_tls = true;
    TRY(options_get_flag(ctx, settings, "connection.ssl.enabled", &uses_tls));
    if (given && strstr(given, "://")) {
        uses_tls = !name_starts_with(given, "http://");
        given = strstr(given, "://") + strlen("://");
    }
    bucket->scheme = uses_tls ? "https" : "http";
    if (given && strcmp(given, "s3.amazonaws.com") != 0)
        bucket->endpoint = str_copy(
            ctx->arena, (Str){given, strlen(given) - str_ends_with(str_of(given), STR("/"))});
    // Other servers seldom have a host name for each bucket, and no certificate covers one with
    // dots.
    bucket->is_in_path = bucket->endpoint || strpbrk(bucket->name, "._");
    TRY(options_get_flag(ctx, settings, "path.style.access", &bucket->is_in_path));
    if (bucket->endpoint && strspn(bucket->endpoint, "0123456789.:") == strlen(bucket->endpoint))
        bucket->is_in_path = true;
    bucket->region =
        either(either(options_get(settings, "endpoint.region"), variable("AWS_REGION")),
               either(variable("AWS_DEFAULT_REGION"), options_get(profile, "region")));
    bucket->region = either(bucket->region, "us-east-1");
    return OK;
}

// All of these go into a URL or a header.
static Status check_spelling(Ctx *ctx, const Bucket *bucket) {
    static const char visible[] = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~";
    const Credentials *credentials = &bucket->credentials;
    const char *wrong = !is_made_of(bucket->name, "-._")                   ? "bucket name"
                        : !is_made_of(bucket->endpoint, "-._:[]")          ? "endpoint"
                        : !is_made_of(bucket->region, "-_")                ? "region"
                        : !is_made_of(credentials->access_key, visible)    ? "access key"
                        : !is_made_of(credentials->session_token, visible) ? "session token"
                                                                           : NULL;
    return wrong ? raise_bad_option(ctx, "The S3 %s has a character that it cannot have.", wrong)
                 : OK;
}

Status bucket_find(Ctx *ctx, const char *path, Bucket **out) {
    const char *name = strstr(path, "://") + strlen("://");
    Bucket *bucket = *out =
        NEW(ctx->arena, Bucket, str_copy(ctx->arena, (Str){name, strcspn(name, "/")}),
            .part_size = USUAL_PART_SIZE);
    SettingList settings = settings_for(ctx, bucket->name), profile = {0};
    TRY(refuse_any(
        ctx, settings, "The setting fs.s3a.",
        "assumed.role.arn encryption.algorithm server-side-encryption-algorithm proxy.host "
        "requester.pays.enabled acl.default create.storage.class signing-algorithm"));
    TRY(read_profile(ctx, &profile));
    TRY(find_endpoint(ctx, settings, profile, bucket));
    TRY(options_get_integer(ctx, settings, "attempts.maximum", &bucket->attempts));
    const char *part_size = options_get(settings, "multipart.size");
    if (part_size && !parse_byte_size(part_size, &bucket->part_size))
        return raise_bad_option(ctx,
                                "The setting fs.s3a.multipart.size must be a number of bytes.");
    bucket->part_size = MAX(bucket->part_size, SMALLEST_PART_SIZE);
    TRY(find_credentials(ctx, settings, profile, &bucket->credentials));
    return check_spelling(ctx, bucket);
}
