"""The invoice layout: one synthetic page with its fields and its record."""

import dataclasses
from collections.abc import Iterator
from functools import partial

from ...engine.boxes.pagination import paginate_tree
from ...engine.page import Page
from ...fonts.roles import classify_font
from ..api import PageTemplate, Panel, Style
from ..job import Job, Layout
from ..sampling import sample_bool, sample_choice
from .components import FormComponents
from .field_values import FieldValues
from .graphics import sample_graphics_style
from .itemised_page import build_itemised_page
from .options import InvoiceOptions, validate_recipe
from .parties import FakeDataProvider
from .receipt import build_till_receipt
from .receipt_form import build_receipt_form
from .style import sample_style
from .transaction import sample_transaction


def _generate_pages(job: Job) -> Iterator[Page]:
    rng, options = job.rng, job.options
    kind = sample_choice(rng, options.kinds)
    language = sample_choice(rng, ("en", "en", "en-GB")) if sample_bool(rng, options.english_odds) else "ja"
    style, graphics = sample_style(job, kind, language == "ja"), sample_graphics_style(job, language == "ja")
    fake_data, family = FakeDataProvider(rng, language), style.design.family
    trade = fake_data.sample_trade(shop=family == "roll" or (family == "slip" and sample_bool(rng, 0.4)))
    values = FieldValues(fake_data, trade, kind, sample_transaction(fake_data, trade, kind, options))
    build_body = build_till_receipt if family == "roll" else build_itemised_page
    if family == "slip":
        font = job.sample_font("hand")
        is_handwritten = classify_font(font) == "hand" and sample_bool(rng, 0.5)
        build_body = partial(build_receipt_form, handwriting_font=font if is_handwritten else None)

    while True:  # until the text is small enough to fit one page
        form = FormComponents(style, values, graphics)
        forme, page_info = next(paginate_tree(build_body(form), _build_template(form), form.context))
        if page_info.is_last:
            break
        style = style._replace(font_size=style.font_size - 1, row_height=style.row_height - 2)

    transaction = values.transaction
    terms = {"tax_included": transaction.tax_included, "rounding": transaction.rounding}
    page = forme.lock({"style": style.build_metadata(), "invoice": {"kind": kind, "language": language} | terms})
    regions = dataclasses.replace(page.regions, record=transaction.build_record(page.regions.fields or []))
    yield dataclasses.replace(page, regions=regions)


def _build_template(form: FormComponents) -> PageTemplate:
    style, ornament, band = form.style, form.design.ornament, form.style.margin_y // 3
    top, bottom = (band if ornament in (edge, "both") else 0 for edge in ("head", "foot"))
    left = style.margin_x // 3 if ornament == "side" else 0
    background = Panel(border=(top, 0, bottom, left), border_paint=style.colour or 0.6)
    if ornament == "frame":
        inset = min(style.margin_x, style.margin_y) * 0.45
        background = Panel(border=2 * style.rule_width, border_paint=style.rule_paint, margin=inset)
    is_itemised = form.design.family not in ("roll", "slip")
    footer = form.build_lines("folio", Style(size="0.8em", align="centre", line_height=2)) if is_itemised else None
    paper, margin = (style.width, style.height or "auto"), (style.margin_y, style.margin_x)
    return PageTemplate(paper=paper, margin=margin, footer=footer, background=background)


INVOICE = Layout(
    "invoice",
    _generate_pages,
    body_styles=("mincho", "gothic"),
    options_type=InvoiceOptions,
    uses_corpus=False,
    validate_recipe=validate_recipe,
)
