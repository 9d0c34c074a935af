"""Random values of every type, as SQL: mostly ordinary ones, and often an edge."""

import re

EDGE_SHARE = 0.25
NULL_SHARE = 0.06

# Ordinary values, then edges. Each is text that casts to the type.
VALUES = {
    "boolean": ("true;false", "true"),
    "tinyint": ("0;1;2;3;-1;7;12", "127;-128"),
    "smallint": ("0;1;2;5;-2;300", "32767;-32768"),
    "int": (
        "0;1;1;2;2;3;4;5;7;10;12;16;-1;-2;30;59;256;2024",
        "-40;1000;70000;2147483647;-2147483648",
    ),
    "bigint": (
        "0;1;2;3;-1;8;63;1000;1700000000",
        "4294967296;9223372036854775807;-9223372036854775808",
    ),
    "float": (
        "0;1;-1;0.5;2.5;-3.75;100.1",
        "NaN;Infinity;-Infinity;-0.0;3.4028235E38;1.4E-45;16777217",
    ),
    "double": (
        "0;1;-1;0.5;0.25;2.5;3.5;-0.75;10;123.456",
        "NaN;Infinity;-Infinity;-0.0;1.7976931348623157E308;4.9E-324;1E-7;1E15",
    ),
    "decimal(5,2)": ("0;1;2.5;-3.45;0.05;12.35", "999.99;-999.99"),
    "decimal(18,6)": ("0;1;30.5;-0.000001;59.999999", "999999999999.999999"),
    "decimal(38,10)": ("0;2;-7.125;0.0000000001", "9999999999999999999999999999.9999999999"),
    "decimal(38,0)": ("0;3;-10", "99999999999999999999999999999999999999"),
    "string": (
        "a;ab;oak;Oak Tree;a,b,c;one two  three;12;-3;1.5;ash.elm.oak;b;2024-03-10",
        "; ;  padded  ;Fjäril;straße İ;日本語;a😀b;1e3;true;%_;0x1F;NaN",
    ),
    "binary": ("a;oak;12;0123456789abcdef", ";é日"),
    "date": (
        "2024-02-29;2023-12-31;2024-03-10;1970-01-01;2021-01-03;1999-07-15",
        "0001-01-01;9999-12-31;1582-10-10;1900-02-28",
    ),
    "timestamp": (
        "2024-01-31 12:34:56.789;2023-07-04 00:00:00;1969-12-31 23:59:59.999999",
        "2024-03-10 02:30:00;2024-11-03 01:30:00;0001-01-01 00:00:00;9999-12-31 23:59:59;"
        "1883-11-18 12:00:00",
    ),
    "time": ("00:00:00;12:34:56.789;08:05:00", "23:59:59.999999"),
    "interval year to month": ("0-0;1-2;-0-5;0-1", "178956970-7;-178956970-8"),
    "interval day to second": (
        "0 00:00:00;1 02:03:04.5;-3 12:00:00;0 00:00:01",
        "106751991 04:00:54.775807",
    ),
}
VALUES["timestamp_ntz"] = VALUES["timestamp"]
VALUES["decimal(16,6)"] = VALUES["decimal(8,6)"] = ("0;1;30.5;59.999999", "60;-1;99.5")

INTEGRAL = ["int", "int", "bigint", "smallint", "tinyint"]
DECIMAL = ["decimal(5,2)", "decimal(18,6)", "decimal(38,10)", "decimal(38,0)"]
NUMERIC = [*INTEGRAL, "double", "double", "float", *DECIMAL]
PLAIN = [*NUMERIC, "string", "string", "string", "boolean", "binary"]
INTERVALS = ["interval year to month", "interval day to second"]
ATOMIC = [*PLAIN, "date", "timestamp", "timestamp_ntz", *INTERVALS]
ARRAYS = [("array", element) for element in ("int", "int", "string", "double", ("array", "int"))]
MAPS = [("map", "string", "int"), ("map", "int", "string")]
STRUCTS = [("struct", "int", "string"), ("struct", "double", ("array", "date"))]

# A nested type is a tuple of its kind and its members.
CLASSES = {
    "any": [*ATOMIC, *ATOMIC, *ARRAYS, *MAPS, *STRUCTS],
    "orderable": [*ATOMIC, *ATOMIC, *ARRAYS, *STRUCTS],
    "atomic": ATOMIC,
    "non_temporal": PLAIN,
    "integral": INTEGRAL,
    "floating": ["double", "float"],
    "numeric": NUMERIC,
    "decimal": DECIMAL,
    "text": ["string"],
    "any_timestamp": ["timestamp", "timestamp_ntz"],
    "year_month": INTERVALS[:1],
    "day_time": INTERVALS[1:],
    "any_interval": [*INTERVALS, "interval"],
    "array": ARRAYS,
    "map": MAPS,
    "struct": STRUCTS,
}

