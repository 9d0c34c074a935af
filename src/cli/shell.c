// The interactive shell: line editing, history and completion, over libedit.
#include "cli/completion.h"
#include "cli/sql.h"
#include "sql/parser.h"

#include <errno.h>
#include <histedit.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

enum { HISTORY_ENTRIES = 1000, MOST_LISTED = 100, LINE_WIDTH = 80 };

typedef struct {
    const Runner *runner;
    EditLine *editor;
    History *history;
    const char *history_path; // or NULL
    Text pending;             // lines that no semicolon has ended yet
} Shell;

static const char *prompt(EditLine *editor) {
    Shell *shell;
    el_get(editor, EL_CLIENTDATA, &shell);
    return shell->pending.length > 0 ? "       ... " : "firesteel> ";
}

static void list_words(NameList words) {
    size_t column = LINE_WIDTH;
    for (size_t i = 0; i < MIN(words.count, MOST_LISTED); i++) {
        size_t width = strlen(words.items[i]) + 2;
        bool fits = column + width <= LINE_WIDTH;
        printf("%s%s", fits ? "  " : "\n", words.items[i]);
        column = (fits ? column : 0) + width;
    }
    puts(words.count > MOST_LISTED ? "  ..." : "");
}

static unsigned char apply_completions(EditLine *editor, Arena *arena, Completions found) {
    if (found.shared > found.typed) {
        el_deletestr(editor, (int)found.typed);
        el_insertstr(editor, str_copy(arena, (Str){found.words.items[0], found.shared}));
        return CC_REFRESH;
    }
    bool is_pasted = poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, 0) > 0;
    if (is_pasted || (found.typed == 0 && found.words.count == 0)) {
        el_insertstr(editor, "\t");
        return CC_REFRESH;
    }
    if (found.words.count < 2)
        return CC_REFRESH_BEEP;
    list_words(found.words);
    return CC_REDISPLAY;
}

static unsigned char complete(EditLine *editor, UNUSED int key) {
    Shell *shell;
    el_get(editor, EL_CLIENTDATA, &shell);
    const LineInfo *line = el_line(editor);
    Query *query = query_new(shell->runner->session);
    Text statement = {query_context(query)->arena};
    text_append(&statement, text_str(&shell->pending));
    text_append(&statement, (Str){line->buffer, (size_t)(line->lastchar - line->buffer)});
    size_t cursor = shell->pending.length + (size_t)(line->cursor - line->buffer);
    unsigned char outcome = apply_completions(
        editor, statement.arena, complete_word(query, text_finish(&statement), cursor));
    query_free(query);
    return outcome;
}

static void shell_open(Shell *shell, Arena *arena) {
    HistEvent event;
    shell->history = history_init();
    history(shell->history, &event, H_SETSIZE, HISTORY_ENTRIES);
    history(shell->history, &event, H_SETUNIQUE, 1);
    const char *home = getenv("HOME");
    if (home) {
        shell->history_path = arena_printf(arena, "%s/.firesteel_history", home);
        history(shell->history, &event, H_LOAD, shell->history_path);
    }
    shell->editor = el_init("firesteel", stdin, stdout, stderr);
    el_set(shell->editor, EL_CLIENTDATA, shell);
    el_set(shell->editor, EL_PROMPT, prompt);
    el_set(shell->editor, EL_EDITOR, "emacs");
    el_set(shell->editor, EL_SIGNAL, 1);
    el_set(shell->editor, EL_HIST, history, shell->history);
    el_set(shell->editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    // In wide characters, since libedit never frees the copies that it would make of others.
    el_wset(shell->editor, EL_ADDFN, L"complete", L"Complete a word", complete);
    el_set(shell->editor, EL_BIND, "^I", "complete", NULL);
    el_source(shell->editor, NULL);
}

static void shell_remember(Shell *shell, Arena *arena, Str entry) {
    HistEvent event;
    while (entry.length > 0 && ascii_is_space(entry.data[entry.length - 1]))
        entry.length--;
    history(shell->history, &event, H_ENTER, str_copy(arena, entry));
    if (shell->history_path)
        history(shell->history, &event, H_SAVE, shell->history_path);
}

// Runs the statements that are complete, and keeps the rest. False when asked to leave.
static bool shell_run_pending(Shell *shell, Arena *arena) {
    const char *script = str_copy(arena, text_str(&shell->pending)), *rest;
    if (is_farewell(script))
        return false;
    NameList statements = sql_split_script(arena, script, &rest);
    if (statements.count > 0)
        shell_remember(shell, arena,
                       (Str){script, rest ? (size_t)(rest - script) : strlen(script)});
    shell->pending.length = 0;
    FOR_EACH (statement, statements) {
        if (is_farewell(*statement))
            return false;
        if (run_statement(shell->runner, *statement) != OK)
            return true;
    }
    if (rest)
        text_add(&shell->pending, rest);
    return true;
}

static bool shell_read_line(Shell *shell) {
    int length;
    const char *line = el_gets(shell->editor, &length);
    if (!line) { // Ctrl-C forgets the statement, and Ctrl-D leaves
        bool interrupted = length < 0 && errno == EINTR;
        shell->pending.length = 0;
        putchar('\n');
        return interrupted;
    }
    text_add(&shell->pending, line);
    Arena *scratch = arena_create(shell->runner->pool);
    bool goes_on = shell_run_pending(shell, scratch);
    arena_release(scratch);
    return goes_on;
}

void run_shell(const Runner *runner) {
    Arena *arena = arena_create(runner->pool);
    Shell shell = {.runner = runner, .pending = {arena}};
    catch_interrupts();
    shell_open(&shell, arena);
    puts("Firesteel " FIRESTEEL_VERSION ". End a statement with a semicolon; Ctrl-D leaves.");
    while (shell_read_line(&shell))
        continue;
    el_end(shell.editor);
    history_end(shell.history);
    arena_release(arena);
}
