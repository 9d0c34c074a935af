// Writes a struct as a JSON object, and reads it back, by a list of its members.
#pragma once

#include "catalog/store.h"

typedef enum {
    MEMBER_TEXT,
    MEMBER_PATH,   // kept relative to the warehouse if it is inside, so that the whole can be moved
    MEMBER_NUMBER, // int64_t
    MEMBER_FLAG,
    MEMBER_NAMES,
    MEMBER_PAIRS, // SettingList
    MEMBER_TYPE,
} MemberKind;

// A list of these ends with one that has no key.
typedef struct {
    const char *key;
    MemberKind kind;
    size_t offset;
} Member;

// Members that are zero are left out, and those that are left out stay as they were.
Status definition_write(Ctx *ctx, Catalog *catalog, const Member *members, const void *object,
                        const char **out);
Status definition_read(Ctx *ctx, Catalog *catalog, const Member *members, const char *definition,
                       void *object);
