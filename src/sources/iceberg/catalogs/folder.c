// A catalog of folders, which Iceberg calls Hadoop's. A table's versions are the files
// metadata/vN.metadata.json, and a commit is whoever first makes the next.
#include "base/thread.h"
#include "base/uuid.h"
#include "base/warning.h"
#include "sources/iceberg/catalogs/catalog.h"
#include "sources/iceberg/document.h"
#include "sources/source_cache.h"
#include "storage/byte_stream.h"
#include "storage/whole_files.h"
#include "types/datetime/calendar.h"
#include "types/number_text.h"

#include <inttypes.h>

#define SUFFIX ".metadata.json"
#define HINT_NAME "version-hint.text"

static Status folder_of(Ctx *ctx, const IcebergCatalog *catalog, IcebergName name,
                        const char **out) {
    NameList parts = list_clone(ctx->arena, name.namespace);
    if (name.name)
        list_push(ctx->arena, &parts, name.name);
    *out = options_get(catalog->options, "warehouse");
    FOR_EACH (part, parts) {
        if (!**part || strchr(*part, '/') || strcmp(*part, ".") == 0 || strcmp(*part, "..") == 0)
            return raise_error(ctx, E_INVALID_SCHEMA_OR_RELATION_NAME,
                               "`%s` cannot be the name of a folder.", *part);
        *out = path_join(ctx, *out, *part);
    }
    return path_resolve(ctx, *out, out);
}

// ---- Versions

static const char *version_path(Ctx *ctx, const char *folder, int64_t version, const char *codec) {
    return arena_printf(ctx->arena, "%s/metadata/v%" PRId64 "%s" SUFFIX, folder, version, codec);
}

static Status inspect_version(Ctx *ctx, const char *folder, int64_t version, FileInfo *out) {
    TRY(storage_inspect(ctx, version_path(ctx, folder, version, ""), out));
    return out->kind == ENTRY_FILE
               ? OK
               : storage_inspect(ctx, version_path(ctx, folder, version, ".gz"), out);
}

static int64_t parse_version(Str digits) {
    int64_t version;
    return integer_parse(digits, &version) && version > 0 && version < INT32_MAX ? version : 0;
}

// A hint may be late, damaged, or just being replaced.
static int64_t hinted_version(Ctx *ctx, const char *folder) {
    FileInfo hint;
    Str text;
    bool is_read =
        storage_inspect(ctx, path_join(ctx, folder, "metadata/" HINT_NAME), &hint) == OK &&
        hint.kind == ENTRY_FILE && hint.size < NUMBER_TEXT_SIZE &&
        storage_read_whole(ctx, &hint, &text) == OK;
    return is_read ? parse_version(str_trim_blanks(text)) : 0;
}

// `others` gets the metadata files that are named as other catalogs do it: 00007-UUID.
static Status listed_version(Ctx *ctx, const char *folder, int64_t *out, FileInfoList *others) {
    FileInfoList files = {0};
    *out = 0;
    TRY(storage_list_if_any(ctx, path_join(ctx, folder, "metadata"), &files));
    FOR_EACH (file, files) {
        const char *name = path_name(file->path);
        if (!str_ends_with(str_of(name), STR(SUFFIX)))
            continue;
        if (*name == 'v')
            *out = MAX(*out, parse_version((Str){name + 1, strcspn(name + 1, ".")}));
        else if (ascii_is_digit(*name))
            list_push(ctx->arena, others, *file);
    }
    return OK;
}

// The last is the current one, unless it is left from a commit that failed or is under way.
static Status guess_latest(Ctx *ctx, const char *folder, FileInfoList files, FileInfo *out) {
    int64_t highest = -1;
    bool is_tied = false;
    FOR_EACH (file, files) {
        const char *name = path_name(file->path);
        int64_t number = parse_version((Str){name, strcspn(name, "-.")});
        is_tied = number > highest ? false : is_tied || number == highest;
        *out = number > highest ? *file : *out;
        highest = MAX(highest, number);
    }
    if (is_tied)
        return raise_bad_option(ctx,
                                "Only its catalog knows the current version of the Iceberg table "
                                "in %s. Name it there, or read one metadata file.",
                                folder);
    return warn(ctx,
                "The Iceberg table in %s belongs to a catalog, so its last metadata file is read, "
                "which may not be committed. Name the table in that catalog to be sure.",
                folder);
}

