// SQL scripts. Labels and conditions are resolved here; variables only as the script runs.
#include "spec/script.h"

#include "sql/commands/commands.h"

// A block or a loop that the cursor is inside.
typedef struct Enclosing {
    Step *step;
    SettingList conditions; // those that a block declares, with their SQLSTATEs
    const struct Enclosing *outer;
} Enclosing;

static Step *parse_step(Parser *parser, const Enclosing *outer);

static Step *step_new(Parser *parser, StepKind kind) { return NEW(parser->arena, Step, kind); }

static bool at_end_of_steps(const Parser *parser) {
    return parser->token == parser->end || at(parser, "END", "ELSE", "ELSEIF", "WHEN", "UNTIL");
}

static StepList parse_steps(Parser *parser, const Enclosing *outer) {
    StepList steps = {0};
    do {
        list_push(parser->arena, &steps, parse_step(parser, outer));
        expect(parser, ";");
    } while (!at_end_of_steps(parser));
    return steps;
}

// ---- Labels

static bool is_named(const char *name, const char *wanted) {
    return name && name_equal_ignoring_case(name, wanted);
}

// A label and the name of a FOR's row both qualify variables.
static const char *parse_new_qualifier(Parser *parser, const Enclosing *outer) {
    const Token *start = parser->token;
    const char *name = parse_identifier(parser);
    if (is_named(name, "builtin") || is_named(name, "session") ||
        str_starts_with(str_of(name_lower(parser->arena, name)), STR("sys")))
        reject(parser, start, E_LABEL_OR_FOR_VARIABLE_NAME_FORBIDDEN, "`%s` is reserved.", name);
    for (; outer; outer = outer->outer)
        if (is_named(outer->step->label, name) || is_named(outer->step->row_name, name))
            reject(parser, start, E_LABEL_OR_FOR_VARIABLE_ALREADY_EXISTS,
                   "An enclosing statement is named `%s` already.", name);
    return name;
}

static void parse_ending(Parser *parser, const char *phrase, const Step *step) {
    expect(parser, phrase);
    const Token *start = parser->token;
    if (is_identifier(parser, start) && !is_named(step->label, parse_identifier(parser)))
        reject(parser, start, step->label ? E_LABELS_MISMATCH : E_END_LABEL_WITHOUT_BEGIN_LABEL,
               "The statement that ends here did not begin with this label.");
}

static Step *parse_jump(Parser *parser, const Enclosing *outer) {
    const Token *start = advance(parser);
    Step *jump = step_new(parser, token_is(start, "LEAVE") ? STEP_LEAVE : STEP_ITERATE);
    const char *label = parse_identifier(parser);
    while (outer && !is_named(outer->step->label, label))
        outer = outer->outer;
    jump->target = outer ? outer->step : NULL;
    if (!outer)
        reject(parser, start, E_INVALID_LABEL_USAGE__DOES_NOT_EXIST,
               "No enclosing statement has the label `%s`.", label);
    else if (jump->kind == STEP_ITERATE && outer->step->kind == STEP_BLOCK)
        reject(parser, start, E_INVALID_LABEL_USAGE__ITERATE_IN_COMPOUND,
               "ITERATE needs the label of a loop, and `%s` is a block's.", label);
    return jump;
}

// ---- Conditions and handlers

