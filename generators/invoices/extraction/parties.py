"""Identifies the issuer and the recipient, and the unlabelled lines of their addresses and bank accounts."""

import re

from ....layouts.invoice.fields import FieldName
from ..values.names import is_department
from .patterns import HONORIFIC, LEGAL_FORM, match_field
from .token_grid import Token, TokenGrid, measure_gap
from .vocabulary import JAPANESE, MONEY_CUES, fold_text, make_key

_NAME_FIELDS = ("organisation", "person", "text")
_CONTACT_FIELDS = ("address", "postal_code", "phone", "email", "url", "registration_number")
_PLAIN_DEPARTMENT = re.compile(r"(?!担当)[一-龥]{2,5}[部課]|[A-Z][ A-Za-z.]+")  # 営業部 is all form words


def classify_parties(grid: TokenGrid) -> None:
    _classify_accounts(grid)
    _classify_addresses(grid)
    _classify_addressees(grid)
    _classify_letterheads(grid)
    _classify_wordmarks(grid)
    names = grid.select_tokens("issuer", "recipient")
    parties: dict[str, FieldName | None] = {make_key(token.text): token.field for token in names}
    for token in names:
        if len(key := make_company_key(token.text)) > 2:
            parties.setdefault(key, token.field)
    for token in grid:
        if token.field in _NAME_FIELDS or (token.kind == "wording" and len(make_key(token.text)) > 3):
            token.field = parties.get(make_key(token.text)) or token.field
        is_untyped = token.field == "text" or (token.is_static and not token.field)
        if is_untyped and _PLAIN_DEPARTMENT.fullmatch(token.text) and is_department(token.text):
            token.field = "organisation"


def make_company_key(name: str) -> str:
    """Return the comparison key of `name` without its legal form."""
    return make_key(LEGAL_FORM.sub("", fold_text(name)))


def _is_short_text(token: Token) -> bool:
    return token.field == "text" and len(token.text) < 48 and not re.search(r"[。:：]|[a-z]{4}[.!]$", token.text)


def _skip_label(grid: TokenGrid, token: Token | None, max_gap: float) -> Token | None:
    """Return the token beside `token` if that is a label with one within `max_gap`, and otherwise `token`."""
    return (grid.find_next(token, max_gap) or token) if token and token.is_static else token


def _find_previous_value(grid: TokenGrid, token: Token) -> Token | None:
    """Return the value before `token` in its row, or else on the line above."""
    left = next((other for other in grid.list_before(token) if not other.is_static), None)
    if left and measure_gap(left, token) < 6:
        return left
    return _skip_label(grid, grid.find_above(token, 1), 1)


def _classify_accounts(grid: TokenGrid) -> None:
    for token in grid:
        previous = _find_previous_value(grid, token)
        if not previous or previous.field not in ("bank", "account_number"):
            continue
        label = grid.find_left_label(token)
        is_customer_number = label and label.cue == "customer_number"
        is_kana_name = token.field in _NAME_FIELDS and re.fullmatch(r"[ァ-ヿｦ-ﾟ\W]+", token.text)
        if token.field == "text" and re.search(r"[支本]店|営業部|出張所|branch", token.folded):
            token.field = "bank"
        elif token.field == "identifier" and re.fullmatch(r"\d{6,12}", token.text) and not is_customer_number:
            token.field = "account_number"
        elif previous.field == "account_number" and not label and is_kana_name:
            token.field = "account_holder"


def _classify_addresses(grid: TokenGrid) -> None:
    for token in (*reversed([*grid]), *grid):  # propagate upwards, then downwards
        previous, below = _find_previous_value(grid, token), grid.find_below(token, 1)
        after = grid.find_next(token)
        if token.field == "text" and len(token.text) == 1 and after and after.field == "postal_code":
            token.text, token.kind, token.field = "〒", "wording", None
        if not _is_short_text(token) or _find_honorific(grid, token):
            continue
        has_digit = bool(re.search(r"\d", token.text))
        is_first_line = below and below.field == "address" and has_digit and not JAPANESE.search(token.text)
        is_continuation = previous and (previous.field == "postal_code" or (previous.field == "address" and has_digit))
        if is_first_line or is_continuation:
            token.field = "address"


def _find_honorific(grid: TokenGrid, token: Token) -> str:
    after = grid.find_next(token, 12)
    match = after and after.is_static and HONORIFIC.search(after.folded)
    return match[0] if match else ""


