// Single files at http:// and https:// addresses. They can only be read.
#include "base/thread.h"
#include "base/url.h"
#include "formats/options.h"
#include "storage/remote.h"

enum { HTTP_GONE = 410, HTTP_RANGE_NOT_SATISFIABLE = 416 };

static Status send_to(Ctx *ctx, const char *url, HttpRequest *request, HttpResponse *out) {
    Text escaped = {ctx->arena};
    url_encode(&escaped, url, "%:/?#[]@!$&'()*+,;=");
    request->url = text_finish(&escaped);
    request->subject = url;
    request->follows_redirects = true;
    return http_send(ctx, request, out);
}

static bool says_missing(const HttpResponse *response) {
    return response->status == HTTP_NOT_FOUND || response->status == HTTP_GONE;
}

static Status raise_refused(Ctx *ctx, const char *url, const HttpResponse *response) {
    return raise_remote(ctx, "Cannot read %s because the server answers with the status %ld.", url,
                        response->status);
}

// Not HEAD, which a URL that is signed for GET refuses.
static Status web_inspect(Ctx *ctx, const char *path, FileInfo *out) {
    char first;
    HttpResponse response;
    TRY(send_to(ctx, path, &(HttpRequest){"GET", .range = {&first, 0, 1}}, &response));
    *out = (FileInfo){path, says_missing(&response) ? ENTRY_MISSING : ENTRY_FILE};
    if (says_missing(&response) || response.status == HTTP_RANGE_NOT_SATISFIABLE)
        return OK;
    if (!http_succeeded(&response))
        return raise_refused(ctx, path, &response);
    if (response.size < 0)
        return raise_remote(ctx, "The server of %s does not tell its size.", path);
    out->size = response.size;
    out->version = remote_version(options_get(response.headers, "ETag"));
    // With nothing to tell one version from another, each look finds a new one.
    out->modified =
        response.modified || out->version ? response.modified : clock_epoch_microseconds() * 1000;
    return OK;
}

static Status web_fetch(Ctx *ctx, const void *url, HttpRequest *request, HttpResponse *out) {
    TRY(send_to(ctx, url, request, out));
    return http_succeeded(out) ? OK
           : says_missing(out) ? raise_remote_missing(ctx, url)
                               : raise_refused(ctx, url, out);
}

static Status web_open(Ctx *ctx, const FileInfo *listed, File *out) {
    *out = remote_open(ctx, arena_create(ctx->pool), &web_file_system, listed, web_fetch,
                       listed->path);
    return OK;
}

static Status raise_read_only(Ctx *ctx, const char *path) {
    return raise_as(ctx, EXCEPTION_UNSUPPORTED, E_UNNAMED,
                    "HTTP can only read single files, so %s cannot be listed or written.", path);
}

static Status web_list(Ctx *ctx, const char *folder, UNUSED FileInfoList *out) {
    return raise_read_only(ctx, folder);
}

static Status web_create(Ctx *ctx, const char *path, UNUSED File *out) {
    return raise_read_only(ctx, path);
}

const FileSystem web_file_system = {
    .inspect = web_inspect,
    .list = web_list,
    .make_folder = raise_read_only,
    .remove = raise_read_only,
    .open_listed = web_open,
    .read = remote_read,
    .expect = remote_expect,
    .create = web_create,
    .close = remote_close,
};
