// Table features: those that we read and write, and those that a table needs.
#pragma once

#include "sources/delta/actions.h"
#include "types/type.h"

Status protocol_check_readable(Ctx *ctx, const char *root, const DeltaProtocol *protocol);
Status protocol_check_writable(Ctx *ctx, const char *root, const DeltaProtocol *protocol);
// Those that it lists, or that its versions imply.
NameList protocol_features(Arena *arena, const DeltaProtocol *protocol);
bool protocol_has(const DeltaProtocol *protocol, const char *feature);
// Gives `*protocol`, which may be NULL at first, the features that the table needs, and those that
// the properties ask for. It takes those properties out, and changes nothing if nothing is new.
Status protocol_upgrade(Ctx *ctx, const Type *schema, SettingList *properties,
                        const DeltaProtocol **protocol);
