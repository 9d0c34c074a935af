#include "formats/xml/tree.h"

#include <expat.h>
#include <stdlib.h>

enum {
    MOST_RECORD_DEPTH = 1000, // as in Spark's parser
    FEED_BYTES = 1 << 20,     // Expat copies what it is fed
};

static Str keep(XmlScanner *scanner, Str text) {
    return (Str){str_copy(scanner->arena, text), text.length};
}

static void give_up(XmlScanner *scanner, const char *problem) {
    scanner->problem = problem;
    XML_StopParser(scanner->expat, XML_FALSE);
}

// ---- Expat's handlers

static bool is_collecting(const XmlScanner *scanner) {
    return scanner->depth > 0 || scanner->scope == XML_SCAN_DOCUMENT;
}

static void push_node(XmlScanner *scanner, XmlNode node) {
    node.parent_distance = (uint32_t)scanner->nodes.count - scanner->open;
    list_push(scanner->ctx->arena, &scanner->nodes, node);
}

static void end_text(XmlScanner *scanner) {
    Str text = text_str(&scanner->text);
    if (text.length > 0)
        push_node(scanner,
                  (XmlNode){XML_TEXT, .text = keep(scanner, text),
                            .first_piece = (uint32_t)MIN(scanner->first_piece, text.length)});
    scanner->text.length = 0;
    scanner->first_piece = SIZE_MAX;
}

static void add_node(XmlScanner *scanner, XmlKind kind, const char *name, const char *text) {
    push_node(scanner, (XmlNode){kind, .name = keep(scanner, str_of(name)),
                                 .text = *text ? keep(scanner, str_of(text)) : STR("")});
}

static int compare_names(const void *a, const void *b) {
    return str_compare(((const XmlNode *)a)->name, ((const XmlNode *)b)->name);
}

static void add_sorted_attributes(XmlScanner *scanner, const char **pairs) {
    XmlNodeList *nodes = &scanner->nodes;
    size_t first = nodes->count;
    for (; *pairs; pairs += 2)
        if (strcmp(pairs[0], "xmlns") != 0 && !name_starts_with(pairs[0], "xmlns:"))
            add_node(scanner, XML_ATTRIBUTE, pairs[0], pairs[1]);
    qsort(nodes->items + first, nodes->count - first, sizeof(XmlNode), compare_names);
    for (size_t i = first; i < nodes->count; i++)
        nodes->items[i].parent_distance = (uint32_t)i - scanner->open;
}

static bool begins_record(const XmlScanner *scanner, Str name) {
    return !scanner->row_tag.data ||
           str_equal(scanner->ignores_namespace ? xml_local_name(name) : name, scanner->row_tag);
}

static void on_start(void *data, const char *name, const char **pairs) {
    XmlScanner *scanner = data;
    if (!is_collecting(scanner) && !begins_record(scanner, str_of(name)))
        return;
    end_text(scanner);
    add_node(scanner, XML_ELEMENT, name, "");
    scanner->open = (uint32_t)scanner->nodes.count - 1;
    scanner->depth++;
    if (scanner->scope == XML_SCAN_DOCUMENT)
        add_sorted_attributes(scanner, pairs);
    else if (scanner->depth > MOST_RECORD_DEPTH)
        give_up(scanner, "it is nested too deeply");
    else
        for (int i = 0; i < XML_GetSpecifiedAttributeCount(scanner->expat); i += 2)
            add_node(scanner, XML_ATTRIBUTE, pairs[i], pairs[i + 1]);
}

static void close_node(XmlScanner *scanner) {
    end_text(scanner);
    push_node(scanner, (XmlNode){XML_CLOSE});
    XmlNode *opened = &scanner->nodes.items[scanner->open];
    opened->inner_count = (uint32_t)scanner->nodes.count - 1 - scanner->open;
    scanner->open -= opened->parent_distance;
}

static void on_end(void *data, const char *name UNUSED) {
    XmlScanner *scanner = data;
    if (scanner->depth == 0)
        return;
    close_node(scanner);
    if (--scanner->depth == 0 && scanner->scope == XML_SCAN_RECORD) {
        scanner->is_complete = true;
        XML_StopParser(scanner->expat, XML_TRUE);
    }
}

static void on_text(void *data, const char *text, int length) {
    XmlScanner *scanner = data;
    if (scanner->depth == 0)
        return;
    text_append(&scanner->text, (Str){text, (size_t)length});
    if (scanner->text.length > INT32_MAX)
        give_up(scanner, "a text is longer than 2 GB");
}

static void on_cdata_edge(void *data) {
    XmlScanner *scanner = data;
    if (scanner->text.length > 0)
        scanner->first_piece = MIN(scanner->first_piece, scanner->text.length);
}

static void on_remark(XmlScanner *scanner, XmlKind kind, const char *name, const char *text) {
    end_text(scanner);
    if (scanner->scope == XML_SCAN_DOCUMENT)
        add_node(scanner, kind, name, text);
}

static void on_comment(void *data, const char *text) { on_remark(data, XML_COMMENT, "", text); }

