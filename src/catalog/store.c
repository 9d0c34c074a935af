#include "catalog/store.h"

#include "base/thread.h"
#include "base/uuid.h"
#include "catalog/journal.h"
#include "catalog/names.h"
#include "storage/storage.h"

#include <errno.h>
#include <sqlite3.h>
#include <stdlib.h>

// Raise the version whenever an older program would misread what is written, and go on reading the
// earlier ones: tests/data/stored has a sample of each.
#define FORMAT_VERSION "1"
#define APPLICATION_ID "1179866188" // "FSTL"

enum { BUSY_MILLISECONDS = 60000 };

static const char file_name[] = "_firesteel_catalog.sqlite";

struct Catalog {
    MemoryPool *pool;
    const char *warehouse;
    struct SourceCache *sources;
    pthread_mutex_t mutex; // recursive, and held all through a transaction; guards what follows
    Arena *arena;
    const char *folder;
    sqlite3 *connection;
};

Catalog *catalog_new(MemoryPool *pool, const char *warehouse, struct SourceCache *sources) {
    Arena *arena = arena_create(pool);
    return NEW(arena, Catalog, .pool = pool, .warehouse = name_copy(arena, warehouse),
               .sources = sources, .mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP, .arena = arena);
}

void catalog_free(Catalog *catalog) {
    sqlite3_close(catalog->connection);
    if (catalog->folder && !catalog_lasts(catalog))
        storage_discard(&(Ctx){.pool = catalog->pool}, catalog->folder);
    pthread_mutex_destroy(&catalog->mutex);
    arena_release(catalog->arena);
}

struct SourceCache *catalog_sources(const Catalog *catalog) {
    return catalog->sources;
}

bool catalog_lasts(const Catalog *catalog) { return catalog->warehouse != NULL; }

static Status make_private_folder(Ctx *ctx, const char **out) {
    const char *parent = getenv("TMPDIR");
    TRY(path_resolve(ctx, parent && *parent ? parent : "/tmp", &parent));
    *out = mkdtemp(arena_printf(ctx->arena, "%s/firesteel-warehouse-XXXXXX", parent));
    if (!*out)
        return raise_as(ctx, EXCEPTION_SPARK, E_UNNAMED, "Cannot make a folder in %s: %s.", parent,
                        strerror(errno));
    return OK;
}

Status catalog_folder(Ctx *ctx, Catalog *catalog, const char **out) {
    LOCKED(&catalog->mutex);
    if (!catalog->folder) {
        const char *folder;
        TRY(catalog_lasts(catalog) ? path_resolve(ctx, catalog->warehouse, &folder)
                                   : make_private_folder(ctx, &folder));
        catalog->folder = name_copy(catalog->arena, folder);
    }
    *out = catalog->folder;
    return OK;
}

// ---- SQLite

static Status raise_unusable(Ctx *ctx, const Catalog *catalog, const char *problem) {
    return raise_as(ctx, EXCEPTION_SPARK, E_UNNAMED, "Cannot use the catalog in %s: %s.",
                    catalog_lasts(catalog) ? catalog->folder : "memory", problem);
}

static const char *column_copy(Arena *arena, sqlite3_stmt *statement, int column) {
    const char *text = (const char *)sqlite3_column_text(statement, column);
    return name_copy(arena, text ? text : "");
}

// Runs one statement, whose rows have two columns. `rows` may be NULL.
static Status run(Ctx *ctx, Catalog *catalog, const char *sql, NameList parameters,
                  SettingList *rows) {
    sqlite3_stmt *statement;
    int code = sqlite3_prepare_v2(catalog->connection, sql, -1, &statement, NULL);
    for (size_t i = 0; i < parameters.count && code == SQLITE_OK; i++)
        code = sqlite3_bind_text(statement, (int)i + 1, parameters.items[i], -1, SQLITE_STATIC);
    while ((code == SQLITE_OK || code == SQLITE_ROW) &&
           (code = sqlite3_step(statement)) == SQLITE_ROW && rows)
        list_push(ctx->arena, rows,
                  (Setting){column_copy(ctx->arena, statement, 0),
                            column_copy(ctx->arena, statement, 1)});
    Status status = code == SQLITE_DONE
                        ? OK
                        : raise_unusable(ctx, catalog, sqlite3_errmsg(catalog->connection));
    sqlite3_finalize(statement);
    return status;
}

static Status run_plain(Ctx *ctx, Catalog *catalog, const char *sql) {
    return run(ctx, catalog, sql, (NameList){0}, NULL);
}

