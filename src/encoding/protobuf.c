#include "encoding/protobuf.h"

#include "base/hash.h"
#include "encoding/varint.h"

typedef enum { WIRE_VARINT = 0, WIRE_64_BITS = 1, WIRE_BYTES = 2, WIRE_32_BITS = 5 } Wire;

enum {
    MAX_FIELD_NUMBER = (1 << 29) - 1,
    MAX_ENTRIES = 1 << 22, // in one message: an entry takes up to 16 times its size on the wire
};

typedef struct {
    uint32_t number;
    uint8_t wire;
    bool was_read;
    uint64_t value;   // or the length of `data`
    const char *data; // for WIRE_BYTES
    Proto *child;     // once it has been opened
} Entry;

struct Proto {
    ProtoReader *reader;
    const char *name;
    Str bytes;
    LIST(Entry) entries;
    uint64_t digest; // or 0 until it is asked for
};

static void mark_malformed(const Proto *message) {
    if (!message->reader->malformed)
        message->reader->malformed = message->name;
}

static bool take_entry(Str *rest, Entry *entry) {
    uint64_t tag, size;
    if (!varint_take_from(rest, &tag) || tag >> 3 == 0 || tag >> 3 > MAX_FIELD_NUMBER)
        return false;
    *entry = (Entry){.number = (uint32_t)(tag >> 3), .wire = tag & 7};
    switch (entry->wire) {
    case WIRE_VARINT: return varint_take_from(rest, &entry->value);
    case WIRE_32_BITS: size = 4; break;
    case WIRE_64_BITS: size = 8; break;
    case WIRE_BYTES:
        if (!varint_take_from(rest, &size))
            return false;
        entry->value = size;
        entry->data = rest->data;
        break;
    default: return false;
    }
    if (size > rest->length)
        return false;
    if (entry->wire != WIRE_BYTES)
        memcpy(&entry->value, rest->data, size);
    *rest = str_from(*rest, size);
    return true;
}

Proto *proto_open(ProtoReader *reader, const char *name, Str bytes) {
    Proto *message = NEW(reader->arena, Proto, reader, name, bytes);
    list_push(reader->arena, &reader->messages, message);
    Entry entry;
    size_t count = 0;
    for (Str rest = bytes; rest.length > 0; count++) {
        if (count == MAX_ENTRIES || !take_entry(&rest, &entry)) {
            mark_malformed(message);
            return message;
        }
    }
    message->entries.items = RAW_ARRAY(reader->arena, Entry, count);
    for (Str rest = bytes; rest.length > 0;)
        take_entry(&rest, &message->entries.items[message->entries.count++]);
    return message;
}

static const ProtoField *find_field(const Proto *message, uint32_t number) {
    const ProtoReader *reader = message->reader;
    for (size_t i = 0; i < reader->field_count; i++) {
        const ProtoField *field = &reader->fields[i];
        if (field->number == number && strcmp(field->message, message->name) == 0)
            return field;
    }
    return NULL;
}

static Status check_all_read(Ctx *ctx, const Proto *message) {
    FOR_EACH (entry, message->entries) {
        if (entry->was_read)
            continue;
        const ProtoField *field = find_field(message, entry->number);
        if (!field)
            return raise_not_built(ctx, "Field %u of the message %s", entry->number, message->name);
        if (field->treatment != PROTO_IGNORED)
            return raise_not_built(ctx, "%s.%s", message->name, field->name);
    }
    return OK;
}

Status proto_check_syntax(Ctx *ctx, const ProtoReader *reader) {
    if (!reader->malformed)
        return OK;
    return raise_error(ctx, E_MALFORMED_PROTOBUF_MESSAGE,
                       "The %s message is malformed, or has a zero byte in a name.",
                       reader->malformed);
}

Status proto_check(Ctx *ctx, const ProtoReader *reader) {
    TRY(proto_check_syntax(ctx, reader));
    FOR_EACH (message, reader->messages)
        TRY(check_all_read(ctx, *message));
    return OK;
}

