"""The sorts of generated question. Each makes one, or raises `Unsuitable`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from dmgnn.datasets.generated.describing import MIRRORED, Describer, need
from dmgnn.datasets.generated.knowledge import NO_PLURAL
from dmgnn.datasets.generated.scene import (
    ANYTHING,
    SIDES,
    Description,
    Link,
    categories_of,
    kinds_of,
    noun_key,
)
from dmgnn.datasets.generated.wording import Wording
from dmgnn.text import is_plural, plural


class Question(NamedTuple):
    text: str
    answer: str
    structural: str  # this and the next: GQA's types
    semantic: str
    meaning: tuple[Any, ...]  # an operation and its arguments


_HOW = {
    "color": (
        "(What|Which) color {be} {it}",
        "What is the color of {it}",
        "(What|Which) color (do you think|would you say) {it} {be}",
        "(What|Which) color does {it} have",
        "{it} {be} what color",
    ),
    "material": (
        "(What|What material|Which material) {be} {it} made of",
        "(What|Which) (kind of |type of |)material (makes up|was used to make) {it}",
        "What makes up {it}",
    ),
    "shape": ("(What|Which) shape {be} {it}", "What is the shape of {it}"),
    "size": ("How (large|big) {be} {it}", "(What|Which) size {be} {it}"),
    "height": ("How tall {be} {it}", "What is the height of {it}"),
    "length": ("How long {be} {it}", "What is the length of {it}"),
    "brand": ("(What|Which) (brand|company) {be} {it}( from|)",),
    "pattern": ("What pattern {be} {it}",),
    "activity": ("What {be} {it} doing",),
}
_SCENE = {"weather": "(How is the weather|What is the weather like)", "location": "Where is it"}
_VERIFY = (
    "{be} {it} {so}",
    "{be} {it} {so}",
    "Does {it} (look|seem to be|appear to be) {so}",
    "(Do you think|Would you say|Does it seem) (that |){it} {be} {so}",
)
_OPPOSED = {"in front of": "behind", "behind": "in front of", "above": "below", "below": "above"}
_HERE = "(|| in the picture| in this photo| in the image| in the scene)"


def _word(truth: bool) -> str:
    return "yes" if truth else "no"


def _valued(d: Describer) -> tuple[int, Description, str]:
    """An object, a description that does not give an attribute away, and one of them."""
    position = d.pick([n for n, values in enumerate(d.scene.attributes) if values])
    return position, d.identify(position, attribute=0), d.pick(d.scene.attributes[position])


def attribute(d: Describer, w: Wording, _: bool) -> Question:
    position, it, value = _valued(d)
    kind = d.pick([kind for kind in kinds_of(value) if kind in _HOW])
    need(d.scene.values(position, kind) == [value])
    text = w.say(*_HOW[kind], it=w.the(it), be=w.be(it))
    return Question(text, value, "query", "attr", ("attribute", it, kind))


def choose_attribute(d: Describer, w: Wording, _: bool) -> Question:
    position, it, value = _valued(d)
    wrong = {d.other_attribute(value) for _ in range(1 + d.chance(0.2))}
    need(wrong.isdisjoint(d.scene.attributes[position]))
    options = d.rng.sample(sorted({value, *wrong}), len(wrong) + 1)
    asking = [f"{form}, {{so}}" for kind in kinds_of(value) for form in _HOW.get(kind, ())]
    patterns = asking if asking and d.chance(0.5) else _VERIFY
    text = w.say(*patterns, it=w.the(it), be=w.be(it), so=w.options(options))
    return Question(text, value, "choose", "attr", ("choose attribute", it, options))


def verify(d: Describer, w: Wording, truth: bool) -> Question:
    position, it, _ = _valued(d)
    held = d.scene.attributes[position]
    values = d.rng.sample(held, 2 if len(held) > 1 and d.chance(0.6) else 1)
    if not truth:
        wrong = d.pick(range(len(values)))
        values[wrong] = d.other_attribute(values[wrong])
        need(values[wrong] not in held)
    so = " and ".join(map(w.quality, values))
    text = w.say(*_VERIFY, it=w.the(it), be=w.be(it), so=so)
    structural = "logical" if len(values) > 1 else "verify"
    return Question(text, _word(truth), structural, "attr", ("verify", it, values))


def _unnamed(d: Describer, position: int, noun: str) -> Description:
    """By one clause, and with every object that fits it of the same name."""
    by_link = noun == ANYTHING or d.chance(0.65)
    it = d.describe(position, 2, attribute=0 if by_link else 0.9, link=by_link, noun=noun)
    need(it.link or noun != ANYTHING)
    need({d.scene.names[n] for n in d.scene.find(it)} == {d.scene.names[position]})
    return it


def _which(w: Wording, it: Description) -> str:
    """A question for the name of what is described by at most one clause."""
    noun, value, negated, side, link = it
    asking = {ANYTHING: ["What"], "person": ["Who"]}.get(noun) or [
        "(What|Which) (kind|type) of {kind}",
        "(What|Which) {one}",
    ]
    what = w.say(*asking, kind=noun, one=w.noun(noun))
    if link is not None and not link.as_subject:
        return f"{what} {w.be(link.other)} {w.the(link.other)} {w.predicate(link.predicate)}"
    if link is not None:
        return f"{what} {w.be(it)} {w.predicate(link.predicate)} {w.the(link.other)}"
    if value is not None:
        return f"{what} {w.be(it)} {w.quality(value, negated)}"
    return f"{what} {w.be(it)} {w.side(side) if side else w.say('(it|this|shown|pictured)')}"


def _name_question(d: Describer, w: Wording, it: Description) -> str:
    if it.noun in (ANYTHING, "person") or (d.chance(0.65) and not (it.side and it.attribute)):
        need(not (it.side and it.attribute))
        return _which(w, it)
    patterns = ["What {be} {it}", "What is the name of {it}", "(What|How) {be} {it} called"]
    return w.say(*patterns, it=w.the(it), be=w.be(it))


def relation(d: Describer, w: Wording, _: bool) -> Question:
    position = d.any_object()
    it = _unnamed(d, position, ANYTHING)
    return Question(_which(w, it), d.scene.names[position], "query", "rel", ("name", it))


def _of_a_category(d: Describer) -> tuple[str, Description]:
    names = d.scene.names
    position = d.pick([n for n, name in enumerate(names) if categories_of(name)])
    noun = d.pick(categories_of(names[position]))
    need(noun_key(noun) != noun_key(names[position]))
    if is_plural(names[position]) and noun not in NO_PLURAL and d.chance(0.6):
        noun = plural(noun)
    return names[position], _unnamed(d, position, noun)


def category(d: Describer, w: Wording, _: bool) -> Question:
    name, it = _of_a_category(d)
    semantic = "rel" if it.link else "cat"
    return Question(_name_question(d, w, it), name, "query", semantic, ("name", it))


def choose_name(d: Describer, w: Wording, _: bool) -> Question:
    name, it = _of_a_category(d)
    wrong = d.other_name(name)
    need(not d.scene.find(it._replace(noun=wrong)))
    options = d.rng.sample([name, wrong], 2)
    article = d.pick([w.a, w.the])
    offered = w.options([article(Description(option)) for option in options])
    text = f"{_name_question(d, w, it)}, {offered}"
    if d.chance(0.25):
        text = f"Is {'this' if it == Description(it.noun) else w.the(it)} {offered}"
    return Question(text, name, "choose", "cat", ("choose name", it, options))


def exists(d: Describer, w: Wording, truth: bool) -> Question:
    denied = d.chance(0.15)
    it = d.claim(truth != denied, attribute=0.6, link=0.5)
    named = f"no {w.phrase(it)}" if denied else w.a(it)
    text = w.say(f"({{be}} there|Do you see) {{it}}{_HERE}", be=w.be(it), it=named)
    semantic = "rel" if it.link else "obj"
    return Question(text, _word(truth), "verify", semantic, ("exists", it, denied))


def logical(d: Describer, w: Wording, truth: bool) -> Question:
    both, denied = d.chance(0.4), d.chance(0.15)
    # "And" is true in one way and false in three; "or" the reverse.
    truths = [truth] * 2 if truth == both else d.pick([[True, False], [False, True], [truth] * 2])
    if not both and not denied and d.chance(0.5):
        return _either_that(d, w, truth)
    claims = [d.claim(holds != denied, attribute=0.5, link=0) for holds in truths]
    need(claims[0].noun != claims[1].noun and not any(it.negated or it.side for it in claims))
    # A clause after the second noun would be read as one about both.
    first, second = (f"no {w.phrase(it, 0)}" if denied else w.a(it, 0) for it in claims)
    joined = "(both |){a} and {b}" if both else "(either |){a} or {b}"
    text = w.say(
        f"({{be}} there|Do you see) {joined}{_HERE}", be=w.be(claims[0]), a=first, b=second
    )
    meaning = ("and" if both else "or", claims, denied)
    return Question(text, _word(truth), "logical", "obj", meaning)


def _either_that(d: Describer, w: Wording, truth: bool) -> Question:
    """Two names under one clause: a cup or a bowl that is not white."""
    it = d.claim(truth, attribute=1, link=0)
    other = it._replace(noun=d.other_name(it.noun))
    need(it.attribute and not it.side and other.noun != it.noun)
    need(truth or not d.scene.find(other))
    claims = d.rng.sample([it, other], 2)
    text = w.say(
        f"({{be}} there|Do you see) (either |){{a}} or {{b}}{_HERE} that {{be}} {{so}}",
        be=w.be(claims[1]),
        a=w.a(Description(claims[0].noun)),
        b=d.pick([w.a, w.a, w.phrase])(Description(claims[1].noun)),
        so=w.quality(it.attribute or "", it.negated),
    )
    return Question(text, _word(truth), "logical", "obj", ("or", claims, False))


def _related(d: Describer) -> tuple[Description, Link]:
    position = d.any_object()
    link = d.link(position, hops=2)
    need(link.as_subject)
    return d.identify(position, link=0.15), link


def verify_relation(d: Describer, w: Wording, truth: bool) -> Question:
    it, link = _related(d)
    (position,) = d.scene.find(it)
    if not truth and d.chance(0.4):
        link = link._replace(other=Description(d.other_name(link.other.noun)))
    elif not truth:
        link = link._replace(predicate=MIRRORED.get(link.predicate) or d.pick(d.decoys.predicates))
    need((position in d.scene.find(Description(ANYTHING, link=link))) == truth)
    so = f"{w.predicate(link.predicate)} {d.pick([w.a, w.the])(link.other)}"
    text = w.say(_VERIFY[0], _VERIFY[0], _VERIFY[-1], it=w.the(it), be=w.be(it), so=so)
    return Question(text, _word(truth), "verify", "rel", ("verify relation", it, link))


def choose_relation(d: Describer, w: Wording, _: bool) -> Question:
    it, link = _related(d)
    need(link.predicate in MIRRORED or link.predicate in _OPPOSED)
    opposite = (MIRRORED | _OPPOSED)[link.predicate]
    (position,) = d.scene.find(it)
    need(
        position not in d.scene.find(Description(ANYTHING, link=link._replace(predicate=opposite)))
    )
    first, second = options = d.rng.sample([link.predicate, opposite], 2)
    text = w.say(
        "{be} {it} {first} or {second} {other}",
        be=w.be(it),
        it=w.the(it),
        first=first.removesuffix(" of"),
        second=second.removeprefix("to the ") if d.chance(0.2) else second,
        other=w.the(link.other),
    )
    answer = link.predicate.removesuffix(" of").split()[-1]
    return Question(text, answer, "choose", "rel", ("choose relation", it, link.other, options))


def position(d: Describer, w: Wording, truth: bool) -> Question:
    place = d.any_object()
    it, side = d.identify(place), d.pick(d.scene.sides(place))
    need(not it.side and (SIDES[side][0] == 0 or d.chance(0.4)))
    options = d.rng.sample([name for name in SIDES if SIDES[name][0] == SIDES[side][0]], 2)
    fields = {"it": w.the(it), "be": w.be(it), "a": options[0], "b": options[1]}
    if d.chance(0.25):
        claimed = side if truth else options[options[0] == side]
        text = w.say("{be} {it} {so}", so=w.side(claimed), **fields)
        return Question(text, _word(truth), "verify", "attr", ("is on", it, claimed))
    if side in ("left", "right") and d.chance(0.6):
        patterns = [
            "On which side of the PICTURE {be} {it}",
            "(On which side|Which side|Which side of the photo) {be} {it}(| on)",
        ]
        return Question(w.say(*patterns, **fields), side, "query", "attr", ("side", it, options))
    text = w.say(
        "(In which part|On which side) of the PICTURE {be} {it}, the {a} or the {b}",
        "Where {be} {it}, (on|in) the {a} or (on|in) the {b}( part|) of the PICTURE",
        "{be} {it} (on|in) the {a} or (on the |in the |){b}( side| part|) of the PICTURE",
        **fields,
    )
    return Question(text, side, "choose", "attr", ("side", it, options))


def comparison(d: Describer, w: Wording, truth: bool) -> Question:
    scene, kind = d.scene, d.pick(["color", "color", "material", "shape"])
    valued = [n for n in range(len(scene.names)) if len(scene.values(n, kind)) == 1]
    first = d.pick(valued)
    common, different = d.chance(0.25), d.chance(0.3)
    same = common or truth != different
    value = scene.values(first, kind)
    second = d.pick([n for n in valued if n != first and (scene.values(n, kind) == value) == same])
    pair = [d.identify(n, attribute=0, link=0.1) for n in (first, second)]
    fields = {"a": w.the(pair[0]), "b": w.the(pair[1]), "kind": kind}
    if common:
        shared = set(scene.attributes[first]) & set(scene.attributes[second])
        need(shared == set(value))
        patterns = ["What do (both |){a} and {b} have in common", "What is common to {a} and {b}"]
        return Question(w.say(*patterns, **fields), kind, "compare", "attr", ("common", *pair))
    if different:
        patterns = [
            "Do {a} and {b} have (a different {kind}|different {kind}s)",
            "Is the {kind} of {a} different (than|from) (that of |){b}",
        ]
    else:
        patterns = [
            "Do {a} and {b} have the same {kind}",
            "Are (both |){a} and {b} the same {kind}",
            "Does {a} have the same {kind} as {b}",
            "Is {a} the same {kind} as {b}",
            "Is the {kind} of {a} the same as (that of |the {kind} of |){b}",
        ]
    meaning = ("same", *pair, kind, different)
    return Question(w.say(*patterns, **fields), _word(truth), "compare", "attr", meaning)


def alike(d: Describer, w: Wording, _: bool) -> Question:
    scene, kind = d.scene, d.pick(["color", "material"])
    valued = [n for n in range(len(scene.names)) if scene.values(n, kind)]
    first = d.pick(valued)
    values = set(scene.values(first, kind))
    sharing = [n for n in valued if n != first and values.intersection(scene.values(n, kind))]
    name = scene.names[d.pick(sharing)]
    noun = d.pick(categories_of(name) or [ANYTHING])
    need({scene.names[n] for n in set(sharing) & set(scene.find(Description(noun)))} == {name})
    other = d.identify(first, attribute=0, link=0.1)
    text = w.say(
        "{what} (has|is) the same {kind} as {it}",
        what="What" if noun == ANYTHING else w.say("(What|Which) (kind of |){n}", n=noun),
        kind=kind,
        it=w.the(other),
    )
    return Question(text, name, "query", "rel", ("alike", other, noun, kind))


def context(d: Describer, w: Wording, truth: bool) -> Question:
    value = d.pick(d.scene.context)
    kind = d.pick([kind for kind in kinds_of(value) if kind in _SCENE])
    other = d.other_attribute(value, kind)
    need(other not in d.scene.context)
    if d.chance(0.4):
        claimed = value if truth else other
        text = w.say("Is (it|the scene) {so}", so=claimed)
        return Question(text, _word(truth), "verify", "global", ("scene is", claimed))
    if d.chance(0.5):
        text = w.say("Is it {so}", so=w.options(d.rng.sample([value, other], 2)))
        return Question(text, value, "choose", "global", ("scene", kind))
    return Question(w.say(_SCENE[kind]), value, "query", "global", ("scene", kind))


Template = Callable[[Describer, Wording, bool], Question]

# With how often each is tried. Its last argument is the answer that a yes/no question must have.
TEMPLATES: dict[Template, int] = {
    attribute: 8,
    choose_attribute: 6,
    verify: 7,
    relation: 12,
    category: 22,
    choose_name: 6,
    exists: 11,
    logical: 10,
    verify_relation: 5,
    choose_relation: 7,
    position: 5,
    comparison: 8,
    alike: 3,
    context: 2,
}
