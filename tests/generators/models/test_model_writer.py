import json

import pytest
from model_server import Failure, get_prompt, make_completion

from kumihan import KumihanError
from kumihan.generators.invoices.model_writer import ModelValueWriter
from kumihan.generators.invoices.writer import Wanted
from kumihan.generators.recipes.loader import make_recipe

REQUESTS = [
    Wanted("0", "issuer", "漢漢漢漢漢漢漢漢", 10, "株式会社秘密商事"),
    Wanted("1", "person", "Aaa Aaa", 12, "Kep Tum"),
]
VALID = {"0": "有限会社青空", "1": "Ann Other"}


def make_writer(server, send_originals=False):
    return ModelValueWriter(make_recipe(text_model=server.url, models={"retries": 0}), send_originals)


@pytest.mark.parametrize("wrapper", ["{}", "```json\n{}\n```", "<think>{{?}}</think>Here you are: {} Enjoy!"])
def test_a_server_receives_patterns_and_its_response_is_cached(server, wrapper):
    server.answers["invoice"] = lambda _: wrapper.format(json.dumps(VALID))
    model = make_writer(server)
    assert not model.reads_originals
    assert model.write(REQUESTS, "ja", 1) == make_writer(server).write(REQUESTS, "ja", 1) == VALID
    [request] = server.requests
    assert (
        'issuer_0: the name of the company that sells, at most 10 characters, format "漢漢漢漢漢漢漢漢"'
        in get_prompt(request)
    )
    assert "秘密" not in str(request) and "Kep" not in str(request)
    assert request["response_format"]["json_schema"]["schema"]["required"] == ["issuer_0", "person_1"]


def test_a_filtered_reply_is_rejected_even_if_its_json_is_complete(server):
    server.answers["invoice"], model = (
        lambda _: make_completion(json.dumps(VALID), "content_filter"),
        make_writer(server),
    )
    assert model.write(REQUESTS, "ja", 1) == {}
    assert "3 stopped by the server's content filter" in model.finish()[0]


def test_originals_that_are_sent_on_request_are_never_cached_or_quoted(server, cache_directory, contents):
    server.answers["invoice"] = lambda _: json.dumps(VALID)
    assert make_writer(server, True).write(REQUESTS, "ja", 1) == VALID
    assert "株式会社秘密商事" in get_prompt(server.requests[0])
    assert b"".join(contents(cache_directory).values()) == b"mock-model"

    server.answers["invoice"], model = lambda body: Failure(400, get_prompt(body)[::-1]), make_writer(server, True)
    assert model.write(REQUESTS, "ja", 1) == {}
    with pytest.raises(KumihanError, match=r"every request failed: the model rejected the request$"):
        model.finish()


@pytest.mark.parametrize(
    "invalid",
    [
        None,
        5,
        "",
        "漢漢漢漢",
        "Blue Sky",
        "青",
        "--青空",
        "青空<b>",
        "青" * 9,
        "株式会社とても長い名前の会社",
        "青\ufffd空",
    ],
)
def test_an_invalid_value_is_omitted(server, invalid):
    server.answers["invoice"] = lambda _: json.dumps(VALID | {"0": invalid, "9": "unasked"})
    assert make_writer(server).write(REQUESTS, "ja", 1) == {"1": "Ann Other"}


@pytest.mark.parametrize(
    "invalid", ["1234", "Person 1", "A full name.", "At most 12,", "Kep Other", "Aaaa Other", "Bea Other"]
)
def test_numbers_prompt_echoes_and_duplicates_are_omitted(server, invalid):
    server.answers["invoice"] = lambda _: json.dumps({"person_0": "Bea Other", "person_1": invalid})
    assert make_writer(server).write([REQUESTS[1]._replace(id="0"), REQUESTS[1]], "en", 1) == {"0": "Bea Other"}


def test_a_response_that_is_not_json_is_retried_and_counted(server):
    server.answers["invoice"], model = lambda _: '{"0": "有限', make_writer(server)
    assert model.write(REQUESTS, "ja", 1) == {}
    assert model.finish() == ["Answers for invoices: 1 made offline (rejected: 3 not JSON)"]
    assert ['format "' in get_prompt(body) for body in server.requests] == [True, False, False]