Status proto_refuse(Ctx *ctx, const Proto *message) {
    if (!message) // its field is there, but holds something else
        return raise_error(ctx, E_MALFORMED_PROTOBUF_MESSAGE, "A message is missing or malformed.");
    TRY(proto_check_syntax(ctx, message->reader));
    TRY(check_all_read(ctx, message));
    return raise_error(ctx, E_MALFORMED_PROTOBUF_MESSAGE, "The %s message is empty.",
                       message->name);
}

bool proto_has(const Proto *message, uint32_t number) {
    for (size_t i = 0; message && i < message->entries.count; i++)
        if (message->entries.items[i].number == number)
            return true;
    return false;
}

Str proto_encoded(const Proto *message) { return message ? message->bytes : STR(""); }

// The field's next occurrence after `previous`, which is NULL at first.
static Entry *next_entry(Proto *message, uint32_t number, Wire wire, Entry *previous) {
    size_t start = previous ? (size_t)(previous - message->entries.items) + 1 : 0;
    for (size_t i = start; message && i < message->entries.count; i++) {
        Entry *entry = &message->entries.items[i];
        if (entry->number != number)
            continue;
        entry->was_read = true;
        if (entry->wire == wire)
            return entry;
        mark_malformed(message);
    }
    return NULL;
}

// Of a field that is not repeated, the last occurrence counts.
static Entry *last_entry(Proto *message, uint32_t number, Wire wire) {
    Entry *last = NULL;
    for (Entry *next; (next = next_entry(message, number, wire, last));)
        last = next;
    return last;
}

static uint64_t get_bits(Proto *message, uint32_t number, Wire wire) {
    const Entry *entry = last_entry(message, number, wire);
    return entry ? entry->value : 0;
}

bool proto_get_bool(Proto *message, uint32_t number) {
    return get_bits(message, number, WIRE_VARINT) != 0;
}

int32_t proto_get_int32(Proto *message, uint32_t number) {
    return (int32_t)get_bits(message, number, WIRE_VARINT);
}

int64_t proto_get_int64(Proto *message, uint32_t number) {
    return (int64_t)get_bits(message, number, WIRE_VARINT);
}

int64_t proto_get_fixed64(Proto *message, uint32_t number) {
    return (int64_t)get_bits(message, number, WIRE_64_BITS);
}

