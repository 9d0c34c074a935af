#include "cli/completion.h"

#include "catalog/names.h"
#include "functions/registry.h"
#include "session/clients/clients.h"
#include "sql/keywords.h"
#include "sql/lexer.h"

typedef struct {
    Query *query;
    Ctx *ctx;
    Str typed;
    NameList words;
} Search;

static void offer(Search *search, const char *word) {
    Str start = {word, strnlen(word, search->typed.length)};
    if (!str_equal_ignoring_case(start, search->typed))
        return;
    const char *written = name_as_sql(search->ctx, word);
    if (names_find(search->ctx, search->words, written) < 0)
        list_push(search->ctx->arena, &search->words, written);
}

static void offer_all(Search *search, NameList words) {
    FOR_EACH (word, words)
        offer(search, *word);
}

// A catalog that cannot be read only means fewer offers.
static ListedTableList tables_in(Search *search, Str database) {
    const char *name = name_folded(search->ctx, str_copy(search->ctx->arena, database));
    ListedTableList tables;
    return query_list_tables(search->query, name, NULL, &tables) == OK ? tables
                                                                       : (ListedTableList){0};
}

static void offer_columns(Search *search, const ListedTable *table) {
    FOR_EACH (field, table->schema->fields)
        offer(search, field->name);
}

// Those of the tables that the statement names; or, as in a select list, of any at hand.
static void offer_named_columns(Search *search, const char *statement, ListedTableList at_hand) {
    TokenList tokens = sql_tokenize(search->ctx->arena, statement).tokens;
    bool names_any = false;
    FOR_EACH (token, tokens) {
        bool is_qualified = token >= tokens.items + 2 && token_is_symbol(token - 1, '.');
        ListedTableList tables = is_qualified ? tables_in(search, token[-2].text) : at_hand;
        FOR_EACH (table, tables) {
            if (str_equal_ignoring_case(token->text, str_of(table->name))) {
                offer_columns(search, table);
                names_any = true;
            }
        }
    }
    for (size_t i = 0; !names_any && i < at_hand.count; i++)
        offer_columns(search, &at_hand.items[i]);
}

static void offer_language(Search *search) {
    Arena *arena = search->ctx->arena;
    bool is_upper = search->typed.data[0] != ascii_lower(search->typed.data[0]);
    NameList words = sql_keywords(arena), functions = registry_names(arena, search->ctx->functions);
    list_extend(arena, &words, functions);
    FOR_EACH (word, words)
        offer(search, (is_upper ? name_upper : name_lower)(arena, *word));
}

static Str word_before(const char *text, size_t end) {
    size_t start = end;
    while (start > 0 && ascii_is_word(text[start - 1]))
        start--;
    return (Str){text + start, end - start};
}

static size_t shared_length(NameList words) {
    size_t shared = words.count > 0 ? strlen(words.items[0]) : 0;
    FOR_EACH (word, words) {
        size_t same = 0;
        while (same < shared && ascii_lower((*word)[same]) == ascii_lower(words.items[0][same]))
            same++;
        shared = same;
    }
    return shared;
}

Completions complete_word(Query *query, const char *statement, size_t cursor) {
    Search search = {query, query_context(query), word_before(statement, cursor)};
    size_t start = cursor - search.typed.length;
    bool is_qualified = start > 0 && statement[start - 1] == '.';
    if (!is_qualified && search.typed.length == 0)
        return (Completions){0};
    ListedTableList at_hand = tables_in(&search, str_of(query_current_database(query)));
    ListedTableList tables =
        is_qualified ? tables_in(&search, word_before(statement, start - 1)) : at_hand;
    FOR_EACH (table, tables)
        offer(&search, table->name);
    if (!is_qualified || tables.count == 0)
        offer_named_columns(&search, statement, at_hand);
    NameList databases;
    if (!is_qualified && query_list_databases(query, NULL, &databases) == OK)
        offer_all(&search, databases);
    if (!is_qualified)
        offer_language(&search);
    return (Completions){search.typed.length, names_sorted(search.words),
                         shared_length(search.words)};
}
