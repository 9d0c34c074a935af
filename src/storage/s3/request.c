#include "storage/s3/request.h"

#include "base/hexadecimal.h"
#include "base/url.h"
#include "formats/options.h"
#include "storage/storage.h"

#include <expat.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <stdlib.h>
#include <time.h>

Status object_find(Ctx *ctx, const char *path, Object *out) {
    Bucket *bucket;
    TRY(bucket_find(ctx, path, &bucket));
    path = name_copy(ctx->arena, path);
    const char *key = path + path_root_length(path);
    *out = (Object){bucket, path, key + (*key == '/')};
    return OK;
}

// ---- Signing

typedef struct {
    unsigned char bytes[SHA256_DIGEST_LENGTH];
} Digest;

static const char *digest_text(Arena *arena, Digest digest) {
    Text text = {arena};
    text_add_hex(&text, (Str){(const char *)digest.bytes, sizeof digest.bytes}, false);
    return text_finish(&text);
}

static const char *sha256_text(Arena *arena, Str bytes) {
    Digest digest;
    SHA256((const unsigned char *)bytes.data, bytes.length, digest.bytes);
    return digest_text(arena, digest);
}

static Digest keyed_digest(const void *key, size_t key_size, const char *text) {
    Digest digest;
    HMAC(EVP_sha256(), key, (int)key_size, (const unsigned char *)text, strlen(text), digest.bytes,
         NULL);
    return digest;
}

static int compare_headers(const void *a, const void *b) {
    return strcmp(((const Setting *)a)->key, ((const Setting *)b)->key);
}

