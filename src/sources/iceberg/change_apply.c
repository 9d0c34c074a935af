// Applies a change's updates to the metadata's JSON. Members that we do not know stay as they are.
#include "base/thread.h"
#include "sources/iceberg/change.h"
#include "sources/iceberg/document.h"
#include "types/datetime/calendar.h"
#include "types/number_text.h"

#include <inttypes.h>

typedef struct {
    Arena *arena;
    Json document;
    int64_t now;
    int64_t last_added; // the id of a schema or a spec
} Editor;

// ---- Editing. Trees are shared, so what changes is copied.

// The writer takes the text of a number as it is, so any JSON can pass for one.
static const Json *verbatim(Arena *arena, const char *json) {
    return NEW(arena, Json, JSON_NUMBER, .text = str_of(json));
}

static const Json *number(Arena *arena, int64_t value) {
    return verbatim(arena, arena_printf(arena, "%" PRId64, value));
}

// A NULL value removes the member.
static void set_member(Arena *arena, Json *object, Str key, const Json *value) {
    JsonList members = {0};
    FOR_EACH (member, object->items)
        if (!str_equal((*member)->key, key))
            list_push(arena, &members, *member);
    if (value)
        list_push(arena, &members, NEW(arena, Json, value->kind, key, value->text, value->items));
    object->items = members;
}

static void set(Editor *editor, const char *key, const Json *value) {
    set_member(editor->arena, &editor->document, str_of(key), value);
}

static void set_within(Editor *editor, const char *name, Str key, const Json *value) {
    Json object = {JSON_OBJECT, .items = member_items(&editor->document, name)};
    set_member(editor->arena, &object, key, value);
    set(editor, name, &object);
}

static void append(Editor *editor, const char *key, const Json *item, size_t most) {
    JsonList items = member_items(&editor->document, key);
    size_t dropped = items.count < most ? 0 : items.count - most + 1;
    Json array = {JSON_ARRAY};
    for (size_t i = dropped; i < items.count; i++)
        list_push(editor->arena, &array.items, items.items[i]);
    list_push(editor->arena, &array.items, item);
    set(editor, key, &array);
}

static void raise_to(Editor *editor, const char *key, int64_t value) {
    if (value > json_member_integer(&editor->document, key, INT64_MIN))
        set(editor, key, number(editor->arena, value));
}

static const Json *item_with_id(const Editor *editor, const char *list, const char *key,
                                int64_t id) {
    JsonList items = member_items(&editor->document, list);
    FOR_EACH (item, items)
        if (json_member_integer(*item, key, -1) == id)
            return *item;
    return NULL;
}

// ---- The updates

static void add_schema(Editor *editor, const Json *update) {
    const Json *schema = json_member(update, "schema");
    editor->last_added = json_member_integer(schema, "schema-id", 0);
    append(editor, "schemas", schema, SIZE_MAX);
    raise_to(editor, "last-column-id", json_member_integer(update, "last-column-id", 0));
}

static void add_spec(Editor *editor, const Json *update) {
    const Json *spec = json_member(update, "spec");
    JsonList fields = member_items(spec, "fields");
    editor->last_added = json_member_integer(spec, "spec-id", 0);
    append(editor, "partition-specs", spec, SIZE_MAX);
    FOR_EACH (field, fields)
        raise_to(editor, "last-partition-id", json_member_integer(*field, "field-id", 0));
}

static void add_order(Editor *editor, const Json *update) {
    const Json *order = json_member(update, "sort-order");
    if (!item_with_id(editor, "sort-orders", "order-id", json_member_integer(order, "order-id", 0)))
        append(editor, "sort-orders", order, SIZE_MAX);
}

static void add_snapshot(Editor *editor, const Json *update) {
    const Json *snapshot = json_member(update, "snapshot");
    append(editor, "snapshots", snapshot, SIZE_MAX);
    if (json_member(snapshot, "sequence-number"))
        raise_to(editor, "last-sequence-number",
                 json_member_integer(snapshot, "sequence-number", 0));
    editor->now = json_member_integer(snapshot, "timestamp-ms", editor->now);
}

static void set_reference(Editor *editor, const Json *update) {
    Str name = json_member(update, "ref-name")->text;
    const Json *id = json_member(update, "snapshot-id"); // none, to remove it
    Json reference = *update;
    set_member(editor->arena, &reference, STR("action"), NULL);
    set_member(editor->arena, &reference, STR("ref-name"), NULL);
    set_within(editor, "refs", name, id ? &reference : NULL);
    if (!str_equal(name, STR(MAIN_BRANCH)))
        return;
    set(editor, "current-snapshot-id", id ? id : number(editor->arena, NO_SNAPSHOT));
    if (id)
        append(editor, "snapshot-log",
               verbatim(editor->arena,
                        arena_printf(editor->arena,
                                     "{\"timestamp-ms\":%" PRId64 ",\"snapshot-id\":%.*s}",
                                     editor->now, STR_ARGUMENTS(id->text))),
               SIZE_MAX);
}

