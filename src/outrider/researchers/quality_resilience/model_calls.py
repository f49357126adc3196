"""Calls of a language model whose prompt asks for something that a line of code does exactly."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from outrider.discover.records import Proposal
from outrider.index.syntax import Tree, quoted, text
from outrider.researchers.quality_resilience import nodes
from outrider.researchers.rules import Rule

NEEDLESS = Rule(
    "needless-model-call", "operability", 0.75, "users who wait and pay for the call",
    "A model is slower and dearer than plain code, and sometimes gets this wrong.",
    "Keep model calls for work that needs judgment.",
)  # fmt: skip

_THE = r"(?:all )?(?:of )?(?:the following|these|this|the|those)"
_FORMAT = r"(?:json|yaml|csv|xml|toml|base64|hex\w*|iso[ -]?8601)"
_CHORES = {
    "sort": rf"sort {_THE} (?:list of )?(?:numbers|integers)"
    r"|sort [^.\n]{0,50}(?:alphabetical|ascending|descending|numerical)",
    "count": r"(?:count (?:the )?(?:number of )?|how many )(?:words|characters|letters|lines|items|elements|rows)\b",
    "do arithmetic": rf"(?:add(?: up)?|sum(?: up)?|multiply) {_THE} (?:\w+ )?(?:numbers|values|prices|amounts)"
    r"|(?:what is|what's|calculate|compute|return) (?:the (?:sum|total|average|mean|product) of|\{\w+\} ?[+*/-] ?\{)",
    "change case": r"(?:convert|change|make|turn|return) [^.\n]{0,40}(?:upper|lower)[ -]?case"
    r"|(?:upper|lower)-?case (?:th|\{)",
    "convert a format": rf"convert {_THE} {_FORMAT} (?:\w+ )?(?:in)?to {_FORMAT}"
    rf"|convert {_THE} date [^.\n]{{0,30}}(?:iso|yyyy)"
    rf"|is {_THE} (?:\w+ )?valid json|(?:base64[ -]encode|pretty-?print) {_THE}",
    "reverse text": rf"reverse {_THE} (?:string|list|text)",
    "remove duplicates": r"remove (?:the |all )?(?:exact )?duplicates from",
}  # fmt: skip
_ASKED = {
    name: re.compile(rf"(?:^\w?[\"'`]+\s*|[.:] |please )(?:{pattern})", re.IGNORECASE)
    for name, pattern in _CHORES.items()
}
_HINT = re.compile(r"openai|anthropic|llm|ollama|gemini|genai|completion|claude|gpt|model", re.IGNORECASE)
_JUDGMENT = re.compile(
    r"relevan|importan|priorit|urgen|quality|sentiment|summar|explain|translat|meaning|similar|best|mention|describ|"
    r"extract|classif|rewrite|image|photo|that (are|is)|which|difficult|hello|test",
    re.IGNORECASE,
)
_MODEL_CALL = re.compile(
    r"\b((completions?|messages|responses) (create|new)|chat completions?|generate (content|text)|llm|gpt|claude|"
    r"ollama|openai|anthropic|(ask|call|query) model|"
    r"(model|client|agent|ai) (invoke|complete|prompt|generate|chat|ask))\b"
)
_LONGEST_PROMPT = 300


def needless(tree: Tree) -> Iterator[Proposal]:
    if not nodes.has(tree, _HINT):
        return
    reported = set()
    for prompt in tree.find(*nodes.STRINGS):
        said = text(prompt)
        if not 12 < len(said) < _LONGEST_PROMPT or " " not in said or prompt.parent is None:
            continue
        chore = next((name for name, pattern in _ASKED.items() if pattern.search(said)), None)
        if not chore or _JUDGMENT.search(said) or prompt.parent.type == "expression_statement":
            continue
        call = _sender(tree, prompt)
        if call and (scope := nodes.scope_of(tree, call)) not in reported and not nodes.is_test_code(call):
            reported.add(scope)
            yield NEEDLESS.finding(
                f"{nodes.label(tree, scope)} asks a model to {chore}",
                [nodes.head(tree, prompt, 4), nodes.head(tree, call, 1)],
                f"The prompt {quoted(prompt)} goes to a model, and asks for nothing that needs judgment.",
                "Replace the call with plain code.",
                nodes.still_there(tree, prompt),
            )


def _sender(tree: Tree, prompt: Node) -> Node | None:
    """The model call that gets the text, directly or through variables and a wrapper in this file."""
    calls = nodes.calls(tree)
    direct = [each for each in calls if _MODEL_CALL.search(nodes.words(each.dotted[-60:]))]
    wrappers = {nodes.name_of(nodes.scope_of(tree, each.node)) for each in direct} - {""}
    sending = [each.node for each in direct + [each for each in calls if each.name in wrappers]]
    scope = nodes.scope_of(tree, prompt)
    carriers = [text(prompt)]
    for name, values in nodes.bound(tree, scope).items():
        if any(
            nodes.mentions(text(value), carrier) or carriers[0] in text(value)
            for value in values
            for carrier in carriers
        ):
            carriers.append(name)
    inside = (node for node in sending if scope.start_byte <= node.start_byte < scope.end_byte)
    for call in inside:
        if carriers[0] in text(call) or any(nodes.mentions(text(call), name) for name in carriers[1:]):
            return call
    return None