static const char *parse_sqlstate(Parser *parser) {
    const Token *start = parser->token;
    take(parser, "VALUE");
    const char *state = name_upper(parser->arena, parse_string(parser));
    if (strlen(state) != 5 || strspn(state, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") != 5 ||
        strncmp(state, "00", 2) == 0 || strncmp(state, "01", 2) == 0 ||
        strncmp(state, "XX", 2) == 0)
        reject(parser, start, E_INVALID_SQLSTATE,
               "A SQLSTATE has five letters or digits, and does not start with 00, 01 or XX.");
    return state;
}

static void parse_condition(Parser *parser, Enclosing *block) {
    const Token *start = parser->token;
    const char *name = name_upper(parser->arena, parse_identifier(parser));
    expect(parser, "CONDITION");
    const char *state = take(parser, "FOR SQLSTATE") ? parse_sqlstate(parser) : "45000";
    FOR_EACH (earlier, block->conditions)
        if (is_named(earlier->key, name))
            reject(parser, start, E_DUPLICATE_CONDITION_IN_SCOPE,
                   "The block declares the condition `%s` twice.", name);
    list_push(parser->arena, &block->conditions, (Setting){name, state});
}

static ScriptHandler parse_caught(Parser *parser, const Enclosing *block) {
    const Token *start = parser->token;
    if (take(parser, "SQLEXCEPTION"))
        return (ScriptHandler){CATCH_EXCEPTION, ""};
    if (take(parser, "NOT FOUND"))
        return (ScriptHandler){CATCH_NOT_FOUND, ""};
    if (take(parser, "SQLSTATE"))
        return (ScriptHandler){CATCH_SQLSTATE, parse_sqlstate(parser)};
    parse_dotted_name(parser);
    const char *name = name_upper(parser->arena, text_since(parser, start));
    for (; block; block = block->outer)
        FOR_EACH (declared, block->conditions)
            if (is_named(declared->key, name))
                return (ScriptHandler){CATCH_CONDITION, name};
    if (condition_find(name) == E_UNNAMED)
        reject(parser, start, E_INVALID_HANDLER_DECLARATION__CONDITION_NOT_FOUND,
               "There is no condition `%s`.", name);
    return (ScriptHandler){CATCH_CONDITION, name};
}

static void parse_handler(Parser *parser, const Enclosing *block) {
    Step *step = block->step;
    size_t first = step->handlers.count;
    if (at(parser, "CONTINUE"))
        parser_stop(parser, E_UNSUPPORTED_FEATURE__CONTINUE_EXCEPTION_HANDLER,
                    "A handler must be an EXIT HANDLER.");
    expect(parser, "EXIT HANDLER FOR");
    do {
        const Token *start = parser->token;
        ScriptHandler handler = parse_caught(parser, block);
        FOR_EACH (earlier, step->handlers)
            if (earlier->kind == handler.kind && is_named(earlier->name, handler.name))
                reject(parser, start,
                       handler.kind == CATCH_SQLSTATE ? E_DUPLICATE_EXCEPTION_HANDLER__SQLSTATE
                                                      : E_DUPLICATE_EXCEPTION_HANDLER__CONDITION,
                       "The block has a handler for this already.");
        list_push(parser->arena, &step->handlers, handler);
    } while (take(parser, ","));
    const Step *action = parse_step(parser, block);
    for (size_t i = first; i < step->handlers.count; i++)
        step->handlers.items[i].action = action;
}

// ---- Blocks

static bool at_handler(const Parser *parser) {
    return at(parser, "DECLARE EXIT HANDLER", "DECLARE CONTINUE HANDLER");
}

static bool at_condition(const Parser *parser) {
    return at(parser, "DECLARE") && ahead(parser, 2, "CONDITION");
}

static Step *parse_plain_step(Parser *parser) {
    Step *step = step_new(parser, STEP_STATEMENT);
    const Token *start = parser->token;
    if (at(parser, "RESET")) // a script cannot change settings
        syntax_error(parser, NULL);
    if (take(parser, "SET VARIABLE", "SET VAR", "SET")) {
        step->statement = spec_command(parser->arena, COMMAND_SET_VARIABLE, NULL);
        parse_assignments(parser, step->statement);
        spec_since(parser, start, step->statement);
    } else {
        step->statement = parse_statement(parser);
    }
    return step;
}

// Variables and conditions come first, then handlers, then the rest.
static void parse_block(Parser *parser, Enclosing *block) {
    Step *step = block->step;
    take(parser, "NOT ATOMIC");
    for (; at(parser, "DECLARE") && !at_handler(parser); expect(parser, ";")) {
        if (at_condition(parser) && take(parser, "DECLARE"))
            parse_condition(parser, block);
        else
            list_push(parser->arena, &step->steps, parse_plain_step(parser));
    }
    for (; at_handler(parser) && take(parser, "DECLARE"); expect(parser, ";"))
        parse_handler(parser, block);
    if (!at_end_of_steps(parser))
        list_extend(parser->arena, &step->steps, parse_steps(parser, block));
    parse_ending(parser, "END", step);
}

static void refuse_declaration(Parser *parser, bool is_in_block) {
    parser_stop(parser,
                at_handler(parser) ? E_INVALID_HANDLER_DECLARATION__WRONG_PLACE_OF_DECLARATION
                : at_condition(parser)
                    ? E_INVALID_ERROR_CONDITION_DECLARATION__NOT_AT_START_OF_COMPOUND_STATEMENT
                : is_in_block ? E_INVALID_VARIABLE_DECLARATION__ONLY_AT_BEGINNING
                              : E_INVALID_VARIABLE_DECLARATION__NOT_ALLOWED_IN_SCOPE,
                "Declarations belong right after BEGIN: variables and conditions, then handlers.");
}

// ---- Branches and loops

static Step *parse_branch(Parser *parser, const Enclosing *choice, bool is_else) {
    Step *branch = step_new(parser, STEP_BRANCH);
    if (!is_else) {
        branch->condition = parse_expression(parser);
        expect(parser, "THEN");
    }
    branch->steps = parse_steps(parser, choice);
    return branch;
}

static Step *parse_choice(Parser *parser, const Enclosing *outer) {
    Step *step = step_new(parser, STEP_CHOICE);
    Enclosing choice = {step, .outer = outer};
    bool is_case = token_is(advance(parser), "CASE");
    if (is_case && !take(parser, "WHEN")) {
        step->condition = parse_expression(parser);
        expect(parser, "WHEN");
    }
    do
        list_push(parser->arena, &step->steps, parse_branch(parser, &choice, false));
    while (take(parser, is_case ? "WHEN" : "ELSEIF"));
    if (take(parser, "ELSE"))
        list_push(parser->arena, &step->steps, parse_branch(parser, &choice, true));
    expect(parser, is_case ? "END CASE" : "END IF");
    return step;
}

// The query would take the DO after it for an alias, so for a while that is the end of the text.
static Spec *parse_query_before_do(Parser *parser) {
    Token *end = parser->end, *stop = parser->token;
    while (stop < end && !token_is(stop, "DO"))
        stop += token_is_symbol(stop, '(') ? stop->span : 1;
    TokenKind kind = stop->kind;
    stop->kind = TOKEN_END;
    parser->end = stop;
    Spec *query = parse_query(parser);
    stop->kind = kind;
    parser->end = end;
    if (parser->state == PARSER_STOPPED)
        parser->token = end;
    return query;
}

static void parse_loop(Parser *parser, const Enclosing *loop) {
    Step *step = loop->step;
    const Token *word = parser->token;
    expect(parser, "BEGIN", "WHILE", "REPEAT", "LOOP", "FOR");
    step->kind = token_is(word, "FOR") ? STEP_FOR : STEP_LOOP;
    if (step->kind == STEP_FOR && ahead(parser, 1, "AS")) {
        step->row_name = parse_new_qualifier(parser, loop);
        advance(parser);
    }
    if (step->kind == STEP_FOR)
        step->statement = parse_query_before_do(parser);
    else if (token_is(word, "WHILE"))
        step->condition = parse_expression(parser);
    if (step->statement || step->condition)
        expect(parser, "DO");
    step->steps = parse_steps(parser, loop);
    if (token_is(word, "REPEAT")) {
        expect(parser, "UNTIL");
        step->until = parse_expression(parser);
    }
    const char *ending = arena_printf(parser->arena, "END %.*s", STR_ARGUMENTS(word->text));
    parse_ending(parser, name_upper(parser->arena, ending), step);
}

static bool at_label(const Parser *parser) {
    return is_identifier(parser, parser->token) &&
           ahead(parser, 1, ": BEGIN", ": WHILE", ": REPEAT", ": LOOP", ": FOR");
}

static Step *parse_step(Parser *parser, const Enclosing *outer) {
    NESTED(parser);
    if (at_label(parser) || at(parser, "BEGIN", "WHILE", "REPEAT", "LOOP", "FOR")) {
        Enclosing inner = {step_new(parser, STEP_BLOCK), .outer = outer};
        if (at_label(parser)) {
            inner.step->label = parse_new_qualifier(parser, outer);
            advance(parser);
        }
        if (take(parser, "BEGIN"))
            parse_block(parser, &inner);
        else
            parse_loop(parser, &inner);
        return inner.step;
    }
    if (at(parser, "IF", "CASE"))
        return parse_choice(parser, outer);
    if (at(parser, "LEAVE", "ITERATE"))
        return parse_jump(parser, outer);
    if (at(parser, "DECLARE"))
        refuse_declaration(parser, outer->step->kind == STEP_BLOCK);
    return parse_plain_step(parser);
}

Spec *parse_optional_script(Parser *parser) {
    const Token *start = parser->token;
    if (!at(parser, "BEGIN"))
        return NULL;
    Spec *spec = spec_command(parser->arena, COMMAND_SCRIPT, NULL);
    spec->command->script = parse_step(parser, NULL);
    return spec_since(parser, start, spec);
}
