(comment) @comment
[(package_clause) (field_declaration)] @documented

(function_declaration name: (_) @name) @function
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner)) name: (_) @name) @method
(type_spec name: (_) @name type: (struct_type)) @struct
(type_spec name: (_) @name type: (interface_type)) @interface
(type_spec name: (_) @name) @type
(type_alias name: (_) @name) @type
(type_spec type: (interface_type (method_elem name: (_) @name) @method))
(type_spec type: (interface_type (type_elem . [(type_identifier) (qualified_type) (generic_type)] @base .)))
(type_spec type: (struct_type (field_declaration_list (field_declaration !name type: (_) @base))))
(const_spec name: (identifier) @name value: (expression_list . (_) @value .)) @constant
(const_spec (identifier) @name) @constant
(var_spec name: (identifier) @name value: (expression_list . (_) @value .)) @variable
(var_spec (identifier) @name) @variable
(func_literal) @scope

(package_clause (package_identifier) @package)
((import_spec name: (dot) path: (_) @from) @import (#set! member "*"))
(import_spec name: (package_identifier) @alias path: (_) @from) @import
((import_spec path: (_) @from) @import (#set! fallback))

(call_expression
  function: [
    (identifier) @call
    (selector_expression operand: (_) @receiver field: (_) @call)
    (index_expression operand: [(identifier) @call (selector_expression operand: (_) @receiver field: (_) @call)])
  ]
  arguments: (_) @arguments)
(composite_literal
  type: [
    (type_identifier) @call
    (qualified_type package: (_) @receiver name: (_) @call)
    (generic_type type: [(type_identifier) @call (qualified_type package: (_) @receiver name: (_) @call)])
  ]
  body: (_) @arguments)
; `F[T](x)` reads as a conversion.
(type_conversion_expression
  type: (generic_type type: [(type_identifier) @call (qualified_type package: (_) @receiver name: (_) @call)])
  operand: (_) @argument)