// The version is 0 if the folder has no table of this catalog's.
static Status latest_version(Ctx *ctx, const char *folder, int64_t *version, FileInfo *file) {
    FileInfoList others = {0};
    *file = (FileInfo){0};
    if ((*version = hinted_version(ctx, folder)) > 0)
        TRY(inspect_version(ctx, folder, *version, file));
    if (file->kind != ENTRY_FILE) {
        TRY(listed_version(ctx, folder, version, &others));
        if (*version == 0)
            return others.count > 0 ? guess_latest(ctx, folder, others, file) : OK;
        TRY(inspect_version(ctx, folder, *version, file));
    }
    for (FileInfo next;; ++*version, *file = next) {
        TRY(inspect_version(ctx, folder, *version + 1, &next));
        if (next.kind != ENTRY_FILE)
            return OK;
    }
}

// ---- Metadata files

static Status read_text(Ctx *ctx, Arena *arena, const FileInfo *info, Text *out) {
    enum { STEP = 1 << 16 };
    AUTO(File) file = {0};
    bool is_packed = strstr(path_name(info->path), ".gz") != NULL;
    TRY(file_open_listed(ctx, info, &file));
    ByteStream stream = {ctx, &file, is_packed ? STREAM_GZIP : STREAM_PLAIN, 0, info->size};
    Status status = OK;
    *out = (Text){arena};
    for (size_t room = 0, size = 0; status == OK && size == room; out->length += size) {
        room = MAX(out->length, STEP);
        size = 0;
        if ((status = check_limits(ctx)) == OK)
            status = byte_stream_read(&stream, text_room(out, room), room, &size);
    }
    byte_stream_close(&stream);
    return status;
}

static Status load_metadata(Ctx *ctx, Arena *arena, const FileInfo *file, void **out) {
    Text text;
    const Json *document;
    TRY(read_text(ctx, arena, file, &text));
    if (json_parse(ctx, arena, text_str(&text), &document) != OK)
        return raise_unreadable(ctx, file->path, "it is not JSON, as Iceberg's metadata is");
    return iceberg_metadata_parse(ctx, arena, document, file->path, (const IcebergMetadata **)out);
}

static Status load_table(Ctx *ctx, IcebergCatalog *catalog, IcebergName name, IcebergTable **out) {
    const char *folder;
    FileInfo file;
    int64_t version = 0;
    *out = NULL;
    TRY(folder_of(ctx, catalog, name, &folder));
    if (strstr(name.name, SUFFIX))
        TRY(storage_inspect(ctx, folder, &file));
    else
        TRY(latest_version(ctx, folder, &version, &file));
    if (file.kind != ENTRY_FILE)
        return OK;
    *out = NEW(ctx->arena, IcebergTable, catalog, name, .version = version);
    return source_cache_get(ctx, catalog->cache, &file, load_metadata, (void **)&(*out)->metadata);
}

// Hadoop keeps a checksum beside a local file, which would no longer match.
static void leave_hint(const Ctx *ctx, const char *folder, int64_t version) {
    Ctx own = *ctx; // the commit is made, whatever happens here
    if (path_is_local(folder) &&
        storage_remove(&own, path_join(&own, folder, "metadata/." HINT_NAME ".crc")) != OK)
        return;
    Status left UNUSED = storage_put(&own, path_join(&own, folder, "metadata/" HINT_NAME),
                                     str_of(arena_printf(own.arena, "%" PRId64, version)));
}

static Status check_is_own(Ctx *ctx, const IcebergTable *table) {
    if (table->version > 0 || table->is_staged)
        return OK;
    return raise_bad_option(ctx, "The table of %s can be changed only through its catalog.",
                            table->metadata->path);
}

static Status prepare_commit(const IcebergTable *table, const IcebergChange *change,
                             const char **folder, const char **text, bool *is_latest) {
    Ctx *ctx = change->ctx;
    IcebergTable *latest;
    TRY(check_is_own(ctx, table));
    TRY(folder_of(ctx, table->catalog, table->name, folder));
    TRY(change_apply(change, text));
    // That the next number is free says little, once old versions are removed or tables dropped.
    TRY(load_table(ctx, table->catalog, table->name, &latest));
    *is_latest = latest ? latest->version == table->version &&
                              iceberg_same_table(latest->metadata, table->metadata)
                        : table->is_staged;
    return OK;
}

