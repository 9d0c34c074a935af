#include "spec/command.h"

Spec *spec_command(Arena *arena, CommandKind kind, Spec *input) {
    Spec *spec = input ? spec_unary(arena, SPEC_COMMAND, input, (SpecExprList){0})
                       : spec_leaf(arena, SPEC_COMMAND);
    spec->command = NEW(arena, SpecCommand, .kind = kind);
    return spec;
}
