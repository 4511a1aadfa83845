"""The page's controls, in Gradio."""

from __future__ import annotations

from typing import Any

import gradio as gr

from dmgnn.exploring.cards import message
from dmgnn.exploring.explorer import Explorer
from dmgnn.exploring.markup import rendered, tag
from dmgnn.exploring.scored import ALL, Scored

_LISTED_IMAGES = 500  # a longer list slows the browser; any other id can be typed
_EVENT: dict[str, Any] = {
    "show_progress": "minimal",
    "api_visibility": "undocumented",
    "concurrency_id": "page",  # one queue, so that a slow photo cannot replace a later answer
}


def _ask_tab(explorer: Explorer, page: gr.Blocks) -> None:
    ids = explorer.ids
    with gr.Row():
        with gr.Column(scale=1, min_width=310):
            image = gr.Dropdown(
                ids[:_LISTED_IMAGES],
                label="Image",
                info=f"Pick one, or type any of the {len(ids):,} ids" if ids[1:] else None,
                allow_custom_value=True,
                visible=bool(ids),
            )
            photo = gr.File(label="Photo", height=130, visible=explorer.library.reads_photos)
            question = gr.Textbox(
                "", label="Question", placeholder="What is the man holding?", max_lines=4
            )
            choices = gr.Textbox(
                "",
                label="Choices",
                info="One a line",
                lines=4,
                visible=explorer.asker.needs_choices,
            )
            ask = gr.Button("Ask", variant="primary")
            known = gr.Radio(
                [], label="The run's questions on this image", visible=False, elem_id="known"
            )
        with gr.Column(scale=4, min_width=320):
            card = gr.HTML(elem_id="asked")

    def picked(image_id: str | None, dropped: str | None) -> tuple[Any, ...]:
        texts = [] if dropped else list(explorer.questions_about((image_id or "").strip()))
        listed = gr.Radio(texts, value=None, visible=bool(texts))
        return explorer.show(image_id, dropped, "", ""), listed

    def asked_known(image_id: str, text: str) -> tuple[str, str, str]:
        row = explorer.questions_about(image_id.strip()).get(text, {})
        offered = "\n".join(row.get("choices") or [])
        return explorer.show(image_id, None, text, offered), text, offered

    def picked_by_id(image_id: str | None) -> tuple[Any, ...]:
        return *picked(image_id, None), None

    gr.on([page.load, photo.upload, photo.clear], picked, [image, photo], [card, known], **_EVENT)
    image.change(picked_by_id, image, [card, known, photo], **_EVENT)
    known.input(asked_known, [image, known], [card, question, choices], **_EVENT)
    gr.on(
        [ask.click, question.submit],
        explorer.show,
        [image, photo, question, choices],
        card,
        **_EVENT,
    )


def _mistakes_tab(explorer: Explorer, scored: Scored, tab: gr.Tab) -> None:
    types = [
        (f"{name} ({len(wrong):,} wrong of {scored.totals[name]:,})", name)
        for name, wrong in scored.mistakes.items()
    ]
    with gr.Row():
        with gr.Column(scale=1, min_width=310):
            kind = gr.Dropdown(types, value=ALL, label="Type of question")
            number = gr.Number(1, label="Mistake", info="The surest come first", precision=0)
            with gr.Row():
                previous, following = (gr.Button(t, min_width=80) for t in ("Previous", "Next"))
        with gr.Column(scale=4, min_width=320):
            card = gr.HTML(elem_id="mistaken")

    def shown(name: str, wanted: int | None) -> tuple[str, int]:
        position = ((wanted or 0) - 1) % max(len(scored.mistakes[name]), 1)  # the ends meet
        return explorer.mistake(name, position), position + 1

    for events, action in (
        ([tab.select, number.submit], shown),
        ([kind.change], lambda name, _: shown(name, 1)),
        ([previous.click], lambda name, at: shown(name, (at or 0) - 1)),
        ([following.click], lambda name, at: shown(name, (at or 0) + 1)),
    ):
        gr.on(events, action, [kind, number], [card, number], **_EVENT)


def build_page(explorer: Explorer, title: str) -> gr.Blocks:
    page: gr.Blocks
    with gr.Blocks(title="dmgnn", analytics_enabled=False, fill_width=True) as page:
        gr.HTML(rendered(tag("h1", "dmgnn", tag("small", title), class_="title")))
        with gr.Tab("Ask"):
            _ask_tab(explorer, page)
        with gr.Tab("Mistakes") as tab:
            if explorer.scored:
                _mistakes_tab(explorer, explorer.scored, tab)
            else:
                gr.HTML(message("This model lies in no results folder with its scored answers."))
    return page
