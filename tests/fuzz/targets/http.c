// The head of a request to the web server.
#include "../fuzz.h"

#include "server/web/http.h"

FUZZ_TARGET(http) {
    HttpRequest request;
    if (http_request_parse(query_context(query)->arena, input, &request) == 200)
        FUZZ_CHECK(request.host && request.path[0] == '/' && !strpbrk(request.path, "\r\n"));
}
