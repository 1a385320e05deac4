"""A layout in Python: `kumihan generate --layout examples/newsletter.py:Newsletter -n 10 -o newsletters`."""

from kumihan.layouts import (
    FieldValue,
    LayoutContext,
    Node,
    PageInfo,
    PageTemplate,
    Panel,
    Row,
    Rule,
    Stack,
    Style,
    Text,
    ThemeRanges,
    TreeLayout,
)


def build_footer(page: PageInfo) -> Node:
    return Text(f"－{page.number}－", role="page_number", align="centre", margin=("4mm", 0))


class Newsletter(TreeLayout):
    name = "newsletter"
    template = PageTemplate(paper="A5", margin=("13mm", "12mm", "16mm", "12mm"), footer=build_footer)
    theme = ThemeRanges(points=(9, 10.5), vertical_probability=0.5)

    def build_tree(self, context: LayoutContext) -> Node:
        editor = context.person
        masthead = Panel(
            Text(context.title, role="title", overflow="shrink"),
            padding=("0.7em", "1em"),
            background="accent",
            radius=context.sample_choice([0, "2mm"]),
        )
        issue = Text(f"第{context.sample_int(1, 99)}号", inline_size="auto")
        publisher = Text(["発行　", FieldValue("publisher", editor.company)], align="end")
        lead = Text(context.sample_phrase(long=True), role="lead", style=Style("gothic", colour="accent"))
        return Stack(
            [
                masthead,
                Row([issue, publisher], style="small"),
                Row([context.sample_image(inline_size="40%", block_size="30mm"), lead], "1em", "centre"),
                Rule(paint="accent"),
                context.build_flow(columns=2, column_rule=0.3, balance=True),
            ],
            gap="0.7em",
        )
