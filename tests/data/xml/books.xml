<?xml version="1.0"?>
<!-- <book>no</book> -->
<books>
 <book id="1"><title>A &amp; B</title><price cur="EUR">1.5</price><tag>x</tag><tag>y</tag></book>
 <shelf><book id="2">
<title><![CDATA[</book>]]></title><price>2</price><tag>z</tag></book></shelf>
 <book id="3"/>
 <bookish>1</bookish>
</books>
