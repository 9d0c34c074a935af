// Finds a table's files, and the partition values that their folders' names spell.
#include "base/hash.h"
#include "functions/cast.h"
#include "sources/files/log.h"
#include "sources/files/partition_path.h"
#include "sources/formats.h"
#include "storage/listing.h"

// A folder that holds files.
typedef struct {
    const char *path;
    const char *base; // the folder above its outermost partition
    NameList columns, values;
    bool is_kept;
    size_t row; // among the partitions, once it is kept
} Folder;

typedef struct {
    FileInfo info;
    Folder *folder;
    bool is_direct; // it was named, or lies right in the folder under whose name it was found
} FoundFile;

typedef struct {
    Ctx *ctx;
    FileTable *table;
    const SourceOptions *options;
    Map roots; // the folders that were named, or hold files that were
    const char *base_path;
    LIST(FoundFile) files;
    LIST(Folder *) folders;
    Map folder_by_path;
} Discovery;

// ---- Listing

static Status list_root(Ctx *ctx, FileInfo root, bool is_only_root, FileInfoList *out) {
    bool has_log = false;
    if (root.kind == ENTRY_FOLDER && is_only_root &&
        !setting_flag(ctx, "spark.sql.streaming.fileStreamSink.ignoreMetadata"))
        TRY(file_log_exists(ctx, root.path, &has_log));
    if (has_log)
        return file_log_read(ctx, root.path, out);
    if (root.kind == ENTRY_FOLDER)
        return storage_list_data(ctx, root.path, true, out);
    if (!name_is_hidden(path_name(root.path)))
        list_push(ctx->arena, out, root);
    return OK;
}

static Status add_root(Discovery *discovery, FileInfo root, bool is_only_root) {
    Ctx *ctx = discovery->ctx;
    const char *base = discovery->base_path;
    if (base && !name_starts_with(root.path, base))
        return raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                        "The path %s does not lie in the option `basePath`, %s.", root.path, base);
    const char *folder = root.kind == ENTRY_FILE ? path_parent(ctx, root.path) : root.path;
    *map_slot(&discovery->roots, str_of(folder)) = discovery;
    FileInfoList listed = {0};
    TRY(list_root(ctx, root, is_only_root, &listed));
    FOR_EACH (file, listed)
        list_push(
            ctx->arena, &discovery->files,
            (FoundFile){*file, .is_direct = strcmp(path_parent(ctx, file->path), folder) == 0});
    return OK;
}

Status location_is_glob(Ctx *ctx, const char *location, bool *out) {
    FileInfo found;
    *out = false;
    if (path_is_web(location) || !glob_is_pattern(location))
        return OK;
    TRY(storage_inspect(ctx, location, &found));
    *out = found.kind == ENTRY_MISSING;
    return OK;
}

static Status list_path(Discovery *discovery, const char *given) {
    Ctx *ctx = discovery->ctx;
    const char *path;
    TRY(path_resolve(ctx, given, &path));
    TRY(refuse_storage_options(ctx, path, discovery->table->options));
    FileInfoList roots = {0};
    const SourceOptions *options = discovery->options;
    bool is_pattern = options->partitions.count == 0 && !path_is_web(path) && glob_is_pattern(path);
    if (is_pattern && options->is_table)
        TRY(location_is_glob(ctx, path, &is_pattern));
    if (is_pattern) {
        TRY(glob_expand(ctx, path, &roots));
    } else {
        FileInfo root;
        TRY(storage_inspect(ctx, path, &root));
        if (root.kind != ENTRY_MISSING)
            list_push(ctx->arena, &roots, root);
    }
    if (roots.count == 0 && !options->is_table &&
        !(is_pattern && options_get(options->options, FILES_MAY_BE_ABSENT_OPTION)))
        return raise_error(ctx, E_PATH_NOT_FOUND, "Path does not exist: %s.", path_uri(ctx, path));
    FOR_EACH (root, roots)
        TRY(add_root(discovery, *root,
                     !is_pattern && options->paths.count <= 1 && options->partitions.count == 0));
    return OK;
}

// Leaves `out`, which is in microseconds, alone if the option is absent.
static Status read_time_option(Discovery *discovery, const char *key, int64_t *out) {
    Ctx *ctx = discovery->ctx;
    const char *text = options_get(discovery->table->options, key);
    const char *zone = options_get(discovery->table->options, "timeZone");
    if (!text)
        return OK;
    const char *zoned = zone ? arena_printf(ctx->arena, "%s %s", text, zone) : text;
    const Vector *time = literal_string(ctx->arena, &type_string, str_of(zoned));
    TRY(cast_vector(ctx, ctx->arena, time, &type_timestamp, MODE_TRY, &time));
    time = vector_flatten(ctx->arena, time);
    if (!vector_is_valid(time, 0))
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                        "The option `%s` must be a timestamp, not '%s'.", key, text);
    *out = (int64_t)vector_integer(time, 0);
    return OK;
}

