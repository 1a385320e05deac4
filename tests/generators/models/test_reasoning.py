"""Replies that the token limit truncates during or after reasoning."""

import pytest
from model_server import Failure, make_completion, make_valid_response

from kumihan.generators.model_options import ModelOptions
from kumihan.generators.models.client import ModelClient
from kumihan.generators.models.response_validation import TITLE, strip_reasoning
from kumihan.generators.models.roles import Question, Reply

QUESTION = Question("題名を。", 7, 20, 0.5)
HIDDEN_TOKENS = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 106}
COUNTED_TOKENS = {"completion_tokens_details": {"reasoning_tokens": 94}}


@pytest.fixture
def prepare_title(server, prepare, jsonl):
    """Serves `truncated` under the title's own token limit, and `extended` under a larger one."""

    def run_prepare(truncated, extended, **options):
        server.answers["title"] = lambda body: extended if body["max_tokens"] > TITLE.max_tokens else truncated
        result, [row] = prepare(jsonl({"text": "港の話。"}), text_model=server.url, models={"attempts": 1, **options})
        return row.get("title"), result.notes[1]

    return run_prepare


@pytest.mark.parametrize(
    ("truncated", "extended"),
    [
        (make_completion("Okay, the user wants", "length"), "Okay, the user wants a title.</think>港町の朝"),
        (make_completion("本文を読む\n次に", "length"), "本文を読む\n次に考える。\n</think>\n\n港町の朝"),
        (make_completion("港か", "length"), make_completion("港町の朝", reasoning="港か、朝か。")),
        (make_completion("港町", "length", reasoning="港か"), "港町の朝"),
        (make_completion("港町", "length", reasoning_content="港か"), "港町の朝"),
        (make_completion("港町", "length", HIDDEN_TOKENS), "港町の朝"),
        (make_completion("港町", "length", COUNTED_TOKENS), "港町の朝"),
        (make_completion([{"type": "reasoning", "text": "港か"}, {"text": "港町"}], "length"), "港町の朝"),
        (make_completion("<think>港か</think>港町", "length"), "<think>港か</think>港町の朝"),
        (make_completion("<|channel>thought\n港か", "length"), "<|channel>thought\n港か<channel|>港町の朝"),
        (make_completion(None, "length"), "港町の朝"),
    ],
)
def test_a_truncated_reply_is_requested_again_with_reasoning_tokens(server, prepare_title, truncated, extended):
    assert prepare_title(truncated, extended) == ("港町の朝", "Titles: 1 used")
    assert [body["max_tokens"] for body in server.requests] == [TITLE.max_tokens, TITLE.max_tokens + 4096]


@pytest.mark.parametrize("extended", ["港町の朝", Failure(400, "max_tokens exceeds the context length")])
def test_the_token_limit_holds_for_a_model_that_does_not_reason(prepare_title, extended):
    expected_note = "Titles: 1 taken from the text (rejected: 1 too long)"
    assert prepare_title(make_completion("港町", "length"), extended) == (None, expected_note)


def test_zero_reasoning_tokens_disables_the_second_request(server, prepare_title):
    assert prepare_title(make_completion("港町", "length", reasoning="港か"), "港町の朝", reasoning_tokens=0)[0] is None
    assert len(server.requests) == 1


def test_a_local_model_that_did_not_reason_gets_one_request():
    questions, reply = [], Reply("港町", cut=True, reasoned=False)
    assert (
        ModelClient(ModelOptions()).request_with_reasoning_budget(
            QUESTION, lambda sent: questions.append(sent) or reply
        )
        == reply
    )
    assert questions == [QUESTION]


def test_reasoning_is_stripped_from_an_article(server, prepare, topics):
    server.answers["article"] = lambda body: (
        f"<|channel>thought\n構成を考える。\n\n<channel|>{make_valid_response(body)}"
    )
    _, [row] = prepare(topics=topics("茶"), text_model=server.url)
    assert row["text"].startswith("茶は") and "channel" not in row["text"]


@pytest.fixture(scope="module")
def tokenizer():
    from tokenizers import Tokenizer, models
    from transformers import PreTrainedTokenizerFast

    backend = Tokenizer(models.WordLevel({"thought": 0, "plan": 1, "answer": 2}))
    backend.add_special_tokens(["<|channel>", "<channel|>", "[THINK]", "[/THINK]", "<eos>"])
    return PreTrainedTokenizerFast(tokenizer_object=backend)


@pytest.mark.parametrize(
    ("prompt", "tokens", "cut", "expected_answer", "expected_reasoned"),
    [
        ("assistant\n", "<|channel> thought plan <channel|> answer <eos>", False, "answer", True),
        ("assistant\n", "[THINK] plan", True, "", True),
        ("assistant\n<think>\n", "plan", True, "", True),
        ("assistant\n[THINK]", "plan [/THINK] answer", True, "answer", True),
        ("assistant\n<think>\n\n</think>\n\n", "answer", True, "answer", False),
        ("assistant\n", "answer <eos>", False, "answer", False),
    ],
)
def test_a_local_reply_keeps_its_reasoning_delimiters(
    tokenizer, prompt, tokens, cut, expected_answer, expected_reasoned
):
    from kumihan.generators.models.text_backend import decode_reply, find_open_delimiter

    token_ids = tokenizer.convert_tokens_to_ids(tokens.split())
    reply = decode_reply(tokenizer, token_ids, find_open_delimiter(prompt), cut=cut)
    assert (strip_reasoning(reply.text), reply.reasoned) == (expected_answer, expected_reasoned)
