<?xml version="1.0" encoding="UTF-8"?>
{% set specs = "http://www.imsglobal.org" %}
{% set kind, details = "choice" if item.options else item.kind, item.details %}
{% set targets = details.pairs|map("last")|unique(true)|list %}
{% macro declare(name, cardinality, type, correct, mapped=(), exact=false) %}
<responseDeclaration identifier="{{ name }}" cardinality="{{ cardinality }}" baseType="{{ type }}">
{% if correct %}
<correctResponse>{% for value in correct %}<value>{{ value }}</value>{% endfor %}</correctResponse>
{% endif %}
{% if mapped %}
<mapping defaultValue="0">{% for value in mapped %}<mapEntry mapKey="{{ value }}" mappedValue="1" caseSensitive="{{ exact|lower }}"/>{% endfor %}</mapping>
{% endif %}
</responseDeclaration>
{% endmacro %}
{% set either = kind == "choice" and item.single and item.keys|length > 1 %}
<assessmentItem xmlns="{{ specs }}/xsd/imsqti_v2p1" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
 xsi:schemaLocation="{{ specs }}/xsd/imsqti_v2p1 {{ specs }}/xsd/qti/qtiv2p1/imsqti_v2p1.xsd"
 identifier="{{ item.identifier }}" title="{{ item.title }}" adaptive="false" timeDependent="false">
{% set inputs, matches = [], [] %}
{% if either %}
{{ declare("RESPONSE", "single", "identifier", (), item.letters, true)|safe }}
{% elif kind == "choice" %}
{{ declare("RESPONSE", "single" if item.single else "multiple", "identifier", item.letters)|safe }}
{% elif kind in ("short_answer", "essay") %}
{{ declare("RESPONSE", "single", "string", item.answers[:1], item.answers, details.case_sensitive)|safe }}
{% elif kind == "numerical" %}
{{ declare("RESPONSE", "single", "float", ['%.15g' % details.numbers[0][0]])|safe }}
{% elif kind == "matching" %}
{% for prompt, answer in details.pairs %}{% if prompt %}{% do matches.append("P%d T%d" % (loop.index0, targets.index(answer))) %}{% endif %}{% endfor %}
{{ declare("RESPONSE", "multiple", "directedPair", matches)|safe }}
{% elif kind == "ordering" %}
{% for text in details.order %}{% do matches.append("P%d" % loop.index0) %}{% endfor %}
{{ declare("RESPONSE", "ordered", "identifier", matches)|safe }}
{% endif %}
{% for gap in item.gaps %}
{% set name, right = "GAP%d" % loop.index, [] %}
{% for answer in gap.answers %}{% do right.append("C%d" % gap.choices.index(answer) if answer in gap.choices else answer.partition(":")[0] if gap.type == "NM" else answer) %}{% endfor %}
{{ declare(name, "single", "identifier" if gap.choices else "float" if gap.type == "NM" else "string", right[:1], right, gap.type == "SAC")|safe }}
{% set input %}
{% if gap.choices %}<inlineChoiceInteraction responseIdentifier="{{ name }}" shuffle="false">{% for text in gap.choices %}<inlineChoice identifier="C{{ loop.index0 }}">{{ text }}</inlineChoice>{% endfor %}</inlineChoiceInteraction>{% else %}<textEntryInteraction responseIdentifier="{{ name }}"/>{% endif %}
{% endset %}
{% do inputs.append(input|safe) %}
{% endfor %}
<outcomeDeclaration identifier="SCORE" cardinality="single" baseType="float"/>
<itemBody>
{{ item.body(inputs) }}
{% if kind == "choice" %}
<choiceInteraction responseIdentifier="RESPONSE" shuffle="false" maxChoices="{{ item.single|int }}">
{% for option in item.options %}
<simpleChoice identifier="{{ LETTERS[loop.index0] }}">{{ item.block(option) }}</simpleChoice>
{% endfor %}
</choiceInteraction>
{% elif kind in ("short_answer", "numerical") %}
<p><textEntryInteraction responseIdentifier="RESPONSE"/></p>
{% elif kind == "matching" %}
<matchInteraction responseIdentifier="RESPONSE" shuffle="true" maxAssociations="{{ matches|length }}">
<simpleMatchSet>{% for prompt, _ in details.pairs %}{% if prompt %}<simpleAssociableChoice identifier="P{{ loop.index0 }}" matchMax="1">{{ item.inline(prompt) }}</simpleAssociableChoice>{% endif %}{% endfor %}</simpleMatchSet>
<simpleMatchSet>{% for text in targets %}<simpleAssociableChoice identifier="T{{ loop.index0 }}" matchMax="0">{{ item.inline(text) }}</simpleAssociableChoice>{% endfor %}</simpleMatchSet>
</matchInteraction>
{% elif kind == "ordering" %}
<orderInteraction responseIdentifier="RESPONSE" shuffle="true">
{% for text in details.order %}
<simpleChoice identifier="P{{ loop.index0 }}">{{ item.inline(text) }}</simpleChoice>
{% endfor %}
</orderInteraction>
{% elif kind == "essay" %}
<extendedTextInteraction responseIdentifier="RESPONSE"/>
{% endif %}
</itemBody>
{% if kind == "numerical" %}
<responseProcessing><responseCondition><responseIf><or>
{% for value, tolerance in details.numbers %}
<equal toleranceMode="absolute" tolerance="{{ '%.15g %.15g' % (tolerance, tolerance) }}"><baseValue baseType="float">{{ '%.15g' % value }}</baseValue><variable identifier="RESPONSE"/></equal>
{% endfor %}
</or><setOutcomeValue identifier="SCORE"><baseValue baseType="float">1</baseValue></setOutcomeValue></responseIf></responseCondition></responseProcessing>
{% elif kind == "cloze" %}
<responseProcessing><setOutcomeValue identifier="SCORE"><sum>{% for gap in item.gaps %}<mapResponse identifier="GAP{{ loop.index }}"/>{% endfor %}</sum></setOutcomeValue></responseProcessing>
{% elif item.keys or matches or kind == "short_answer" %}
<responseProcessing template="{{ specs }}/question/qti_v2p1/rptemplates/{{ 'map_response' if either or kind == 'short_answer' else 'match_correct' }}"/>
{% endif %}
</assessmentItem>