static void on_instruction(void *data, const char *target, const char *text) {
    on_remark(data, XML_INSTRUCTION, target, text);
}

static void on_other(void *data UNUSED, const char *text UNUSED, int length UNUSED) {}

static void on_skipped_entity(void *data, const char *name UNUSED, int is_parameter) {
    if (!is_parameter)
        give_up(data, "it uses an entity from a DTD");
}

static int on_external_entity(XML_Parser expat, const char *context UNUSED, const char *base UNUSED,
                              const char *system_id UNUSED, const char *public_id UNUSED) {
    on_skipped_entity(XML_GetUserData(expat), "", false);
    return XML_STATUS_OK;
}

// ---- Scanning

void xml_scanner_close(XmlScanner *scanner) {
    XML_ParserFree(scanner->expat);
    scanner->expat = NULL;
}

static void close_with_arena(void *scanner) { xml_scanner_close(scanner); }

Status xml_scanner_open(XmlScanner *scanner) {
    scanner->text = (Text){scanner->ctx->arena};
    if (!(scanner->expat = XML_ParserCreate(NULL)))
        return raise_out_of_memory(scanner->ctx, FEED_BYTES);
    arena_defer(scanner->ctx->arena, close_with_arena, scanner);
    return OK;
}

void xml_scanner_restart(XmlScanner *scanner) {
    XML_Parser expat = scanner->expat;
    XML_ParserReset(expat, "UTF-8");
    // Left alone, Expat would ask the system for a new salt for every text.
    XML_SetHashSalt(expat, (uintptr_t)expat ^ (uintptr_t)scanner->ctx->started_at << 20);
    XML_SetUserData(expat, scanner);
    XML_SetElementHandler(expat, on_start, on_end);
    XML_SetCharacterDataHandler(expat, on_text);
    XML_SetCdataSectionHandler(expat, on_cdata_edge, on_cdata_edge);
    XML_SetCommentHandler(expat, on_comment);
    XML_SetProcessingInstructionHandler(expat, on_instruction);
    scanner->problem = NULL;
    scanner->unread = STR("");
    scanner->first_piece = SIZE_MAX;
    scanner->nodes.count = scanner->text.length = scanner->depth = scanner->open = 0;
    scanner->is_last_input = scanner->is_complete = false;
    if (scanner->scope == XML_SCAN_DOCUMENT) {
        push_node(scanner, (XmlNode){XML_DOCUMENT, .name = STR("")});
        return;
    }
    XML_SetDefaultHandler(expat, on_other); // which turns off the expansion of entities
    XML_SetSkippedEntityHandler(expat, on_skipped_entity);
    XML_SetExternalEntityRefHandler(expat, on_external_entity);
}

void xml_scanner_feed(XmlScanner *scanner, Str part) {
    scanner->unread = part;
    scanner->is_last_input = part.length == 0;
}

static XmlProgress after_error(XmlScanner *scanner) {
    enum XML_Error error = XML_GetErrorCode(scanner->expat);
    // Spark takes a file that stops between two records as whole.
    if (error == XML_ERROR_NO_ELEMENTS && scanner->row_tag.data && scanner->depth == 0)
        return XML_ENDED;
    if (!scanner->problem)
        scanner->problem =
            error == XML_ERROR_NO_ELEMENTS ? "it ends too soon" : XML_ErrorString(error);
    return XML_MALFORMED;
}

XmlProgress xml_scanner_next(XmlScanner *scanner, Arena *arena) {
    scanner->arena = arena;
    if (scanner->is_complete)
        scanner->nodes.count = scanner->is_complete = 0;
    while (!scanner->is_complete) {
        XML_ParsingStatus state;
        XML_GetParsingStatus(scanner->expat, &state);
        if (state.parsing == XML_FINISHED)
            return XML_ENDED;
        enum XML_Status status;
        if (state.parsing == XML_SUSPENDED) {
            status = XML_ResumeParser(scanner->expat);
        } else if (scanner->unread.length == 0 && !scanner->is_last_input) {
            return XML_NEEDS_INPUT;
        } else {
            Str part = str_slice(scanner->unread, 0, MIN(scanner->unread.length, FEED_BYTES));
            scanner->unread = str_from(scanner->unread, part.length);
            status = XML_Parse(scanner->expat, part.data, (int)part.length,
                               scanner->is_last_input && scanner->unread.length == 0);
        }
        if (status == XML_STATUS_ERROR)
            return after_error(scanner);
    }
    return XML_GOT_RECORD;
}

void xml_scanner_place(const XmlScanner *scanner, size_t *line, size_t *column) {
    *line = XML_GetCurrentLineNumber(scanner->expat);
    *column = XML_GetCurrentColumnNumber(scanner->expat) + 1;
}

bool xml_scan(XmlScanner *scanner, Arena *arena, Str text) {
    xml_scanner_restart(scanner);
    scanner->unread = text;
    scanner->is_last_input = true;
    XmlProgress progress = xml_scanner_next(scanner, arena);
    if (progress == XML_ENDED)
        close_node(scanner);
    return progress != XML_MALFORMED;
}
