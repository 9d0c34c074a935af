#include "sources/delta/actions.h"

#include "base/url.h"
#include "storage/storage.h"
#include "types/datetime/text.h"
#include "types/number_text.h"
#include "types/utf8.h"

// ---- Reading

static const char *valid_text(Arena *arena, Str text) {
    return str_copy(arena, utf8_make_valid(arena, text));
}

const char *action_text(Arena *arena, const Json *object, const char *key) {
    const Json *member = json_member(object, key);
    return json_is(member, JSON_STRING) ? valid_text(arena, member->text) : NULL;
}

static NameList member_names(Arena *arena, const Json *object, const char *key) {
    const Json *member = json_member(object, key);
    NameList names = {0};
    for (size_t i = 0; member && i < member->items.count; i++)
        list_push(arena, &names, valid_text(arena, member->items.items[i]->text));
    return names;
}

static SettingList member_pairs(Arena *arena, const Json *object, const char *key) {
    const Json *member = json_member(object, key);
    SettingList pairs = {0};
    for (size_t i = 0; json_is(member, JSON_OBJECT) && i < member->items.count; i++) {
        const Json *pair = member->items.items[i];
        list_push(arena, &pairs,
                  (Setting){valid_text(arena, pair->key),
                            pair->kind == JSON_NULL ? NULL : valid_text(arena, pair->text)});
    }
    return pairs;
}

Status delta_resolve_uri(Ctx *ctx, const char *base, const char *uri, const char **out) {
    Text path = {ctx->arena};
    size_t first = strcspn(uri, ":/");
    bool is_absolute = *uri == '/' || (uri[first] == ':' && uri[first + 1] == '/');
    if (!is_absolute)
        text_printf(&path, "%s/", base);
    text_add(&path, url_decode_path(ctx->arena, str_of(uri)));
    *out = text_finish(&path);
    bool is_plain =
        !is_absolute && !strstr(*out + strlen(base), "/.") && !strstr(*out + strlen(base), "//");
    return is_plain ? OK : path_resolve(ctx, *out, out);
}

static Status raise_lacking(Ctx *ctx, const ActionParser *parser, const Json *action) {
    return raise_unreadable(ctx, parser->path,
                            arena_printf(ctx->arena, "a `%.*s` action lacks a field that it needs",
                                         STR_ARGUMENTS(action->key)));
}

// It usually comes first, so the rest is not parsed until a filter needs it.
static int64_t stated_row_count(const char *statistics) {
    JsonReader reader = {.input = str_of(statistics ? statistics : "")};
    if (json_next(&reader).kind != JSON_OBJECT)
        return -1;
    for (JsonToken key; (key = json_next(&reader)).kind == JSON_KEY;) {
        JsonToken value = json_next(&reader);
        int64_t count;
        if (str_equal(key.text, STR("numRecords")))
            return integer_parse(value.text, &count) ? MAX(count, -1) : -1;
        if (!json_skip(&reader, value))
            break;
    }
    return -1;
}

static Status parse_file(Ctx *ctx, const ActionParser *parser, const Json *json,
                         DeltaFileList *list) {
    Arena *arena = ctx->arena;
    bool is_removal = list == &parser->actions->removed;
    DeltaFile *file = NEW(
        arena, DeltaFile, .uri = action_text(arena, json, "path"),
        .partition_values = member_pairs(arena, json, "partitionValues"),
        .tags = member_pairs(arena, json, "tags"), .size = json_member_integer(json, "size", -1),
        .time = json_member_integer(json, is_removal ? "deletionTimestamp" : "modificationTime", 0),
        .changes_data = json_is(json_member(json, "dataChange"), JSON_TRUE),
        .statistics = action_text(arena, json, "stats"));
    const Json *parsed = json_member(json, "stats_parsed");
    if (!file->statistics && json_is(parsed, JSON_OBJECT))
        file->statistics = str_copy(arena, parsed->text);
    file->row_count = stated_row_count(file->statistics);
    const Json *deleted = json_member(json, "deletionVector");
    if (json_is(deleted, JSON_OBJECT)) {
        const DeletionVector *vector = file->deleted =
            NEW(arena, DeletionVector, action_text(arena, deleted, "storageType"),
                action_text(arena, deleted, "pathOrInlineDv"),
                json_member_integer(deleted, "offset", -1),
                json_member_integer(deleted, "sizeInBytes", -1),
                json_member_integer(deleted, "cardinality", -1));
        if (!vector->storage || !vector->location || vector->size < 0 || vector->cardinality < 0)
            return raise_lacking(ctx, parser, json);
    }
    if (!file->uri || !*file->uri || (file->size < 0 && !is_removal))
        return raise_lacking(ctx, parser, json);
    list_push(arena, list, file);
    return delta_resolve_uri(ctx, parser->root, file->uri, &file->path);
}

