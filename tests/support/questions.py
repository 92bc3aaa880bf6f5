"""Questions as the gateway asks them."""

from tests.support.conversation import call, result


def options(*labels):
    return [{"id": f"option-{number}", "label": label, "value": label} for number, label in enumerate(labels, 1)]


CHOICE = {"input_mode": "choice_with_other", "options": options("Morning", "Evening")}
FORM = {
    "input_mode": "form",
    "fields": [
        {"name": "name", "label": "Name", "type": "text", "required": True},
        {"name": "notes", "label": "Notes", "type": "textarea"},
        {"name": "weight", "label": "Weight", "type": "number"},
        {"name": "deck", "label": "Deck", "type": "select", "options": options("Upper", "Lower")},
        {"name": "gear", "label": "Gear", "type": "multi_select", "required": True, "options": options("Boots", "Net")},
        {"name": "pets", "label": "Pets", "type": "checkbox"},
        {"name": "day", "label": "Day", "type": "date"},
    ],
}


def ask(run, kind=CHOICE):
    """End the run with a question. Returns its id."""
    asking = call("ask_clarification", question="Which ferry?")
    request = {"request_id": f"clarification:{asking['id']}", "source": "ask_clarification", "question": "Which ferry?"}
    run.say("", asking)
    run.commit(result(asking, "Which ferry?", artifact={"human_input": request | kind}))
    run.finish()
    return request["request_id"]


def ask_two(run):
    asking = {text: call("ask_clarification", question=text) for text in ("Which ferry?", "Who travels?")}
    run.say("", *asking.values())
    for (text, each), kind in zip(asking.items(), (CHOICE, {"input_mode": "free_text"}), strict=True):
        request = {"request_id": f"clarification:{each['id']}", "question": text, **kind}
        run.commit(result(each, text, artifact={"human_input": request}))
    run.finish()
