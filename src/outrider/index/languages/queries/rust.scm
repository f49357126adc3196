[(line_comment) (block_comment)] @comment
[(line_comment inner: (_)) (block_comment inner: (_))] @docstring
(attribute_item) @decorator
[(field_declaration) (mod_item !body)] @documented

(function_item name: (_) @name) @function
(foreign_mod_item body: (declaration_list (function_signature_item name: (_) @name) @skip))
(function_signature_item name: (_) @name) @function
(macro_definition name: (_) @name) @macro
(struct_item name: (_) @name) @struct
(union_item name: (_) @name) @struct
(enum_item name: (_) @name) @enum
(enum_variant name: (_) @name value: (_)? @value) @constant
(trait_item name: (_) @name) @trait
(trait_item bounds: (trait_bounds [(type_identifier) (scoped_type_identifier) (generic_type)] @base))
(type_item name: (_) @name) @type
(mod_item name: (_) @name body: (_)) @module
(const_item name: (_) @name value: (_)? @value) @constant
(static_item name: (_) @name value: (_)? @value) @variable
(impl_item type: (_) @name) @extension
(impl_item trait: (_) @base)

; The grammar leaves a macro's arguments as tokens, though they are mostly items or expressions.
(macro_invocation (token_tree) @embedded)

((use_declaration (visibility_modifier) argument: (_) @from) @import (#set! separator "::") (#set! kind "export"))
((use_declaration argument: (_) @from) @import (#set! separator "::") (#set! fallback))
((extern_crate_declaration name: (_) @from alias: (_)? @alias) @import (#set! separator "::"))
((mod_item name: (_) @from @alias !body) @import (#set! kind "submodule"))

(call_expression
  function: [
    (identifier) @call
    (field_expression value: (_) @receiver field: (field_identifier) @call)
    (scoped_identifier path: (_) @receiver name: (_) @call)
    (generic_function function: [
      (identifier) @call
      (field_expression value: (_) @receiver field: (field_identifier) @call)
      (scoped_identifier path: (_) @receiver name: (_) @call)
    ])
  ]
  arguments: (_) @arguments)
(struct_expression
  name: [(type_identifier) @call (scoped_type_identifier path: (_) @receiver name: (_) @call)]
  body: (_) @arguments)
((macro_invocation macro: (identifier) @call (token_tree) @tokens) (#eq? @call "error") (#set! logs))
(macro_invocation macro: [(identifier) @call (scoped_identifier path: (_) @receiver name: (_) @call)] (token_tree) @tokens)
