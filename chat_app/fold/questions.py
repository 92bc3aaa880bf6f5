"""The questions of one reply make one form, because the first answer to be sent starts the next run."""

from collections.abc import Sequence

from msgspec.structs import replace

from chat_app.fold.messages import Field, Question, Reply


def question_of(reply: Reply) -> Question | None:
    return combined([call.result.question for call in reply.calls if call.result and call.result.question])


def combined(questions: Sequence[Question]) -> Question | None:
    if len(questions) < 2:
        return questions[0] if questions else None
    words = (part for each in questions for part in (each.context, each.text if each.fields else ""))
    fields = tuple(field for number, each in enumerate(questions, 1) for field in _fields(number, each))
    return Question(questions[0].id, "\n\n".join(filter(None, words)), questions[0].source, "", False, (), fields)


def _fields(number: int, question: Question) -> list[Field]:
    if question.fields:
        return [replace(field, name=f"{number}.{field.name}") for field in question.fields]
    kind = "textarea" if not question.options else "select_or_text" if question.takes_text else "select"
    return [Field(str(number), question.text, kind, True, question.options)]