// An empty file has no format yet.
static Status check_format(Ctx *ctx, Catalog *catalog, bool *is_empty) {
    SettingList rows = {0};
    TRY(run(ctx, catalog,
            "SELECT iif(schema_version = 0, 'none', application_id), user_version "
            "FROM pragma_schema_version, pragma_application_id, pragma_user_version",
            (NameList){0}, &rows));
    const char *application = rows.items[0].key, *version = rows.items[0].value;
    *is_empty = strcmp(application, "none") == 0;
    if (*is_empty)
        return OK;
    if (strcmp(application, APPLICATION_ID) != 0)
        return raise_unusable(ctx, catalog, "its file was made by another program");
    if (strcmp(version, FORMAT_VERSION) != 0)
        return raise_unusable(ctx, catalog,
                              arena_printf(ctx->arena,
                                           "it has format version %s, and this release of "
                                           "Firesteel reads only version " FORMAT_VERSION
                                           ". Use a newer release",
                                           version));
    return OK;
}

static Status initialize(Ctx *ctx, Catalog *catalog) {
    bool is_empty;
    TRY(run_plain(ctx, catalog, "BEGIN IMMEDIATE"));
    TRY(check_format(ctx, catalog, &is_empty)); // another process may have been first
    if (is_empty) {
        TRY(run_plain(ctx, catalog,
                      "CREATE TABLE objects (kind TEXT, parent TEXT, name TEXT, definition TEXT "
                      "NOT NULL, PRIMARY KEY (kind, parent, name)) WITHOUT ROWID"));
        TRY(run_plain(ctx, catalog,
                      "INSERT INTO objects VALUES ('database', '', '" DEFAULT_DATABASE "', "
                      "'{\"comment\":\"default database\",\"location\":\".\"}')"));
        TRY(run_plain(ctx, catalog, "PRAGMA application_id = " APPLICATION_ID));
        TRY(run_plain(ctx, catalog, "PRAGMA user_version = " FORMAT_VERSION));
    }
    return run_plain(ctx, catalog, "COMMIT");
}

// Holds the id of the latest transaction that moved folders and was committed.
static const StoreKey committed_key = {"journal", "", "committed"};

// Gives no moves if they were committed.
static Status find_unfinished_moves(Ctx *ctx, Catalog *catalog, const char **warehouse,
                                    SettingList *out) {
    const char *id;
    SettingList committed = {0};
    TRY(catalog_folder(ctx, catalog, warehouse));
    TRY(journal_read(ctx, *warehouse, &id, out));
    if (id)
        TRY(run(ctx, catalog,
                "SELECT name, definition FROM objects WHERE kind = ? AND definition = ?",
                LIST_OF(ctx->arena, NameList, committed_key.kind, id), &committed));
    out->count = committed.count > 0 ? 0 : out->count;
    return OK;
}

// Takes the write lock, and puts back what a process that died while it held the lock had moved.
static Status begin_writing(Ctx *ctx, Catalog *catalog) {
    const char *warehouse;
    SettingList moves = {0};
    TRY(run_plain(ctx, catalog, "BEGIN IMMEDIATE"));
    if (catalog_lasts(catalog))
        TRY(find_unfinished_moves(ctx, catalog, &warehouse, &moves));
    return moves.count > 0 ? journal_undo(ctx, warehouse, moves) : OK;
}

static Status recover(Ctx *ctx, Catalog *catalog) {
    const char *warehouse;
    SettingList moves;
    if (find_unfinished_moves(ctx, catalog, &warehouse, &moves) == OK && moves.count == 0)
        return OK;
    TRY(begin_writing(ctx, catalog));
    return run_plain(ctx, catalog, "COMMIT");
}

static Status connect_to_file(Ctx *ctx, Catalog *catalog) {
    const char *path = ":memory:";
    if (catalog_lasts(catalog)) {
        TRY(catalog_folder(ctx, catalog, &path));
        if (path[0] != '/')
            return raise_not_built(ctx, "A warehouse that is not on a local disk");
        TRY(storage_make_folder(ctx, path));
        path = path_join(ctx, path, file_name);
    }
    if (sqlite3_open(path, &catalog->connection) != SQLITE_OK)
        return raise_unusable(ctx, catalog, sqlite3_errmsg(catalog->connection));
    sqlite3_busy_timeout(catalog->connection, BUSY_MILLISECONDS);
    bool is_empty;
    TRY(check_format(ctx, catalog, &is_empty));
    return is_empty                 ? initialize(ctx, catalog)
           : catalog_lasts(catalog) ? recover(ctx, catalog)
                                    : OK;
}

static Status ensure_connected(Ctx *ctx, Catalog *catalog) {
    if (catalog->connection || connect_to_file(ctx, catalog) == OK)
        return OK;
    sqlite3_close(catalog->connection);
    catalog->connection = NULL;
    return FAILED;
}

// ---- Transactions

Status transaction_begin(Ctx *ctx, Catalog *catalog, Transaction *out) {
    pthread_mutex_lock(&catalog->mutex);
    *out = (Transaction){.ctx = ctx, .catalog = catalog};
    bool is_empty;
    TRY(ensure_connected(ctx, catalog));
    TRY(begin_writing(ctx, catalog));
    return check_format(ctx, catalog, &is_empty); // a newer release may have upgraded it since
}

