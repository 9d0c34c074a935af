// ALTER TABLE and COMMENT ON, for Delta tables. Each is one commit of a new definition.
#include "analyzer/lake_rows.h"
#include "eval/bind.h"
#include "session/commands/definitions.h"
#include "session/commands/delta/delta.h"
#include "sql/parser.h"
#include "types/type_json.h"

#include <inttypes.h>

typedef struct {
    Command *command;
    Ctx *ctx;
    const LakeTable *table;
    DeltaDefinition definition;
    LakeChange change;
} Alteration;

// Copies the types on the way to a field, so that the one that holds it may be changed.
static Status find_parent(Alteration *alteration, NameList path, Type **out) {
    Ctx *ctx = alteration->ctx;
    const Type **slot = &alteration->definition.schema;
    for (size_t i = 0;; i++) {
        *slot = *out = arena_copy(ctx->arena, *slot, sizeof **slot);
        (*out)->fields = list_clone(ctx->arena, (*out)->fields);
        if (i + 1 == path.count)
            return OK;
        Field *field = field_named(ctx, (*out)->fields, path.items[i]);
        if (!field || !type_is_nested(field->type))
            return raise_error(ctx, E_FIELD_NOT_FOUND, "There is no struct on the way to %s.",
                               name_quoted(ctx, path));
        slot = &field->type;
    }
}

static Status find_field(Alteration *alteration, NameList path, Type **parent, Field **out) {
    TRY(find_parent(alteration, path, parent));
    *out = field_named(alteration->ctx, (*parent)->fields, path.items[path.count - 1]);
    return *out ? OK
                : raise_error(alteration->ctx, E_UNRESOLVED_COLUMN__WITHOUT_SUGGESTION,
                              "The table has no column %s.", name_quoted(alteration->ctx, path));
}

static void remove_field(Type *parent, Field *field) {
    memmove(field, field + 1,
            (size_t)(parent->fields.items + --parent->fields.count - field) * sizeof *field);
}

static Status place_field(Ctx *ctx, Type *parent, Field field, const SpecColumn *column) {
    const Field *after = column->after ? field_named(ctx, parent->fields, column->after) : NULL;
    if (parent->kind != TYPE_STRUCT || (column->after && !after))
        return raise_error(ctx, E_FIELD_NOT_FOUND, "There is no such place for `%s`.", field.name);
    size_t place = column->first ? 0
                   : after       ? (size_t)(after - parent->fields.items) + 1
                                 : parent->fields.count;
    list_push(ctx->arena, &parent->fields, field);
    memmove(parent->fields.items + place + 1, parent->fields.items + place,
            (parent->fields.count - 1 - place) * sizeof field);
    parent->fields.items[place] = field;
    return OK;
}

// The rows for which the SQL is not TRUE. Their number must stay what it is until the commit.
static Status count_violations(Alteration *alteration, const char *sql, int64_t *out) {
    Ctx *ctx = alteration->ctx;
    Plan *rows;
    Expr *test, *count;
    Batch result;
    TRY(lake_scan(ctx, alteration->table, alteration->table->files, &rows));
    TRY(analyze_kept_sql(ctx, arena_printf(ctx->arena, "(%s\n) IS NOT TRUE", sql), rows->output,
                         &test));
    TRY(bind_call(ctx, "count", LIST_OF(ctx->arena, ExprList, expr_integer(ctx, &type_int, 1)),
                  &count));
    rows =
        plan_aggregate(ctx, plan_filter(ctx, rows, LIST_OF(ctx->arena, ExprList, test)),
                       LIST_OF(ctx->arena, ExprList, count), 0,
                       LIST_OF(ctx->arena, ColumnList, column_new("count", &type_bigint, false)));
    TRY(query_collect(alteration->command->query, rows, &result));
    *out = (int64_t)vector_integer(result.columns[0], 0);
    alteration->change.read = NEW_ARRAY(ctx->arena, LakeFilter, 1);
    return OK;
}

