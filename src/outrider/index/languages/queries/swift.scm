[(comment) (multiline_comment)] @comment
(modifiers (attribute) @decorator)

(class_declaration declaration_kind: "extension" name: (_) @name) @extension
(class_declaration declaration_kind: "struct" name: (_) @name) @struct
(class_declaration declaration_kind: "enum" name: (_) @name) @enum
(class_declaration declaration_kind: ["class" "actor"] name: (_) @name) @class
(protocol_declaration name: (_) @name) @interface
(typealias_declaration "typealias" . (type_identifier) @name) @type
(inheritance_specifier inherits_from: (_) @base)
(function_declaration name: _ @name) @function
(protocol_function_declaration name: _ @name) @method
(init_declaration "init" @name) @method
(deinit_declaration "deinit" @name) @method
(subscript_declaration "subscript" @name) @method
(enum_entry name: (simple_identifier) @name . raw_value: (_) @value) @constant
(enum_entry name: (simple_identifier) @name) @constant
(property_declaration
  (value_binding_pattern "let") name: (pattern bound_identifier: (_) @name) value: (_) @value) @constant
(property_declaration name: (pattern bound_identifier: (_) @name) value: (_) @value) @variable
(property_declaration name: (pattern bound_identifier: (_) @name)) @variable
(protocol_property_declaration name: (pattern bound_identifier: (_) @name)) @variable
(statements) @scope

(call_expression
  . [
    (simple_identifier) @call
    (navigation_expression target: (_) @receiver suffix: (navigation_suffix suffix: (simple_identifier) @call))
  ]
  (call_suffix . [(value_arguments "(") @arguments (lambda_literal) @argument]))
(constructor_expression constructed_type: (user_type . (type_identifier) @call) (constructor_suffix (value_arguments) @arguments))