static bool parse_metadata(Arena *arena, const Json *json, DeltaActions *actions) {
    DeltaMetadata *metadata =
        NEW(arena, DeltaMetadata, action_text(arena, json, "id"), action_text(arena, json, "name"),
            action_text(arena, json, "description"), action_text(arena, json, "schemaString"),
            member_names(arena, json, "partitionColumns"),
            .created_at = json_member_integer(json, "createdTime", 0));
    SettingList pairs = member_pairs(arena, json, "configuration");
    FOR_EACH (pair, pairs)
        if (pair->value)
            list_push(arena, &metadata->configuration, *pair);
    actions->metadata = metadata;
    return metadata->id != NULL;
}

// False if it lacks something. An action that is not known is passed over, as the protocol says.
static bool parse_other(Arena *arena, const Json *json, DeltaActions *actions) {
    if (str_equal(json->key, STR("metaData")))
        return parse_metadata(arena, json, actions);
    if (str_equal(json->key, STR("commitInfo"))) {
        actions->info = valid_text(arena, json->text);
    } else if (str_equal(json->key, STR("protocol"))) {
        actions->protocol =
            NEW(arena, DeltaProtocol, json_member_integer(json, "minReaderVersion", 0),
                json_member_integer(json, "minWriterVersion", 0),
                member_names(arena, json, "readerFeatures"),
                member_names(arena, json, "writerFeatures"));
    } else if (str_equal(json->key, STR("txn"))) {
        DeltaProgress progress = {action_text(arena, json, "appId"),
                                  json_member_integer(json, "version", 0),
                                  json_member_integer(json, "lastUpdated", -1)};
        list_push(arena, &actions->progress, progress);
        return progress.application != NULL;
    } else if (str_equal(json->key, STR("domainMetadata"))) {
        bool is_removed = json_is(json_member(json, "removed"), JSON_TRUE);
        Setting domain = {action_text(arena, json, "domain"),
                          is_removed ? NULL : action_text(arena, json, "configuration")};
        list_push(arena, &actions->domains, domain);
        return domain.key != NULL;
    } else if (str_equal(json->key, STR("sidecar"))) {
        list_push(arena, &actions->sidecars, action_text(arena, json, "path"));
        return actions->sidecars.items[actions->sidecars.count - 1] != NULL;
    }
    return true;
}

static Status parse_line(Ctx *ctx, const ActionParser *parser, Str line) {
    DeltaActions *actions = parser->actions;
    const Json *json;
    if (json_parse(ctx, parser->scratch, line, &json) != OK || json->kind != JSON_OBJECT)
        return raise_unreadable(ctx, parser->path, "it has a line that is not a JSON object");
    FOR_EACH (member, json->items) {
        const Json *action = *member;
        DeltaFileList *files = str_equal(action->key, STR("add"))      ? &actions->added
                               : str_equal(action->key, STR("remove")) ? &actions->removed
                               : str_equal(action->key, STR("cdc"))    ? &actions->change_data
                                                                       : NULL;
        if (action->kind != JSON_OBJECT)
            continue;
        if (files)
            TRY(parse_file(ctx, parser, action, files));
        else if (!parse_other(ctx->arena, action, actions))
            return raise_lacking(ctx, parser, action);
    }
    return check_limits(ctx);
}

Status delta_parse_actions(Ctx *ctx, const ActionParser *parser, Str text) {
    ArenaMark mark = arena_mark(parser->scratch);
    for (size_t start = 0, end; start < text.length; start = end + 1) {
        const char *newline = memchr(text.data + start, '\n', text.length - start);
        end = newline ? (size_t)(newline - text.data) : text.length;
        Str line = str_trim_blanks(str_slice(text, start, end));
        if (line.length > 0)
            TRY(parse_line(ctx, parser, line));
        arena_rewind(parser->scratch, mark);
    }
    return OK;
}

