"""Reads a report without a browser."""

import base64
from html.parser import HTMLParser
from xml.etree import ElementTree


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.images, self._texts = [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag == "img":
            self.images.append(dict(attributes))

    def handle_data(self, data):
        if self.cdata_elem is None:
            self._texts.append(data)

    @property
    def text(self):
        return " ".join("".join(self._texts).split())

    @property
    def drawn_text(self):
        """The text in the plots."""
        sources = (base64.b64decode(image["src"].partition(",")[2]) for image in self.images)
        texts = (text for svg in sources for text in ElementTree.fromstring(svg).itertext())
        return " ".join(" ".join(texts).split())
