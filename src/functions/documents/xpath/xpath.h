// XPath 1.0 (https://www.w3.org/TR/xpath-10/). Without variables every expression has a known
// type, so there is a function to evaluate it as each of the four, and no tagged value.
#pragma once

#include "formats/xml/tree.h"

typedef enum { XPATH_NODES, XPATH_BOOLEAN, XPATH_NUMBER, XPATH_STRING } XPathType;

typedef enum {
    PATH_ROOT,
    PATH_CONTEXT,
    PATH_STEP, // from its input, along an axis, through predicates
    PATH_FILTER,
    PATH_UNION,
    PATH_LITERAL,
    PATH_CALL,
    PATH_OR,
    PATH_AND,
    PATH_EQUAL,
    PATH_NOT_EQUAL,
    PATH_LESS,
    PATH_LESS_EQUAL,
    PATH_GREATER,
    PATH_GREATER_EQUAL,
    PATH_ADD,
    PATH_SUBTRACT,
    PATH_MULTIPLY,
    PATH_DIVIDE,
    PATH_MODULO,
    PATH_NEGATE,
} XPathKind;

typedef enum {
    AXIS_CHILD,
    AXIS_ATTRIBUTE,
    AXIS_SELF,
    AXIS_DESCENDANT,
    AXIS_DESCENDANT_OR_SELF,
    AXIS_FOLLOWING,
    AXIS_FOLLOWING_SIBLING,
    AXIS_PARENT,
    AXIS_ANCESTOR,
    AXIS_ANCESTOR_OR_SELF,
    AXIS_PRECEDING,
    AXIS_PRECEDING_SIBLING,
} Axis;

typedef struct XPath XPath;
typedef LIST(const XPath *) XPathList;
typedef LIST(const XmlNode *) NodeSet; // in document order

// One evaluation over one document. After a failure, results mean nothing.
typedef struct {
    Ctx *ctx;
    Arena *arena; // parts of it are rewound
    const XmlNode *document;
    Status status;
} XPathRun;

typedef struct {
    XPathRun *run;
    const XmlNode *node;
    double position, size;
} Focus;

// It has one of the three ways to compute. An argument that may be left out is the context node.
typedef struct {
    const char *name;
    size_t least_arguments, most_arguments;
    bool takes_nodes;
    bool (*boolean)(Focus focus, XPathList arguments);
    double (*number)(Focus focus, XPathList arguments);
    Str (*string)(Focus focus, XPathList arguments);
} XPathFunction;

struct XPath {
    XPathKind kind;
    XPathType type;
    XPathList inputs, predicates;
    Axis axis;
    uint64_t node_kinds; // a bit for each XmlKind that a step keeps
    Str text;            // a literal's value, or the name that a step keeps, if it has data
    double number;
    const XPathFunction *function;
};

// In ctx->arena, borrowing from the text.
Status xpath_compile(Ctx *ctx, Str text, const XPath **out);
const XPathFunction *xpath_function_find(Str name);

NodeSet xpath_nodes(Focus focus, const XPath *path); // whose type is XPATH_NODES
bool xpath_boolean(Focus focus, const XPath *path);
double xpath_number(Focus focus, const XPath *path);
Str xpath_string(Focus focus, const XPath *path);

Str xpath_node_text(Arena *arena, const XmlNode *node);
double xpath_text_number(Str text);
