// The server: Spark Connect, and maybe Flight SQL and the web page.
#pragma once

#include "session/session.h"

typedef struct Server Server;

typedef struct {
    const char *host;  // a name or address to listen on; NULL for 127.0.0.1
    int port;          // 0 for any free one: see server_port
    const char *token; // when set, every call must carry "authorization: Bearer <token>"
    const char *certificate, *key; // PEM files, for TLS; or NULL
    bool may_admit_anyone;         // without a token, on an address other than loopback
    bool serves_flight, serves_page;
    int flight_port; // on the same host, with the same token and TLS
    int page_port;   // on loopback, with the same token
} ServerOptions;

// Listens, and serves on threads of its own. The engine must outlast the server.
Status server_start(Engine *engine, const ServerOptions *options, Error *error, Server **out);
int server_port(const Server *server);
int server_flight_port(const Server *server); // these two only if it serves them
int server_page_port(const Server *server);
// From now on it starts no execution. Returns whether those that had started are all over.
bool server_drain(Server *server);

// Stops it, cancels its queries, waits for them, and releases its sessions.
void server_free(Server *server);
