"""Fine-tunes a vision-language model as the Synth-JDoc paper does: all weights, batches of 32, AdamW at 2e-5.

python examples/vlm/finetune.py Qwen/Qwen3-VL-8B-Instruct data/train -o tuned
"""

from typing import Any

import torch
from chat import build_parser, encode_conversation, load_model
from transformers import Trainer, TrainingArguments

from kumihan.generators.datasets.exports.chat import PLACEHOLDER
from kumihan.generators.datasets.reading import Dataset, Row

IGNORE_INDEX = -100  # by the loss


def main() -> None:
    parser = build_parser(__doc__)
    parser.add_argument("--batch", type=int, default=32, help="pages for each step, over all devices")
    parser.add_argument("--rate", type=float, default=2e-5)
    parser.add_argument("--steps", type=int, default=-1, help="default: one epoch")
    parser.add_argument("--deepspeed", help="its JSON settings, for a model that is too large for one GPU")
    arguments = parser.parse_args()
    settings = TrainingArguments(
        arguments.output,
        per_device_train_batch_size=1,  # pages differ in size, so batches use gradient accumulation
        learning_rate=arguments.rate,
        num_train_epochs=1,
        max_steps=arguments.steps,
        bf16=torch.cuda.is_available(),
        gradient_checkpointing=torch.cuda.is_available(),
        deepspeed=arguments.deepspeed,
        logging_steps=1,
        save_strategy="no",
        remove_unused_columns=False,
        report_to="none",
    )
    settings.gradient_accumulation_steps = max(arguments.batch // settings.world_size, 1)
    dataset = Dataset(arguments.dataset)
    model, processor = load_model(arguments, "float32")

    def collate_rows(rows: list[Row]) -> dict[str, Any]:
        """Encode one page, masking the prompt out of the loss."""
        image = dataset.image(rows[0])
        inputs = encode_conversation(processor, image, rows[0].text)
        labels = inputs["input_ids"].clone()
        labels[:, : encode_conversation(processor, image)["input_ids"].shape[1]] = IGNORE_INDEX
        return {**inputs, "labels": labels}

    rows = [row for row in dataset if not PLACEHOLDER.search(row.text)]
    trainer = Trainer(model, settings, collate_rows, rows, processing_class=processor)
    trainer.train()
    trainer.save_model()


if __name__ == "__main__":
    main()
