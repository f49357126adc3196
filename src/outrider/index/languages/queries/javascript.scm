(class_heritage [(identifier) (member_expression)] @base)
(field_definition property: (_) @name value: [(arrow_function) (function_expression)]) @method
(field_definition property: (_) @name value: (_)? @value) @variable