static Status filter_files(Discovery *discovery) {
    const char *pattern = options_get(discovery->table->options, "pathGlobFilter");
    int64_t after = INT64_MIN, before = INT64_MAX;
    TRY(read_time_option(discovery, "modifiedAfter", &after));
    TRY(read_time_option(discovery, "modifiedBefore", &before));
    size_t kept = 0;
    FOR_EACH (file, discovery->files) {
        int64_t modified = file->info.modified / 1000;
        bool matches = true;
        if (pattern)
            TRY(glob_match(discovery->ctx, pattern, path_name(file->info.path), &matches));
        if (matches && modified > after && modified < before)
            discovery->files.items[kept++] = *file;
    }
    discovery->files.count = kept;
    return OK;
}

// ---- Partitions

static bool is_base(const Discovery *discovery, const char *path) {
    if (path_is_root(path))
        return true;
    return discovery->base_path ? strcmp(path, discovery->base_path) == 0
                                : map_get(&discovery->roots, str_of(path)) != NULL;
}

static void prepend(Arena *arena, NameList *list, const char *name) {
    NameList longer = LIST_OF(arena, NameList, name);
    list_extend(arena, &longer, *list);
    *list = longer;
}

static void parse_folder(const Discovery *discovery, Folder *folder) {
    Ctx *ctx = discovery->ctx;
    for (folder->base = folder->path; !is_base(discovery, folder->base);
         folder->base = path_parent(ctx, folder->base)) {
        const char *column, *value;
        if (partition_name_parse(ctx->arena, path_name(folder->base), &column, &value)) {
            prepend(ctx->arena, &folder->columns, column);
            prepend(ctx->arena, &folder->values, value);
        } else if (folder->columns.count > 0) {
            return;
        }
    }
}

static Folder *folder_of(Discovery *discovery, const FileInfo *file) {
    Ctx *ctx = discovery->ctx;
    const char *path = path_parent(ctx, file->path);
    Folder **slot = (Folder **)map_slot(&discovery->folder_by_path, str_of(path));
    if (!*slot) {
        *slot = NEW(ctx->arena, Folder, .path = path);
        list_push(ctx->arena, &discovery->folders, *slot);
    }
    return *slot;
}

// Each partition has a Folder of its own, since two may have one location.
static Status list_partition(Discovery *discovery, const SourcePartition *partition) {
    Ctx *ctx = discovery->ctx;
    Folder *folder = NEW(ctx->arena, Folder, .path = partition->folder,
                         .columns = discovery->options->partition_columns);
    FOR_EACH (value, partition->values)
        list_push(ctx->arena, &folder->values, value->value);
    size_t before = discovery->files.count;
    TRY(list_path(discovery, partition->folder));
    size_t kept = before;
    for (size_t i = before; i < discovery->files.count; i++) {
        FileInfo file = discovery->files.items[i].info;
        if (strcmp(path_parent(ctx, file.path), folder->path) == 0)
            discovery->files.items[kept++] = (FoundFile){file, folder, true};
    }
    discovery->files.count = kept;
    if (discovery->files.count > before)
        list_push(ctx->arena, &discovery->folders, folder);
    return OK;
}

static bool same_columns(NameList a, NameList b) {
    for (size_t i = 0; i < MIN(a.count, b.count); i++)
        if (!name_equal_ignoring_case(a.items[i], b.items[i]))
            return false;
    return a.count == b.count;
}

// A partitioned table leaves out the files that are in no partition, so only its root may hold any.
static Status agree_on_root(const Discovery *discovery) {
    Ctx *ctx = discovery->ctx;
    bool is_lenient = setting_flag(ctx, "spark.sql.files.ignoreInvalidPartitionPaths");
    TRY(options_get_flag(ctx, discovery->table->options, "ignoreInvalidPartitionPaths",
                         &is_lenient));
    const char *first = NULL;
    FOR_EACH (each, discovery->folders) {
        const char *root = (*each)->columns.count > 0 ? (*each)->base : (*each)->path;
        first = first ? first : root;
        if (!is_lenient && strcmp(root, first) != 0)
            return raise_error(
                ctx, E_CONFLICTING_DIRECTORY_STRUCTURES,
                "The files under %s and %s do not form one partitioned table. Name its "
                "root in the option `basePath`, or read them separately.",
                first, root);
    }
    return OK;
}

static Status agree_on_columns(Discovery *discovery, NameList *out) {
    const Folder *first = NULL;
    FOR_EACH (each, discovery->folders) {
        const Folder *folder = *each;
        if (folder->columns.count == 0)
            continue;
        if (!first) {
            TRY(agree_on_root(discovery));
            first = folder;
        }
        if (!same_columns(folder->columns, first->columns))
            return raise_error(discovery->ctx, E_CONFLICTING_PARTITION_COLUMN_NAMES,
                               "The folders %s and %s are partitioned by different columns.",
                               first->path, folder->path);
        *out = first->columns;
    }
    return OK;
}