static void set_properties(Editor *editor, const Json *update) {
    JsonList updates = member_items(update, "updates"), removals = member_items(update, "removals");
    FOR_EACH (property, updates)
        set_within(editor, "properties", (*property)->key, *property);
    FOR_EACH (key, removals)
        set_within(editor, "properties", (*key)->text, NULL);
}

// An action has a function, or else copies one of its members to one of the metadata's.
static const struct {
    const char *name;
    void (*apply)(Editor *editor, const Json *update);
    const char *from, *to;
} actions[] = {
    {"add-schema", add_schema},
    {"add-snapshot", add_snapshot},
    {"add-sort-order", add_order},
    {"add-spec", add_spec},
    {"remove-properties", set_properties},
    {"remove-snapshot-ref", set_reference},
    {"set-current-schema", NULL, "schema-id", "current-schema-id"},
    {"set-default-sort-order", NULL, "sort-order-id", "default-sort-order-id"},
    {"set-default-spec", NULL, "spec-id", "default-spec-id"},
    {"set-location", NULL, "location", "location"},
    {"set-properties", set_properties},
    {"set-snapshot-ref", set_reference},
    {"upgrade-format-version", NULL, "format-version", "format-version"},
};

static void apply_update(Editor *editor, const Json *update) {
    size_t i = 0;
    while (!str_equal(json_member(update, "action")->text, str_of(actions[i].name)))
        i++;
    if (actions[i].apply)
        actions[i].apply(editor, update);
    else if (json_member_integer(update, actions[i].from, 0) < 0)
        set(editor, actions[i].to, number(editor->arena, editor->last_added));
    else
        set(editor, actions[i].to, json_member(update, actions[i].from));
}

// ---- Around them

// Early tables have only the current schema and spec, and imply much.
static Status fill_in_lists(Editor *editor, const IcebergChange *change) {
    const IcebergMetadata *base = change->base;
    NameList updates = change_creating_updates(change);
    FOR_EACH (text, updates) {
        const Json *update;
        TRY(json_parse(change->ctx, editor->arena, str_of(*text), &update));
        if (json_member(update, "schema") && !json_member(base->document, "schemas"))
            add_schema(editor, update);
        if (json_member(update, "spec") && !json_member(base->document, "partition-specs"))
            add_spec(editor, update);
        if (json_member(update, "sort-order") && !json_member(base->document, "sort-orders"))
            add_order(editor, update);
    }
    raise_to(editor, "current-schema-id", base->schema->id);
    raise_to(editor, "default-spec-id", base->spec->id);
    raise_to(editor, "default-sort-order-id", 0);
    raise_to(editor, "last-partition-id", base->last_partition_id);
    return OK;
}

static void settle_version(Editor *editor) {
    const Json *document = &editor->document;
    bool is_first = json_member_integer(document, "format-version", 1) == 1;
    const Json *schema = item_with_id(editor, "schemas", "schema-id",
                                      json_member_integer(document, "current-schema-id", 0));
    const Json *spec = item_with_id(editor, "partition-specs", "spec-id",
                                    json_member_integer(document, "default-spec-id", 0));
    set(editor, "schema", is_first ? schema : NULL);
    set(editor, "partition-spec", is_first ? json_member(spec, "fields") : NULL);
    if (!is_first)
        raise_to(editor, "last-sequence-number", 0);
}

static void log_base(Editor *editor, const IcebergMetadata *base, int64_t updated) {
    enum { USUAL_VERSIONS = 100 };
    int64_t most = iceberg_integer_property(base, "write.metadata.previous-versions-max", 0);
    most = most > 0 ? most : USUAL_VERSIONS;
    append(
        editor, "metadata-log",
        verbatim(editor->arena,
                 arena_printf(editor->arena, "{\"timestamp-ms\":%" PRId64 ",\"metadata-file\":%s}",
                              updated, document_string(editor->arena, base->path))),
        (size_t)most);
}

Status change_apply(const IcebergChange *change, const char **out) {
    Arena *arena = change->ctx->arena;
    const IcebergMetadata *base = change->base;
    int64_t updated = json_member_integer(base->document, "last-updated-ms", 0);
    Editor editor = {arena, *base->document,
                     MAX(clock_epoch_microseconds() / MICROS_PER_MILLI, updated)};
    TRY(fill_in_lists(&editor, change));
    FOR_EACH (text, change->updates) {
        const Json *update;
        TRY(json_parse(change->ctx, arena, str_of(*text), &update));
        apply_update(&editor, update);
    }
    settle_version(&editor);
    if (base->path)
        log_base(&editor, base, updated);
    set(&editor, "last-updated-ms", number(arena, editor.now));
    *out = document_text(arena, &editor.document);
    return OK;
}
