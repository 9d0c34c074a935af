#include "spec/command.h"

#include "spec/merge.h"

Spec *spec_command(Arena *arena, CommandKind kind, Spec *input) {
    Spec *spec = input ? spec_unary(arena, SPEC_COMMAND, input, (SpecExprList){0})
                       : spec_leaf(arena, SPEC_COMMAND);
    spec->command = NEW(arena, SpecCommand, .kind = kind);
    return spec;
}

Spec *spec_temporary_view(Arena *arena, const char *name, Spec *rows) {
    Spec *spec = spec_command(arena, COMMAND_CREATE_VIEW, rows);
    spec->command->name = spec_name_of(arena, name);
    spec->command->persistence = TEMPORARY;
    spec->command->or_replace = true;
    return spec;
}

Spec *spec_merge(Arena *arena, Spec *target, Spec *source, SpecExpr *condition) {
    Spec *spec = spec_unary(arena, SPEC_MERGE, target, (SpecExprList){0});
    if (source)
        list_push(arena, &spec->inputs, source);
    if (condition)
        list_push(arena, &spec->exprs, condition);
    spec->merge = NEW_ARRAY(arena, SpecMerge, 1);
    return spec;
}
