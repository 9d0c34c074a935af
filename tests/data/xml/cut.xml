<r>
<row><a>1</a></row>
