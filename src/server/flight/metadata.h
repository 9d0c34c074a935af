// The commands that ask about the catalog and the server.
#pragma once

#include "server/flight/answer.h"
#include "server/flight/service.h"

// False if the command is not one of these.
bool metadata_schema(FlightCall *call, Packed command, Str *out);
Status metadata_send(FlightCall *call, Packed command);

#define SHAPES(...) ((const Shape[]){__VA_ARGS__, {0}})
#define TEXT_SHAPE(name, nullable)                                                                 \
    { name, ARROW_UTF8, nullable }
#define INT_SHAPE(name, nullable)                                                                  \
    { name, ARROW_INT, nullable, 32 }
enum { REQUIRED = false, NULLABLE = true };

// In dialect.c.
extern const Shape sql_info_shapes[], type_info_shapes[];
Status add_sql_info(Query *query, Proto *request, Answer *columns);
Status add_type_info(Query *query, Proto *request, Answer *columns);
