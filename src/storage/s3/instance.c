// The credentials of an EC2 instance's role, by version 2 of its metadata service.
#include "base/thread.h"
#include "encoding/json.h"
#include "storage/s3/bucket.h"
#include "types/datetime/calendar.h"

#include <stdlib.h>

// AWS hands out new credentials at least five minutes before the old ones expire.
enum { KEPT_SECONDS = 60, TIMEOUT_SECONDS = 2, ATTEMPTS = 2 };

static struct {
    pthread_mutex_t mutex;
    char *document;
    int64_t fetched_at;
} latest = {PTHREAD_MUTEX_INITIALIZER};

static Status ask(Ctx *ctx, const char *method, const char *url, Setting header, const char **out) {
    HttpRequest request = {method,
                           url,
                           "the instance metadata service",
                           {&header, 1},
                           .attempts = ATTEMPTS,
                           .timeout_seconds = TIMEOUT_SECONDS,
                           .avoids_proxy = true};
    HttpResponse response;
    TRY(http_send(ctx, &request, &response));
    if (!http_succeeded(&response))
        return raise_remote(ctx, "The instance metadata service answers with the status %ld.",
                            response.status);
    *out = str_copy(ctx->arena, response.body);
    return OK;
}

static const char *first_line(Ctx *ctx, const char *text) {
    return str_copy(ctx->arena, (Str){text, strcspn(text, "\r\n")});
}

static Status fetch_document(Ctx *ctx, const char *endpoint, const char **out) {
    const char *base = arena_printf(ctx->arena, "%s%slatest", endpoint,
                                    str_ends_with(str_of(endpoint), STR("/")) ? "" : "/");
    const char *roles = arena_printf(ctx->arena, "%s/meta-data/iam/security-credentials/", base);
    const char *token, *role;
    TRY(ask(ctx, "PUT", arena_printf(ctx->arena, "%s/api/token", base),
            (Setting){"X-aws-ec2-metadata-token-ttl-seconds", "60"}, &token));
    Setting proof = {"X-aws-ec2-metadata-token", first_line(ctx, token)};
    TRY(ask(ctx, "GET", roles, proof, &role));
    return ask(ctx, "GET", arena_printf(ctx->arena, "%s%s", roles, first_line(ctx, role)), proof,
               out);
}

Status credentials_of_instance(Ctx *ctx, const char *endpoint, Credentials *out) {
    LOCKED(&latest.mutex);
    if (!latest.document ||
        clock_nanoseconds() - latest.fetched_at > KEPT_SECONDS * NANOS_PER_SECOND) {
        const char *document;
        TRY(fetch_document(ctx, endpoint ? endpoint : "http://169.254.169.254", &document));
        free(latest.document);
        latest.document = heap_string(document);
        latest.fetched_at = clock_nanoseconds();
    }
    const Json *root;
    if (json_parse(ctx, ctx->arena, str_of(latest.document), &root) != OK)
        root = NULL;
    *out = (Credentials){json_member_text(ctx->arena, root, "AccessKeyId"),
                         json_member_text(ctx->arena, root, "SecretAccessKey"),
                         json_member_text(ctx->arena, root, "Token")};
    return out->access_key && out->secret_key
               ? OK
               : raise_remote(ctx, "The instance metadata service gave no credentials.");
}
