[(line_comment) (block_comment)] @comment
[(annotation) (marker_annotation)] @decorator

(class_declaration name: (_) @name) @class
(record_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(annotation_type_declaration name: (_) @name) @interface
(enum_declaration name: (_) @name) @enum
(superclass (_) @base)
(super_interfaces (type_list (_) @base))
(extends_interfaces (type_list (_) @base))
(method_declaration name: (_) @name) @method
(constructor_declaration name: (_) @name) @method
(compact_constructor_declaration name: (_) @name) @method
(annotation_type_element_declaration name: (_) @name) @method
(enum_constant name: (_) @name) @constant
(constant_declaration declarator: (variable_declarator name: (_) @name value: (_)? @value)) @constant
(field_declaration declarator: (variable_declarator name: (_) @name value: (_)? @value)) @variable

(package_declaration [(identifier) (scoped_identifier)] @package)
((import_declaration) @import @from (#set! separator "."))

(method_invocation object: (_) @receiver name: (_) @call arguments: (_) @arguments)
(method_invocation !object name: (_) @call arguments: (_) @arguments)
((explicit_constructor_invocation constructor: (super) @call arguments: (_) @arguments) (#set! receiver "super"))
(object_creation_expression
  type: [
    (type_identifier) @call
    (scoped_type_identifier (_) @receiver (type_identifier) @call .)
    (generic_type [(type_identifier) @call (scoped_type_identifier (_) @receiver (type_identifier) @call .)])
  ]
  arguments: (_) @arguments)
(method_reference . (_) @receiver (identifier) @call .)
