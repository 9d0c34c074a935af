// S3 as a file system. A folder is a prefix that some key has, and ends in a slash.
#include "base/url.h"
#include "encoding/base64.h"
#include "formats/options.h"
#include "storage/remote.h"
#include "storage/s3/request.h"
#include "storage/s3/upload.h"
#include "types/datetime/calendar.h"
#include "types/number_text.h"

#include <openssl/evp.h>
#include <time.h>

enum { MOST_KEYS_IN_A_REQUEST = 1000 };

static Object bucket_of(const Object *object) { return (Object){object->bucket, object->path, ""}; }

// ---- Listing

typedef struct {
    Object folder;
    bool is_flat; // keys at any depth, rather than one level of files and folders
    size_t page_size;
    const char *token; // of the next page
    // Keys that end in a slash only mark a folder. They are listed as files, for the caller to
    // drop.
    FileInfoList *found;
} Listing;

// Whole seconds, as a GET tells them.
static int64_t parse_time(const char *text) {
    struct tm parts = {0};
    int64_t seconds = strptime(text, "%Y-%m-%dT%H:%M:%S", &parts) ? timegm(&parts) : 0;
    return MIN(MAX(seconds, 0), INT64_MAX / NANOS_PER_SECOND) * NANOS_PER_SECOND;
}

static Status read_page(Ctx *ctx, Listing *listing, SettingList elements) {
    const char *path = listing->folder.path, *key = "";
    bool is_encoded = options_get(elements, "EncodingType") != NULL;
    FileInfo entry = {0};
    FOR_EACH (element, elements) {
        const char *name = element->key, *text = element->value;
        bool is_folder = strcmp(name, "CommonPrefixes") == 0;
        if (strcmp(name, "Key") == 0 || strcmp(name, "Prefix") == 0) {
            key = is_encoded ? url_decode(ctx->arena, str_of(text)) : text;
        } else if (strcmp(name, "LastModified") == 0) {
            entry.modified = parse_time(text);
        } else if (strcmp(name, "ETag") == 0) {
            entry.version = remote_version(text);
        } else if (strcmp(name, "Size") == 0) {
            if (!integer_parse(str_of(text), &entry.size) || entry.size < 0)
                return raise_remote(ctx, "S3's listing of %s has a size that is wrong.", path);
        } else if ((is_folder || strcmp(name, "Contents") == 0) && *key) {
            entry.kind = is_folder ? ENTRY_FOLDER : ENTRY_FILE;
            entry.path = arena_printf(ctx->arena, "%.*s/%.*s", (int)path_root_length(path), path,
                                      (int)strlen(key) - is_folder, key);
            if (path_within(entry.path, path))
                list_push(ctx->arena, listing->found, entry);
            entry = (FileInfo){0};
        }
    }
    const char *previous = listing->token;
    bool has_more = str_equal(options_get_text(elements, "IsTruncated", ""), STR("true"));
    listing->token = has_more ? options_get(elements, "NextContinuationToken") : NULL;
    if (has_more && (!listing->token || (previous && strcmp(previous, listing->token) == 0)))
        return raise_remote(ctx, "S3's listing of %s stops short.", path);
    return OK;
}

static Status list_page(Ctx *ctx, Listing *listing) {
    Arena *arena = ctx->arena;
    const char *key = listing->folder.key;
    SettingList query = {0}, elements;
    if (listing->token)
        list_push(arena, &query, (Setting){"continuation-token", listing->token});
    if (!listing->is_flat)
        list_push(arena, &query, (Setting){"delimiter", "/"});
    list_extend(arena, &query,
                LIST_OF(arena, SettingList, {"encoding-type", "url"}, {"list-type", "2"},
                        {"max-keys", arena_printf(arena, "%zu", listing->page_size)},
                        {"prefix", *key ? arena_printf(arena, "%s/", key) : ""}));
    Object bucket = bucket_of(&listing->folder);
    HttpResponse response;
    TRY(s3_send(ctx, &bucket, query, &(HttpRequest){"GET"}, &response));
    TRY(xml_elements(ctx, &bucket, response.body, &elements));
    TRY(read_page(ctx, listing, elements));
    return check_limits(ctx);
}

static Status list_all(Ctx *ctx, const char *folder, bool is_flat, FileInfoList *out) {
    Listing listing = {.is_flat = is_flat, .page_size = MOST_KEYS_IN_A_REQUEST, .found = out};
    TRY(object_find(ctx, folder, &listing.folder));
    do
        TRY(list_page(ctx, &listing));
    while (listing.token);
    return OK;
}

static Status list_without_markers(Ctx *ctx, const char *folder, bool is_flat, FileInfoList *out) {
    FileInfoList all = {0};
    TRY(list_all(ctx, folder, is_flat, &all));
    FOR_EACH (entry, all)
        if (*path_name(entry->path) && strcmp(entry->path, folder) != 0)
            list_push(ctx->arena, out, *entry);
    return OK;
}