static IcebergOutcome commit(const IcebergTable *table, const IcebergChange *change) {
    Ctx *ctx = change->ctx;
    const char *folder, *text;
    bool is_latest, was_made;
    if (prepare_commit(table, change, &folder, &text, &is_latest) != OK)
        return COMMIT_REFUSED;
    if (!is_latest)
        return COMMIT_OVERTAKEN;
    if (storage_put_new(ctx, version_path(ctx, folder, table->version + 1, ""), str_of(text),
                        &was_made) != OK)
        return COMMIT_UNKNOWN;
    if (!was_made)
        return COMMIT_OVERTAKEN;
    leave_hint(ctx, folder, table->version + 1);
    return COMMIT_DONE;
}

// ---- Tables

static const char *first_metadata(Ctx *ctx, const IcebergDefinition *definition,
                                  const char *location) {
    Arena *arena = ctx->arena;
    SettingList properties = {0};
    FOR_EACH (property, definition->properties)
        if (strcmp(property->key, "format-version") != 0)
            list_push(arena, &properties, *property);
    return arena_printf(
        arena,
        "{\"format-version\":%s,\"table-uuid\":\"%s\",\"location\":%s,\"last-updated-ms\":%" PRId64
        ",\"last-column-id\":%d,\"schemas\":[%s],\"partition-specs\":[{\"spec-id\":0,\"fields\":%s}"
        "],\"properties\":%s,\"current-snapshot-id\":-1,\"refs\":{},\"snapshots\":[],"
        "\"snapshot-log\":[],\"metadata-log\":[]}",
        options_get_text(definition->properties, "format-version", "2").data, uuid_new(arena),
        document_string(arena, location), clock_epoch_microseconds() / MICROS_PER_MILLI,
        definition->last_column_id, iceberg_schema_json(arena, &definition->schema),
        iceberg_spec_fields_json(arena, definition->partitioning),
        document_pairs(arena, properties));
}

static Status change_nothing(UNUSED IcebergChange *change, UNUSED void *argument) { return OK; }

static Status create_table(Ctx *ctx, IcebergCatalog *catalog, IcebergName name,
                           const IcebergDefinition *definition, bool is_staged,
                           IcebergTable **out) {
    const char *folder, *asked = NULL;
    const Json *document;
    TRY(folder_of(ctx, catalog, name, &folder));
    if (definition->location)
        TRY(path_resolve(ctx, definition->location, &asked));
    if (asked && strcmp(asked, folder) != 0)
        return raise_bad_option(
            ctx, "In a catalog of the type hadoop, this table can only be in %s.", folder);
    TRY(json_parse(ctx, ctx->arena, str_of(first_metadata(ctx, definition, folder)), &document));
    *out = NEW(ctx->arena, IcebergTable, catalog, name, .is_staged = true);
    TRY(iceberg_metadata_parse(ctx, ctx->arena, document, NULL, &(*out)->metadata));
    return is_staged ? OK : iceberg_commit(ctx, *out, change_nothing, NULL, NULL);
}

static Status rename_table(Ctx *ctx, UNUSED const IcebergTable *table, UNUSED IcebergName name) {
    return raise_as(ctx, EXCEPTION_UNSUPPORTED, E_UNNAMED,
                    "A table in a catalog of the type hadoop cannot be renamed.");
}

// The metadata goes first, so that what is left by a crash is no table.
static Status drop_table(Ctx *ctx, const IcebergTable *table, UNUSED bool purges) {
    const char *folder;
    TRY(check_is_own(ctx, table));
    TRY(folder_of(ctx, table->catalog, table->name, &folder));
    const char *metadata = path_join(ctx, folder, "metadata");
    TRY(path_is_local(folder)
            ? storage_rename(ctx, metadata, path_join(ctx, folder, uuid_new(ctx->arena)))
            : storage_remove(ctx, metadata));
    return storage_remove(ctx, folder);
}

// ---- Namespaces

static Status holds_table(Ctx *ctx, const char *folder, bool *out) {
    int64_t version = hinted_version(ctx, folder);
    FileInfoList others = {0};
    if (version == 0)
        TRY(listed_version(ctx, folder, &version, &others));
    *out = version > 0 || others.count > 0;
    return OK;
}

