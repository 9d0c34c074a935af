// Requests to S3, signed with Signature Version 4, and the XML of their answers.
#pragma once

#include "storage/s3/bucket.h"

typedef struct {
    const Bucket *bucket;
    const char *path; // resolved
    const char *key;  // "" for the bucket itself
} Object;

// In ctx->arena.
Status object_find(Ctx *ctx, const char *path, Object *out);

// `request` has its method, and any body, range and headers, whose names are in lower case. `query`
// is in order of name. Fails unless the request succeeds or is answered with HTTP_NOT_FOUND.
Status s3_try(Ctx *ctx, const Object *object, SettingList query, HttpRequest *request,
              HttpResponse *out);
// The same, but that is a failure too.
Status s3_send(Ctx *ctx, const Object *object, SettingList query, HttpRequest *request,
               HttpResponse *out);
Status raise_s3_refusal(Ctx *ctx, const Object *object, const HttpResponse *response);

// Each element as it ends, with its own text; so children come before their parent.
Status xml_elements(Ctx *ctx, const Object *object, Str document, SettingList *out);
void xml_add_element(Text *out, const char *name, const char *text);