// ---- Writing

void print_moment(Text *out, int64_t micros) {
    LocalTime moment = local_from_micros(micros);
    text_add_date(out, moment.days);
    text_push(out, 'T');
    text_add_time(out, moment.micros * 1000);
}

static void begin_action(Text *out, const char *name) { text_printf(out, "{\"%s\":{", name); }
static void end_action(Text *out) { text_add(out, "}}\n"); }

static void print_protocol(Text *out, const DeltaProtocol *protocol) {
    begin_action(out, "protocol");
    json_put_integer(out, "minReaderVersion", protocol->reader_version);
    json_put_integer(out, "minWriterVersion", protocol->writer_version);
    if (protocol->reader_version >= READER_WITH_FEATURES)
        json_put_names(out, "readerFeatures", protocol->reader_features);
    if (protocol->writer_version >= WRITER_WITH_FEATURES)
        json_put_names(out, "writerFeatures", protocol->writer_features);
    end_action(out);
}

static void print_metadata(Text *out, const DeltaMetadata *metadata) {
    begin_action(out, "metaData");
    json_put_name(out, "id", metadata->id);
    json_put_name(out, "name", metadata->name);
    json_put_name(out, "description", metadata->description);
    text_add(out, ",\"format\":{\"provider\":\"parquet\",\"options\":{}}");
    json_put_name(out, "schemaString", metadata->schema);
    json_put_names(out, "partitionColumns", metadata->partition_columns);
    json_put_pairs(out, "configuration", metadata->configuration);
    json_put_integer(out, "createdTime", metadata->created_at);
    end_action(out);
}

static void put_deletion_vector(Text *out, const DeletionVector *vector) {
    json_write_key(out, "deletionVector");
    text_push(out, '{');
    json_put_name(out, "storageType", vector->storage);
    json_put_name(out, "pathOrInlineDv", vector->location);
    if (vector->offset >= 0)
        json_put_integer(out, "offset", vector->offset);
    json_put_integer(out, "sizeInBytes", vector->size);
    json_put_integer(out, "cardinality", vector->cardinality);
    text_push(out, '}');
}

static void print_files(Text *out, const char *name, const char *time_key, DeltaFileList files) {
    FOR_EACH (item, files) {
        const DeltaFile *file = *item;
        begin_action(out, name);
        json_put_name(out, "path", file->uri);
        if (strcmp(name, "remove") == 0)
            json_put_flag(out, "extendedFileMetadata", file->size >= 0);
        if (file->size >= 0) {
            json_put_pairs(out, "partitionValues", file->partition_values);
            json_put_integer(out, "size", file->size);
        }
        if (time_key)
            json_put_integer(out, time_key, file->time);
        json_put_flag(out, "dataChange", file->changes_data);
        json_put_name(out, "stats", file->statistics);
        if (file->tags.count > 0)
            json_put_pairs(out, "tags", file->tags);
        if (file->deleted)
            put_deletion_vector(out, file->deleted);
        end_action(out);
    }
}

void delta_print_actions(Text *out, const DeltaActions *actions) {
    if (actions->info)
        text_printf(out, "{\"commitInfo\":%s}\n", actions->info);
    if (actions->protocol)
        print_protocol(out, actions->protocol);
    if (actions->metadata)
        print_metadata(out, actions->metadata);
    FOR_EACH (progress, actions->progress) {
        begin_action(out, "txn");
        json_put_name(out, "appId", progress->application);
        json_put_integer(out, "version", progress->version);
        if (progress->time >= 0)
            json_put_integer(out, "lastUpdated", progress->time);
        end_action(out);
    }
    FOR_EACH (domain, actions->domains) {
        begin_action(out, "domainMetadata");
        json_put_name(out, "domain", domain->key);
        json_put_name(out, "configuration", domain->value ? domain->value : "{}");
        json_put_flag(out, "removed", !domain->value);
        end_action(out);
    }
    print_files(out, "remove", "deletionTimestamp", actions->removed);
    print_files(out, "add", "modificationTime", actions->added);
    print_files(out, "cdc", NULL, actions->change_data);
}
