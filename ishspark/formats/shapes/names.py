"""What people call the parts of an item, in English and seven other languages."""

import re
from functools import lru_cache

from ishspark.formats.columns import Column, fold

# Whole headers, best first. The lone * stands for the bare headers A, B, C.
_HEADERS = {
    "id": "item id, question id, qid, item code, identifier, uid",
    "passage": """passage text, stimulus, reading passage, context, scenario,
        pasaje, contexto, contexte, texto base, lesetext, kontext, 材料, 阅读材料, 文章, الفقرة""",
    "stem": """item stem, question stem, stem text, question text, item text, question body,
        question wording, question, questions, prompt, question title, text, item,
        enunciado, pregunta, preguntas, énoncé, intitulé, fragetext, frage, fragen,
        aufgabenstellung, pergunta, perguntas, questão, 题干, 题目, 题目内容, 问题, 试题,
        題幹, 題目, 問題, نص السؤال, السؤال, سؤال, вопрос, вопросы, текст вопроса""",
    "options": """option, choices, choice, answer options, answer option, answer choices,
        answer choice, response options, response option, alternatives, alternative,
        opt *, op *, alt *, *, answer *, response *, ans *,
        opciones, opción, alternativas, alternativa, respuesta *, choix, propositions, proposition,
        réponse *, optionen, antwortmöglichkeiten, antwort *, opções, opção, resposta *,
        选项, 選項, 答案 *, الخيارات, خيارات, الاختيارات, الخيار *, خيار *, الاختيار *,
        варианты, варианты ответов, вариант *, ответ *""",
    "key": """answer key, correct answer, correct answers, correct option, correct options,
        correct choice, correct response, correct letter, answer letter, right answer,
        correct, keys, answer idx, answer index, correct index, answer, answers, ans,
        respuesta correcta, correcta, bonne réponse, réponse correcte, richtige antwort, richtig,
        lösung, loesung, resposta correta, correta, gabarito, 正确答案, 正確答案, 参考答案,
        标准答案, الإجابة الصحيحة, الجواب الصحيح, правильный ответ, верный ответ,
        respuesta, respuestas, réponse, réponses, antwort,
        antworten, resposta, respostas, 答案, الإجابة, الجواب, ответ""",
    "media": """image, images, picture, figure, image url, image urls, image file, image path,
        image paths, imagen, imagem, bild, 图片""",
    "topic": """topic name, category, subject, content area, domain, tema, categoría, catégorie,
        thème, kategorie, thema, assunto, 分类, 类别, 知识点, الموضوع, التصنيف""",
    "model": "item model, model id, template, family",
    "distractors": """distractor, incorrect answers, incorrect answer, wrong answers, wrong answer,
        foil""",
}
HEADERS = {name: re.split(r",\s+", listed) for name, listed in _HEADERS.items()}

# Words that may stand anywhere in a folded header. They count only if the column's values agree.
_WORDS = {
    "stem": "question|^q$|^ques$|qtext|^mcq$|(?<!sy)stem|"
    "^query$|^problem$|statement|pregunta|enunciado|enonce|"
    "frage|pergunta|questao|题干|题目|问题|題目|问句|سوال",
    "options": "option|^opts?$|choice|alternativ|variant|candidates|ending|opcion|choix|"
    "proposition|opcao|opcoes|选项|選項|選択肢|خيار|اختيار",
    "answer": "answer|^ans|^a$|respon|respuesta|repons|antwort|respost|答案|答え|اجاب|جواب",
    "right": "correct|right|key$|solution|solucion|bonne|richtig|korrekt|losung|loesung|corret|"
    "gabarito|^cop$|^true|正确|正確|صحيح|^правильн|^верн",
    "label": "^(labels?|gold|golden|targets?|truth|groundtruth|output|result)$",
    "wrong": "incorre|wrong|distract|distrat|^false|^fake|falsch|falsa|mauvais|fausse|errad|"
    "错误|錯誤|假答|干扰|خاطي|خطا",
    "passage": "^(article|paragraph|story|reading|vignette|background|lectura|texto|texte|النص)$",
    "other": "(?<!val)id$|^id|number|^(no|nr|num|n)$|count|type|tipo|typ$|difficult|dificul|level|"
    "nivel|point|mark|score|weight|chapter|year|time|expla|explic|erklar|rational|reason|feedback|"
    "justif|comment|hint|^tags?$|keyword|categor|topic|url|image|img|audio|source|author|"
    "解析|难度|题型|类型|番号|序号|题号|编号|分值|分数|شرح|رقم|نوع",
}
_LONGEST_HEADER = 45
_NUMBER_OF_KEY = re.compile("(correct|right)(answer|option|choice|response)?(ids?|numbers?)")


@lru_cache(maxsize=4096)
def says(header: str, *meanings: str) -> bool:
    """Whether a header has a word of one of these meanings, and is not about something else."""
    folded = fold(str(header))
    if len(folded) > _LONGEST_HEADER:
        return False
    if _NUMBER_OF_KEY.fullmatch(folded):
        return bool({"right", "answer"} & set(meanings))
    if "other" not in meanings and re.search(_WORDS["other"], folded):
        return False
    return any(re.search(_WORDS[meaning], folded) for meaning in meanings)


@lru_cache(maxsize=4096)
def is_called(header: str, name: str) -> bool:
    """Whether a header is one of the whole names of a column of ours."""
    return fold(str(header)) in Column(name, HEADERS[name]).spellings
