; Definitions are calls of macros, so most patterns here test a word.

(comment) @comment
((unary_operator operator: "@" operand: (call target: (identifier) @_word (arguments [(string) (sigil)]))) @docstring
  (#eq? @_word "moduledoc"))
((unary_operator operator: "@" operand: (call target: (identifier) @_word (arguments [(string) (sigil)]))) @doc
  (#any-of? @_word "doc" "typedoc"))
((unary_operator operator: "@" operand: (call target: (identifier) @_word (arguments [(boolean) (keywords)]))) @prefix
  (#eq? @_word "doc"))
((unary_operator operator: "@" operand: (call target: (identifier) @_word)) @prefix (#eq? @_word "spec"))
((unary_operator operator: "@" operand: (call target: (identifier) @_word)) @decorator
  (#any-of? @_word "impl" "deprecated" "tag"))

((call target: (identifier) @_word (arguments . (alias) @name)) @module (#eq? @_word "defmodule") (#set! qualified))
((call target: (identifier) @_word (arguments . (alias) @name)) @interface (#eq? @_word "defprotocol") (#set! qualified))
((call target: (identifier) @_word (arguments (keywords (pair value: (alias) @name)))) @extension (#eq? @_word "defimpl"))
((call
  target: (identifier) @_word
  (arguments . [
    (identifier) @name
    (call target: (identifier) @name)
    (binary_operator left: [(identifier) @name (call target: (identifier) @name)] operator: "when")
  ])) @function
  (#any-of? @_word "def" "defp" "defdelegate" "defn" "defnp") (#set! clause))
((call
  target: (identifier) @_word
  (arguments . [
    (identifier) @name
    (call target: (identifier) @name)
    (binary_operator left: [(identifier) @name (call target: (identifier) @name)] operator: "when")
  ])) @macro
  (#any-of? @_word "defmacro" "defmacrop" "defguard" "defguardp") (#set! clause))
((call target: (identifier) @_word (arguments . (string) @name) (do_block)) @function (#eq? @_word "test"))
((unary_operator
  operator: "@"
  operand: (call
    target: (identifier) @_word
    (arguments (binary_operator left: [(identifier) @name (call target: (identifier) @name)] operator: "::")))) @type
  (#any-of? @_word "type" "typep" "opaque"))
((unary_operator
  operator: "@"
  operand: (call
    target: (identifier) @_word
    (arguments (binary_operator left: (call target: (identifier) @name) operator: "::")))) @function
  (#eq? @_word "callback"))
((unary_operator operator: "@" operand: (call target: (identifier) @name)) @skip
  (#any-of? @name
    "moduledoc" "doc" "typedoc" "spec" "type" "typep" "opaque" "callback" "macrocallback" "optional_callbacks" "impl"
    "deprecated" "tag" "moduletag" "describetag" "behaviour" "derive" "enforce_keys" "compile" "dialyzer"
    "before_compile" "after_compile" "external_resource"))
(unary_operator operator: "@" operand: (call target: (identifier) @name (arguments . (_) @value))) @constant

(unary_operator
  operator: "@"
  operand: (call
    target: (identifier) @not_call
    (arguments (binary_operator left: (call target: (identifier) @not_call) operator: "::"))?))
((call
  target: (identifier) @not_call @_word
  (arguments . [(call target: (identifier) @not_call) (binary_operator left: (call target: (identifier) @not_call))])?)
  (#match? @_word "^def(p|macrop?|guardp?|delegate|module|protocol|impl|struct|exception)?$"))
(call target: [(identifier) @call (dot left: (_) @receiver right: (identifier) @call)] (arguments) @arguments)
