"""What the demo says and does. A prompt picks a scene; the replies since then pick the step within it."""

from collections.abc import Sequence
from dataclasses import dataclass

from langchain_core.messages import BaseMessage

from ..folder import OUTPUTS, UPLOADS, WORKSPACE
from ..wire import Json
from . import texts

Call = tuple[str, Json]

MARKDOWN = "Why do we have leap years? Show me the rule, the math and some code."
RESEARCH = "Compare SQLite, PostgreSQL and DuckDB for a small team's app."
FILES = "Write a short report on compound interest, with data, a chart and a calculator."
QUESTIONS = "Help me plan a team day."
STARTERS = {
    "Explain with tables, math and code": MARKDOWN,
    "Research with parallel subtasks": RESEARCH,
    "Create files and a web page": FILES,
    "Ask me questions first": QUESTIONS,
}
PLAN = ("Choose what to compare", "Study each database", "Recommend one")
EXCERPT_LENGTH = 400


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: Sequence[Call] = ()
    reasoning: str = ""
    pause: float = 0.3
    failure: str = ""


def next_reply(messages: list[BaseMessage]) -> Reply:
    # An answer to a question is a hidden message, and goes on with the scene that asked.
    start = max(
        (i for i, m in enumerate(messages) if m.type == "human" and not m.additional_kwargs.get("hide_from_ui")),
        default=0,
    )
    prompt, since = messages[start], messages[start + 1 :]
    if files := prompt.additional_kwargs.get("files"):
        scene = _reading([file["filename"] for file in files], since)
    elif prompt.text.strip() == QUESTIONS:
        scene = _questions([m.text for m in since if m.type == "human"])
    else:
        scene = SCENES.get(prompt.text.strip(), [])
    step = sum(message.type == "ai" for message in since)
    return scene[step] if step < len(scene) else Reply(texts.ONLY_A_DEMO)


def _call(name: str, **arguments: object) -> Call:
    return name, arguments


def _write(description: str, path: str, content: str) -> Call:
    return _call("write_file", description=description, path=path, content=content)


def _todos(done: int) -> Call:
    statuses = ["completed"] * done + ["in_progress"] + ["pending"] * len(PLAN)
    return _call("write_todos", todos=[{"content": c, "status": s} for c, s in zip(PLAN, statuses, strict=False)])


def _brief(database: str) -> str:
    return f"Note the strengths and limits of {database} for a small team's app."


def _task(database: str) -> Call:
    return _call("task", description=f"Study {database}", prompt=_brief(database), subagent_type="general-purpose")


def _study(database: str, finding: str, pause: float) -> list[Reply]:
    notes = f"{WORKSPACE}/{database.lower()}.md"
    return [
        Reply("Looking for earlier notes.", [_call("ls", description="Look for notes", path=WORKSPACE)], pause=pause),
        Reply(calls=[_write("Save the findings", notes, f"# {database}\n\n{finding}\n")], pause=pause),
        Reply(finding, pause=pause),
    ]


def _quoted(text: str) -> str:
    """An indented code block, which no text inside it can close."""
    return "\n".join(f"    {line}" for line in text[:EXCERPT_LENGTH].splitlines())


def _reading(names: list[str], since: list[BaseMessage]) -> list[Reply]:
    calls = [_call("read_file", description=f"Read {name}", path=f"{UPLOADS}/{name}") for name in names]
    results = [message.text for message in since if message.type == "tool"]
    excerpts = "".join(f"Reading attachment {n} gave:\n\n{_quoted(text)}\n\n" for n, text in enumerate(results, 1))
    return [Reply("I will open what you attached.", calls), Reply(excerpts + texts.CANNOT_DISCUSS)]


def _questions(answers: list[str]) -> list[Reply]:
    choice = _call(
        "ask_clarification",
        question="What kind of day should it be?",
        clarification_type="approach_choice",
        context="The rest of the plan depends on this.",
        options=["A hike and a picnic", "A cooking class", "A hack day"],
    )
    form = _call(
        "ask_clarification",
        question="A few details, and I can sum it up.",
        clarification_type="missing_info",
        fields=[
            {"name": "people", "label": "How many people?", "type": "number", "required": True},
            {"name": "date", "label": "Date", "type": "date"},
            {"name": "budget", "label": "Budget", "type": "select", "options": ["Modest", "Generous"]},
            {"name": "meals", "label": "Meals", "type": "multi_select", "options": ["Breakfast", "Lunch", "Dinner"]},
            {"name": "notes", "label": "Anything else?", "type": "textarea"},
        ],
    )
    return [
        Reply("Gladly. One decision comes first.", [choice]),
        Reply("Noted.", [form]),
        Reply(texts.TEAM_DAY.format(answers="\n\n".join(map(_quoted, answers)))),
    ]


REPORT, TABLE, CHART, PAGE = (
    f"{OUTPUTS}/{name}" for name in ("report.md", "growth.csv", "growth.svg", "calculator.html")
)

SCENES: dict[str, list[Reply]] = {
    MARKDOWN: [Reply(texts.LEAP_YEARS, reasoning=texts.LEAP_REASONING)],
    RESEARCH: [
        Reply("I will make a plan first.", [_todos(0)], reasoning="Three databases, so three subtasks side by side."),
        Reply(calls=[_todos(1)]),
        Reply("Each database gets a subtask of its own.", [_task("SQLite"), _task("PostgreSQL"), _task("DuckDB")]),
        Reply(calls=[_todos(2)]),
        Reply(calls=[_todos(3)]),
        Reply(texts.RECOMMENDATION),
    ],
    _brief("SQLite"): _study("SQLite", texts.SQLITE, pause=0.6),
    _brief("PostgreSQL"): _study("PostgreSQL", texts.POSTGRESQL, pause=1.2),
    _brief("DuckDB"): [
        Reply(calls=[_call("ls", description="Look for sources", path=UPLOADS)], pause=0.9),
        Reply(failure="The demo fails this subtask on purpose, to show how a failure looks.", pause=1.5),
    ],
    FILES: [
        Reply(
            "I will check for a report template.",
            [_call("read_file", description="Open the template", path=f"{WORKSPACE}/template.md")],
        ),
        Reply("There is none, so I will start from scratch.", [_write("Write the report", REPORT, texts.REPORT)]),
        Reply(calls=[_write("Save the data", TABLE, texts.CSV), _write("Draw the chart", CHART, texts.SVG)]),
        Reply(calls=[_write("Build the calculator", PAGE, texts.CALCULATOR)]),
        Reply(
            calls=[
                _call(
                    "str_replace",
                    description="Mark the report as final",
                    path=REPORT,
                    old_str="Status: draft",
                    new_str="Status: final",
                )
            ]
        ),
        Reply(calls=[_call("present_files", filepaths=[REPORT, TABLE, CHART, PAGE])]),
        Reply(texts.FILES_READY.format(chart=CHART)),
    ],
}
