[(comment) (documentation_comment)] @comment
(attribute_list) @decorator

(class_declaration name: (_) @name) @class
(record_declaration name: (_) @name) @class
(struct_declaration name: (_) @name) @struct
(interface_declaration name: (_) @name) @interface
(enum_declaration name: (_) @name) @enum
(delegate_declaration name: (_) @name) @type
(base_list [(identifier) (qualified_name) (generic_name) (primary_constructor_base_type)] @base)
(method_declaration name: (_) @name) @method
(constructor_declaration name: (_) @name) @method
(destructor_declaration name: (_) @name) @method
(operator_declaration "operator" @name) @method
(conversion_operator_declaration "operator" @name) @method
(indexer_declaration "this" @name) @method
(local_function_statement name: (_) @name) @function
(enum_member_declaration name: (_) @name value: (_)? @value) @constant
(property_declaration name: (_) @name value: [(arrow_expression_clause (_) @value) (literal) @value]) @variable
(property_declaration name: (_) @name) @variable
(event_declaration name: (_) @name) @variable
(event_field_declaration (variable_declaration (variable_declarator name: (_) @name))) @variable
(field_declaration (modifier "const") (variable_declaration (variable_declarator name: (_) @name "=" (_) @value))) @constant
(field_declaration (variable_declaration (variable_declarator name: (_) @name "=" (_) @value))) @variable
(field_declaration (variable_declaration (variable_declarator name: (_) @name))) @variable

(namespace_declaration name: (_) @package)
(file_scoped_namespace_declaration name: (_) @package)
((using_directive name: (_) @alias [(identifier) (qualified_name) (generic_name)] @from) @import (#set! separator "."))
((using_directive !name [(identifier) (qualified_name) (generic_name)] @from) @import (#set! member "*"))

((invocation_expression
  function: (member_access_expression expression: "base" name: [(identifier) @call (generic_name (identifier) @call)])
  arguments: (_) @arguments)
  (#set! receiver "super"))
((constructor_initializer "base" @call (argument_list) @arguments) (#set! receiver "super"))
(invocation_expression
  function: [
    (identifier) @call
    (generic_name (identifier) @call)
    (member_access_expression expression: _ @receiver name: [(identifier) @call (generic_name (identifier) @call)])
  ]
  arguments: (_) @arguments)
(conditional_access_expression
  condition: _ @receiver
  (invocation_expression
    function: (member_binding_expression name: [(identifier) @call (generic_name (identifier) @call)])
    arguments: (_) @arguments))
(object_creation_expression
  type: [
    (identifier) @call
    (generic_name (identifier) @call)
    (qualified_name qualifier: (_) @receiver name: [(identifier) @call (generic_name (identifier) @call)])
  ]
  arguments: (_)? @arguments)
