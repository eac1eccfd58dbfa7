"""Scripted code and prose. No two texts are alike, so that counting each distinct text once earns nothing."""

import random

_WORDS = (
    "account address amount batch buffer cache channel client column config count cursor customer date depth entry "
    "error event field filter format frame group handler header index invoice item key label layer ledger limit line "
    "lock message mode name node number offset option order owner page parent path payment period price queue range "
    "rate record region report request result route row rule schema score segment server size source state status "
    "stock stream table target task token total type unit user value version weight window worker zone"
)
WORDS = _WORDS.split()
_LINKS = ("the", "a", "of", "to", "and", "in", "is", "that", "for", "with", "before", "when", "each", "not", "so")
_PROSE = [*WORDS, *_LINKS * 5]
_RETELLING = (  # noqa: SIM905
    "agent asked began built changed checked decided explained failed finished fixed found kept later looked moved "
    "needed noted opened passed planned ran remains removed renamed reviewed showed started tested then tried wrote"
).split()
_NAMES = [f"{first}_{second}" for first in WORDS for second in WORDS]
_CODE = (
    "def {0}(self, {1}, {2}=None):",
    "    {0} = self.{1}.get({2}, {3})",
    "    if {0} is not None and {1} > {3}:",
    '        raise ValueError(f"{0} must be below {{{1}}}")',
    "    for {0} in sorted({1}, key={2}):",
    "        {0}.append({1}[{2}] * {3})",
    "    # The {0} is checked here because {1} may change.",
    "    return {0}({1}, timeout={3})",
    "",
)


class Texts(random.Random):
    def prose(self, words):
        return " ".join(self.choices(_PROSE, k=words)).capitalize() + "."

    def retelling(self, words):
        """It shares no words with the prompts, or it would restate every one of them by chance."""
        sentences = (self.choices([*_RETELLING, *_LINKS], k=20) for _ in range(words // 20))
        return " ".join(" ".join(sentence).capitalize() + "." for sentence in sentences)

    def code(self, lines):
        names = iter(self.choices(_NAMES, k=3 * lines))
        rows = zip(self.choices(_CODE, k=lines), names, names, names, strict=True)
        return [template.format(a, b, c, self.getrandbits(10)) for template, a, b, c in rows]

    def path(self):
        return f"/work/shop/{self.choice(WORDS)}/{self.choice(_NAMES)}.py"

    def test_output(self, lines):
        return "\n".join(
            f"tests/test_{self.choice(WORDS)}.py::test_{name} PASSED in {self.random():.2f}s"
            for name in self.choices(_NAMES, k=lines)
        )

    def hex(self, digits):
        return f"{self.getrandbits(4 * digits):0{digits}x}"
