// Numbers, names, types and vectors as bytes, for what passes between the processes of a cluster.
// It has no tags: the reader takes what the writer put, in order.
#pragma once

#include "base/settings.h"
#include "vector/vector.h"

void wire_put(Text *out, uint64_t number);
void wire_put_double(Text *out, double number);
void wire_put_str(Text *out, Str bytes);
void wire_put_name(Text *out, const char *name); // or NULL
void wire_put_names(Text *out, NameList names);
void wire_put_indexes(Text *out, IndexList indexes);
void wire_put_settings(Text *out, SettingList settings);
void wire_put_type(Text *out, const Type *type); // or NULL
void wire_put_fields(Text *out, FieldList fields);
void wire_put_vector(Text *out, const Vector *vector); // in any encoding, with its type; or NULL
void wire_put_batch(Text *out, const Batch *batch);

// Whatever is cut short or out of range reads as zero or empty and sets `is_damaged`, so a caller
// checks once, before it acts on what it has read. Results are in ctx->arena.
typedef struct {
    Ctx *ctx;
    Str rest;
    bool is_damaged;
} Wire;

uint64_t wire_take(Wire *wire);
size_t wire_take_below(Wire *wire, uint64_t limit);
static inline bool wire_take_flag(Wire *wire) { return wire_take_below(wire, 2); }
// Of items that take at least a byte each.
static inline size_t wire_take_count(Wire *wire) {
    return wire_take_below(wire, wire->rest.length);
}
double wire_take_double(Wire *wire);
Str wire_take_str(Wire *wire); // borrowed
const char *wire_take_name(Wire *wire);
const char *wire_take_text(Wire *wire); // a name that cannot be NULL
NameList wire_take_names(Wire *wire);
IndexList wire_take_indexes(Wire *wire, size_t limit);
SettingList wire_take_settings(Wire *wire);
const Type *wire_take_optional_type(Wire *wire);
const Type *wire_take_type(Wire *wire); // VOID in place of a damaged one
FieldList wire_take_fields(Wire *wire);
Vector *wire_take_vector(Wire *wire); // flat
Batch wire_take_batch(Wire *wire);

// Sets `is_damaged` unless the condition holds, and says whether all is well so far.
bool wire_require(Wire *wire, bool condition);
Status wire_check(const Wire *wire);