Status transaction_commit(Transaction *transaction) {
    Ctx *ctx = transaction->ctx;
    Catalog *catalog = transaction->catalog;
    if (catalog_lasts(catalog))
        FOR_EACH (move, transaction->moves)
            TRY(storage_sync_folder(ctx, path_parent(ctx, move->value)));
    if (transaction->id)
        TRY(store_write(transaction, committed_key, transaction->id));
    TRY(run_plain(ctx, catalog, "COMMIT"));
    transaction->catalog = NULL;
    pthread_mutex_unlock(&catalog->mutex);
    FOR_EACH (folder, transaction->discarded)
        TRY(storage_remove(ctx, *folder));
    return OK;
}

void Transaction_cleanup(Transaction *transaction) {
    Catalog *catalog = transaction->catalog;
    if (!catalog)
        return;
    Ctx undoing = *transaction->ctx; // keeps the first error
    const char *warehouse;
    Status undone UNUSED =
        transaction->moves.count > 0 && catalog_folder(&undoing, catalog, &warehouse) == OK
            ? journal_undo(&undoing, warehouse, transaction->moves)
            : OK;
    if (catalog->connection)
        sqlite3_exec(catalog->connection, "ROLLBACK", NULL, NULL, NULL);
    pthread_mutex_unlock(&catalog->mutex);
}

Status transaction_move_folder(Transaction *transaction, const char *from, const char *to) {
    Ctx *ctx = transaction->ctx;
    FileInfo found;
    TRY(storage_inspect(ctx, from, &found));
    if (found.kind == ENTRY_MISSING)
        return OK;
    if (!path_is_local(from) || !path_is_local(to))
        return raise_not_built(ctx, "Moving a table's files to or from remote storage");
    TRY(storage_make_folder(ctx, path_parent(ctx, to)));
    list_push(ctx->arena, &transaction->moves, (Setting){from, to});
    if (catalog_lasts(transaction->catalog)) {
        const char *warehouse;
        transaction->id = transaction->id ? transaction->id : uuid_new(ctx->arena);
        TRY(catalog_folder(ctx, transaction->catalog, &warehouse));
        TRY(journal_write(ctx, warehouse, transaction->id, transaction->moves));
    }
    return storage_rename(ctx, from, to);
}

// The name is freed at once, for another process to use; the files go once that cannot be undone.
Status transaction_remove_folder(Transaction *transaction, const char *folder) {
    Ctx *ctx = transaction->ctx;
    const char *warehouse;
    TRY(catalog_folder(ctx, transaction->catalog, &warehouse));
    if (path_within(warehouse, folder))
        return OK; // a database or a table was put there, but the catalog is not theirs to remove
    if (!path_is_local(folder)) { // where nothing can be moved
        list_push(ctx->arena, &transaction->discarded, folder);
        return OK;
    }
    const char *hidden =
        arena_printf(ctx->arena, "%s/.dropped-%s", path_parent(ctx, folder), uuid_new(ctx->arena));
    list_push(ctx->arena, &transaction->discarded, hidden);
    return transaction_move_folder(transaction, folder, hidden);
}

Status transaction_empty_folder(Transaction *transaction, const char *folder) {
    if (!path_is_local(folder))
        return storage_remove(transaction->ctx, folder);
    TRY(transaction_remove_folder(transaction, folder));
    return storage_make_folder(transaction->ctx, folder);
}

// ---- Definitions

static NameList key_parameters(Ctx *ctx, StoreKey key) {
    NameList parameters = LIST_OF(ctx->arena, NameList, key.kind, key.parent);
    if (key.name)
        list_push(ctx->arena, &parameters, key.name);
    return parameters;
}

#define UNDER_PARENT " FROM objects WHERE kind = ? AND parent = ?"

Status store_read(Ctx *ctx, Catalog *catalog, StoreKey key, SettingList *out) {
    LOCKED(&catalog->mutex);
    TRY(ensure_connected(ctx, catalog));
    *out = (SettingList){0};
    return run(ctx, catalog,
               key.name ? "SELECT name, definition" UNDER_PARENT " AND name = ?"
                        : "SELECT name, definition" UNDER_PARENT " ORDER BY name",
               key_parameters(ctx, key), out);
}

Status store_write(Transaction *transaction, StoreKey key, const char *definition) {
    Ctx *ctx = transaction->ctx;
    return run(ctx, transaction->catalog, "INSERT OR REPLACE INTO objects VALUES (?, ?, ?, ?)",
               LIST_OF(ctx->arena, NameList, key.kind, key.parent, key.name, definition), NULL);
}

Status store_delete(Transaction *transaction, StoreKey key) {
    return run(transaction->ctx, transaction->catalog,
               key.name ? "DELETE" UNDER_PARENT " AND name = ?" : "DELETE" UNDER_PARENT,
               key_parameters(transaction->ctx, key), NULL);
}
