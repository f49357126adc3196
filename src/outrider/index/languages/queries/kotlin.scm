[(line_comment) (block_comment)] @comment
(annotation) @decorator
; Outside a class, the grammar may read `@Name("x")` as an expression.
(source_file (annotated_expression . (annotation) . (parenthesized_expression) .) @decorator)

(class_declaration "interface" name: (_) @name) @interface
(class_declaration name: (_) @name (enum_class_body)) @enum
(class_declaration name: (_) @name) @class
(object_declaration name: (_) @name) @class
(type_alias type: (_) @name) @type
(delegation_specifier [
  (user_type) @base
  (constructor_invocation (user_type) @base)
  (explicit_delegation . (user_type) @base)
])
(function_declaration name: (_) @name) @function
(secondary_constructor "constructor" @name) @method
(enum_entry (identifier) @name) @constant
(property_declaration (modifiers (property_modifier)) (variable_declaration . (identifier) @name) "=" (_) @value) @constant
(property_declaration (variable_declaration (identifier) @name) "=" . (_) @value) @variable
(property_declaration (variable_declaration (identifier) @name)) @variable
[(anonymous_initializer) (lambda_literal) (object_literal)] @scope

(package_header (qualified_identifier) @package)
((import (qualified_identifier)) @import @from (#set! separator "."))

(call_expression . [(identifier) @call (navigation_expression . (_) @receiver (identifier) @call .)] (value_arguments) @arguments)
(call_expression . [(identifier) @call (navigation_expression . (_) @receiver (identifier) @call .)] (annotated_lambda) @argument)
