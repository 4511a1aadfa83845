"""`dmgnn explore` in a real browser, and the photos that it shares with `dmgnn ask`."""

import json
import os
import socket
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest
import requests
from playwright.sync_api import expect

import dmgnn
from dmgnn.cli.main import main
from tests.exploring.browser import browsing, find_chromium
from tests.exploring.results import LABELS, QUESTIONS, TRUTH, scored_model
from tests.generators import landscape, tiny_generator
from tests.processes import free_port, running
from tests.scenes import REPOSITORY
from tests.untrained import GRAPH

expect.set_options(timeout=120_000)

# Notes each host that the server looks up or connects to.
WATCHED = """
import sys
from dmgnn.cli.main import main

def note(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname"):
        with open("hosts.txt", "a") as hosts:
            print(arguments[1][0] if event == "socket.connect" else arguments[0], file=hosts)

sys.addaudithook(note)
sys.exit(main())
"""


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explore")
    (folder / "pictures").mkdir()
    for name in ("photo.png", "pictures/plain.png"):
        landscape("sky", "grass")[0].save(folder / name)
    generator = tiny_generator(folder / "training")
    return SimpleNamespace(folder=folder, model=scored_model(folder), generator=generator)


@pytest.fixture(scope="module")
def server(files):
    find_chromium()
    address = f"http://127.0.0.1:{(port := free_port())}/"
    command = [sys.executable, "-c", WATCHED, "explore", "--no-browser", f"--port={port}"]
    command += [f"--model={files.model}", f"--generator={files.generator}", "--pictures=pictures"]
    (files.folder / "tmp").mkdir()
    environment = os.environ | {"PYTHONPATH": str(REPOSITORY), "TMPDIR": str(files.folder / "tmp")}
    environment["GRADIO_ALLOWED_PATHS"] = str(files.folder)  # as if left from another app
    with running(command, address, cwd=files.folder, env=environment) as process:
        yield SimpleNamespace(address=address, process=process)
        process.terminate()
        assert process.wait(120) == 130
        assert not [*files.folder.glob("tmp/**/photo.png")]
        assert set((files.folder / "hosts.txt").read_text().split()) == {"127.0.0.1"}


@pytest.fixture
def page(server):
    with browsing(server.address) as (page, requested, problems):
        expect(page.locator("#asked")).to_contain_text("Image plain")
        yield page
    assert [url for url in requested if not url.startswith((server.address, "data:"))] == []
    assert problems == []


def ask(page, question):
    page.get_by_label("Question", exact=True).fill(question)
    page.get_by_role("button", name="Ask", exact=True).click()


def pick(page, label, option):
    page.get_by_label(label, exact=True).click()
    page.get_by_role("option", name=option).click()


def test_a_question_gets_its_answer_and_attention_and_labels_stay_text(page, files):
    card, answer = page.locator("#asked"), dmgnn.load(files.model).ask(GRAPH, "Is the dog blue?")
    ask(page, "Is the dog blue?")
    expect(card.locator(".answer")).to_have_text(answer.text)
    expect(card.locator(".objects li span")).to_have_text([name for name, _ in answer.objects])
    expect(card.locator(".picture image")).to_be_visible()
    expect(card.locator(".picture rect.noticed")).to_have_count(3)
    ask(page, "?")
    expect(card).to_contain_text("it has 0 words")

    pick(page, "Image", "awkward")
    page.get_by_label(QUESTIONS[3][1]).click()
    expect(card.locator(".question")).to_have_text(QUESTIONS[3][1])
    expect(card.locator(".truth")).to_have_text(f"true answer: {TRUTH}")
    for text in LABELS:
        assert f"{text} → {text} → {LABELS[0]}" in card.text_content()
    expect(page.locator("#asked script, #asked i, #asked img, #known img")).to_have_count(0)


def test_mistakes_are_paged_by_type_and_a_dropped_photo_is_asked_about(page, files, capsys):
    page.get_by_role("tab", name="Mistakes").click()
    seen, question = [""], page.locator("#mistaken .question")
    for _ in range(4):
        expect(question).not_to_have_text(seen[-1])
        seen.append(question.text_content())
        page.get_by_role("button", name="Next").click()
    assert set(seen[1:4]) == {text for _, text, _, right in QUESTIONS if not right}
    assert seen[4] == seen[1]
    expect(question).to_have_text(seen[2])
    pick(page, "Type of question", "structural: logical (0 wrong of 1)")
    expect(page.locator("#mistaken")).to_contain_text("no mistake of this type")
    pick(page, "Type of question", "structural: verify (1 wrong of 1)")
    expect(question).to_have_text("Is the dog red?")

    page.get_by_role("tab", name="Ask").click()
    page.locator("input[type=file]").set_input_files(files.folder / "photo.png")
    expect(page.locator("#asked")).to_contain_text("Image photo")
    ask(page, "What is below the sky?")
    options = [f"--model={files.model}", f"--generator={files.generator}", "--json"]
    assert (
        main(["ask", *options, f"--image={files.folder}/photo.png", "What is below the sky?"]) == 0
    )
    printed = json.loads(capsys.readouterr().out)
    assert {part["label"] for part in printed["attention"]["objects"]} >= {"sky", "grass"}
    expect(page.locator("#asked .answers li span")).to_have_text(
        [each["answer"] for each in printed["answers"]]
    )


def test_it_serves_this_machine_the_page_and_no_file(server, files):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
    assert requests.get(server.address, headers={"Host": "another.test"}).status_code == 400
    for path in (files.model / "model.json", files.folder / "pictures/plain.png"):
        assert requests.get(f"{server.address}gradio_api/file={path}").status_code == 403


def test_a_port_in_use_gets_one_line(files):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        options = [f"--model={files.model}", f"--port={taken.getsockname()[1]}", "--no-browser"]
        command = [sys.executable, "-c", "import sys, dmgnn.cli.main as m; sys.exit(m.main())"]
        done = subprocess.run([*command, "explore", *options], capture_output=True, cwd=REPOSITORY)
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)
    assert b"is in use" in done.stderr
