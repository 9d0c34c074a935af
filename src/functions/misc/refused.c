// Spark's functions that are refused by name, with the error that Spark itself gives where it has
// one.
#include "functions/function.h"

static Status bind_jvm_method(Binding *binding) {
    return raise_not_built(binding->ctx, "`%s`, which calls a method of a JVM class,",
                           binding->name);
}

static Status bind_geospatial(Binding *binding) {
    return raise_error(binding->ctx, E_UNSUPPORTED_FEATURE__GEOSPATIAL_DISABLED,
                       "`%s` needs the geospatial types, which are turned off.", binding->name);
}

static Status bind_protobuf(Binding *binding) {
    return raise_as(binding->ctx, EXCEPTION_ANALYSIS, E_PROTOBUF_NOT_LOADED_SQL_FUNCTIONS_UNUSABLE,
                    "`%s` needs a Spark module that comes as a jar.", binding->name);
}

#define REFUSED(names_) .names = names_, .signature = "(arguments any...) -> ?", .flags = INTERNAL

const Function refused_functions[] = {
    {REFUSED("java_method reflect try_reflect"), .bind = bind_jvm_method},
    {REFUSED("st_asbinary st_geogfromwkb st_geomfromwkb st_setsrid st_srid"),
     .bind = bind_geospatial},
    {REFUSED("from_protobuf to_protobuf"), .bind = bind_protobuf},
    {0},
};
