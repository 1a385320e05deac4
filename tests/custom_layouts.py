"""A user's project with a small layout for each kind of reference."""

CARD = """\
import msgspec

from kumihan.engine.document import Paragraph, ParagraphStyle, TextStyle
from kumihan.engine.forme import Forme
from kumihan.engine.geometry import Box, Frame
from kumihan.engine.textbox import TextBox
from kumihan.layouts.job import Layout

STYLE = {"direction": "horizontal", "columns": 1}


class Options(msgspec.Struct):
    greeting: str = "こんにちは"


def generate_pages(job):
    forme = Forme(300, 100)
    paragraph = Paragraph(job.options.greeting, ParagraphStyle(TextStyle(job.font, job.body_size((16, 30)))))
    TextBox(paragraph, "horizontal").impose(forme, Frame(Box(10, 10, 290, 90), "horizontal"))
    yield forme.lock({"style": STYLE})


CARD = Layout("file", generate_pages, options_type=Options, uses_corpus=False)
"""
TREE = """\
from kumihan.layouts import Text, TreeLayout


class Card(TreeLayout):
    name = "tree"

    def build_tree(self, context):
        return Text(context.title)
"""
TOML = 'body = {type = "text", text = ["宛先", {bind = "person.name"}]}'
_PACKAGE_CARD = """\
from pathlib import Path

from . import base

GREETING = Path(__file__).with_name("greeting.txt")
CARD = base.CARD._replace(name="package", options=base.Options(GREETING.read_text("utf-8")), files=(GREETING,))
"""
_FILES = {
    "cards/card.py": CARD,
    "cards/form.toml": TOML,
    "card_tree.py": TREE,
    "card_module.py": CARD.replace('"file"', '"module"'),
    "stationery/base.py": CARD,
    "stationery/cards.py": _PACKAGE_CARD,
    "stationery/greeting.txt": "拝啓",
    "site-packages/card_plugin/__init__.py": CARD.replace('"file"', '"plugin"'),
    "site-packages/card_plugin-1.dist-info/METADATA": "Name: card-plugin\nVersion: 1\n",
    "site-packages/card_plugin-1.dist-info/entry_points.txt": "[kumihan.layouts]\ninstalled = card_plugin:CARD\n",
}
# The name of each reference's layout. The entry point needs the project's `site-packages` on `sys.path`.
REFERENCES = {
    "cards/card.py:CARD": "file",
    "cards/form.toml": "form",
    "card_tree:Card": "tree",
    "card_module:CARD": "module",
    "stationery.cards:CARD": "package",
    "installed": "plugin",
}


def write_layouts(directory):
    for name, text in _FILES.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text, "utf-8")
