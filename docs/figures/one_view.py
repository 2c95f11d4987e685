"""Draw one-view.png from the code in one-view.md."""

import re
from pathlib import Path

from matplotlib import pyplot

HERE = Path(__file__).parent
ORANGE, BLUE = "#D55E00", "#0072B2"

page = {}
exec(
    "".join(
        re.findall(r"```python\n(.*?)```", (HERE.parent / "one-view.md").read_text("utf-8"), re.S)
    ),
    page,
)
figure, (left, right) = pyplot.subplots(1, 2, figsize=(10, 3.4), layout="constrained")

left.plot(page["series"], "o-", color="0.4")
for cut in page["cuts"]:
    left.axhline(cut, color="0.6", linestyle=":")
for letter, height in zip("abc", (-1.1, 0, 1.1), strict=True):
    left.text(9.4, height, letter, size=13, va="center")
for place in page["places"]:
    start = 1 + place
    left.hlines(page["means"][start], start - 0.3, start + 1.3, color=ORANGE, linewidth=4)
    left.text(
        start + 0.5, page["means"][start] - 0.3, page["letters"][start], color=ORANGE, size=14
    )
left.set(title=f"The word at step 1 is “{page['words'][1]}”", xlabel="time step", xlim=(-0.5, 9.9))

right.bar([first + second for second in "abc" for first in "abc"], page["bag"], color=BLUE)
right.set(title="The bag of " + ", ".join(page["words"]), ylabel="√(count / total)")
figure.savefig(HERE / "one-view.png", dpi=100)
