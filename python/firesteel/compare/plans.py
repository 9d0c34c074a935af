"""What can be told from a Spark Connect plan: its order, what it writes, and whether it may run."""

import re
from collections.abc import Iterator
from typing import Any

NAME = r"((?:\w+|`(?:[^`]|``)+`)(?:\.(?:\w+|`(?:[^`]|``)+`))*)"
WRITES_TABLE = re.compile(
    r"\b(?:INSERT\s+(?:INTO|OVERWRITE)(?:\s+TABLE)?|MERGE\s+INTO|DELETE\s+FROM|TRUNCATE\s+TABLE"
    rf"|^\s*UPDATE|(?:CREATE|REPLACE)\s+(?:EXTERNAL\s+)?TABLE(?:\s+IF\s+NOT\s+EXISTS)?)\s+{NAME}",
    re.IGNORECASE,
)
IS_QUERY = re.compile(r"[\s(]*(SELECT|WITH|VALUES|FROM|TABLE)\b", re.IGNORECASE)
STAYS_IN_SESSION = re.compile(
    r"\s*(SHOW|DESC|DESCRIBE|SET|RESET|USE|CREATE\s+(OR\s+REPLACE\s+)?TEMP(ORARY)?\s+VIEW)\b",
    re.IGNORECASE,
)
MAY_HAVE_EFFECTS = re.compile(
    r"\b(INSERT|MERGE|UPDATE|DELETE|(TRY_)?REFLECT|JAVA_METHOD|IDENTIFIER)\b|\$\{|\bUSING\s+['\"]",
    re.IGNORECASE,
)
STRINGS_AND_COMMENTS = re.compile(
    r"""(`[^`]*`)|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|--[^\n]*|/\*.*?\*/""", re.DOTALL
)
KEEP_ORDER = {
    *("show_string", "html_string", "limit", "offset", "tail", "project", "filter", "drop"),
    *("with_columns", "with_columns_renamed", "to_df", "subquery_alias", "fill_na", "drop_na"),
}
NETWORK_FORMATS = {"jdbc", "kafka", "socket"}
HARMLESS_COMMANDS = {"sql_command", "create_dataframe_view"}
HARMLESS_CATALOG_CALLS = (
    "list_",
    "get_",
    "current_",
    "set_current_",
    "is_cached",
    "drop_temp_view",
)


def messages_in(root: Any) -> Iterator[Any]:
    waiting = [root]
    while waiting:
        message = waiting.pop()
        yield message
        for field, value in message.ListFields():
            if field.message_type and not field.message_type.GetOptions().map_entry:
                waiting += [value] if hasattr(value, "ListFields") else value
            elif field.message_type:
                waiting += [item for item in value.values() if hasattr(item, "ListFields")]


def bare_sql(text: str) -> str:
    return STRINGS_AND_COMMENTS.sub(lambda found: found[1] or " ", text)


def statement_of(relation: Any) -> str:
    """Without its strings and comments; empty if the relation is not SQL."""
    root = relation.with_relations.root if relation.HasField("with_relations") else relation
    return bare_sql(root.sql.query)


def is_sorted(relation: Any) -> bool:
    while (kind := relation.WhichOneof("rel_type")) in KEEP_ORDER:
        relation = getattr(relation, kind).input
    outermost, count = statement_of(relation), 1
    while count:
        outermost, count = re.subn(r"\([^()]*\)", " ", outermost)
    return bool(relation.sort.is_global or re.search(r"(?i)\bORDER\s+BY\b", outermost))


def has_summary(plan: Any) -> bool:
    return any(
        part.DESCRIPTOR.name in ("StatDescribe", "StatSummary") for part in messages_in(plan)
    )


def tables_written(sql: str) -> list[str]:
    return list(dict.fromkeys(WRITES_TABLE.findall(sql)))


def network_use(plan: Any) -> str | None:
    """A source or a destination that is on another machine."""
    for message in messages_in(plan):
        for attribute in ("format", "source"):
            if str(kind := getattr(message, attribute, "")).lower() in NETWORK_FORMATS:
                return f"the format {kind}"
        options: Any = getattr(message, "options", {})
        paths = [getattr(message, "path", ""), *getattr(message, "paths", [])]
        for path in [*paths, options.get("path") if hasattr(options, "get") else ""]:
            if isinstance(path, str) and (url := re.match(r"(?!file:)\w+://", path)):
                return f"a path that starts with {url[0]}"
    return None


def possible_effect(plan: Any) -> str | None:
    """What in the plan could change something that outlasts the session."""
    for message in messages_in(plan):
        kind = message.DESCRIPTOR.name
        if kind == "Command" and message.WhichOneof("command_type") not in HARMLESS_COMMANDS:
            return str(message.WhichOneof("command_type"))
        if kind == "Catalog":
            call = message.WhichOneof("cat_type")
            if not call.startswith(HARMLESS_CATALOG_CALLS) and not call.endswith("_exists"):
                return str(call)
        if kind.startswith("CommonInlineUserDefined"):
            return "a Python function"
        if kind == "CreateDataFrameViewCommand" and message.is_global:
            return "a global view"
        if kind == "SQL":
            sql = bare_sql(message.query)
            if not IS_QUERY.match(sql) and not STAYS_IN_SESSION.match(sql):
                return f"the statement {' '.join(sql.split()[:2])}"
        for attribute in ("query", "expression", "function_name"):
            if isinstance(text := getattr(message, attribute, ""), str) and (
                found := MAY_HAVE_EFFECTS.search(text)
            ):
                return f"SQL with {found[0]} in it"
    return None
