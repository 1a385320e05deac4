"""Requests, retries and error handling of the HTTP back end."""

import json
import threading
import time
import traceback

import pytest
from model_server import Failure, make_completion, make_valid_response

from kumihan import KumihanError
from kumihan.generators.model_options import ModelOptions
from kumihan.generators.models.client import ModelClient
from kumihan.generators.models.http_backend import HttpBackend, _find_api_key
from kumihan.generators.models.loading import load_model
from kumihan.generators.models.response_cache import compute_digest, get_or_create_entry
from kumihan.generators.models.roles import Question, Refused

KEY = "sk-test-0123456789"
QUESTION = Question("題名を。", 7, 20, 0.5)


def make_backend(server, **options):
    return HttpBackend(f"{server.url}#m", "text", ModelOptions(**{"retries": 0} | options))


def respond_in_sequence(*answers):
    answers = iter(answers)
    return lambda _: next(answers)


@pytest.fixture
def rows(jsonl):
    return jsonl(*({"text": f"{number}番目の港の話。"} for number in range(30)))


def test_retries_honour_retry_after(server, monkeypatch):
    waits, model = [], make_backend(server, retries=2)
    server.answers["title"] = respond_in_sequence(
        Failure(429, headers=[("Retry-After", "37")]), Failure(503, headers=[("Retry-After", "11")]), "港"
    )
    monkeypatch.setattr(time, "sleep", waits.append)
    assert model.write(QUESTION).text == "港"
    assert waits == pytest.approx([37, 11], abs=1)


def test_an_unresponsive_server_times_out(server):
    released = threading.Event()
    server.answers["title"] = lambda _: released.wait(10) and ""
    with pytest.raises(KumihanError, match=r"no response in 0\.05 s"):
        make_backend(server, timeout=0.05).write(QUESTION)
    released.set()


def test_an_unreachable_server_stops_the_run(server):
    server.stop()
    with pytest.raises(KumihanError, match="cannot connect"):
        make_backend(server).write(QUESTION)


def test_requests_are_concurrent_up_to_the_limit(server, prepare, rows):
    barrier, lock, active_seeds, active_counts = threading.Barrier(3, timeout=10), threading.Lock(), set(), []

    def respond(body):
        with lock:
            active_seeds.add(body["seed"])
            active_counts.append(len(active_seeds))
        barrier.wait()
        with lock:
            active_seeds.remove(body["seed"])
        return make_valid_response(body)

    server.answers["title"] = respond
    assert prepare(rows, text_model=server.url, count=9, models={"concurrency": 3})[0].tally.used["title"] == 9
    assert max(active_counts) == 3


@pytest.mark.parametrize(
    "answer",
    [b"<html>", {"choices": []}, {"choices": [{"message": 1}]}, Failure(400), Failure(500),
     make_completion("港の", "error"), make_completion("港の", "abort")],
)  # fmt: skip
def test_a_malformed_response_fails_only_its_request(server, prepare, rows, answer):
    server.answers["title"] = respond_in_sequence(answer, "港の話", "船の話")
    result, _ = prepare(rows, text_model=server.url, count=2, models={"concurrency": 1})
    assert result.notes[1:] == ["Titles: 1 used, 1 taken from the text (rejected: 1 refused by the model)"]
    assert prepare(rows, text_model=server.url, count=2)[1][0]["title"] == "船の話"  # the failure was not cached


@pytest.mark.parametrize(("count", "message"), [(2, "every request failed"), (30, "requests in a row failed")])
def test_a_server_that_refuses_everything_is_an_error(server, prepare, rows, count, message):
    server.answers["title"] = lambda _: Failure(400, "no chat template")
    with pytest.raises(KumihanError, match=f"{message}: HTTP 400: no chat template"):
        prepare(rows, text_model=server.url, count=count)


def test_a_parameter_that_a_service_names_is_dropped_or_renamed(server):
    def reject_parameters(body):
        return next((Failure(400, param=name) for name in ("max_tokens", "temperature") if name in body), "港")

    server.answers["title"], model = reject_parameters, make_backend(server, chat_request={"top_k": 5})
    assert model.write(QUESTION).text == model.write(QUESTION).text == "港"
    assert len(server.requests) == 4
    assert server.requests[-1].keys() == {"model", "messages", "seed", "max_completion_tokens", "top_k"}


@pytest.mark.parametrize("name", ["seed", "temperature", "max_tokens", "response_format"])
@pytest.mark.parametrize(
    ("status", "template"),
    [
        (400, '{"error": {"message": "Unrecognized request argument supplied: NAME", "param": null}}'),
        (400, r'[{"error": {"code": 400, "message": "Unknown name \"NAME\": Cannot find field."}}]'),
        (400, r'{"error": "Bad request", "details": "Unsupported fields:\nNAME"}'),
        (400, '{"error": {"message": "パラメータNAMEは使えません"}}'),
        (422, '{"detail": [{"type": "extra_forbidden", "loc": ["body", "NAME"], "input": {"seed": 7}}]}'),
        (500, "this model does not support parameters: ['NAME']"),
    ],
)
def test_a_parameter_named_outside_error_param_is_omitted(server, name, status, template):
    failure = Failure(status, body=template.replace("NAME", name).encode())
    server.answers["title"], model = lambda body: failure if name in body else "港", make_backend(server)
    question = QUESTION._replace(schema={"type": "object"})
    assert model.write(question).text == model.write(question).text == "港"
    first, second, third = server.requests
    assert first.keys() - second.keys() == {name} and second == third


