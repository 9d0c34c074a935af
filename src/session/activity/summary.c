// The text under which a query is listed.
#include "session/activity/records.h"
#include "spec/command.h"

enum { MOST_CALLS = 24 };

static const char *const calls[SPEC_COMMAND] = {
    [SPEC_LOCAL] = "createDataFrame",
    [SPEC_RANGE] = "range",
    [SPEC_PLAN] = "plan",
    [SPEC_PROJECT] = "select",
    [SPEC_FILTER] = "filter",
    [SPEC_AGGREGATE] = "agg",
    [SPEC_DISTINCT] = "distinct",
    [SPEC_DEDUPLICATE] = "dropDuplicates",
    [SPEC_SORT] = "sort",
    [SPEC_LIMIT] = "limit",
    [SPEC_OFFSET] = "offset",
    [SPEC_TAIL] = "tail",
    [SPEC_JOIN] = "join",
    [SPEC_AS_OF_JOIN] = "joinAsOf",
    [SPEC_UNION] = "union",
    [SPEC_INTERSECT] = "intersect",
    [SPEC_EXCEPT] = "except",
    [SPEC_PIVOT] = "pivot",
    [SPEC_UNPIVOT] = "unpivot",
    [SPEC_SAMPLE] = "sample",
    [SPEC_REPARTITION] = "repartition",
    [SPEC_WITH_COLUMNS] = "withColumns",
    [SPEC_DROP] = "drop",
    [SPEC_FILL_NULLS] = "fillna",
    [SPEC_DROP_NULLS] = "dropna",
    [SPEC_REPLACE] = "replace",
    [SPEC_SUMMARY] = "summary",
    [SPEC_STATISTIC] = "stat",
    [SPEC_TRANSPOSE] = "transpose",
    [SPEC_PYTHON_MAP] = "mapInPython",
};

static const char *name_text(SpecName name) {
    if (name.text)
        return name.text;
    return name.parts.count > 0 ? name.parts.items[name.parts.count - 1] : "";
}

// NULL for a step that says little, such as an alias.
static const char *call_text(Arena *arena, const Spec *spec) {
    switch (spec->kind) {
    case SPEC_SQL: return arena_printf(arena, "sql(%s)", spec->text);
    case SPEC_TABLE: return arena_printf(arena, "table(%s)", name_text(spec->table.name));
    case SPEC_TABLE_FUNCTION: return arena_printf(arena, "%s()", name_text(spec->function.name));
    case SPEC_READ:
        return arena_printf(arena, "read.%s(%s)", spec->read.format ? spec->read.format : "load",
                            spec->read.paths.count > 0 ? spec->read.paths.items[0] : "");
    case SPEC_COMMAND:
        if (spec->command->kind == COMMAND_INQUIRE)
            return "catalog()";
        return arena_printf(arena, "%s(%s)",
                            spec->inputs.count == 0                      ? "command"
                            : spec->command->kind == COMMAND_CREATE_VIEW ? "createView"
                                                                         : "write",
                            spec->command->location ? spec->command->location
                                                    : name_text(spec->command->name));
    default:
        return spec->kind < SPEC_COMMAND && calls[spec->kind]
                   ? arena_printf(arena, "%s()", calls[spec->kind])
                   : NULL;
    }
}

const char *spec_summary(Arena *arena, const Spec *spec) {
    if (spec->kind == SPEC_SQL)
        return spec->text;
    const char *chain[MOST_CALLS];
    size_t count = 0;
    for (; spec && count<MOST_CALLS; spec = spec->inputs.count> 0 ? spec_input(spec) : NULL) {
        chain[count] = call_text(arena, spec);
        count += chain[count] && (count == 0 || strcmp(chain[count], chain[count - 1]) != 0);
    }
    Text text = {arena};
    text_add(&text, spec ? "... " : "");
    while (count-- > 0)
        text_printf(&text, "%s%s", chain[count], count > 0 ? "." : "");
    return text_finish(&text);
}
