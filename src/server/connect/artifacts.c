// What a client uploads. Blobs under cache/ hold large local relations: they stay in memory until
// the session ends. All else is for Python workers.
#include "pyworker/process.h"
#include "server/connect/service.h"

#include <libdeflate.h>

static const char cache_folder[] = "cache/";

// Under the service's lock.
static const Blob *artifact_named(const Client *client, const char *name) {
    FOR_EACH (artifact, client->artifacts)
        if (strcmp(artifact->name, name) == 0)
            return artifact;
    return NULL;
}

Status artifact_find_cached(Ctx *ctx, Client *client, const char *hash, Str *out) {
    LOCKED(&client->service->lock);
    const Blob *artifact =
        artifact_named(client, arena_printf(ctx->arena, "%s%s", cache_folder, hash));
    if (!artifact)
        return raise_error(ctx, E_CONNECT_INVALID_PLAN__CANNOT_PARSE,
                           "This session has no cached data with the hash %s.", hash);
    arena_depend_on(ctx->arena, artifact->arena);
    *out = artifact->bytes;
    return OK;
}

Status handle_artifact_status(Request *request) {
    NameList names = get_ArtifactStatusesRequest_names(request->message);
    Text *out = &request->reply;
    LOCKED(&request->service->lock);
    FOR_EACH (name, names) {
        PROTO_NESTED (out, ArtifactStatusesResponse_statuses) {
            put_StatusEntry_key(out, *name);
            PROTO_NESTED (out, StatusEntry_value)
                put_ArtifactStatus_exists(out, artifact_named(request->client, *name) != NULL);
        }
    }
    return OK;
}

static Status raise_broken_upload(Request *request, const char *name) {
    return raise_as(request->ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                    "The chunks of the artifact '%s' do not add up to what was announced.", name);
}

// The name is a hash of the contents, so a second upload changes nothing.
static void keep_cached(Client *client, Blob artifact) {
    LOCKED(&client->service->lock);
    if (artifact_named(client, artifact.name))
        return;
    arena_depend_on(client->arena, artifact.arena);
    list_push(client->arena, &client->artifacts, artifact);
}

static Status keep_artifact(Request *request, Blob artifact) {
    if (name_starts_with(artifact.name, cache_folder)) {
        keep_cached(request->client, artifact);
        return OK;
    }
    if (!request->query)
        request_start_query(request);
    return python_add_artifact(request->ctx, artifact.name, artifact.bytes);
}

static Status assemble(Request *request, const char *name, ProtoList chunks, size_t size) {
    Arena *arena = arena_create(request->service->pool);
    char *bytes = arena_reserve(request->ctx, arena, size), *next = bytes;
    for (size_t i = 0; bytes && i < chunks.count; i++) {
        Str data = get_ArtifactChunk_data(chunks.items[i]);
        copy_bytes(next, data.data, data.length);
        next += data.length;
    }
    Blob artifact = {arena, name_copy(arena, name), {bytes, size}};
    Status status = bytes ? keep_artifact(request, artifact) : FAILED;
    arena_release(arena);
    return status;
}

static Status add_artifact(Request *request, const char *name, ProtoList chunks, int64_t total) {
    bool is_intact = true;
    size_t size = 0;
    FOR_EACH (chunk, chunks) {
        Str data = get_ArtifactChunk_data(*chunk);
        is_intact &= libdeflate_crc32(0, data.data, data.length) == get_ArtifactChunk_crc(*chunk);
        size += data.length;
    }
    if (size != (uint64_t)total)
        return raise_broken_upload(request, name);
    PROTO_NESTED (&request->reply, AddArtifactsResponse_artifacts) {
        put_ArtifactSummary_name(&request->reply, name);
        put_ArtifactSummary_is_crc_successful(&request->reply, is_intact);
    }
    return is_intact ? assemble(request, name, chunks, size) : OK;
}

static Status add_batch(Request *request, Proto *batch) {
    ProtoList artifacts = get_ArtifactBatch_artifacts(batch);
    FOR_EACH (artifact, artifacts) {
        Proto *chunk = get_SingleChunkArtifact_data(*artifact);
        TRY(add_artifact(request, get_SingleChunkArtifact_name(*artifact), (ProtoList){&chunk, 1},
                         (int64_t)get_ArtifactChunk_data(chunk).length));
    }
    return OK;
}

// Its other chunks are the messages from `*next` on.
static Status add_chunked(Request *request, Proto *first, ProtoList messages, size_t *next) {
    const char *name = get_BeginChunkedArtifact_name(first);
    ProtoList chunks =
        LIST_OF(request->arena, ProtoList, get_BeginChunkedArtifact_initial_chunk(first));
    for (; *next < messages.count && proto_has(messages.items[*next], AddArtifactsRequest_chunk);
         ++*next)
        list_push(request->arena, &chunks, get_AddArtifactsRequest_chunk(messages.items[*next]));
    if (chunks.count != (uint64_t)get_BeginChunkedArtifact_num_chunks(first))
        return raise_broken_upload(request, name);
    return add_artifact(request, name, chunks, get_BeginChunkedArtifact_total_bytes(first));
}

Status handle_add_artifacts(Request *request) {
    ProtoReader *reader = connect_reader_new(request->arena);
    GrpcMessages received = grpc_requests(request->call);
    ProtoList messages = {0};
    FOR_EACH (bytes, received)
        list_push(request->arena, &messages, proto_open(reader, "AddArtifactsRequest", *bytes));
    TRY(proto_check_syntax(request->ctx, reader));
    for (size_t next = 0; next < messages.count;) {
        Proto *message = messages.items[next++];
        Proto *first = get_AddArtifactsRequest_begin_chunk(message);
        if (first)
            TRY(add_chunked(request, first, messages, &next));
        else if (proto_has(message, AddArtifactsRequest_batch))
            TRY(add_batch(request, get_AddArtifactsRequest_batch(message)));
        else
            return raise_as(request->ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                            "An uploaded chunk belongs to no artifact.");
    }
    return proto_check_syntax(request->ctx, reader);
}
