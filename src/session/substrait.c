#include "session/substrait.h"

Status query_prepare_substrait(Query *query, UNUSED Str plan) {
    return raise_not_built(query_context(query), "Running a Substrait plan");
}

Status query_validate_substrait(Query *query, Str plan) {
    return query_prepare_substrait(query, plan);
}

Status query_emit_substrait(Query *query, UNUSED bool as_json, UNUSED Str *out) {
    return raise_not_built(query_context(query), "Writing a Substrait plan");
}