float proto_get_float(Proto *message, uint32_t number) {
    uint32_t bits = (uint32_t)get_bits(message, number, WIRE_32_BITS);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

double proto_get_double(Proto *message, uint32_t number) {
    uint64_t bits = get_bits(message, number, WIRE_64_BITS);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static Str entry_bytes(const Entry *entry) { return (Str){entry->data, entry->value}; }

uint64_t proto_digest(Proto *message) {
    if (message->digest)
        return message->digest;
    uint64_t digest = hash_bytes(str_of(message->name));
    FOR_EACH (entry, message->entries) {
        if (!entry->was_read)
            continue;
        uint64_t value = entry->child  ? proto_digest(entry->child)
                         : entry->data ? hash_bytes(entry_bytes(entry))
                                       : entry->value;
        digest = hash_mix(hash_mix(digest, entry->number), value);
    }
    return message->digest = digest;
}

Str proto_get_bytes(Proto *message, uint32_t number) {
    const Entry *entry = last_entry(message, number, WIRE_BYTES);
    return entry ? entry_bytes(entry) : STR("");
}

static const char *entry_name(const Proto *message, const Entry *entry) {
    if (memchr(entry->data, 0, entry->value))
        mark_malformed(message);
    return str_copy(message->reader->arena, entry_bytes(entry));
}

const char *proto_get_name(Proto *message, uint32_t number) {
    const Entry *entry = last_entry(message, number, WIRE_BYTES);
    return entry ? entry_name(message, entry) : "";
}

NameList proto_get_names(Proto *message, uint32_t number) {
    NameList names = {0};
    for (Entry *entry = NULL; (entry = next_entry(message, number, WIRE_BYTES, entry));)
        list_push(message->reader->arena, &names, entry_name(message, entry));
    return names;
}

IndexList proto_get_indexes(Proto *message, uint32_t number) {
    IndexList indexes = {0};
    for (size_t i = 0; message && i < message->entries.count; i++) {
        Entry *entry = &message->entries.items[i];
        if (entry->number != number)
            continue;
        entry->was_read = true;
        if (entry->wire == WIRE_VARINT) {
            list_push(message->reader->arena, &indexes, (uint32_t)entry->value);
            continue;
        }
        Str rest = entry->wire == WIRE_BYTES ? entry_bytes(entry) : STR("");
        for (uint64_t value; varint_take_from(&rest, &value);)
            list_push(message->reader->arena, &indexes, (uint32_t)value);
        if (rest.length > 0 || entry->wire != WIRE_BYTES)
            mark_malformed(message);
    }
    return indexes;
}

static Proto *entry_child(const Proto *message, Entry *entry, const char *name) {
    if (!entry->child)
        entry->child = proto_open(message->reader, name, entry_bytes(entry));
    return entry->child;
}

Proto *proto_get_child(Proto *message, uint32_t number, const char *name) {
    Entry *entry = next_entry(message, number, WIRE_BYTES, NULL);
    // Two occurrences would have to be merged. No client sends them.
    if (entry && next_entry(message, number, WIRE_BYTES, entry))
        mark_malformed(message);
    return entry ? entry_child(message, entry, name) : NULL;
}

ProtoList proto_get_children(Proto *message, uint32_t number, const char *name) {
    ProtoList children = {0};
    for (Entry *entry = NULL; (entry = next_entry(message, number, WIRE_BYTES, entry));)
        list_push(message->reader->arena, &children, entry_child(message, entry, name));
    return children;
}

static void put_tag(Text *out, uint32_t number, Wire wire) { varint_put(out, number << 3 | wire); }

void proto_put_int64(Text *out, uint32_t number, int64_t value) {
    put_tag(out, number, WIRE_VARINT);
    varint_put(out, (uint64_t)value);
}

void proto_put_bool(Text *out, uint32_t number, bool value) { proto_put_int64(out, number, value); }

void proto_put_int32(Text *out, uint32_t number, int32_t value) {
    proto_put_int64(out, number, value);
}

void proto_put_fixed64(Text *out, uint32_t number, int64_t value) {
    put_tag(out, number, WIRE_64_BITS);
    text_append(out, (Str){(const char *)&value, sizeof value});
}

void proto_put_float(Text *out, uint32_t number, float value) {
    put_tag(out, number, WIRE_32_BITS);
    text_append(out, (Str){(const char *)&value, sizeof value});
}

void proto_put_double(Text *out, uint32_t number, double value) {
    put_tag(out, number, WIRE_64_BITS);
    text_append(out, (Str){(const char *)&value, sizeof value});
}

void proto_put_bytes(Text *out, uint32_t number, Str value) {
    put_tag(out, number, WIRE_BYTES);
    varint_put(out, value.length);
    text_append(out, value);
}

void proto_put_name(Text *out, uint32_t number, const char *value) {
    proto_put_bytes(out, number, str_of(value));
}

void proto_put_empty(Text *out, uint32_t number) { proto_put_bytes(out, number, STR("")); }

// A length that is not known yet takes five bytes however small it turns out, so nothing moves.
enum { LENGTH_SIZE = 5 };

size_t proto_begin(Text *out, uint32_t number) {
    put_tag(out, number, WIRE_BYTES);
    text_repeat(out, 0, LENGTH_SIZE);
    return out->length;
}

void proto_end(Text *out, size_t start) {
    size_t length = out->length - start;
    for (size_t i = LENGTH_SIZE; i > 0; i--, length >>= 7)
        out->data[start - i] = (char)(i > 1 ? length | 0x80 : length);
}
