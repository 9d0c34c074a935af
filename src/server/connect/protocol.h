// Typed access to the fields in fields.def.
#pragma once

#include "encoding/protobuf.h"

ProtoReader *connect_reader_new(Arena *arena);

#define PROTO_FIELDS "server/connect/fields.def"
#include "encoding/protobuf_accessors.h"