static Status find_namespace(Ctx *ctx, IcebergCatalog *catalog, NameList name, SettingList **out) {
    const char *folder;
    FileInfo found;
    bool is_table;
    TRY(folder_of(ctx, catalog, (IcebergName){name}, &folder));
    TRY(storage_inspect(ctx, folder, &found));
    TRY(holds_table(ctx, folder, &is_table));
    *out = name.count == 0 || (found.kind == ENTRY_FOLDER && !is_table)
               ? NEW(ctx->arena, SettingList, NEW(ctx->arena, Setting, "location", folder), 1, 1)
               : NULL;
    return OK;
}

static Status list_folders(Ctx *ctx, IcebergCatalog *catalog, NameList parent, bool wants_tables,
                           NameList *out) {
    const char *folder;
    FileInfoList entries = {0};
    TRY(folder_of(ctx, catalog, (IcebergName){parent}, &folder));
    TRY(storage_list_if_any(ctx, folder, &entries));
    FOR_EACH (entry, entries) {
        bool is_table;
        if (entry->kind != ENTRY_FOLDER)
            continue;
        TRY(holds_table(ctx, entry->path, &is_table));
        if (is_table == wants_tables)
            list_push(ctx->arena, out, path_name(entry->path));
    }
    return OK;
}

static Status list_namespaces(Ctx *ctx, IcebergCatalog *catalog, NameList parent, NameList *out) {
    return list_folders(ctx, catalog, parent, false, out);
}

static Status list_tables(Ctx *ctx, IcebergCatalog *catalog, NameList parent, NameList *out) {
    return list_folders(ctx, catalog, parent, true, out);
}

static Status alter_namespace(Ctx *ctx, UNUSED IcebergCatalog *catalog, UNUSED NameList name,
                              UNUSED SettingList set, UNUSED NameList removed) {
    return raise_as(ctx, EXCEPTION_UNSUPPORTED, E_UNNAMED,
                    "A namespace in a catalog of the type hadoop has no properties.");
}

static Status create_namespace(Ctx *ctx, IcebergCatalog *catalog, NameList name,
                               SettingList properties) {
    const char *folder;
    FOR_EACH (property, properties)
        if (strcmp(property->key, "owner") != 0)
            return alter_namespace(ctx, catalog, name, properties, (NameList){0});
    TRY(folder_of(ctx, catalog, (IcebergName){name}, &folder));
    return storage_make_folder(ctx, folder);
}

static Status drop_namespace(Ctx *ctx, IcebergCatalog *catalog, NameList name) {
    const char *folder;
    FileInfoList entries = {0};
    TRY(folder_of(ctx, catalog, (IcebergName){name}, &folder));
    TRY(storage_list_if_any(ctx, folder, &entries));
    if (entries.count > 0)
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_SCHEMA_NOT_EMPTY,
                        "The namespace %s is not empty.",
                        iceberg_name_text(ctx, catalog, (IcebergName){name}));
    return storage_remove(ctx, folder);
}

// ---- Opening

static const IcebergCatalogOps folder_ops = {
    .find_namespace = find_namespace,
    .list_namespaces = list_namespaces,
    .list_tables = list_tables,
    .create_namespace = create_namespace,
    .alter_namespace = alter_namespace,
    .drop_namespace = drop_namespace,
    .load_table = load_table,
    .create_table = create_table,
    .commit = commit,
    .rename_table = rename_table,
    .drop_table = drop_table,
};

Status iceberg_folder_catalog(Ctx *ctx, IcebergCatalog common, IcebergCatalog **out) {
    if (options_get_text(common.options, "warehouse", "").length == 0)
        return raise_bad_option(ctx, "The catalog `%s` needs a `warehouse`.", common.name);
    common.ops = &folder_ops;
    *out = arena_copy(ctx->arena, &common, sizeof common);
    return OK;
}

Status iceberg_catalog_around(Ctx *ctx, SourceCache *cache, const char *path,
                              IcebergCatalog **catalog, IcebergName *name) {
    TRY(path_resolve(ctx, path, &path));
    const char *parent = path_parent(ctx, path);
    *name = (IcebergName){.name = path_name(path)};
    return iceberg_folder_catalog(
        ctx,
        (IcebergCatalog){NULL, parent, LIST_OF(ctx->arena, SettingList, {"warehouse", parent}),
                         cache},
        catalog);
}
