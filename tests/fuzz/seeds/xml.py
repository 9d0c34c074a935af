from . import in_each_variant, own_files


def seeds(spark, scratch):
    record = b"""<book id="1" xmlns:n="u"><a>1</a><b><![CDATA[<]]>&amp;&#233;</b><c>2.50</c>
        <d>2024-02-29</d><h><a>5</a></h><h/><i><n:k>v</n:k></i><!-- note --><j x="y">z</j></book>"""
    path = b"concat(a/b[@c = 1 or last()]/text(), substring(//b[2], 1), count(a/* | ..) div 2)"
    return in_each_variant(6, [record, path, *own_files("xml")])
