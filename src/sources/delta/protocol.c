#include "sources/delta/protocol.h"

#include "sources/delta/properties.h"
#include "sources/delta/schema.h"

#include <inttypes.h>

enum { USUAL_WRITER = 2, READER_WITH_MAPPING = 2 };

// We read and write all of these. An identity column itself is refused where rows are written.
static const struct {
    const char *name;
    int64_t reader, writer; // the first versions that have it
    const char *property;   // it is needed when this is true,
    const char *key;        // or when the metadata of a field has this
} features[] = {
    {"allowColumnDefaults", 1, 7},
    {"appendOnly", 1, 2, PROPERTY_APPEND_ONLY},
    {"changeDataFeed", 1, 4, PROPERTY_CHANGE_FEED},
    {"checkConstraints", 1, 3},
    {"clustering", 1, 7},
    {"columnMapping", 2, 5, .key = KEY_PHYSICAL_NAME},
    {"deletionVectors", 3, 7, PROPERTY_DELETION_VECTORS},
    {"domainMetadata", 1, 7},
    {"generatedColumns", 1, 4, .key = KEY_GENERATED},
    {"identityColumns", 1, 6},
    {"inCommitTimestamp", 1, 7, PROPERTY_COMMIT_TIMES},
    {"invariants", 1, 2, .key = KEY_INVARIANT},
    {"timestampNtz", 3, 7},
    {"typeWidening", 3, 7, PROPERTY_TYPE_WIDENING},
    {"typeWidening-preview", 3, 7},
    {"v2Checkpoint", 3, 7},
    {"vacuumProtocolCheck", 3, 7},
    {"variantShredding", 3, 7},
    {"variantShredding-preview", 3, 7},
    {"variantType", 3, 7},
    {"variantType-preview", 3, 7},
};

typedef uint64_t FeatureSet; // a bit for each of those

static FeatureSet feature_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(features); i++)
        if (name_equal_ignoring_case(name, features[i].name))
            return BIT(i);
    return 0;
}

static FeatureSet implied_by(int64_t writer) {
    FeatureSet set = 0;
    for (size_t i = 0; i < COUNT_OF(features); i++)
        if (features[i].writer <= writer && writer < WRITER_WITH_FEATURES)
            set |= BIT(i);
    return set;
}

static FeatureSet features_of(const DeltaProtocol *protocol) {
    FeatureSet set = implied_by(protocol->writer_version);
    FOR_EACH (name, protocol->writer_features)
        set |= feature_named(*name);
    return set;
}

bool protocol_has(const DeltaProtocol *protocol, const char *feature) {
    return features_of(protocol) & feature_named(feature);
}

static NameList names_of(Arena *arena, FeatureSet set, int64_t least_reader) {
    NameList names = {0};
    for (size_t i = 0; i < COUNT_OF(features); i++)
        if (set & BIT(i) && features[i].reader >= least_reader)
            list_push(arena, &names, features[i].name);
    return names;
}

NameList protocol_features(Arena *arena, const DeltaProtocol *protocol) {
    return protocol->writer_version >= WRITER_WITH_FEATURES
               ? list_clone(arena, protocol->writer_features)
               : names_of(arena, features_of(protocol), 1);
}

// ---- Checking

static Status check_support(Ctx *ctx, const char *root, const DeltaProtocol *protocol,
                            bool writes) {
    const char *role = writes ? "writer" : "reader";
    int64_t version = writes ? protocol->writer_version : protocol->reader_version;
    if (version < 1 || version > (writes ? WRITER_WITH_FEATURES : READER_WITH_FEATURES))
        return raise_error(ctx, E_DELTA_INVALID_PROTOCOL_VERSION,
                           "The table %s needs a %s of version %" PRId64
                           ", which is not supported.",
                           root, role, version);
    NameList names = writes ? protocol->writer_features : protocol->reader_features;
    Text lacking = {ctx->arena};
    FOR_EACH (name, names)
        if (!feature_named(*name))
            text_printf(&lacking, "%s%s", lacking.length > 0 ? ", " : "", *name);
    if (lacking.length == 0)
        return OK;
    return raise_error(ctx,
                       writes ? E_DELTA_UNSUPPORTED_FEATURES_FOR_WRITE
                              : E_DELTA_UNSUPPORTED_FEATURES_FOR_READ,
                       "The table %s needs a %s with features that are not supported: %s.", root,
                       role, text_finish(&lacking));
}