def test_an_image_server_that_rejects_seed_gets_the_request_without_it(server):
    server.answers["drawing"] = lambda body: (
        Failure(400, "unknown field `seed`") if "seed" in body else make_valid_response(body)
    )
    assert make_backend(server, picture_side=64).draw("a cat", 1, 0).size == (64, 64)


def test_an_error_that_only_quotes_a_parameter_name_changes_no_later_request(server):
    model = make_backend(server)
    server.answers["title"] = lambda body: Failure(400, f"invalid prompt in {json.dumps(body)}")
    with pytest.raises(Refused, match="invalid prompt"):
        model.write(QUESTION)
    del server.answers["title"]
    model.write(QUESTION)
    assert server.requests[-1] == server.requests[0]


def test_max_tokens_is_kept_when_only_its_value_is_rejected(server):
    failure = Failure(400, "max_tokens is too large: 20", param="max_tokens")
    server.answers["title"] = lambda body: failure if "max_tokens" in body else "港"
    with pytest.raises(Refused, match="too large"):
        make_backend(server).write(QUESTION)


@pytest.mark.parametrize("finish_reason", ["content_filter", "content_filter: PROHIBITED_CONTENT", "SAFETY"])
def test_a_filtered_reply_is_rejected_and_its_text_is_not_cached(
    server, prepare, rows, cache_directory, contents, finish_reason
):
    server.answers["title"] = respond_in_sequence(make_completion("港町の夜", finish_reason), "船の話")
    for expected_call_count in (2, 0):
        result, [row] = prepare(rows, text_model=server.url, count=1)
        assert (row["title"], result.tally.calls) == ("船の話", expected_call_count)
        assert result.notes[1:] == ["Titles: 1 used (rejected: 1 stopped by the server's content filter)"]
    assert not any("港町の夜".encode() in data for data in contents(cache_directory).values())


def test_a_reply_cached_without_its_finish_reason_is_requested_again(server):
    model = load_model("text", server.url, ModelOptions())
    get_or_create_entry(
        compute_digest(model.identity, QUESTION), ".json", lambda: '["港町の夜",false]'.encode()
    )  # as 0.2.0 wrote it
    server.answers["title"] = lambda _: "船の話"
    assert ModelClient(ModelOptions()).get_cached_reply(model, QUESTION).text == "船の話"


def test_images_are_requested_in_a_supported_size(server):
    assert make_backend(server).draw("a cat", 7 / 3, 0).size == (1472, 640)
    assert make_backend(server, picture_sizes=((64, 64), (96, 64), (64, 96))).draw("a cat", 3 / 7, 0).size == (64, 96)
    server.answers["drawing"] = lambda _: {"data": [{"url": f"{server.url}/picture.png"}]}
    with pytest.raises(Refused, match="no image in `b64_json`"):
        make_backend(server).draw("a cat", 1, 0)


def test_the_api_key_is_sent_but_never_stored_or_printed(server, prepare, rows, monkeypatch, tmp_path, contents):
    monkeypatch.setenv("KUMIHAN_API_KEY", KEY)
    server.answers["title"] = respond_in_sequence(f"鍵は{KEY}です", Failure(401, f"Incorrect key: {KEY}"))
    prepare(rows, text_model=server.url, count=1, models={"attempts": 1})
    with pytest.raises(KumihanError, match=r"HTTP 401: Incorrect key: \[key\]; set KUMIHAN_API_KEY") as error:
        make_backend(server).write(QUESTION)
    assert set(server.keys) == {f"Bearer {KEY}"}
    assert KEY not in "".join(traceback.format_exception(error.value))
    assert not any(KEY.encode() in data for data in contents(tmp_path).values())


def test_api_keys_are_selected_by_role_and_host(monkeypatch):
    monkeypatch.delenv("KUMIHAN_API_KEY", raising=False)
    monkeypatch.setenv("OPENAI_API_KEY", "theirs")
    monkeypatch.setenv("KUMIHAN_IMAGE_API_KEY", "pictures")
    assert [_find_api_key("text", "https://api.openai.com/v1"), _find_api_key("text", "http://localhost/v1")] == [
        "theirs",
        "",
    ]
    assert _find_api_key("image", "http://localhost/v1") == "pictures"


def test_openai_account_headers_are_not_sent_to_other_servers(server, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-private")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "proj-private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway-Key: private\nAuthorization: Bearer private")
    make_backend(server).write(QUESTION)
    assert "private" not in server.headers[0]


def test_a_url_with_a_key_is_rejected_without_printing_it(server):
    for url in (server.url.replace("//", f"//me:{KEY}@"), f"{server.url}?key={KEY}"):
        with pytest.raises(KumihanError, match="put the key in KUMIHAN_API_KEY") as error:
            HttpBackend(url, "text", ModelOptions())
        assert KEY not in str(error.value)


def test_the_model_name_is_discovered_and_cached(server):
    server.names = ["a", "b"]
    with pytest.raises(KumihanError, match=r"specify a model as .*/v1#NAME; the server lists a, b"):
        HttpBackend(server.url, "text", ModelOptions())
    server.names = ["/srv/models/small.gguf"]
    assert HttpBackend(server.url.removesuffix("/v1"), "text", ModelOptions()).name == "small.gguf"
    server.stop()
    assert HttpBackend(f"{server.url}/chat/completions", "text", ModelOptions()).model == "/srv/models/small.gguf"
