"""What a line of a typed exam can be."""

STEM, OPTION, KEY = "stem", "option", "key"
MORE_STEM, MORE_OPTION, MORE_KEY = "stem continued", "option continued", "key continued"
PASSAGE, EXPLANATION, LABEL = "passage", "explanation", "label"
HEADING, UNUSED = "heading", "unused"
ROLES = (
    *(STEM, MORE_STEM, OPTION, MORE_OPTION, KEY, MORE_KEY),
    *(PASSAGE, EXPLANATION, LABEL, HEADING, UNUSED),
)
ITEM_TEXT = (STEM, MORE_STEM, OPTION, MORE_OPTION)