// ---- Columns

static Status add_column(Alteration *alteration, const SpecColumn *column) {
    Ctx *ctx = alteration->ctx;
    Type *parent;
    Field field;
    if (column->not_null || column->default_value.expr)
        return raise_error(ctx, E_DELTA_OPERATION_NOT_ALLOWED,
                           "A column that is added can have neither NOT NULL nor a DEFAULT.");
    TRY(field_of_column(alteration->command, column, NULL, &field));
    TRY(find_parent(alteration, column->path, &parent));
    if (field_named(ctx, parent->fields, field.name))
        return raise_error(ctx, E_FIELD_ALREADY_EXISTS, "There is a column %s already.",
                           name_quoted(ctx, column->path));
    return place_field(ctx, parent, field_as_read(ctx, field), column);
}

static void record_widening(Ctx *ctx, Field *field, const Type *to) {
    const Json *before = json_member(metadata_parse(ctx, field->metadata), KEY_TYPE_CHANGES);
    Json changes = {JSON_ARRAY,
                    .items = before ? list_clone(ctx->arena, before->items) : (JsonList){0}};
    const char *change = json_of_pairs(
        ctx, LIST_OF(ctx->arena, SettingList, {"fromType", type_json_name(ctx->arena, field->type)},
                     {"toType", type_json_name(ctx->arena, to)}));
    list_push(ctx->arena, &changes.items, metadata_parse(ctx, change));
    field->metadata = metadata_set_json(ctx, field->metadata, KEY_TYPE_CHANGES, &changes);
    field->type = to;
}

static Status change_type(Alteration *alteration, const Type *parent, const Type *to,
                          Field *field) {
    Ctx *ctx = alteration->ctx;
    Field declared = *field;
    TRY(field_as_declared(ctx, &declared));
    const Type *from = declared.type;
    if (type_same(from, to))
        return OK;
    if (from->string_kind && to->kind == TYPE_STRING && !to->collation &&
        (!to->string_kind || (to->string_kind == STRING_VARCHAR && to->length >= from->length))) {
        declared.type = to;
        *field = field_as_read(ctx, declared);
        return OK;
    }
    bool may_widen = property_is_on(alteration->table->properties, PROPERTY_TYPE_WIDENING);
    if (!may_widen || !type_widens_to(from, to) || parent->kind != TYPE_STRUCT)
        return raise_error(ctx, E_DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP,
                           "`%s` cannot change from %s to %s. With " PROPERTY_TYPE_WIDENING
                           ", a column or a field may become wider.",
                           field->name, type_sql(ctx->arena, from), type_sql(ctx->arena, to));
    record_widening(ctx, field, to);
    return OK;
}

static Status alter_column(Alteration *alteration, const SpecColumn *column) {
    Ctx *ctx = alteration->ctx;
    Type *parent;
    Field *field;
    int64_t nulls = 0;
    TRY(find_field(alteration, column->path, &parent, &field));
    if (column->type)
        TRY(change_type(alteration, parent, column->type, field));
    if (column->not_null && field->nullable)
        TRY(count_violations(
            alteration, arena_printf(ctx->arena, "%s IS NOT NULL", name_quoted(ctx, column->path)),
            &nulls));
    if (nulls > 0)
        return raise_error(ctx, E_DELTA_NEW_NOT_NULL_VIOLATION,
                           "%" PRId64 " rows violate the new NOT NULL constraint on `%s`.", nulls,
                           field->name);
    field->nullable = column->drop_not_null || (field->nullable && !column->not_null);
    if (column->comment)
        field->metadata = metadata_set(ctx, field->metadata, METADATA_COMMENT, column->comment);
    if (column->default_value.expr)
        TRY(default_evaluate(alteration->command, column->default_value, field,
                             &(const Vector *){0}));
    if (column->default_value.expr || column->drop_default)
        field->metadata =
            metadata_set(ctx, field->metadata, METADATA_DEFAULT, column->default_value.text);
    if (!column->first && !column->after)
        return OK;
    Field moved = *field;
    remove_field(parent, field);
    return place_field(ctx, parent, moved, column);
}

