<r>
<row><a>1</a></row>
<row><a>2</b></row>
<row><a>3</a></row>
</r>