// `target` is the URL's path and query, with a line break between them.
static void sign(Arena *arena, const Credentials *credentials, const char *region,
                 const char *target, HttpRequest *request) {
    char now[sizeof "20240101T000000Z"];
    strftime(now, sizeof now, "%Y%m%dT%H%M%SZ", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    const char *payload = sha256_text(arena, request->body),
               *day = arena_printf(arena, "%.8s", now);
    SettingList *headers = &request->headers;
    list_push(arena, headers, (Setting){"x-amz-content-sha256", payload});
    list_push(arena, headers, (Setting){"x-amz-date", name_copy(arena, now)});
    if (credentials->session_token)
        list_push(arena, headers, (Setting){"x-amz-security-token", credentials->session_token});
    qsort(headers->items, headers->count, sizeof(Setting), compare_headers);

    Text canonical = {arena}, names = {arena};
    text_printf(&canonical, "%s\n%s\n", request->method, target);
    FOR_EACH (header, *headers) {
        text_printf(&canonical, "%s:%s\n", header->key, header->value);
        text_printf(&names, "%s%s", names.length > 0 ? ";" : "", header->key);
    }
    text_printf(&canonical, "\n%s\n%s", text_finish(&names), payload);
    const char *scope = arena_printf(arena, "%s/%s/s3/aws4_request", day, region);
    const char *steps[] = {region, "s3", "aws4_request",
                           arena_printf(arena, "AWS4-HMAC-SHA256\n%s\n%s\n%s", now, scope,
                                        sha256_text(arena, text_str(&canonical)))};
    const char *secret = arena_printf(arena, "AWS4%s", credentials->secret_key);
    Digest digest = keyed_digest(secret, strlen(secret), day);
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        digest = keyed_digest(digest.bytes, sizeof digest.bytes, steps[i]);
    list_push(
        arena, headers,
        (Setting){"authorization",
                  arena_printf(arena,
                               "AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%s",
                               credentials->access_key, scope, text_finish(&names),
                               digest_text(arena, digest))});
}

// ---- Sending

static const char *query_text(Arena *arena, SettingList query) {
    Text text = {arena};
    FOR_EACH (parameter, query) {
        text_printf(&text, "%s%s=", text.length > 0 ? "&" : "", parameter->key);
        url_encode(&text, parameter->value, "");
    }
    return text_finish(&text);
}

static Status send_in_region(Ctx *ctx, const Object *object, const char *region, const char *query,
                             HttpRequest request, HttpResponse *out) {
    Arena *arena = ctx->arena;
    const Bucket *bucket = object->bucket;
    const char *host =
        bucket->endpoint ? bucket->endpoint : arena_printf(arena, "s3.%s.amazonaws.com", region);
    Text path = {arena};
    if (bucket->is_in_path)
        text_printf(&path, "/%s", bucket->name);
    else
        host = arena_printf(arena, "%s.%s", bucket->name, host);
    text_repeat(&path, '/', *object->key || !bucket->is_in_path);
    url_encode(&path, object->key, "/");
    request.url = arena_printf(arena, "%s://%s%s%s%s", bucket->scheme, host, text_finish(&path),
                               *query ? "?" : "", query);
    request.subject = arena_printf(arena, "%s at %s", object->path, host);
    request.attempts = request.attempts > 0 ? request.attempts : bucket->attempts;
    request.headers = list_clone(arena, request.headers);
    list_push(arena, &request.headers, (Setting){"host", host});
    if (request.method[0] == 'P')
        list_push(arena, &request.headers, (Setting){"content-type", "application/octet-stream"});
    if (bucket->credentials.access_key)
        sign(arena, &bucket->credentials, region,
             arena_printf(arena, "%s\n%s", text_finish(&path), query), &request);
    return http_send(ctx, &request, out);
}

// Only the code and the message: the rest of an error repeats the request, credentials and all.
Status raise_s3_refusal(Ctx *ctx, const Object *object, const HttpResponse *response) {
    SettingList details = {0};
    if (xml_elements(ctx, object, response->body, &details) != OK)
        details.count = 0;
    const char *advice = response->status != HTTP_FORBIDDEN ? ""
                         : object->bucket->credentials.access_key
                             ? " Check the access key, the secret key and what they may do."
                             : " No credentials were found: set fs.s3a.access.key and "
                               "fs.s3a.secret.key, or AWS's variables.";
    Str code = options_get_text(details, "Code", "no code"),
        message = options_get_text(details, "Message", "");
    return raise_remote(ctx, "S3 refuses %s with the status %ld (%.*s%s%.*s).%s", object->path,
                        response->status, STR_ARGUMENTS(code), message.length > 0 ? ": " : "",
                        STR_ARGUMENTS(message), advice);
}

Status s3_try(Ctx *ctx, const Object *object, SettingList query, HttpRequest *request,
              HttpResponse *out) {
    const char *text = query_text(ctx->arena, query), *region = object->bucket->region;
    TRY(send_in_region(ctx, object, region, text, *request, out));
    const char *actual = options_get(out->headers, "x-amz-bucket-region");
    if (!http_succeeded(out) && actual && strcmp(actual, region) != 0 &&
        strspn(actual, "abcdefghijklmnopqrstuvwxyz0123456789-") == strlen(actual))
        TRY(send_in_region(ctx, object, actual, text, *request, out));
    return http_succeeded(out) || out->status == HTTP_NOT_FOUND
               ? OK
               : raise_s3_refusal(ctx, object, out);
}

Status s3_send(Ctx *ctx, const Object *object, SettingList query, HttpRequest *request,
               HttpResponse *out) {
    TRY(s3_try(ctx, object, query, request, out));
    // A slow request sends its status first, and may fail afterward.
    bool failed_late = request->method[0] == 'P' &&
                       memmem(out->body.data, out->body.length, "<Error>", strlen("<Error>"));
    return http_succeeded(out) && !failed_late ? OK : raise_s3_refusal(ctx, object, out);
}

// ---- XML

typedef struct {
    Text text;
    SettingList *elements;
} XmlReader;

static void begin_element(void *reader, UNUSED const char *name, UNUSED const char **attributes) {
    ((XmlReader *)reader)->text.length = 0;
}

static void add_characters(void *reader, const char *characters, int count) {
    text_append(&((XmlReader *)reader)->text, (Str){characters, (size_t)count});
}

static void end_element(void *argument, const char *name) {
    XmlReader *reader = argument;
    Arena *arena = reader->text.arena;
    list_push(arena, reader->elements,
              (Setting){name_copy(arena, name), str_copy(arena, text_str(&reader->text))});
    reader->text.length = 0;
}

Status xml_elements(Ctx *ctx, const Object *object, Str document, SettingList *out) {
    *out = (SettingList){0};
    XmlReader reader = {{ctx->arena}, out};
    XML_Parser parser = XML_ParserCreate(NULL);
    if (!parser)
        return raise_out_of_memory(ctx, document.length);
    XML_SetUserData(parser, &reader);
    XML_SetElementHandler(parser, begin_element, end_element);
    XML_SetCharacterDataHandler(parser, add_characters);
    bool is_valid = XML_Parse(parser, document.data, (int)document.length, true) == XML_STATUS_OK;
    XML_ParserFree(parser);
    return is_valid
               ? OK
               : raise_remote(ctx, "The server's answer about %s is not S3's XML.", object->path);
}

void xml_add_element(Text *out, const char *name, const char *text) {
    text_printf(out, "<%s>", name);
    for (; *text; text++)
        if (strchr("<>&\r\n", *text))
            text_printf(out, "&#%d;", *text);
        else
            text_push(out, *text);
    text_printf(out, "</%s>", name);
}
