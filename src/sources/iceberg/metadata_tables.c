// The tables that describe a table, such as t.snapshots. Those about its files are in
// file_tables.c.
#include "sources/iceberg/metadata_tables.h"

#include "sources/iceberg/document.h"
#include "types/datetime/calendar.h"

// ---- Sheets

void sheet_add_columns(Sheet *sheet, const char *columns) {
    Arena *arena = sheet->ctx->arena;
    for (char *rest = name_copy(arena, columns); rest;) {
        rest += *rest == ' ';
        char *name = strsep(&rest, " "), *kind = strsep(&rest, ",");
        bool nullable = strchr(kind, '?') != NULL;
        kind[strcspn(kind, "?")] = '\0';
        list_push(arena, &sheet->fields,
                  (Field){name, iceberg_primitive_type(arena, kind), nullable});
    }
}

void sheet_begin_rows(Sheet *sheet) {
    sheet->rows = vector_new(sheet->ctx->arena, type_struct(sheet->ctx->arena, sheet->fields), 0);
}

Vector *sheet_next_column(Sheet *sheet) {
    return sheet->rows->children[sheet->next++ % sheet->fields.count];
}

void sheet_put_number(Sheet *sheet, int64_t value) {
    if (value == ABSENT)
        vector_append_null(sheet->ctx->arena, sheet_next_column(sheet));
    else
        vector_append_integer(sheet->ctx->arena, sheet_next_column(sheet), value);
}

void sheet_put_time(Sheet *sheet, int64_t milliseconds) {
    sheet_put_number(sheet, milliseconds == ABSENT
                                ? ABSENT
                                : (int64_t)((uint64_t)milliseconds * MICROS_PER_MILLI));
}

void sheet_put_text(Sheet *sheet, const char *text) {
    if (text)
        vector_append_string(sheet->ctx->arena, sheet_next_column(sheet), str_of(text));
    else
        vector_append_null(sheet->ctx->arena, sheet_next_column(sheet));
}

// ---- History

static int64_t parent_of(const IcebergSnapshot *snapshot) {
    return !snapshot || snapshot->parent_id == NO_SNAPSHOT ? ABSENT : snapshot->parent_id;
}

static void put_summary(Sheet *sheet, SettingList summary) {
    Arena *arena = sheet->ctx->arena;
    Vector *column = sheet_next_column(sheet);
    Span span = {(uint32_t)column->children[0]->count};
    FOR_EACH (pair, summary) {
        if (strcmp(pair->key, "operation") == 0)
            continue;
        vector_append_string(arena, column->children[0], str_of(pair->key));
        vector_append_string(arena, column->children[1], str_of(pair->value));
        span.length++;
    }
    vector_append_span(arena, column, span);
}

static Status sheet_of_snapshots(Sheet *sheet) {
    Arena *arena = sheet->ctx->arena;
    sheet_add_columns(sheet, "committed_at timestamptz, snapshot_id long, parent_id long?, "
                             "operation string?, manifest_list string?");
    list_push(arena, &sheet->fields,
              (Field){"summary", type_map(arena, &type_string, &type_string, false), true});
    sheet_begin_rows(sheet);
    FOR_EACH (snapshot, sheet->view->metadata->snapshots) {
        SettingList summary = member_pairs(arena, snapshot->json, "summary");
        sheet_put_time(sheet, snapshot->timestamp_ms);
        sheet_put_number(sheet, snapshot->id);
        sheet_put_number(sheet, parent_of(snapshot));
        sheet_put_text(sheet, options_get(summary, "operation"));
        sheet_put_text(sheet, snapshot->manifest_list);
        put_summary(sheet, summary);
    }
    return OK;
}

static Status sheet_of_history(Sheet *sheet) {
    const IcebergMetadata *metadata = sheet->view->metadata;
    JsonList log = member_items(metadata->document, "snapshot-log");
    bool *is_ancestor = NEW_ARRAY(sheet->ctx->arena, bool, metadata->snapshots.count);
    for (const IcebergSnapshot *snapshot = iceberg_branch_head(metadata, MAIN_BRANCH);
         snapshot && !is_ancestor[snapshot - metadata->snapshots.items];
         snapshot = iceberg_find_snapshot(metadata, snapshot->parent_id))
        is_ancestor[snapshot - metadata->snapshots.items] = true;
    sheet_add_columns(sheet, "made_current_at timestamptz, snapshot_id long, parent_id long?, "
                             "is_current_ancestor boolean");
    sheet_begin_rows(sheet);
    FOR_EACH (entry, log) {
        int64_t id = json_member_integer(*entry, "snapshot-id", NO_SNAPSHOT);
        const IcebergSnapshot *snapshot = iceberg_find_snapshot(metadata, id);
        sheet_put_time(sheet, json_member_integer(*entry, "timestamp-ms", 0));
        sheet_put_number(sheet, id);
        sheet_put_number(sheet, parent_of(snapshot));
        sheet_put_number(sheet, snapshot && is_ancestor[snapshot - metadata->snapshots.items]);
    }
    return OK;
}

