"""The queue of articles that have not been placed on a page."""

from collections.abc import Iterable, Iterator

from .content import Content


class ArticleQueue[Article]:
    """An article is built, and therefore shaped, only when `peek` reaches it."""

    def __init__(self, articles: Iterator[Article]) -> None:
        self._articles = articles
        self.pending: list[Article] = []

    def peek(self, index: int) -> Article | None:
        while len(self.pending) <= index and (article := next(self._articles, None)):
            self.pending.append(article)
        return self.pending[index] if index < len(self.pending) else None


def deduplicate_titles(contents: Iterable[Content]) -> Iterator[Content]:
    """Drop a title that an earlier record had, so that records from one work do not repeat a headline."""
    seen = set()
    for content in contents:
        yield content._replace(title=None) if content.title in seen else content
        seen.add(content.title if content.is_start else None)
