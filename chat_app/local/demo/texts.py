"""The demo's longer answers and files."""

ONLY_A_DEMO = """\
This is a **scripted demo**: no model is connected, so I cannot answer that. Start a new chat and pick one of the \
starters, or attach a text file.

To talk to a real model, start Threadfold in one of these ways:

```sh
threadfold --model ollama:NAME
OPENAI_API_KEY=... threadfold --model openai:NAME
ANTHROPIC_API_KEY=... threadfold --model anthropic:NAME
threadfold --backend http://localhost:8001  # your DeerFlow
```
"""
CANNOT_DISCUSS = "This demo only shows how a file begins. Start Threadfold with `--model` to discuss it with a model."

LEAP_REASONING = (
    "A solar year is about 365.2422 days, so a calendar of 365 drifts by nearly a day in four years. "
    "I should give the rule, check its average against that figure, and then turn it into code."
)
LEAP_YEARS = r"""## Why leap years exist

The seasons repeat about every $365.2422$ days, but a calendar can only count **whole** days.

Leap days make up for it, by a rule from 1582. [citation:Calendar](https://en.wikipedia.org/wiki/Gregorian_calendar)

| Calendar | Average year | One day of drift takes |
|---|--:|--:|
| No leap days | 365 | 4 years |
| Julian | 365.25 | 128 years |
| Gregorian | 365.2425 | about 3,300 years |

### The math

Add a day every 4 years, skip it every 100, and put it back every 400:

$$
365 + \frac{1}{4} - \frac{1}{100} + \frac{1}{400} = 365.2425
$$

### The rule

```mermaid
flowchart LR
    A{{Divisible by 4?}} -- no --> C[Common year]
    A -- yes --> B{{By 100, but not 400?}}
    B -- yes --> C
    B -- no --> L[Leap year]
```

```python
def is_leap(year: int) -> bool:
    return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)


print([year for year in (1900, 2000, 2024) if is_leap(year)])  # [2000, 2024]
```

> 中文口诀：**四年一闰，百年不闰，四百年再闰。**日本語では「うるう年」と言います。
"""

SQLITE = "One file and no server to run. Many can read at once, but only one can write at a time."
POSTGRESQL = "Many writers at once, with roles and replication. It is a server that someone has to look after."
RECOMMENDATION = """\
**Start with SQLite**, and move to PostgreSQL when the app runs on more than one machine.

| | SQLite | PostgreSQL |
|---|---|---|
| To operate | One file | A server |
| Writers | One at a time | Many |
| Fits | One machine | Several machines |

The DuckDB subtask failed, so it is not in the comparison. Open a subtask above to see its steps.
"""

TEAM_DAY = """\
Here is what you told me:

{answers}

A real model would plan the day from this. A question waits for you, even after a reload or a restart.
"""

BALANCES = {year: round(1000 * 1.05**year) for year in range(0, 31, 5)}
_ROWS = "".join(f"| {year} | {balance:,} | {1000 + 50 * year:,} |\n" for year, balance in BALANCES.items())
REPORT = f"""\
# Compound interest

Status: draft

Interest that stays in an account earns interest too. This report follows a deposit of 1,000 at 5% a year.

## Growth

| Year | Compound | Simple |
|--:|--:|--:|
{_ROWS}
## What to remember

- **Time does most of the work.** The last ten years add more than the first twenty.
- **The rule of 72** estimates the doubling time: 72 / 5 is about 14 years.
- **Fees compound as well**, and so does inflation.
"""
CSV = "year,compound,simple\n" + "".join(f"{year},{total},{1000 + 50 * year}\n" for year, total in BALANCES.items())
_BARS = "".join(
    f'<rect x="{24 + year * 12}" y="{190 - total // 28}" width="44" height="{total // 28}" rx="4" fill="#4f7cd9"/>'
    f'<text x="{46 + year * 12}" y="208">{year}</text>\n'
    for year, total in BALANCES.items()
)
SVG = f"""\
<svg xmlns="http://www.w3.org/2000/svg" width="452" height="220" viewBox="0 0 452 220"
 font-family="sans-serif" font-size="13" text-anchor="middle" fill="#334155">
<rect width="452" height="220" rx="8" fill="#f8fafc"/>
<text x="226" y="24">Balance of 1,000 at 5%, by year</text>
{_BARS}</svg>
"""
CALCULATOR = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>Compound interest</title>
<style>
  body { font: 16px system-ui; max-width: 24rem; margin: 2rem auto; padding: 0 1rem; background: #fff; color: #1e293b }
  input { display: block; width: 100%; margin: .5rem 0 1.5rem }
</style>
<h1>1,000 grows to <output id="total"></output></h1>
<label>Rate: <span id="percent"></span>% <input id="rate" type="range" max="12" step="0.5" value="5"></label>
<label>Years: <span id="count"></span> <input id="years" type="range" max="50" value="30"></label>
<script>
  function update() {
    percent.textContent = rate.value;
    count.textContent = years.value;
    total.value = Math.round(1000 * (1 + rate.value / 100) ** years.value).toLocaleString();
  }
  addEventListener("input", update);
  update();
</script>
</html>
"""
FILES_READY = f"""\
At 5% a year, 1,000 grows to **{BALANCES[30]:,}** in 30 years.

![Bar chart of the balance every five years]({{chart}})

Open the report to read or edit it, and `calculator.html` to try other rates.
"""
