"""The text of one page: the templates of `wording.toml`, filled with its parties, dates and amounts."""

import calendar
import re
from datetime import date, timedelta

from ..api import FieldValue
from ..dates import format_weekday, get_era_year
from ..sampling import sample_bool, sample_choice, sample_int
from .options import Kind
from .parties import Address, FakeDataProvider
from .transaction import REDUCED_RATE, Item, Transaction
from .vocabulary import Trade, expand_choices, load_table, sample_digits

_FIRST_DAY, _DAY_COUNT = date(2023, 11, 1), 1400  # qualified invoices began in October 2023
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_PLACEHOLDER = re.compile(r"<([\w:]+)>")
_RATE_PLACEHOLDER = re.compile("<rate|<taxable")
_FULL_WIDTH = str.maketrans("0123456789", "０１２３４５６７８９")
_FIELDS = {name: field for field, names in load_table("wording")["fields"].items() for name in names}


Phrase = tuple[str | FieldValue, ...]
Variables = dict[str, str | None]


class FieldValues:
    """All sampling happens in the constructor, so repeated layout attempts have the same text."""

    def __init__(self, fake_data: FakeDataProvider, trade: Trade, kind: Kind, transaction: Transaction) -> None:
        rng, self.is_japanese, self._fake_data = fake_data.rng, fake_data.is_japanese, fake_data
        wording = _load_wording(fake_data.language, kind, transaction.tax_included)
        self.wording = {key: expand_choices(rng, text) for key, text in wording.items()}
        self.company, self.staff = fake_data.sample_company(trade), [fake_data.sample_person() for _ in range(3)]
        self._is_british = fake_data.language == "en-GB"
        self._is_full_width = self.is_japanese and "年" in self.wording["date"] and sample_bool(rng, 0.15)
        self._day = _FIRST_DAY + timedelta(sample_int(rng, (0, _DAY_COUNT)))
        self._previous_percent = sample_int(rng, (40, 160))
        self.variables = self._sample_issuer() | self._sample_recipient() | self._sample_details(trade)
        self.variables |= {":": self.wording["colon"], "basis": self.wording["basis"]}
        if self.is_japanese:
            self.variables["tax_name"] = "内消費税" if transaction.tax_included else "消費税"
        self.set_transaction(transaction)

    def set_transaction(self, transaction: Transaction) -> None:
        """Replace the amount variables with those of `transaction`."""
        self.transaction, total = transaction, transaction.total
        banknote = 1000 if total < 10_000 or not self.is_japanese else 5000
        tendered, previous = -(-total // banknote) * banknote, total * self._previous_percent // 100
        amounts = {"subtotal": transaction.subtotal, "tax": transaction.tax, "total": total, "paid": total}
        amounts |= {"tendered": tendered, "change": tendered - total, "previous": previous, "zero": 0}
        self.variables |= {name: self._format_money(amount) for name, amount in amounts.items()}
        self.variables["grand"] = self._format_money(total, "grand")
        has_reduced_rate = any(item.rate == REDUCED_RATE for item in transaction.items)
        self.variables["mark"] = self.wording["reduced"].strip() if has_reduced_rate else None
        self._rates: list[Variables] = [
            {"rate": f"{rate:g}", "taxable": self._format_money(taxable), "rate_tax": self._format_money(tax)}
            for rate, taxable, tax in transaction.brackets
        ]

    def get_rows(self, key: str) -> list[list[Phrase]]:
        """Return the cells of each line of the template `key`, or no rows if this kind of page has no such template."""
        rows = [
            [self.fill_template(cell, extra) for cell in line.split("\t")]
            for line in self.wording.get(key, "").splitlines()
            for extra in (self._rates if _RATE_PLACEHOLDER.search(line) else [{}])
        ]
        return [row for row in rows if all(row)]

    def get_lines(self, key: str) -> list[Phrase]:
        """Return the rows of the template `key`, each label joined to its value by a colon."""
        colon, rows = self.wording["colon"], self.get_rows(key)
        return [(*label, " " if label == ("No.",) else colon, *value[0]) if value else label for label, *value in rows]

    def get_phrase(self, key: str) -> Phrase:
        return self.fill_template(self.wording.get(key, ""))

    def fill_template(self, template: str, extra: Variables | None = None) -> Phrase:
        """Substitute the variables of the page and of `extra`. The result is empty if one of them is None."""
        spans = []
        for index, part in enumerate(_PLACEHOLDER.split(template)):
            text = part if index % 2 == 0 else extra[part] if extra and part in extra else self.variables[part]
            if text is None:
                return ()
            if text:
                spans.append(FieldValue(_FIELDS[part], text) if index % 2 and part in _FIELDS else text)
        return tuple(spans)

    def get_item_variables(self, number: int, item: Item) -> Variables:
        return {
            "row": str(number),
            "day": _format_date(self._day - timedelta(item.age_days), self.wording["short_date"]),
            "code": item.code or None,
            "item_description": item.description,
            "reduced": self.wording["reduced"] if item.rate == REDUCED_RATE else "",
            "item_quantity": f"{item.quantity:,g}" if item.quantity else None,
            "note": item.note or None,
            "unit": item.unit,
            "item_unit_price": self._format_money(item.price, "price") if item.price else None,
            "bare_price": self._format_money(item.price, "bare") if item.price else None,
            "item_amount": self._format_money(item.amount, "price"),
            "rate": f"{item.rate:g}",
        }

    def _format_money(self, amount: int, key: str = "money") -> str:
        number = f"{abs(amount):,}" if self.is_japanese else f"{abs(amount) / 100:,.2f}"
        text = self.wording.get(key, "*").replace("*", number).replace("¤", "£" if self._is_british else "$")
        return self.wording["minus"] * (amount < 0) + text

    def _format_date(self, day: date) -> str:
        text = _format_date(day, self.wording["date"])
        return text.translate(_FULL_WIDTH) if self._is_full_width else text

    def _sample_address_variables(self, prefix: str, address: Address) -> Variables:
        rng, street = self._fake_data.rng, f"{address.numbers[0]} {address.street}"
        if self.is_japanese:
            street = address.region + address.city + address.format_block(spelled=sample_bool(rng, 0.3))
        return {
            f"{prefix}postcode": address.postcode,
            f"{prefix}address": street,
            f"{prefix}building": address.building if sample_bool(rng, 0.45) else None,
            f"{prefix}city": ", ".join(filter(None, (address.city, address.region))),
        }

    def _sample_issuer(self) -> Variables:
        fake_data, company, is_british = self._fake_data, self.company, self._is_british
        expand, vocabulary, address = fake_data.expand_pattern, fake_data.vocabulary, fake_data.sample_address()
        phone, domain = fake_data.sample_phone(address), fake_data.sample_domain(company)
        registration = fake_data.sample_registration_number()
        if sample_bool(fake_data.rng, 0.1):
            registration = "-".join(re.findall(r"T\d|\d{4}", registration))
        return self._sample_address_variables("", address) | {
            "issuer": company.text,
            "brand": company.brand.text,
            "shop": f"{address.street}店",
            "phone": phone,
            "fax": f"{phone[:-2]}{(int(phone[-2:]) + 1) % 100:02}",
            "email": f"{expand(vocabulary.mailbox)}@{domain}",
            "url": expand("{https://|www.|https://www.}") + domain,
            "registration": registration,
            "vat": fake_data.sample_vat_number() if is_british else None,
            "tax_id": None if is_british else expand("{1|2|3|5|8}{2|3|4|5}-#######"),
            "tax_name": "VAT" if is_british else expand("{Tax|Sales Tax}"),
            "person": self.staff[0].text,
            "clerk": (self.staff[0].family if self.is_japanese else self.staff[0].given).text,
            "bank": expand(vocabulary.bank),
            "branch": expand(vocabulary.branch),
            "account": sample_digits(fake_data.rng, 7 if self.is_japanese else 8 if is_british else 10),
            "holder": company.account_holder,
        }

    def _sample_recipient(self) -> Variables:
        fake_data, expand, company = self._fake_data, self._fake_data.expand_pattern, self.company
        is_individual, person = sample_bool(fake_data.rng, 0.12), fake_data.sample_person()
        while company.stem == self.company.stem:
            company = fake_data.sample_company(fake_data.sample_trade(shop=False))
        return self._sample_address_variables("to_", fake_data.sample_address()) | {
            "recipient": person.text if is_individual else company.text,
            "honorific": "様" if is_individual else "御中",
            "contact": None if is_individual else person.text,
            "department": None if is_individual else expand(fake_data.vocabulary.department),
            "to_email": f"{expand(fake_data.vocabulary.mailbox)}@{fake_data.sample_domain(company)}",
            "customer": expand("{C-#####|######|^##-###}"),
            "order": expand("{PO-#####|#######|^^####}"),
        }

    def _sample_details(self, trade: Trade) -> Variables:
        rng, expand, due = self._fake_data.rng, self._fake_data.expand_pattern, self._day + timedelta(30)
        if self.is_japanese and sample_bool(rng, 0.7):
            due = due.replace(day=calendar.monthrange(due.year, due.month)[1])
        hour, minute = sample_int(rng, (8, 21)), sample_int(rng, (0, 59))
        return {
            "number": expand(_format_date(self._day, self.wording["number"])),
            "date": self._format_date(self._day),
            "due": self._format_date(due),
            "later": self._format_date(self._day + timedelta(sample_int(rng, (35, 70)))),
            "time": self.wording["time"].replace("%H", f"{hour:02}").replace("%M", f"{minute:02}"),
            "subject": expand(trade.subject),
            "remark": expand(sample_choice(rng, self._fake_data.vocabulary.remarks)),
        }


def _load_wording(language: str, kind: Kind, tax_included: bool) -> dict[str, str]:
    wording = load_table("wording")
    base, regional = wording[language[:2]], wording[language] if language == "en-GB" else {}
    names = (kind, "included", f"{kind}_included") if tax_included else (kind,)
    tables = [base, *(base.get(name, {}) for name in names), regional]
    return {key: text for table in tables for key, text in table.items() if isinstance(text, str)}


def _format_date(day: date, pattern: str) -> str:
    """Format `day` in any locale. %e and %o are the unpadded day and month, %E the era year and %J the weekday."""
    month = _MONTHS[day.month - 1]
    parts = {"Y": day.year, "y": day.year % 100, "m": f"{day.month:02}", "d": f"{day.day:02}", "B": month}
    parts |= {"b": month[:3], "o": day.month, "e": day.day, "E": get_era_year(day)[1], "J": format_weekday(day)[0]}
    return re.sub(r"%(\w)", lambda code: str(parts[code[1]]), pattern)
