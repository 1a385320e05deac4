"""Transcribe a dataset with a vision-language model, greedily as in the Synth-JDoc paper, and score the result.

python examples/vlm/predict.py tuned data/test -o predictions.jsonl
"""

import json
from pathlib import Path

import torch
from chat import build_parser, encode_conversation, load_model

import kumihan
from kumihan.generators.datasets.reading import Dataset


def main() -> None:
    parser = build_parser(__doc__)
    parser.add_argument("--tokens", type=int, default=4096, help="the longest answer")
    arguments = parser.parse_args()
    dataset = Dataset(arguments.dataset)
    model, processor = load_model(arguments, "auto" if torch.cuda.is_available() else "float32")
    model.to("cuda" if torch.cuda.is_available() else "cpu")
    with Path(arguments.output).open("x", encoding="utf-8") as file:
        for row in dataset:
            inputs = encode_conversation(processor, dataset.image(row)).to(model.device, model.dtype)
            tokens = model.generate(**inputs, do_sample=False, max_new_tokens=arguments.tokens)
            answer = processor.decode(tokens[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
            print(json.dumps({"id": row.id, "pred": answer}, ensure_ascii=False), file=file, flush=True)
    result = kumihan.score(arguments.dataset, arguments.output)
    for name, score in (("Raw", result.raw), ("Without repetition", result.without_repetition)):
        print(f"{name}: CER {score.cer:.1f}%, BLEU {score.bleu:.1f}")


if __name__ == "__main__":
    main()
