<r>
<row><a>1</a><b>x</b></row>
<row><b>y</b><a>two</a></row>
<row><a>no</a><b>z</b></row>
<row><a>4</a></row>
</r>