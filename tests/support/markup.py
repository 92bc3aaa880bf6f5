"""Rendered Markdown on a page, for comparing one page with another."""

from playwright.sync_api import expect

SERIALIZE = """roots => roots.map((root) => [...root.childNodes].map(function serialize(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  const attributes = [...node.attributes].map(({ name, value }) => ` ${name}="${value}"`).sort().join("");
  return `<${node.localName}${attributes}>${[...node.childNodes].map(serialize).join("")}</${node.localName}>`;
}).join(""))"""


def markup(page):
    """The elements, attributes and text in each row, once its diagrams are drawn."""
    expect(page.locator(".diagram:not(:has(> figure, > p))")).to_have_count(0)
    return page.locator("[data-row] .md").evaluate_all(SERIALIZE)