static Status cast_values(Ctx *ctx, Field field, NameList values, const Vector **out) {
    Vector *texts = vector_new(ctx->arena, &type_string, 0);
    FOR_EACH (value, values) {
        if (*value)
            vector_append_string(ctx->arena, texts, str_of(*value));
        else
            vector_append_null(ctx->arena, texts);
    }
    if (field.type->kind == TYPE_VOID || values.count == 0) {
        *out = vector_nulls(ctx->arena, field.type, values.count);
        return OK;
    }
    TRY(cast_vector(ctx, ctx->arena, texts, field.type, MODE_TRY, out));
    *out = vector_flatten(ctx->arena, *out);
    for (size_t i = 0; i < values.count; i++)
        if (values.items[i] && !vector_is_valid(*out, i))
            return raise_as(ctx, EXCEPTION_RUNTIME, E_INVALID_PARTITION_VALUE,
                            "The value '%s' of the partition column `%s` is not a valid %s.",
                            values.items[i], field.name, type_sql(ctx->arena, field.type));
    return OK;
}

static Status add_partition_field(Discovery *discovery, const char *name, size_t index) {
    Ctx *ctx = discovery->ctx;
    FileTable *table = discovery->table;
    NameList values = {0};
    FOR_EACH (folder, discovery->folders)
        if ((*folder)->is_kept)
            list_push(ctx->arena, &values, (*folder)->values.items[index]);
    const Type *schema = discovery->options->schema;
    ptrdiff_t stated = schema ? fields_find(ctx, schema->fields, name) : -1;
    Field field = stated >= 0 ? schema->fields.items[stated]
                              : (Field){.name = name, .type = partition_infer_type(ctx, values)};
    field.nullable = true;
    list_push(ctx->arena, &table->partition_fields, field);
    return cast_values(ctx, field, values, &table->partitions.columns[index]);
}

static Status discover_partitions(Discovery *discovery) {
    Ctx *ctx = discovery->ctx;
    NameList columns = discovery->options->partition_columns;
    if (columns.count == 0) {
        FOR_EACH (folder, discovery->folders)
            parse_folder(discovery, *folder);
        TRY(agree_on_columns(discovery, &columns));
    }
    size_t count = 0;
    FOR_EACH (each, discovery->folders) {
        Folder *folder = *each;
        folder->is_kept = columns.count > 0 && same_columns(folder->columns, columns);
        if (folder->is_kept)
            folder->row = count++;
    }
    if (columns.count > 0)
        discovery->table->partitions = batch_new(ctx->arena, columns.count, count, NULL);
    for (size_t i = 0; i < columns.count; i++)
        TRY(add_partition_field(discovery, columns.items[i], i));
    return fields_check_unique(ctx, discovery->table->partition_fields);
}

// A partitioned table has the files in its partitions, and a recursive one all. Each counts once,
// however many paths lead to it. Any other table has, as in Spark, what is directly in each path.
static void keep_files(Discovery *discovery, bool is_recursive) {
    Arena *arena = discovery->ctx->arena;
    FileTable *table = discovery->table;
    bool is_partitioned = table->partition_fields.count > 0;
    bool is_unique = (is_partitioned || is_recursive) && discovery->options->partitions.count == 0;
    Map seen = {arena};
    FOR_EACH (file, discovery->files) {
        if (is_partitioned ? !file->folder->is_kept : !is_recursive && !file->is_direct)
            continue;
        void **first = is_unique ? map_slot(&seen, str_of(file->info.path)) : &(void *){NULL};
        if (!*first)
            list_push(arena, &table->files, (TableFile){file->info, file->folder->row});
        *first = file;
    }
}

Status file_table_discover(Ctx *ctx, FileTable *table, const SourceOptions *options) {
    Discovery discovery = {ctx, table, options, .roots = {ctx->arena},
                           .folder_by_path = {ctx->arena}};
    bool is_recursive = false;
    TRY(options_get_flag(ctx, table->options, "recursiveFileLookup", &is_recursive));
    const char *base_path = options_get(table->options, "basePath");
    if (base_path)
        TRY(path_resolve(ctx, base_path, &discovery.base_path));
    FOR_EACH (path, options->paths)
        TRY(list_path(&discovery, *path));
    const char *path_option = options_get(table->options, "path");
    if (path_option && options->paths.count == 0)
        TRY(list_path(&discovery, path_option));
    FOR_EACH (partition, options->partitions)
        TRY(list_partition(&discovery, partition));
    TRY(filter_files(&discovery));

    FOR_EACH (file, discovery.files)
        file->folder = file->folder ? file->folder : folder_of(&discovery, &file->info);
    table->partitions = (Batch){.count = 1};
    if (!is_recursive || options->partition_columns.count > 0)
        TRY(discover_partitions(&discovery));
    keep_files(&discovery, is_recursive);
    return OK;
}
