// XML text as a flat list of nodes in document order, which serves both as a stream of events and
// as a tree. Expat does the parsing. Nothing outside the text is ever fetched, and namespaces mean
// nothing, as in Spark.
#pragma once

#include "base/context.h"

typedef enum {
    XML_DOCUMENT,
    XML_ELEMENT, // then its attributes, its children and an XML_CLOSE
    XML_ATTRIBUTE,
    XML_TEXT,
    XML_COMMENT,
    XML_INSTRUCTION,
    XML_CLOSE,
} XmlKind;

typedef struct {
    XmlKind kind;
    uint32_t parent_distance; // zero for the outermost node
    uint32_t inner_count;     // the nodes after it that belong to it, with its XML_CLOSE
    uint32_t first_piece;     // of a text: its length up to the first edge of a CDATA section
    Str name, text;
} XmlNode;

typedef LIST(XmlNode) XmlNodeList;

typedef enum {
    // The outermost element, without comments or instructions. The DTD is ignored.
    XML_SCAN_RECORD,
    // An XML_DOCUMENT with all that is in it. Attributes are sorted, and xmlns ones left out.
    XML_SCAN_DOCUMENT,
} XmlScope;

// Set the first four fields, and call xml_scanner_open. One thread uses it at a time.
typedef struct {
    XmlScope scope;
    Str row_tag;            // if set, a record is each outermost element of this name
    bool ignores_namespace; // in the row tag
    Ctx *ctx;

    XmlNodeList nodes;   // what was last scanned
    const char *problem; // once the text proves malformed
    struct XML_ParserStruct *expat;
    Arena *arena;
    Str unread;
    Text text; // since the last node
    size_t first_piece, depth;
    uint32_t open;
    bool is_last_input, is_complete;
} XmlScanner;

// The scanner lives in ctx->arena, and is closed with that at the latest.
Status xml_scanner_open(XmlScanner *scanner);
void xml_scanner_close(XmlScanner *scanner);
// Scans a whole UTF-8 text, with the strings of its nodes in `arena`. False if it is malformed.
bool xml_scan(XmlScanner *scanner, Arena *arena, Str text);

// ---- Many records, from a text that comes in parts

typedef enum { XML_GOT_RECORD, XML_NEEDS_INPUT, XML_ENDED, XML_MALFORMED } XmlProgress;

void xml_scanner_restart(XmlScanner *scanner);
// The bytes must last until more are needed. An empty part ends the text.
void xml_scanner_feed(XmlScanner *scanner, Str part);
// `arena` must not be rewound within a record.
XmlProgress xml_scanner_next(XmlScanner *scanner, Arena *arena);
// Where it stopped; both count from 1.
void xml_scanner_place(const XmlScanner *scanner, size_t *line, size_t *column);

// ---- Nodes

static inline size_t xml_node_count(const XmlNode *node) { return 1 + node->inner_count; }
static inline const XmlNode *xml_parent(const XmlNode *node) {
    return node - node->parent_distance;
}

// What follows an element's attributes.
static inline const XmlNode *xml_content(const XmlNode *element) {
    do
        element++;
    while (element->kind == XML_ATTRIBUTE);
    return element;
}

static inline Str xml_local_name(Str name) {
    const char *colon = name.length > 0 ? memrchr(name.data, ':', name.length) : NULL;
    return colon ? str_slice(name, (size_t)(colon + 1 - name.data), name.length) : name;
}

static inline bool xml_is_blank(Str text) {
    for (size_t i = 0; i < text.length; i++)
        if (!ascii_is_space(text.data[i]))
            return false;
    return true;
}