Status protocol_check_readable(Ctx *ctx, const char *root, const DeltaProtocol *protocol) {
    return check_support(ctx, root, protocol, false);
}

Status protocol_check_writable(Ctx *ctx, const char *root, const DeltaProtocol *protocol) {
    return check_support(ctx, root, protocol, true);
}

// ---- Upgrading

static FeatureSet features_needed(Ctx *ctx, const Type *schema, SettingList properties) {
    FeatureSet set = 0;
    for (size_t i = 0; i < COUNT_OF(features); i++)
        if ((features[i].property && property_is_on(properties, features[i].property)) ||
            (features[i].key && schema_has_key(ctx, schema, features[i].key)))
            set |= BIT(i);
    FOR_EACH (property, properties)
        if (name_starts_with(property->key, PREFIX_CONSTRAINT))
            set |= feature_named("checkConstraints");
    if (str_equal(options_get_text(properties, "delta.checkpointPolicy", ""), STR("v2")))
        set |= feature_named("v2Checkpoint");
    if (type_contains(schema, TYPE_TIMESTAMP_NTZ))
        set |= feature_named("timestampNtz");
    return type_contains(schema, TYPE_VARIANT) ? set | feature_named("variantType") : set;
}

// What is asked for is the least that the protocol's versions will be.
static Status take_requests(Ctx *ctx, SettingList *properties, DeltaProtocol *least,
                            FeatureSet *set) {
    SettingList all = *properties;
    least->reader_version =
        MAX(least->reader_version, property_integer(all, PROPERTY_READER_VERSION, 1));
    least->writer_version =
        MAX(least->writer_version, property_integer(all, PROPERTY_WRITER_VERSION, 1));
    *set |= implied_by(least->writer_version);
    property_put(ctx->arena, properties, PROPERTY_READER_VERSION, NULL);
    property_put(ctx->arena, properties, PROPERTY_WRITER_VERSION, NULL);
    FOR_EACH (property, all) {
        if (!name_starts_with(property->key, PREFIX_FEATURE))
            continue;
        const char *name = property->key + strlen(PREFIX_FEATURE);
        if (!feature_named(name))
            return raise_error(ctx, E_DELTA_UNSUPPORTED_FEATURES_IN_CONFIG,
                               "The table feature `%s` is not supported.", name);
        *set |= feature_named(name);
        property_put(ctx->arena, properties, property->key, NULL);
    }
    return OK;
}

Status protocol_upgrade(Ctx *ctx, const Type *schema, SettingList *properties,
                        const DeltaProtocol **protocol) {
    const DeltaProtocol *old = *protocol;
    DeltaProtocol next = old ? *old : (DeltaProtocol){1, USUAL_WRITER};
    FeatureSet had = features_of(&next), set = had | features_needed(ctx, schema, *properties);
    TRY(take_requests(ctx, properties, &next, &set));
    for (size_t i = 0; i < COUNT_OF(features); i++) {
        if (had & feature_named(arena_printf(ctx->arena, "%s-preview", features[i].name)))
            set &= had | ~BIT(i);
        if (set & BIT(i))
            next.reader_version = MAX(next.reader_version, features[i].reader);
    }
    if (next.reader_version == READER_WITH_FEATURES)
        next.writer_version = WRITER_WITH_FEATURES;
    while (next.writer_version < WRITER_WITH_FEATURES && implied_by(next.writer_version) != set)
        next.writer_version++;
    if (old && set == had && next.reader_version == old->reader_version &&
        next.writer_version == old->writer_version)
        return OK;
    next.reader_features = names_of(
        ctx->arena, next.reader_version == READER_WITH_FEATURES ? set : 0, READER_WITH_MAPPING);
    next.writer_features =
        names_of(ctx->arena, next.writer_version == WRITER_WITH_FEATURES ? set : 0, 1);
    *protocol = arena_copy(ctx->arena, &next, sizeof next);
    return OK;
}
