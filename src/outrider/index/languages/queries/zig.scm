(comment) @comment
((comment) @docstring (#match? @docstring "^//!"))
(container_field) @documented

(function_declaration name: (_) @name body: (_)) @function
(test_declaration (string) @name) @function
((variable_declaration
  ["const" "var"] . (identifier) @name
  [
    (builtin_function (builtin_identifier) @_load)
    (field_expression object: (builtin_function (builtin_identifier) @_load))
  ]) @skip
  (#eq? @_load "@import"))
; `const Allocator = std.mem.Allocator;` is an import too.
((variable_declaration "const" . (identifier) @name "=" . (field_expression member: (_) @_member)) @skip (#eq? @name @_member))
(variable_declaration "const" . (identifier) @name "=" . [(struct_declaration) (union_declaration) (opaque_declaration)]) @struct
(variable_declaration "const" . (identifier) @name "=" . [(enum_declaration) (error_set_declaration)]) @enum
(enum_declaration (container_field name: (_) @name) @constant)
(variable_declaration "const" . (identifier) @name "=" . (_) @value) @constant
(variable_declaration "var" . (identifier) @name "=" . (_) @value) @variable
[(test_declaration) (comptime_declaration)] @scope

(call_expression function: [(identifier) @call (field_expression object: (_) @receiver member: (_) @call)]) @tokens
(struct_initializer . [(identifier) @call (field_expression object: (_) @receiver member: (_) @call)] (initializer_list) @arguments)
