<row><a>1</a></row>
<row><a>2</a></row>
