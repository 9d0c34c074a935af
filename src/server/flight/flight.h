// Flight SQL, as a gRPC service.
#pragma once

#include "server/grpc/grpc.h"
#include "session/session.h"

typedef struct Flight Flight;

// Fills in the methods and callbacks of `options`.
Flight *flight_new(Engine *engine, GrpcOptions *options);
// From now on it starts no statement. Returns whether no call is running.
bool flight_drain(Flight *flight);
void flight_close(Flight *flight); // closes every session, and refuses new ones
void flight_free(Flight *flight);  // after its gRPC server