static Status rename_or_drop_column(Alteration *alteration, const SpecColumn *column) {
    Ctx *ctx = alteration->ctx;
    const SpecCommand *asked = alteration->command->asked;
    bool drops = asked->kind == COMMAND_DROP_COLUMNS;
    Type *parent;
    Field *field;
    if (find_field(alteration, column->path, &parent, &field) != OK)
        return asked->if_exists ? OK : FAILED;
    if (!delta_of(alteration->table)->mapping || parent->kind != TYPE_STRUCT)
        return raise_error(
            ctx, drops ? E_DELTA_UNSUPPORTED_DROP_COLUMN : E_DELTA_UNSUPPORTED_RENAME_COLUMN,
            "Only a table with the property " PROPERTY_MAPPING
            " = 'name' can drop or rename a column.");
    NameList *partitioning = &alteration->definition.partition_columns;
    ptrdiff_t partition =
        column->path.count == 1 ? names_find(ctx, *partitioning, field->name) : -1;
    if (drops && partition >= 0)
        return raise_error(ctx, E_DELTA_UNSUPPORTED_DROP_PARTITION_COLUMN,
                           "The partition column `%s` cannot be dropped.", field->name);
    if (drops)
        remove_field(parent, field);
    else
        field->name = asked->other_name.parts.items[0];
    if (partition >= 0) {
        *partitioning = list_clone(ctx->arena, *partitioning);
        partitioning->items[partition] = field->name;
    }
    return OK;
}

// ---- Constraints and properties

static Status change_constraint(Alteration *alteration) {
    Ctx *ctx = alteration->ctx;
    const SpecCommand *asked = alteration->command->asked;
    Setting constraint = asked->setting;
    const char *key =
        arena_printf(ctx->arena, PREFIX_CONSTRAINT "%s", name_lower(ctx->arena, constraint.key));
    bool exists = options_get(alteration->definition.properties, key);
    int64_t violations = 0;
    if (exists && constraint.value)
        return raise_error(ctx, E_DELTA_CONSTRAINT_ALREADY_EXISTS,
                           "There is a constraint `%s` already.", constraint.key);
    if (!exists && !constraint.value && !asked->if_exists)
        return raise_error(ctx, E_DELTA_CONSTRAINT_DOES_NOT_EXIST, "There is no constraint `%s`.",
                           constraint.key);
    if (constraint.value)
        TRY(count_violations(alteration, constraint.value, &violations));
    if (violations > 0)
        return raise_error(ctx, E_DELTA_NEW_CHECK_CONSTRAINT_VIOLATION,
                           "%" PRId64 " rows in %s violate the new CHECK constraint (%s).",
                           violations, alteration->table->location, constraint.value);
    property_put(ctx->arena, &alteration->definition.properties, key, constraint.value);
    alteration->change.parameters =
        LIST_OF(ctx->arena, SettingList, {"name", constraint.key}, {"expr", constraint.value});
    return OK;
}

static Status change_properties(Alteration *alteration) {
    Ctx *ctx = alteration->ctx;
    const SpecCommand *asked = alteration->command->asked;
    SettingList changes = list_clone(ctx->arena, asked->properties);
    FOR_EACH (key, asked->unset_properties)
        list_push(ctx->arena, &changes, (Setting){*key});
    if (asked->kind == COMMAND_COMMENT_TABLE)
        list_push(ctx->arena, &changes, (Setting){"comment", asked->comment});
    TRY(table_set_properties(ctx, &(Table){0}, changes)); // refuses those that Spark reserves
    FOR_EACH (change, changes) {
        if (strcmp(change->key, "comment") == 0)
            alteration->definition.description = change->value;
        else
            TRY(property_set(ctx, &alteration->definition.properties, *change));
    }
    alteration->change.parameters =
        LIST_OF(ctx->arena, SettingList, {"properties", json_of_pairs(ctx, changes)});
    return OK;
}