def _classify_addressees(grid: TokenGrid) -> None:
    """A company takes precedence over its staff: in `A社 / 山田 様` the recipient is A社."""
    candidates = grid.select_tokens(*_NAME_FIELDS, "address", "bank", "identifier", "url", "recipient")
    addressees = [token for token in candidates if _find_honorific(grid, token)]
    for token in addressees:
        is_company = token.field == "organisation" or "御" in _find_honorific(grid, token)
        token.field = "recipient" if token.field == "recipient" else "organisation" if is_company else "person"
    if grid.select_tokens("recipient"):
        return
    short_labels = (token for token in grid if token.is_static and len(token.text) < 12)
    honorifics = [token for token in short_labels if HONORIFIC.search(token.folded)]
    for token in sorted(addressees, key=lambda token: token.field != "organisation") + honorifics:
        is_company = token.field == "organisation" and not is_department(token.text)
        company = token if is_company else _find_preceding_company(grid, token)
        label = grid.find_left_label(token)
        if company or (token.field and not (label and label.cue == "person")):
            (company or token).field = "recipient"
            return


def _find_preceding_company(grid: TokenGrid, token: Token) -> Token | None:
    above = next((other for other in grid.list_before(token)[::-1] if measure_gap(other, token) < 15), token)
    for _ in range(4):
        if above is None or (above.field == "organisation" and above is not token and not is_department(above.text)):
            return above
        above = grid.find_above(above, 1.3)
    return None


def _is_above_contacts(grid: TokenGrid, token: Token) -> bool:
    """Return whether contact details follow `token`, with at most a person and a department in between."""
    below: Token | None = token
    for _ in range(3):
        below = _skip_label(grid, below and grid.find_below(below, 2), 2)
        if below and below.field != "person" and not is_department(below.text):
            return below.field in _CONTACT_FIELDS
    return False


def _find_block_name(grid: TokenGrid, token: Token) -> Token | None:
    """Return the name that heads a block of contact details: `token`, or the one above if `token` is a branch."""
    above, below = grid.find_above(token, 1), grid.find_below(token, 1)
    is_title_case = re.fullmatch(r"[A-Z][a-z]+( [A-Z][a-z]+)+", token.text)
    is_form_name = token.kind == "wording" and not token.cue and is_title_case and below and below.field == "address"
    is_name = token.field in ("organisation", "person") or _is_short_text(token) or is_form_name
    if above and token.field == "text" and token.text.endswith("店") and above.field in (*_NAME_FIELDS, "issuer"):
        token.field = "organisation"
        return above
    in_block = above and above.field in ("recipient", "issuer", "organisation") and token.field != "organisation"
    if not is_name or in_block or _is_labelled(grid, token) or is_department(token.text):
        return None
    return token if token.field == "organisation" or _is_above_contacts(grid, token) else None


def _classify_letterheads(grid: TokenGrid) -> None:
    """Without labels, the first name with an address is the issuer and the second is the recipient."""
    consignees = [token for token in grid.select_tokens("organisation") if grid.find_cue(token, {"consignee"})]
    if consignees and not grid.select_tokens("recipient"):
        consignees[0].field = "recipient"
    names = [name for token in grid if (name := _find_block_name(grid, token))]
    top = [token for token in grid if token.row < 4 and _is_short_text(token) and not _is_labelled(grid, token)]
    top = [token for token in top if not re.search(r"\d{3}", token.text)]
    assigned = {make_company_key(token.text) for token in grid.select_tokens("issuer", "recipient")}
    names.sort(key=lambda token: (token.field != "organisation" and bool(JAPANESE.search(token.text)), token.page))
    for field in ("issuer", "recipient"):
        names = [token for token in names if make_company_key(token.text) not in {"", *assigned}]
        if grid.select_tokens(field):
            continue
        if field == "issuer":
            candidates = names or sorted(top, key=lambda token: -token.box.height)
        else:
            candidates = [name for name in names if _is_above_contacts(grid, name)]
        for token in candidates[:1]:
            token.field = field
            assigned.add(make_company_key(token.text))
    for token in names:
        if token.field in ("text", None):
            token.field = match_field(token.text) or "organisation"


def _classify_wordmarks(grid: TokenGrid) -> None:
    """Classify as issuer a Latin word that is part of the issuer's name or is next to its Japanese name."""
    for issuer in grid.select_tokens("issuer"):
        for token in grid.select_tokens("text"):
            if re.fullmatch(r"[A-Za-z]{3,}", token.text):
                near = token.page == issuer.page and abs(token.box.y - issuer.box.y) < 4 * issuer.box.height
                beside = near and token.box.measure_overlap(issuer.box) > -4 * issuer.box.height
                if token.folded in make_company_key(issuer.text) or (beside and JAPANESE.search(issuer.text)):
                    token.field = "issuer"


def _is_labelled(grid: TokenGrid, token: Token) -> bool:
    left, above = grid.find_left_label(token), grid.find_above(token)
    beside = left and left.cue not in MONEY_CUES and measure_gap(left, token) < 3
    is_below_label = above and above.is_static and above.cue in ("consignee", "terms", "subject", "bank")
    return bool(beside or is_below_label or _find_honorific(grid, token))