static Status s3_list(Ctx *ctx, const char *folder, FileInfoList *out) {
    return list_without_markers(ctx, folder, false, out);
}

static Status s3_list_files(Ctx *ctx, const char *folder, FileInfoList *out) {
    return list_without_markers(ctx, folder, true, out);
}

// The listing comes first: most paths are folders, and its refusal says why, which a HEAD's cannot.
static Status s3_inspect(Ctx *ctx, const char *path, FileInfo *out) {
    FileInfoList inside = {0};
    Listing listing = {.is_flat = true, .page_size = 1, .found = &inside};
    TRY(object_find(ctx, path, &listing.folder));
    Status listed;
    do
        listed = list_page(ctx, &listing);
    while (listed == OK && listing.token && inside.count == 0);
    *out = (FileInfo){path, ENTRY_FOLDER};
    if (inside.count > 0 || !*listing.folder.key)
        return listed;
    // An object may be readable where its bucket cannot be listed.
    Ctx asking = *ctx;
    HttpResponse head;
    Status asked = s3_try(listed == OK ? ctx : &asking, &listing.folder, (SettingList){0},
                          &(HttpRequest){"HEAD", .attempts = listed == OK ? 0 : 1}, &head);
    out->kind = ENTRY_MISSING;
    if (asked != OK || head.status == HTTP_NOT_FOUND)
        return listed == OK ? asked : FAILED;
    *out = (FileInfo){path, ENTRY_FILE, head.size, head.modified,
                      remote_version(options_get(head.headers, "ETag"))};
    return OK;
}

// ---- Changing

static Status s3_make_folder(UNUSED Ctx *ctx, UNUSED const char *path) { return OK; }

static const char *md5_base64(Arena *arena, Str bytes) {
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    Text text = {arena};
    EVP_Digest(bytes.data, bytes.length, digest, &size, EVP_md5(), NULL);
    text_add_base64(&text, (Str){(const char *)digest, size});
    return text_finish(&text);
}

static Status s3_remove_files(Ctx *ctx, FileInfoList files) {
    Object first;
    TRY(object_find(ctx, files.items[0].path, &first));
    Object bucket = bucket_of(&first);
    for (size_t start = 0; start < files.count; start += MOST_KEYS_IN_A_REQUEST) {
        Text body = {ctx->arena};
        text_add(&body, "<Delete><Quiet>true</Quiet>");
        for (size_t i = start; i < MIN(files.count, start + MOST_KEYS_IN_A_REQUEST); i++) {
            text_add(&body, "<Object>");
            xml_add_element(&body, "Key", files.items[i].path + path_root_length(first.path) + 1);
            text_add(&body, "</Object>");
        }
        text_add(&body, "</Delete>");
        Setting checksum = {"content-md5", md5_base64(ctx->arena, text_str(&body))};
        HttpRequest request = {"POST", .headers = {&checksum, 1}, .body = text_str(&body)};
        TRY(s3_send(ctx, &bucket, LIST_OF(ctx->arena, SettingList, (Setting){"delete", ""}),
                    &request, &(HttpResponse){0}));
    }
    return OK;
}

static Status s3_remove(Ctx *ctx, const char *path) {
    FileInfoList files = {0};
    TRY(list_all(ctx, path, true, &files));
    if (files.count == 0 && !path_is_root(path))
        list_push(ctx->arena, &files, (FileInfo){path});
    return storage_remove_files(ctx, files);
}

// ---- Reading

static Status s3_fetch(Ctx *ctx, const void *origin, HttpRequest *request, HttpResponse *out) {
    const Object *object = origin;
    TRY(s3_try(ctx, object, (SettingList){0}, request, out));
    return http_succeeded(out) ? OK : raise_remote_missing(ctx, object->path);
}

static Status s3_open(Ctx *ctx, const FileInfo *listed, File *out) {
    Arena *own = ctx->arena, *arena = ctx->arena = arena_create(ctx->pool);
    Object *object = NEW_ARRAY(arena, Object, 1);
    Status status = object_find(ctx, listed->path, object);
    ctx->arena = own;
    *out = remote_open(ctx, arena, &s3_file_system, listed, s3_fetch, object);
    if (status != OK)
        file_close(out);
    return status;
}

const FileSystem s3_file_system = {
    .inspect = s3_inspect,
    .list = s3_list,
    .list_files = s3_list_files,
    .make_folder = s3_make_folder,
    .remove = s3_remove,
    .remove_files = s3_remove_files,
    .open_listed = s3_open,
    .read = remote_read,
    .expect = remote_expect,
    .create = s3_create,
    .close = remote_close,
};