static Status change_clustering(Command *command, const LakeTable *table) {
    ColumnPaths paths = {0};
    LakeTable *clustered;
    FOR_EACH (column, command->asked->table.cluster_by)
        list_push(command->ctx->arena, &paths, (*column)->reference.name.parts);
    TRY(delta_cluster_by(command->ctx, table, paths, &clustered));
    return lake_commit(command, clustered, &(LakeChange){.label = "CLUSTER BY"});
}

// ---- The commit

static const struct {
    CommandKind kind;
    const char *label;
    Status (*change_column)(Alteration *alteration, const SpecColumn *column);
    Status (*change)(Alteration *alteration);
} alterations[] = {
    {COMMAND_ADD_COLUMNS, "ADD COLUMNS", add_column},
    {COMMAND_ALTER_COLUMNS, "CHANGE COLUMN", alter_column},
    {COMMAND_DROP_COLUMNS, "DROP COLUMNS", rename_or_drop_column},
    {COMMAND_RENAME_COLUMN, "RENAME COLUMN", rename_or_drop_column},
    {COMMAND_ADD_CONSTRAINT, "ADD CONSTRAINT", .change = change_constraint},
    {COMMAND_DROP_CONSTRAINT, "DROP CONSTRAINT", .change = change_constraint},
    {COMMAND_UNSET_PROPERTIES, "UNSET TBLPROPERTIES", .change = change_properties},
    {COMMAND_SET_PROPERTIES, "SET TBLPROPERTIES", .change = change_properties}, // and COMMENT ON
};

// A constraint or a generated column could mean something else over a column of another type.
static Status check_dependents(Ctx *ctx, const LakeTable *old, const LakeTable *next) {
    ColumnList columns = columns_of_schema(ctx, next->schema), read = {0};
    NameList texts = list_clone(ctx->arena, next->generated);
    FOR_EACH (check, next->checks)
        list_push(ctx->arena, &texts, check->value);
    FOR_EACH (text, texts) {
        Expr *expr;
        bool holds = !*text || analyze_kept_sql(ctx, *text, columns, &expr) == OK;
        if (*text && holds)
            expr_collect_columns(ctx->arena, expr, &read);
        FOR_EACH (column, read) {
            const Field *before = field_named(ctx, old->schema->fields, column->name);
            holds &=
                before && (type_is_nested(before->type) || type_same(before->type, column->type));
        }
        if (!holds)
            return raise_error(ctx,
                               (size_t)(text - texts.items) < next->generated.count
                                   ? E_DELTA_GENERATED_COLUMNS_DEPENDENT_COLUMN_CHANGE
                                   : E_DELTA_CONSTRAINT_DEPENDENT_COLUMN_CHANGE,
                               "The table's expression %s depends on the column.", *text);
    }
    if (delta_clustering(ctx, next).count < delta_clustering(ctx, old).count)
        return raise_error(ctx, E_DELTA_OPERATION_NOT_ALLOWED,
                           "The table is clustered by the column.");
    return check_delta_rules(ctx, next);
}

Status delta_alter(Command *command, const LakeTable *table) {
    Ctx *ctx = command->ctx;
    if (command->asked->kind == COMMAND_SET_CLUSTERING)
        return change_clustering(command, table);
    size_t i = 0;
    while (i + 1 < COUNT_OF(alterations) && alterations[i].kind != command->asked->kind)
        i++;
    Alteration alteration = {
        command, ctx, table, delta_definition(table), {.label = alterations[i].label}};
    FOR_EACH (column, command->asked->table.columns)
        TRY(alterations[i].change_column(&alteration, column));
    if (alterations[i].change)
        TRY(alterations[i].change(&alteration));
    LakeTable *altered;
    TRY(delta_redefine(ctx, table, alteration.definition, false, &altered));
    TRY(check_dependents(ctx, table, altered));
    return lake_commit(command, altered, &alteration.change);
}
