(comment) @comment

; A bats test, as dialects.py rewrites it.
((function_definition
  name: (word) @_name
  body: (compound_statement . (command name: (_) @name))) @function
  (#eq? @_name "_"))
(function_definition name: (word) @name) @function
(command (variable_assignment name: (_) @name) @skip)
(variable_assignment name: (variable_name) @name "=" value: (_)? @value) @variable
[(do_group) (case_statement) (subshell) (command_substitution) (c_style_for_statement)] @scope

(command name: (command_name (word) @call) argument: (_)* @argument)
