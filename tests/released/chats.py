"""What each stored chat showed when it was made, by store and title. `stores.check_rows` reads the lines."""

DEMO = "answer: This is a scripted demo: no model is connected | # your DeerFlow"

BUILT_IN = {
    "Interest report": f"""
        user: Write a short report on compound interest, with data, a chart and a calculator.
        steps: I will check for a report template.
        steps: failed | Open the template | File not found
        steps: There is none, so I will start from scratch.
        steps: succeeded | Write the report | report.md
        steps: succeeded | Save the data | growth.csv
        steps: succeeded | Draw the chart | growth.svg
        steps: succeeded | Build the calculator | <title>Compound interest</title> | </html>
        steps: succeeded | Mark the report as final | Status: draft | Status: final
        files: report.md | growth.csv | growth.svg | calculator.html
        answer: At 5% a year, 1,000 grows to 4,322 in 30 years. | to try other rates.
        user: What is in my notes? | 潮 notes.txt
        steps: I will open what you attached.
        steps: succeeded | Read 潮 notes.txt | Three starfish at low tide.
        answer: Reading attachment 1 gave: | Three starfish at low tide. | discuss it with a model.
        user: Thanks
        {DEMO}
    """,
    "Is anyone there?": f"""
        user: Is anyone there?
        {DEMO}
    """,
    "hello": f"""
        user: hello
        {DEMO}
        user: Why do we have leap years? Show me the rule, the math and some code.
        steps: A solar year is about 365.2422 days | turn it into code.
        answer: Why leap years exist | The seasons repeat about every 365.2422 days, but a calendar can only
        notice: Stopped
    """,
    "Help me plan a team day.": """
        user: Help me plan a team day.
        steps: Gladly. One decision comes first.
        question: What kind of day should it be? | A hike and a picnic | A cooking class | A hack day | A cooking class
        steps: Noted.
        question: A few details | How many people? | Date | Modest | Generous | Breakfast | Dinner | Anything else?
    """,
}

SUBTASKS = """
        user: #subtasks Survey the shores
        steps: I will split this three ways.
        subtask: North shore | succeeded | Checking the north notes. | Save the file | North shore: 12 crabs.
        subtask: South shore | succeeded | Look in the folder | South shore: 7 anemones.
        subtask: Reef | failed | Open the file | File not found | scripted failure 400
        answer: North and south are done; the reef survey failed.
""".strip()

DEERFLOW = {
    "Shore survey": f"""
        user: #reasoning How many tides?
        steps: Two high tides a day, so a week holds seven times two. That is 14.
        answer: About 14 high tides in a week.
        {SUBTASKS}
        user: #clarification Plan a survey
        steps: One question first.
        question: There is time for only one. | Which shore should I survey? | North | South | North
        answer: Understood. I will go on from there.
    """,
    "Waves": """
        user: #html Make a page
        steps: succeeded | Save the file | <!doctype html><h1>Tides</h1>
        files: 潮 page.html
        answer: The page is ready.
        user: #error400 Try this
        steps: Checking the folder.
        steps: succeeded | Look in the folder
        notice: The run failed | scripted failure 400
        user: #slow Count the waves
        answer: wave 1. wave 2. wave 3. wave 4.
        notice: Stopped
    """,
}

LANGGRAPH = {
    "fleet": """
        user: fleet
        steps: On it.
        steps: succeeded | deploy | [redacted] | north is live
        steps: succeeded | deploy | [redacted] | pole is live
        steps: deploy | east | Too early
        steps: deploy | west | Did it by hand
        question: answered | north | approve | pole | edit | east | reject | Too early | west | respond | Did it by hand
        answer: Done: User rejected | north is live (right key); pole is live (right key)
        user: plan
        steps: succeeded | Write the notes | in_progress
        steps: succeeded | /notes.md | # Tides Twice a day.
        steps: succeeded | Write the notes | completed
        answer: Done: Updated todo list | Updated file /notes.md
        user: deploy
        steps: On it.
        steps: waiting | deploy | staging
        question: open | deploy | staging | [redacted]
    """,
}

CHATS = {"built_in": BUILT_IN, "deerflow": DEERFLOW, "langgraph": LANGGRAPH}
STATUSES = {
    "Interest report": ["succeeded"] * 3,
    "Is anyone there?": ["succeeded"],
    "hello": ["succeeded", "stopped"],
    "Help me plan a team day.": ["waiting"] * 2,
    "Shore survey": ["succeeded", "succeeded", "waiting", "succeeded"],
    "Waves": ["succeeded", "failed", "stopped"],
    "fleet": ["waiting", "succeeded", "succeeded", "waiting"],
}
PINNED = {"Interest report", "Shore survey"}
MARKS = {"Is anyone there?": "succeeded", "Help me plan a team day.": "waiting", "fleet": "waiting"}
QUEUED = {"hello": [("And in the Julian calendar?", ["later.txt"])], "Waves": [("Then count the gulls", [])]}
MODES = {"Shore survey": "ultra", "Waves": "ultra"}
# A word that was said in each, and the message that holds it. Only the log has the stopped answers.
FOUND = {
    "Interest report": ("starfish", "Reading attachment 1 gave: Three starfish"),
    "Is anyone there?": ("anyone", "Is anyone there?"),
    "hello": ("seasons", "Why leap years exist The seasons repeat"),
    "Help me plan a team day.": ("gladly", "Gladly. One decision comes first."),
    "Shore survey": ("understood", "Understood. I will go on from there."),
    "Waves": ("wave 4", "wave 1. wave 2. wave 3. wave 4."),
    "fleet": ("early", "Done: User rejected the tool call"),
}
