// How to reach a bucket, from Spark's fs.s3a settings and AWS's variables and files.
#pragma once

#include "storage/http.h"

typedef struct {
    const char *access_key; // NULL to send requests unsigned
    const char *secret_key, *session_token;
} Credentials;

typedef struct {
    const char *name, *region;
    const char *scheme;   // http or https
    const char *endpoint; // a host and perhaps a port; NULL for AWS's own
    bool is_in_path;      // rather than in the host name
    Credentials credentials;
    int64_t attempts, part_size;
} Bucket;

// The bucket of a resolved path. It borrows nothing but ctx->arena.
Status bucket_find(Ctx *ctx, const char *path, Bucket **out);
// From the instance metadata service at `endpoint`, which may be NULL for the usual one.
Status credentials_of_instance(Ctx *ctx, const char *endpoint, Credentials *out);
