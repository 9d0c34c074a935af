#include "functions/standard/options.h"

#include "functions/datetime/common.h"

static const struct {
    const char *name, *choices;
} descriptions[OPTION_COUNT] = {
#define OPTION(id, name, choices) [OPTION_##id] = {name, choices},
#define CHOICE(word)
#include "functions/standard/options.def"
#undef OPTION
#undef CHOICE
};

static const char *const words[] = {
#define OPTION(id, name, choices)
#define CHOICE(word) [CHOICE_##word] = #word,
#include "functions/standard/options.def"
#undef OPTION
#undef CHOICE
};

const char *option_name(Option option) { return descriptions[option].name; }
const char *option_choices(Option option) { return descriptions[option].choices; }

Choice choice_among(const char *choices, const char *word) {
    for (size_t i = NO_CHOICE + 1; i < COUNT_OF(words); i++)
        if (name_equal_ignoring_case(words[i], word) && words_include(choices, str_of(word)))
            return (Choice)i;
    return NO_CHOICE;
}

const Vector *options_literal(Arena *arena, Options options) {
    return literal_string(arena, &type_binary, (Str){(const char *)&options, sizeof options});
}

Status bind_options(Binding *binding) {
    Str bytes;
    TRY(binding_str(binding, binding->count - 1, &bytes));
    if (bytes.length != sizeof(Options))
        return raise_error(binding->ctx, E_INVALID_PARAMETER_VALUE,
                           "`%s` is only for Substrait plans.", binding->name);
    binding->data = arena_copy(binding->ctx->arena, bytes.data, bytes.length);
    binding->mode = MODE_ANSI;
    binding->count--;
    Text label = {binding->ctx->arena};
    for (size_t i = 0; i < binding->count; i++)
        text_printf(&label, "%s%s", i > 0 ? ", " : "", binding->arguments[i].label);
    binding->label = arena_printf(label.arena, "%s(%s)", binding->name, text_finish(&label));
    return OK;
}

bool put_domain_error(Row row, Choice otherwise) {
    Choice choice = call_choice(row.call, OPTION_DOMAIN_ERROR);
    choice = choice == NO_CHOICE ? otherwise : choice;
    if (choice == CHOICE_ERROR)
        return row_raise(row, E_INVALID_PARAMETER_VALUE,
                         "An argument is outside the domain of `%s`.", row.call->function->names);
    return choice == CHOICE_NAN && type_is_floating(row.call->type) ? put_real(row, NAN)
                                                                    : put_null(row);
}