JSON = (
    """{"a":1,"b":[1,2.5,null],"c":{"d":"x"}};[1,"two",{"a":3}];{"a":"7"};"""
    """12;"oak";null;{a:1};{"a":1e400}"""
)
CSV = """1,oak;7,"a,b";x,2.5;;1;1,2,3; 2 , ash ;2024-02-29,true;"",NULL;1|oak"""
XML = (
    "<r><a>1</a><b>oak</b></r>;<r a='7'><b>1</b><b>2.5</b></r>;<r><c><d>x</d></c></r>;"
    "<r/>;<r><a> 2 </a><b/></r>;<r><a>true</a>text</r>;<r><a>;"
)
SCHEMAS = (
    "a INT, b STRING;a DOUBLE, b ARRAY<DOUBLE>;a STRING, c STRUCT<d: STRING>;a DATE, b BOOLEAN;"
    "a DECIMAL(5,2);ARRAY<STRING>;MAP<STRING, STRING>"
)
OPTIONS = (
    "mode=FAILFAST;sep=|;dateFormat=d MMM yy;nullValue=oak;ignoreNullFields=false;mode=PERMISSIVE"
)
PATTERNS = "yyyy-MM-dd;yyyy-MM-dd HH:mm:ss.SSS;d MMM yy;EEEE, h:mm a;yyyyMMdd;D Q;HH:mm XXX"
NUMBER_FORMATS = "999;0999.99;S99;$9,999.9;99PR;9MI"
ZONES = "UTC;America/Los_Angeles;Asia/Kolkata;+05:45;Australia/Lord_Howe;PST;Nowhere"
UNITS = "YEAR;quarter;MONTH;week;DAY;HOUR;minute;SECOND;MILLISECOND;doy;DOW;mm"

# Text that suits a parameter, by a regular expression over "function.parameter".
TEXTS = {
    r"(regex|regexp|rlike.*|split\.)(\w*pattern|regexp?)?$": r"a;(\w+) (\w+);[a-c]+;^.;\d*;"
    r"(?i)OAK;,;(a)|(b);\s+;;\p{L};[",
    r"like\.pattern": r"%;a%;%a%;_ak;O_k%;%\%;a,_,c;",
    r"(number|to_char|to_varchar)\.(fmt|format)": NUMBER_FORMATS,
    r"(format_string|printf)\.\w*(fmt|format)": "%s;%d items;%5s|%-5s;%.2f;%2$s %1$s;%05d;%x;100%%",
    r"(trunc|part|extract|diff|add)\.(fmt|unit|field|part)": UNITS,
    r"binary\.(fmt|format)": "hex;utf-8;base64",
    r"\.(fmt|format)$": PATTERNS,
    r"(tz|zone)$": ZONES,
    r"charset$": "UTF-8;utf-16;UTF-16LE;US-ASCII;ISO-8859-1;UTF-32",
    r"day_of_week$": "Mon;SU;friday;xyz",
    r"url\.url": "https://u:p@example.org:8080/a/b?x=1&y=a%20b#top;ftp://example.org;a b;/a?x",
    r"url\.part": "HOST;PATH;QUERY;REF;PROTOCOL;FILE;AUTHORITY;USERINFO",
    r"(json|variant).*\.(path|field)": "$;$.a;$.b[1];$.c.d;$[2].a;$.b[*];$['a'];a",
    r"json_tuple\.key": "a;b;c;d",
    r"\.schema$": SCHEMAS,
    r"variant_get\.type": "int;string;double;boolean;array<string>;decimal(5,2);struct<a: int>",
    r"(?<!to_)json\w*\.(json\w*|str|text|expr)$": JSON,
    r"(from|of)_csv\.(csv|str)": CSV,
    r"xpath.*\.x?path": "r/a;r/b;r/b/text();//d;r/@a;sum(r/b);count(//b);r/b[2];r/a = 1;r[",
    r"(xpath.*|from_xml|of_xml)\.(xml|str)": XML,
    r"aes_\w+\.key": "sixteen byte key;a key of twenty-four b's",
    r"aes_\w+\.mode": "ECB;GCM",
    r"aes_\w+\.padding": "DEFAULT;PKCS",
    r"collate\.(name|collation)": "UTF8_LCASE;unicode_ci;de;UTF8_BINARY_RTRIM;nowhere",
    r"(to_date|to_time|unix_timestamp).*\.(\w*str\w*|expr|time\w*)$": "2024-02-29;"
    "2024-03-10 02:30:00.123;20240229;5 Jan 24;2023-02-30",
}


