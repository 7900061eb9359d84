<?xml version="1.0" encoding="UTF-8"?>
<quiz>
{% for item in items %}
{% if item.topic != (loop.previtem.topic if loop.index0 else "") %}
<question type="category"><category><text>$course$/top/{{ item.topic|category }}</text></category></question>
{% endif %}
<question type="{{ types.get(item.kind, item.kind) }}">
  <name><text>{{ item.title }}</text></name>
  {# Every > in a text is escaped, so none can close a CDATA section. #}
  <questiontext format="html"><text><![CDATA[{{ item.body(item.gaps|map("cloze")|list) }}]]></text></questiontext>
  <defaultgrade>{{ 0 if item.kind == "description" else 1 }}</defaultgrade>
  <idnumber>{{ item.id if item.id|length <= longest_id else "" }}</idnumber>
{% if item.kind == "true_false" %}
  {% for option in item.options %}
  <answer fraction="{{ 100 if loop.index0 in item.keys else 0 }}"><text>{{ option }}</text></answer>
  {% endfor %}
{% elif item.kind == "choice" %}
  <single>{{ "true" if item.single else "false" }}</single>
  <shuffleanswers>false</shuffleanswers>
  <answernumbering>ABCD</answernumbering>
  {% for option in item.options %}
  <answer fraction="{{ '%.8g' % item.scores[loop.index0] }}" format="html"><text><![CDATA[{{ item.block(option) }}]]></text></answer>
  {% endfor %}
{% elif item.kind == "short_answer" %}
  <usecase>{{ item.details.case_sensitive|int }}</usecase>
  {# In a short answer, a bare asterisk matches anything. #}
  {% for answer in item.details.patterns or item.answers|map("replace", "*", "\\*") %}
  <answer fraction="100"><text>{{ answer }}</text></answer>
  {% endfor %}
{% elif item.kind == "numerical" %}
  {% for value, tolerance in item.details.numbers %}
  <answer fraction="100"><text>{{ '%.15g' % value }}</text><tolerance>{{ '%.15g' % tolerance }}</tolerance></answer>
  {% endfor %}
{% elif item.kind == "matching" %}
  <shuffleanswers>true</shuffleanswers>
  {% for prompt, answer in item.details.pairs %}
  <subquestion format="html"><text><![CDATA[{{ item.inline(prompt) }}]]></text><answer><text>{{ answer }}</text></answer></subquestion>
  {% endfor %}
{% elif item.kind == "ordering" %}
  <selecttype>ALL</selecttype>
  {% for text in item.details.order %}
  <answer fraction="{{ loop.index }}" format="html"><text><![CDATA[{{ item.inline(text) }}]]></text></answer>
  {% endfor %}
{% elif item.kind == "essay" %}
  <responseformat>editor</responseformat>
{% endif %}
{% if item.model %}
  <tags><tag><text>model: {{ item.model }}</text></tag></tags>
{% endif %}
</question>
{% endfor %}
</quiz>
