#include "storage/s3/upload.h"

#include "formats/options.h"
#include "storage/s3/request.h"

// S3 takes 10,000 parts, so they get larger as they go.
enum { PARTS_OF_ONE_SIZE = 1000, ABORT_TIMEOUT_SECONDS = 5 };

typedef struct {
    Arena *arena;
    MemoryPool *pool;
    Object object;
    const char *id; // NULL before the first part, and once it is finished
    NameList tags;  // of the parts so far
    Buffer waiting;
    size_t waiting_size;
} Upload;

static Upload *upload_of(const File *file) { return (Upload *)file->handle; }

static SettingList naming_upload(Ctx *ctx, const Upload *upload) {
    return LIST_OF(ctx->arena, SettingList, (Setting){"uploadId", upload->id});
}

static Status begin_upload(Ctx *ctx, Upload *upload) {
    HttpResponse response;
    SettingList elements;
    TRY(s3_send(ctx, &upload->object, LIST_OF(ctx->arena, SettingList, (Setting){"uploads", ""}),
                &(HttpRequest){"POST"}, &response));
    TRY(xml_elements(ctx, &upload->object, response.body, &elements));
    upload->id = name_copy(upload->arena, options_get(elements, "UploadId"));
    return upload->id ? OK : raise_remote(ctx, "S3 began no upload of %s.", upload->object.path);
}

static Status send_part(Ctx *ctx, Upload *upload) {
    if (!upload->id)
        TRY(begin_upload(ctx, upload));
    SettingList query =
        LIST_OF(ctx->arena, SettingList,
                {"partNumber", arena_printf(ctx->arena, "%zu", upload->tags.count + 1)},
                {"uploadId", upload->id});
    HttpResponse response;
    TRY(s3_send(ctx, &upload->object, query,
                &(HttpRequest){"PUT", .body = {upload->waiting.data, upload->waiting_size}},
                &response));
    list_push(upload->arena, &upload->tags,
              str_copy(upload->arena, options_get_text(response.headers, "ETag", "")));
    upload->waiting_size = 0;
    return OK;
}

static Status upload_append(Ctx *ctx, File *file, Str bytes) {
    Upload *upload = upload_of(file);
    while (bytes.length > 0) {
        size_t part_size =
            (size_t)upload->object.bucket->part_size * (1 + upload->tags.count / PARTS_OF_ONE_SIZE);
        size_t size = MIN(bytes.length, part_size - upload->waiting_size);
        TRY(buffer_reserve(ctx, &upload->waiting, upload->waiting_size + size,
                           upload->waiting_size));
        memcpy((char *)upload->waiting.data + upload->waiting_size, bytes.data, size);
        upload->waiting_size += size;
        bytes = str_slice(bytes, size, bytes.length);
        if (upload->waiting_size == part_size)
            TRY(send_part(ctx, upload));
    }
    return OK;
}

static Status upload_flush(Ctx *ctx, File *file) {
    Upload *upload = upload_of(file);
    if (upload->waiting_size > 0)
        TRY(send_part(ctx, upload));
    buffer_free(&upload->waiting);
    return OK;
}

static Status upload_finish(Ctx *ctx, File *file) {
    Upload *upload = upload_of(file);
    HttpResponse response;
    if (!upload->id)
        return s3_send(ctx, &upload->object, (SettingList){0},
                       &(HttpRequest){"PUT", .body = {upload->waiting.data, upload->waiting_size}},
                       &response);
    TRY(upload_flush(ctx, file));
    Text parts = {ctx->arena};
    text_add(&parts, "<CompleteMultipartUpload>");
    for (size_t i = 0; i < upload->tags.count; i++) {
        text_printf(&parts, "<Part><PartNumber>%zu</PartNumber>", i + 1);
        xml_add_element(&parts, "ETag", upload->tags.items[i]);
        text_add(&parts, "</Part>");
    }
    text_add(&parts, "</CompleteMultipartUpload>");
    TRY(s3_send(ctx, &upload->object, naming_upload(ctx, upload),
                &(HttpRequest){"POST", .body = text_str(&parts)}, &response));
    upload->id = NULL;
    return OK;
}

// Nobody is left to hear of a failure, and parts that stay behind are in no listing.
static void upload_close(File *file) {
    Upload *upload = upload_of(file);
    Ctx ctx = {.arena = upload->arena, .pool = upload->pool};
    HttpRequest abort = {"DELETE", .attempts = 1, .timeout_seconds = ABORT_TIMEOUT_SECONDS};
    Status aborted UNUSED = upload->id ? s3_try(&ctx, &upload->object, naming_upload(&ctx, upload),
                                                &abort, &(HttpResponse){0})
                                       : OK;
    buffer_free(&upload->waiting);
    arena_release(upload->arena);
}

Status s3_create(Ctx *ctx, const char *path, File *out) {
    static const FileSystem uploads = {.append = upload_append,
                                       .flush = upload_flush,
                                       .sync = upload_finish,
                                       .close = upload_close};
    Arena *own = ctx->arena, *arena = ctx->arena = arena_create(ctx->pool);
    Upload *upload = NEW(arena, Upload, arena, ctx->pool);
    Status status = object_find(ctx, path, &upload->object);
    ctx->arena = own;
    *out = (File){&uploads, {path, ENTRY_FILE}, (intptr_t)upload};
    if (status != OK)
        file_close(out);
    return status;
}

void s3_hand_over(File *file, Text *out) {
    Upload *upload = upload_of(file);
    wire_put_name(out, upload->id);
    wire_put_names(out, upload->tags);
    upload->id = NULL;
}

Status s3_take_over(Wire *wire, const char *path, File *out) {
    const char *id = wire_take_name(wire);
    NameList tags = wire_take_names(wire);
    TRY(wire_check(wire));
    TRY(s3_create(wire->ctx, path, out));
    upload_of(out)->id = id;
    upload_of(out)->tags = tags;
    return OK;
}
