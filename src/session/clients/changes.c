// Counts the rows that a statement changed, and ingests rows.
#include "session/clients/clients.h"
#include "session/commands/targets.h"

Status query_rows_changed(Query *query, int64_t *out) {
    FieldList fields = query_schema(query)->fields;
    *out = (int64_t)query_rows_written(query);
    // DELETE, UPDATE and MERGE also write rows that they only copy, but they say what they changed.
    if (fields.count == 0 || strcmp(fields.items[0].name, "num_affected_rows") != 0 ||
        !type_is_integral(fields.items[0].type))
        return OK;
    Batch rows;
    TRY(query_next(query, &rows));
    if (rows.count > 0 && vector_is_valid(rows.columns[0], 0))
        *out = (int64_t)vector_integer(rows.columns[0], 0);
    return OK;
}

static Status ingest_name(Query *query, const Ingest *ingest, NameList *out) {
    Ctx *ctx = &query->ctx;
    const char *database = ingest->database ? ingest->database : query->environment.database;
    if (ingest->is_temporary && (ingest->catalog || ingest->database))
        return raise_invalid(ctx, "A temporary table is in no catalog or database.");
    *out = ingest->is_temporary
               ? LIST_OF(ctx->arena, NameList, ingest->table)
               : LIST_OF(ctx->arena, NameList, ingest->catalog ? ingest->catalog : CATALOG_NAME,
                         database, ingest->table);
    return OK;
}

Status query_ingest(Query *query, const Ingest *ingest, Spec *rows) {
    Ctx *ctx = &query->ctx;
    SpecName name = {0};
    TRY(ingest_name(query, ingest, &name.parts));
    Spec *table = spec_table(ctx->arena, name);
    Spec *spec = spec_command(ctx->arena, COMMAND_SAVE_TABLE, rows);
    SpecCommand *command = spec->command;
    command->name = name;
    tracker_describe(query, spec);

    Plan *existing = NULL;
    if (!ingest->may_create || ingest->if_exists == INGEST_APPEND) {
        Status status = analyze_relation(ctx, &query->environment, table, &existing);
        if (status != OK &&
            (!ingest->may_create || ctx->error.condition != E_TABLE_OR_VIEW_NOT_FOUND))
            return FAILED;
        existing = status == OK ? existing : NULL;
    }
    bool appends = existing && ingest->if_exists == INGEST_APPEND;
    if (ingest->is_temporary) {
        command->kind = COMMAND_CREATE_VIEW;
        command->persistence = TEMPORARY;
        command->or_replace = ingest->if_exists != INGEST_FAIL;
        if (appends) {
            spec->inputs.items[0] = spec_binary(ctx->arena, SPEC_UNION, table, rows);
            spec_input(spec)->set = (SpecSetOperation){.all = true, .by_name = true};
        }
    } else if (appends) {
        command->kind = COMMAND_INSERT;
        command->insert.by_name = true;
    } else if (ingest->if_exists == INGEST_REPLACE) {
        command->save.mode = SAVE_OVERWRITE;
    }
    return query_prepare(query, spec);
}
