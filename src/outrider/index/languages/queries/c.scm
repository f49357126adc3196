; C++ uses these too.

(comment) @comment

((function_definition declarator: (_) @name body: (_)) @function (#set! declarator) (#set! qualified))
(preproc_function_def name: (_) @name) @macro
(preproc_def name: (_) @name value: (_) @value) @constant

; `typedef struct x { … } x;` is one definition.
((type_definition type: (_ name: (_) @name body: (_)) @skip declarator: (type_identifier) @_alias) (#eq? @name @_alias))
((type_definition type: [(struct_specifier body: (_)) (union_specifier body: (_))] declarator: (_) @name) @struct
  (#set! declarator) (#set! leaf))
((type_definition type: (enum_specifier body: (_)) declarator: (_) @name) @enum (#set! declarator) (#set! leaf))
((type_definition declarator: (_) @name) @type (#set! declarator) (#set! leaf))
((struct_specifier name: (_) @name body: (_)) @struct (#set! qualified))
((union_specifier name: (_) @name body: (_)) @struct (#set! qualified))
((enum_specifier name: (_) @name body: (_)) @enum (#set! qualified))
(enumerator name: (_) @name value: (_)? @value) @constant

((declaration declarator: (init_declarator declarator: (_) @name value: (_) @value)) @variable
  (#set! declarator) (#set! qualified) (#set! leaf))
((declaration (storage_class_specifier "extern") declarator: (_) @name) @skip (#set! declarator))
((declaration declarator: (_) @name) @variable (#set! declarator) (#set! qualified) (#set! leaf))
(field_declaration) @documented
(compound_statement) @scope

((preproc_include path: (string_literal) @from) @import (#set! member "*") (#set! kind "relative"))
((preproc_include path: (system_lib_string) @from) @import (#set! member "*"))

(call_expression
  function: [(identifier) @call (field_expression argument: (_) @receiver field: (field_identifier) @call)]
  arguments: (_) @arguments)
