(abstract_class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(type_alias_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @enum
(enum_body name: (_) @name @constant)
(enum_assignment name: (_) @name value: (_) @value) @constant
(internal_module name: (_) @name) @module
(module name: (_) @name) @module
(extends_clause value: [(identifier) (member_expression)] @base)
(implements_clause (_) @base)
(extends_type_clause type: (_) @base)

; Overloads join their implementation.
((function_signature name: (_) @name) @function (#set! clause))
((class_body (method_signature name: (_) @name) @method) (#set! clause))
((interface_body (method_signature name: (_) @name) @method) (#set! clause))
(interface_body (property_signature name: (_) @name type: (type_annotation (function_type))) @method)
(abstract_method_signature name: (_) @name) @method
(public_field_definition name: (_) @name value: [(arrow_function) (function_expression)]) @method
(public_field_definition name: (_) @name value: (_)? @value) @variable
(property_signature) @documented

; `f!(x)`, and `await f<T>(x)`, which the grammar reads as a call of `await f`.
(call_expression
  function: [
    (non_null_expression [(identifier) @call (member_expression object: (_) @receiver property: (_) @call)])
    (await_expression [(identifier) @call (member_expression object: (_) @receiver property: (_) @call)])
  ]
  arguments: (arguments) @arguments)

(import_statement (import_require_clause (identifier) @alias source: (_) @from)) @import
(export_statement "=" (identifier) @default_export)
