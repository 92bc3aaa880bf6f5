from chat_app.fold.decisions import pause_id
from chat_app.fold.messages import Action, Call, Interrupt, Prompt, Result
from chat_app.fold.turn import Turn
from chat_app.render.export.reading import reading_page
from chat_app.render.files.paths import FileUrls
from chat_app.render.transcript.turns import RenderOptions
from tests.search.test_index import turn


def test_steps_and_approvals_are_lines_of_text_and_links_keep_the_base_path():
    step = Call("c", "<b>tool</b>", result=Result(ok=False, text="Error: <i>no</i>"))
    asked = Interrupt("i", actions=(Action("<u>erase</u>", "{}", ("reject",)),))
    first = turn("a", "Go", "- [x] done", {"calls": (step,), "reasoning": ("unseen",)}, interrupts=(asked,))
    decided = Prompt(pause_id(first), "reject: <s>never</s>", answers="i")
    second = Turn("b", "stopped", (decided.id,), {decided.id: decided})
    page = reading_page("", [first, second], RenderOptions(FileUrls("/team", "t1"), show_details=False))
    for words in ["&lt;b&gt;tool", "&lt;u&gt;erase", "Rejected", "Stopped", 'aria-label="Done"', '"/team/base.css"']:
        assert words in page
    for absent in ["<b>", "<i>", "<u>", "<s>", "unseen"]:
        assert absent not in page
