<?xml version="1.0" encoding="UTF-8"?>
{% set xsd = "http://www.imsglobal.org/xsd" %}
<manifest xmlns="{{ xsd }}/imscp_v1p1" xmlns:lom="http://ltsc.ieee.org/xsd/LOM" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
 xsi:schemaLocation="{{ xsd }}/imscp_v1p1 {{ xsd }}/qti/qtiv2p1/qtiv2p1_imscpv1p2_v1p0.xsd http://ltsc.ieee.org/xsd/LOM {{ xsd }}/imsmd_loose_v1p3p2.xsd"
 identifier="ishspark.manifest">
<metadata><schema>QTIv2.1 Package</schema><schemaversion>1.0.0</schemaversion></metadata>
<organizations/>
<resources>
{% for item in items %}
<resource identifier="{{ item.identifier }}" type="imsqti_item_xmlv2p1" href="items/item-{{ loop.index }}.xml">
<metadata><lom:lom><lom:general>{% for name in ("id", "topic", "model") if item[name] %}<lom:keyword><lom:string>{{ name }}: {{ item[name] }}</lom:string></lom:keyword>{% endfor %}{% if item.kind in ("true_false", "cloze") %}<lom:keyword><lom:string>kind: {{ item.kind }}</lom:string></lom:keyword>{% endif %}</lom:general></lom:lom></metadata>
<file href="items/item-{{ loop.index }}.xml"/></resource>
{% endfor %}
</resources>
</manifest>
