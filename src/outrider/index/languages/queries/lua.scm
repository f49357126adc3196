(comment) @comment

((function_declaration name: (_) @name) @function (#set! qualified))
((assignment_statement
  (variable_list . name: [(identifier) (dot_index_expression)] @name)
  (expression_list . value: (function_definition))) @function
  (#set! qualified))
(field name: (identifier) @name value: (function_definition)) @function
((function_call name: (identifier) @_test arguments: (arguments . (string) @name (function_definition))) @function
  (#any-of? @_test "it" "test"))
((assignment_statement
  (variable_list . name: (_) @name)
  (expression_list . value: (function_call name: (identifier) @_load))) @skip
  (#eq? @_load "require"))
((assignment_statement
  (variable_list . name: [(identifier) (dot_index_expression)] @name)
  (expression_list . value: (_) @value)) @variable
  (#set! qualified))
[(function_definition) (for_statement) (while_statement)] @scope

(function_call
  name: [
    (identifier) @call
    (dot_index_expression table: (_) @receiver field: (_) @call)
    (method_index_expression table: (_) @receiver method: (_) @call)
  ]
  arguments: (_) @arguments)
