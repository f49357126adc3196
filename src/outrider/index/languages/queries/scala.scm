[(comment) (block_comment)] @comment
(annotation) @decorator

(class_definition name: (_) @name) @class
(object_definition name: (_) @name) @class
(package_object name: (_) @name) @module
(trait_definition name: (_) @name) @trait
(enum_definition name: (_) @name) @enum
(type_definition name: (_) @name) @type
(extends_clause [(type_identifier) (stable_type_identifier) (generic_type)] @base)
(function_definition name: (_) @name) @function
(function_declaration name: (_) @name) @function
(simple_enum_case name: (_) @name) @constant
(full_enum_case name: (_) @name) @constant
(given_definition name: (_) @name) @constant
(val_definition pattern: (identifier) @name value: (_) @value) @constant
(var_definition pattern: (identifier) @name value: (_) @value) @variable
(val_declaration name: (_) @name) @variable
(var_declaration name: (_) @name) @variable
((call_expression function: (call_expression function: (identifier) @_test arguments: (arguments . (string) @name))) @function
  (#any-of? @_test "test" "it"))
[(block) (case_block) (indented_block)] @scope

(package_clause name: (_) @package)
((import_declaration) @import @from (#set! separator "."))

(call_expression
  function: [
    (identifier) @call
    (field_expression value: (_) @receiver field: (_) @call)
    (generic_function function: [(identifier) @call (field_expression value: (_) @receiver field: (_) @call)])
  ]
  arguments: [(arguments) @arguments (block) @argument (case_block) @argument (colon_argument) @argument])
((instance_expression . [(type_identifier) (stable_type_identifier) (generic_type)] @call arguments: (_)? @arguments)
  (#set! qualified))