# The types worth trying, where a signature takes any and the function then refuses most.
KINDS = {
    r"\.(schema|type)$|json_tuple\.": ["string"],
    r"^to_(json|variant_object)\.expr": [*ARRAYS, *MAPS, *STRUCTS],
    r"^to_(csv|xml)\.expr": [
        *STRUCTS,
        ("struct", "timestamp", "decimal(5,2)"),
        ("struct", "binary", "boolean"),
    ],
}

# SQL that suits a parameter, whatever its type. Sketches are added when the run starts.
EXPRESSIONS = {
    r"\.options$": ["map('{}', '{}')".format(*option.split("=")) for option in OPTIONS.split(";")],
    r"aes_decrypt\.expr": [
        "aes_encrypt('ember', 'sixteen byte key', 'GCM', 'DEFAULT', binary('twelve bytes'))",
        "aes_encrypt('ember', 'sixteen byte key', 'ECB')",
    ],
    r"percentile.*\.percentage": ["0", "0.25", "0.5D", "0.9", "1", "array(0.1, 0.75)"],
    r"\.relativeSD": ["0.02", "0.1D", "0.39", "0.4"],
    r"count_min_sketch\.(epsilon|confidence)": ["0.3D", "0.5D", "0.9D", "1D"],
    r"kll_.*\.k$": ["150", "200", "65535", "7"],
    r"kll_.*\.rank$": ["0D", "0.25", "0.5", "1", "1.5", "array(0.1D, 0.9D)"],
    r"\.lg(ConfigK|NomEntries)": ["4", "5", "8", "12", "3"],
    r"approx_top_k.*\.maxItems": ["4", "6", "30", "100"],
    r"(lag|lead)\.offset": ["0", "1", "2", "-1", "7"],
}

# Aggregates whose answers from Spark become arguments. No KLL sketch is large enough to be random.
SKETCHES = {
    r"hll_(union|sketch_estimate).*\.(sketch|first|second)": "hll_sketch_agg(id, 8)",
    r"theta_.*\.(sketch|first|second)": "theta_sketch_agg(id, 5)",
    **{
        rf"kll_.*_{kind}\.(sketch|first|second)": f"kll_sketch_agg_{kind}({kind}(id % 9), 999)"
        " FILTER (WHERE id < 25)"
        for kind in ("bigint", "float", "double")
    },
    r"approx_top_k.*\.state": "approx_top_k_accumulate(int(sqrt(id)), 12).sketch",
}
TOP_K_STATE = (
    "named_struct('sketch', {}, 'maxItemsTracked', 12, 'itemDataType', int(NULL), "
    "'itemDataTypeDDL', 'item INT NOT NULL')"
)


def add_sketches(spark):
    for start, end in (0, 0), (0, 1), (0, 6), (3, 20), (10, 90), (50, 400):
        answer = spark.run(f"SELECT {', '.join(SKETCHES.values())} FROM range({start}, {end})")
        for place, sketch in zip(SKETCHES, answer.rows[0].split(" | "), strict=True):
            text = TOP_K_STATE.format(sketch) if "top_k" in place else sketch
            EXPRESSIONS.setdefault(place, []).append(text)


def suited(table, place):
    return next((values for where, values in table.items() if re.search(where, place)), None)


def quoted(text):
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def type_sql(kind):
    if isinstance(kind, str):
        return kind
    members = [type_sql(member) for member in kind[1:]]
    if kind[0] == "struct":
        members = [f"{name}: {member}" for name, member in zip("ab", members, strict=False)]
    return f"{kind[0]}<{', '.join(members)}>"


def nested_value(random, kind):
    length = random.choice([0, 1, 2, 3, 3, 4])
    if kind[0] == "struct":
        return f"named_struct('a', {value(random, kind[1])}, 'b', {value(random, kind[2])})"
    if kind[0] == "array":
        items = [value(random, kind[1]) for _ in range(length)]
    else:
        keys = sorted({value(random, kind[1], 0) for _ in range(length)})
        items = [f"{key}, {value(random, kind[2])}" for key in keys]
    return f"{kind[0]}({', '.join(items)})" if items else f"CAST({kind[0]}() AS {type_sql(kind)})"


def value(random, kind, null_share=NULL_SHARE):
    if kind == "void":
        return "NULL"
    if random.random() < null_share:
        return f"CAST(NULL AS {type_sql(kind)})"
    if kind == "variant":
        return f"try_parse_json({quoted(random.choice(JSON.split(';')))})"
    if kind == "interval":
        return f"make_interval({', '.join(str(random.randint(-2, 13)) for _ in range(7))})"
    if not isinstance(kind, str):
        return nested_value(random, kind)
    choices = VALUES.get(kind, VALUES["decimal(5,2)"])[random.random() < EDGE_SHARE]
    text = quoted(random.choice(choices.split(";")))
    return text if kind == "string" else f"CAST({text} AS {kind})"