static void put_metadata_file(Sheet *sheet, int64_t milliseconds, const char *path) {
    const IcebergSnapshot *snapshot = iceberg_snapshot_at(sheet->view->metadata, milliseconds);
    sheet_put_time(sheet, milliseconds);
    sheet_put_text(sheet, path ? path : "");
    sheet_put_number(sheet, snapshot ? snapshot->id : ABSENT);
    sheet_put_number(sheet, snapshot && snapshot->schema_id >= 0 ? snapshot->schema_id : ABSENT);
    sheet_put_number(sheet, snapshot ? snapshot->sequence : ABSENT);
}

static Status sheet_of_metadata_log(Sheet *sheet) {
    const IcebergMetadata *metadata = sheet->view->metadata;
    JsonList log = member_items(metadata->document, "metadata-log");
    sheet_add_columns(sheet, "timestamp timestamptz, file string, latest_snapshot_id long?, "
                             "latest_schema_id int?, latest_sequence_number long?");
    sheet_begin_rows(sheet);
    FOR_EACH (entry, log)
        put_metadata_file(sheet, json_member_integer(*entry, "timestamp-ms", 0),
                          json_member_text(sheet->ctx->arena, *entry, "metadata-file"));
    put_metadata_file(sheet, json_member_integer(metadata->document, "last-updated-ms", 0),
                      metadata->path);
    return OK;
}

static Status sheet_of_references(Sheet *sheet) {
    sheet_add_columns(sheet, "name string, type string, snapshot_id long, max_reference_age_in_ms "
                             "long?, min_snapshots_to_keep int?, max_snapshot_age_in_ms long?");
    sheet_begin_rows(sheet);
    FOR_EACH (reference, sheet->view->metadata->references) {
        sheet_put_text(sheet, reference->name);
        sheet_put_text(sheet, reference->is_branch ? "BRANCH" : "TAG");
        sheet_put_number(sheet, reference->snapshot_id);
        sheet_put_number(sheet, json_member_integer(reference->json, "max-ref-age-ms", ABSENT));
        sheet_put_number(sheet,
                         json_member_integer(reference->json, "min-snapshots-to-keep", ABSENT));
        sheet_put_number(sheet,
                         json_member_integer(reference->json, "max-snapshot-age-ms", ABSENT));
    }
    return OK;
}

// ---- By name

static const struct {
    const char *name;
    Status (*fill)(Sheet *sheet); // NULL if it is not built
    unsigned variant;
} sheets[] = {
    {"all_data_files", sheet_of_files, OF_DATA | OF_ALL_SNAPSHOTS},
    {"all_delete_files", sheet_of_files, OF_DELETES | OF_ALL_SNAPSHOTS},
    {"all_entries", sheet_of_files, OF_DATA | OF_DELETES | OF_ALL_SNAPSHOTS | AS_ENTRIES},
    {"all_files", sheet_of_files, OF_DATA | OF_DELETES | OF_ALL_SNAPSHOTS},
    {"all_manifests", sheet_of_manifests, OF_ALL_SNAPSHOTS},
    {"changes"},
    {"data_files", sheet_of_files, OF_DATA},
    {"delete_files", sheet_of_files, OF_DELETES},
    {"entries", sheet_of_files, OF_DATA | OF_DELETES | AS_ENTRIES},
    {"files", sheet_of_files, OF_DATA | OF_DELETES},
    {"history", sheet_of_history},
    {"manifests", sheet_of_manifests},
    {"metadata_log_entries", sheet_of_metadata_log},
    {"partitions", sheet_of_partitions, OF_DATA | OF_DELETES},
    {"position_deletes"},
    {"refs", sheet_of_references},
    {"snapshots", sheet_of_snapshots},
};

static size_t find_sheet(const char *name) {
    size_t i = 0;
    while (i < COUNT_OF(sheets) && strcmp(sheets[i].name, name) != 0)
        i++;
    return i;
}

bool iceberg_is_metadata_table(const char *name) { return find_sheet(name) < COUNT_OF(sheets); }

Status iceberg_metadata_table(Ctx *ctx, const LakeTable *lake, Plan **out) {
    const char *name = options_get(lake->options, OPTION_METADATA_TABLE);
    if (!name)
        return OK;
    size_t index = find_sheet(name);
    if (index == COUNT_OF(sheets) || !sheets[index].fill)
        return raise_not_built(ctx, "The metadata table `%s`", name);
    Sheet sheet = {ctx, iceberg_view(lake), sheets[index].variant};
    TRY(sheets[index].fill(&sheet));
    ColumnList columns = {0};
    FOR_EACH (field, sheet.fields)
        list_push(ctx->arena, &columns, column_new(field->name, field->type, field->nullable));
    Batch rows = {sheet.rows->children[0]->count, columns.count,
                  (const Vector **)sheet.rows->children};
    *out = rows.count > 0 ? plan_values(ctx, columns, LIST_OF(ctx->arena, BatchList, rows))
                          : plan_empty(ctx, columns);
    return OK;
}
